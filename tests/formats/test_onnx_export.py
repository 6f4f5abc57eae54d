import json
import os
import sys

import numpy as np
import onnx
import pytest
from export_cases import MODELS, assert_close, brains, model_and_rows, predictions, sequences_for

import wirebrain as wb
from wirebrain.formats import to_bytes
from wirebrain.formats.exporting import onnx_inputs


def session_of(thing):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    content = to_bytes(thing, "net.onnx")
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


def signature(ends):
    return {end.name: (end.type, end.shape) for end in ends}


@pytest.mark.parametrize("name", brains())
def test_brains_answer_as_the_engine_does(name):
    brain, X = brains()[name], sequences_for(name)
    session, answers = session_of(brain), []
    state = [np.zeros((len(X), len(brain.state)), np.float32)][: len(brain.state)]
    for inputs in X.swapaxes(0, 1):
        feed = dict(zip(("inputs", "state"), (inputs, *state), strict=False))
        outputs, *state = session.run(None, feed)
        answers.append(outputs)
    assert_close(np.stack(answers, axis=1), brain.run(X))
    if state:
        brain.reset()
        for x in X[0]:
            brain.think(x)
        assert_close(state[0][0], brain.state)


@pytest.mark.parametrize("name", MODELS)
def test_models_answer_as_predict_does(name):
    model, rows = model_and_rows(name)
    session, feed = session_of(model), onnx_inputs(model, rows, notify=len)
    for suffix, wanted, probabilities in predictions(model, rows):
        (got,) = session.run([f"prediction{suffix}"], feed)
        if probabilities is None:
            assert_close(got, wanted)
        else:
            assert got.tolist() == wanted
            assert_close(session.run([f"probabilities{suffix}"], feed)[0], probabilities)
    assert all(len(empty) == 0 for empty in session.run(None, {k: v[:0] for k, v in feed.items()}))


def test_a_table_goes_in_by_column_without_help_from_python():
    model, _ = model_and_rows("classifier")
    session, number = session_of(model), ("tensor(double)", ["rows"])
    words = ("tensor(string)", ["rows"])
    assert signature(session.get_inputs()) == {
        **dict.fromkeys(["size", "serial", "when", "price"], number),
        "colour": words,
    }
    assert signature(session.get_outputs()) == {
        "prediction": words,
        "probabilities": ("tensor(float)", ["rows", 3]),
    }
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["2", "10", "63"]
    rows = {
        "size": np.array([1, np.nan, 0, 0]),
        "serial": np.full(4, 1e12),
        "colour": np.array(["grün", "", "?", "mauve"], object),
        "price": np.full(4, 990.0),
    }
    dates = ["1970-01-02 12:00", "1969-12-31 00:00", "", "1970-01-01 06:00"]
    ((_, _, wanted),) = predictions(model, rows | {"when": dates})
    days = np.array([1.5, -1, np.nan, 0.25])
    assert_close(session.run(["probabilities"], rows | {"when": days})[0], wanted)


def test_a_column_named_like_an_output_is_renamed():
    model, rows = model_and_rows("awkward")
    names = set(signature(session_of(model).get_inputs()))
    assert names == set(rows) - {"y", "prediction"} | {"prediction_given"}


def test_a_layered_brain_is_the_plain_graph():
    brain = wb.Brain.layered([16, 100, 26])
    written = onnx.load_from_string(to_bytes(brain, "net.onnx"))
    assert (written.ir_version, [(o.domain, o.version) for o in written.opset_import]) == (
        8,
        [("", 17)],
    )
    assert [n.op_type for n in written.graph.node] == [
        "Gemm",
        "Relu",
        "Gemm",
        "Softmax",
        "Identity",
    ]
    session = session_of(brain)
    assert signature(session.get_inputs()) == {"inputs": ("tensor(float)", ["rows", 16])}
    assert signature(session.get_outputs()) == {"outputs": ("tensor(float)", ["rows", 26])}


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(wb.WirebrainError, match=r"wirebrain\[onnx\]"):
        to_bytes(wb.Brain.layered([1, 2]), "net.onnx")


@pytest.mark.parametrize("name", ["net.onnx", "net.h"])
def test_what_cannot_answer_is_refused(name):
    with pytest.raises(wb.WirebrainError, match="input layer"):
        to_bytes(wb.Brain(), name)
    model, _ = model_and_rows("scaled")
    brain = model.brain.copy()
    brain.connect("hidden1", "hidden1")
    with pytest.raises(wb.WirebrainError, match="delayed dendrites"):
        to_bytes(wb.Model(brain, model.encoder), name)
    brain["out"].biases[0] = np.inf
    with pytest.raises(wb.WirebrainError, match="not finite"):
        to_bytes(brain, name)
