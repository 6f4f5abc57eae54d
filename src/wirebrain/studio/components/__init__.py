"""Our own widgets. They draw the numbers that they are given, and compute none."""

import base64
import secrets
import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from nicegui import ui

from wirebrain.draw import palette
from wirebrain.studio.limits import MOST_FILES, MOST_UPLOAD_BYTES

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Upload = tuple[str, bytes]  # the name that the browser gave, which is only ever a label
MOST_CHART_POINTS = 200
CHART_COLOURS = ("#2b8fd6", palette.NEGATIVE, "#3fa787", "#a071d1", "#d9617c", "#8a97a3")
CHART_GREY = "#84919d"  # readable on both light and dark


def heat(values: "ArrayLike", full: float | None = 1.0) -> dict[str, Any]:
    """A grid for the colour scale, top row first. `full=None` gives the largest the full colour."""
    grid = np.nan_to_num(np.atleast_2d(np.asarray(values, np.float32)))
    levels = np.clip(grid / (full or float(abs(grid).max()) or 1), -1, 1) * 127
    data = base64.b64encode(np.rint(levels).astype(np.int8).tobytes()).decode()
    return {"height": grid.shape[0], "width": grid.shape[1], "data": data}


class Heat(ui.element, component="heat.js"):
    """Props: `map`, from `heat`."""


class Network(ui.element, component="network.js"):
    """Props: `scene`, `selected`, `wiring`, `numbers`. Events: choose, weigh, join, cut."""


class Plane(ui.element, component="plane.js"):
    """Props: `map`, `span`, `points`, `line`, `axes`, `ticks`, `placing`. Event: place."""


class Grid(ui.element, component="grid.js"):
    """Cells to paint. Props: `width`, `cells`, `ghost`. Event: paint, with `cells` and `ink`."""


class Pad(ui.element, component="pad.js"):
    """Paper to draw on. Event: drawn, with a PNG in base64. Method: clear."""


class Viewfinder(ui.element, component="viewfinder.js"):
    """What the camera sees. Event: failed, with the name of the browser's error.

    With the prop `live`, also frame, with a JPEG in base64. Method: ready, after each.
    """


class Shutter(ui.element, component="shutter.js"):
    """Event: frame, with a JPEG in base64, which repeats while it is held."""


class HoldButton(ui.element, component="hold.js"):
    """Event: press, which repeats while it is held. Method: ready, after each."""

    def __init__(self, label: str, icon: str) -> None:
        super().__init__()
        self.props.update(label=label, icon=icon)


class Drop(ui.element, component="drop.js"):
    """Takes files and folders. They arrive by HTTP, and then the event `dropped` is sent."""

    by_key: ClassVar["weakref.WeakValueDictionary[str, Drop]"] = weakref.WeakValueDictionary()

    def __init__(self, label: str, hint: str = "", *, many: bool = False, icon: str = "") -> None:
        super().__init__()
        self.files: list[Upload] = []
        self.by_key[key := secrets.token_hex(12)] = self
        self.props.update(label=label, hint=hint, many=many, icon=icon or "upload_file")
        self.props.update(url=f"/upload/{key}", bytes=MOST_UPLOAD_BYTES, count=MOST_FILES)

    def take(self) -> list[Upload]:
        files, self.files = self.files, []
        return files


class Curves(ui.echart):
    def __init__(self, x_name: str, *, low: float | None = None) -> None:
        label = {"color": CHART_GREY, "fontSize": 11, "hideOverlap": True}
        rule = {"lineStyle": {"color": CHART_GREY, "opacity": 0.18}}
        axis = {"type": "value", "axisLabel": label, "splitLine": rule, "splitNumber": 3}
        axis |= {"axisLine": {"show": False}, "axisTick": {"show": False}}
        across = {"name": x_name, "nameLocation": "middle", "nameGap": 22, "nameTextStyle": label}
        across |= {"min": "dataMin", "max": "dataMax", "minInterval": 1}
        super().__init__(
            {
                "animation": False,
                "color": CHART_COLOURS,
                "grid": {"left": 38, "right": 14, "top": 30, "bottom": 36},
                "legend": {"top": 0, "right": 0, "textStyle": label, "itemHeight": 3}
                | {"icon": "rect", "itemWidth": 14},
                # Drawn on the canvas, where no name can be taken for HTML.
                "tooltip": {"trigger": "axis", "renderMode": "richText", "confine": True},
                "xAxis": axis | across | {"splitLine": {"show": False}},
                "yAxis": axis | {"min": low},
                "series": [],
            }
        )
        self.classes("curves")

    def show(self, curves: Mapping[str, Sequence[Sequence[float]]]) -> None:
        """Draw lists of (x, y) by name."""
        self.options["series"] = [
            {
                "name": name,
                "type": "line",
                "showSymbol": len(points) == 1,
                "data": [[x, float(f"{y:.4g}")] for x, y in _thinned(points) if np.isfinite(y)],
            }
            for name, points in curves.items()
        ]


def _thinned(points: Sequence[Sequence[float]]) -> list[Sequence[float]]:
    stride = len(points) // MOST_CHART_POINTS + 1
    return [*points[:-1:stride], *points[-1:]]
