"""The one splitter: which rows are held out, for a score, for early stopping and for a search."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wirebrain.engine.arrays import Flags, Indices
from wirebrain.errors import OptionError, counted, listing
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.kinds.base import Encoder, Key, TrainingData
from wirebrain.model.near_copies import LEAST_CLUMPS, clumpings

LEAST_SCORED_ROWS = 10
SCORE_FOLDS = 5
ENOUGH_SCORED_ROWS = 1800  # for a narrow interval, and one that no single net's luck decides
MOST_SCORED_ROWS = 20_000
MOST_NATURAL_COPIES = 1 / 3  # of the rows; more have been copied on purpose
HARMLESS_COPIES = 0.02  # a smaller share of repeated rows cannot move a score much

Split = tuple[Indices, Indices]  # (rows to learn from, rows held out)


class HoldOut(NamedTuple):
    """One way of scoring. `how` says which rows it scores, and `groups` which stay together."""

    how: str
    splits: list[Split]
    groups: Key | None = None
    is_forecast: bool = False


@dataclass
class Splitter:
    """Groups stay whole, copies stay together, and a class's only row or group is always learnt."""

    encoder: Encoder
    batch: Batch
    weights: Numbers | None = None
    groups: Key | None = None
    times: Key | None = None
    dates: Key | None = None
    entities: Key | None = None
    parts_copies: bool = False

    @classmethod
    def of(cls, data: TrainingData, encoder: Encoder, weights: Numbers | None) -> "Splitter":
        return cls(encoder, data.batch, weights, data.groups, data.times, data.dates, data.entities)

    @cached_property
    def rows(self) -> Indices:
        return np.arange(len(self.batch))

    @cached_property
    def originals(self) -> Indices:
        return self.encoder.originals(self.batch.raw)

    @cached_property
    def _strata(self) -> Indices:
        return self.encoder.targets[0].strata(self.batch.truth[:, 0]).astype(np.int64)

    @cached_property
    def _together(self) -> tuple[Indices, str]:
        if self.groups:  # a row without a group is a group of its own
            units = np.unique(self.groups.values, return_inverse=True, equal_nan=False)[1]
            return units, f", in whole {self.groups.group('s')}"
        if self.parts_copies:
            return self.rows, ""
        firsts, units = np.unique(self.originals, return_inverse=True)
        points = self.encoder.points(self.batch.raw)
        if points is not None and len(firsts) < len(points):
            points = points[firsts]
        ways = [] if points is None else [each[units] for each in clumpings(points)]
        ways = list(filter(self._are_small_clumps, ways))
        if any(map(self._share_their_truth, ways)):
            return ways[0], ", with near-copies kept together"
        if len(firsts) <= (1 - HARMLESS_COPIES) * len(units):
            return units, ", with repeated rows kept together"
        return units, ""

    @cached_property
    def for_stopping(self) -> "Splitter":
        """Where only some rows repeat, so will new ones, and it pays to learn those by heart."""
        are_some = (
            MOST_NATURAL_COPIES > 1 - (self.units.max() + 1) / len(self.rows) >= HARMLESS_COPIES
        )
        return replace(self, parts_copies=True) if are_some and not self.groups else self

    def _are_small_clumps(self, units: Indices) -> bool:
        """Whether they are too many to be the classes themselves."""
        sizes, least = np.bincount(units), max(LEAST_CLUMPS, 3 * self.encoder.targets[0].width)
        return len(sizes) >= least and bool(sizes.max() <= len(units) / 8)

    def _share_their_truth(self, units: Indices) -> bool:
        head, truth = self.encoder.targets[0], self.batch.truth[:, 0]
        order = units.argsort(kind="stable")
        pairs = np.flatnonzero(np.diff(units[order]) == 0)
        one, twin, other = (
            truth[order[pairs]],
            truth[order[pairs + 1]],
            np.random.default_rng(0).choice(truth, len(pairs)),
        )
        return bool(
            head.row_errors(one, twin, truth).sum() < 0.5 * head.row_errors(one, other, truth).sum()
        )

    @property
    def units(self) -> Indices:
        """Equal for rows that must stay together, and so err together."""
        return self._together[0]

    @property
    def manner(self) -> str:
        return self._together[1]

    @cached_property
    def _lone(self) -> Flags:
        if len(self.encoder.targets) > 1:
            return np.zeros(len(self.rows), bool)
        classes = np.unique(self._strata * len(self.rows) + self.units) // len(self.rows)
        return np.asarray(np.bincount(classes)[self._strata] == 1)

    def at_random(self, rows: Indices, count: int, wanted: int, seed: int) -> list[Split]:
        """Up to `wanted` ways to hold out one of `count` folds, each a fair share of the truth."""
        _, firsts, members = np.unique(self.units[rows], True, True)
        random, firsts = np.random.default_rng(seed), rows[firsts]
        order = random.permutation(len(firsts))
        order = order[self.batch.truth[firsts[order], 0].argsort(kind="stable")]
        folds = np.empty(len(order), np.int64)
        folds[order] = (np.arange(len(order)) + random.integers(count)) % count
        if self.groups and wanted < count:  # so that every class that can be scored is
            strata = self._strata[firsts]
            for lacking in np.setdiff1d(strata, strata[folds < wanted]):
                folds[random.choice(np.flatnonzero(strata == lacking))] = 0
        folds[members[self._lone[rows]]] = -1
        splits = ((rows[folds[members] != k], rows[folds[members] == k]) for k in range(wanted))
        return list(filter(self._can_use, splits))

    def latest(self, rows: Indices, times: Key, count: int = 1) -> list[Split]:
        """The latest fifth, then that of the rest, and so on. Undated rows count as earlier."""
        splits = []
        for _ in range(count):
            values = times.values[rows]
            dated = values[~np.isnan(values)]
            cut = np.quantile(dated, 1 - 1 / SCORE_FOLDS, method="higher") if len(dated) else np.inf
            late = values > cut if len(dated) and cut == dated.min() else values >= cut
            splits.append((rows[~late], rows[late]))
            rows = rows[~late]
        return list(filter(self._can_use, splits))

    def folds(self, rows: Indices, count: int, wanted: int, seed: int) -> list[Split]:
        """Splits in the way that the data calls for: by time, by group or else at random."""
        if not self.times:
            return self.at_random(rows, count, wanted, seed)
        if not (splits := self.latest(rows, self.times, wanted)):
            raise OptionError(
                f'Column "{self.times.name}" needs at least two times to hold the later out.'
            )
        return splits

    def _can_use(self, split: Split) -> bool:
        return all(
            len(rows) and (self.weights is None or self.weights[rows].any()) for rows in split
        )

    def hold_outs(self, seed: int, own_nets: int | None = None) -> list[HoldOut]:
        """The ways to score, the main one first. A model's `own_nets` get one split each."""
        rows, found = self.rows, []
        count = max(SCORE_FOLDS, len(rows) // MOST_SCORED_ROWS)
        wanted = min(max(round(count * ENOUGH_SCORED_ROWS / len(rows)), 1), count)
        how = f"{'cross-validated' if wanted == count else 'held-out'} {self.encoder.noun}s"
        if own_nets:
            count = int(min(max(SCORE_FOLDS, len(rows) / 500), 4 * SCORE_FOLDS))
            wanted, how = min(own_nets, count), f"{self.encoder.noun}s that a net had not yet seen"
        if not self.times:
            known = f' of a known "{self.entities.name}"' if self.entities else ""
            found.append(
                HoldOut(how + known + self.manner, self.at_random(rows, count, wanted, seed))
            )
        if dated := self.times or self.dates:
            splits = self.folds(rows, 1, 1, seed) if self.times else self.latest(rows, dated)
            found.append(HoldOut(f'latest rows by "{dated.name}"', splits, is_forecast=True))
        if key := self.entities:
            splits = replace(self, groups=key).at_random(rows, count, min(wanted, 2), seed)
            found.append(HoldOut(f'rows of a new "{key.name}"', splits, key))
        return [each for each in found if each.splits]

    def notice(self, hold_outs: list[HoldOut]) -> str:
        """What these leave unscored, if anything."""
        noun, classes = self.encoder.noun, self.encoder.targets[0].classes
        unit = self.groups.group() if self.groups else noun
        if len(self.rows) < LEAST_SCORED_ROWS:
            few = counted(len(self.rows), noun)
            return f"With only {few} none can be held out, so there is no score."
        if not hold_outs:
            return f"There is no score, since that needs more than one {unit} of each kind."
        if not self._lone.any() or not classes:
            return ""
        names = listing(classes[code] for code in np.unique(self._strata[self._lone]))
        return (
            f"A class with only one {unit} is learnt without a hold-out, so the score says "
            f"nothing about {names}."
        )

    def sample(self, each: int, seed: int, weights: Numbers | None = None) -> Batch | None:
        """Up to `each` rows of every class, or in all without classes. Heavy ones are likelier."""
        if not each:
            return None
        turns = np.random.default_rng(seed).exponential(size=len(self.rows))
        order = (turns if weights is None else turns / weights).argsort()
        strata = self._strata
        order = order[strata[order].argsort(kind="stable")]
        place = self.rows - strata[order].searchsorted(strata[order])
        return self.batch.select(np.sort(order[place < each]))
