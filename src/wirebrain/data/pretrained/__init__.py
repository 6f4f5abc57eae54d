"""The pretrained network that turns a photograph into features."""

from wirebrain.data.pretrained.fetching import UnavailableError, obtain
from wirebrain.data.pretrained.network import FEATURES, Network

__all__ = ["FEATURES", "Network", "UnavailableError", "obtain"]
