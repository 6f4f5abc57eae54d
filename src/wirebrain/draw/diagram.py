"""A brain as a picture. Both formats are made from one `Sketch`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wirebrain.brain.views.connections import Connection
from wirebrain.brain.views.layers import Layer
from wirebrain.draw.layout import CAPTION, NEURON, Place, arrange
from wirebrain.draw.outline import extent, printable, window_text
from wirebrain.draw.palette import INK, MUTED, NEGATIVE, PANEL, PAPER, POSITIVE, RULE, ZERO
from wirebrain.draw.sketch import Box, Curve, Pen, Point, Sketch, Text, straight, text_width
from wirebrain.errors import counted

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain

MOST_LAYERS, MOST_LINES = 200, 2000
_MARGIN, _FROST = 18, "#d9ecf7"
Shape = Box | Curve | Text


class _Dendrite(NamedTuple):
    source: int
    target: int
    weight: float
    delayed: bool


def to_svg(brain: "Brain") -> str:
    return _sketch(brain).svg(repr(brain).strip("<>"))


def to_png(brain: "Brain") -> bytes:
    return _sketch(brain).png()


def _sketch(brain: "Brain") -> Sketch:
    layers = brain.layers
    if not 0 < len(layers) <= MOST_LAYERS:
        note = f"{len(layers):,} layers are too many to draw" if layers else "An empty brain"
        return Sketch(0, 0, 280, 50, [Text(140, 30, note, 13, MUTED)])
    links: dict[tuple[Layer, Layer], list[Connection]] = defaultdict(list)
    for connection in brain.connections:
        links[connection.source, connection.target].append(connection)
    whole = arrange(layers, list(links))
    places = {place.layer: place for place in whole.places()}
    wires = _Wires(places, links)

    shapes: list[Shape] = []
    titles = []
    grounds: dict[Layer, str] = {}
    for group in whole.groups():
        left, right = group.sides
        is_cluster = any(group.groups())
        pen = Pen(RULE, 1, PAPER if is_cluster else PANEL)
        shapes.append(Box(left, group.top, right - left, group.height, 10, pen))
        grounds |= {place.layer: pen.fill for place in group.places()}
        titles.append(Text(left + 10, group.top + 18, group.name, 12, MUTED, False, True))
    shapes += wires.curves
    for place in places.values():
        shapes += _layer_shapes(place, grounds.get(place.layer, PAPER))
    shapes += titles + wires.labels

    # A Bezier piece stays within its points, and the routes keep those close to the line.
    xs, ys = zip(*(point for curve in wires.curves for point in curve.points), (0, 0), strict=True)
    left, right = min(whole.sides[0], *xs), max(whole.sides[1], *xs)
    top, bottom = min(ys) - _MARGIN, max(whole.height, *ys) + _MARGIN
    legend, legend_right = _legend(wires, left + 12, bottom + 14)
    width = max(right, legend_right) - left + 2 * _MARGIN
    return Sketch(left - _MARGIN, top, width, bottom + 34 - top, shapes + legend)


def _layer_shapes(place: Place, ground: str) -> Iterator[Shape]:
    layer, left = place.layer, place.x - place.width / 2
    fill = _FROST if layer.frozen and layer.role != "input" else PAPER
    pen = Pen(MUTED if layer.role == "input" else INK, 1.3, ZERO if layer.role == "input" else fill)
    for text in (
        Text(place.x, place.top - 22, place.title, 13, bold=True),
        Text(place.x, place.top - 8, place.subtitle, 11, MUTED),
    ):
        # Lines may cross a caption, so they are dimmed behind it.
        width, veil = text_width(text.text, text.size), Pen(fill=ground, opacity=0.8)
        yield Box(place.x - width / 2, text.y - text.size + 1, width, text.size + 2, 3, veil)
        yield text
    if place.labels is None:
        if layer.shape and layer.shape[2] > 1:
            for shift in (6, 3):
                back = pen._replace(stroke=MUTED, width=0.8)
                yield Box(left + shift, place.top + shift, place.width, place.height, 4, back)
        yield Box(left, place.top, place.width, place.height, 4, pen, layer.path)
        yield Text(place.x, place.top + place.height / 2 + 4, extent(layer))
        return
    for neuron, label in zip(layer, place.labels, strict=True):
        hint = printable(neuron.label) + (f", bias {neuron.bias:.3g}" if layer.has_bias else "")
        y = place.y_of(neuron.index)
        yield Box(left, y - NEURON / 2, place.width, NEURON, NEURON / 2, pen, hint)
        if label:
            yield Text(place.x, y + 4, label, 11)


def dendrites_of(connection: Connection) -> Iterator[_Dendrite]:
    weights, is_dense = connection.weights, connection.kind == "dense"
    ends = np.indices(weights.shape).reshape(2, -1) if is_dense else connection.pairs
    columns = *ends, weights.ravel(), np.broadcast_to(connection.delayed, weights.size)
    return map(_Dendrite, *(column.tolist() for column in columns))


class _Wires:
    """A line for each dendrite between two unfolded layers, and one band for all others."""

    def __init__(
        self, places: dict[Layer, Place], links: dict[tuple[Layer, Layer], list[Connection]]
    ) -> None:
        self._places = list(places.values())
        # Where several connections leave one layer, there is no room to label them.
        fans = Counter(source for source, _ in links)
        self._crowded = [places[layer] for layer, count in fans.items() if count > 1]
        self.curves: list[Curve] = []
        self.labels: list[Text] = []
        drawn: list[tuple[Place, Place, _Dendrite]] = []
        for ends, connections in links.items():
            source, target = (places[end] for end in ends)
            if source.labels and target.labels and len(drawn) < MOST_LINES:
                drawn += [(source, target, each) for c in connections for each in dendrites_of(c)]
            else:
                self._add_band(source, target, connections)
        drawn.sort(key=lambda each: abs(each[2].weight))
        self.largest = abs(drawn[-1][2].weight) if drawn else 0
        for source, target, dendrite in drawn:
            self._add_line(source, target, dendrite)

    def _add_line(self, source: Place, target: Place, dendrite: _Dendrite) -> None:
        weight = dendrite.weight
        strength = abs(weight) / (self.largest or 1)
        colour = POSITIVE if weight > 0 else NEGATIVE if weight < 0 else RULE
        opacity = 0.45 + 0.45 * strength if weight else 1
        pen = Pen(colour, 0.8 + 2.7 * strength, "none", opacity, dendrite.delayed)
        start, end = source.y_of(dendrite.source), target.y_of(dendrite.target)
        hint = f"{weight:.3g}, delayed" if dendrite.delayed else f"{weight:.3g}"
        self._add_route(source, target, start, end, pen, hint)

    def _add_band(self, source: Place, target: Place, connections: list[Connection]) -> None:
        count = counted(sum(each.weights.size for each in connections), "weight")
        label = window_text(connections[0]) if connections[0].window else count
        delays = sorted({bool(x) for each in connections for x in np.unique(each.delayed)})
        start, end = (place.top + place.height / 2 for place in (source, target))
        if target.column != source.column + 1:
            for number, delayed in enumerate(delays):
                pen, shift = Pen(MUTED, 2.5, opacity=0.7, dashed=delayed), 12 * number
                if source is target:
                    rise = source.height * (0.3 + 0.15 * number)
                    self._add_route(source, target, start - rise, end + rise, pen, label)
                else:
                    self._add_route(source, target, start + shift, end + shift, pen, label)
            return
        x0, x1 = source.x + source.width / 2, target.x - target.width / 2
        upper = _bend((x0, source.top + 4), (x1, target.top + 4))
        lower = _bend((x1, target.top + target.height - 4), (x0, source.top + source.height - 4))
        outline = [*upper, *straight(upper[-1], lower[0])[1:], *lower[1:]]
        self.curves.append(Curve(outline, Pen(fill=MUTED, opacity=0.16), label))
        if delays[-1]:
            self.curves += [Curve(edge, Pen(MUTED, 1.3, dashed=True)) for edge in (upper, lower)]
        if abs(end - start) < 20 and source not in self._crowded:
            for number, line in enumerate(lines := label.split(", ")):
                y = (start + end) / 2 + 4 + 12 * (number - (len(lines) - 1) / 2)
                self.labels.append(Text((x0 + x1) / 2, y, line, 10, MUTED))

    def _add_route(
        self, source: Place, target: Place, start: float, end: float, pen: Pen, hint: str
    ) -> None:
        points = self._route(source, target, start, end)
        self.curves.append(Curve(points, pen, hint))
        if target.column <= source.column:
            head = Pen(fill=pen.stroke, opacity=pen.opacity)
            self.curves.append(Curve(_arrowhead(points[-2], points[-1], 5 + pen.width), head))

    def _route(self, source: Place, target: Place, start: float, end: float) -> list[Point]:
        """Skips pass above the layers in their way, and dendrites that lead back pass below."""
        x0, x1 = source.x + source.width / 2, target.x - target.width / 2
        if source is target:
            if start == end:
                return [(x0 - 2, end - 6), (x0 + 26, end - 20), (x0 + 26, end + 20), (x0, end + 5)]
            bow = x0 + 30 + min(abs(end - start) / 3, 45) + 12 * (end < start)
            return [(x0, start), (bow, start), (bow, end), (x0, end)]
        if target.column == source.column + 1:
            return _bend((x0, start), (x1, end))
        is_forward = target.column > source.column
        first, last = sorted((source.column, target.column))
        passed = [p for p in self._places if first + is_forward <= p.column <= last - is_forward]
        spread = (start - source.top + end - target.top) / 8 + 5 * (last - first)
        if not is_forward:
            y = max(place.top + place.height for place in passed) + 18 + spread
            out = [(x0, start), (x0 + 45, start), (x0 + 45, y), (x0, y)]
            return [*out, *straight(out[-1], (x1, y))[1:], (x1 - 45, y), (x1 - 45, end), (x1, end)]
        low, high = sorted((start, end))
        if not any(p.top - CAPTION < high + 8 and low - 8 < p.top + p.height for p in passed):
            return _bend((x0, start), (x1, end))
        y = min(place.top for place in passed) - CAPTION - 8 - (source.height + target.height) / 8
        y += spread - 10 * (last - first)
        over = min(p.x - p.reach for p in passed), max(p.x + p.reach for p in passed)
        rise, fall = _bend((x0, start), (over[0], y)), _bend((over[1], y), (x1, end))
        return [*rise, *straight(rise[-1], fall[0])[1:], *fall[1:]]


def _bend(start: Point, end: Point) -> list[Point]:
    middle = (start[0] + end[0]) / 2
    return [start, (middle, start[1]), (middle, end[1]), end]


def _arrowhead(behind: Point, tip: Point, length: float) -> list[Point]:
    angle = math.atan2(behind[1] - tip[1], behind[0] - tip[0])
    wings = (
        (tip[0] + length * math.cos(angle + turn), tip[1] + length * math.sin(angle + turn))
        for turn in (-0.5, 0.5)
    )
    return straight(tip, *wings, tip)


def _legend(wires: _Wires, x: float, y: float) -> tuple[list[Shape], float]:
    """The key to the kinds of line that were drawn, and where it ends."""
    keys = []
    if wires.largest:
        keys += [(f"weight {wires.largest:+.3g}", Pen(POSITIVE, 3.5))]
        keys += [(f"weight {-wires.largest:+.3g}", Pen(NEGATIVE, 3.5))]
    if any(curve.pen.stroke == RULE for curve in wires.curves):
        keys.append(("weight 0", Pen(RULE)))
    if any(curve.pen.dashed for curve in wires.curves):
        keys.append(("delayed", Pen(MUTED, 1.5, dashed=True)))
    shapes: list[Shape] = []
    for text, pen in keys:
        shapes.append(Curve(straight((x, y - 4), (x + 23, y - 4)), pen))
        shapes.append(Text(x + 29, y, text, 11, MUTED, centred=False))
        x += 42 + text_width(text, 11)
    return shapes, x
