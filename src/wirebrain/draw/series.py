"""A recording as a small plot, with a line for each channel."""

import base64
from typing import Any

import numpy as np

COLOURS = ("#1482cd", "#f59322", "#3fa787", "#a071d1", "#d9617c", "#8a97a3")
SIDE, MOST_POINTS, MOST_LINES = 100, 200, 12


def plot_address(samples: Any) -> str:
    """Of an SVG picture of (steps, channels). Each channel fills the height."""
    lines = []
    for number, values in enumerate(np.transpose(samples)[:MOST_LINES]):
        known = np.flatnonzero(np.isfinite(values))
        if len(known := known[:: len(known) // MOST_POINTS + 1]):
            heights = (values[known] - values[known].min()) / (np.ptp(values[known]) or 1)
            places = zip(
                known / max(len(values) - 1, 1) * SIDE, (0.92 - 0.84 * heights) * SIDE, strict=True
            )
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
            lines.append(f'<polyline points="{points}" stroke="{COLOURS[number % len(COLOURS)]}"/>')
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {SIDE} {SIDE}" width="{SIDE}" '
        f'height="{SIDE}" fill="none" stroke-width="1.3" style="background:#fff">'
        f"{''.join(lines)}</svg>"
    )
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
