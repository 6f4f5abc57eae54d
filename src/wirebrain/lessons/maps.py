"""What every neuron of a layered brain answers, for many rows or all over a plane."""

import numpy as np

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Floats2, Floats3


def layer_values(brain: Brain, rows: Floats2) -> dict[str, Floats2]:
    """(rows, neurons) by path, for a brain whose layers are joined all to all, without loops."""
    # `run` reports outputs alone, so in this twin every thinking layer is an output.
    twin = Brain()
    for layer in brain.layers:
        if layer.role == "input":
            twin.input(layer.path, len(layer))
        else:
            made = twin.output(layer.path, len(layer), layer.activation, layer.has_bias)
            made.biases = layer.biases
    for each in brain.connections:
        twin.connect(each.source.path, each.target.path, each.weights)
    layers = twin.inputs + twin.outputs
    ends = np.cumsum([len(layer) for layer in layers])[:-1]
    parts = np.split(np.hstack([rows, twin.run(rows)]), ends, axis=1)
    return {layer.path: part for layer, part in zip(layers, parts, strict=True)}


def plane(span: tuple[float, float], cells: int) -> Floats2:
    """The middles of a square's cells as rows of (x, y), from the top left."""
    axis = span[0] + (np.arange(cells) + 0.5) * (span[1] - span[0]) / cells
    return np.dstack(np.meshgrid(axis, axis[::-1])).reshape(-1, 2).astype(np.float32)


def neuron_maps(brain: Brain, span: tuple[float, float], cells: int) -> dict[str, Floats3]:
    """(neurons, y, x) by path, for two inputs. Each map runs from -1 to 1, with "no" below 0."""
    maps = {}
    for path, values in layer_values(brain, plane(span, cells)).items():
        if brain[path].activation in ("step", "sigmoid"):
            values = 2 * values - 1
        maps[path] = (values / np.maximum(abs(values).max(axis=0), 1)).T.reshape(-1, cells, cells)
    return maps
