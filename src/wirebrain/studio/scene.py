"""A brain as the network widget draws it, and the widget's ids as parts of the brain.

The id of a neuron is "3:path", that of a layer ":path", and that of a stack or cluster "/path".
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wirebrain.brain import Brain, Connection, Dendrite, Layer, Neuron
from wirebrain.draw.diagram import dendrites_of
from wirebrain.draw.layout import columns_of
from wirebrain.draw.outline import what_it_does
from wirebrain.engine.arrays import Floats, Floats2, Floats3
from wirebrain.errors import NotFoundError, counted
from wirebrain.studio.components import Network, heat
from wirebrain.studio.parts import signed
from wirebrain.studio.view import View

MOST_UNFOLDED = 12  # neurons in a layer that is drawn neuron by neuron
MOST_LINKS = 600
MOST_BLOCK_SIDE = 64


def id_of(part: Layer | Neuron) -> str:
    return f":{part.path}" if isinstance(part, Layer) else f"{part.index}:{part.layer.path}"


def part_at(brain: Brain, id_: str) -> Any:
    if id_.startswith("/"):
        return brain[id_[1:]]
    index, _, path = id_.partition(":")
    if not isinstance(layer := brain[path], Layer):
        raise NotFoundError(f'"{path}" is no longer a layer.')
    return layer[int(index)] if index else layer


def dendrite_at(brain: Brain, source: str, target: str, delayed: bool) -> Dendrite:
    wanted = part_at(brain, source), delayed
    for dendrite in part_at(brain, target).dendrites:
        if (dendrite.source, dendrite.delayed) == wanted:
            return dendrite  # type: ignore[no-any-return]
    raise NotFoundError("That dendrite has been removed.")


def name_of(neuron: Neuron) -> str:
    return _label(neuron.layer.path, neuron.name or neuron.index)


def _label(path: str, name: object) -> str:
    return f"{path} {name}"


def as_picture(layer: Layer, values: Floats) -> Floats2:
    """One value for each neuron as a grid: the first channel of a picture, or else a square."""
    if layer.shape:
        grid = values.reshape(layer.shape)[:, :, 0]
    else:
        side = math.ceil(math.sqrt(len(values)))
        grid = np.pad(values, (0, -len(values) % side)).reshape(-1, side)
    stride = -(-max(grid.shape) // MOST_BLOCK_SIDE)
    return grid[::stride, ::stride]


def weight_pictures(brain: Brain, layer: Layer) -> Iterator[Floats2]:
    """Each neuron's weights, if the layer reads a picture."""
    for each in brain.connections:
        if each.kind == "dense" and each.target == layer and each.source.shape:
            return (as_picture(each.source, column) for column in each.weights.T)
    return iter(())


def scene_of(
    brain: Brain,
    *,
    maps: Mapping[str, Floats3] | None = None,
    traces: Mapping[str, Floats2] | None = None,
    numbers: bool = False,
    size: int = 42,
) -> dict[str, Any]:
    """`maps` has a picture for each neuron of a layer, and `traces` its (thoughts, neurons)."""
    connections = brain.connections
    columns = columns_of(brain.layers, [(each.source, each.target) for each in connections])
    layers = []
    looped = {each.target for each in connections if each.source == each.target}
    for layer in brain.layers:
        stack, _, name = layer.path.rpartition("/")
        drawn = {
            "id": id_of(layer),
            "name": name,
            "stack": stack,
            "column": columns[layer],
            "note": _note(layer, is_last=columns[layer] == max(columns.values())),
            "frozen": layer.frozen,
            "loops": layer in looped,
            "nodes": [],
        }
        if len(layer) > MOST_UNFOLDED:
            drawn["map"] = heat(as_picture(layer, layer.axons))
        else:
            pictures: Any = maps[layer.path] if maps else list(weight_pictures(brain, layer))
            trace = (traces or {}).get(layer.path)
            drawn["nodes"] = list(_nodes(layer, pictures, trace, is_live=not maps))
        layers.append(drawn)
    links = _links(connections)
    return {
        "layers": layers,
        "links": links,
        "size": size,
        "numbers": numbers,
        "smooth": bool(maps),
    }


def _note(layer: Layer, is_last: bool) -> str:
    """An output that feeds a later layer stands among the hidden ones, so it is named."""
    if layer.role == "input":
        return counted(len(layer), "input")
    note = f"{len(layer):,} {what_it_does(layer) if layer.kind == 'plain' else layer.kind}"
    return f"{note}, output" if layer.role == "output" and not is_last else note


def _nodes(
    layer: Layer, pictures: Floats3 | list[Floats2], trace: Floats2 | None, is_live: bool
) -> Iterator[dict[str, Any]]:
    names, axons = layer.names, np.nan_to_num(layer.axons).tolist()
    for index, axon in enumerate(axons):
        label = _label(layer.path, names[index] if names else index)
        node = {"id": f"{index}:{layer.path}", "label": label, "title": label}
        more: dict[str, Any] = {"name": names and names[index]}
        if is_live:
            shown = (
                signed(axon, beside=None if layer.role == "input" else layer.threshold)
                if abs(axon) < 9.99
                else f"{axon:.2g}"
            )
            more |= {"value": round(axon, 3), "text": shown, "title": f"{label}: {axon:.4g}"}
            more["firing"] = layer.role != "input" and axon > layer.threshold
        if len(pictures):
            more["map"] = heat(pictures[index], None if is_live else 1)
        if trace is not None and len(trace) > 1:
            more["trace"] = np.nan_to_num(trace[:, index]).astype(float).round(2).tolist()
        yield node | more


def _links(connections: list[Connection]) -> list[list[Any]]:
    """[source, target, delayed, weight, ""], or for a bundle [source, target, delayed, 0, size]."""
    links: list[list[Any]] = []
    bundles: dict[tuple[str, str, bool], int] = {}
    for each in connections:
        source, target, weights = each.source, each.target, each.weights
        is_small = max(len(source), len(target)) <= MOST_UNFOLDED and len(links) < MOST_LINKS
        if not (is_small and each.kind in ("dense", "pairs")):
            key = id_of(source), id_of(target), bool(np.any(each.delayed))
            bundles[key] = bundles.get(key, 0) + weights.size
            continue
        links += [
            [f"{i}:{source.path}", f"{j}:{target.path}", delayed, round(weight, 3), ""]
            for i, j, weight, delayed in dendrites_of(each)
        ]
    return links + [
        [*key, 0, counted(size, "weight") if size else "pooling"] for key, size in bundles.items()
    ]


def network(view: View, props: Any) -> Network:
    """The widget, with weights that a click can edit."""

    def weigh(event: list[Any]) -> None:
        *ends, weight = event
        dendrite_at(view.bench.brain, *ends).weight = weight

    return view.on(view.props(Network(), props), "weigh", weigh, "weigh")
