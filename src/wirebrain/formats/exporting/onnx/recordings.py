"""Raw samples to a filter bank's inputs, as `resampled` and `standardised` make them."""

import numpy as np

from wirebrain.formats.exporting.onnx.graph import Graph
from wirebrain.model.kinds.inputs import SeriesInputs


def add_series(graph: Graph, inputs: SeriesInputs, samples: str) -> str:
    """`samples` is (rows, steps, channels)."""
    steps = graph.cast(graph("Gather", graph("Shape", samples), np.int64(1)), np.float32)
    last = graph("Sub", steps, 1)
    places = graph("Mul", np.linspace(0, 1, inputs.length, dtype=np.float32)[:, None], last)
    # These are (rows, length, steps, channels), before the steps are reduced.
    numbers = graph("Unsqueeze", graph("Range", 0, steps, 1), np.array([1], np.int64))
    is_known = graph("Unsqueeze", graph("Not", graph("IsNaN", samples)), np.array([1], np.int64))
    is_later = graph("Greater", numbers, graph("Unsqueeze", places, np.array([2], np.int64)))

    def nearest(reduce: str, is_on_side: str, none: float | str) -> str:
        chosen = graph("Where", graph("And", is_known, is_on_side), numbers, none)
        return graph(reduce, chosen, axes=[2], keepdims=0)

    low, high = (
        nearest("ReduceMax", graph("Not", is_later), -1),
        nearest("ReduceMin", is_later, steps),
    )
    low = graph("Where", graph("Less", low, 0), high, low)
    high = graph("Where", graph("Less", high, steps), high, low)
    start, end = (
        graph("GatherElements", samples, graph.cast(graph("Min", each, last), np.int64), axis=1)
        for each in (low, high)
    )
    share = graph("Div", graph("Sub", places, low), graph("Max", graph("Sub", high, low), 1))
    values = graph("Add", start, graph("Mul", graph("Sub", end, start), share))
    scaled = graph(
        "Mul", graph("Sub", values, np.float32(inputs.centres)), np.float32(inputs.scales)
    )
    return graph.reshape(
        graph("Where", graph("IsNaN", scaled), 0, scaled), inputs.length * len(inputs.channels)
    )
