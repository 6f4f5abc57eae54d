"""What a model is made of: training gives these, and learning turns them into new ones."""

from typing import NamedTuple

from wirebrain.brain import Brain
from wirebrain.model.batch import Batch
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.kinds import Encoder
from wirebrain.model.summary import Summary


class Parts(NamedTuple):
    brain: Brain
    encoder: Encoder
    summary: Summary | None
    kept: Batch | None
    held_out: Evaluation | None = None
