"""What every head offers. An `answer` is what `decode` gives, and `truth` one number a row."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Floats2, Floats3, Indices
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads.score import Score
from wirebrain.model.options import Options

Columns = dict[str, NDArray[Any]]
# Factors tried on a head's sums, so that its confidence matches its accuracy.
INVERSE_TEMPERATURES = np.array([0.3, 0.45, 0.6, 0.8, 1.0, 1.25, 1.5], np.float32)


class Sample(NamedTuple):
    """One head's answers to some rows, with their truth and how much each counts."""

    answer: Numbers
    truth: Numbers
    weights: Numbers


class Temperature(NamedTuple):
    """A head's sums become factor * sums + offsets."""

    factor: float = 1.0
    offsets: Numbers | float = 0.0


@dataclass(frozen=True)
class Head(ABC):
    """One target. Any `classes` are spelt as in the data, and `labels` have their type there."""

    activation: ClassVar[str]  # of its output layer, which also settles the loss
    least_loss: ClassVar[float]  # a smaller loss gives `learn` no less room to move
    name: str
    classes: tuple[str, ...] = ()
    labels: tuple[Any, ...] = ()

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    @property
    @abstractmethod
    def answer_options(self) -> set[str]:
        """Those of `predict` that only some heads understand."""

    @property
    def neurons(self) -> int | Sequence[str]:
        return self.classes or 1

    @property
    def scaling(self) -> tuple[float, float]:
        """The centre and scale that a model file holds for every target."""
        return 0.0, 1.0

    def scaled_by(self, centre: Any, scale: Any) -> "Head":
        return self

    @abstractmethod
    def fitted(self, truth: Numbers, raw: Raw, rows: Indices) -> "Head": ...

    def strata(self, truth: Numbers) -> Numbers:
        """A number that is equal for rows of one sort, each of which a sample should hold."""
        return np.zeros(len(truth))

    def predicted(
        self, answer: Numbers, answerable: Flags | None = None, asked: Options | None = None
    ) -> NDArray[Any]:
        """The answers in the form of the truth."""
        return answer

    def explained(self, answer: Numbers, got: NDArray[Any]) -> Numbers:
        """The number in each answer that an explanation of `got` adds up to."""
        return answer

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """What it learnt from the data, beyond its `scaling`."""

    @abstractmethod
    def restored(self, stored: Any, columns: int) -> "Head":
        """With what `to_json` gave, for rows of so many columns."""

    @abstractmethod
    def adapted(self, truth: Numbers) -> "Head":
        """For a model that goes on to learn this too."""

    def temperature(self, held_out: Sample, learnt: Sample) -> Temperature:
        """What makes its confidence match its accuracy, without undoing what it has learnt."""
        return Temperature()

    def calibration(self, held_out: Sample) -> dict[str, Any]:
        """The fields that held-out answers settle."""
        return {}

    def for_forecasts(self, later: Sample, column: int, latest: float) -> dict[str, Any]:
        """The fields that answers to `later` dates settle, for dates after the `latest`."""
        return {}

    @abstractmethod
    def evidence(self, held_out: Sample) -> float:
        """The log of how much likelier the truth is by its answers than by always guessing."""

    @abstractmethod
    def is_lookup(self, truth: Numbers) -> bool:
        """Whether these are answers that one might want learnt by heart, as in a truth table."""

    @abstractmethod
    def can_learn(self, truth: Numbers) -> Flags: ...

    @abstractmethod
    def wanted(self, truth: Numbers, raw: Raw) -> Doubles2:
        """What its outputs should be."""

    @abstractmethod
    def decode(self, outputs: Doubles2, raw: Raw) -> Numbers: ...

    @abstractmethod
    def columns(self, answer: Numbers, batch: Batch, asked: Options, suffix: str) -> Columns:
        """Its part of what `predict` gives. `suffix` tells several targets apart."""

    @abstractmethod
    def losses(self, outputs: Floats3, truth: Numbers, raw: Raw) -> tuple[Doubles2, Doubles2]:
        """The loss of the nets' average, and what that gains over the nets alone.

        `outputs` is (nets, rows, width). Results are (rows,), or that for each temperature.
        """

    @abstractmethod
    def excess_loss(self, outputs: Floats2, wanted: Floats2) -> Numbers:
        """For each row, how much more these outputs lose than the wanted ones would."""

    def looks_mistyped(self, answer: Numbers, truth: Numbers) -> Flags:
        """Whether each truth is about the answer with a zero too many or too few."""
        return np.zeros(len(truth), bool)

    @abstractmethod
    def is_corrected(self, before: Floats2, outputs: Floats2, wanted: Floats2) -> Flags:
        """Which rows' outputs have come near enough to the wanted ones."""

    @abstractmethod
    def change(self, before: Numbers, after: Numbers) -> str:
        """How far answers have moved, in words."""

    @abstractmethod
    def guess(self, truth: Numbers) -> float:
        """The best answer for one who sees no inputs."""

    @abstractmethod
    def row_errors(self, truth: Numbers, got: NDArray[Any], whole: Numbers) -> Numbers:
        """From 0 for a right answer to about 1 for a guess at the `whole` truth."""

    @abstractmethod
    def from_mean_error(self, error: float, whole: Numbers) -> float:
        """The mean of `row_errors` in the measure of `score`."""

    @abstractmethod
    def score(
        self, truth: Numbers, got: NDArray[Any], answer: Numbers, guess: Any, how: str, rows: float
    ) -> Score: ...

    @abstractmethod
    def details(
        self, truth: Numbers, got: NDArray[Any], answer: Numbers, raw: Raw
    ) -> dict[str, Any]:
        """The further figures that `evaluate` gives."""
