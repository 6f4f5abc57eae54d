"""The one splitter: which rows are held out, for a score, for early stopping and for a search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wirebrain.engine.arrays import Flags, Indices
from wirebrain.errors import OptionError, counted, listing
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.kinds.base import Encoder, Key, TrainingData

LEAST_SCORED_ROWS = 10
SCORE_FOLDS = 5
CROSS_VALIDATED_ROWS = 2000  # up to here every row is scored, for a narrower interval
MOST_SCORED_ROWS = 20_000
HARMLESS_COPIES = 0.02  # a smaller share of repeated rows cannot move a score much

Split = tuple[Indices, Indices]  # (rows to learn from, rows held out)


@dataclass(frozen=True)
class HoldOut:
    """One way of scoring. `how` says which rows it scores."""

    how: str
    splits: list[Split]
    keeps_copies_together: bool = False


@dataclass
class Splitter:
    """Groups stay whole, copies stay together, and a class's only row is always learnt."""

    encoder: Encoder
    batch: Batch
    weights: Numbers | None = None
    groups: Key | None = None
    times: Key | None = None
    dates: Key | None = None

    @classmethod
    def of(cls, data: TrainingData, encoder: Encoder, weights: Numbers | None) -> "Splitter":
        return cls(encoder, data.batch, weights, data.groups, data.times, data.dates)

    @cached_property
    def rows(self) -> Indices:
        return np.arange(len(self.batch))

    @cached_property
    def originals(self) -> Indices:
        return self.encoder.originals(self.batch.raw)

    @cached_property
    def has_copies(self) -> bool:
        return not self.groups and bool(np.mean(self.originals != self.rows) >= HARMLESS_COPIES)

    @property
    def units(self) -> Numbers | Indices:
        """Equal for rows that must stay together, and so err together."""
        return self.groups.values if self.groups else self.originals

    @cached_property
    def _lone(self) -> Flags:
        if len(self.encoder.targets) > 1:
            return np.zeros(len(self.rows), bool)
        strata = self.encoder.targets[0].strata(self.batch.truth[:, 0]).astype(int)
        return np.asarray(np.bincount(strata)[strata] == 1)

    def at_random(
        self, rows: Indices, count: int, wanted: int, seed: int, keep_copies_together: bool = True
    ) -> list[Split]:
        """Up to `wanted` ways to hold out one of `count` folds, each a fair share of the truth."""
        strata, members = self.batch.truth[rows, 0], np.arange(len(rows))
        if self.groups:  # a row without a group is a group of its own
            _, members, sizes = np.unique(self.units[rows], False, True, True, equal_nan=False)
            strata = sizes.astype(float)
        elif keep_copies_together and self.has_copies:
            _, firsts, members = np.unique(self.units[rows], True, True)
            strata = strata[firsts]
        fold = _deal(strata, count, seed)[members]
        fold[self._lone[rows]] = -1
        splits = ((rows[fold != number], rows[fold == number]) for number in range(wanted))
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
        """Splits in the way that was asked for: by time, by group or else at random."""
        if self.times:
            splits = self.latest(rows, self.times, wanted)
        else:
            splits = self.at_random(rows, count, wanted, seed)
        if not splits and (key := self.times or self.groups):
            raise OptionError(
                f'Column "{key.name}" has too few values to hold some out. Choose another.'
            )
        return splits

    def _can_use(self, split: Split) -> bool:
        return all(
            len(rows) and (self.weights is None or self.weights[rows].any()) for rows in split
        )

    def hold_outs(self, seed: int, own_nets: int | None = None) -> list[HoldOut]:
        """The ways to score, the main one first. A model's `own_nets` get one split each."""
        rows = self.rows
        if len(rows) < LEAST_SCORED_ROWS:
            return []
        found = []
        if own_nets:
            count = int(min(max(SCORE_FOLDS, len(rows) / 500), 4 * SCORE_FOLDS))
            splits = self.folds(rows, count, min(own_nets, count), seed)
            found.append(HoldOut(f"{self.encoder.noun}s that a net had not yet seen", splits))
        elif not self.times:
            count = max(SCORE_FOLDS, len(rows) // MOST_SCORED_ROWS)
            splits = self.folds(
                rows, count, count if len(rows) <= CROSS_VALIDATED_ROWS else 1, seed
            )
            how = "cross-validated rows" if len(splits) > 1 else "held-out rows"
            found.append(HoldOut(how + self.manner, splits, True))
        if dated := self.times or self.dates:
            splits = self.folds(rows, 1, 1, seed) if self.times else self.latest(rows, dated)
            found.append(HoldOut(f'latest rows by "{dated.name}"', splits))
        return [each for each in found if each.splits]

    @property
    def manner(self) -> str:
        if self.groups:
            return f', in whole groups of "{self.groups.name}"'
        return ", with repeated rows kept together" if self.has_copies else ""

    def notice(self, hold_outs: list[HoldOut]) -> str:
        """What these leave unscored, if anything."""
        noun, classes = self.encoder.noun, self.encoder.targets[0].classes
        if not hold_outs:
            few = counted(len(self.rows), noun)
            return f"With only {few} none can be held out, so there is no score."
        if not self._lone.any():
            return ""
        names = listing(classes[int(code)] for code in self.batch.truth[self._lone, 0])
        return (
            f"A class with only one {noun} is learnt without a hold-out, so the score says "
            f"nothing about {names}."
        )

    def sample(self, each: int, seed: int, weights: Numbers | None = None) -> Batch | None:
        """Up to `each` rows of every class, or in all without classes. Heavy ones are likelier."""
        if not each:
            return None
        turns = np.random.default_rng(seed).exponential(size=len(self.rows))
        order = (turns if weights is None else turns / weights).argsort()
        strata = self.encoder.targets[0].strata(self.batch.truth[:, 0])
        order = order[strata[order].argsort(kind="stable")]
        place = self.rows - strata[order].searchsorted(strata[order])
        return self.batch.select(np.sort(order[place < each]))


def _deal(strata: Numbers, count: int, seed: int) -> Indices:
    """A fold from 0 to count - 1 for each row. Each gets its share of every class or range."""
    random = np.random.default_rng(seed)
    shuffled = random.permutation(len(strata))
    order = shuffled[strata[shuffled].argsort(kind="stable")]
    # Each round deals one row to every fold, in a new order.
    rounds = random.permuted(np.tile(np.arange(count), (-(-len(order) // count), 1)), axis=1)
    folds = np.empty(len(order), np.int64)
    folds[order] = rounds.ravel()[: len(order)]
    return folds
