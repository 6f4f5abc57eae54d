"""The editable description of a brain, and its one published vector of weights."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.records import (
    Block,
    Dendrites,
    Dense,
    LayerRecord,
    Listed,
    OptimizerState,
    Shape,
    Window,
    dendrite_keys,
    joined,
)
from wirebrain.engine.arrays import Flags, Floats, Indices
from wirebrain.engine.plan import Activation
from wirebrain.errors import NotFoundError, WiringError

T = TypeVar("T")

MOST_NEURONS = 20_000_000
MOST_WEIGHTS = 200_000_000
DEEPEST_PATH = 3


class Slots(NamedTuple):
    """Where neurons lie in a frame. Arrays by id hold -1 for a neuron that was removed."""

    layers: list[LayerRecord]  # in the order of their slots
    first: dict[LayerRecord, int]
    by_id: Indices
    layer_by_id: Indices  # an index into `layers`
    total: int


class Wiring:
    """Layers and blocks of dendrites in the order made.

    `weights` holds the biases of each layer, then the weights of each block. Learning replaces that
    array whole and never writes into it, so readers on other threads need no lock.
    """

    def __init__(self, timing: str, seed: int) -> None:
        self.timing, self.seed = timing, seed
        self.random = np.random.default_rng(seed)
        self.epochs_trained = 0
        self.optimizer: OptimizerState | None = None
        self.layers: dict[str, LayerRecord] = {}
        self.blocks: list[Block] = []
        self.groups: set[str] = set()
        self.bias_count = self.neuron_count = self.next_id = self.next_serial = 0
        self.version = 0  # rises at every change but that of a weight
        self.layout = 0  # rises when dendrites may have moved or gone
        self.connector: Any = None  # what `connecting` has worked out, until the next removal
        self._derived: dict[Hashable, Any] = {}
        self._learning = threading.Lock()
        self.steady = threading.RLock()  # held while reading what must fit together
        self.publish(np.zeros(0, np.float32))

    def publish(self, weights: Floats) -> None:
        self.weights = self._room = weights

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something worked out from the wiring, and remembered until that changes."""
        if (found := self._derived.get(key)) is None:
            with self.steady:  # or what was made from a half-changed wiring would be remembered
                found = self._derived.setdefault(key, make())
        return found  # type: ignore[no-any-return]

    def changed(self) -> None:
        self.version += 1
        self._derived.clear()

    def check_idle(self) -> None:
        if self._learning.locked():
            raise WiringError(
                "This brain is learning, so it cannot be changed or trained a second time. "
                "Wait for that to end, or work on brain.copy()."
            )

    def begin_learning(self) -> None:
        while not self._learning.acquire(blocking=False):
            self.check_idle()

    def end_learning(self) -> None:
        self._learning.release()

    @contextmanager
    def learning(self) -> Iterator[None]:
        self.begin_learning()
        try:
            yield
        finally:
            self.end_learning()

    def become(self, other: "Wiring") -> None:
        """Turn into a copy of `other`, while other threads think. Views of layers stay good.

        The version rises before anything moves, so weights that were read before an unchanged
        version fit that version's plan. Other readers wait for `steady`.
        """
        with self.steady, other.steady:
            self.changed()
            own = {layer.serial: layer for layer in self.layers.values()}
            twins = {layer: own.get(layer.serial) or copy(layer) for layer in other.layers.values()}
            for layer, twin in twins.items():
                vars(twin).update(vars(layer), window=None, names=copy(layer.names))
                twin.activations = layer.activations.copy()
                twin.cases = [replace(each, pieces=list(each.pieces)) for each in layer.cases]
            self.layers, self.blocks = {twin.path: twin for twin in twins.values()}, []
            for block in map(copy, other.blocks):
                if isinstance(block, Listed):
                    block.keys = copy(block.keys)
                else:
                    block.source, block.target = twins[block.source], twins[block.target]
                if isinstance(block, Window):
                    block.target.window = block
                self.blocks.append(block)
            self.groups, self.connector, self.layout = set(other.groups), None, self.layout + 1
            self.random.bit_generator.state = other.random.bit_generator.state
            self.epochs_trained, self.optimizer = other.epochs_trained, other.optimizer
            self.bias_count, self.neuron_count = other.bias_count, other.neuron_count
            self.next_id, self.next_serial = other.next_id, other.next_serial
            self.publish(other.weights.copy())

    def check_room(self, neurons: int = 0, weights: int = 0) -> None:
        if self.neuron_count + neurons > MOST_NEURONS or self.next_id + neurons >= 2**30:
            raise WiringError(f"A brain can hold {MOST_NEURONS:,} neurons. Make the layer smaller.")
        if len(self.weights) + weights > MOST_WEIGHTS:
            raise WiringError(
                f"A brain can hold {MOST_WEIGHTS:,} weights, and this would add {weights:,}. "
                "Use smaller layers, or convolution."
            )

    def check_new_path(self, path: Any) -> None:
        parts = path.split("/") if isinstance(path, str) else [""]
        if len(parts) > DEEPEST_PATH or not all(
            p and p == p.strip() and p.isprintable() for p in parts
        ):
            raise WiringError(
                f'{path!r} is not a path. Write "layer", "stack/layer" or "cluster/stack/layer".'
            )
        for taken in (path, *parents(path)):
            if taken in self.layers:
                raise WiringError(f'There is already a layer "{taken}". Choose another name.')
        if path in self.groups:
            raise WiringError(f'"{path}" already names a stack or cluster. Choose another name.')

    def new_ids(self, count: int) -> Indices:
        self.next_id += count
        self.neuron_count += count
        return np.arange(self.next_id - count, self.next_id)

    def add_layer(
        self,
        path: str,
        role: str,
        neurons: int | list[str],
        activation: Activation,
        has_bias: bool,
        shape: Shape | None = None,
    ) -> LayerRecord:
        self.check_idle()
        self.check_new_path(path)
        size = neurons if isinstance(neurons, int) else len(neurons)
        self.check_room(size, size * has_bias)
        ids = self.new_ids(size)
        names = None if isinstance(neurons, int) else dict(zip(neurons, ids.tolist(), strict=True))
        activations = np.full(size, activation, np.uint8)
        layer = LayerRecord(path, role, ids, activations, False, names, shape)
        layer.bias_at, layer.serial = self.bias_count, self.next_serial
        self.next_serial += 1
        self.layers[path] = layer
        self.groups.update(parents(path))
        self.set_has_bias(layer, has_bias)
        return layer

    def set_has_bias(self, layer: LayerRecord, has_bias: bool) -> None:
        """Give a layer biases of zero, or take its biases away."""
        before, layer.has_bias = layer.biases, has_bias
        if growth := layer.biases - before:
            head, tail = self.weights[: layer.bias_at], self.weights[layer.bias_at + before :]
            self.publish(np.concatenate([head, np.zeros(layer.biases, np.float32), tail]))
            self.bias_count += growth
            self.optimizer = None
            for later in reversed(self.layers.values()):
                if later is layer:
                    break
                later.bias_at += growth
        self.changed()

    def append_weights(self, weights: Floats | float, count: int) -> int:
        """Add dendrites' weights at the end, in amortised constant time; return their `at`."""
        start = len(self.weights)
        if start + count > len(self._room):
            self._room = np.concatenate(
                [self.weights, np.zeros(max(start // 2, count), np.float32)]
            )
        self._room[start : start + count] = weights
        self.weights = self._room[: start + count]
        self.optimizer = None
        self.changed()
        return start - self.bias_count

    def weights_of(self, block: Block) -> Floats:
        start = self.bias_count + block.at
        return self.weights[start : start + block.size]

    def biases_of(self, layer: LayerRecord) -> Floats:
        return self.weights[layer.bias_at : layer.bias_at + layer.biases]

    def with_role(self, role: str) -> list[LayerRecord]:
        return [layer for layer in self.layers.values() if layer.role == role]

    def check_present(self, layer: LayerRecord) -> LayerRecord:
        if self.layers.get(layer.path) is not layer:
            raise NotFoundError(f'Layer "{layer.path}" was removed from its brain.')
        return layer

    def slots(self) -> Slots:
        def make() -> Slots:
            layers = sorted(self.layers.values(), key=lambda layer: layer.rank)
            sizes = np.array([layer.size for layer in layers], np.int64)
            ids = np.concatenate([np.empty(0, np.int64), *(layer.ids for layer in layers)])
            by_id, layer_by_id = np.full((2, self.next_id), -1)
            by_id[ids] = np.arange(len(ids))
            layer_by_id[ids] = np.repeat(np.arange(len(layers)), sizes)
            first = dict(zip(layers, (sizes.cumsum() - sizes).tolist(), strict=True))
            return Slots(layers, first, by_id, layer_by_id, len(ids))

        return self.derived("slots", make)

    def layer_of(self, neuron: int) -> LayerRecord:
        slots = self.slots()
        if slots.layer_by_id[neuron] < 0:
            raise NotFoundError("This neuron was removed from its brain.")
        return slots.layers[int(slots.layer_by_id[neuron])]

    def whole_blocks(self) -> list[Dense | Window]:
        return [block for block in self.blocks if not isinstance(block, Listed)]

    def blocks_into(self, layer: LayerRecord) -> list[Dense | Window]:
        def make() -> dict[LayerRecord, list[Dense | Window]]:
            by_target: dict[LayerRecord, list[Dense | Window]] = {}
            for block in self.whole_blocks():
                by_target.setdefault(block.target, []).append(block)
            return by_target

        return self.derived("blocks into", make).get(layer, [])

    def listed(self) -> Dendrites:
        """All listed dendrites, in the order made."""
        return self.derived(
            "listed",
            lambda: joined(
                [b.columns(self.bias_count) for b in self.blocks if isinstance(b, Listed)]
            ),
        )

    def dense_columns(self, block: Dense, targets: Indices) -> Dendrites:
        """The dendrites of a dense block into some of its targets, source by source."""
        sources = np.arange(block.source.size)[:, None]
        places = sources * block.target.size + block.target.ids.searchsorted(targets)
        return Dendrites(
            np.repeat(block.source.ids, len(targets)),
            np.tile(targets, block.source.size),
            np.full(places.size, block.delayed),
            places.ravel() + self.bias_count + block.at,
        )

    def incoming(self, layer: LayerRecord, targets: Indices) -> Dendrites:
        """The dendrites into some neurons of a layer without a window, in the order made."""

        def by_target() -> tuple[Dendrites, Indices]:
            listed = self.listed()
            listed = listed.select(listed.targets.argsort(kind="stable"))
            return listed, listed.targets.searchsorted(np.arange(self.next_id + 1))

        listed, starts = self.derived("listed by target", by_target)
        fed = targets[starts[targets + 1] > starts[targets]]
        parts = [listed.select(slice(starts[target], starts[target + 1])) for target in fed]
        blocks = [block for block in self.blocks_into(layer) if isinstance(block, Dense)]
        found = joined(parts + [self.dense_columns(block, targets) for block in blocks])
        return found.select(found.places.argsort(kind="stable")) if parts else found

    def place_of(self, source: int, target: int, delayed: bool) -> int:
        """Where a dendrite's weight lies in `weights`."""
        found = self.incoming(self.layer_of(target), np.array([target]))
        match: Flags = found.keys == dendrite_keys(source, target, delayed)
        if not match.any():
            raise NotFoundError("This dendrite was removed from its brain.")
        return int(found.places[match][0])


def parents(path: str) -> list[str]:
    """The cluster and the stack that a path lies in."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def neuron_names(names: Any, taken: Any = ()) -> list[str]:
    """Check a list of names for new neurons."""
    if isinstance(names, str) or not np.iterable(names):
        raise WiringError(f"Give a number of neurons or a list of their names, not {names!r}.")
    listed = list(names)
    if not all(isinstance(name, str) for name in listed):
        raise WiringError(
            "Names of neurons must be text. For a picture, give shape=(height, width, channels)."
        )
    checks.whole(len(listed), "The number of neurons")
    seen = set(taken)
    for name in listed:
        if name in seen:
            raise WiringError(f'Two neurons of one layer are named "{name}". Rename one.')
        seen.add(name)
    return [str(name) for name in listed]


def neuron_label(layer: LayerRecord, neuron: int) -> str:
    """How messages name a neuron: lamps[2], or lamps["10"]."""
    index = int(layer.ids.searchsorted(neuron))
    return (
        f'{layer.path}["{list(layer.names)[index]}"]' if layer.names else f"{layer.path}[{index}]"
    )
