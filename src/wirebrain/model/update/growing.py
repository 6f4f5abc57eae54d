"""Making room in a brain for what its encoder has newly met."""

import numpy as np

from wirebrain.brain import Brain
from wirebrain.model.fit.nets import head_names
from wirebrain.model.kinds import Encoder
from wirebrain.model.kinds.base import WIDE


def grow(brain: Brain, encoder: Encoder, new_bias: float) -> None:
    """Give a net or an ensemble the inputs, classes and targets that its encoder has gained.

    New weights start at zero. With a low `new_bias` for new classes, it answers as before.
    """
    if more := encoder.width - brain.plan.inputs:
        brain.inputs[-1].grow(more)
    first = brain.outputs[0]
    # Each net's outputs, with the layer that they read. A lone net's are the brain's own.
    paired = (c.source for c in brain.connections if c.target == first and c.kind == "pairs")
    members = list(dict.fromkeys(paired))  # each class learnt later has a connection of its own
    dense = [c for c in brain.connections if c.kind == "dense"]
    feeders = {c.target: c.source for c in dense if c.source.path != WIDE}
    for name, target in zip(head_names(encoder), encoder.targets, strict=True):
        known = len(brain[name]) if name in brain else 0
        if known == target.width:
            continue
        if known:
            brain[name].grow(list(target.classes[known:]))
        else:
            brain.output(name, target.neurons, target.activation, bias=not members).frozen = bool(
                members
            )
        if not members and not known:
            brain.connect(feeders[first], name, 0)
        each, paths = np.arange(known, target.width), [name]
        for member in members:
            paths.append(path := f"{member.path.rpartition('/')[0]}/{name}")
            if known:
                brain[path].grow(list(target.classes[known:]))
            else:
                brain.connect(feeders[member], brain.hidden(path, target.neurons, "linear"), 0)
            brain.connect(path, name, 1 / len(members), pairs=(each, each))
        for connection in brain.connections:
            if connection.kind == "dense" and connection.target.path in paths:
                connection.weights[:, known:] = 0
                if connection.target.has_bias:  # of a new label, the second class is "yes"
                    biases = connection.target.biases.copy()
                    biases[known or 1 :] = new_bias
                    connection.target.biases = biases
