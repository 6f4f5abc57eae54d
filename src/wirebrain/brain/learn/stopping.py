"""Early stopping: ending on the weights that did best on held-out rows."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from wirebrain.brain.learn.session import Session
from wirebrain.brain.learn.settings import History, ProgressCallback
from wirebrain.engine.arrays import Floats


class EarlyStopping:
    """Watches sessions that answer together, and takes them all back to their best moment.

    A later moment wins unless its loss is above the least so far by the share `tolerance`.
    """

    def __init__(self, sessions: Sequence[Session], tolerance: float = 0.0) -> None:
        self._sessions, self._tolerance, self._least = sessions, tolerance, math.inf
        self._best: list[Floats] = []

    def is_best(self, loss: float) -> bool:
        """Take note of the held-out loss of the present weights."""
        if not loss < self._least * (1 + self._tolerance):
            return False
        self._least = min(self._least, loss)
        self._best = [session.weights for session in self._sessions]
        return True

    def go_back(self) -> None:
        for session, weights in zip(self._sessions, self._best, strict=False):
            session.end_on(weights)


def train_to_the_end(
    session: Session,
    held_out_loss: Callable[[Floats], float] | None,
    patience: int | None,
    progress: ProgressCallback | None,
) -> History:
    """Run a session until its epochs or its patience run out, or `progress` says to stop."""
    history, stopping = session.history, EarlyStopping([session])
    if held_out_loss or progress:
        session.pause_every = 1
    with session:
        while session.step():
            epoch = len(history.loss)
            if held_out_loss and epoch > len(history.validation_loss):
                history.validation_loss.append(held_out_loss(session.weights))
                if stopping.is_best(history.validation_loss[-1]):
                    history.best_epoch = epoch
            answer: object = progress(session.progress()) if progress else None
            if answer is False or answer is np.False_:
                break
            if patience and epoch - (history.best_epoch or 0) >= patience:
                break
        stopping.go_back()
    return history
