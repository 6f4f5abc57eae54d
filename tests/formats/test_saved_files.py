"""Files of format 1 open whole, for ever. Never regenerate the files in `saved`."""

import json
from pathlib import Path

import numpy as np
import pytest

import wirebrain as wb

SAVED = Path(__file__).parent / "saved"
ANSWERS = json.loads((SAVED / "answers.json").read_text())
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
    ("name", "kept"), [("table", 6), ("drawings", 2), ("photographs", 0), ("scaled", 0)]
)
def test_a_model(name, kept, extension):
    model, expected = wb.load(SAVED / f"{name}{extension}"), ANSWERS[name]
    answers = model.predict(expected.get("inputs", SAVED / "ring.png"))
    for column, values in expected["outputs"].items():
        are_labels = isinstance(values[0], str)
        assert list(answers[column]) == (values if are_labels else pytest.approx(values, rel=1e-4))
    assert len(model.kept or ()) == kept
    assert name == "scaled" or model.summary.scores
