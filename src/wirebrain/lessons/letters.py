"""Six neurons that each learn one letter on a grid of 10 x 10 pixels."""

import io
from typing import TYPE_CHECKING

import numpy as np

from wirebrain.brain import Brain, Layer, checks
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.errors import DataError
from wirebrain.lessons.patterns import pattern_picture, read_pattern

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LETTERS = ("A", "B", "C", "D", "E", "F")
SIDE = 10
MOST_LETTERS, MOST_DRAWINGS, LONGEST_NAME = 12, 200, 2
NOTES = (
    "Each neuron is to fire for its own letter. A pixel is 1 for ink and -1 for paper.\n"
    "Teach it 100 cycles."
)

_LARGE = """
....##.... ..#####... ....####.. ..####.... ..######.. ..######..
...####... ..######.. ...#####.. ..#####... ..######.. ..######..
..##..##.. ..##..##.. ..###..... ..##.###.. ..##...... ..##......
..##..##.. ..##..##.. ..##...... ..##..##.. ..##...... ..##......
..##..##.. ..#####... ..##...... ..##..##.. ..#####... ..#####...
..######.. ..#####... ..##...... ..##..##.. ..#####... ..#####...
..######.. ..##..##.. ..##...... ..##..##.. ..##...... ..##......
..##..##.. ..##..##.. ..###..... ..##.###.. ..##...... ..##......
..##..##.. ..######.. ...#####.. ..#####... ..######.. ..##......
..##..##.. ..#####... ....####.. ..####.... ..######.. ..##......
"""
_SMALL = """
.##. ###. .### ###. #### ####
#..# #..# #... #..# #... #...
#..# #..# #... #..# #... #...
#### ###. #... #..# ###. ###.
#..# #..# #... #..# #... #...
#..# #..# #... #..# #... #...
#..# ###. .### ###. #### #...
"""


def _glyph(sheet: str, letter: str) -> Floats2:
    column = LETTERS.index(checks.choice(letter, "letter", LETTERS))
    cells = np.array([list(line.split()[column]) for line in sheet.strip().splitlines()])
    grid = blank()
    grid[: cells.shape[0], : cells.shape[1]][cells == "#"] = 1
    return grid


def blank() -> Floats2:
    return np.full((SIDE, SIDE), -1, np.float32)


def letter_gif(letter: str) -> bytes:
    file = io.BytesIO()
    pattern_picture(_glyph(_LARGE, letter)).save(file, "GIF")
    return file.getvalue()


def tricky_letters() -> dict[str, dict[str, Floats2]]:
    """Each letter "moved" to one side and drawn "smaller": easy for us, hard for one layer."""
    return {
        "moved": {letter: np.roll(_glyph(_LARGE, letter), 2, axis=1) for letter in LETTERS},
        "smaller": {letter: np.roll(_glyph(_SMALL, letter), (2, 4), (0, 1)) for letter in LETTERS},
    }


class Letters:
    """Paint `pixels`, call `train`, and read `firing`. `patterns` has each letter's model.

    `drawings` are further cases, each with its letter, which may be a new one.
    """

    def __init__(self, negatives: bool = True) -> None:
        self.negatives = negatives
        self.patterns = {letter: read_pattern(letter_gif(letter)) for letter in LETTERS}
        self.drawings: list[tuple[str, Floats2]] = []
        self._pixels = blank()
        self.reload()

    def reload(self) -> None:
        """Forget all that was learnt, and the odd/even layer. The pixels stay.

        Without `negatives`, each neuron is shown its own letter and nothing else.
        """
        self.brain, self.cycles = Brain(notes=NOTES), 0
        grid = self.brain.input("grid", shape=(SIDE, SIDE))
        self.layer: Layer = self.brain.output("letters", self.letters, "tanh", bias=False)
        self.brain.connect(grid, self.layer, weights=0)
        self.layer.add_patterns(
            [self.model_of(letter) for letter in self.letters],
            blank=-1 if self.negatives else None,
            negatives=self.negatives,
        )
        for letter, drawing in self.drawings:
            if drawing is self.model_of(letter):
                continue
            if self.negatives:
                wanted = [1 if each == letter else -1 for each in self.letters]
                self.layer.add_case(drawing.ravel(), wanted)
            else:
                self.layer[letter].add_case(drawing.ravel(), 1)

    @property
    def letters(self) -> list[str]:
        return list(dict.fromkeys([*LETTERS, *(letter for letter, _ in self.drawings)]))

    def model_of(self, letter: str) -> Floats2:
        """That of a new letter is its first drawing."""
        return next(
            each for name, each in (*self.patterns.items(), *self.drawings) if name == letter
        )

    @property
    def stored_as(self) -> str:
        """The letter of which the present pixels are a case, if they are one."""
        cases = (*self.patterns.items(), *self.drawings)
        return next((letter for letter, each in cases if (each == self._pixels).all()), "")

    def add_drawing(self, letter: str) -> None:
        """Store the present pixels as a case of this letter, and of no other."""
        letter, pixels = letter.strip().upper(), self._pixels.copy()
        if not 0 < len(letter) <= LONGEST_NAME or not letter.isprintable():
            raise DataError("Type the letter that this drawing shows, such as A or G.")
        if not (pixels > 0).any():
            raise DataError("Paint something first.")
        for name, pattern in self.patterns.items():
            if (pattern == pixels).all():
                raise DataError(f"That is the model of {name}, which it has. Paint your own.")
        others = [each for each in self.drawings if (each[1] != pixels).any()]
        if len({*LETTERS, letter, *dict(others)}) > MOST_LETTERS or len(others) >= MOST_DRAWINGS:
            raise DataError(
                f"This lesson takes {MOST_LETTERS} letters and {MOST_DRAWINGS} drawings. "
                'Forget yours, or go on in "Your data".'
            )
        self.set_drawings([*others, (letter, pixels)])

    def set_drawings(self, drawings: list[tuple[str, Floats2]]) -> None:
        """The letters that stay keep what they have learnt."""
        old, cycles, odd_even = self.brain, self.cycles, self.odd_even
        self.drawings = drawings
        self.reload()
        self.cycles, self.odd_even = cycles, odd_even
        kept = [
            (k, old["letters"][name].index)
            for k, name in enumerate(self.letters)
            if name in old["letters"].names
        ]
        now, before = map(list, zip(*kept, strict=True))
        self.brain.connections[0].weights[:, now] = old.connections[0].weights[:, before]
        if odd_even:
            self.brain.connections[1].weights[now] = old.connections[1].weights[before]

    @property
    def knows_its_cases(self) -> bool:
        """Whether every stored letter makes its own neuron fire."""
        names, patterns = zip(*self.patterns.items(), *self.drawings, strict=True)
        axons = self.brain.run(np.reshape(patterns, (len(names), -1)))
        own = axons[np.arange(len(names)), list(map(self.letters.index, names))]
        return bool((own > self.layer.threshold).all())

    @property
    def pixels(self) -> Floats2:
        """The grid, of -1 and 1. Write into it, or assign a pattern."""
        return self._pixels

    @pixels.setter
    def pixels(self, pattern: "ArrayLike") -> None:
        grid = checks.finite(pattern, "pixels")
        if grid.shape not in ((SIDE, SIDE), (SIDE * SIDE,)):
            raise DataError(f"The grid has {SIDE} x {SIDE} pixels, not the shape {grid.shape}.")
        self._pixels = grid.reshape(SIDE, SIDE).copy()

    def clear(self) -> None:
        self._pixels = blank()

    def train(self, cycles: int = 1) -> None:
        self.brain.teach(cycles)
        self.cycles += cycles

    @property
    def odd_even(self) -> bool:
        """Whether a second layer reads the letters' neurons: A, C and E are "odd"."""
        return "parity" in self.brain

    @odd_even.setter
    def odd_even(self, wanted: bool) -> None:
        if self.odd_even and not wanted:
            self.brain.remove("parity")
        elif wanted and not self.odd_even:
            parity = self.brain.output("parity", ["odd", "even"], "tanh", bias=False)
            self.brain.connect(self.layer, parity, weights=0)
            count = len(self.layer)
            signs = [1 if ord(name[-1]) % 2 else -1 for name in self.letters]  # A and 1 are odd
            parity.add_cases(2 * np.eye(count) - 1, np.outer(signs, [1, -1]))
            parity.add_case([-1] * count, [-1, -1])

    @property
    def axons(self) -> dict[str, float]:
        """For the present pixels: the value of each letter's neuron, then of "odd" and "even"."""
        values: Floats = self.brain.think(self._pixels.ravel())
        names = [name for layer in self.brain.outputs for name in layer.names or ()]
        return dict(zip(names, values.tolist(), strict=True))

    @property
    def firing(self) -> list[str]:
        """The names of the neurons that fire for the present pixels."""
        return [name for name, axon in self.axons.items() if axon > self.layer.threshold]

    def answer(self, pattern: "ArrayLike") -> list[str]:
        """Put a pattern on the grid, and say which neurons fire."""
        self.pixels = pattern
        return self.firing

    def weights(self, letter: str) -> Floats2:
        """The weights of a letter's neuron, as a picture."""
        column = self.layer[letter].index
        return self.brain.connections[0].weights[:, column].reshape(SIDE, SIDE).copy()

    def smudged_accuracy(self, flips: int = 3, tries: int = 200, seed: int = 0) -> float:
        """The share of letters, with some pixels flipped, that fire their own neuron alone."""
        random, right = np.random.default_rng(seed), []
        for own, pattern in zip(np.eye(len(LETTERS)), self.patterns.values(), strict=True):
            signs = np.tile(np.where(np.arange(SIDE * SIDE) < flips, -1, 1), (tries, 1))
            axons = self.brain.run(pattern.ravel() * random.permuted(signs, axis=1))
            right.append(((axons[:, : len(own)] > self.layer.threshold) == own).all(axis=1))
        return float(np.mean(right))
