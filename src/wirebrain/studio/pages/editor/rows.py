"""Cases and examples as people type them: `0 1 -> 1`, one to a line."""

from collections.abc import Iterable

import numpy as np

from wirebrain.brain import checks
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.errors import DataError, counted


def numbers_in(words: str, count: int, where: str) -> Floats:
    values = []
    for word in words.replace(",", " ").split():
        try:
            values.append(float(word))
        except ValueError:
            raise DataError(f'{where} has "{word[:30]}", which is not a number.') from None
    if len(values) != count:
        raise DataError(
            f"{where} needs {counted(count, 'number')}, but has {len(values)}. "
            "Put spaces between numbers, and a point before decimals."
        )
    return checks.finite(values, where)


def read_blocks(typed: str, given: int, wanted: int) -> list[tuple[Floats2, Floats2]]:
    """(values, answers) for each run of lines. A blank line ends a run."""
    blocks: list[list[tuple[Floats, Floats]]] = [[]]
    for number, line in enumerate(typed.splitlines(), 1):
        left, arrow, right = line.replace("→", "->").partition("->")
        if arrow:
            values = numbers_in(left, given, f"Line {number}, before the arrow,")
            blocks[-1].append((values, numbers_in(right, wanted, f"Line {number}, after it,")))
        elif line.strip():
            raise DataError(f'Line {number} needs "->" between the values and what is wanted.')
        else:
            blocks.append([])
    return [
        (np.array([row[0] for row in rows]), np.array([row[1] for row in rows]))
        for rows in blocks
        if rows
    ]


def spelt(values: Iterable[float]) -> str:
    return " ".join(np.format_float_positional(np.float32(each), trim="-") for each in values)


def line_of(values: Iterable[float], wanted: Iterable[float]) -> str:
    return f"{spelt(values)} -> {spelt(wanted)}"
