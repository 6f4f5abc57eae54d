"""Neurons and dendrites: small views of a brain, which hold no numbers of their own."""

import operator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wirebrain.brain import checks, rewiring
from wirebrain.brain.connecting import End
from wirebrain.brain.learn import teaching
from wirebrain.brain.records import Dendrites, LayerRecord, Window
from wirebrain.brain.wiring import Wiring, neuron_label
from wirebrain.engine.arrays import Floats
from wirebrain.engine.plan import Activation
from wirebrain.errors import NotFoundError, WiringError

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain
    from wirebrain.brain.views.layers import Layer


class Case(NamedTuple):
    """Values for a neuron's dendrites, in their order, and the output wanted."""

    values: Floats
    wanted: float


class Neuron:
    """One neuron. It stays the same neuron through any rewiring."""

    __slots__ = ("_brain", "_id", "_record")

    def __init__(self, brain: "Brain", record: LayerRecord, id_: int) -> None:
        self._brain, self._record, self._id = brain, record, id_

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Neuron) and (self._record, self._id) == (other._record, other._id)

    def __hash__(self) -> int:
        return hash((self._record, self._id))

    def __repr__(self) -> str:
        return f"<Neuron {self.label}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.layer, self.index)

    def _end(self) -> End:
        index = self.index
        return End(self._record, self._record.ids[index : index + 1], False)

    @property
    def index(self) -> int:
        """Its position in its layer."""
        ids = self._record.ids
        index = self._id - ids.item(0) if len(ids) else 0
        if not (0 <= index < len(ids) and ids.item(index) == self._id):
            index = int(ids.searchsorted(self._id))
            if index == len(ids) or ids[index] != self._id:
                raise NotFoundError(f'This neuron of "{self._record.path}" was removed.')
        return index

    @property
    def layer(self) -> "Layer":
        return self._brain._layer(self._record)

    @property
    def name(self) -> str | None:
        record = self._record
        names = self._brain._wiring.derived(("names", record), lambda: list(record.names or ()))
        return names[self.index] if names else None

    @property
    def label(self) -> str:
        """Its layer with its name or position: `lamps["10"]`."""
        return neuron_label(self._record, self._end().ids.item())

    @property
    def bias(self) -> float:
        """Zero in a layer without biases. The neurons of one filter share theirs."""
        biases, index = self._brain._wiring.biases_of(self._record), self.index
        return float(biases[index % len(biases)]) if len(biases) else 0.0

    @bias.setter
    def bias(self, value: float) -> None:
        wiring, index = self._brain._wiring, self.index
        wiring.check_idle()
        value = checks.real(value, "A bias")
        if self._record.has_bias:
            wiring.biases_of(self._record)[index % self._record.biases] = value
        elif value:
            raise WiringError(f'Layer "{self._record.path}" has no biases. Set its has_bias first.')

    @property
    def activation(self) -> str:
        return Activation(self._record.activations[self.index]).name.lower()

    @activation.setter
    def activation(self, name: str) -> None:
        which = slice(self.index, self.index + 1)
        rewiring.set_activation(
            self._brain._wiring, self._record, which, checks.activation_named(name)
        )

    @property
    def sum(self) -> float:
        """Its bias plus the sum, or the product, of its weighted inputs, in the last thought."""
        mind = self._brain._current_mind()
        return float(mind.sums[mind.slot_by_id[self._end().ids.item()]])

    @property
    def axon(self) -> float:
        """Its value in the last thought."""
        return float(self._brain._current_mind().read_by(self._end().ids.item(), False))

    @property
    def firing(self) -> bool:
        return bool(np.float32(self.axon) > np.float32(self._record.threshold))

    @property
    def dendrites(self) -> list["Dendrite"]:
        """In the order made."""
        wiring, window = self._brain._wiring, self._record.window
        if window:
            found = _window_dendrites(wiring, window, self.index)
        else:
            found = wiring.incoming(self._record, self._end().ids)
        columns = (column.tolist() for column in (found.sources, found.delayed, found.places))
        return [Dendrite(self, *each) for each in zip(*columns, strict=True)]

    def add_case(self, values: Any, wanted: float) -> None:
        """Store a case: one value for each dendrite, in their order, and the output wanted."""
        wiring, row = self._brain._wiring, checks.finite(values, "values").reshape(1, -1)
        cases = teaching.given_cases(wiring, self._record, self._end().ids, row, wanted)
        teaching.store(wiring, self._record, cases)

    @property
    def cases(self) -> list[Case]:
        """Its own cases and its share of its layer's, in the order in which they are taught."""
        wiring, ids = self._brain._wiring, self._end().ids
        found: list[Case] = []
        for stored in self._record.cases:
            if self._id in stored.neurons:
                _, values, wanted = teaching.aligned(wiring, self._record, stored, ids)
                found += map(Case, values.copy(), wanted[:, 0].tolist())
        return found

    def clear_cases(self) -> None:
        """Forget its cases; the other neurons of the layer keep theirs."""
        wiring = self._brain._wiring
        wiring.check_idle()
        if self._record.is_softmax:
            raise WiringError(
                "The neurons of a softmax layer share their cases. Clear the layer's."
            )
        stays = np.arange(wiring.next_id) != self._id
        self._record.cases = rewiring.cases_left(self._record, stays, np.ones_like(stays))


def _window_dendrites(wiring: Wiring, window: Window, index: int) -> Dendrites:
    """The dendrites of one neuron behind a window. Pooling has no weights: its places are -1."""
    source_shape, target_shape = window.shapes
    y, x, channel = np.unravel_index(index, target_shape)
    down, right, depth = np.indices(window.filter_shape[:3]).reshape(3, -1)
    rows, columns = (
        at * stride - padding + tap * dilation
        for at, tap, _, stride, padding, dilation in zip(
            (y, x), (down, right), *window.geometry, strict=True
        )
    )
    inside = (rows >= 0) & (rows < source_shape[0]) & (columns >= 0) & (columns < source_shape[1])
    places = wiring.bias_count + window.at + np.arange(len(down)) * target_shape[2] + channel
    if not window.size:
        inside, places = depth == channel, np.full(len(down), -1)
    sources = window.source.ids.reshape(source_shape)[rows[inside], columns[inside], depth[inside]]
    targets = np.full(len(sources), window.target.ids[index])
    return Dendrites(sources, targets, np.zeros(len(sources), bool), places[inside])


class Dendrite:
    """One weighted link into a neuron, which is its `target`."""

    __slots__ = ("_delayed", "_found", "_source", "_target")

    def __init__(self, target: Neuron, source: int, delayed: bool, place: int) -> None:
        self._target, self._source, self._delayed = target, source, delayed
        self._found = target._brain._wiring.version, place

    def _identity(self) -> tuple[Neuron, int, bool]:
        return self.target, self._source, self.delayed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dendrite) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        delay = ", delayed" if self.delayed else ""
        return f"<Dendrite {self.source.label} -> {self.target.label}, {self.weight:.4g}{delay}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _dendrite_between, (self.source, self.target, self.delayed)

    @property
    def target(self) -> Neuron:
        return self._target

    @property
    def delayed(self) -> bool:
        """Whether it reads the thought before. To change that, remove it and connect again."""
        return self._delayed

    @property
    def place(self) -> int:
        """Where its weight lies in `Brain.weights`; -1 in a pooling layer, which has none."""
        if self._found[0] != self.target._brain._wiring.version:
            same = [dendrite for dendrite in self.target.dendrites if dendrite == self]
            if not same:
                raise NotFoundError("This dendrite was removed from its brain.")
            self._found = same[0]._found
        return self._found[1]

    @property
    def source(self) -> Neuron:
        brain = self.target._brain
        return Neuron(brain, brain._wiring.layer_of(self._source), self._source)

    @property
    def weight(self) -> float:
        window = self.target._record.window
        if window and not window.size:
            return 1.0 if window.kind == "max" else 1 / window.geometry.taps
        return float(self.target._brain._wiring.weights[self.place])

    @weight.setter
    def weight(self, value: float) -> None:
        wiring = self.target._brain._wiring
        wiring.check_idle()
        if self.place < 0:
            raise WiringError("A pooling layer has no weights to set.")
        wiring.weights[self.place] = checks.real(value, "A weight")

    @property
    def value(self) -> float:
        """What it read in the last thought."""
        return float(self.target._brain._current_mind().read_by(self.source._id, self.delayed))


def _dendrite_between(source: Neuron, target: Neuron, delayed: bool) -> Dendrite:
    return next(d for d in target.dendrites if (d.source, d.delayed) == (source, delayed))
