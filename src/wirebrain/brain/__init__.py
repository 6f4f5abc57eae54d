"""Brains: their wiring, the views that edit it, and the ways in which they think and learn."""

from wirebrain.brain.brain import Brain
from wirebrain.brain.connections import Connection
from wirebrain.brain.layers import Group, Layer
from wirebrain.brain.neurons import Dendrite, Neuron
from wirebrain.brain.settings import History, LayerSettings, Progress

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
