"""Home: the lessons and the workspaces."""

import math
from itertools import pairwise, product

from nicegui import ui

from wirebrain.studio.frame import PAGES
from wirebrain.studio.parts import box, tagged, text

SECTIONS = {
    "Lessons": ("perceptron", "multiplexer", "letters"),
    "Workspaces": ("playground", "editor", "data"),
}
Place = tuple[float, float]


def _dot(x: float, y: float, radius: float, kind: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" class="{kind}"/>'


def _rect(x: float, y: float, width: float, height: float, kind: str, corner: float = 3) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{corner}" class="{kind}"/>'


def _wire(start: Place, end: Place, weight: float) -> str:
    (x0, y0), (x1, y1), kind = start, end, "blue" if weight > 0 else "orange"
    path = f"M{x0} {y0}C{(x0 + x1) / 2} {y0} {(x0 + x1) / 2} {y1} {x1} {y1}"
    return f'<path d="{path}" class="wire {kind}" stroke-width="{abs(weight):.1f}"/>'


def _perceptron() -> list[str]:
    return [
        '<path d="M0 0H112L262 150H0z" class="orange wash"/>',
        '<path d="M300 0H112L262 150H300z" class="blue wash"/>',
        '<path d="M112 0L262 150" class="edge"/>',
        *(
            _dot(110 + 80 * x, 115 - 80 * y, 12, "blue rim" if x and y else "orange rim")
            for x, y in product((0, 1), repeat=2)
        ),
    ]


def _multiplexer() -> list[str]:
    switches, lamps = [(96, 52), (96, 98)], [(222, 27 + 32 * k) for k in range(4)]
    return [
        *(
            _wire(switch, lamp, 2.5 if k >> (1 - i) & 1 else -2.5)
            for (i, switch), (k, lamp) in product(enumerate(switches), enumerate(lamps))
        ),
        _rect(56, 40, 44, 24, "orange", 12) + _dot(68, 52, 9, "white"),
        _rect(56, 86, 44, 24, "blue", 12) + _dot(88, 98, 9, "white"),
        _dot(*lamps[1], 19, "blue wash"),
        *(_dot(*lamp, 11, "blue" if k == 1 else "hollow") for k, lamp in enumerate(lamps)),
    ]


def _letters() -> list[str]:
    rows = ["...#...", "..#.#..", ".#...#.", ".#...#.", ".#####.", ".#...#.", ".#...#."]
    return [
        *(
            _rect(42 + 16 * x, 20 + 16 * y, 14, 14, "blue" if cell == "#" else "hush")
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
        ),
        *(
            _rect(186, 25 + 18 * k, width, 10, "orange" if k else "blue", 5)
            for k, width in enumerate((74, 22, 12, 28, 16, 34))
        ),
    ]


def _playground() -> list[str]:
    return [
        _dot(150 + 1.5 * (r := 6 + 1.45 * k) * math.cos(t), 75 + r * math.sin(t), 3.6, kind)
        for half, kind in enumerate(("blue", "orange"))
        for k in range(41)
        for t in [1.7 * math.sqrt(k + 1) + half * math.pi]
    ]


def _editor() -> list[str]:
    layers = [[(62, 52), (62, 102)], [(150, 42), (150, 82), (150, 122)], [(238, 77)]]
    pairs = [pair for layer, after in pairwise(layers) for pair in product(layer, after)]
    return [
        *(_wire(*pair, 3.5 * math.cos(2.3 * k) + 0.3) for k, pair in enumerate(pairs)),
        '<path d="M238 66C238 4 160 0 152 30" class="wire blue delayed" stroke-width="2"/>',
        *(_rect(x - 13, y - 13, 26, 26, "hollow", 8) for layer in layers for x, y in layer),
    ]


def _data() -> list[str]:
    return [
        *(
            _rect(34 + 28 * x, 28 + 17 * y, 24, 11, kind)
            for x, y in product(range(4), range(6))
            for kind in ["hush" if x < 3 else "blue" if y % 3 else "orange"]
        ),
        '<path d="M170 28V124H272" class="edge faint"/>',
        '<path d="M178 34C190 104 212 112 268 115" class="wire blue" stroke-width="3"/>',
        '<path d="M178 30C194 90 216 98 268 99" class="wire orange" stroke-width="3"/>',
    ]


PICTURES = {
    "perceptron": _perceptron,
    "multiplexer": _multiplexer,
    "letters": _letters,
    "playground": _playground,
    "editor": _editor,
    "data": _data,
}


def show(body: ui.element) -> None:
    with body.classes("home"):
        with box("hero"):
            tagged(
                "h1", "Wire a brain. Teach it. Watch\N{NO-BREAK SPACE}it\N{NO-BREAK SPACE}learn."
            )
            text("Every neuron and weight is yours to see and change, on your own computer.")
        for section, pages in SECTIONS.items():
            tagged("h2", section)
            with box("tiles"):
                for page in pages:
                    with ui.link(target=f"/{page}").classes("card tile"):
                        shapes = "".join(PICTURES[page]())
                        picture = f'<svg viewBox="0 0 300 150" aria-hidden="true">{shapes}</svg>'
                        ui.html(picture, sanitize=False).classes("art")
                        tagged("h3", PAGES[page].title)
                        text(PAGES[page].sentence, "muted")
