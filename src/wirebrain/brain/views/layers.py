"""Layers, stacks and clusters: views of the larger parts of a brain."""

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wirebrain.brain import checks, rewiring
from wirebrain.brain.connecting import End
from wirebrain.brain.learn import teaching
from wirebrain.brain.records import LayerRecord, Shape
from wirebrain.brain.views.neurons import Neuron
from wirebrain.brain.wiring import neuron_names
from wirebrain.engine.arrays import Flags, Floats
from wirebrain.engine.plan import Activation
from wirebrain.errors import DataError, NotFoundError, WiringError, counted, suggestion

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain

# These swing between -1 and 1, so their "no" is -1. For all others it is 0.
_SYMMETRIC = (
    Activation.TANH,
    Activation.SIGN,
    Activation.STEPWISE_TANH,
    Activation.SOFTSIGN,
    Activation.HARD_TANH,
)


class Layer:
    """A row of neurons. Index it by position or by name."""

    __slots__ = ("_brain", "_own_record", "_wiring")  # so that a misspelt setting is an error

    def __init__(self, brain: "Brain", record: LayerRecord) -> None:
        self._brain, self._wiring, self._own_record = brain, brain._wiring, record

    @property
    def _record(self) -> LayerRecord:
        return self._wiring.check_present(self._own_record)

    def _end(self) -> End:
        return End(self._record, self._record.ids, True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layer) and self._own_record is other._own_record

    def __hash__(self) -> int:
        return hash(self._own_record)

    def __repr__(self) -> str:
        return f'<Layer "{self.path}": {counted(self._own_record.size, f"{self.role} neuron")}>'

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._brain, self._record.path)

    def __len__(self) -> int:
        return self._record.size

    def __iter__(self) -> Iterator[Neuron]:
        return (Neuron(self._brain, self._record, id_) for id_ in self._record.ids.tolist())

    def __getitem__(self, key: int | str) -> Neuron:
        record = self._record
        if isinstance(key, str):
            names = record.names or {}
            if key not in names:
                hint = suggestion(key, names) if names else "Its neurons go by position."
                raise NotFoundError(f'Layer "{self.path}" has no neuron "{key}". {hint}')
            return Neuron(self._brain, record, names[key])
        try:
            return Neuron(self._brain, record, record.ids.item(operator.index(key)))
        except (IndexError, TypeError, OverflowError):
            raise NotFoundError(
                f'Layer "{self.path}" has neurons 0 to {record.size - 1}, and no neuron {key!r}.'
            ) from None

    @property
    def path(self) -> str:
        return self._own_record.path

    @property
    def role(self) -> str:
        """One of "input", "hidden" and "output"."""
        return self._own_record.role

    @property
    def kind(self) -> str:
        """One of "plain", "convolution", and the poolings "max" and "mean"."""
        return window.kind if (window := self._record.window) else "plain"

    @property
    def shape(self) -> Shape | None:
        """(height, width, channels), if the layer is a picture."""
        return self._record.shape

    @property
    def names(self) -> list[str] | None:
        return list(names) if (names := self._record.names) else None

    @property
    def activation(self) -> str:
        """The activation of all its neurons, or "mixed". Setting it sets them all."""
        kinds = self._record.activations
        return Activation(kinds[0]).name.lower() if (kinds == kinds[0]).all() else "mixed"

    @activation.setter
    def activation(self, name: str) -> None:
        kind = checks.activation_named(name)
        rewiring.set_activation(self._wiring, self._record, slice(None), kind)

    @property
    def threshold(self) -> float:
        """A neuron fires when its axon value is above this."""
        return self._record.threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._wiring.check_idle()
        self._record.threshold = checks.real(value, "A threshold")

    @property
    def frozen(self) -> bool:
        """Whether learning leaves its biases and incoming weights alone."""
        return self._record.frozen

    @frozen.setter
    def frozen(self, value: bool) -> None:
        self._wiring.check_idle()
        self._record.frozen = checks.flag(value, "frozen")
        self._wiring.changed()

    @property
    def multiplies(self) -> bool:
        """Whether these are product neurons, which multiply their weighted inputs together."""
        return self._record.multiplies

    @multiplies.setter
    def multiplies(self, value: bool) -> None:
        self._wiring.check_idle()
        record = self._record
        if checks.flag(value, "multiplies") and (
            record.role == "input" or record.window or record.cases
        ):
            raise WiringError(
                f'"{self.path}" cannot multiply: it is an input layer, or has a window or cases.'
            )
        record.multiplies = bool(value)
        self._wiring.changed()

    @property
    def has_bias(self) -> bool:
        """Switching it on starts the biases at 0; switching it off forgets them."""
        return self._record.has_bias

    @has_bias.setter
    def has_bias(self, value: bool) -> None:
        self._wiring.check_idle()
        if checks.flag(value, "has_bias") and (
            self.role == "input" or self.kind in ("max", "mean")
        ):
            raise WiringError(f'"{self.path}" is an input or pooling layer, and can have no bias.')
        self._wiring.set_has_bias(self._record, bool(value))

    @property
    def biases(self) -> Floats:
        """One for each neuron or filter, or none: a view, like `Connection.weights`."""
        return self._wiring.biases_of(self._record)

    @biases.setter
    def biases(self, values: Any) -> None:
        self._wiring.check_idle()
        given = checks.finite(values, "biases")
        if given.shape not in ((), self.biases.shape) or (given.any() and not self.has_bias):
            raise DataError(
                f'Layer "{self.path}" has {counted(len(self.biases), "bias", "biases")}, '
                f"but {given.size} were given."
            )
        self.biases[:] = given

    @property
    def axons(self) -> Floats:
        """Its values in the last thought."""
        mind = self._brain._current_mind()
        return mind.values[mind.slot_by_id[self._record.ids]]

    @property
    def sums(self) -> Floats:
        mind = self._brain._current_mind()
        return mind.sums[mind.slot_by_id[self._record.ids]]

    @property
    def firing(self) -> Flags:
        return self.axons > self.threshold

    @property
    def sources(self) -> list[tuple[Neuron, bool]]:
        """(neuron, delayed) for each column of its cases: all that its dendrites read, in order."""
        keys = teaching.reach(self._wiring, self._record, self._record.ids).sources.tolist()
        return [
            (Neuron(self._brain, self._wiring.layer_of(key >> 1), key >> 1), bool(key & 1))
            for key in keys
        ]

    def grow(self, neurons: int | list[str] = 1) -> list[Neuron]:
        """Add neurons, by count or by name, to the layer and to its layer-to-layer connections.

        Their weights in are random and their weights out zero, so other neurons answer as before.
        """
        record = self._record
        more: int | list[str]
        if not isinstance(neurons, int | np.integer):
            more = neuron_names(neurons, record.names or map(str, range(record.size)))
        elif record.names:
            raise WiringError(f'The neurons of "{self.path}" have names. Give a list of new ones.')
        else:
            more = checks.whole(neurons, "The number of neurons")
        ids = rewiring.grow(self._wiring, record, more)
        return [Neuron(self._brain, record, id_) for id_ in ids.tolist()]

    def add_cases(self, inputs: Any, targets: Any, neurons: Any = None) -> None:
        """Store cases: inputs (rows, dendrites) and targets (rows, neurons), or one row of each.

        They are for the whole layer, or for the `neurons` at the positions given.
        """
        record = self._record
        ids = record.ids
        if neurons is not None:
            ids = ids[checks.indices(neurons, "neurons", record.size, f'"{self.path}"')]
            if not 0 < len(set(ids.tolist())) == len(ids):
                raise DataError("neurons must name at least one neuron, and none twice.")
        teaching.store(
            self._wiring, record, teaching.given_cases(self._wiring, record, ids, inputs, targets)
        )

    add_case = add_cases

    def add_patterns(
        self, patterns: Any, *, blank: float | None = -1, negatives: bool = True
    ) -> None:
        """Store cases from one pattern or picture per neuron.

        Each is a "yes" for its own neuron and, with `negatives`, a "no" for the others. A pattern
        that is `blank` all over is a "no" for all.
        """
        values = np.atleast_2d(checks.finite(patterns, "patterns"))
        blank = blank if blank is None else checks.real(blank, "blank")
        if len(values) != len(self):
            raise DataError(
                f'Layer "{self.path}" has {counted(len(self), "neuron")}, and needs one pattern '
                f"for each, not {len(values)}."
            )
        values = values.reshape(len(self), -1)
        no = -np.isin(self._record.activations, _SYMMETRIC).astype(np.float32) + 0
        if checks.flag(negatives, "negatives"):
            self.add_cases(values, np.where(np.eye(len(self)), 1, no))
        else:
            for neuron, pattern in zip(self, values, strict=True):
                neuron.add_case(pattern, 1)
        if blank is not None and not self._record.is_softmax:
            self.add_cases(np.full(values.shape[1], blank), no)

    @property
    def cases(self) -> list[teaching.Cases]:
        """Copies of its stored cases, in order, in the form that `add_cases` takes."""
        record, found = self._record, []
        for stored in record.cases:
            ids = record.ids if record.is_softmax else stored.neurons
            neurons, values, wanted = teaching.aligned(self._wiring, record, stored, ids)
            found.append(teaching.Cases(neurons, values.copy(), wanted.copy()))
        return found

    def clear_cases(self) -> None:
        self._wiring.check_idle()
        self._record.cases = []

    def teach(self, inputs: Any, targets: Any, cycles: int = 1, rate: float = 0.01) -> None:
        """Teach these cases without storing them: (rows, dendrites) and (rows, neurons)."""
        record = self._record
        cases = teaching.given_cases(self._wiring, record, record.ids, inputs, targets)
        teaching.teach(self._wiring, {record: [cases]}, cycles, rate)

    def correct(self, targets: Any, rate: float = 0.01) -> None:
        """One teaching step toward `targets`, on what its dendrites read in the last thought."""
        keys = teaching.reach(self._wiring, self._record, self._record.ids).sources
        self.teach(self._brain._current_mind().read_by(keys >> 1, keys & 1), targets, 1, rate)


class Group:
    """A cluster or a stack: all layers whose paths start with its own."""

    __slots__ = ("_brain", "path")

    def __init__(self, brain: "Brain", path: str) -> None:
        self._brain, self.path = brain, path

    def __repr__(self) -> str:
        return f'<{self.kind.title()} "{self.path}": {counted(len(self.layers), "layer")}>'

    def __getitem__(self, path: str) -> Any:
        return self._brain[f"{self.path}/{path}"]

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)

    @property
    def layers(self) -> list[Layer]:
        return [layer for layer in self._brain.layers if layer.path.startswith(f"{self.path}/")]

    @property
    def kind(self) -> str:
        """A "cluster" holds stacks; a "stack" holds only layers."""
        deeper = any("/" in layer.path[len(self.path) + 1 :] for layer in self.layers)
        return "cluster" if deeper else "stack"

    @property
    def frozen(self) -> bool:
        """Whether all its layers are frozen. Setting it sets them all."""
        return all(layer.frozen for layer in self.layers)

    @frozen.setter
    def frozen(self, value: bool) -> None:
        for layer in self.layers:
            layer.frozen = value
