"""Searching for a recipe that suits the data better than the defaults."""

from wirebrain.model.tuning.tuner import Tuning, tune

__all__ = ["Tuning", "tune"]
