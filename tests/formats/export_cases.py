"""Brains and models that every exporter must reproduce, and the tools that some tests need."""

import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
from reference import (
    FORMULAS,
    gated_brain,
    oblong_brain,
    picture_brain,
    product_brain,
    random_brain,
)

import wirebrain as wb
from wirebrain.data.pictures import Preparation
from wirebrain.model.fit.nets import new_net
from wirebrain.model.heads import NumberHead
from wirebrain.model.kinds.pictures import PixelEncoder
from wirebrain.model.kinds.pictures.base import head_for
from wirebrain.model.kinds.plain import PlainEncoder
from wirebrain.model.recipe import Recipe

AWKWARD = [
    'say "hi"',
    "*/ end /*",
    "what??/",
    "größe 重さ",
    "int",
    "2nd",
    "back\\",
    "a b",
    "a+b",
    "$p %s",
    "prediction",
    "gather.3",
]
QUICK = {"epochs": 3, "layers": [8], "ensemble": 2, "bins": 4, "score": False, "notify": len}


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def assert_close(got, wanted):
    assert np.shape(got) == np.shape(wanted)
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)


def activation_brain(name):
    """Five neurons, so that both a whole vector and the rest are computed."""
    brain = wb.Brain()
    brain.connect(brain.input("in", 1), brain.output("out", 5, name), [1, -1, 0.5, 2, -0.25])
    return brain


def sparse_brain(dendrites=10_000, size=1000):
    """Many stages, and neurons with very unequal numbers of dendrites."""
    random, brain = np.random.default_rng(0), wb.Brain()
    source, mass = brain.input("in", 300), brain.hidden("mass", size)
    brain.connect(source, mass, pairs=np.divmod(random.permutation(300 * size)[:2000], size))
    earlier, later = np.triu_indices(size, 1)
    chosen = random.permutation(len(later))[:dendrites]
    brain.connect(mass, mass, pairs=(earlier[chosen], later[chosen]))
    brain.connect(mass, brain.output("out", 3, "linear"))
    return brain


def _odd_brains():
    unwired = wb.Brain()
    unwired.input("in", 2)
    unwired.output("out", 2, "linear", bias=False)
    constant = wb.Brain()
    constant.input("in", 1)
    constant.output("out", 3, "sigmoid").biases = [-1, 0, 2]
    bare_filters = wb.Brain()
    eye = bare_filters.input("eye", shape=(3, 2))
    seen = bare_filters.convolution("seen", eye, 17, 4, stride=3, padding=3, bias=False)
    bare_filters.connect(seen, bare_filters.output("out", 2))
    return {"unwired": unwired, "constant": constant, "bare_filters": bare_filters}


@cache
def brains():
    found = {f"only_{name}": activation_brain(name) for name in [*FORMULAS, "softmax"]}
    found |= {
        f"random{n}": random_brain(n, ("immediate", "buffered")[n % 4 == 3]) for n in range(12)
    }
    found |= {f"mixed{n}": random_brain(n, activations=list(FORMULAS)) for n in range(4)}
    found |= {f"oblong{n}": oblong_brain(n) for n in range(6)}
    found |= {f"products{n}": product_brain(n) for n in range(3)}
    found |= {kind: gated_brain(kind) for kind in ("gru", "lstm")}
    found |= {
        "same": picture_brain(0),
        "strided": picture_brain(1, size=2, stride=2, padding=1, kind="mean"),
        "valid": picture_brain(2, size=4, padding="valid", channels=1),
        "widths": wb.Brain.layered([3, 4, 7, 13, 16, 18, 21, 35, 2]),
        "sparse": sparse_brain(),
    }
    return found | _odd_brains()


def sequences_for(name):
    """(sequences, steps, inputs)"""
    if name.startswith("only_"):
        edges = [0, 1, -1, 1e-30, 1e-4, 30, -30, 100, -100]
        wild = [] if "sine" in name else [1e4, 1e30, -1e30]
        return np.float32([*np.linspace(-6, 6, 97), *edges, *wild]).reshape(-1, 1, 1)
    shape = 3, 5, brains()[name].plan.inputs
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def _table(rows, seed):
    random = np.random.default_rng(seed)
    size, colour = random.normal(size=rows), random.choice(["red", "grün", "blue"], rows)
    frame = pd.DataFrame(
        {
            "size": size,
            "serial": 1e12 + random.normal(size=rows),  # nothing of this is left in a float32
            "colour": colour,
            "when": pd.Timestamp("1968-01-01") + pd.to_timedelta(random.random(rows) * 1500, "D"),
            "kind": np.where(size > 0.5, "63", np.where(colour == "red", "2", "10")),
            "price": 1000 + 50 * size,
        }
    )
    for name in ("size", "colour", "when"):
        frame.loc[random.random(rows) < 0.1, name] = None
    return frame


def _picture_model(kind, channels):
    encoder = PixelEncoder(Preparation(kind, 10, 8, channels), head_for(["2", "10", "63"]))
    pictures = np.random.default_rng(0).integers(0, 256, (6, 12, 12, 3), np.uint8)
    pictures[2] = 255  # a blank page
    brain = new_net(encoder, Recipe(layers=(8,), filters=(4, 6)), 0)
    return wb.Model(brain, encoder), list(pictures)


def _trend_model():
    """Lines, logarithms, a floor at zero, a code for gaps, and a lookup."""
    random = np.random.default_rng(0)
    (x, size), shop = random.uniform(1, 10, (2, 900)), random.integers(150, size=900)
    frame = pd.DataFrame({"x": x, "size": size, "shop": [f"s{k}" for k in shop]})
    frame = frame.assign(left=60 - 5 * x, area=size**2 * np.exp(shop % 3 / 50), odd=shop % 2)
    frame.loc[::40, "x"] = -999
    model = wb.train(frame, ["left", "area", "odd"], **QUICK)
    left, area, _ = model.targets
    assert left.trend and left.never_negative and area.log_floor and area.trend[-1].is_log
    rows = frame[:8].assign(
        x=[-999, None, 5, 11, 50, -30, 2, 3], size=[5, 30, None, 0, -4, 2, 1e9, 3]
    )
    rows.loc[:1, "shop"] = ["unknown", None]
    return model, rows


def _form_model():
    """Tick boxes with an option that came later, and so many categories that they are sparse."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(np.char.add("v", random.integers(40, size=(300, 55)).astype(str)))
    ticks = random.random((300, 45)) < 0.1
    frame = frame.add_prefix("c").assign(y=ticks[:, 44] + random.normal(0, 0.1, 300))
    frame["ways"] = [";".join(f"w{k}" for k in np.flatnonzero(each)) for each in ticks]
    encoder = wb.train(frame, "y", **QUICK).encoder
    rows = frame[:20].assign(ways=frame["ways"][:20] + ";late")
    encoder, _ = encoder.read_more(rows)
    assert encoder.sparse and len(encoder.layout.inputs[-1].categories) == 46
    brain = new_net(encoder, Recipe(layers=(8,)), 0)
    brain.weights = random.normal(0, 0.2, len(brain.weights))
    return wb.Model(brain, encoder), pd.concat([rows, frame[20:30]])


@cache
def model_and_rows(name):
    """A model, and data for it with gaps, unknown categories and wild values."""
    if name in ("drawing", "photograph"):
        return _picture_model(name, 1 if name == "drawing" else 3)
    if name == "scaled":
        encoder = PlainEncoder(
            ["a", "b"], [NumberHead("y", centre=9, scale=3)], ([1e9, 0], [2, -1])
        )
        rows = np.random.default_rng(0).normal([1e9, 0], size=(9, 2))
        return wb.Model(wb.Brain.layered([2, 5, 1], output="tanh"), encoder), rows
    if name == "trends":
        return _trend_model()
    if name == "form":
        return _form_model()
    if name == "awkward":
        random = np.random.default_rng(0)
        frame = pd.DataFrame({column: random.normal(size=200) for column in AWKWARD})
        frame["word"], frame["y"] = random.choice([*AWKWARD, "é" * 3000], (2, 200))
        return wb.train(frame, "y", **QUICK), frame
    frame, rows = _table(200, 0), _table(40, 1)
    rows.loc[0, "colour"], rows.loc[1, "size"], rows.loc[2, "size"] = "mauve", 1e300, -1e20
    rows.loc[3, "serial"], rows.loc[4, "colour"] = None, "N/A"
    target = {"regressor": "price", "several": ["kind", "price", "colour"]}.get(name, "kind")
    model = wb.train(frame, target, **QUICK)
    if name == "grown":  # a category that came later has a feature of its own
        encoder, _ = model.encoder.read_more(frame.replace("blue", "mauve"))
        model = wb.Model(new_net(encoder, Recipe(layers=(8,)), 0), encoder)
    return model, rows


MODELS = [
    "classifier",
    "regressor",
    "several",
    "grown",
    "awkward",
    "trends",
    "form",
    "scaled",
    "drawing",
    "photograph",
]


def predictions(model, rows):
    """For each target: its suffix, its labels or numbers, and its probabilities or None."""
    answers = model.predict(rows, probabilities=True, notify=len)
    for target in model.targets:
        suffix = f"_{target.name}" if len(model.targets) > 1 else ""
        column = answers[f"prediction{suffix}"]
        if target.classes:
            chances = answers[[f"probability{suffix}_{name}" for name in target.classes]]
            yield suffix, ["" if pd.isna(x) else str(x) for x in column], chances.to_numpy()
        else:
            yield suffix, column.to_numpy(), None
