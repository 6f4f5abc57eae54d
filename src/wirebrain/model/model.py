"""The `Model`: a brain together with the encoder that reads data for it."""

import threading
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wirebrain.brain import Brain
from wirebrain.brain.schema import Arrays, Description
from wirebrain.engine.arrays import Floats2
from wirebrain.engine.plan import Plan
from wirebrain.errors import DataError, WiringError
from wirebrain.messages import Notify, warn
from wirebrain.model.answering import answer_columns, check_asked, explanation_columns
from wirebrain.model.batch import Batch, joined
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.heads import Columns, Head
from wirebrain.model.kinds import Encoder, encoder_from_json
from wirebrain.model.kinds.plain import PlainEncoder
from wirebrain.model.options import ANSWERS, LEARN, Options, checked
from wirebrain.model.parts import Parts
from wirebrain.model.predictor import Predictor
from wirebrain.model.summary import Summary

if TYPE_CHECKING:
    import pandas as pd

    from wirebrain.model.update.outcome import Learnt

ENCODER = "encoder."  # before the names of its arrays


class Model:
    """What `wb.train` and `wb.load` give. Without an encoder it takes plain numbers.

    `summary` says how it was trained. `kept` holds examples for `learn`, if any were asked for.
    `held_out` has the answers behind the summary's score, for a report; it is never saved.
    """

    def __init__(
        self,
        brain: Brain,
        encoder: Encoder | None = None,
        summary: Summary | None = None,
        kept: Batch | None = None,
        held_out: Evaluation | None = None,
    ) -> None:
        self.brain, self._encoder, self.summary, self.kept = brain, encoder, summary, kept
        self.held_out = held_out
        self.steady = threading.RLock()  # held while reading parts that must fit together
        self._plain: tuple[Plan, Encoder] | None = None

    @property
    def is_bare(self) -> bool:
        """Whether it is only a brain, with no preparation of its data."""
        return self._encoder is None

    @property
    def encoder(self) -> Encoder:
        if self._encoder is not None:
            return self._encoder
        if not self._plain or self._plain[0] is not self.brain.plan:
            self._plain = self.brain.plan, PlainEncoder.of(self.brain)
        return self._plain[1]

    @property
    def targets(self) -> tuple[Head, ...]:
        return self.encoder.targets

    def check_fit(self) -> None:
        """Refuse a brain that was rewired away from its encoder."""
        plan, encoder = self.brain.plan, self.encoder
        outputs = sum(target.width for target in encoder.targets)
        if (plan.inputs, plan.outputs) != (encoder.width, outputs):
            raise WiringError(
                f"This model's data makes {encoder.width} inputs and needs {outputs} outputs, but "
                f"its brain has {plan.inputs} and {plan.outputs}. Undo that rewiring, or use the "
                "brain alone."
            )

    def predictor(self) -> Predictor:
        """The model as it is now, whatever it learns later."""
        with self.steady:
            self.check_fit()
            return Predictor.of(self.brain, self.encoder)

    def read(self, source: Any, *, notify: Notify = warn, **options: Any) -> Batch:
        """All rows or pictures of `source`, as read and prepared."""
        return joined(list(_batches(self.encoder, source, False, notify, options)))

    def encode(self, source: Any, *, notify: Notify = warn, **options: Any) -> Floats2:
        """The numbers that the brain gets for each row or picture. For text they are sparse."""
        encoder = self.encoder
        return encoder.encode(joined(list(_batches(encoder, source, False, notify, options))).raw)

    def predict(self, source: Any, *, notify: Notify = warn, **options: Any) -> "pd.DataFrame":
        """One row of answers for each row or picture of `source`, in order.

        with_input=True: the source's columns come first, as they were written.
        probabilities=True: add a column for each class.
        min_confidence: below this the answer is None, for "none of these".
        threshold: of two classes, answer the rarer from this probability on.
        interval: for a number, add `lower` and `upper`, which hold the truth this often.
        explain=True: add `reasons`, the three inputs that moved the answer most.
        notify: takes each notice about the data; by default they are warnings.
        The other options say how to read a table, as for `wb.train`.
        """
        frame = _frame(source, self.predict_stream(source, notify=notify, **options))
        if options.get("with_input") and getattr(source, "index", None) is frame.index:
            for place in range(source.shape[1]):  # a DataFrame's columns keep their types
                frame.isetitem(place, source.iloc[:, place].array.copy())
        return frame

    def predict_stream(
        self, source: Any, *, notify: Notify = warn, **options: Any
    ) -> Iterator[Columns]:
        """`predict` in chunks, each a dict of arrays, for files too large to hold."""
        now, asked = self._asked(options, ANSWERS)
        for batch in _batches(
            now.encoder, source, False, notify, options, asked.get("with_input", False)
        ):
            yield answer_columns(now, batch, asked)

    def explain(
        self, source: Any, *, target: str | None = None, notify: Notify = warn, **options: Any
    ) -> "pd.DataFrame":
        """Why each row got its answer: what each column adds to `base`, a usual row's answer.

        Each row adds up to the answer; for classes, to its confidence. Of several targets,
        name one.
        """
        now, asked = self._asked(options, ["threshold"])
        batches = _batches(now.encoder, source, False, notify, options)
        return _frame(source, (explanation_columns(now, batch, asked, target) for batch in batches))

    def _asked(self, options: Options, names: Iterable[str]) -> tuple[Predictor, Options]:
        """Take the options about answers out, which leaves those about reading."""
        now = self.predictor()
        asked = checked(
            {name: options.pop(name) for name in names if name in options}, ANSWERS, "This model"
        )
        check_asked(now.encoder.targets, asked)
        return now, asked

    def evaluate(self, source: Any, *, notify: Notify = warn, **options: Any) -> Evaluation:
        """How well it answers labelled rows or pictures, with any `threshold` as for `predict`."""
        now, asked = self._asked(options, ["threshold"])
        batch = joined(list(_batches(now.encoder, source, True, notify, options)))
        labelled = np.flatnonzero(~np.isnan(batch.truth).any(axis=1))
        if not len(labelled):
            raise DataError("No row has a target to compare with. Use predict for such rows.")
        if lacking := len(batch) - len(labelled):
            notify(f"Left out {lacking:,} of {len(batch):,} rows, for want of a target.")
            batch = batch.select(labelled)
        return now.evaluation(batch, asked)

    def learn(
        self, source: Any, old: Any = None, *, notify: Notify = warn, **options: Any
    ) -> "Learnt":
        """Go on learning from new rows or pictures, which may bring new classes and categories.

        It rehearses the `old` data, or else the examples that it kept. With neither it refuses,
        unless `forget=True` allows it to lose what it knew. `keep` changes how many it stores.
        Other threads get the old answers until it ends. An error leaves the model as it was, and
        Ctrl-C keeps what was learnt.
        """
        from wirebrain.model.update.lesson import Lesson

        options = checked({"old": old, **options}, LEARN, "learn")
        with self.brain.draft() as (brain, publish_brain):
            self.check_fit()
            lesson = Lesson(
                Parts(brain, self.encoder, self.summary, self.kept), source, options, notify
            )

            def publish() -> None:
                with self.steady:
                    publish_brain()
                    _, encoder, self.summary, self.kept, self.held_out = lesson.parts
                    self._encoder = None if self.is_bare else encoder

            try:
                learnt = lesson.learn()
            except KeyboardInterrupt:
                publish()
                raise
            publish()
        return learnt

    def describe_extras(self) -> tuple[Description, Arrays]:
        """All but the brain, as plain data. Both are empty for a bare brain."""
        description: Description = {}
        arrays: Arrays = {}
        if self._encoder is not None:
            self.check_fit()
            description["encoder"] = self._encoder.to_json()
            arrays = {ENCODER + name: array for name, array in self._encoder.to_arrays().items()}
        if self.summary is not None:
            description["summary"] = self.summary.to_json()
        if (kept := self.kept) is None:
            return description, arrays
        if about := self.encoder.describe_kept(kept.raw):
            description["kept"] = about
        return description, arrays | {"kept.raw": np.asarray(kept.raw), "kept.truth": kept.truth}

    @classmethod
    def with_extras(cls, brain: Brain, description: Description, arrays: Arrays) -> "Model":
        """The inverse of `describe_extras`. Nonsense may raise lookup or type errors."""
        model = cls(brain)
        if "encoder" in description:
            own = {
                name.removeprefix(ENCODER): a
                for name, a in arrays.items()
                if name.startswith(ENCODER)
            }
            model._encoder = encoder_from_json(description["encoder"], own)
            model.check_fit()
        if "summary" in description:
            model.summary = Summary.from_json(description["summary"])
        if "kept.raw" in arrays:
            raw = model.encoder.restored_kept(arrays["kept.raw"].copy(), description.get("kept"))
            truth = arrays["kept.truth"].astype(np.float64)
            if (
                truth.shape != (len(raw), len(model.targets))
                or not model.encoder.can_learn(truth).all()
            ):
                raise ValueError("the stored examples do not fit their targets")
            model.kept = Batch(raw, truth, np.arange(1, len(raw) + 1))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        with self.steady:  # the brain is pickled later, when it might have grown
            return Model.with_extras, (self.brain.copy(), *self.describe_extras())

    def __repr__(self) -> str:
        if self._encoder is None:
            return f"<Model of plain numbers: {self.brain!r}>"
        tasks = ", ".join(map(str, self.targets[:5]))
        return f"<Model of {self._encoder.about}: {tasks}; {self.brain!r}>"


def _frame(source: Any, parts: Iterable[Columns]) -> "pd.DataFrame":
    import pandas as pd

    frames = [pd.DataFrame(part, copy=False) for part in parts]
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    if isinstance(source, pd.DataFrame) and len(source) == len(frame):
        frame.index = source.index
    return frame


def _batches(
    encoder: Encoder,
    source: Any,
    with_truth: bool,
    notify: Notify,
    options: dict[str, Any],
    with_input: bool = False,
) -> Iterator[Batch]:
    options = checked(options, encoder.reading, "This model")
    for batch in encoder.read(source, with_truth=with_truth, with_input=with_input, **options):
        for notice in batch.notices:
            notify(notice)
        yield batch
