"""Brains to start from, each with examples to train it on."""

import secrets
from collections.abc import Callable

from wirebrain.brain import Brain

Starter = tuple[Brain, str]


def _xor() -> Starter:
    brain = Brain.layered([["a", "b"], 4, 1], "tanh", "sigmoid")
    brain.notes = (
        "Hold Train until this brain answers 1 when just one input is 1. Then change it: drag from "
        "one neuron to another to connect them, and click any part to edit it."
    )
    return brain, "0 0 -> 0\n0 1 -> 1\n1 0 -> 1\n1 1 -> 0"


def _echo() -> Starter:
    brain = Brain(
        notes="The dashed dendrites are delayed: they read the thought before. Think once, set "
        "the input to 0 and press play. The kick goes round and round the loop."
    )
    kick, ring = brain.input("in", ["kick"]), brain.hidden("ring", 2, bias=False)
    brain.connect(kick, ring[0], weights=1)
    brain.connect(ring, ring, weights=[[1.1, 0.6], [-0.6, 1.1]])
    brain.connect(ring[1], brain.output("out", ["wave"]), weights=1.5)
    return brain, ""


def _latch() -> Starter:
    brain = Brain(
        notes='Product neurons make a gate. Set "write" to 1 and press Think: the memory takes the '
        'value. Then set "write" to 0, change the value and think again: it holds the old one.'
    )
    value, write = brain.input("in", ["value", "write"])
    gates = brain.hidden("gates", ["open", "shut"], "sigmoid")
    brain.connect(write, gates, weights=[20, -20])
    gates.biases = [-10, 10]
    products = brain.hidden("products", ["new", "old"], "linear", bias=False)
    products.multiplies = True
    memory = brain.output("out", ["memory"], "linear", bias=False)
    brain.connect(gates, products, pairs=([0, 1], [0, 1]))
    brain.connect(value, products["new"])
    brain.connect(products, memory, weights=1)
    brain.connect(memory[0], products["old"])
    return brain, ""


def _reader() -> Starter:
    brain = Brain(
        notes="Large layers fold into blocks. Click one, and pick a neuron by its number."
    )
    grid, hidden = brain.input("pixels", shape=(28, 28)), brain.hidden("hidden", 128, "relu")
    brain.connect(grid, hidden)
    brain.connect(hidden, brain.output("digits", list("0123456789"), "softmax"))
    return brain, ""


STARTERS: dict[str, Callable[[], Starter]] = {
    "XOR, untrained": _xor,
    "A loop that swings": _echo,
    "A gate that holds a value": _latch,
    "784-128-10": _reader,
    "Empty": lambda: (Brain(seed=secrets.randbits(20)), ""),
    "Empty, with buffered timing": lambda: (Brain("buffered", secrets.randbits(20)), ""),
}
