"""`wb.Regressor`."""

from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from wirebrain.engine.arrays import Doubles2
from wirebrain.model.estimators.base import Estimator
from wirebrain.model.heads import NumberHead
from wirebrain.model.options import ANSWERS


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Predicts one number, or several, in their own units. Its settings are `Classifier`'s."""

    def _learn_targets(self, y: NDArray[Any], declared: Any) -> list[Any]:
        return [None] * y.shape[1]

    def _truth(self, y: NDArray[Any]) -> Doubles2:
        return check_array(y.astype(np.float64), input_name="y")  # type: ignore[no-any-return]

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """One pass over these rows, going on from the present weights."""
        return self._partial_fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """(rows,), or (rows, targets)."""
        answers = self._answers(X)
        return answers[0] if len(answers) == 1 else np.column_stack(answers)

    def predict_interval(self, X: Any, interval: float = 0.9) -> NDArray[np.float64]:
        """Lower and upper ends that hold the truth this often: (rows, 2), or (rows, targets, 2)."""
        raw, share = self._rows(X), ANSWERS["interval"].checked(interval)
        answers = zip(self.model_.targets, self.model_.predictor().answers(raw), strict=True)
        ends = [
            np.column_stack(cast(NumberHead, head).interval(each, raw, share))
            for head, each in answers
        ]
        return ends[0] if len(ends) == 1 else np.stack(ends, axis=1)
