"""Made-up gestures from a sensor of two channels."""

import numpy as np
import pandas as pd

SHAPES = {
    "wave": lambda t: np.sin(20 * t),
    "jab": lambda t: 3 * np.exp(-((8 * t - 4) ** 2)),
    "lift": lambda t: 2 * t,
}


def gesture(shape, seed, steps=None):
    random = np.random.default_rng([seed, list(SHAPES).index(shape)])
    t = np.linspace(0, 1, steps or random.integers(30, 60)) + random.uniform(-0.1, 0.1)
    x, z = SHAPES[shape](t) + random.normal(0, 0.1, len(t)), 980 + random.normal(0, 9, len(t))
    return pd.DataFrame({"x": x, "z": z}).round(3)


def write_gestures(folder, shapes=("wave", "jab"), seeds=range(6), change=lambda frame: frame):
    for shape in shapes:
        (folder / shape).mkdir(parents=True)
        for seed in seeds:
            change(gesture(shape, seed)).to_csv(folder / shape / f"{seed}.csv", index=False)
    return folder
