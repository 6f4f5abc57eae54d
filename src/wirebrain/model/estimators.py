"""`wb.Classifier` and `wb.Regressor`: the recipe of `wb.train` as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from wirebrain.brain import checks
from wirebrain.brain.training import train
from wirebrain.data.encoders import Batch, TableEncoder
from wirebrain.data.tables import Layout
from wirebrain.engine.arrays import Doubles2, Floats2
from wirebrain.errors import DataError, OptionError, listing
from wirebrain.model import arrays
from wirebrain.model.answers import decoded
from wirebrain.model.fitting import examples_of, settings_of
from wirebrain.model.folds import Numbers
from wirebrain.model.model import Model
from wirebrain.model.nets import ensemble_of, new_net
from wirebrain.model.recipe import RECIPE_OPTIONS
from wirebrain.model.studying import Material
from wirebrain.model.summary import Summary
from wirebrain.model.training import Interrupted, fit, weights_of

STEADY_RATE = 0.3  # of the recipe's peak: `partial_fit` has no end at which to slow down
_PARAMETERS = ("layers", "ensemble", "epochs", "batch_size", "learning_rate", "weight_decay")


class _Estimator(MultiOutputMixin, BaseEstimator):  # type: ignore[misc]
    model_: Model

    def __init__(
        self,
        layers: Sequence[int] | None = None,
        *,
        ensemble: int | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.layers, self.ensemble, self.epochs = layers, ensemble, epochs
        self.batch_size, self.learning_rate = batch_size, learning_rate
        self.weight_decay, self.options, self.random_state = weight_decay, options, random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _learn_targets(self, y: NDArray[Any], declared: Any) -> list[Any]:
        """The classes of each column of `y`, or None for numbers."""
        raise NotImplementedError

    def _truth(self, y: NDArray[Any]) -> Doubles2:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train afresh. X: (rows, columns), with text and gaps. y: (rows,) or (rows, targets)."""
        batch, weights = self._examples(X, y, sample_weight, fresh=True)
        material, options = Material(batch, self._layout), self._options()
        options.setdefault("score", False)
        try:
            self.model_ = fit(material, self._seed(), row_weights=weights, **options)
        except Interrupted as interruption:
            self.model_ = interruption.model
            raise
        return self

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, declared: Any = None) -> Self:
        fresh = not hasattr(self, "model_")
        batch, weights = self._examples(X, y, sample_weight, fresh, declared)
        options = self._options()
        changes = {name: options[name] for name in RECIPE_OPTIONS if name in options}
        if fresh:
            self.model_ = self._untrained(batch, changes)
        brain, summary = self.model_.brain, self.model_.summary
        assert summary
        recipe = summary.recipe.changed(**changes)
        rate = recipe.learning_rate * (1 if "learning_rate" in changes else STEADY_RATE)
        steady = {"epochs": 1, "schedule": "constant", "learning_rate": rate}
        settings = settings_of(recipe, brain, threads=options.get("threads"), **steady)
        examples = examples_of(brain, self.model_.encoder, batch, np.arange(len(batch)), weights)
        # Weights count against those of all rows so far, so that a heavy row is heavy on its own.
        usual = self._seen_weight / self._seen_rows / (1 if weights is None else weights.max())
        examples = replace(examples, total_importance=len(batch) * usual)
        train(brain._wiring, examples, settings, None, None, None)
        summary.rows += len(batch)
        return self

    def _untrained(self, batch: Batch, changes: dict[str, Any]) -> Model:
        # An ensemble trained as one net gains little, and the gates of l1 need an end to training.
        recipe = Material(batch, self._layout).recipe(**{"ensemble": 1, "l1": 0} | changes)
        encoder, seed = arrays.stream_encoder(self._layout, batch, recipe.bins), self._seed()
        nets = [new_net(encoder, recipe, seed + number) for number in range(recipe.ensemble)]
        return Model(ensemble_of(nets, encoder, seed), encoder, Summary(0, seed, recipe))

    def _options(self) -> dict[str, Any]:
        if not isinstance(self.options, Mapping | None):
            raise OptionError(f'options must be like {{"dropout": 0.2}}, not {self.options!r}.')
        given = {name: value for name in _PARAMETERS if (value := getattr(self, name)) is not None}
        return {**(self.options or {}), **given}

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return checks.whole(self.random_state, "random_state", 0)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _examples(
        self, X: Any, y: Any, sample_weight: Any, fresh: bool, declared: Any = None
    ) -> tuple[Batch, Numbers | None]:
        """The rows that count, and their weights. With `fresh` they define the columns anew."""
        if fresh and hasattr(self, "model_"):
            del self.model_  # so that a failure leaves no model of other columns
        table = arrays.as_table(X)
        validate_data(self, table, y, reset=fresh, skip_check_array=True)
        if y is None:
            raise DataError("partial_fit requires y to be passed, but the target y is None.")
        answers = y.toarray() if sparse.issparse(y) else y
        answers = check_array(answers, dtype=None, ensure_2d=False, input_name="y")
        check_consistent_length(table, answers)
        answers = answers.reshape(len(answers), -1)
        if fresh:
            classes, dataset = self._learn_targets(answers, declared), arrays.surveyed(table)
            self._layout: Layout = arrays.with_targets(dataset.layout, y, classes)
            is_plain = self.n_features_in_ in self._layout.number_positions and not (
                hasattr(self, "feature_names_in_") or len(self._layout.inputs) < table.shape[1]
            )
            self._plain_shape = table.shape[1:] if is_plain else None
            self.n_outputs_, self._seen_rows, self._seen_weight = len(classes), 0, 0.0
        elif answers.shape[1] != self.n_outputs_:
            raise DataError(f"y has {answers.shape[1]} columns, but had {self.n_outputs_} before.")
        raw = dataset.values if fresh else arrays.values_of(table, self._layout)
        batch = Batch(raw, self._truth(answers), np.arange(1, len(raw) + 1))
        weights = self._weights(batch, sample_weight)
        if weights is not None:
            batch, weights = batch.select(weights > 0), weights[weights > 0]
        self._seen_rows += len(batch)
        self._seen_weight += len(batch) if weights is None else float(weights.sum())
        return batch, weights

    def _weights(self, batch: Batch, sample_weight: Any) -> Numbers | None:
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight)
            if sample_weight.ndim == 0:
                sample_weight = np.full(len(batch), sample_weight)
        by_class = getattr(self, "class_weight", None)
        targets_only = TableEncoder(self._layout, [], [(0.0, 1.0)] * self.n_outputs_)
        return weights_of(targets_only, batch, by_class, sample_weight)

    def _outputs(self, X: Any) -> Floats2:
        # scikit-learn's validation takes longer than the whole answer for one row.
        if not (
            type(X) is np.ndarray
            and "model_" in vars(self)
            and X.shape[1:] == self._plain_shape
            and X.dtype.kind in "fiu"
            and len(X)
            and np.isfinite(X).all()
        ):
            check_is_fitted(self)
            X = arrays.as_table(X)
            validate_data(self, X, reset=False, skip_check_array=True)
            X = arrays.values_of(X, self._layout)
        return self.model_.outputs(X.astype(np.float64, copy=False))[1]


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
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

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class: (rows,), or (rows, targets)."""
        outputs = self._outputs(X)
        if self.n_outputs_ == 1:
            return self._classes[0].take(outputs.argmax(axis=1))  # type: ignore[no-any-return]
        spans = zip(self._classes, self.model_.encoder.spans, strict=True)
        return np.column_stack([each[outputs[:, span].argmax(axis=1)] for each, span in spans])

    def predict_proba(self, X: Any) -> Any:
        """(rows, classes) or (rows, labels); for several targets, a list of (rows, classes)."""
        outputs = self._outputs(X).astype(np.float64)
        parts = (
            [outputs]
            if self.n_outputs_ == 1
            else [outputs[:, s] for s in self.model_.encoder.spans]
        )
        # scikit-learn's scores want sums of 1 to the precision of a float64.
        parts = [part / part.sum(axis=1, keepdims=True) for part in parts]
        if self._is_multilabel:
            return np.column_stack([part[:, 1] for part in parts])
        return parts[0] if self.n_outputs_ == 1 else parts

    def predict_log_proba(self, X: Any) -> Any:
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            if isinstance(probabilities, list):
                return [np.log(each) for each in probabilities]
            return np.log(probabilities)


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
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
        outputs = self._outputs(X)
        answers = decoded(self.model_.encoder, outputs)
        return answers[0] if len(answers) == 1 else np.column_stack(answers)
