"""Training on data that has a rival reading, between which held-out examples decide."""

import math

from wirebrain.errors import WirebrainError
from wirebrain.messages import Notify, message_of
from wirebrain.model.fit.run import TrainingRun
from wirebrain.model.heads import Score
from wirebrain.model.kinds import TrainingData
from wirebrain.model.kinds.base import Rival
from wirebrain.model.options import Options


class Contest:
    """`run` is the best so far."""

    def __init__(self, data: TrainingData, options: Options) -> None:
        self.run, self._options = TrainingRun(data, options), options

    def train(self, notify: Notify) -> None:
        rival, notices = self.run.data.rival, list[str]()
        if not rival or "seconds" in self._options:
            self.run.train(notify)
            return
        self.run.train(notices.append)
        score = _own_score(self.run)
        if score and score.errors[1] > rival.good_enough and not self.run.budget.stopped:
            notify(
                f"Held out, {score.errors[1]:.1%} were wrong, so {rival.title} is tried as well."
            )
            try:
                notices = self._challenge(rival, score, notices)
            except WirebrainError as error:
                notices.append(message_of(error) + " The first model is kept.")
        for notice in notices:
            notify(notice)

    def _challenge(self, rival: Rival, first: Score, first_notices: list[str]) -> list[str]:
        """Returns the notices of the run that wins."""
        run, notices = self._trained(rival.trial())
        if not (score := _own_score(run)) or run.budget.stopped:
            return first_notices
        outcome = f"With {rival.title}, {score.errors[1]:.1%} were wrong"
        if not _is_clearly_better(score, first):
            return [f"{outcome}, so the first model is kept.", *first_notices]
        if rival.whole:
            run, notices = self._trained(rival.whole())
        self.run = run
        return [f"{outcome}, so that is used. " + run.data.remark, *notices]

    def _trained(self, data: TrainingData) -> tuple[TrainingRun, list[str]]:
        run, notices = TrainingRun(data, self._options), list[str]()
        run.train(notices.append)
        return run, notices


def _own_score(run: TrainingRun) -> Score | None:
    """Never that of a test set, which must take no part in the choice."""
    return run.scores[-1] if len(run.scores) > bool(run.data.test) else None


def _is_clearly_better(score: Score, other: Score) -> bool:
    """By about a standard error: an interval spans four."""
    doubt = math.hypot(score.high - score.low, other.high - other.low) / 4
    return score.errors[1] < other.errors[1] - doubt
