"""Brains: their wiring, the views that edit it, and the ways in which they think and learn."""

from wirebrain.brain.brain import Brain
from wirebrain.brain.learn.settings import History, LayerSettings, Progress
from wirebrain.brain.views.connections import Connection
from wirebrain.brain.views.layers import Group, Layer
from wirebrain.brain.views.neurons import Dendrite, Neuron

__all__ = [
    "Brain",
    "Connection",
    "Dendrite",
    "Group",
    "History",
    "Layer",
    "LayerSettings",
    "Neuron",
    "Progress",
]
