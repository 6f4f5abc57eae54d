"""Work in another thread, and the model that comes of it."""

from dataclasses import dataclass, field, replace

from wirebrain import formats
from wirebrain.brain import Progress
from wirebrain.errors import StoppedError
from wirebrain.model.heads import Score
from wirebrain.model.model import Model
from wirebrain.studio.wording import for_page

TRAINING = "Training"
BEFORE = ", before any corrections"
INSISTING_EPOCHS = 100


@dataclass
class Job:
    """Training or learning, which writes here what the page shows. Curves are (epoch, loss)."""

    title: str
    done: float = 0.0
    losses: list[tuple[float, float]] = field(default_factory=list)
    held_out_losses: list[tuple[float, float]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    is_stopped: bool = False
    stopped_at: float | None = None  # if training heard of the stop before its end
    _epochs: int = 0
    _reading: tuple[str, float] | None = None

    @property
    def stage(self) -> tuple[str, float]:
        """What it is doing, and how far that has got."""
        return self._reading or (self.title, self.done)

    def watch(self, title: str, share: float) -> None:
        if self.is_stopped:
            raise StoppedError("Stopped. Nothing has changed.")
        self._reading = title, share

    def hear(self, progress: Progress) -> bool:
        self._reading = None
        if self.title == TRAINING and progress.done < self.done - 0.5:  # a rival's run
            self.done, self.losses, self.held_out_losses, self._epochs = 0.0, [], [], 0
        self._epochs = self._epochs or progress.epochs
        if progress.done >= self.done:  # a correction may take several runs
            self.done, epoch = progress.done, progress.done * self._epochs
            if progress.loss is not None:
                self.losses.append((epoch, progress.loss))
            held_out, before = progress.validation_loss, self.held_out_losses[-1:]
            if held_out is not None and held_out not in (loss for _, loss in before):
                self.held_out_losses.append((epoch, held_out))
        if self.is_stopped and self.stopped_at is None and progress.done < 1:
            self.stopped_at = progress.done
        return not self.is_stopped


@dataclass(frozen=True, eq=False)
class Result:
    """A model that no longer changes, with its file and its report."""

    model: Model
    content: bytes
    report: str
    notices: list[str]
    stopped_at: float | None = None

    @classmethod
    def of(
        cls, model: Model, report: str, notices: list[str], stopped_at: float | None = None
    ) -> "Result":
        content = formats.to_bytes(model, "model.brain")
        return cls(model, content, report, list(map(for_page, notices)), stopped_at)


def report_of(model: Model, title: str) -> str:
    from wirebrain.report import report_page

    return report_page(model, model.held_out, title)


def learn(model: Model, new: object, old: object, job: Job, *, insists: bool) -> None:
    """Corrections give no score of their own, so the one from before them stays, and says so."""
    scores = model.summary.scores if model.summary else []
    epochs = INSISTING_EPOCHS if insists else None
    learnt = model.learn(new, old, epochs=epochs, progress=job.hear, notify=job.notices.append)
    job.notices.append(str(replace(learnt, before=[], after=[])))
    if model.summary:
        model.summary.scores = [_before_corrections(each) for each in scores]


def was_corrected(model: Model) -> bool:
    return bool(model.summary and any(each.how.endswith(BEFORE) for each in model.summary.scores))


def _before_corrections(score: Score) -> Score:
    return replace(score, how=score.how.removesuffix(BEFORE) + BEFORE)
