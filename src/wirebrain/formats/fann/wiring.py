"""A FANN net as an ordinary brain that gives the answers of `fann_run`.

Steepness goes into the weights, and bias neurons into biases. FANN also clips each sum at
150 / steepness. Where some input could make that show, the layer becomes three: `NAME_sums` has
the weights, and the frozen `NAME_clip` and `NAME` clip the sums and activate them.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.engine.arrays import Indices
from wirebrain.formats.fann.reading import Doubles, Net

CLIP = 150
LARGEST = float(np.finfo(np.float32).max)


class Kind(NamedTuple):
    """A FANN activation is ours of `gain` times its sum, which is flat beyond `flat`."""

    name: str
    flat: float = math.inf
    gain: float = 1.0


KINDS = (
    Kind("linear"),
    Kind("threshold", 0),
    Kind("sign", 0),
    Kind("sigmoid", 16, gain=2),
    Kind("stepwise_sigmoid", 2.65),
    Kind("tanh", 8),
    Kind("stepwise_tanh", 2.65),
    Kind("gaussian", 4),
    Kind("symmetric_gaussian", 4),
    Kind("linear", 0, gain=0),  # FANN's stepwise Gaussian is always 0
    Kind("elliot"),
    Kind("softsign"),
    Kind("ramp", 1),
    Kind("hard_tanh", 1),
    Kind("sine"),
    Kind("cosine"),
    Kind("unit_sine"),
    Kind("unit_cosine"),
    Kind("relu"),
    Kind("leaky_relu"),
)
_NAMES, _FLATS, _GAINS = map(np.array, zip(*KINDS, strict=True))
_UNBOUNDED = np.isin(_NAMES, ["linear", "relu", "leaky_relu"])


def brain_of(net: Net) -> Brain:
    return _Builder(net).brain


class _Builder:
    def __init__(self, net: Net) -> None:
        self.net, self.brain = net, Brain()
        total, inputs = net.starts[-1], np.arange(net.starts[1] - 1)
        # A neuron without connections is a constant 1, whatever its activation.
        self.is_constant = np.bincount(net.targets, minlength=total) == 0
        self.is_constant[inputs] = False
        self.kinds = np.where(self.is_constant, 0, net.activations)
        self.sizes = np.ones(total)  # the most that each neuron's value can be, either way
        self.sizes[inputs] = LARGEST
        self.layers: list[Layer] = []
        self.layer_of, self.place = np.zeros((2, total), np.int64)
        self._register(self.brain.input("in", len(inputs)), inputs)
        for start, stop in pairwise(net.starts[1:-1]):
            neurons = start + np.flatnonzero(~self.is_constant[start:stop])
            if len(neurons):
                self._add_layer(f"hidden{len(self.layers)}", neurons)
        self._add_layer("out", np.arange(net.starts[-2], total - (not net.is_shortcut)))

    def _register(self, layer: Layer, neurons: Indices) -> None:
        self.layer_of[neurons], self.place[neurons] = len(self.layers), np.arange(len(neurons))
        self.layers.append(layer)

    def _add_layer(self, path: str, neurons: Indices) -> None:
        net, brain, kinds, size = self.net, self.brain, self.kinds[neurons], len(neurons)
        own = slice(*net.targets.searchsorted([neurons[0], neurons[-1] + 1]))
        sources, targets = net.sources[own], neurons.searchsorted(net.targets[own])
        steepnesses = np.where(self.is_constant[neurons], 1, net.steepnesses[neurons])
        gains = _GAINS[kinds] * steepnesses
        weights, from_bias = net.weights[own] * gains[targets], self.is_constant[sources]
        biases = np.bincount(targets, weights * from_bias, size) + self.is_constant[neurons]

        limits = np.maximum(_GAINS[kinds], 1) * CLIP / np.maximum(steepnesses, 1e-15)
        self.sizes[neurons] = np.where(_UNBOUNDED[kinds], limits, 1)
        self.sizes[neurons[self.is_constant[neurons]]] = 1
        reach = np.bincount(targets, abs(weights) * self.sizes[sources], size)
        is_clipped = (np.minimum(reach, _FLATS[kinds]) > limits).any()
        closer = _UNBOUNDED[kinds] & ~self.is_constant[neurons]
        self.sizes[neurons[closer]] = np.minimum(reach, limits)[closer]

        if is_clipped:
            sums = brain.hidden(f"{path}_sums", size, "linear")
            clip = brain.hidden(f"{path}_clip", size, "hard_tanh", bias=False)
        names = _NAMES[kinds].tolist()
        layer = (brain.output if path == "out" else brain.hidden)(
            path, size, names[0], not is_clipped
        )
        for place, name in enumerate(names):
            if name != names[0]:
                layer[place].activation = name
        self._register(layer, neurons)
        if is_clipped:
            each = np.arange(size)
            brain.connect(sums, clip, 1 / limits, pairs=(each, each))
            brain.connect(clip, layer, limits, pairs=(each, each))
            clip.frozen = layer.frozen = True
            layer = sums
        if max(abs(weights).max(initial=0), abs(biases).max()) > LARGEST:
            raise ValueError("a weight times its steepness is not finite")
        layer.biases = biases
        self._connect(layer, sources[~from_bias], targets[~from_bias], weights[~from_bias])

    def _connect(self, layer: Layer, sources: Indices, targets: Indices, weights: Doubles) -> None:
        keys, which = np.unique(sources * len(layer) + targets, return_inverse=True)
        merged = np.bincount(which, weights)  # FANN allows two connections with the same ends
        sources, targets = np.divmod(keys, len(layer))
        homes, firsts = np.unique(self.layer_of[sources], return_index=True)
        for home, (first, stop) in zip(homes, pairwise([*firsts, len(keys)]), strict=True):
            source, some = self.layers[home], merged[first:stop]
            if len(some) == len(source) * len(layer) > 1:
                self.brain.connect(source, layer, some.reshape(len(source), -1), delay=False)
            else:
                pairs = self.place[sources[first:stop]], targets[first:stop]
                self.brain.connect(source, layer, some, delay=False, pairs=pairs)
