"""Files of every format open whole, for ever. Never regenerate the files in `saved`."""

import json
from pathlib import Path

import numpy as np
import pytest

import wirebrain as wb

SAVED = Path(__file__).parent / "saved"
ANSWERS = {k: v for file in SAVED.glob("*.json") for k, v in json.loads(file.read_text()).items()}
both_formats = pytest.mark.parametrize("extension", [".brain", ".xml"])


@both_formats
def test_a_wired_brain(extension):
    brain, expected = wb.load(SAVED / f"wired{extension}").brain, ANSWERS["wired"]
    answers = [brain.think(x) for x in expected["inputs"]]
    np.testing.assert_allclose(answers, expected["outputs"], atol=1e-5)
    assert brain.notes == "Loops, mixed activations and cases."
    assert [layer.frozen for layer in brain.layers[:3]] == [False, True, False]
    assert (brain["taught"].names, brain["taught"].threshold) == (["yes", "no"], 0.25)
    brain.teach(5)
    np.testing.assert_allclose(brain["taught"].biases, expected["taught"], atol=1e-6)


@both_formats
@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("table", 6),
        ("drawings", 2),
        ("photographs", 0),
        ("scaled", 0),
        ("shops", 1),
        ("tickets", 2),
    ],
)
def test_a_model(name, kept, extension):
    model, expected = wb.load(SAVED / f"{name}{extension}"), ANSWERS[name]
    inputs, asked = expected.get("inputs", SAVED / "ring.png"), expected.get("asked", {})
    answers = model.predict(inputs, **asked)
    for column, values in expected["outputs"].items():
        are_labels = isinstance(values[0], str)
        assert list(answers[column]) == (values if are_labels else pytest.approx(values, rel=1e-4))
    assert len(model.kept or ()) == kept
    assert name == "scaled" or model.summary.scores


def test_a_table_of_format_1_is_explained():
    model, rows = wb.load(SAVED / "table.brain"), ANSWERS["table"]["inputs"]
    head = model.targets[0]
    total = model.predict(rows)[f"{'confidence' if head.classes else 'prediction'}_{head.name}"]
    np.testing.assert_allclose(model.explain(rows, target=head.name).sum(axis=1), total)
