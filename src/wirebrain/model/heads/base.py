"""What every head offers. An `answer` is what `decode` gives, and `truth` one number a row."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Floats3
from wirebrain.model.batch import Numbers
from wirebrain.model.heads.score import Score
from wirebrain.model.options import Options

Columns = dict[str, NDArray[Any]]
# Factors tried on a head's sums, so that its confidence matches its accuracy.
INVERSE_TEMPERATURES = np.array([0.45, 0.6, 0.8, 1.0, 1.25, 1.5], np.float32)


@dataclass(frozen=True)
class Head(ABC):
    """One target. Any `classes` are spelt as in the data, and `labels` have their type there."""

    activation: ClassVar[str]  # of its output layer, which also settles the loss
    name: str
    classes: tuple[str, ...] = ()
    labels: tuple[Any, ...] = ()

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    @property
    def neurons(self) -> int | Sequence[str]:
        return self.classes or 1

    @property
    def scaling(self) -> tuple[float, float]:
        """The centre and scale that a model file holds for every target."""
        return 0.0, 1.0

    def scaled_by(self, centre: Any, scale: Any) -> "Head":
        return self

    def fitted(self, truth: Numbers) -> "Head":
        return self

    def strata(self, truth: Numbers) -> Numbers:
        """A number that is equal for rows of one sort, each of which a sample should hold."""
        return np.zeros(len(truth))

    def predicted(self, answer: Numbers, answerable: Flags | None = None) -> NDArray[Any]:
        """The answers in the form of the truth."""
        return answer

    @abstractmethod
    def can_learn(self, truth: Numbers) -> Flags: ...

    @abstractmethod
    def wanted(self, truth: Numbers) -> Doubles2:
        """What its outputs should be."""

    @abstractmethod
    def decode(self, outputs: Doubles2) -> Numbers: ...

    @abstractmethod
    def columns(
        self, answer: Numbers, answerable: Flags | None, asked: Options, suffix: str
    ) -> Columns:
        """Its part of what `predict` gives. `suffix` tells several targets apart."""

    @abstractmethod
    def losses(self, outputs: Floats3, truth: Numbers) -> tuple[Doubles2, Doubles2]:
        """The loss of the nets' average, and what that gains over the nets alone.

        `outputs` is (nets, rows, width). Results are (rows,), or that for each temperature.
        """

    @abstractmethod
    def guess(self, truth: Numbers) -> float:
        """The best answer for one who sees no inputs."""

    @abstractmethod
    def row_errors(self, truth: Numbers, got: NDArray[Any]) -> Numbers:
        """From 0 for a right answer to about 1 for a guess."""

    @abstractmethod
    def from_mean_error(self, error: float) -> float:
        """The mean of `row_errors` in the measure of `score`."""

    @abstractmethod
    def score(self, truth: Numbers, got: NDArray[Any], guess: Any, how: str) -> Score: ...

    @abstractmethod
    def details(self, truth: Numbers, got: NDArray[Any], answer: Numbers) -> dict[str, Any]:
        """The further figures that `evaluate` gives."""
