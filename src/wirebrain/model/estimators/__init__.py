"""`wb.Classifier` and `wb.Regressor`: the recipe of `wb.train` as scikit-learn estimators."""

from wirebrain.model.estimators.classifier import Classifier
from wirebrain.model.estimators.regressor import Regressor

__all__ = ["Classifier", "Regressor"]
