"""The nets that a recipe describes, and the ensemble that joins them into one brain."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.brain.wiring import MOST_NEURONS, MOST_WEIGHTS
from wirebrain.errors import OptionError
from wirebrain.messages import option
from wirebrain.model.heads import Temperature
from wirebrain.model.kinds.base import GATE, Encoder
from wirebrain.model.recipe import Recipe

INPUT, ENSEMBLE = "in", "ensemble"
FIRST_BIAS = 0.01  # keeps a ReLU alive when all its inputs are zero


def head_names(encoder: Encoder) -> list[str]:
    """The output layer of each target. A target learnt later never renames an earlier one's."""
    return ["out", *(f"out{number}" for number in range(2, len(encoder.targets) + 1))]


def _add_heads(brain: Brain, encoder: Encoder, *, bias: bool) -> list[Layer]:
    return [
        brain.output(name, target.neurons, target.activation, bias)
        for name, target in zip(head_names(encoder), encoder.targets, strict=True)
    ]


def new_net(encoder: Encoder, recipe: Recipe, seed: int) -> Brain:
    brain = Brain(seed=seed)
    *wide, source = encoder.add_inputs(brain, INPUT)
    last, firsts = encoder.add_body(brain, source, recipe), list[Layer]()
    for number, size in enumerate(recipe.layers, 1):
        brain.connect(last, last := brain.hidden(f"hidden{number}", size, recipe.activation))
        last.biases, firsts = FIRST_BIAS, firsts or [last]
    for head in (heads := _add_heads(brain, encoder, bias=True)):
        brain.connect(last, head).weights *= 0.2  # a net starts by answering "no idea"
    for layer, target in product(wide, firsts or heads):
        brain.connect(layer, target, 0)  # so an input that training never meets says nothing
    return brain


def finished(
    net: Brain, encoder: Encoder, recipe: Recipe, temperatures: Sequence[Temperature]
) -> Brain:
    """A plain copy of a trained net, with its gates and temperatures folded into the weights."""
    brain = new_net(encoder, replace(recipe, l1=0), net.seed)
    connections = net.connections
    gates = np.asarray(connections.pop(0).weights)[:, None] if GATE in net else np.float32(1)
    by_layer = dict(zip(head_names(encoder), temperatures, strict=False))
    for old, new in zip(connections, brain.connections, strict=True):
        factor, offsets = by_layer.get(new.target.path, Temperature())
        new.weights = old.weights * (gates if old.source.path == GATE else 1) * factor
        new.target.biases = old.target.biases * factor + offsets
    return brain


def ensemble_of(nets: Sequence[Brain], encoder: Encoder, seed: int) -> Brain:
    """One brain whose frozen output layers average the nets' sums."""
    if len(nets) == 1:
        return nets[0]
    brain = Brain(seed=seed)
    sources = encoder.add_inputs(brain, INPUT)
    stacks = [
        brain.graft(net, f"{ENSEMBLE}/net{number}", sources, frozen=False)
        for number, net in enumerate(nets, 1)
    ]
    for head in _add_heads(brain, encoder, bias=False):
        head.frozen, each = True, np.arange(len(head))
        for stack in stacks:
            stack[head.path].activation = "linear"
            brain.connect(stack[head.path], head, 1 / len(nets), pairs=(each, each))
    return brain


def check_size(encoder: Encoder, recipe: Recipe) -> None:
    """The nets are joined only after training, which is too late to find that they cannot be."""
    if recipe.ensemble == 1:
        return
    net = new_net(encoder, replace(recipe, l1=0), 0)
    outputs = sum(map(len, net.outputs))
    thinking = sum(map(len, net.layers)) - encoder.width
    for what, count, most in (
        ("weights", (len(net.weights) + outputs) * recipe.ensemble, MOST_WEIGHTS),
        ("neurons", thinking * recipe.ensemble + encoder.width + outputs, MOST_NEURONS),
    ):
        if count > most:
            raise OptionError(
                f"These {recipe.ensemble} nets would have {count:,} {what}, and a model can hold "
                f"{most:,}. Use fewer inputs, or less of "
                + option("ensemble")
                + " or "
                + option("layers")
                + "."
            )
