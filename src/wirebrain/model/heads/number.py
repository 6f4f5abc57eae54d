"""Predicting a number. An answer is in the data's own units: (rows,)."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Floats2, Floats3, Indices
from wirebrain.errors import DataError, OptionError
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads.base import Columns, Head, Sample
from wirebrain.model.heads.ranges import LEAST_ROWS, Ranges
from wirebrain.model.heads.score import Score, Z
from wirebrain.model.heads.trend import Line, trend_of
from wirebrain.model.options import Options
from wirebrain.model.stored import stored_number

LEAST_LEFT = 0.1  # of the target's deviation
LEFT_OVER = 0.25  # of the error in a corrected number
LARGEST_POWER = 300.0
MOST_LOOKUP_VALUES = 10


def _root_mean_square(values: Numbers) -> float:
    size = float(abs(values).max()) or 1.0
    return size * math.sqrt(np.mean((values / size) ** 2))


def _deviation(values: Numbers) -> float:
    return _root_mean_square(values - values.mean()) or 1.0


@dataclass(frozen=True)
class NumberHead(Head):
    """The number is z = centre + scale * output + trend or, with a `log_floor`, gain * exp(z).

    `log_floor` stands in for 0, which has no logarithm. Beyond the date `forecast[1]` in the column
    `forecast[0]`, ranges are `forecast[2]` times as wide.
    """

    activation, least_loss = "linear", 0.002
    centre: float = 0.0
    scale: float = 1.0
    trend: tuple[Line, ...] = ()
    log_floor: float = 0.0
    gain: float = 1.0
    never_negative: bool = False
    ranges: Ranges | None = None
    forecast: tuple[int, float, float] | None = None

    def __str__(self) -> str:
        return f'regress "{self.name}", a number'

    @property
    def answer_options(self) -> set[str]:
        return {"interval"}

    @property
    def scaling(self) -> tuple[float, float]:
        return self.centre, self.scale

    def scaled_by(self, centre: Any, scale: Any) -> "NumberHead":
        return replace(self, centre=stored_number(centre), scale=stored_number(scale))

    def to_json(self) -> dict[str, Any]:
        return {
            "trend": [line._asdict() for line in self.trend],
            "log_floor": self.log_floor,
            "gain": self.gain,
            "never_negative": self.never_negative,
            "ranges": self.ranges and asdict(self.ranges),
            "forecast": self.forecast,
        }

    def restored(self, stored: Any, columns: int) -> "NumberHead":
        forecast = stored["forecast"]
        return replace(
            self,
            trend=tuple(Line.from_json(line, columns) for line in stored["trend"]),
            log_floor=abs(stored_number(stored["log_floor"])),
            gain=stored_number(stored["gain"]),
            never_negative=bool(stored["never_negative"]),
            ranges=stored["ranges"] and Ranges.from_json(stored["ranges"]),
            forecast=forecast
            and (
                range(columns).index(forecast[0]),
                stored_number(forecast[1]),
                stored_number(forecast[2]),
            ),
        )

    def fitted(self, truth: Numbers, raw: Raw, rows: Indices) -> "NumberHead":
        """Scaled to what its trend leaves, but so that a later surprise can still be learnt."""
        z = self.linked(truth[rows])
        size = float(abs(z).max()) or 1.0  # dividing first keeps huge squares finite
        left = (z - trend_of(self.trend, raw, rows)) / size
        scale = max(np.std(left), LEAST_LEFT * np.std(z / size)) * size
        return replace(self, centre=float(np.mean(left) * size), scale=float(scale) or 1.0)

    def adapted(self, truth: Numbers) -> "NumberHead":
        if self.log_floor and truth.min() < 0:
            raise DataError(
                f'"{self.name}" was never negative, so this model works on its logarithm, and '
                f"cannot learn {truth.min():g}. Mend that value, or train afresh on all the rows."
            )
        return replace(self, never_negative=self.never_negative and bool(truth.min() >= 0))

    def can_learn(self, truth: Numbers) -> Flags:
        return np.isfinite(truth)

    def linked(self, numbers: Numbers) -> Numbers:
        return np.log(np.where(numbers > 0, numbers, self.log_floor)) if self.log_floor else numbers

    def _unlinked(self, z: Numbers) -> Numbers:
        if self.log_floor:
            return np.exp(np.minimum(z, LARGEST_POWER))
        return np.maximum(z, 0) if self.never_negative else z

    def wanted(self, truth: Numbers, raw: Raw) -> Doubles2:
        z = self.linked(truth / self.gain) - trend_of(self.trend, raw)
        return (z[:, None] - self.centre) / self.scale

    def decode(self, outputs: Doubles2, raw: Raw) -> Numbers:
        z = self.centre + self.scale * outputs[:, 0] + trend_of(self.trend, raw)
        return self.gain * self._unlinked(z)

    def calibration(self, held_out: Sample) -> dict[str, Any]:
        """The mean of logarithms is below the logarithm of the mean, which `gain` makes up for."""
        answer, truth, weights = held_out
        gain = 1.0
        if self.log_floor:
            ratios = truth / np.maximum(answer, self.log_floor)
            gain = float(np.average(ratios.clip(0, 10), weights=weights).clip(0.9, 3))
        return {"gain": gain, "ranges": Ranges.of(self.linked(gain * answer), self.linked(truth))}

    def for_forecasts(self, later: Sample, column: int, latest: float) -> dict[str, Any]:
        if self.ranges is None:
            return {}
        z = self.linked(later.answer)
        (lower, upper), errors = self.ranges.around(z, 0.9), self.linked(later.truth) - z
        reaches = np.maximum(np.where(errors < 0, z - lower, upper - z), 1e-9 * self.scale)
        return {
            "forecast": (column, latest, max(float(np.quantile(abs(errors) / reaches, 0.9)), 1))
        }

    def interval(self, answer: Numbers, raw: Raw, share: float) -> tuple[Numbers, Numbers]:
        if self.ranges is None:
            raise OptionError(
                f'This model does not know its errors on "{self.name}", so it has no '
                + option("interval")
                + f". Train it afresh in one run, on at least {LEAST_ROWS} rows."
            )
        z = self.linked(answer)
        lower, upper = self.ranges.around(z, share)
        if self.forecast:
            column, latest, factor = self.forecast
            widening = np.where(raw[:, column] > latest, factor, 1)
            lower, upper = z + widening * (lower - z), z + widening * (upper - z)
        lower, upper = self._unlinked(lower), self._unlinked(upper)
        return np.where(lower < 1.5 * self.log_floor, 0, lower) if self.log_floor else lower, upper

    def columns(self, answer: Numbers, batch: Batch, asked: Options, suffix: str) -> Columns:
        columns = {f"prediction{suffix}": answer}
        if "interval" in asked:
            ends = self.interval(answer, batch.raw, asked["interval"])
            columns[f"lower{suffix}"], columns[f"upper{suffix}"] = ends
        return columns

    def losses(self, outputs: Floats3, truth: Numbers, raw: Raw) -> tuple[Doubles2, Doubles2]:
        errors = outputs[:, :, 0] - self.wanted(truth, raw)[:, 0]
        return errors.mean(axis=0) ** 2 / 2, errors.var(axis=0) / 2

    def evidence(self, held_out: Sample) -> float:
        answer, truth = self.linked(held_out.answer / self.gain), self.linked(held_out.truth)
        guessed, missed = _root_mean_square(truth - truth.mean()), _root_mean_square(truth - answer)
        return len(truth) * math.log(max(guessed, 1e-300) / max(missed, 1e-9 * guessed, 1e-300))

    def is_lookup(self, truth: Numbers) -> bool:
        return len(np.unique(truth)) <= MOST_LOOKUP_VALUES

    def excess_loss(self, outputs: Floats2, wanted: Floats2) -> Numbers:
        return np.asarray((outputs[:, 0] - wanted[:, 0]).astype(float) ** 2 / 2)

    def is_corrected(self, before: Floats2, outputs: Floats2, wanted: Floats2) -> Flags:
        was, left = (abs(each - wanted)[:, 0] for each in (before, outputs))
        return np.asarray(left <= np.maximum(LEFT_OVER * was, 0.01))

    def looks_mistyped(self, answer: Numbers, truth: Numbers) -> Flags:
        with np.errstate(all="ignore"):
            return np.asarray(
                abs(np.log10(truth / answer)) > 0.5
            )  # nearer to tenfold than to equal

    def change(self, before: Numbers, after: Numbers) -> str:
        moved = float(f"{_root_mean_square(after - before):.3g}")
        return f"the answers typically moved by {moved:,g}"

    def guess(self, truth: Numbers) -> float:
        return float(truth.mean())

    def row_errors(self, truth: Numbers, got: NDArray[Any], whole: Numbers) -> Numbers:
        return np.asarray(((got - truth) / _deviation(whole)) ** 2)

    def from_mean_error(self, error: float, whole: Numbers) -> float:
        return _deviation(whole) * math.sqrt(error)

    def score(
        self, truth: Numbers, got: NDArray[Any], answer: Numbers, guess: Any, how: str, rows: float
    ) -> Score:
        rmse = _root_mean_square(got - truth)
        # The interval of the logarithm stays positive, and leans upward as errors do.
        spread = math.exp(Z * np.std(((got - truth) / (rmse or 1)) ** 2) / math.sqrt(rows) / 2)
        guessed = _root_mean_square(guess - truth)
        return Score(
            self.name, "rmse", rmse, rmse / spread, rmse * spread, guessed, len(truth), how
        )

    def details(
        self, truth: Numbers, got: NDArray[Any], answer: Numbers, raw: Raw
    ) -> dict[str, Any]:
        from sklearn import metrics

        r2 = float(metrics.r2_score(truth, got)) if np.ptp(truth) else None
        details = {"mae": float(metrics.mean_absolute_error(truth, got)), "r2": r2}
        if self.ranges:
            lower, upper = self.interval(answer, raw, 0.9)
            details["within_90_interval"] = float(np.mean((lower <= truth) & (truth <= upper)))
        return details
