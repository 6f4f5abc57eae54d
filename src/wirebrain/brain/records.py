"""The plain records that describe a brain.

Every neuron has an *id* that no rewiring changes or reuses. A block of dendrites has no weights of
its own: `at` says where they lie among the dendrites' part of the brain's one flat vector.
"""

from array import array
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Flags, Floats, Floats2, Indices
from wirebrain.engine.plan import Activation

ROLES = ("input", "hidden", "output")
Shape = tuple[int, int, int]  # height, width, channels
Pair = tuple[int, int]  # down, across


def source_keys(sources: Indices, delayed: Flags) -> Indices:
    """One number for each dendrite of a neuron, which survives rewiring."""
    return sources * 2 + delayed


def dendrite_keys(sources: Any, targets: Any, delayed: Any) -> Any:
    """One number for each dendrite of a brain. It works on plain numbers too."""
    return targets << 32 | source_keys(sources, delayed)


@dataclass(eq=False)
class CaseSet:
    """Consecutive cases of the same neurons: values (rows, sources) and wanted (rows, neurons)."""

    neurons: Indices
    sources: Indices
    pieces: list[tuple[Floats2, Floats2]]

    def joined(self) -> tuple[Floats2, Floats2]:
        if len(self.pieces) > 1:
            values, wanted = zip(*self.pieces, strict=True)
            self.pieces = [(np.concatenate(values), np.concatenate(wanted))]
        return self.pieces[0]


@dataclass(eq=False)
class LayerRecord:
    path: str
    role: str
    ids: Indices  # always rising
    activations: NDArray[np.uint8]
    has_bias: bool
    names: dict[str, int] | None = None  # from name to id, in order
    shape: Shape | None = None
    threshold: float = 0.5
    frozen: bool = False
    multiplies: bool = False
    window: "Window | None" = None
    cases: list[CaseSet] = field(default_factory=list)
    bias_at: int = 0
    serial: int = 0

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def biases(self) -> int:
        """How many it has: a convolution has one for each filter."""
        if not self.has_bias:
            return 0
        return self.shape[2] if self.window and self.shape else self.size

    @property
    def is_softmax(self) -> bool:
        return int(self.activations[0]) == Activation.SOFTMAX

    @property
    def rank(self) -> tuple[int, int]:
        """Its place in a frame: inputs, hidden layers, outputs, each as declared."""
        return ROLES.index(self.role), self.serial


@dataclass(eq=False)
class Dense:
    """Every neuron of one layer to every neuron of another; weights are (sources, targets)."""

    kind: ClassVar[str] = "dense"
    source: LayerRecord
    target: LayerRecord
    delayed: bool
    at: int = 0

    @property
    def size(self) -> int:
        return self.source.size * self.target.size


class Geometry(NamedTuple):
    """How a window lies on a picture."""

    size: Pair
    stride: Pair
    padding: Pair
    dilation: Pair

    @property
    def taps(self) -> int:
        return self.size[0] * self.size[1]

    def reach(self, axis: int) -> int:
        """How many pixels it spans."""
        return (self.size[axis] - 1) * self.dilation[axis] + 1

    def described(self) -> dict[str, Any]:
        """One number stands for an equal pair, and no dilation is left unsaid."""
        said = {name: a if a == b else (a, b) for name, (a, b) in self._asdict().items()}
        return {name: value for name, value in said.items() if (name, value) != ("dilation", 1)}


@dataclass(eq=False)
class Window:
    """A convolution, or "max" or "mean" pooling: the only way into its target layer."""

    delayed: ClassVar[bool] = False
    kind: str
    source: LayerRecord
    target: LayerRecord
    geometry: Geometry
    at: int = 0

    @property
    def shapes(self) -> tuple[Shape, Shape]:
        assert self.source.shape and self.target.shape
        return self.source.shape, self.target.shape

    @property
    def filter_shape(self) -> tuple[int, int, int, int]:
        return *self.geometry.size, self.shapes[0][2], self.shapes[1][2]

    @property
    def size(self) -> int:
        return int(np.prod(self.filter_shape)) if self.kind == "convolution" else 0


class Dendrites(NamedTuple):
    """Columns of dendrites: the ids of their ends, their delays, and their weights' places."""

    sources: Indices
    targets: Indices
    delayed: Flags
    places: Indices

    def select(self, which: Flags | Indices | slice) -> "Dendrites":
        return Dendrites(*(column[which] for column in self))  # type: ignore[arg-type]

    @property
    def keys(self) -> Indices:
        return np.asarray(dendrite_keys(self.sources, self.targets, self.delayed))


def joined(parts: list[Dendrites]) -> Dendrites:
    none = np.empty(0, np.int64)
    columns = zip(Dendrites(none, none, np.empty(0, bool), none), *parts, strict=True)
    return Dendrites(*map(np.concatenate, columns))


@dataclass(eq=False)
class Listed:
    """Dendrites made one by one, between any layers, each held as its `dendrite_keys` number."""

    keys: "array[int]" = field(default_factory=lambda: array("q"))
    at: int = 0

    @classmethod
    def of(cls, keys: Indices) -> "Listed":
        return cls(array("q", keys.tobytes()))

    @property
    def size(self) -> int:
        return len(self.keys)

    def columns(self, first_place: int) -> Dendrites:
        keys = np.array(self.keys, np.int64)
        places = np.arange(len(keys)) + first_place + self.at
        return Dendrites((keys & 0xFFFFFFFF) >> 1, keys >> 32, (keys & 1).astype(bool), places)


Block = Dense | Window | Listed


class OptimizerState(NamedTuple):
    """What training carries from one call to the next."""

    name: str
    first: Floats
    second: Floats
    updates: int
