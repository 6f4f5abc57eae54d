"""How far the editor's brain has got with its examples and its cases."""

import operator
from collections import Counter
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.engine.arrays import Floats2

NEAR = 0.25  # of the span of what is wanted
MOST_CHECKED_WEIGHTS = 20_000


class Tally(NamedTuple):
    met: int
    total: int


def tally(got: Floats2, wanted: Floats2) -> Tally:
    """A row is met if all its answers are near to those wanted."""
    span = float(np.ptp(wanted)) or max(float(abs(wanted).max()), 1)
    is_near = abs(got - wanted) <= NEAR * span
    return Tally(int(is_near.all(axis=1).sum()), len(wanted))


def _rows(layer: Layer) -> Counter[bytes]:
    """Cases of several neurons that have the same values are one case of the layer."""
    own: dict[int, Counter[bytes]] = {}
    for each in layer.cases:
        rows = Counter(row.tobytes() for row in each.values)
        for neuron in each.neurons.tolist():
            own[neuron] = own.get(neuron, Counter()) + rows
    return reduce(operator.or_, own.values(), Counter())


def case_count(layer: Layer) -> int:
    cases = layer.cases
    if all(len(each.neurons) == len(layer) for each in cases):
        return sum(len(each.wanted) for each in cases)
    return _rows(layer).total()


def cases_met(brain: Brain) -> Tally | None:
    """Neuron by neuron. None if there are no cases, or too many weights to go through."""
    layers = [layer for layer in brain.layers if layer.cases]
    if not layers or len(brain.weights) > MOST_CHECKED_WEIGHTS:
        return None
    tallies = []
    for layer in layers:
        is_whole = layer.activation == "softmax"
        for neurons in [list(layer)] if is_whole else [[each] for each in layer if each.cases]:
            sums, wanted = [], []
            for neuron in neurons:
                values, answers = zip(*neuron.cases, strict=True)
                sums.append(
                    np.array(values) @ [each.weight for each in neuron.dendrites] + neuron.bias
                )
                wanted.append(answers)
            got = _activation(neurons[0].activation, len(neurons)).run(np.transpose(sums))
            tallies.append(tally(got, np.transpose(wanted)))
    return Tally(*map(sum, zip(*tallies, strict=True)))


@cache
def _activation(name: str, neurons: int) -> Brain:
    """A brain whose outputs are this activation of its inputs."""
    brain = Brain()
    brain.connect(brain.input("in", neurons), brain.output("out", neurons, name), np.eye(neurons))
    return brain
