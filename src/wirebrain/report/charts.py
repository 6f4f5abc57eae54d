"""Charts as inline SVG, whose colours follow the page's light or dark theme.

No text of the user's comes in here, where matplotlib would read `$` as the start of a formula.
"""

import io
import re
import threading
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from wirebrain.draw.palette import MUTED, NEGATIVE, POSITIVE, RULE
from wirebrain.model.batch import Numbers
from wirebrain.model.summary import Summary
from wirebrain.report.findings import Calibration

MOST_DOTS = 1200
_THEMED = {POSITIVE: "positive", NEGATIVE: "negative", MUTED: "muted", RULE: "rule"}
_SAVING = threading.Lock()  # matplotlib's settings are global


def _axes(across: str, up: str) -> Axes:
    axes = Figure((4.6, 3.3)).add_axes((0.15, 0.15, 0.82, 0.82))
    axes.set_xlabel(across, color=MUTED)
    axes.set_ylabel(up, color=MUTED)
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, pad=5, labelcolor=MUTED, labelsize=9.5)
    axes.grid(color=RULE, linewidth=0.5, alpha=0.7)
    axes.set_axisbelow(True)
    axes.locator_params(nbins=5)
    return axes


def _in_units(*sides: Any) -> None:
    """Write 250k in place of 250000, where numbers are large and far apart."""
    for side in sides:
        if 1e4 <= np.ptp(side.get_view_interval()) < 1e15:
            side.set_major_formatter(EngFormatter(sep=""))


def _diagonal(axes: Axes, low: float, high: float) -> None:
    axes.plot([low, high], [low, high], color=MUTED, linewidth=1, linestyle="--")


def _svg(axes: Axes) -> str:
    text = io.StringIO()
    with _SAVING, matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "wirebrain"}):
        axes.figure.savefig(text, format="svg", transparent=True)  # type: ignore[union-attr]
    box, body = re.findall(r'(viewBox=".*?").*?</metadata>(.*)', text.getvalue(), re.S)[0]
    # Its style sheet and its numbered ids would apply to the whole page.
    body = re.sub(r'<style.*?</style>| id="[\w.]+_\d+"|font-family: [^;"]*;?', "", body)
    for colour, name in _THEMED.items():
        body = body.replace(colour, f"var(--{name})")
    return f"<svg {box}>{' '.join(body.split())}"


def learning_curves(summary: Summary) -> str:
    axes = _axes("epoch", "loss")
    marker = "o" if len(summary.epochs) < 6 else ""
    axes.plot(summary.epochs, summary.loss, color=POSITIVE, linewidth=2, marker=marker)
    if summary.held_out_loss:
        axes.plot(summary.epochs, summary.held_out_loss, color=NEGATIVE, linewidth=2, marker=marker)
        axes.axvline(summary.kept_epoch, color=MUTED, linewidth=1, linestyle="--")
    axes.set(xlim=(0, None), ylim=(0, 1.08 * max(summary.loss + summary.held_out_loss) or 1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return _svg(axes)


def calibration(bands: Calibration) -> str:
    axes = _axes("stated confidence", "share that were right")
    _diagonal(axes, 0, 1)
    axes.plot(bands.confidence, bands.right, color=POSITIVE, linewidth=1, alpha=0.5)
    sizes = 14 + 220 * bands.rows / bands.rows.max()
    axes.scatter(bands.confidence, bands.right, sizes, POSITIVE, linewidths=0, clip_on=False)
    axes.set(xlim=(-0.03, 1.05), ylim=(-0.03, 1.05))
    for side in (axes.xaxis, axes.yaxis):
        side.set_ticks(np.linspace(0, 1, 5))
        side.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def answers_against_truth(truth: Numbers, got: Numbers) -> str:
    """With the mean truth of each tenth of the answers, which is a number's calibration."""
    axes = _axes("answer", "true value")
    some = np.random.default_rng(0).permutation(len(truth))[:MOST_DOTS]
    alpha = 0.3 if len(some) > 300 else 0.6
    axes.plot(got[some], truth[some], "o", color=POSITIVE, markersize=3.5, mew=0, alpha=alpha)
    _diagonal(
        axes, min(got[some].min(), truth[some].min()), max(got[some].max(), truth[some].max())
    )
    tenths = np.array_split(got.argsort(), min(10, len(got)))
    means = np.transpose([(got[rows].mean(), truth[rows].mean()) for rows in tenths])
    axes.plot(*means, "o-", color=NEGATIVE, linewidth=1.5, markersize=4)
    _in_units(axes.xaxis, axes.yaxis)
    return _svg(axes)


def error_histogram(errors: Numbers) -> str:
    """The wildest hundredth of the errors is counted in the bars at the ends."""
    axes = _axes("answer minus true value", "rows")
    reach = float(np.quantile(abs(errors), 0.99, method="higher")) or 1.0
    half = int(np.clip(np.sqrt(len(errors)) / 2, 3, 20))
    counts, edges = np.histogram(errors.clip(-reach, reach), 2 * half, (-reach, reach))
    axes.stairs(counts[:half], edges[: half + 1], fill=True, color=NEGATIVE)
    axes.stairs(counts[half:], edges[half:], fill=True, color=POSITIVE)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    _in_units(axes.xaxis, axes.yaxis)
    return _svg(axes)
