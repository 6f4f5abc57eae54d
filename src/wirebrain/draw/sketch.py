"""A few plain shapes, and their rendering as SVG and as PNG. Lengths are pixels; y runs down."""

import io
import warnings
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from wirebrain.draw.palette import INK, PAPER

Point = tuple[float, float]
_DASHES = (5, 4)
_MOST_PIXELS, _LONGEST_SIDE = 24_000_000, 30_000


class Pen(NamedTuple):
    stroke: str = "none"
    width: float = 1
    fill: str = "none"
    opacity: float = 1
    dashed: bool = False


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float
    pen: Pen
    hint: str = ""


class Curve(NamedTuple):
    """Cubic Bezier pieces: a first point, then three more for each piece."""

    points: list[Point]
    pen: Pen
    hint: str = ""


class Text(NamedTuple):
    """One line, whose baseline is at y."""

    x: float
    y: float
    text: str
    size: float = 12
    colour: str = INK
    centred: bool = True
    bold: bool = False


def text_width(text: str, size: float) -> float:
    """An estimate, since the viewer chooses the font. East Asian letters are square."""
    return size * sum(
        1 if ord(c) > 0x2E7F or c in "MWmw" else 0.72 if c.isupper() else 0.58 for c in text
    )


def straight(*corners: Point) -> list[Point]:
    """The points of a `Curve` that goes straight from corner to corner."""
    return [corners[0], *(corner for corner in corners[1:] for _ in range(3))]


@dataclass
class Sketch:
    """Shapes from back to front, within the rectangle from (left, top)."""

    left: float
    top: float
    width: float
    height: float
    shapes: list[Box | Curve | Text] = field(default_factory=list)

    def svg(self, title: str) -> str:
        frame = f'width="{self.width:.0f}" height="{self.height:.0f}"'
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape(title)}" '
            f'viewBox="{self.left:.0f} {self.top:.0f} {self.width:.0f} {self.height:.0f}" {frame} '
            'font-family="system-ui, sans-serif" style="max-width:100%;height:auto">'
        )
        paper = f'<rect x="{self.left:.0f}" y="{self.top:.0f}" {frame} fill="{PAPER}"/>'
        return "\n".join([head, paper, *map(_svg_element, self.shapes), "</svg>\n"])

    def png(self) -> bytes:
        """At twice the size, for sharp screens, unless that would be huge."""
        from matplotlib.figure import Figure
        from matplotlib.patches import FancyBboxPatch, PathPatch
        from matplotlib.path import Path

        # At 72 pixels to an inch, matplotlib's points are our pixels.
        figure = Figure((self.width / 72, self.height / 72), facecolor=PAPER)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=(self.left, self.left + self.width), ylim=(self.top + self.height, self.top))
        axes.set_axis_off()
        for order, shape in enumerate(self.shapes):
            if isinstance(shape, Text):
                axes.text(
                    *shape[:3],
                    size=shape.size * 0.92,  # its font is wider than most
                    color=shape.colour,
                    ha="center" if shape.centred else "left",
                    weight="bold" if shape.bold else "normal",
                    parse_math=False,
                    zorder=order,
                )
                continue
            patch: FancyBboxPatch | PathPatch
            if isinstance(shape, Box):
                style = f"round,pad=0,rounding_size={shape.radius}"
                patch = FancyBboxPatch((shape.x, shape.y), shape.width, shape.height, style)
            else:
                codes = [Path.MOVETO] + [Path.CURVE4] * (len(shape.points) - 1)
                patch = PathPatch(Path(shape.points, codes))
            pen = shape.pen
            patch.set(edgecolor=pen.stroke, facecolor=pen.fill, linewidth=pen.width)
            patch.set(alpha=pen.opacity, zorder=order)
            if pen.dashed:
                patch.set_linestyle((0, [length / pen.width for length in _DASHES]))
            axes.add_artist(patch)
        scale = min(
            2,
            (_MOST_PIXELS / (self.width * self.height)) ** 0.5,
            _LONGEST_SIDE / max(self.width, self.height),
        )
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure.savefig(file, format="png", dpi=72 * scale, metadata={"Software": None})
        return file.getvalue()


def _svg_element(shape: Box | Curve | Text) -> str:
    if isinstance(shape, Text):
        style = ' text-anchor="middle"' * shape.centred + ' font-weight="600"' * shape.bold
        return (
            f'<text x="{shape.x:.1f}" y="{shape.y:.1f}" font-size="{shape.size}" '
            f'fill="{shape.colour}"{style}>{escape(shape.text)}</text>'
        )
    if isinstance(shape, Box):
        tag = "rect"
        form = (
            f'x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.1f}" '
            f'height="{shape.height:.1f}" rx="{shape.radius}"'
        )
    else:
        first, *rest = (f"{x:.1f},{y:.1f}" for x, y in shape.points)
        tag, form = "path", f'd="M{first} C{" ".join(rest)}"'
    pen = shape.pen
    style = f'fill="{pen.fill}" stroke="{pen.stroke}" stroke-width="{pen.width:.2g}"'
    style += f' opacity="{pen.opacity:.2g}"' * (pen.opacity < 1)
    style += f' stroke-dasharray="{_DASHES[0]} {_DASHES[1]}"' * pen.dashed
    hint = f"<title>{escape(shape.hint)}</title>" if shape.hint else ""
    return f"<{tag} {form} {style}>{hint}</{tag}>"
