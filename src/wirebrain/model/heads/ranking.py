"""How well one class is found and ranked, which accuracy hides when that class is rare."""

from dataclasses import dataclass

import numpy as np

from wirebrain.engine.arrays import Flags
from wirebrain.model.batch import Numbers

THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Ranking:
    """`share` of the rows are of the class `name`. `recall` and `precision` are of the answers."""

    name: str
    share: float
    roc_auc: float
    average_precision: float
    recall: float
    precision: float

    @classmethod
    def of(cls, name: str, is_member: Flags, chances: Numbers, is_answered: Flags) -> "Ranking":
        # Worked out here, because importing scikit-learn would add half to a small training.
        levels = np.unique(-chances, return_inverse=True)[1]
        members, others = (np.bincount(levels, flags) for flags in (is_member, ~is_member))
        found, wrong = members.cumsum(), others.cumsum()
        roc_auc = others @ (found - members / 2) / (found[-1] * wrong[-1])
        average_precision = members @ (found / (found + wrong)) / found[-1]
        recall, precision = _recall_and_precision(is_member, is_answered)
        return cls(
            name,
            float(is_member.mean()),
            float(roc_auc),
            float(average_precision),
            recall,
            precision or 0.0,
        )

    def __str__(self) -> str:
        found = f"it finds {self.recall:.0%}, and is right in {self.precision:.0%} of those answers"
        return (
            f'for "{self.name}" ({self.share:.1%} of them), ROC AUC {self.roc_auc:.3f} '
            f"(guessing: 0.5) and average precision {self.average_precision:.3f} "
            f"(guessing: {self.share:.3f}); "
            + (found if self.recall else "as it stands it finds none")
        )


def _recall_and_precision(is_member: Flags, is_answered: Flags) -> tuple[float, float | None]:
    precision = float(is_member[is_answered].mean()) if is_answered.any() else None
    return float(is_answered[is_member].mean()), precision


def by_threshold(is_member: Flags, chances: Numbers) -> list[dict[str, float | None]]:
    table: list[dict[str, float | None]] = []
    for threshold in THRESHOLDS:
        recall, precision = _recall_and_precision(is_member, answered := chances >= threshold)
        table.append(
            {
                "threshold": threshold,
                "precision": precision,
                "recall": recall,
                "rows": int(answered.sum()),
            }
        )
    return table
