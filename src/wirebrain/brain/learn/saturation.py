"""Noticing inputs so large that the neurons which read them are stuck, and cannot learn."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from wirebrain.brain.learn.examples import Examples, Feed
from wirebrain.errors import WirebrainWarning

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain

SAMPLE_ROWS = 24
LARGE_INPUT, STUCK_SUM, MOST_STUCK = 10, 6, 0.7
_BOUNDED = {"tanh", "sigmoid", "stepwise_tanh", "stepwise_sigmoid", "hard_tanh", "ramp"}
_BOUNDED |= {"gaussian", "symmetric_gaussian"}


def warn_of_saturation(brain: "Brain", examples: Examples) -> None:
    if isinstance(examples.inputs, Feed):
        return
    rows = examples.inputs[:: examples.rows // SAMPLE_ROWS + 1, -1]
    if abs(rows).max(initial=0) < LARGE_INPUT:
        return
    twin = brain.copy()  # thinking would change the brain's state
    layers = [each for each in twin.layers if each.activation in _BOUNDED]
    if not layers:
        return
    stuck = np.zeros(len(layers))
    for row in rows:
        twin.think(row)
        stuck += [np.mean(abs(layer.sums) > STUCK_SUM) / len(rows) for layer in layers]
    if stuck.max() > MOST_STUCK:
        layer = layers[int(stuck.argmax())]
        warnings.warn(
            f"Inputs from {rows.min():,.6g} to {rows.max():,.6g} saturate the {layer.activation} "
            f'neurons of "{layer.path}": they are stuck at their limits, and will hardly learn. '
            "Scale each input to about -1 to 1, as with (X - X.mean(0)) / X.std(0), or use "
            "wb.train, which does that itself.",
            WirebrainWarning,
            stacklevel=3,
        )
