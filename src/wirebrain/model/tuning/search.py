"""What tuning tries, and how the trials are ranked."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterSampler

from wirebrain.model.batch import Numbers
from wirebrain.model.kinds import TrainingData
from wirebrain.model.options import SEARCH
from wirebrain.model.recipe import Recipe, scaled

MOST_TRIALS = int(SEARCH["trials"].most)


def _search_space(usual: Recipe) -> dict[str, list[Any]]:
    layers = usual.layers
    return {
        "layers": [
            scaled(layers, 0.5),
            scaled(layers, 2),
            layers[:-1] or layers,
            layers + layers[-1:],
        ],
        "epochs": [scaled((usual.epochs,), factor)[0] for factor in (0.5, 2, 3)],
        "batch_size": [scaled((usual.batch_size,), factor)[0] for factor in (0.5, 2)],
        "learning_rate": [float(f"{usual.learning_rate * f:.2g}") for f in (0.25, 0.5, 2, 3)],
        "weight_decay": [0.0, 0.01, 0.2, 0.6],
        "dropout": [0.0, 0.1, 0.2, 0.4],
    }


def candidates(
    data: TrainingData, usual: Recipe, fixed: Collection[str], seed: int
) -> Iterator[dict[str, Any]]:
    """Different changes to the usual recipe, the first of which is none.

    The defaults are good, so each setting is left alone in half of the trials.
    """
    space = {
        name: [getattr(usual, name)] * len(values) + values
        for name, values in (_search_space(usual) | data.search_space(usual)).items()
        if name not in fixed
    }
    yield {}
    tried = {usual}
    count = min(MOST_TRIALS, int(np.prod([len(values) for values in space.values()])))
    for drawn in ParameterSampler(space, count, random_state=seed % 2**32):
        if (recipe := usual.changed(**drawn)) not in tried:
            tried.add(recipe)
            yield {name: drawn[name] for name in space if drawn[name] != getattr(usual, name)}


@dataclass(frozen=True)
class Trial:
    """A line of the leaderboard. Trial 1 is the defaults, and `changes` are options of `wb.train`.

    `score` is cross-validated. `gain` is how much better that is than the defaults' score, and
    `noise` how large a gain luck alone could bring about, among this many trials.
    """

    number: int
    changes: dict[str, Any]
    score: float
    gain: float
    noise: float

    @property
    def verdict(self) -> str:
        if not self.changes:
            return ""
        if abs(self.gain) <= self.noise:
            return "within the noise"
        return "better" if self.gain > 0 else "worse"


def leaderboard(
    errors: dict[int, Numbers],
    changes: Sequence[dict[str, Any]],
    score: Callable[[float], float],
    groups: Any,
) -> list[Trial]:
    """Best first, from each trial's row errors; of equal ones, the earliest.

    `score` turns a mean error into what is shown. Rows of one group err together, so the group is
    the unit of luck.
    """
    usual, units = errors[0], np.unique(groups, return_inverse=True, equal_nan=False)[1]
    count = units.max() + 1
    # The best of many trials is lucky, so the 5% of chance is shared among them.
    deviations = NormalDist().inv_cdf(1 - 0.025 / max(len(errors) - 1, 1))
    trials, base = [], float(usual.mean())
    for at in sorted(errors, key=lambda at: (errors[at].mean(), at)):
        error, gains = float(errors[at].mean()), usual - errors[at]
        squares = np.sum(np.bincount(units, gains - gains.mean()) ** 2) * count / max(count - 1, 1)
        noise = deviations * float(np.sqrt(squares)) / len(usual)
        other = error if error != base else base + 1e-9
        unit = abs((score(base) - score(other)) / (base - other))
        trials.append(Trial(at + 1, changes[at], score(error), unit * (base - error), unit * noise))
    return trials
