"""What a run of training may spend, and whether it has been told to stop."""

import time
from dataclasses import dataclass, field, replace

from wirebrain.brain.learn.settings import Progress, ProgressCallback
from wirebrain.engine.threads import usable_cores
from wirebrain.model.options import Options, among


@dataclass
class Budget:
    """Time, cores and the report of progress. A stage of training covers `span` of the whole."""

    progress: ProgressCallback | None = None
    seconds: float | None = None
    threads: int = field(default_factory=usable_cores)
    span: tuple[float, float] = (0.0, 1.0)
    began: float = field(default_factory=time.monotonic)
    stopped: bool = False

    @classmethod
    def of(cls, options: Options) -> "Budget":
        return cls(**among(options, ("progress", "seconds", "threads")))

    def share_of_time(self) -> float:
        """How much of this stage's part of the budget is spent."""
        if self.seconds is None:
            return 0.0
        spent, (start, stop) = (time.monotonic() - self.began) / self.seconds, self.span
        return min(max((spent - start) / (stop - start), 0.0), 1.0)

    def tell(self, stage: Progress) -> None:
        done = self.span[0] + stage.done * (self.span[1] - self.span[0])
        if self.progress and self.progress(replace(stage, done=done)) is False:
            self.stopped = True
