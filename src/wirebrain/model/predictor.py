"""A model at one moment: it answers rows as read, in bounded memory."""

from typing import NamedTuple

import numpy as np

from wirebrain.brain import Brain
from wirebrain.brain.sparse import split_steps
from wirebrain.brain.thinking import Snapshot
from wirebrain.engine.arrays import Floats2
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.kinds import Encoder
from wirebrain.model.options import Options

ENCODED_FLOATS = 2**22  # how many inputs are held at once
ENCODING_WORK, HASHING_WORK = 40, 400  # what preparing an input costs, in multiplications


class Predictor(NamedTuple):
    brain: Snapshot
    encoder: Encoder

    @classmethod
    def of(cls, brain: Brain, encoder: Encoder) -> "Predictor":
        return cls(brain.snapshot(), encoder)

    def outputs(self, raw: Raw) -> Floats2:
        share = max(
            64, ENCODED_FLOATS // (int(2 * self.encoder.entries(raw)) or self.encoder.width)
        )
        starts = range(0, len(raw) or 1, share)
        parts = [self.brain.run(self.encoder.encode(raw[at : at + share])) for at in starts]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def row_work(self, raw: Raw) -> float:
        """About how many multiplications it takes to answer one such row."""
        plan = self.brain.plan
        if entries := self.encoder.entries(raw):
            return (
                split_steps(plan, plan.steps, plan.listed).work(plan, entries)
                + HASHING_WORK * entries
            )
        return plan.work + ENCODING_WORK * self.encoder.width

    def answers(self, raw: Raw) -> list[Numbers]:
        return self.encoder.decode(self.outputs(raw), raw)

    def evaluation(self, batch: Batch, asked: Options | None = None) -> Evaluation:
        return Evaluation(self.encoder.targets, self.answers(batch.raw), batch, asked)
