"""A brain as a tree of plain text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from wirebrain.brain.views.connections import Connection
from wirebrain.brain.views.layers import Layer
from wirebrain.errors import counted, listing

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain

Tree: TypeAlias = "dict[str, Layer | Tree]"
_Branch: TypeAlias = "tuple[str, list[_Branch]]"
_MOST_NAMES = 10


def nested(layers: Iterable[Layer]) -> Tree:
    """Layers by their short names, inside their clusters and stacks."""
    tree: Tree = {}
    for layer in layers:
        *groups, name = layer.path.split("/")
        branch = tree
        for group in groups:
            inner = branch.setdefault(group, {})
            assert isinstance(inner, dict)
            branch = inner
        branch[name] = layer
    return tree


def printable(text: str) -> str:
    """Text on one line, with control characters spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def extent(layer: Layer) -> str:
    """A layer's size: "128", or for a picture "28x28" or "26x26x8"."""
    if not layer.shape:
        return f"{len(layer):,}"
    return "x".join(map(str, layer.shape[: 2 + (layer.shape[2] > 1)]))


def what_it_does(layer: Layer) -> str:
    """Its activation, and whether it multiplies."""
    if not layer.multiplies:
        return layer.activation
    return "product" if layer.activation == "linear" else f"product, {layer.activation}"


def window_text(connection: Connection) -> str:
    def sides(name: str) -> str:
        return "x".join(map(str, np.ravel(window[name])))

    window, is_pooling = connection.window, connection.kind != "convolution"
    size = "x".join(map(str, np.broadcast_to(window["size"], 2)))
    parts = [f"{size} {connection.kind}{' pooling' if is_pooling else ''}"]
    if window["stride"] != (window["size"] if is_pooling else 1):
        parts.append(f"stride {sides('stride')}")
    if "dilation" in window:
        parts.append(f"dilation {sides('dilation')}")
    return ", ".join(parts)


def outline(brain: "Brain") -> str:
    """Clusters, stacks and layers, each layer with what it reads and whether that is delayed."""
    incoming = defaultdict(list)
    for connection in brain.connections:
        incoming[connection.target].append(connection)

    def branches(tree: Tree) -> Iterator[_Branch]:
        for name, part in tree.items():
            if isinstance(part, Layer):
                yield f"{name}: {_summary(part)}", [(x, []) for x in _sources(incoming[part])]
            else:
                is_cluster = any(isinstance(each, dict) for each in part.values())
                yield f"{name} ({'cluster' if is_cluster else 'stack'})", list(branches(part))

    layers = brain.layers
    head = (
        f"Brain: {counted(len(layers), 'layer')}, {counted(sum(map(len, layers)), 'neuron')}, "
        f"{counted(len(brain.weights), 'weight')}, {brain.timing} timing"
    )
    return "\n".join([head, *_drawn(list(branches(nested(layers))), "")])


def _drawn(branches: list[_Branch], margin: str) -> Iterator[str]:
    for number, (text, inner) in enumerate(branches, 1):
        is_last = number == len(branches)
        yield f"{margin}{'└─' if is_last else '├─'} {text}"
        yield from _drawn(inner, margin + ("   " if is_last else "│  "))


def _summary(layer: Layer) -> str:
    role = f"{layer.role} product" if layer.multiplies else layer.role
    facts = [f"{extent(layer)} {role} {'neurons' if len(layer) > 1 else 'neuron'}"]
    if names := layer.names:
        facts[0] += f" ({printable(listing(names, _MOST_NAMES))})"
    if layer.activation == "mixed":
        kinds = Counter(neuron.activation for neuron in layer)
        facts.append(" + ".join(f"{count:,} {kind}" for kind, count in kinds.items()))
    elif layer.role != "input":
        facts.append(layer.activation)
    if layer.role != "input" and layer.kind in ("plain", "convolution") and not layer.has_bias:
        facts.append("no bias")
    if layer.threshold != 0.5:
        facts.append(f"fires above {layer.threshold:g}")
    if cases := sum(len(each.wanted) for each in layer.cases):
        facts.append(counted(cases, "case"))
    return ", ".join([*facts, "frozen"] if layer.frozen else facts)


def _sources(connections: list[Connection]) -> Iterator[str]:
    counts: Counter[tuple[Layer, bool]] = Counter()
    for connection in connections:
        if connection.window:
            yield f"from {connection.source.path}: {window_text(connection)}"
            continue
        size = connection.weights.size
        late = int(np.sum(connection.delayed)) * (size if connection.kind == "dense" else 1)
        counts[connection.source, False] += size - late
        counts[connection.source, True] += late
    for (source, delayed), count in (+counts).items():
        possible = len(source) * len(connections[0].target)
        share = f"{count:,} of {possible:,} dendrites" if count < possible else None
        yield f"from {source.path}: {share or counted(count, 'dendrite')}{', delayed' * delayed}"
