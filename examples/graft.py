"""A saved brain that reads digits becomes a frozen stack of a new one that tells odd from even.

The new brain learns from 40 examples, beside a brain that has to start from nothing.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import wirebrain as wb

OLD, FEW, UNSEEN = slice(0, 1200), slice(1200, 1240), slice(1240, None)


def main() -> tuple[float, float]:
    pixels, digits = load_digits(return_X_y=True)
    pixels, is_odd = pixels / 16, digits % 2

    reader = wb.Brain.layered([64, 64, 10])
    reader.train(pixels[OLD], digits[OLD], epochs=40)

    grafted = wb.Brain()
    with tempfile.TemporaryDirectory() as folder:
        wb.save(reader, path := Path(folder, "digits.brain"))
        stack = grafted.graft(wb.load(path), "digits")  # frozen, unless you say otherwise
    grafted.connect(stack["out"], grafted.output("odd", 1, activation="sigmoid"))

    scores = []
    fresh = wb.Brain.layered([64, 64, 1], output="sigmoid")
    for name, brain in (("On the grafted stack", grafted), ("From nothing", fresh)):
        brain.train(pixels[FEW], is_odd[FEW], epochs=300, learning_rate=0.01)
        scores.append(float(np.mean((brain.run(pixels[UNSEEN])[:, 0] > 0.5) == is_odd[UNSEEN])))
        print(f"{name}: {scores[-1]:.1%} right on unseen digits")
    return scores[0], scores[1]


if __name__ == "__main__":
    main()
