"""A layered brain that learns to part two colours, and keeps what it knows when it is reshaped."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from wirebrain.brain import Brain, Layer, checks
from wirebrain.engine.arrays import Flags, Floats2
from wirebrain.errors import DataError, WiringError
from wirebrain.lessons.maps import layer_values, plane
from wirebrain.lessons.points import SPAN, Points, made_points

if TYPE_CHECKING:
    from wirebrain.model.model import Model

ACTIVATIONS = ("tanh", "relu", "sigmoid", "linear")
MOST_LAYERS, MOST_NEURONS = 4, 8
FIRST_SIZES = (5, 3)
MOST_LOSSES = 400
UNBENT = 1e-3  # a table's features are straight only near 0, so the plane is shrunk to there
RIDGE = 1e-5  # keeps fitted weights modest where neurons say nearly the same


class Playground:
    """Set `points`, call `train`, and add or remove layers and neurons at any time."""

    def __init__(self) -> None:
        self.points: Points = made_points("circles")
        self.rate, self._activation = 0.01, "tanh"
        self._build(FIRST_SIZES, 0)

    def _build(self, sizes: tuple[int, ...], seed: int) -> None:
        self.brain = Brain.layered([["x", "y"], *sizes, 1], self._activation, "sigmoid", seed)
        self.epochs = 0
        self.losses: list[tuple[int, float, float | None]] = []  # epoch, training, held-out

    def reload(self) -> None:
        """New random weights in the same layers."""
        self._build(tuple(map(len, self.hidden)), self.brain.seed + 1)

    @property
    def hidden(self) -> list[Layer]:
        return [layer for layer in self.brain.layers if layer.role == "hidden"]

    @property
    def activation(self) -> str:
        return self._activation

    @activation.setter
    def activation(self, name: str) -> None:
        self._activation = checks.choice(name, "activation", ACTIVATIONS)
        for layer in self.hidden:
            layer.activation = name

    def _rows(self, which: Flags) -> tuple[Floats2, Floats2]:
        return self.points.places[which], self.points.is_blue[which, None].astype(np.float32)

    def train(self, epochs: int = 1) -> None:
        if not len(self.points.places):
            raise DataError("There are no points to learn from. Place some on the map first.")
        self.brain.train(*self._rows(~self.points.is_held_out), epochs, learning_rate=self.rate)
        self.epochs += epochs
        self.losses.append((self.epochs, self.loss() or 0.0, self.loss(held_out=True)))
        if len(self.losses) > MOST_LOSSES:
            # Evenly over all epochs, so that the start of a long run keeps its shape.
            at = np.linspace(self.losses[0][0], self.epochs, MOST_LOSSES // 2)
            kept = np.unique(np.searchsorted([each[0] for each in self.losses], at))
            self.losses = [self.losses[index] for index in kept]

    def loss(self, held_out: bool = False) -> float | None:
        rows, wanted = self._rows(self.points.is_held_out == held_out)
        return self.brain.loss(rows, wanted) if len(rows) else None

    def accuracy(self, held_out: bool = False) -> float | None:
        rows, wanted = self._rows(self.points.is_held_out == held_out)
        return float(np.mean((self.brain.run(rows) > 0.5) == wanted)) if len(rows) else None

    def in_data_units(self) -> Brain:
        """A twin that takes a table's own numbers, and not their places on the plane."""
        twin, points = self.brain.copy(), self.points
        first = next(each for each in twin.connections if each.source.role == "input")
        first.weights = first.weights / np.array(points.scale)[:, None]
        first.target.biases = first.target.biases - np.array(points.centre) @ first.weights
        twin.notes = (
            f"x is {points.axes[0]} and y is {points.axes[1]}. 1 means {points.colours[1]}."
        )
        return twin

    def as_model(self) -> "Model":
        """From a table, one that finds its columns by name and answers with a class."""
        from wirebrain.engine.features import Feature
        from wirebrain.model.kinds.table.encoder import TableEncoder, head_of
        from wirebrain.model.kinds.table.features import Piece
        from wirebrain.model.model import Model

        points, twin = self.points, self.brain.copy()
        if (layout := points.layout) is None:
            return Model(self.in_data_units())
        names = [column.name for column in layout.inputs]
        pieces = [
            Piece(Feature.NUMBER, names.index(axis), centre, UNBENT / scale)
            for axis, centre, scale in zip(points.axes, points.centre, points.scale, strict=True)
        ]
        head = head_of(layout.targets[0])
        last = next(each for each in twin.connections if each.target.path == "out")
        # A softmax of 0 and a sum is the sigmoid of that sum.
        source, weights, biases = last.source, last.weights.copy(), last.target.biases.copy()
        twin.remove("out")
        out = twin.output("out", head.neurons, head.activation)
        twin.connect(source, out, np.pad(weights, ((0, 0), (1, 0))))
        out.biases = np.pad(biases, (1, 0))
        next(each for each in twin.connections if each.source.role == "input").weights /= UNBENT
        return Model(twin, TableEncoder(layout, pieces, [head]))

    # Reshaping

    def add_neuron(self, layer: Layer) -> None:
        if len(layer) >= MOST_NEURONS:
            raise WiringError(f"A layer of the playground has at most {MOST_NEURONS} neurons.")
        layer.grow()

    def remove_neuron(self, layer: Layer) -> None:
        """Remove the last neuron. The others take over as much of its work as they can."""
        if len(layer) == 1:
            raise WiringError("A layer needs at least one neuron. Remove the layer instead.")
        with self._keeping_sums(
            next(c.target for c in self.brain.connections if c.source == layer)
        ):
            self.brain.remove(layer[-1])

    def add_layer(self) -> None:
        """Add a last hidden layer, which at first passes on what it is given."""
        if len(self.hidden) >= MOST_LAYERS:
            raise WiringError(f"The playground has at most {MOST_LAYERS} hidden layers.")
        brain, last = self.brain, [self.brain["in"], *self.hidden][-1]
        with self._keeping_sums(out := brain["out"]):
            lowest = layer_values(brain, plane(SPAN, 24))[last.path].min(axis=0)
            layer = brain.hidden(f"hidden{len(self.hidden) + 1}", len(last), self._activation)
            # Small sums keep to the straight middle of a curve, and positive ones to a ReLU's ramp.
            gain = 1 if self._activation in ("relu", "linear") else 0.4 / max(-lowest.min(), 1)
            brain.connect(last, layer, gain * np.eye(len(last)))
            if self._activation == "relu":
                layer.biases = np.maximum(-lowest, 0)
            brain.disconnect(last, out)
            brain.connect(layer, out)
        if len(layer) < FIRST_SIZES[-1]:
            layer.grow(FIRST_SIZES[-1] - len(layer))

    def remove_layer(self) -> None:
        """Remove the last hidden layer. The output makes the best of the layer before."""
        if not self.hidden:
            raise WiringError("There is no hidden layer to remove.")
        *_, before, last = self.brain["in"], *self.hidden
        with self._keeping_sums(self.brain["out"]):
            self.brain.remove(last)
            self.brain.connect(before, "out")

    @contextmanager
    def _keeping_sums(self, layer: Layer) -> Iterator[None]:
        """Afterwards, fit the layer's weights so that its sums are as near as can be to before."""
        rows = np.vstack([self.points.places, plane(SPAN, 12)])

        def read() -> tuple[Floats2, Floats2]:
            into = next(each for each in self.brain.connections if each.target == layer)
            values = layer_values(self.brain, rows)[into.source.path]
            return np.column_stack([values, np.ones(len(rows))]), into.weights

        values, weights = read()
        sums = values @ np.vstack([weights, layer.biases])
        yield
        values, weights = read()
        spread = values.T @ values + RIDGE * len(rows) * np.eye(values.shape[1])
        fitted = np.linalg.solve(spread, values.T @ sums)
        weights[:], layer.biases = fitted[:-1], fitted[-1]
