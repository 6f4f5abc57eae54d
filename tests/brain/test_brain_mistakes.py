"""Each mistake gets one clear error, and leaves the brain as it was."""

import contextlib
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import wirebrain as wb

X, Y = np.ones((4, 2)), [0, 1, 2, 0]


def usual():
    brain = wb.Brain.layered([2, ["a", "b"], 3], "tanh")
    brain["hidden1"].add_case([1, 1], [1, 1])
    return brain


def with_picture(brain):
    twin = brain.copy()
    twin.convolution("seen", twin.input("eye", shape=(4, 4)), 2)
    return twin


MISTAKES = [
    (lambda b: wb.Brain("bufered"), 'Did you mean "buffered"'),
    (lambda b: wb.Brain(seed=-1), "seed must be a whole number"),
    (lambda b: wb.Brain.layered([3]), "at least two sizes"),
    (lambda b: wb.Brain.layered([3, 1]), 'output="sigmoid"'),
    (lambda b: wb.Brain().teach(), "no cases"),
    (lambda b: wb.Brain().run([[]]), "no output layer"),
    (lambda b: b.hidden("out", 2), 'already a layer "out"'),
    (lambda b: b.hidden("out/more", 2), 'already a layer "out"'),
    (lambda b: b.hidden("a/b/c/d", 2), "not a path"),
    (lambda b: b.hidden("new", 0), "at least 1"),
    (lambda b: b.hidden("new", 10**9), "can hold 20,000,000 neurons"),
    (lambda b: b.hidden("new", ["x", "x"]), 'named "x"'),
    (lambda b: b.hidden("new", 2, "rellu"), 'Did you mean "relu"'),
    (lambda b: b["hiden1"], 'Did you mean "hidden1"'),
    (lambda b: b["hidden1"]["c"], 'no neuron "c"'),
    (lambda b: b["out"][3], "neurons 0 to 2"),
    (lambda b: b.connect("out", "in"), "input layer"),
    (lambda b: b.connect("in", "hidden1"), "already has a dendrite"),
    (lambda b: b.connect(b["in"][1], b["hidden1"]["b"]), r'in\[1\] already .* hidden1\["b"\]'),
    (lambda b: b.connect("in", "out", pairs=([0, 0], [1, 1])), "already has a dendrite"),
    (lambda b: b.connect("in", "out", pairs=([0], [3])), "neurons 0 to 2"),
    (lambda b: b.connect("in", "out", pairs=([0], [1, 2])), "differ in length"),
    (lambda b: b.connect("in", "out", np.ones((3, 2))), r"\(2, 3\), not \(3, 2\)"),
    (lambda b: b.connect("in", "out", np.nan), "finite"),
    (lambda b: b.connect("out", "hidden1", delay=False), r"loop hidden1\[.*-> out ->"),
    (lambda b: b.connect("in", usual()["out"]), "another brain"),
    (lambda b: b.disconnect("hidden1", "in"), "source first"),
    (lambda b: b.convolution("seen", "in", 2), "not a picture"),
    (lambda b: with_picture(b).pooling("pool", "seen", 5), "does not fit"),
    (lambda b: with_picture(b).connect("in", "seen"), "only its window"),
    (lambda b: with_picture(b).remove("eye"), "must go first"),
    (lambda b: with_picture(b)["eye"].grow(), "is a picture"),
    (lambda b: b.graft(usual(), "old", "out"), "reads 2 values"),
    (lambda b: setattr(b, "weights", [1]), r"shape \(15,\)"),
    (lambda b: setattr(b, "weights", b.weights + np.inf), "finite"),
    (lambda b: setattr(b["in"][0], "bias", 1), "no biases"),
    (lambda b: b.think([1, 2, 3]), "2 inputs, but was given 3 values"),
    (lambda b: b.think(X), "Use run"),
    (lambda b: b.think([1, None]), r"inputs\[1\] is nan"),
    (lambda b: b.think([1, 1e300]), "below 3e38"),
    (lambda b: b.run([[1, 2], [1, 2, 3]]), "Row 1 of X has 3 values, but row 0 has 2"),
    (lambda b: b.run([[1, 2], [np.inf, 0]]), r"X\[1, 0\] is inf"),
    (lambda b: b.run([["red", 1]]), "plain numbers"),
    (lambda b: b.run([1, 2]), "Put a lone row in a list"),
    (lambda b: b["hidden1"][0].add_case([1, 2, 3], 1), "2 dendrites .* 3 values"),
    (lambda b: b["hidden1"].teach(X, [1, 2]), r"shape \(4, 2\)"),
    (lambda b: b["hidden1"].add_patterns(np.eye(2), blank=np.nan), "blank"),
    (lambda b: b["in"].correct([1, 1]), "nothing to learn"),
    (lambda b: b.train(X, Y[:3]), "4 rows"),
    (lambda b: b.train(X[:0], []), "empty"),
    (lambda b: b.train(X, [0, 1, 2, 3]), "from 0 to 2"),
    (lambda b: b.train(X, [0, 1, 2, np.nan]), r"Y\[3\] is nan"),
    (lambda b: b.train(X * np.nan, Y), r"X\[0, 0\] is nan"),
    (lambda b: b.train(X, np.ones((4, 3))), "add up to 1"),
    (lambda b: b.train(X, -np.ones((4, 3))), "from 0 to 1"),
    (lambda b: b.train(X, Y, mask=[0] * 4), "all be zero"),
    (lambda b: b.train(X, Y, mask=np.eye(3)[Y]), "treat them alike"),
    (lambda b: b.train(np.ones((4, 4, 2)), [Y] * 4, mask=Y), "sequences or for steps"),
    (lambda b: b.train(X, Y, mask=[1, 1, 1, -1]), "negative"),
    (lambda b: b.train(X, Y, optimizer="adamw"), 'Did you mean "adam"'),
    (lambda b: b.train(X, Y, batch_size=2, optimizer="rprop"), "all rows at once"),
    (lambda b: b.train(X, Y, dropout=1), "below 1"),
    (lambda b: b.train(X, Y, patience=3), "validation="),
    (lambda b: b.train(X, Y, validation=(X, Y[:3])), "In validation"),
    (lambda b: b.train(X, Y, layers={"out": {"pace": 2}}), "LayerSettings"),
    (lambda b: b.train(X, Y, layers={"outs": wb.LayerSettings()}), 'Did you mean "out"'),
    (lambda b: b.train(X, Y, layers={"out": wb.LayerSettings(0.5)}), "cannot have dropout"),
    (lambda b: b.train(X, Y, progress=True), "must be a function"),
    (lambda b: b.agents(3).think(X), r"shape \(3, 2\)"),
    (lambda b: b.agents(3).reset(3), "from 0 to 2"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[each[1] for each in MISTAKES])
def test_the_error_names_the_cause(mistake, message):
    brain = usual()
    with pytest.raises(wb.WirebrainError, match=message):
        mistake(brain)
    assert pickle.dumps(brain) == pickle.dumps(usual())


JUNK = [
    *(None, True, -1, 0, 2.5, 10**30, 10**400, 1j, float("nan"), "", "text", b"x", object(), id),
    *([], [None], [[1], [1, 2]], ["a", 1], {"a": 1}, {1, 2}, (1, 2), [[[[[1]]]]], slice(1)),
    *(np.array(1), np.array([1.5, 2]), np.empty((0, 2)), np.array(["a"]), [np.array(1), [1]]),
]
TRAINING = dict.fromkeys(["batch_size", "learning_rate", "mask", "row_weights", "layers"])
TRAINING |= dict.fromkeys(["validation", "patience", "progress", "threads"])
TRAINING |= dict.fromkeys(["momentum", "weight_decay", "dropout", "label_smoothing"], 0)
TRAINING |= {"X": X, "Y": Y, "epochs": 1, "optimizer": "adam", "schedule": "linear"}
WINDOW = {"path": "new", "source": "eye", "size": 2, "stride": 1, "activation": "relu"}
CASES = {"inputs": [1, 1], "targets": [1, 1]}
CALLS = [
    (lambda b: wb.Brain, {"timing": "immediate", "seed": 0, "notes": ""}),
    (lambda b: wb.Brain.layered, {"sizes": [1, 2], "activation": "relu", "output": "tanh"}),
    (lambda b: wb.LayerSettings, {"dropout": 0, "weight_decay": 0, "pace": 1, "l1": 0}),
    (lambda b: b.input, {"path": "new", "neurons": 4, "shape": (2, 2)}),
    (lambda b: b.hidden, {"path": "new", "neurons": 4, "activation": "relu", "bias": True}),
    (
        lambda b: with_picture(b).convolution,
        WINDOW | {"filters": 1, "padding": 0, "bias": True, "weights": 0},
    ),
    (lambda b: with_picture(b).pooling, WINDOW | {"kind": "max"}),
    (lambda b: b.connect, {"source": "in", "target": "out", "weights": 1, "delay": None}),
    (lambda b: lambda pairs: b.connect("in", "out", pairs=pairs), {"pairs": ([0], [0])}),
    (lambda b: lambda i, w: b.connect("in", "out", w, pairs=(i, [0])), {"i": [0], "w": 1}),
    (lambda b: b.disconnect, {"source": "in", "target": "hidden1", "delay": None}),
    (lambda b: b.remove, {"part": "in"}),
    (lambda b: b.graft, {"donor": usual(), "path": "old", "inputs": "in", "frozen": True}),
    (lambda b: b.__getitem__, {"path": "in"}),
    (lambda b: b.think, {"x": [1, 2]}),
    (lambda b: b.run, {"X": X, "threads": 1}),
    (lambda b: b.agents, {"count": 1, "weights": None}),
    (lambda b: b.agents, {"weights": np.ones((1, 15))}),
    (lambda b: b.agents(4).think, {"X": X}),
    (lambda b: b.agents(4).reset, {"which": 0}),
    (lambda b: b.teach, {"cycles": 1, "rate": 0.1}),
    (lambda b: b.train, TRAINING),
    (lambda b: b.gradient, {"X": X, "Y": Y, "mask": None}),
    (lambda b: b.explain, {"x": [1, 1], "y": 0, "learning_rate": 0.1}),
    (lambda b: b.explain([1, 1], 0).__getitem__, {"neuron": None}),
    (lambda b: b["hidden1"].__getitem__, {"key": 0}),
    (lambda b: b["hidden1"].grow, {"neurons": ["c"]}),
    (lambda b: b["out"].grow, {"neurons": 1}),
    (lambda b: b["hidden1"].teach, CASES | {"cycles": 1, "rate": 0.1}),
    (lambda b: b["hidden1"].correct, {"targets": [1, 1], "rate": 0.1}),
    (lambda b: b["hidden1"].add_cases, CASES | {"neurons": None}),
    (lambda b: b["hidden1"].add_patterns, {"patterns": np.eye(2), "blank": 0, "negatives": True}),
    (lambda b: b["hidden1"][0].add_case, {"values": [1, 1], "wanted": 1}),
]
SETTINGS = [
    (lambda b: b, ["weights", "state", "notes"]),
    (lambda b: b["hidden1"], ["activation", "threshold", "frozen", "has_bias", "biases"]),
    (lambda b: b["hidden1"][0], ["bias", "activation"]),
    (lambda b: b["hidden1"][0].dendrites[0], ["weight"]),
    (lambda b: b.connections[0], ["weights"]),
    (lambda b: b.agents(2), ["weights", "state"]),
]
CALLS += [
    (lambda b, part=part, name=name: lambda value: setattr(part(b), name, value), {"value": None})
    for part, names in SETTINGS
    for name in names
]


@pytest.mark.parametrize(("method", "arguments"), CALLS)
def test_junk_in_any_argument_is_refused_plainly_or_makes_sense(method, arguments):
    untouched, brain, raw = pickle.dumps(usual()), usual(), []
    for name in arguments:
        for junk in JUNK:
            try:
                method(brain)(**arguments | {name: junk})
            except wb.WirebrainError:
                assert pickle.dumps(brain) == untouched
            except Exception as error:
                raw.append((name, junk, error))
            else:
                with contextlib.suppress(wb.WirebrainError):
                    brain.think([1, 1])
                assert np.isfinite(brain.copy().weights).all()
                brain = usual()
    assert not raw


def test_numbers_in_any_container_give_the_same_answers():
    brain, rows = usual(), np.arange(8, dtype=np.float32).reshape(4, 2)
    expected, read_only = brain.run(rows), rows.copy()
    read_only.flags.writeable = False
    for form in (
        rows.tolist(),
        rows.astype(np.uint8),
        rows.astype(">f4"),
        np.asfortranarray(rows),
        np.repeat(rows, 2, axis=1)[:, ::2],
        read_only,
    ):
        assert_array_equal(brain.run(form), expected)
        assert_array_equal(brain.think(form[2]), expected[2])
        assert usual().train(form, Y, 2).loss == usual().train(rows, Y, 2).loss
    assert_array_equal(brain.run(pd.DataFrame(rows)), expected)
    assert brain.run(rows[:0]).shape == (0, 3)
