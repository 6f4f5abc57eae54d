"""Small neural networks that you wire neuron by neuron, teach by example, watch and ship."""

import importlib
from typing import TYPE_CHECKING, Any

from wirebrain.errors import WirebrainError, WirebrainWarning

if TYPE_CHECKING:
    from wirebrain.brain import Brain, Connection, Dendrite, Layer, LayerSettings, Neuron
    from wirebrain.formats import load, save
    from wirebrain.model.estimators import Classifier, Regressor
    from wirebrain.model.model import Model
    from wirebrain.model.training import train

__version__ = "0.1.0"
__all__ = [
    "Brain",
    "Classifier",
    "Connection",
    "Dendrite",
    "Layer",
    "LayerSettings",
    "Model",
    "Neuron",
    "Regressor",
    "WirebrainError",
    "WirebrainWarning",
    "load",
    "save",
    "train",
]

# Names are imported on first use, so that importing the package loads no heavy library.
_HOMES = {
    "Classifier": "model.estimators",
    "Regressor": "model.estimators",
    "Model": "model.model",
    "train": "model.training",
    "load": "formats",
    "save": "formats",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'wirebrain' has no attribute {name!r}")
        home = importlib.import_module(f"wirebrain.{_HOMES.get(name, 'brain')}")
        return globals().setdefault(name, getattr(home, name))

    def __dir__() -> list[str]:
        return __all__
