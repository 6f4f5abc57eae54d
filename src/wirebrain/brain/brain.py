"""The `Brain`: the front door to wiring, thinking and learning."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wirebrain.brain import checks, gates, rewiring, schema, thinking
from wirebrain.brain.connecting import End, connector, random_weights
from wirebrain.brain.learn import teaching
from wirebrain.brain.learn.examples import examples_for
from wirebrain.brain.learn.explaining import Explanation, explain
from wirebrain.brain.learn.saturation import warn_of_saturation
from wirebrain.brain.learn.settings import History, LayerSettings, ProgressCallback, Settings
from wirebrain.brain.lowering import plan_of
from wirebrain.brain.records import LayerRecord, Shape
from wirebrain.brain.sparse import is_sparse
from wirebrain.brain.thinking import Agents, Mind, Snapshot
from wirebrain.brain.views.connections import Connection, all_connections
from wirebrain.brain.views.layers import Group, Layer
from wirebrain.brain.views.neurons import Dendrite, Neuron
from wirebrain.brain.windows import add_window, geometry_of
from wirebrain.brain.wiring import Wiring, neuron_names
from wirebrain.engine.arrays import Floats
from wirebrain.engine.plan import Activation, Plan
from wirebrain.errors import DataError, NotFoundError, OptionError, WiringError, counted, suggestion

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from wirebrain.brain.learn.session import Session

Neurons = int | Sequence[str]
Sides = int | Sequence[int]  # one number, or (down, across)
_FLOAT32 = np.dtype(np.float32)


class Brain:
    """A network that you wire, teach and train.

    With `timing="buffered"` all neurons act at once, so a signal crosses one layer per thought.
    `notes` is text that is saved with the brain, such as the instructions of an exercise.
    """

    def __init__(self, timing: str = "immediate", seed: int = 0, *, notes: str = "") -> None:
        timing = checks.choice(timing, "timing", ("immediate", "buffered"))
        self._wiring = Wiring(timing, checks.whole(seed, "seed", 0))
        self._mind: Mind | None = None
        self.notes = notes

    @classmethod
    def layered(
        cls,
        sizes: Sequence[Neurons],
        activation: str = "relu",
        output: str = "softmax",
        seed: int = 0,
    ) -> "Brain":
        """The usual stack, with layers "in", "hidden1", "hidden2" and so on, and "out"."""
        if not checks.is_list(sizes) or len(sizes) < 2:
            raise WiringError(
                "A layered brain needs a list of at least two sizes: inputs and outputs."
            )
        checks.activation_named(activation)
        is_softmax = checks.activation_named(output) == Activation.SOFTMAX
        if is_softmax and isinstance(sizes[-1], int | np.integer) and sizes[-1] == 1:
            raise WiringError(
                'A softmax of one neuron always answers 1. Give output="sigmoid" for yes or no, '
                'or output="linear" for a number.'
            )
        brain = cls(seed=seed)
        last = brain.input("in", sizes[0])
        for number, size in enumerate(sizes[1:-1], 1):
            brain.connect(last, last := brain.hidden(f"hidden{number}", size, activation))
        brain.connect(last, brain.output("out", sizes[-1], output))
        return brain

    # Parts

    def input(
        self, path: str, neurons: Neurons | None = None, *, shape: Sequence[int] | None = None
    ) -> Layer:
        """Add an input layer: a count, a list of names, or a picture's `shape`."""
        return self._add_layer("input", path, neurons, "linear", False, shape)

    def hidden(
        self, path: str, neurons: Neurons, activation: str = "tanh", bias: bool = True
    ) -> Layer:
        return self._add_layer("hidden", path, neurons, activation, bias, None)

    def output(
        self, path: str, neurons: Neurons, activation: str = "tanh", bias: bool = True
    ) -> Layer:
        return self._add_layer("output", path, neurons, activation, bias, None)

    def _add_layer(
        self, role: str, path: str, neurons: Any, activation: str, bias: bool, shape: Any
    ) -> Layer:
        picture = None if shape is None else _picture_shape(shape)
        if picture and neurons is None:
            neurons = math.prod(picture)
        if isinstance(neurons, int | np.integer):
            neurons = size = checks.whole(neurons, "The number of neurons")
        else:
            size = len(neurons := neuron_names(neurons))
        if picture and size != math.prod(picture):
            raise WiringError(
                f"A picture of shape {picture} has {math.prod(picture)} neurons, not {size}."
            )
        kind, bias = checks.activation_named(activation), checks.flag(bias, "bias")
        return self._layer(self._wiring.add_layer(path, role, neurons, kind, bias, picture))

    def convolution(
        self,
        path: str,
        source: Layer | str,
        filters: int,
        size: Sides = 3,
        *,
        stride: Sides = 1,
        padding: Sides | str = "same",
        dilation: Sides = 1,
        activation: str = "relu",
        bias: bool = True,
        weights: "ArrayLike | None" = None,
    ) -> Layer:
        """Add a layer that slides `filters` over the picture in `source`.

        `size`, `stride`, `padding` and `dilation`, the distance between taps, are each one number
        or (down, across). "same" pads with zeros by half the filter's reach, and "valid" with none.
        """
        record = add_window(
            self._wiring,
            path,
            "convolution",
            self._whole_layer(source),
            filters=checks.whole(filters, "filters"),
            geometry=geometry_of(size, stride, padding, dilation),
            activation=checks.activation_named(activation),
            has_bias=checks.flag(bias, "bias"),
            weights=weights,
        )
        return self._layer(record)

    def pooling(
        self,
        path: str,
        source: Layer | str,
        size: Sides = 2,
        *,
        stride: Sides | None = None,
        dilation: Sides = 1,
        kind: str = "max",
        activation: str = "linear",
    ) -> Layer:
        """Add a layer that takes the "max" or "mean" of each window of `source`."""
        record = add_window(
            self._wiring,
            path,
            checks.choice(kind, "kind of pooling", ("max", "mean")),
            self._whole_layer(source),
            filters=None,
            geometry=geometry_of(size, size if stride is None else stride, 0, dilation),
            activation=checks.activation_named(activation),
            has_bias=False,
        )
        return self._layer(record)

    def product(self, path: str, *sources: Layer | str) -> Layer:
        """Add a frozen layer that multiplies the layers `sources`, neuron by neuron."""
        factors = [self._layer(self._whole_layer(each)) for each in sources]
        if not factors:
            raise WiringError("product takes a path, and then the layers to multiply.")
        with gates.whole_or_not_at_all(self, path):
            layer = self.hidden(path, len(factors[0]), "linear", bias=False)
            layer.multiplies = layer.frozen = True
            for each in factors:
                gates.join(self, each, layer)
        return layer

    def gru(self, path: str, source: Layer | str, neurons: int) -> Layer:
        """Add a stack of gated recurrent units that reads `source`. Returns its layer "out"."""
        with gates.whole_or_not_at_all(self, path):
            return gates.add_gru(
                self, path, self._layer(self._whole_layer(source)), checks.whole(neurons, "neurons")
            )

    def lstm(self, path: str, source: Layer | str, neurons: int) -> Layer:
        """Add a stack of long short-term memory that reads `source`. Returns its layer "out"."""
        with gates.whole_or_not_at_all(self, path):
            return gates.add_lstm(
                self, path, self._layer(self._whole_layer(source)), checks.whole(neurons, "neurons")
            )

    def connect(
        self,
        source: Layer | Neuron | str,
        target: Layer | Neuron | str,
        weights: "ArrayLike | None" = None,
        delay: bool | None = None,
        *,
        pairs: "tuple[ArrayLike, ArrayLike] | None" = None,
    ) -> Connection:
        """Connect all to all or, with `pairs=(i, j)`, each source[i[k]] to target[j[k]].

        `weights` is a number, an array of (sources, targets) or of one for each pair, or None for
        random ones. With `delay=None` a connection is delayed exactly when it would close a loop.
        """
        first, second = self._end(source), self._end(target)
        if delay is not None:
            delay = checks.flag(delay, "delay")
        if pairs is None:
            at, delayed = connector(self._wiring).connect_all(first, second, weights, delay)
            kind = "dense" if first.is_layer and second.is_layer else "all"
            return Connection(self, kind, first, second, delayed, at)
        if not checks.is_list(pairs) or len(pairs) != 2:
            raise DataError(
                "pairs must be two lists: the positions of the sources, and of the targets."
            )
        first, second = (
            End(
                end.layer,
                end.ids[checks.indices(some, "pairs", len(end.ids), f'"{end.layer.path}"')],
                False,
            )
            for end, some in zip((first, second), pairs, strict=True)
        )
        if len(first.ids) != len(second.ids):
            raise DataError(
                f"The two lists of pairs differ in length: {len(first.ids)} and {len(second.ids)}."
            )
        at, delays = connector(self._wiring).connect_pairs(first, second, weights, delay)
        return Connection(self, "pairs", first, second, delays, at)

    def disconnect(
        self, source: Layer | Neuron | str, target: Layer | Neuron | str, delay: bool | None = None
    ) -> None:
        """Remove the dendrites from `source` to `target`; with `delay`, only those of that kind."""
        delay = delay if delay is None else checks.flag(delay, "delay")
        rewiring.disconnect(self._wiring, self._end(source), self._end(target), delay)

    def remove(self, part: Group | Layer | Neuron | Dendrite | str) -> None:
        """Remove a cluster, stack, layer, neuron or dendrite, with all that connects to it."""
        part = self[part] if isinstance(part, str) else part
        if isinstance(part, Dendrite):
            self.disconnect(part.source, part.target, part.delayed)
        else:
            ends = [
                self._end(each) for each in (part.layers if isinstance(part, Group) else [part])
            ]
            rewiring.remove(
                self._wiring, np.concatenate([np.empty(0, int), *(end.ids for end in ends)])
            )

    def rename(self, part: Group | Layer | Neuron | str, name: str) -> None:
        """Give a neuron another name, or a layer, stack or cluster another path."""
        part = self[part] if isinstance(part, str) else part
        if not isinstance(name, str) or not name.strip():
            raise WiringError(f"A name must be some text, not {name!r}.")
        if isinstance(part, Neuron):
            rewiring.rename_neuron(self._wiring, self._end(part).layer, part.index, name)
        else:
            self._end(part.layers[0] if isinstance(part, Group) else part)  # it must be ours
            rewiring.rename(self._wiring, part.path, name)

    def randomize(self) -> None:
        """Give all layers that are not frozen new random weights, and biases of 0."""
        wiring, connections = self._wiring, self.connections
        wiring.check_idle()
        fan_ins = Counter[Layer]()
        for each in connections:
            neurons = (
                each.target.shape[2] if each.window and each.target.shape else len(each.target)
            )
            fan_ins[each.target] += -(-each.weights.size // neurons)
        for each in connections:
            if each.weights.size and not each.target.frozen:
                record, fan_in = self._whole_layer(each.target), fan_ins[each.target]
                fresh = random_weights(wiring, record, fan_in, each.weights.size)
                each.weights = fresh.reshape(each.weights.shape)
        for layer in self.layers:
            if not layer.frozen:
                layer.biases = 0
        wiring.optimizer = None

    def graft(
        self,
        donor: Any,
        path: str,
        inputs: Layer | str | Sequence[Layer | str] = (),
        *,
        frozen: bool = True,
    ) -> Group:
        """Copy another brain, or a model's, in as the stack or cluster `path`.

        Its outputs become hidden layers, ready to be connected onward. Its input layers become
        inputs of this brain, unless `inputs` gives one of this brain's layers in place of each.
        """
        donor = getattr(donor, "brain", donor)
        if not isinstance(donor, Brain) or not donor.layers:
            raise WiringError(
                "graft takes a Brain or a Model that has layers, such as wb.load gives."
            )
        theirs = (donor.copy() if donor is self else donor)._wiring
        several: Any = inputs if isinstance(inputs, list | tuple | Group) else [inputs]
        ours = [self._whole_layer(each) for each in several]
        frozen = checks.flag(frozen, "frozen")
        needed = theirs.with_role("input")
        if ours and not len(set(ours)) == len(ours) == len(needed):
            raise WiringError(
                f"The grafted brain needs {counted(len(needed), 'distinct input layer')}."
            )
        rewiring.graft(self._wiring, theirs, path, dict(zip(needed, ours, strict=False)), frozen)
        return Group(self, path)

    def __getitem__(self, path: str) -> Any:
        """The `Layer`, or the stack or cluster (a `Group`), at a path."""
        wiring = self._wiring
        if path not in self:
            hint = suggestion(str(path), [*wiring.layers, *sorted(wiring.groups)])
            raise NotFoundError(f'This brain has no part "{path}". {hint}')
        return self._layer(wiring.layers[path]) if path in wiring.layers else Group(self, path)

    def __contains__(self, path: object) -> bool:
        wiring = self._wiring
        return isinstance(path, str) and (path in wiring.layers or path in wiring.groups)

    @property
    def layers(self) -> list[Layer]:
        """In the order declared."""
        return [self._layer(record) for record in self._wiring.layers.values()]

    @property
    def inputs(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.role == "input"]

    @property
    def outputs(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.role == "output"]

    @property
    def connections(self) -> list[Connection]:
        """In the order made, which is that of their weights in `weights`."""
        return list(all_connections(self))

    @property
    def timing(self) -> str:
        return self._wiring.timing

    @property
    def notes(self) -> str:
        return self._notes

    @notes.setter
    def notes(self, text: str) -> None:
        if not isinstance(text, str):
            raise OptionError(f"notes must be text, not {text!r}.")
        self._notes = text

    @property
    def seed(self) -> int:
        return self._wiring.seed

    @property
    def plan(self) -> Plan:
        """The steps that the engine runs over `weights`: the starting point for an exporter."""
        return plan_of(self._wiring)

    @property
    def weights(self) -> Floats:
        """A copy of all biases, layer by layer, then of all weights. Assign it to set them all."""
        return self._wiring.weights.copy()

    @weights.setter
    def weights(self, values: "ArrayLike") -> None:
        self._wiring.check_idle()
        self._wiring.publish(_vector(values, "weights", len(self._wiring.weights)).copy())

    def _layer(self, record: LayerRecord) -> Layer:
        return Layer(self, record)

    def _end(self, part: Any) -> End:
        part = self[part] if isinstance(part, str) else part
        if not isinstance(part, Layer | Neuron):
            raise WiringError(f"Expected a layer or a neuron, not {part!r}.")
        if part._brain is not self:
            raise WiringError(
                f"{part!r} belongs to another brain. Look it up in this one by its path."
            )
        return part._end()

    def _whole_layer(self, part: Any) -> LayerRecord:
        end = self._end(part)
        if not end.is_layer:
            raise WiringError(f"Expected a whole layer, not {part!r}.")
        return end.layer

    # Thinking

    def _current_mind(self) -> Mind:
        if self._mind is None or self._mind.version != self._wiring.version:
            with self._wiring.steady:
                if self._mind is None or self._mind.version != self._wiring.version:
                    self._mind = Mind(self._wiring, self._mind)
        return self._mind

    def think(self, x: "ArrayLike") -> Floats:
        """One thought, which keeps its state for the next: a new array of the outputs."""
        wiring = self._wiring
        weights, mind = wiring.weights, self._mind  # in this order: see `Wiring.become`
        if mind is not None and mind.version == wiring.version:
            plan = mind.plan
            outputs = np.empty(plan.outputs, _FLOAT32)
            try:  # All that is unusual fails here at once, and takes the careful way below.
                row = np.asarray(x, _FLOAT32)
                if row.shape == mind.input_shape and mind.kernel(
                    plan.steps, plan.listed, weights, mind.memory, row, outputs
                ):
                    return outputs
            except (TypeError, ValueError, OverflowError, RuntimeWarning):
                pass
        with wiring.steady:
            mind, row = self._current_mind(), thinking.one_row(wiring, x)
            plan, outputs = mind.plan, np.empty(mind.plan.outputs, _FLOAT32)
            mind.kernel(plan.steps, plan.listed, wiring.weights, mind.memory, row, outputs)
        return outputs

    def reset(self) -> None:
        """Back to rest: every value is 0."""
        if self._mind is not None:
            self._mind.memory[:] = 0

    @property
    def state(self) -> Floats:
        """A copy of what the next thought will remember: the values that delayed dendrites read."""
        mind = self._current_mind()
        return mind.values[mind.plan.remembered]

    @state.setter
    def state(self, values: "ArrayLike") -> None:
        mind = self._current_mind()
        mind.values[mind.plan.remembered] = _vector(values, "state", len(mind.plan.remembered))

    def think_on_from(self, other: "Brain") -> None:
        """Take over the last thought of `other`, in the layers that have the same path and size."""
        own, theirs = self._current_mind(), other._current_mind()
        for path, layer in self._wiring.layers.items():
            if (twin := other._wiring.layers.get(path)) and twin.size == layer.size:
                slots = theirs.slot_by_id[twin.ids]
                own.frames[:, :, own.slot_by_id[layer.ids]] = theirs.frames[:, :, slots]

    def run(
        self, X: "ArrayLike", *, layer: Layer | str | None = None, threads: int | None = None
    ) -> Floats:
        """The outputs for (rows, inputs), or at every step of (sequences, steps, inputs).

        Each sequence starts from rest. The state of `think` is left alone. Rows may also be a
        SciPy sparse matrix. With `layer`, that layer's values take the place of the outputs.
        """
        threads = threads if threads is None else checks.whole(threads, "threads")
        with self._wiring.steady:
            plan, weights = self.plan, self._wiring.weights
            record = None if layer is None else self._whole_layer(layer)
            slots = thinking.slots_of(self._wiring, record)
            rows = thinking.as_sparse_rows(self._wiring, X, record) if is_sparse(X) else None
            if rows is None:
                inputs, is_sequences = thinking.as_sequences(self._wiring, X, record)
        if rows is not None:
            return thinking.run_sparse(plan, weights, rows, threads, slots)
        outputs = thinking.run(plan, weights[None], inputs, None, threads, slots)
        return outputs if is_sequences else outputs[:, 0]

    def snapshot(self) -> Snapshot:
        """What answers separate rows as the brain does now, whatever it learns later."""
        with self._wiring.steady:
            thinking.check_separate_rows(self._wiring)
            return Snapshot(self.plan, self._wiring.weights)

    def agents(self, count: int | None = None, *, weights: "ArrayLike | None" = None) -> Agents:
        """Copies that think in one call, each with its own state and, if given, its own weights."""
        if count is None and weights is not None:
            count = len(np.atleast_2d(checks.floats(weights, "weights")))
        return Agents(self._wiring, checks.whole(count, "The number of agents"), weights)

    # Learning

    def teach(self, cycles: int = 1, rate: float = 0.01) -> None:
        """Teach every neuron its stored cases: weight += rate * value * (wanted - got)."""
        lessons = {layer: layer.cases for layer in self._wiring.layers.values() if layer.cases}
        if not lessons:
            raise WiringError(
                "This brain has no cases to learn. Add some with add_case, or use train."
            )
        teaching.teach(self._wiring, lessons, cycles, rate)

    def train(
        self,
        X: Any,
        Y: "ArrayLike",
        epochs: int = 100,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        optimizer: str = "adam",
        mask: "ArrayLike | None" = None,
        *,
        row_weights: "ArrayLike | None" = None,
        schedule: str = "constant",
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        dropout: float = 0.0,
        label_smoothing: float = 0.0,
        clip: float | None = None,
        layers: Mapping[str, LayerSettings] | None = None,
        validation: tuple[Any, ...] | None = None,
        patience: int | None = None,
        progress: ProgressCallback | None = None,
        threads: int | None = None,
    ) -> History:
        """Back-propagation, going on from the present weights and optimiser state.

        X: as for `run`. With a sparse X, an update leaves the weights of absent inputs alone.
        Y: shaped like `run(X)`, or class numbers for a lone softmax output. Given one for each
            sequence, it is for the last step, or for the steps that `mask` chooses.
        batch_size: 32 by default; "rprop" takes all rows at once.
        optimizer: "adam" (rate 0.003), "sgd" (0.01, with `momentum`) or "rprop" (first step 0.02).
        mask: how much each row, step or single target counts; `row_weights` multiplies it, and a
            negative one pushes the answer away from Y.
        clip: a batch's gradient is shortened to this length.
        schedule: "constant", "linear", "cosine" or "one_cycle".
        weight_decay: decoupled, and not for biases. dropout: for plain, unfrozen hidden layers.
        layers: settings for single layers, by path.
        validation: (X, Y) or (X, Y, mask). The weights of its best epoch are kept, and `patience`
            epochs without a better one end the training.
        progress: called after each epoch, and often within a long one. Returning False stops.
        """
        from wirebrain.brain.learn.session import Session
        from wirebrain.brain.learn.set_up import loss_function
        from wirebrain.brain.learn.stopping import train_to_the_end

        settings = Settings(
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            optimizer=optimizer,
            schedule=schedule,
            momentum=momentum,
            weight_decay=weight_decay,
            dropout=dropout,
            label_smoothing=label_smoothing,
            clip=clip,
            layers={} if layers is None else layers,
            threads=threads,
        )
        if validation is not None and not (
            isinstance(validation, tuple | list) and len(validation) in (2, 3)
        ):
            raise OptionError("validation must be (X, Y) or (X, Y, mask).")
        if patience is not None and checks.whole(patience, "patience") and validation is None:
            raise OptionError("patience needs rows to judge by. Give validation=(X, Y) too.")
        if progress is not None and not callable(progress):
            raise OptionError(f"progress must be a function, such as print, not {progress!r}.")
        examples = examples_for(self._wiring, X, Y, mask, row_weights)
        try:
            held_out = None if validation is None else examples_for(self._wiring, *validation)
        except DataError as error:
            raise DataError(f"In validation: {error}") from None
        if not self._wiring.epochs_trained:  # later, large sums may be what it has learnt
            warn_of_saturation(self, examples)
        loss_of = loss_function(self._wiring, held_out) if held_out else None
        session = Session(self._wiring, examples, settings)
        return train_to_the_end(session, loss_of, patience, progress)

    def session(
        self,
        X: Any,
        Y: "ArrayLike",
        settings: Settings,
        row_weights: "ArrayLike | None" = None,
        usual_weight: float | None = None,
    ) -> "Session":
        """`train` for a caller who drives it: `with brain.session(...) as s: while s.step(): ...`.

        Row weights count against `usual_weight`, which by default is their mean.
        """
        from wirebrain.brain.learn.session import Session

        examples = examples_for(self._wiring, X, Y, None, row_weights)
        if usual_weight is not None:
            heaviest = 1 if row_weights is None else np.max(row_weights)
            examples = replace(examples, total_importance=examples.rows * (usual_weight / heaviest))
        return Session(self._wiring, examples, settings)

    def loss(self, X: "ArrayLike", Y: "ArrayLike", mask: "ArrayLike | None" = None) -> float:
        """What `train` lowers: summed over the outputs, and averaged over the rows or steps."""
        from wirebrain.brain.learn.set_up import loss_function

        return loss_function(self._wiring, examples_for(self._wiring, X, Y, mask))(
            self._wiring.weights
        )

    def gradient(self, X: "ArrayLike", Y: "ArrayLike", mask: "ArrayLike | None" = None) -> Floats:
        """The derivative of `loss` by each of `weights`, frozen or not."""
        from wirebrain.brain.learn.set_up import gradient_passes

        return gradient_passes(self._wiring, examples_for(self._wiring, X, Y, mask))[1]

    def explain(self, x: "ArrayLike", y: "ArrayLike", learning_rate: float = 0.1) -> Explanation:
        """The arithmetic of one plain gradient step, on one row or one sequence from rest.

        Nothing changes until the explanation's `apply` is called.
        """
        return explain(self, x, y, learning_rate)

    # The whole

    def copy(self) -> "Brain":
        """An independent twin, in the same state of mind."""
        twin = Brain(self.timing, self.seed, notes=self.notes)
        twin._wiring.become(self._wiring)
        if self._mind is not None:
            twin.__setstate__(self._current_mind().frames)
        return twin

    __copy__ = copy

    @contextmanager
    def draft(self) -> Iterator[tuple["Brain", Callable[[], None]]]:
        """A copy to rewire and train, and a function that makes this brain like it in one step.

        Meanwhile this brain thinks as before, and cannot be changed in any other way.
        """
        with self._wiring.learning():
            twin = self.copy()
            yield twin, lambda: self._wiring.become(twin._wiring)

    def __deepcopy__(self, _: object) -> "Brain":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        has_state = self._mind is not None and len(self.plan.remembered)
        frames = self._current_mind().frames if has_state else None
        return schema.restore, schema.describe(self), frames

    def __setstate__(self, frames: Floats) -> None:
        self._current_mind().frames[:] = frames

    def __repr__(self) -> str:
        wiring = self._wiring
        parts = (
            (len(wiring.layers), "layer"),
            (wiring.neuron_count, "neuron"),
            (len(wiring.weights), "weight"),
        )
        return f"<Brain: {', '.join(counted(*part) for part in parts)}>"

    def _repr_svg_(self) -> str:
        from wirebrain.draw.diagram import to_svg

        return to_svg(self)


def _picture_shape(shape: Any) -> Shape:
    if not isinstance(shape, tuple | list) or len(shape) not in (2, 3):
        raise WiringError(
            f"shape must be (height, width) or (height, width, channels), not {shape!r}."
        )
    height, width, channels = (
        checks.whole(side, "A side of a picture") for side in (*shape, 1)[:3]
    )
    return height, width, channels


def _vector(values: Any, name: str, size: int) -> Floats:
    vector = checks.finite(values, name)
    if vector.shape != (size,):
        raise DataError(f"This brain's {name} must have shape ({size},), not {vector.shape}.")
    return vector
