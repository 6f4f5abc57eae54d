"""One update of back-propagation, with every number in it laid open."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.learn.examples import examples_for
from wirebrain.brain.thinking import flatten_pictures
from wirebrain.brain.views.neurons import Dendrite, Neuron
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.errors import WiringError

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain

MOST_NEURONS_SHOWN, MOST_DENDRITES_SHOWN = 40, 12


class DendriteUpdate(NamedTuple):
    """For one thought, gradient = value x the neuron's error, and change = -rate x gradient."""

    dendrite: Dendrite
    value: float
    weight: float
    gradient: float
    change: float


class NeuronUpdate(NamedTuple):
    """`error` is how fast the loss rises with the neuron's sum."""

    neuron: Neuron
    sum: float
    axon: float
    error: float
    bias_change: float
    dendrites: list[DendriteUpdate]


@dataclass(frozen=True)
class Explanation:
    """Index it by neuron, or print it. `gradient` and `change` are laid out as `Brain.weights`."""

    loss: float
    gradient: Floats
    change: Floats
    _brain: "Brain"
    _version: int
    _weights: Floats
    _frame: Floats2  # by slot, at the last time: values before, values, sums, errors

    def _check_current(self) -> None:
        if self._version != self._brain._wiring.version:
            raise WiringError("The brain was rewired since this explanation. Ask for a new one.")

    def __getitem__(self, neuron: Neuron) -> NeuronUpdate:
        self._check_current()
        if not isinstance(neuron, Neuron):
            raise WiringError(f"An explanation takes a neuron, such as layer[0], not {neuron!r}.")
        slot_by_id, record = self._brain._wiring.slots().by_id, self._brain._end(neuron).layer
        dendrites = []
        for dendrite in neuron.dendrites:
            value = self._frame[int(not dendrite.delayed), slot_by_id[dendrite._source]]
            numbers = (self._weights, self.gradient, self.change)
            found = (
                [each[dendrite.place] for each in numbers]
                if dendrite.place >= 0
                else [dendrite.weight, 0, 0]
            )
            dendrites.append(DendriteUpdate(dendrite, *map(float, (value, *found))))
        _, axon, total, error = self._frame[:, slot_by_id[neuron._id]].tolist()
        bias = self.change[record.bias_at + neuron.index % record.biases] if record.has_bias else 0
        return NeuronUpdate(neuron, total, axon, error, float(bias), dendrites)

    def bias_gradient(self, neuron: Neuron) -> float:
        """For one thought it is the neuron's error; over a sequence, the sum of its errors."""
        self._check_current()
        record = self._brain._end(neuron).layer
        if not record.has_bias:
            return 0.0
        return float(self.gradient[record.bias_at + neuron.index % record.biases])

    def apply(self) -> None:
        """Make the change."""
        self._check_current()
        self._brain.weights = self._brain.weights + self.change

    def __str__(self) -> str:
        layers = [layer for layer in self._brain.layers if layer.role != "input"]
        lines = [f"loss {self.loss:.4f}"]
        for layer in layers:
            for index in range(min(len(layer), MOST_NEURONS_SHOWN)):
                update = self[layer[index]]
                lines.append(
                    f"{update.neuron.label}: sum {update.sum:+.4f}, axon {update.axon:+.4f}, "
                    f"error {update.error:+.4f}, bias change {update.bias_change:+.4f}"
                )
                lines += [
                    f"  from {each.dendrite.source.label}: value {each.value:+.4f}, weight "
                    f"{each.weight:+.4f}, gradient {each.gradient:+.4f}, change {each.change:+.4f}"
                    for each in update.dendrites[:MOST_DENDRITES_SHOWN]
                ]
                if len(update.dendrites) > MOST_DENDRITES_SHOWN:
                    lines.append(f"  and {len(update.dendrites) - MOST_DENDRITES_SHOWN:,} more")
            if len(layer) > MOST_NEURONS_SHOWN:
                lines.append(f'and {len(layer) - MOST_NEURONS_SHOWN:,} more in "{layer.path}"')
        return "\n".join(lines)


def explain(brain: "Brain", x: Any, y: Any, learning_rate: float) -> Explanation:
    from wirebrain.brain.learn.set_up import gradient_passes

    wiring, rate = brain._wiring, checks.real(learning_rate, "learning_rate", 0)
    inputs, targets = flatten_pictures(wiring, checks.floats(x, "x")), checks.floats(y, "y")
    if inputs.ndim < 2:
        inputs, targets = inputs.reshape(1, -1), targets[None]
    loss, gradient, passes = gradient_passes(
        wiring, examples_for(wiring, inputs[None], targets[None])
    )

    change = gradient * np.float32(-rate) + 0
    for layer in brain.layers:
        if layer.frozen:
            change[layer._record.bias_at :][: layer._record.biases] = 0
    for connection in brain.connections:
        if connection.target.frozen:
            change[wiring.bias_count + connection._locate()[0] :][: connection.weights.size] = 0

    program, space = passes.program, passes.spaces[0]
    last, size = program.history + len(inputs) - 1, program.slots * program.lanes
    places = (
        (space.values, max(last - 1, 0)),
        (space.values, last),
        (space.sums, last),
        (space.errors, last),
    )
    frame = np.array(
        [memory[time * size : (time + 1) * size : program.lanes] for memory, time in places]
    )
    return Explanation(loss, gradient, change, brain, wiring.version, wiring.weights.copy(), frame)
