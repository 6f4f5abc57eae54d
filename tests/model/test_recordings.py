import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from recordings import gesture, write_gestures

import wirebrain as wb
from wirebrain import formats
from wirebrain.data.recordings import resampled
from wirebrain.errors import DataError, WirebrainError
from wirebrain.formats.exporting import onnx_inputs
from wirebrain.model.kinds import read_training_data
from wirebrain.model.tuning import tune
from wirebrain.report import report_page

FRESH, TRUTH = (
    [gesture(shape, seed) for shape in ("wave", "jab") for seed in (50, 51)],
    ["wave"] * 2 + ["jab"] * 2,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_gestures(tmp_path_factory.mktemp("gestures"))


@pytest.fixture(scope="module")
def model(folder):
    return wb.train(folder, keep=4)


def long_table(seeds=range(6)):
    """Interleaved by time, with each class's recordings numbered from 0."""
    parts = [
        gesture(s, k).assign(take=k, move=s).reset_index(names="t")
        for s in ("wave", "jab")
        for k in seeds
    ]
    return pd.concat(parts).sort_values("t", kind="stable")


def test_a_folder_of_recordings_is_learnt_and_answered_by_path(model, folder):
    assert model.predict(FRESH)["prediction"].tolist() == TRUTH
    assert (model.summary.scores[0].value, model.summary.scores[0].rows) == (1, 12)
    answers = model.predict(folder)
    assert answers["file"].tolist() == sorted(map(str, folder.glob("*/*")))
    assert answers["prediction"].tolist() == ["jab"] * 6 + ["wave"] * 6
    assert model.evaluate(folder)["accuracy"] == 1


def test_a_recording_gets_one_answer_however_it_is_given(model, tmp_path):
    frame = FRESH[0]
    frame[["z", "x"]].assign(note="a").to_csv(
        file := tmp_path / "a.csv", sep=";", decimal=",", index=False
    )
    forms = (
        frame,
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        frame.to_numpy()[None],
        file,
        file.read_bytes(),
    )
    for name in ("m.brain", "m.xml"):
        again = formats.from_bytes(formats.to_bytes(model, name), name)
        found = [again.predict(each)["confidence"].item() for each in forms]
        assert_allclose(found, model.predict(frame)["confidence"].item(), rtol=1e-6)


def test_a_long_table_gives_what_its_folder_does(folder):
    data = read_training_data(long_table(), recording="take", target="move")
    files = read_training_data(folder).batch
    assert_allclose(np.sort(data.batch.raw, axis=0), np.sort(files.raw, axis=0))
    model = wb.train(data)
    answers = model.predict(long_table([50, 51]))
    assert (
        answers["recording"].tolist() == ["50", "51"] * 2
        and answers["prediction"].tolist() == TRUTH
    )
    assert model.predict(FRESH[0])["prediction"].item() == "wave"


def test_many_recordings_in_one_table_are_not_answered_as_one_unsaid(model):
    table, notices = long_table(range(8)).query("move == 'jab'"), []
    assert len(model.predict(table, notify=notices.append)) == 1 and "recording=" in notices[0]
    assert model.predict(table, recording="take")["prediction"].tolist() == ["jab"] * 8


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time_ms", lambda n: 5000 + np.cumsum(np.random.default_rng(n).integers(5, 40, n))),
        ("Unnamed", np.arange),
        ("stamp", lambda n: pd.date_range("2024-03-01", periods=n, freq="s")),
        ("label", lambda n: (np.arange(n) > 9) * (n % 2 + 1)),
        ("person", lambda n: n % 3),
    ],
)
def test_times_and_constants_are_no_channels(tmp_path, name, cells):
    model = wb.train(write_gestures(tmp_path, change=lambda f: f.assign(**{name: cells(len(f))})))
    assert model.encoder.inputs.channels == ("x", "z")
    assert model.predict(FRESH)["prediction"].tolist() == TRUTH


def test_gaps_are_bridged_by_hand():
    samples = np.array([[np.nan, 1, 2, np.nan, 6], [np.nan] * 5]).T
    assert_allclose(resampled(samples, 9)[:, 0], [1, 1, 1, 1.5, 2, 3, 4, 5, 6])
    assert np.isnan(resampled(samples, 9)[:, 1]).all()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "empty|no "),
        ("x,z\n", "no samples"),
        ("x,z\n,\n,\n", "no samples"),
        ("x,y\n1,2\n3,4\n", "differ|lacks"),
        ("x,z\n1,2\ninf,3\n", "infinity"),
    ],
)
def test_a_bad_recording_is_named(model, tmp_path, content, said):
    (bad := write_gestures(tmp_path) / "jab" / "3.csv").write_text(content)
    for use in (wb.train, model.predict):
        with pytest.raises(WirebrainError, match=said) as error:
            use(tmp_path)
        assert str(bad) in str(error.value)


def test_rows_out_of_order_are_refused():
    table = long_table().rename(columns={"t": "time"}).sample(frac=1, random_state=0)
    with pytest.raises(DataError, match="not in order"):
        wb.train(table, "move", recording="take")


def test_time_that_runs_back_is_refused_under_any_name_and_in_prediction():
    table = long_table()
    with pytest.raises(DataError, match="not in order"):
        wb.train(table[::-1], "move", recording="take")
    model = wb.train(table, "move", recording="take")
    merged = table.sort_values(["move", "take", "t"]).drop(columns="move")
    for rows in (table.sample(frac=1, random_state=0), merged):
        with pytest.raises(DataError, match="not in order"):
            model.predict(rows)


def test_a_folder_of_one_class_is_scored_and_other_units_are_named(model, tmp_path):
    assert model.evaluate(write_gestures(tmp_path, ["jab"], [40, 41]))["accuracy"] == 1
    notices = []
    model.predict([*FRESH, FRESH[0] * 9.81], notify=notices.append)
    assert len(notices) == 1 and notices[0].endswith(
        'units, so the answer is doubtful: "recording 5".'
    )


def test_parts_are_learnt_and_scored(tmp_path):
    write_gestures(tmp_path / "train")
    write_gestures(tmp_path / "test", seeds=range(10, 14))
    score = wb.train(tmp_path, notify=len).summary.scores[0]
    assert (score.how, score.rows, score.value) == ('recordings in "test"', 8, 1)


def test_copies_of_what_was_learnt_are_not_scored(tmp_path):
    write_gestures(tmp_path / "train")
    write_gestures(tmp_path / "test", seeds=[0, 10, 11])
    said = []
    assert wb.train(tmp_path, notify=said.append).summary.scores[0].rows == 4
    assert any('2 recordings in "test" also lie among those learnt' in each for each in said)


def test_a_new_class_is_learnt_and_a_recipe_tuned(model):
    model = formats.from_bytes(formats.to_bytes(model, "m.brain"), "m")
    model.learn({"lift": [gesture("lift", k) for k in range(4)]}, notify=len)
    assert model.predict([*FRESH, gesture("lift", 50)])["prediction"].tolist() == [*TRUTH, "lift"]
    frames = {shape: [gesture(shape, k) for k in range(12)] for shape in ("wave", "jab")}
    assert tune(frames, trials=2, notify=len).model.predict(FRESH)["prediction"].tolist() == TRUTH


def test_the_report_plots_mistakes(model):
    evaluation = model.evaluate({"wave": [FRESH[2]], "jab": [FRESH[3]]})
    assert report_page(model, evaluation, "moves").count('<figure><img src="data:image/svg') == 1


def raw_samples():
    """Of odd lengths, with gaps at the start, within, at the end and throughout."""
    found = [
        (gesture("wave", 60, n) + gesture("jab", 60, n)).to_numpy(np.float32) / 2
        for n in (1, 7, 45, 200, 46)
    ]
    found[2][[0, 1, 20, 21, 22, 44], 0] = found[4][:, 1] = np.nan
    return [*found, np.full((40, 2), (0, 980), np.float32)]


def chances(model, samples):
    return (
        model.predict(samples, probabilities=True, notify=len).filter(like="probability").to_numpy()
    )


def test_onnx_takes_raw_samples(model, monkeypatch):
    monkeypatch.setitem(os.environ, "ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    session = onnxruntime.InferenceSession(formats.to_bytes(model, "m.onnx"))
    assert session.run(None, onnx_inputs(model, FRESH))[0].tolist() == TRUTH
    for samples in raw_samples():
        assert_allclose(
            session.run(None, {"samples": samples[None]})[1], chances(model, samples), atol=1e-4
        )


def test_c_takes_raw_samples(model, tmp_path):
    if not shutil.which("gcc"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("gcc is not on the PATH")
    wb.save(model, tmp_path / "m.h")
    (tmp_path / "m.c").write_text(
        '#include "m.h"\n'
        "int answer(const float *s, size_t n, float *p) { return m_predict(s, n, p); }\n"
    )
    flags = [
        "-std=c99",
        "-O1",
        "-Wall",
        "-Wextra",
        "-Wconversion",
        "-pedantic",
        "-Werror",
        "-shared",
        "-fPIC",
    ]
    subprocess.run(["gcc", *flags, "m.c", "-o", "m.so", "-lm"], cwd=tmp_path, check=True)
    answer, found = ctypes.CDLL(str(tmp_path / "m.so")).answer, np.zeros((1, 2), np.float32)
    for samples in map(np.ascontiguousarray, raw_samples()):
        assert answer(samples.ctypes, ctypes.c_size_t(len(samples)), found.ctypes) == found.argmax()
        assert_allclose(found, chances(model, samples), atol=1e-4)


def test_a_saved_model_opens_whole():
    saved = wb.load(Path(__file__).parents[1] / "formats/saved/gestures.brain")
    answers = saved.predict([FRESH[0], gesture("lift", 0)])
    assert answers["confidence"].tolist() == pytest.approx([0.923, 0.7621], abs=1e-3)


def test_a_dead_channel_is_named(model):
    notices = []
    model.predict([FRESH[0], FRESH[1].assign(x=np.nan)], notify=notices.append)
    assert notices == ['A whole channel is empty, so the answer is doubtful: "recording 2".']
