"""What both estimators share: checking `X` and `y`, fitting, and learning in batches."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from wirebrain.brain import checks
from wirebrain.data.tables import Layout
from wirebrain.engine.arrays import Doubles2
from wirebrain.errors import DataError, OptionError
from wirebrain.messages import warn
from wirebrain.model.answering import explanation_columns
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.estimators import arrays
from wirebrain.model.fit.ensemble import settings_of
from wirebrain.model.fit.nets import ensemble_of, new_net
from wirebrain.model.fit.weights import remembered_weights, weights_of
from wirebrain.model.kinds.table import TableData, TableEncoder
from wirebrain.model.model import Model
from wirebrain.model.options import FITTING, RECIPE, SCORING, among, checked
from wirebrain.model.summary import Summary
from wirebrain.model.training import Interrupted, train

STEADY_RATE = 0.3  # of the recipe's peak: `partial_fit` has no end at which to slow down


class Estimator(MultiOutputMixin, BaseEstimator):  # type: ignore[misc]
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
        options: dict[str, Any] = {"score": False, "seed": self._seed(), "row_weights": weights}
        data = TableData.of(batch, self._layout).without_slips()
        for notice in data.notices:
            warn(notice)
        try:
            self.model_ = train(data, **options | self._options())
        except Interrupted as interruption:
            self.model_ = interruption.model
            raise
        assert self.model_.summary
        by_class = getattr(self, "class_weight", self._options().get("class_weights"))
        self.model_.summary.class_weights = remembered_weights(data.targets, batch.truth, by_class)
        return self

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, declared: Any = None) -> Self:
        fresh = not hasattr(self, "model_")
        batch, weights = self._examples(X, y, sample_weight, fresh, declared)
        options = self._options()
        changes = among(options, RECIPE)
        if fresh:
            self.model_ = self._untrained(batch, changes)
        brain, summary = self.model_.brain, self.model_.summary
        assert summary
        recipe = summary.recipe.changed(**changes)
        rate = recipe.learning_rate * (1 if "learning_rate" in changes else STEADY_RATE)
        steady = {"epochs": 1, "schedule": "constant", "learning_rate": rate, "is_resumable": True}
        settings = settings_of(recipe, brain, threads=options.get("threads"), **steady)
        encoder = self.model_.encoder
        if summary.loss:  # after `fit`, whose ranges and trends must make room for these rows
            encoder = encoder.adapted(batch, self.model_.predictor().answers(batch.raw))
            self.model_ = Model(brain, encoder, summary)
        inputs = encoder.training_inputs(batch.raw, np.arange(len(batch)), recipe, brain.seed)
        # Weights count against those of all rows so far, so that a heavy row is heavy on its own.
        usual = self._seen_weight / self._seen_rows
        with brain.session(
            inputs, encoder.wanted(batch.truth, batch.raw), settings, weights, usual
        ) as session:
            while session.step():
                pass
        summary.rows += len(batch)
        return self

    def _untrained(self, batch: Batch, changes: dict[str, Any]) -> Model:
        # An ensemble trained as one net gains little, and the gates of l1 need an end to training.
        recipe = TableData.of(batch, self._layout).recipe(**{"ensemble": 1, "l1": 0} | changes)
        encoder, seed = arrays.stream_encoder(self._layout, batch, recipe.bins), self._seed()
        nets = [new_net(encoder, recipe, seed + number) for number in range(recipe.ensemble)]
        return Model(ensemble_of(nets, encoder, seed), encoder, Summary(0, seed, recipe))

    def _options(self) -> dict[str, Any]:
        if not isinstance(self.options, Mapping | None):
            raise OptionError(f'options must be like {{"dropout": 0.2}}, not {self.options!r}.')
        known, owner = RECIPE | FITTING | SCORING, type(self).__name__
        own = checked(among(vars(self), RECIPE), known, owner)
        return checked(self.options or {}, known, owner) | own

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
        given = {"class_weights": getattr(self, "class_weight", None), "row_weights": sample_weight}
        return weights_of(TableData.of(batch, self._layout), given)

    def _rows(self, X: Any) -> Doubles2:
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
        raw: Doubles2 = X.astype(np.float64, copy=False)
        encoder = self.model_.encoder
        assert isinstance(encoder, TableEncoder)
        if self._seen_rows >= arrays.TELLING_ROWS:
            for notice in encoder.far_values(raw, range(1, len(raw) + 1), set(), arrays.FAR_SHARE):
                warn(notice)
        return raw

    def _answers(self, X: Any) -> list[Numbers]:
        raw = self._rows(X)
        return self.model_.predictor().answers(raw)

    def explain(self, X: Any, target: str | None = None) -> Any:
        """A DataFrame of what each column adds to each answer, as `Model.explain` gives it."""
        import pandas as pd

        raw = self._rows(X)
        batch = Batch(raw, np.empty((len(raw), 0)), np.arange(len(raw)))
        columns = explanation_columns(self.model_.predictor(), batch, {}, target)
        return pd.DataFrame(columns, getattr(X, "index", None) if hasattr(X, "iloc") else None)
