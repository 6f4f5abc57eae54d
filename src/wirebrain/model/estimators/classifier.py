"""`wb.Classifier`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from wirebrain.engine.arrays import Doubles2
from wirebrain.errors import DataError, OptionError, listing
from wirebrain.model.answering import check_asked
from wirebrain.model.estimators.base import Estimator
from wirebrain.model.options import ANSWERS, checked


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Predicts classes: one for each row, one for each of several targets, or a set of labels.

    Settings that are None are sized to the data, as in `wb.train`; `options` takes any of its
    other training options. `class_weight` is "balanced" or {class: weight}.
    After `fit`, `model_` is an ordinary `Model`, and `wb.save` takes the estimator itself.
    """

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        *,
        ensemble: int | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            layers,
            ensemble=ensemble,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            options=options,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _learn_targets(self, y: NDArray[Any], declared: Any) -> list[Any]:
        check_classification_targets(y)
        self._is_multilabel = type_of_target(y) == "multilabel-indicator" and (
            bool(np.isin(y, (0, 1)).all()) and (declared is None or np.isscalar(declared[0]))
        )
        if self._is_multilabel:
            self._classes = [np.array([0, 1], y.dtype)] * y.shape[1]
            self.classes_: Any = np.arange(y.shape[1])
            return self._classes
        columns = y.T if declared is None else [declared] if y.shape[1] == 1 else declared
        self._classes = [np.unique(column) for column in columns]
        if len(self._classes) != y.shape[1]:
            raise OptionError(f"classes must have a list for each of the {y.shape[1]} targets.")
        if max(map(len, self._classes)) < 2:
            raise DataError("y has only one class, so there is nothing to tell apart. Add another.")
        self.classes_ = self._classes[0] if y.shape[1] == 1 else self._classes
        return self._classes

    def _truth(self, y: NDArray[Any]) -> Doubles2:
        truth = np.empty(y.shape)
        for number, (classes, column) in enumerate(zip(self._classes, y.T, strict=True)):
            if len(unknown := column[~np.isin(column, classes)]):
                raise DataError(
                    f'y has the class "{unknown[0]}", but the classes are {listing(classes)}. '
                    "Name them all in classes= at the first partial_fit."
                )
            truth[:, number] = classes.searchsorted(column)
        return truth

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over these rows. Unless `fit` came first, the first call names all `classes`."""
        if self.class_weight == "balanced":
            raise OptionError(
                'One batch cannot tell what is "balanced". Give class_weight as {class: weight}.'
            )
        if not hasattr(self, "model_"):
            if classes is None or not len(classes := list(classes)):
                raise OptionError("classes must be passed on the first call to partial_fit.")
        elif classes is not None and self.n_outputs_ == 1 and set(classes) != set(self.classes_):
            raise OptionError(
                f"classes must stay {listing(self.classes_)}. To add one, fit again with it."
            )
        return self._partial_fit(X, y, sample_weight, classes)

    def predict(self, X: Any, threshold: float | None = None) -> NDArray[Any]:
        """The likeliest class: (rows,), or (rows, targets).

        Of two classes, the rarer is answered from the probability `threshold` on, if that is given.
        """
        answers, heads, asked = self._answers(X), self.model_.targets, {}
        if threshold is not None:
            check_asked(heads, asked := checked({"threshold": threshold}, ANSWERS, "predict"))
        parts = zip(heads, answers, self._classes, strict=True)
        chosen = [classes.take(head.predicted(each, None, asked)) for head, each, classes in parts]
        return chosen[0] if self.n_outputs_ == 1 else np.column_stack(chosen)

    def predict_proba(self, X: Any) -> Any:
        """(rows, classes) or (rows, labels); for several targets, a list of (rows, classes)."""
        # scikit-learn's scores want sums of 1 to the precision of a float64.
        parts = [part / part.sum(axis=1, keepdims=True) for part in self._answers(X)]
        if self._is_multilabel:
            return np.column_stack([part[:, 1] for part in parts])
        return parts[0] if self.n_outputs_ == 1 else parts

    def predict_log_proba(self, X: Any) -> Any:
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            if isinstance(probabilities, list):
                return [np.log(each) for each in probabilities]
            return np.log(probabilities)
