"""The lessons' figures. They use no pyplot, so they need no display and work on any thread."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wirebrain.draw.palette import INK, MUTED, NEGATIVE, PAPER, POSITIVE, ZERO
from wirebrain.engine.arrays import Floats, Floats2

if TYPE_CHECKING:
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure


def _figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=120, layout="constrained")


def _scale() -> "Colormap":
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("wirebrain", [NEGATIVE, ZERO, POSITIVE])


def lamp_curves(axons: Sequence[Floats], names: Sequence[str], threshold: float) -> "Figure":
    """The lamps' values for the switches 00, cycle by cycle."""
    figure = _figure(6.5, 4)
    axes = figure.subplots()
    axes.axhline(threshold, color=MUTED, linestyle="--", linewidth=1)
    axes.annotate("lit above this line", (0, threshold), (4, 4), textcoords="offset points")
    ends: dict[float, list[str]] = {}
    for name, curve in zip(names, np.transpose(axons), strict=True):
        end = round(float(curve[-1]), 2)
        axes.plot(curve, color=POSITIVE if end > 0 else NEGATIVE if end < 0 else MUTED, linewidth=2)
        ends.setdefault(end, []).append(name)
    for end, together in ends.items():
        axes.text(len(axons), end, f"lamp {' and '.join(together)}", va="center")
    axes.set(xlabel="cycles", ylabel="axon value", ylim=(-1, 1), xlim=(0, len(axons) - 1))
    axes.set_title(f"With the switches at {names[0]}")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def grids(rows: Mapping[str, Mapping[str, Floats2]]) -> "Figure":
    """Rows of patterns or weights; each row has its own scale."""
    figure = _figure(8, 1.7 * len(rows))
    panels = figure.subplots(len(rows), max(map(len, rows.values())), squeeze=False)
    for row, (label, pictures) in zip(panels, rows.items(), strict=True):
        largest = max(float(np.abs(picture).max()) for picture in pictures.values()) or 1
        row[0].set_ylabel(label)
        for axes, (title, picture) in zip(row, pictures.items(), strict=False):
            axes.imshow(picture, cmap=_scale(), vmin=-largest, vmax=largest)
            axes.set(title=title, xticks=[], yticks=[])
            axes.spines[:].set_visible(False)
    return figure


def plane(
    title: str,
    answers: Floats2,
    view: tuple[float, float],
    wanted: Mapping[tuple[int, int], int],
    line: Sequence[tuple[float, float]] | None,
) -> "Figure":
    """The answer at every point as a shade, the rows as dots, and the border between answers."""
    figure = _figure(5, 5.2)
    axes, extent = figure.subplots(), (*view, *view)
    axes.imshow(answers, _scale(), vmin=-1, vmax=1, alpha=0.35, extent=extent)
    if line:
        axes.plot(*zip(*line, strict=True), color=INK, linewidth=2)
    elif answers.min() < 0 < answers.max():
        axes.contour(answers, [0], colors=INK, linewidths=2, origin="upper", extent=extent)
    for (x, y), answer in wanted.items():
        axes.scatter(x, y, 420, POSITIVE if answer else NEGATIVE, edgecolors=PAPER, zorder=3)
        axes.text(x, y, str(answer), color=PAPER, weight="bold", ha="center", va="center_baseline")
    axes.set(title=title, xlim=view, ylim=view, xticks=[0, 1], yticks=[0, 1], ylabel="y")
    axes.set_xlabel("x\nDots are what is wanted. It answers 1 where the ground is blue.")
    return figure
