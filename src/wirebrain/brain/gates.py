"""Gated memory, made of ordinary layers and product neurons. The equations are PyTorch's.

The layers that only add or multiply, neuron by neuron, are frozen, so their weights stay 1.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from wirebrain.engine.arrays import Floats
from wirebrain.errors import WiringError

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain
    from wirebrain.brain.views.layers import Layer

LONGEST_MEMORY = 100  # thoughts; cells start out forgetting at all speeds up to this


def join(
    brain: "Brain", source: "Layer", target: "Layer", weight: float = 1, delay: bool = False
) -> None:
    """Each neuron to the one at its own position."""
    if len(source) != len(target):
        raise WiringError(
            f'"{source.path}" has {len(source):,} neurons and "{target.path}" {len(target):,}. '
            "Layers that are multiplied must be of one size."
        )
    each = np.arange(len(target))
    brain.connect(source, target, weight, delay, pairs=(each, each))


@contextmanager
def whole_or_not_at_all(brain: "Brain", path: str) -> Iterator[None]:
    """Remove what was made under the new `path`, if making the rest of it fails."""
    brain._wiring.check_new_path(path)
    try:
        yield
    except Exception:
        if path in brain:
            brain.remove(path)
        raise


class _Stack:
    def __init__(self, brain: "Brain", path: str, source: "Layer", cells: int) -> None:
        self.brain, self.path, self.source, self.cells = brain, path, source, cells

    def learning(self, name: str, activation: str, *, reads_source: bool = True) -> "Layer":
        layer = self.brain.hidden(f"{self.path}/{name}", self.cells, activation)
        if reads_source:
            self.brain.connect(self.source, layer)
        return layer

    def sum(self, name: str, *terms: "Layer", activation: str = "linear") -> "Layer":
        layer = self.brain.hidden(f"{self.path}/{name}", self.cells, activation, bias=False)
        for each in terms:
            join(self.brain, each, layer)
        layer.frozen = True
        return layer

    def product(self, name: str, *factors: "Layer") -> "Layer":
        return self.brain.product(f"{self.path}/{name}", *factors)

    def loop(self, answer: "Layer", *readers: "Layer") -> None:
        for each in readers:
            self.brain.connect(answer, each, delay=True).weights *= 0.5

    def keeping_biases(self) -> Floats:
        """Chrono initialisation: a gate with the bias log(t) holds a value for about t thoughts."""
        return np.linspace(0, np.log(LONGEST_MEMORY), self.cells + 2, dtype=np.float32)[1:-1]


def add_gru(brain: "Brain", path: str, source: "Layer", cells: int) -> "Layer":
    stack = _Stack(brain, path, source, cells)
    reset, update = stack.learning("reset", "sigmoid"), stack.learning("update", "sigmoid")
    seen = stack.learning("seen", "linear")
    recalled = stack.learning("recalled", "linear", reads_source=False)
    candidate = stack.sum(
        "candidate", seen, stack.product("admitted", reset, recalled), activation="tanh"
    )
    join(brain, candidate, gap := stack.sum("gap"), -1)
    out = stack.sum("out", candidate, stack.product("kept", update, gap))
    join(brain, out, gap, delay=True)
    stack.loop(out, reset, update, recalled)
    update.biases = stack.keeping_biases()
    return out


def add_lstm(brain: "Brain", path: str, source: "Layer", cells: int) -> "Layer":
    stack = _Stack(brain, path, source, cells)
    let_in, forget, candidate, let_out = (
        stack.learning(name, "tanh" if name == "candidate" else "sigmoid")
        for name in ("input", "forget", "candidate", "output")
    )
    kept = stack.product("kept", forget)
    cell = stack.sum("cell", stack.product("added", let_in, candidate), kept)
    join(brain, cell, kept, delay=True)
    out = stack.product("out", let_out, stack.sum("squashed", cell, activation="tanh"))
    stack.loop(out, let_in, forget, candidate, let_out)
    forget.biases, let_in.biases = stack.keeping_biases(), -stack.keeping_biases()
    return out
