"""Which rows are held out, for the score and for finding the best epoch."""

from dataclasses import dataclass

import numpy as np

from wirebrain.engine.arrays import Indices
from wirebrain.errors import OptionError, counted, listing
from wirebrain.model import folds
from wirebrain.model.folds import Numbers
from wirebrain.model.studying import Material

LEAST_SCORED_ROWS = 10
SCORE_FOLDS = 5
CROSS_VALIDATED_ROWS = 2000  # up to here every row is scored, for a narrower interval
MOST_SCORED_ROWS = 20_000
HARMLESS_COPIES = 0.02  # a smaller share of repeated rows cannot move a score much

Split = tuple[Indices, Indices]  # (rows to learn from, rows held out)


@dataclass(frozen=True)
class Trial:
    """One way of scoring. `how` says which rows it scores."""

    how: str
    splits: list[Split]
    copies: Indices | None = None  # set when repeated rows are kept together


class HoldOut:
    """Splits of the material's rows. Groups stay whole, and a class's only row is always learnt."""

    def __init__(self, material: Material, weights: Numbers | None) -> None:
        self.material, self.weights = material, weights
        self.rows = np.arange(len(material.batch))
        self.strata = material.batch.truth[:, 0]
        self.lone = np.zeros(len(self.rows), bool)
        if len(material.classes) and material.batch.truth.shape[1] == 1:
            codes = self.strata.astype(int)
            self.lone = np.bincount(codes)[codes] == 1

    def splits(
        self, rows: Indices, count: int, wanted: int, seed: int, copies: Indices | None = None
    ) -> list[Split]:
        """Up to `wanted` ways to hold out one of `count` folds, with any `copies` kept together."""
        if copies is None:
            groups = self.material.groups
            fold = folds.deal(self.strata[rows], count, seed, groups and groups[1][rows])
        else:
            fold = folds.deal_copies(self.strata[rows], count, seed, copies[rows])
        fold[self.lone[rows]] = -1
        splits = ((rows[fold != number], rows[fold == number]) for number in range(wanted))
        return [split for split in splits if self._can_use(split)]

    def _can_use(self, split: Split) -> bool:
        return all(
            len(rows) and (self.weights is None or self.weights[rows].any()) for rows in split
        )

    def trials(self, nets: int, seed: int) -> list[Trial]:
        """The ways to score, the main one first. Pictures have a split for each of `nets`."""
        if len(self.rows) < LEAST_SCORED_ROWS:
            return []
        trials = [] if self.material.times else [self._random(nets, seed)]
        if dated := self.material.times or self.material.dates:
            split = folds.latest(dated[1], 1 / SCORE_FOLDS)
            if self._can_use(split):
                trials.append(Trial(f'latest rows by "{dated[0]}"', [split]))
            elif self.material.times:
                raise OptionError(
                    f'Column "{dated[0]}" needs at least two times to hold the later out.'
                )
        return [trial for trial in trials if trial.splits]

    def _random(self, nets: int, seed: int) -> Trial:
        rows, groups = self.rows, self.material.groups
        copies = None if groups else folds.originals(self.material.batch.raw)
        if copies is not None and np.mean(copies != rows) < HARMLESS_COPIES:
            copies = None
        if self.material.pictures:
            count = int(min(max(SCORE_FOLDS, len(rows) / 500), 4 * SCORE_FOLDS))
            splits = self.splits(rows, count, min(nets, count), seed, copies)
            return Trial("pictures that a net had not yet seen", splits)
        count = max(SCORE_FOLDS, len(rows) // MOST_SCORED_ROWS)
        wanted = count if len(rows) <= CROSS_VALIDATED_ROWS else 1
        splits = self.splits(rows, count, wanted, seed, copies)
        how = "cross-validated rows" if len(splits) > 1 else "held-out rows"
        if groups:
            if not splits:
                raise OptionError(
                    f'Column "{groups[0]}" needs at least two groups to hold one out.'
                )
            how += f', in whole groups of "{groups[0]}"'
        elif copies is not None:
            how += ", with repeated rows kept together"
        return Trial(how, splits, copies)

    def notice(self, trials: list[Trial]) -> str:
        """What these trials leave unscored, if anything."""
        noun = "picture" if self.material.pictures else "row"
        if not trials:
            few = counted(len(self.rows), noun)
            return f"With only {few} none can be held out, so there is no score."
        if not self.lone.any():
            return ""
        names = listing(self.material.classes[int(code)] for code in self.strata[self.lone])
        return (
            f"A class with only one {noun} is learnt without a hold-out, so the score says "
            f"nothing about {names}."
        )
