"""Choosing how a number is learnt: as it is or as its logarithm, and on top of which lines.

Nets are flat beyond their data. A line goes on there only if, fitted without the rows at that edge
of its column, it answers them better than staying flat does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables import Column
from wirebrain.engine.arrays import Doubles2, Indices
from wirebrain.model.batch import Numbers
from wirebrain.model.heads import NumberHead
from wirebrain.model.heads.trend import ENDLESS, Line, trend_of
from wirebrain.model.kinds.table.additive import LINE_FAVOUR, Fit, Ridge

LEAST_ROWS, LEAST_VALUES = 4, 4
EDGE_SHARE, NEAR_SHARE = 0.2, 0.3
LONG_TAIL, CLOSE_FIT = 3.0, 0.05  # in interquartile ranges; of the variance
FORMULA_FIT = 1e-3  # of the variance
PAUSE = 0.3
LEAST_STRAIGHT = 0.25  # of the variance of a column's effect
SURE = 4.0  # standard errors
MOST_ZEROS = 0.1
WIDE_RANGE = 5.0  # large values over small ones
LOG_GAIN, CLEAR_LOG_GAIN = 0.03, 0.25  # in log likelihood for each row


class Axis(NamedTuple):
    """A column in the design of the additive model."""

    column: int
    places: Indices
    may_be_log: bool


class TrendFinder:
    """`inputs` are the encoded `raw`, and `owners` has the column of each."""

    def __init__(
        self, columns: Sequence[Column], raw: Doubles2, inputs: Doubles2, owners: Indices
    ) -> None:
        self._raw, self._axes, straight = raw, list[Axis](), list[Numbers]()
        for number, (column, values) in enumerate(zip(columns, raw.T, strict=True)):
            known = values[~np.isnan(values)]
            is_axis = column.is_ordered and number in owners
            if not is_axis or len(np.unique(known)) < LEAST_VALUES or abs(known).max() > 1e100:
                continue
            may_be_log = column.kind == "number" and bool(0 < 2 * known.min() < known.max())
            forms = [values, np.log(values)] if may_be_log else [values]
            own = inputs.shape[1] + len(straight) + np.arange(len(forms))
            self._axes.append(
                Axis(number, np.append(np.flatnonzero(owners == number), own), may_be_log)
            )
            for form in forms:
                straight.append(
                    LINE_FAVOUR * np.nan_to_num((form - np.nanmean(form)) / np.nanstd(form))
                )
        self._ridge = Ridge(np.column_stack([inputs, *straight]))

    def head(self, head: NumberHead, truth: Numbers) -> NumberHead:
        if len(truth) < LEAST_ROWS or not np.ptp(truth) or abs(truth).max() > 1e100:
            return head
        fit = self._ridge.fit(truth)
        if truth.min() >= 0 and np.mean(truth == 0) <= MOST_ZEROS:
            logged = replace(head, log_floor=float(truth[truth > 0].min() / 2))
            log_fit = self._ridge.fit(logged.linked(truth))
            if _prefers_log(truth, logged.linked(truth), fit, log_fit):
                head, fit = logged, log_fit
        lines = tuple(line for axis in self._axes for line in self._lines(axis, fit))
        z = head.linked(truth)
        left = np.var(z - trend_of(lines, self._raw)) / np.var(z)
        if left < FORMULA_FIT and not head.log_floor:  # a formula, like Fahrenheit, goes on past 0
            head = replace(head, never_negative=False)
        return replace(head, trend=lines) if left <= 1.05 else head

    def _lines(self, axis: Axis, fit: Fit) -> Iterator[Line]:
        values = self._raw[:, axis.column]
        order = values.argsort(kind="stable")[: np.count_nonzero(~np.isnan(values))]
        design, x = self._ridge.design[:, axis.places][order], values[order]
        effect = design @ fit.weights[axis.places] + fit.residuals[order]
        forms = [x, np.log(x)] if axis.may_be_log else [x]
        misfits = [np.var(effect - _slope(u, effect) * u) for u in forms]
        is_log = bool(misfits[-1] < 0.8 * misfits[0])
        u, combination = forms[is_log], np.zeros(len(fit.weights))
        combination[axis.places] = (u - u.mean()) @ design / (len(u) * u.var())
        slope, (lower, middle, upper) = _slope(u, effect), np.quantile(u, [0.25, 0.5, 0.75])
        # What lies beyond a long tail is mostly oddities, which only a close fit can answer for.
        has_tail = abs(u - middle).max() > LONG_TAIL * (upper - lower)
        if has_tail and np.var(effect - slope * u) > CLOSE_FIT * np.var(effect):
            return
        is_sure = abs(slope) > SURE * self._ridge.standard_error(fit, combination)
        is_sure &= np.var(slope * u) > LEAST_STRAIGHT * np.var(effect - fit.residuals[order])
        below = -_slope_beyond(-u[::-1], effect[::-1], -slope if is_sure else 0)
        above = _slope_beyond(u, effect, slope if is_sure else 0)

        def line(low: float, high: float, centre: float, rise: float) -> Line:
            # Rounding keeps the last bits of BLAS, which follow its threads, out of the model.
            return Line(
                axis.column, is_log, float(low), float(high), float(centre), float(f"{rise:.7g}")
            )

        least = x[0] / 1000 if is_log else -ENDLESS
        if slope in (below, above) and slope:
            low, high = least if below == slope else x[0], ENDLESS if above == slope else x[-1]
            yield line(low, high, middle, slope)
        if below not in (0, slope):
            yield line(least, x[0], u[0], below)
        if above not in (0, slope):
            yield line(x[-1], ENDLESS, u[-1], above)


def _prefers_log(truth: Numbers, logs: Numbers, plain: Fit, logged: Fit) -> bool:
    """Box and Cox's test, and no worse errors in the data's own units."""
    spreads = (
        np.std(fit.fresh_residuals) + 1e-9 * np.std(z)
        for fit, z in ((plain, truth), (logged, logs))
    )
    gain = np.log(next(spreads) / next(spreads)) - logs.mean()
    errors = truth - np.exp(np.minimum(logs - logged.fresh_residuals, logs.max() + 1))
    is_skewed = np.ptp(np.quantile(logs, [0.05, 0.95])) > np.log(WIDE_RANGE)
    is_clear = gain > max(LOG_GAIN if is_skewed else CLEAR_LOG_GAIN, 3 / len(truth))
    return bool(is_clear and abs(errors).mean() <= abs(plain.fresh_residuals).mean())


def _slope(u: Numbers, effect: Numbers) -> float:
    return float((u - u.mean()) @ effect / (len(u) * u.var())) if np.ptp(u) else 0.0


def _slope_error(u: Numbers, effect: Numbers) -> float:
    left = np.var(effect - _slope(u, effect) * u)
    return float(np.sqrt(left / ((len(u) - 2) * u.var()))) if len(u) > 2 and np.ptp(u) else np.inf


class _Edge:
    """The rows from the share `start` of the rising `u` on, as answered from those before."""

    def __init__(self, u: Numbers, effect: Numbers, start: float) -> None:
        levels = np.unique(u)
        first = min(u[int(len(u) * start)], levels[-2 if len(levels) > 5 else -1])
        self.cut = cut = int(u.searchsorted(max(first, levels[2])))
        two_levels = u.searchsorted(levels[levels < u[cut]][-2])
        self.near = near = slice(min(int(cut * (1 - NEAR_SHARE)), two_levels), cut)
        self.local, self.whole = _slope(u[near], effect[near]), _slope(u[:cut], effect[:cut])
        level = effect[near].mean() + self.local * (u[cut - 1] - u[near].mean())
        held = slice(cut, max(cut + int(len(u) * EDGE_SHARE) + 1, u.searchsorted(u[cut], "right")))
        self._steps, self._rises = u[held] - u[cut - 1], effect[held] - level

    def miss(self, slope: float) -> float:
        return float(np.mean((slope * self._steps - self._rises) ** 2))

    @property
    def gain(self) -> float:
        return self.miss(0) - self.miss(self.whole)


def _slope_beyond(u: Numbers, effect: Numbers, whole: float) -> float:
    """The slope to go on with past the last of the rising `u`: `whole`, a local one, or 0."""
    edge, best, first = _Edge(u, effect, 1 - EDGE_SHARE), 0.0, 0
    if whole:  # a line that held at earlier edges may slacken at the last, but not stop
        earlier = min(_Edge(u, effect, 1 - count * EDGE_SHARE).gain for count in (2, 3))
        best = whole if edge.gain > -PAUSE * max(earlier, 0) else 0.0
    # A bend must show more than the whole line, since any wiggle has a slope.
    is_sure = abs(edge.local) > SURE * _slope_error(u[edge.near], effect[edge.near])
    others = min(edge.miss(0), edge.miss(edge.whole if whole else 0))
    if is_sure and edge.miss(edge.local) < 0.5 * others - 1e-9 * effect.var():
        outer = slice(max(edge.near.start, edge.cut - (len(u) - edge.cut) // 2), None)
        best, first = _slope(u[outer], effect[outer]), edge.near.start
    return (
        0.0
        if best and _has_stalled(u[first:], np.sign(best) * effect[first:], abs(best), len(u))
        else best
    )


def _has_stalled(u: Numbers, effect: Numbers, slope: float, rows: int) -> bool:
    """Whether a rise ends among the last rows, by more than noise and earlier pauses explain."""
    for size in (max(rows // 10, 3), max(rows // 25, 3)):
        tip, *earlier = (
            slice(max(stop - size, 0), stop) for stop in range(len(u), size - 1, -size)
        )
        slopes = [_slope(u[part], effect[part]) for part in earlier[1:] if np.ptp(u[part])]
        error = max(_slope_error(u[tip], effect[tip]), float(np.std(slopes or [0])))
        rise = _slope(u[tip], effect[tip])
        if rise < 0.3 * slope and slope - rise > 3.5 * error:
            return True
    return False


def reviewed(
    head: NumberHead, raw: Doubles2, truth: Numbers, answer: Numbers, seen: Doubles2
) -> NumberHead:
    """End each line at the range `seen` so far, if new rows beyond it would be better off flat."""
    errors, lines = head.linked(truth) - head.linked(answer), []
    for line in head.trend:
        values, (low, high) = (
            raw[:, line.column],
            seen[:, line.column].clip(line.low, line.high).tolist(),
        )
        for ended in (line._replace(low=low), line._replace(high=high)):
            beyond = line.at(values) - ended.at(values)
            if np.count_nonzero(beyond) >= LEAST_VALUES and beyond @ (2 * errors + beyond) < 0:
                line = line._replace(low=max(line.low, ended.low), high=min(line.high, ended.high))
        lines.append(line)
    return replace(head, trend=tuple(lines))
