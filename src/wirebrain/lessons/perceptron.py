"""One neuron as a logic gate, the line that it draws, and the hidden layer that bends it."""

import numpy as np

from wirebrain.brain import Brain, Layer, checks
from wirebrain.engine.arrays import Floats

ROWS = ((0, 0), (0, 1), (1, 0), (1, 1))
GATES = {"AND": (0, 0, 0, 1), "OR": (0, 1, 1, 1), "XOR": (0, 1, 1, 0)}
FIRST_WEIGHTS = (0.3, -0.1)
TEACHING_RATE, TRAINING_RATE = 0.07, 0.05
HIDDEN_NEURONS = 4
HAIR = 4e-6
VIEW = (-0.5, 1.5)  # the part of each axis that is drawn
NOTES = "One step neuron, with the four rows of a logic gate as its cases."

Point = tuple[float, float]


class Perceptron:
    """Choose a `gate`, set `weights` or call `train`, and read `outputs` and `line`."""

    def __init__(self, gate: str = "AND", bias: bool = True, hidden: bool = False) -> None:
        self._gate = checks.choice(gate, "gate", GATES)
        self._build(bias, hidden)

    def _build(self, bias: bool, hidden: bool) -> None:
        self.brain, self.cycles = Brain(notes="" if hidden else NOTES), 0
        source = self.brain.input("in", ["x", "y"])
        if hidden:
            middle = self.brain.hidden("hidden", HIDDEN_NEURONS, "tanh", bias)
            self.brain.connect(source, source := middle)
        # A step has no slope, so no blame could pass through it to a hidden layer.
        self.layer: Layer = self.brain.output("out", 1, "sigmoid" if hidden else "step", bias)
        self.brain.connect(source, self.layer, weights=None if hidden else FIRST_WEIGHTS)
        self.gate = self._gate

    def reload(self) -> None:
        """Back to the first weights, with the same gate and switches."""
        self._build(self.bias, self.hidden)

    @property
    def gate(self) -> str:
        """One of "AND", "OR" and "XOR". Changing it keeps the weights."""
        return self._gate

    @gate.setter
    def gate(self, name: str) -> None:
        self._gate = checks.choice(name, "gate", GATES)
        if not self.hidden:
            self.layer.clear_cases()
            self.layer.add_cases(ROWS, self.wanted)

    @property
    def bias(self) -> bool:
        """Whether there are biases; `layer[0].bias` is the number. Switching keeps the weights."""
        return self.layer.has_bias

    @bias.setter
    def bias(self, value: bool) -> None:
        for layer in self.brain.layers[1:]:
            layer.has_bias = value

    @property
    def hidden(self) -> bool:
        """Whether there is a hidden layer. Switching it starts afresh."""
        return "hidden" in self.brain

    @hidden.setter
    def hidden(self, value: bool) -> None:
        if value != self.hidden:
            self._build(self.bias, value)

    @property
    def weights(self) -> Floats:
        """The weights into the output neuron."""
        return self.brain.connections[-1].weights[:, 0].copy()

    @weights.setter
    def weights(self, values: Floats) -> None:
        self.brain.connections[-1].weights = values

    @property
    def wanted(self) -> tuple[int, ...]:
        """The gate's answer to each of `ROWS`."""
        return GATES[self._gate]

    @property
    def outputs(self) -> tuple[int, ...]:
        """The brain's answer to each of `ROWS`."""
        return tuple(int(axon > self.layer.threshold) for axon in self.brain.run(ROWS)[:, 0])

    @property
    def sums(self) -> list[float]:
        """The output neuron's sum for each of `ROWS`."""
        found = []
        for row in ROWS:
            self.brain.think(row)
            found.append(self.layer[0].sum)
        return found

    @property
    def mistakes(self) -> list[tuple[int, int]]:
        rows = zip(ROWS, self.outputs, self.wanted, strict=True)
        return [row for row, got, wanted in rows if got != wanted]

    def train(self, cycles: int = 1) -> None:
        """The perceptron rule or, with a hidden layer, back-propagation."""
        if self.hidden:
            wanted = np.array(self.wanted)[:, None]
            self.brain.train(ROWS, wanted, epochs=cycles, learning_rate=TRAINING_RATE)
        else:
            self.brain.teach(cycles, TEACHING_RATE)
        self.cycles += cycles

    def settle_ties(self) -> None:
        """0.3 + 0.2 - 0.5 is 0 on paper. In binary it is a hair above, and would answer 1."""
        if self.hidden or not (hairs := [each for each in self.sums if 0 < each < HAIR]):
            return
        if self.bias:
            self.layer[0].bias -= max(hairs) + HAIR / 20
        else:
            self.weights = self.weights.round(4)

    @property
    def line(self) -> tuple[Point, Point] | None:
        """Two points where the sum is 0, far enough apart to span `VIEW`, if there is a line."""
        weights = self.weights.astype(float)
        if self.hidden or not weights.any():
            return None
        length = np.hypot(*weights)
        nearest = -self.layer[0].bias * weights / length**2
        along = 2 * VIEW[1] * np.array([-weights[1], weights[0]]) / length
        (x0, y0), (x1, y1) = (nearest - along).tolist(), (nearest + along).tolist()
        return (x0, y0), (x1, y1)
