"""The nets that a recipe describes, and the ensemble that joins them into one brain."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.data.encoders import Encoder, PictureEncoder
from wirebrain.model.recipe import Recipe, filter_size

INPUT, GATE, ENSEMBLE = "in", "gate", "ensemble"
FIRST_BIAS = 0.01  # keeps a ReLU alive when all its inputs are zero


def head_names(encoder: Encoder) -> list[str]:
    """The output layer of each target. A target learnt later never renames an earlier one's."""
    return ["out", *(f"out{number}" for number in range(2, len(encoder.targets) + 1))]


def _add_input(brain: Brain, encoder: Encoder) -> Layer:
    if isinstance(encoder, PictureEncoder):
        return brain.input(INPUT, shape=encoder.preparation.shape)
    return brain.input(INPUT, encoder.width)


def _add_heads(brain: Brain, encoder: Encoder, *, bias: bool) -> list[Layer]:
    return [
        brain.output(name, target.classes or 1, "softmax" if target.classes else "linear", bias)
        for name, target in zip(head_names(encoder), encoder.targets, strict=True)
    ]


def new_net(encoder: Encoder, recipe: Recipe, seed: int) -> Brain:
    """With `l1`, each input passes a gate: one weight, which the penalty can close."""
    brain = Brain(seed=seed)
    last = _add_input(brain, encoder)
    if recipe.l1 and not last.shape:
        each, gate = np.arange(len(last)), brain.hidden(GATE, len(last), "linear", bias=False)
        brain.connect(last, last := gate, 1, pairs=(each, each))
    for number, filters in enumerate(recipe.filters if last.shape else (), 1):
        size = filter_size(number - 1)
        pools = min((last.shape or (0,))[:2]) >= 4
        # A rising activation gives the same after pooling, on a quarter of the neurons.
        activation = "linear" if pools else recipe.activation
        last = brain.convolution(f"filters{number}", last, filters, size, activation=activation)
        if pools:
            last = brain.pooling(f"pool{number}", last, activation=recipe.activation)
    for number, size in enumerate(recipe.layers, 1):
        brain.connect(last, last := brain.hidden(f"hidden{number}", size, recipe.activation))
        last.biases = FIRST_BIAS
    for head in _add_heads(brain, encoder, bias=True):
        brain.connect(last, head).weights *= 0.2  # a net starts by answering "no idea"
    return brain


def finished(net: Brain, encoder: Encoder, recipe: Recipe, sharpness: Sequence[float]) -> Brain:
    """A plain copy of a trained net, with its gates and its sharpness folded into the weights."""
    brain = new_net(encoder, replace(recipe, l1=0), net.seed)
    connections = net.connections
    gates = np.asarray(connections.pop(0).weights)[:, None] if GATE in net else np.float32(1)
    factors = dict(zip(head_names(encoder), sharpness, strict=False))
    for old, new in zip(connections, brain.connections, strict=True):
        factor = np.float32(factors.get(new.target.path, 1))
        new.weights = old.weights * (gates if old.source.path == GATE else 1) * factor
        new.target.biases = old.target.biases * factor
    return brain


def ensemble_of(nets: Sequence[Brain], encoder: Encoder, seed: int) -> Brain:
    """One brain whose frozen output layers average the nets' sums."""
    if len(nets) == 1:
        return nets[0]
    brain = Brain(seed=seed)
    source = _add_input(brain, encoder)
    stacks = [
        brain.graft(net, f"{ENSEMBLE}/net{number}", source, frozen=False)
        for number, net in enumerate(nets, 1)
    ]
    for head in _add_heads(brain, encoder, bias=False):
        head.frozen, each = True, np.arange(len(head))
        for stack in stacks:
            stack[head.path].activation = "linear"
            brain.connect(stack[head.path], head, 1 / len(nets), pairs=(each, each))
    return brain


def grow(brain: Brain, encoder: Encoder) -> None:
    """Give a net or an ensemble the inputs, classes and targets that its encoder has gained.

    New weights start at zero, so it answers as before until it learns.
    """
    if more := encoder.width - brain.plan.inputs:
        brain.inputs[-1].grow(more)
    first = brain.outputs[0]
    # Each net's outputs, with the layer that they read. A lone net's are the brain's own.
    members = [c.source for c in brain.connections if c.target == first and c.kind == "pairs"]
    feeders = {c.target: c.source for c in brain.connections if c.kind == "dense"}
    for name, target in zip(head_names(encoder), encoder.targets, strict=True):
        known = len(brain[name]) if name in brain else 0
        if known == target.width:
            continue
        if known:
            brain[name].grow(list(target.classes[known:]))
        else:
            brain.output(name, target.classes, "softmax", bias=not members).frozen = bool(members)
        if not members and not known:
            brain.connect(feeders[first], name, 0)
        each, paths = np.arange(known, target.width), [name]
        for member in members:
            paths.append(path := f"{member.path.rpartition('/')[0]}/{name}")
            if known:
                brain[path].grow(list(target.classes[known:]))
            else:
                brain.connect(feeders[member], brain.hidden(path, target.classes, "linear"), 0)
            brain.connect(path, name, 1 / len(members), pairs=(each, each))
        for connection in brain.connections:
            if connection.kind == "dense" and connection.target.path in paths:
                connection.weights[:, known:] = 0
