"""Small made-up tables and drawings whose right answers are known."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

QUICK = {"epochs": 30, "ensemble": 2, "layers": (32,)}
CENTRES = {"ant": (0, 0), "bee": (6, 0), "cat": (0, 6), "dog": (6, 6)}


def animals(kinds=("ant", "bee", "cat"), rows=240, seed=0, colours=("red", "blue")):
    random = np.random.default_rng(seed)
    names = np.resize(kinds, rows)
    x, y = (np.array([CENTRES[name] for name in names]) + random.normal(0, 0.7, (rows, 2))).T
    return pd.DataFrame({"x": x, "y": y, "colour": random.choice(colours, rows), "label": names})


def drawing(shape, seed):
    random = np.random.default_rng(seed)
    left, top, right, bottom = (np.array([6, 6, 34, 34]) + random.integers(-4, 5, 4)).tolist()
    picture = Image.new("L", (40, 40), 255)
    pen = ImageDraw.Draw(picture)
    if shape == "ring":
        pen.ellipse((left, top, right, bottom), outline=0, width=3)
    elif shape == "cross":
        pen.line((left, top, right, bottom), 0, 3)
        pen.line((left, bottom, right, top), 0, 3)
    else:
        pen.line((left, top, left, bottom, right, bottom), 0, 3)
    return picture


def write_drawings(folder, shapes, count=10, seed=0):
    """`shapes` is {class name: "ring", "cross" or "corner"}."""
    for name, shape in shapes.items():
        (folder / name).mkdir(parents=True)
        for number in range(count):
            drawing(shape, seed + number).save(folder / name / f"{number}.png")
    return folder
