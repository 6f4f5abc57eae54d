"""The `Model`: a brain together with the encoder that reads data for it."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wirebrain.brain import Brain, checks, thinking
from wirebrain.brain.schema import Arrays, Description
from wirebrain.data.encoders import Batch, Encoder, PlainEncoder, Target, encoder_from_json
from wirebrain.data.encoders.base import Raw, joined
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.engine.plan import Plan
from wirebrain.errors import DataError, OptionError, WirebrainWarning, WiringError
from wirebrain.model.answers import Columns, answer_columns
from wirebrain.model.scoring import Evaluation
from wirebrain.model.summary import Summary

if TYPE_CHECKING:
    import pandas as pd

    from wirebrain.model.learning import Learnt

Notify = Callable[[str], object]
ENCODED_FLOATS = 2**22  # how many inputs are held at once


def warn(notice: str) -> None:
    warnings.warn(notice, WirebrainWarning, stacklevel=4)


class _Snapshot(NamedTuple):
    """A model at one moment. Learning replaces these parts, and never changes them."""

    encoder: Encoder
    plan: Plan
    weights: Floats

    @classmethod
    def of(cls, brain: Brain, encoder: Encoder) -> "_Snapshot":
        # Refuses a brain that cannot answer separate rows of this width.
        thinking.as_sequences(brain._wiring, np.empty((0, encoder.width), np.float32))
        return cls(encoder, brain.plan, brain._wiring.weights)

    def outputs(self, raw: Raw) -> Floats2:
        share = max(64, ENCODED_FLOATS // self.encoder.width)
        parts = [self._run(raw[start : start + share]) for start in range(0, len(raw) or 1, share)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _run(self, raw: Raw) -> Floats2:
        inputs = self.encoder.encode(raw)[:, None]
        return thinking.run(self.plan, self.weights[None], inputs, None, None)[:, 0]


def outputs_of(brain: Brain, encoder: Encoder, raw: Raw) -> Floats2:
    """The brain's outputs for rows as read, in bounded memory."""
    return _Snapshot.of(brain, encoder).outputs(raw)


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
    ) -> None:
        self.brain, self._encoder, self.summary, self.kept = brain, encoder, summary, kept
        self.held_out: Evaluation | None = None
        self._learning = threading.Lock()
        self._growing = threading.RLock()  # the encoder and the brain's shape change together

    @property
    def is_bare(self) -> bool:
        """Whether it is only a brain, with no preparation of its data."""
        return self._encoder is None

    @property
    def encoder(self) -> Encoder:
        if self._encoder is not None:
            return self._encoder
        return self.brain._wiring.derived("plain encoder", lambda: PlainEncoder.of(self.brain))

    @property
    def targets(self) -> tuple[Target, ...]:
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

    def _snapshot(self) -> _Snapshot:
        with self._growing:
            self.check_fit()
            return _Snapshot.of(self.brain, self.encoder)

    def outputs(self, raw: Raw) -> tuple[Encoder, Floats2]:
        """The brain's outputs for rows as read, with the encoder that gives them their meaning."""
        now = self._snapshot()
        return now.encoder, now.outputs(raw)

    def encode(self, source: Any, *, notify: Notify = warn, **options: Any) -> Floats2:
        """The numbers that the brain gets for each row or picture."""
        encoder = self.encoder
        return encoder.encode(joined(list(_told(encoder.read(source, **options), notify))).raw)

    def predict(
        self,
        source: Any,
        *,
        probabilities: bool = False,
        min_confidence: float = 0.0,
        notify: Notify = warn,
        **options: Any,
    ) -> "pd.DataFrame":
        """One row of answers for each row or picture of `source`, in order.

        probabilities: add a column for each class.
        min_confidence: below this the answer is None, for "none of these".
        notify: takes each notice about the data; by default they are warnings.
        options: how to read a table, as for `wb.train`.
        """
        import pandas as pd

        parts = self.predict_stream(
            source,
            probabilities=probabilities,
            min_confidence=min_confidence,
            notify=notify,
            **options,
        )
        frames = [pd.DataFrame(part, copy=False) for part in parts]
        answers = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
        if isinstance(source, pd.DataFrame) and len(source) == len(answers):
            answers.index = source.index
        return answers

    def predict_stream(
        self,
        source: Any,
        *,
        probabilities: bool = False,
        min_confidence: float = 0.0,
        notify: Notify = warn,
        **options: Any,
    ) -> Iterator[Columns]:
        """`predict` in chunks, each a dict of arrays, for files too large to hold."""
        if not 0 <= checks.real(min_confidence, "min_confidence") <= 1:
            raise OptionError(f"min_confidence must lie from 0 to 1, not {min_confidence}.")
        now = self._snapshot()
        for batch in _told(now.encoder.read(source, **options), notify):
            outputs = now.outputs(batch.raw)
            yield answer_columns(now.encoder, outputs, batch, probabilities, min_confidence)

    def evaluate(self, source: Any, *, notify: Notify = warn, **options: Any) -> Evaluation:
        """How well it answers labelled rows or pictures."""
        now = self._snapshot()
        batch = joined(list(_told(now.encoder.read(source, with_truth=True, **options), notify)))
        labelled = np.flatnonzero(~np.isnan(batch.truth).any(axis=1))
        if not len(labelled):
            raise DataError("No row has a target to compare with. Use predict for such rows.")
        if lacking := len(batch) - len(labelled):
            notify(f"Left out {lacking:,} of {len(batch):,} rows, for want of a target.")
            batch = batch.select(labelled)
        return Evaluation.of(now.encoder, now.outputs(batch.raw), batch)

    def learn(
        self, source: Any, old: Any = None, *, forget: bool = False, **options: Any
    ) -> "Learnt":
        """Go on learning from new rows or pictures, which may bring new classes and categories.

        It rehearses the `old` data, or else the examples that it kept. With neither it refuses,
        unless `forget` allows it to lose what it knew. See `wirebrain.model.learning.learn`.
        """
        from wirebrain.model.learning import learn

        return learn(self, source, old, forget=forget, **options)

    def describe_extras(self) -> tuple[Description, Arrays]:
        """All but the brain, as plain data. Both are empty for a bare brain."""
        description: Description = {}
        if self._encoder is not None:
            self.check_fit()
            description["encoder"] = self._encoder.to_json()
        if self.summary is not None:
            description["summary"] = self.summary.to_json()
        kept = self.kept
        return description, {} if kept is None else {"kept.raw": kept.raw, "kept.truth": kept.truth}

    @classmethod
    def with_extras(cls, brain: Brain, description: Description, arrays: Arrays) -> "Model":
        """The inverse of `describe_extras`. Nonsense may raise lookup or type errors."""
        model = cls(brain)
        if "encoder" in description:
            model._encoder = encoder_from_json(description["encoder"])
            model.check_fit()
        if "summary" in description:
            model.summary = Summary.from_json(description["summary"])
        if "kept.raw" in arrays:
            raw, truth = arrays["kept.raw"].copy(), arrays["kept.truth"].astype(np.float64)
            model.encoder.check_raw(raw)
            if truth.shape != (len(raw), len(model.targets)) or not all(
                np.isin(column, range(t.width)).all() if t.classes else np.isfinite(column).all()
                for t, column in zip(model.targets, truth.T, strict=True)
            ):
                raise ValueError("the stored examples do not fit their targets")
            model.kept = Batch(raw, truth, np.arange(1, len(raw) + 1))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.with_extras, (self.brain, *self.describe_extras())

    def __repr__(self) -> str:
        if self._encoder is None:
            return f"<Model of plain numbers: {self.brain!r}>"
        tasks = ", ".join(f'{target.task} "{target.name}"' for target in self.targets[:5])
        return f"<Model of {self._encoder.kind}: {tasks}; {self.brain!r}>"


def _told(batches: Iterable[Batch], notify: Notify) -> Iterator[Batch]:
    for batch in batches:
        for notice in batch.notices:
            notify(notice)
        yield batch
