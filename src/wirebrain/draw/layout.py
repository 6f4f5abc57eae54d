"""Where a diagram puts each layer, stack and cluster: in columns, from inputs to outputs."""

import graphlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from wirebrain.brain.records import ROLES
from wirebrain.brain.views.layers import Layer
from wirebrain.draw.outline import Tree, extent, nested, printable, what_it_does
from wirebrain.draw.sketch import text_width

MOST_NEURONS_DRAWN = 12  # in one layer; a larger one is folded into a block
MOST_LAYERS_UNFOLDED = 24
NEURON, PITCH = 24, 32  # a neuron's height, and the distance from one to the next
CAPTION = 36  # the room above a layer for its name and kind
_LAYER_GAP, _GROUP_TITLE, _GROUP_MARGIN = 18, 28, 12
_LONGEST_NAME = 20


def shortened(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


@dataclass
class Place:
    """A layer's body: centred on x, from `top` down. `labels` is None if it is folded."""

    layer: Layer
    column: int
    labels: list[str] | None
    width: float
    height: float
    x: float = 0
    top: float = 0

    @property
    def title(self) -> str:
        return shortened(self.layer.path.rpartition("/")[2])

    @property
    def subtitle(self) -> str:
        layer = self.layer
        if layer.role == "input":
            return "input"
        is_pooling = layer.kind in ("max", "mean")
        kind = "pooling" if is_pooling and layer.activation == "linear" else what_it_does(layer)
        return ", ".join([kind] + ["output"] * (layer.role == "output") + ["frozen"] * layer.frozen)

    @property
    def reach(self) -> float:
        """Half the width of its body or its caption, whichever is wider."""
        return max(self.width, text_width(self.title, 13), text_width(self.subtitle, 11)) / 2

    def y_of(self, neuron: int) -> float:
        return self.top + neuron * PITCH + NEURON / 2


@dataclass
class Frame:
    """The box of a stack or a cluster, or the unseen one around a layer or the whole brain."""

    name: str
    first: int  # column
    last: int
    height: float
    place: Place | None = None
    inner: list["Frame"] = field(default_factory=list)
    top: float = 0

    def places(self) -> list[Place]:
        return [self.place] if self.place else [p for each in self.inner for p in each.places()]

    def groups(self) -> Iterator["Frame"]:
        for each in self.inner:
            if not each.place:
                yield each
                yield from each.groups()

    @property
    def sides(self) -> tuple[float, float]:
        if self.place:
            return self.place.x - self.place.reach, self.place.x + self.place.reach
        lefts, rights = zip(*(each.sides for each in self.inner), strict=True)
        left = min(lefts) - _GROUP_MARGIN
        return left, max(max(rights) + _GROUP_MARGIN, left + text_width(self.name, 12) + 20)


def arrange(layers: list[Layer], links: list[tuple[Layer, Layer]]) -> Frame:
    """The frame of the whole, with every position in it settled."""
    columns = columns_of(layers, links)
    fold_all = len(layers) > MOST_LAYERS_UNFOLDED
    places = {layer: _sized(layer, columns[layer], fold_all) for layer in layers}
    x = 0.0
    for column in range(max(columns.values()) + 1):
        members = [place for place in places.values() if place.column == column]
        reach = max((max(place.reach, 36) for place in members), default=0)
        for place in members:
            place.x = x + reach
        x += 2 * reach + 90
    whole = _packed("", nested(layers), places)
    _settle(whole, 0)
    return whole


def columns_of(layers: list[Layer], links: list[tuple[Layer, Layer]]) -> dict[Layer, int]:
    """Each layer one column past all that feed it, once loops are cut, and the outputs last."""
    rank = {layer: (ROLES.index(layer.role), number) for number, layer in enumerate(layers)}
    feeders: dict[Layer, list[Layer]] = {layer: [] for layer in layers}
    for source, target in dict.fromkeys(links):
        if source != target:
            feeders[target].append(source)
    while True:
        try:
            order = list(graphlib.TopologicalSorter(feeders).static_order())
            break
        except graphlib.CycleError as error:
            source, target = next((a, b) for a, b in pairwise(error.args[1]) if rank[a] > rank[b])
            feeders[target].remove(source)
    columns: dict[Layer, int] = {}
    for layer in order:
        columns[layer] = max(
            (columns[x] + 1 for x in feeders[layer]), default=int(layer.role != "input")
        )
    feeding = {source for sources in feeders.values() for source in sources}
    ends = [layer for layer in layers if layer.role == "output" and layer not in feeding]
    last = max((columns[layer] for layer in columns.keys() - ends), default=0) + 1
    return columns | dict.fromkeys(ends, last)


def _sized(layer: Layer, column: int, fold: bool) -> Place:
    if fold or len(layer) > MOST_NEURONS_DRAWN or layer.kind != "plain":
        width = max(48, text_width(extent(layer), 12) + 16)
        height = width if layer.shape else 24 + 7 * len(layer).bit_length()
        return Place(layer, column, None, width, height)
    labels = [shortened(name) for name in layer.names or [""] * len(layer)]
    if layer.activation == "mixed":
        pairs = zip(labels, (neuron.activation for neuron in layer), strict=True)
        labels = [f"{label}: {kind}" if label else kind for label, kind in pairs]
    width = max(NEURON, *(text_width(label, 11) + 14 for label in labels))
    return Place(layer, column, labels, width, len(layer) * PITCH - PITCH + NEURON)


def _packed(name: str, tree: Tree, places: dict[Layer, Place]) -> Frame:
    """Put parts that share a column below one another, and centre each such pile."""
    parts = []
    for key, part in tree.items():
        if isinstance(part, Layer):
            place = places[part]
            parts.append(Frame(key, place.column, place.column, CAPTION + place.height, place))
        else:
            parts.append(_packed(shortened(key), part, places))
    piles: list[list[Frame]] = []
    for each in sorted(parts, key=lambda frame: frame.first):
        if not piles or each.first > max(frame.last for frame in piles[-1]):
            piles.append([])
        above = [frame for frame in piles[-1] if frame.last >= each.first]
        each.top = max((frame.top + frame.height + _LAYER_GAP for frame in above), default=0)
        piles[-1].append(each)
    heights = [max(frame.top + frame.height for frame in pile) for pile in piles]
    title, margin = (_GROUP_TITLE, _GROUP_MARGIN) if name else (0, 0)
    for pile, height in zip(piles, heights, strict=True):
        for each in pile:
            each.top += title + (max(heights) - height) / 2
    first, last = min(each.first for each in parts), max(each.last for each in parts)
    return Frame(name, first, last, title + max(heights) + margin, inner=parts)


def _settle(frame: Frame, offset: float) -> None:
    """Turn heights within the parent into heights on the page."""
    frame.top += offset
    if frame.place:
        frame.place.top = frame.top + CAPTION
    for each in frame.inner:
        _settle(each, frame.top)
