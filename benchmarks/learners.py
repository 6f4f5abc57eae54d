"""The entrants of the accuracy benchmark, each with its default settings.

An entrant trains on inputs and answers, and returns the function that predicts. Peers are
imported on use, so that Wirebrain can be scored without them.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import wirebrain as wb
from benchmarks.datasets import PICTURE_SIDE, TARGET, Dataset

Predict = Callable[[pd.DataFrame], ArrayLike]


class Learner(NamedTuple):
    package: str
    fit: Callable[[Dataset, pd.DataFrame, pd.Series, int], Predict]
    takes_pictures: bool = False


def text_columns(inputs: pd.DataFrame) -> list[str]:
    return list(inputs.select_dtypes(exclude="number"))


def with_categories(inputs: pd.DataFrame) -> pd.DataFrame:
    return inputs.astype(dict.fromkeys(text_columns(inputs), "category"))


def as_pictures(pixels: pd.DataFrame) -> list[np.ndarray]:
    return list(pixels.to_numpy().reshape(-1, PICTURE_SIDE, PICTURE_SIDE))


def ignore(notice: object) -> None:
    """Notices about the data would break up the table."""


def fit_wirebrain(dataset: Dataset, inputs: pd.DataFrame, answers: pd.Series, seed: int) -> Predict:
    if dataset.is_pictures:
        classes = {label: as_pictures(pixels) for label, pixels in inputs.groupby(answers)}
        model = wb.train(classes, seed=seed, notify=ignore)
        return lambda rows: model.predict(as_pictures(rows), notify=ignore)["prediction"]
    model = wb.train(
        inputs.join(answers), target=TARGET, task=dataset.task, seed=seed, notify=ignore
    )
    return lambda rows: model.predict(rows, notify=ignore)["prediction"]


def fit_catboost(dataset: Dataset, inputs: pd.DataFrame, answers: pd.Series, seed: int) -> Predict:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if dataset.task == "classify" else CatBoostRegressor
    model = kind(random_seed=seed, verbose=False, allow_writing_files=False)
    gaps = dict.fromkeys(text_columns(inputs), "missing")  # it refuses NaN as a category
    model.fit(inputs.fillna(gaps), answers, cat_features=list(gaps))
    return lambda rows: model.predict(rows.fillna(gaps)).ravel()


def fit_lightgbm(dataset: Dataset, inputs: pd.DataFrame, answers: pd.Series, seed: int) -> Predict:
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMClassifier if dataset.task == "classify" else LGBMRegressor
    model = kind(random_state=seed, verbose=-1).fit(with_categories(inputs), answers)
    return lambda rows: model.predict(with_categories(rows))


def fit_boosting(dataset: Dataset, inputs: pd.DataFrame, answers: pd.Series, seed: int) -> Predict:
    classify = dataset.task == "classify"
    kind = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    model = kind(random_state=seed).fit(with_categories(inputs), answers)
    return lambda rows: model.predict(with_categories(rows))


def fit_mlp(dataset: Dataset, inputs: pd.DataFrame, answers: pd.Series, seed: int) -> Predict:
    if dataset.is_pictures:
        encoder = FunctionTransformer(lambda pixels: pixels / 255)
    else:
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), text_columns(inputs)),
            remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
        )
    if dataset.task == "classify":
        net = MLPClassifier(random_state=seed)
    else:
        net = TransformedTargetRegressor(
            MLPRegressor(random_state=seed), transformer=StandardScaler()
        )
    # Its default of 200 epochs often ends before it converges.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = make_pipeline(encoder, net).fit(inputs, answers)
    return lambda rows: model.predict(rows)


OURS = "Wirebrain"
LEARNERS = {
    OURS: Learner("wirebrain", fit_wirebrain, takes_pictures=True),
    "CatBoost": Learner("catboost", fit_catboost),
    "LightGBM": Learner("lightgbm", fit_lightgbm),
    "HistGradientBoosting": Learner("scikit-learn", fit_boosting),
    "MLP": Learner("scikit-learn", fit_mlp, takes_pictures=True),
}
