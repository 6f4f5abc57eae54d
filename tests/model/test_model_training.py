import time

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK, animals, write_drawings
from PIL import Image

import wirebrain as wb
from wirebrain.errors import DataError, DivergedError
from wirebrain.formats import to_bytes
from wirebrain.model.fit import budget
from wirebrain.model.fit.members import NetMaker
from wirebrain.model.kinds import read_training_data
from wirebrain.model.kinds.table import TableData
from wirebrain.model.splits import Splitter
from wirebrain.model.training import Interrupted


def noise(rows, columns=6, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(label=random.choice(["a", "b"], rows))


@pytest.mark.parametrize("ensemble", [1, 4])
def test_a_seed_gives_one_file_on_any_number_of_threads(ensemble):
    def made(seed, threads):
        model = wb.train(animals(rows=900), seed=seed, threads=threads, epochs=3, ensemble=ensemble)
        return to_bytes(model, "m.brain")

    assert made(1, 1) == made(1, 2) != made(2, 2)


@pytest.mark.parametrize(("offset", "base"), [(0, 17_000), (1e12, 1e12)])
def test_large_numbers_are_learnt_in_their_own_units(offset, base):
    x = np.random.default_rng(0).permutation(300).astype(float)
    table = pd.DataFrame({"x": offset + x, "target": base + 0.5 * x})
    answers = wb.train(table, ensemble=2).predict(table)["prediction"]
    assert abs(answers - table["target"]).mean() < 2


def test_a_column_that_was_constant_counts_for_nothing():
    table = animals().assign(fixed=5.0)
    model = wb.train(table, kinds={"fixed": "number"}, **QUICK)
    assert model.predict(table.assign(fixed=-1e9)).equals(model.predict(table))


@pytest.mark.parametrize("pictures", [False, True])
def test_a_huge_learning_rate_is_reported(pictures, tmp_path):
    data = write_drawings(tmp_path, {"o": "ring", "x": "cross"}) if pictures else animals()
    with pytest.raises(DivergedError, match=r"diverged, so no model.*well below 1e\+06"):
        wb.train(data, learning_rate=1e6, epochs=5)


def test_two_rows_train_without_a_score():
    table = pd.DataFrame({"x": [0.5, 1.5], "label": ["a", "b"]})
    with pytest.warns(wb.WirebrainWarning, match="only 2 rows none can be held out"):
        model = wb.train(table)
    assert model.predict(table)["prediction"].tolist() == ["a", "b"]
    assert model.summary.scores == []


def test_a_class_of_one_row_is_learnt_and_not_scored():
    table = pd.concat([animals(rows=120), animals(["dog"], 1)])
    with pytest.warns(wb.WirebrainWarning, match='without a hold-out.*"dog"'):
        model = wb.train(table)
    assert model.predict(table)["prediction"].iloc[-1] == "dog"
    assert model.summary.scores[0].rows == 120


def test_one_class_is_refused():
    with pytest.raises(DataError, match="only one class"):
        wb.train(animals(["ant"]))


@pytest.mark.parametrize("copies", [1, 4])
def test_random_labels_score_as_chance_even_when_rows_repeat(copies):
    table = pd.concat([noise(200)] * copies)
    (score,) = wb.train(table, epochs=60, ensemble=1, notify=len).summary.scores
    assert 0.38 < score.value < 0.62


def test_rows_that_are_alike_by_chance_are_not_taken_for_copies():
    a, b = np.random.default_rng(0).integers(2, size=(2, 200))
    model = wb.train(pd.DataFrame({"a": a, "b": b, "label": a ^ b}), ensemble=1)
    assert model.summary.scores[0].value == 1


def test_dated_rows_are_also_scored_on_the_latest():
    table = noise(300, 2).assign(day=pd.date_range("2020-01-01", periods=300))
    table["label"] = (table["x0"] > 0) ^ (np.arange(300) >= 240)
    at_random, latest = wb.train(table, ensemble=1).summary.scores
    assert (latest.how, latest.rows) == ('latest rows by "day"', 60)
    assert latest.value < 0.3 < 0.7 < at_random.value
    assert [s.how for s in wb.train(table, by_time="day", notify=len, **QUICK).summary.scores] == [
        latest.how
    ]


def test_scorers_never_meet_their_rows_and_the_model_meets_all(monkeypatch):
    table, fitted, learnt = animals(), {}, {}
    make_encoder, make_session = TableData.encoder, NetMaker.session

    def encoder(self, rows, recipe):
        fitted[made := make_encoder(self, rows, recipe)] = set(rows)
        return made

    def session(self, net, encoder, rows, *rest):
        learnt.setdefault(encoder, set()).update(rows)
        return make_session(self, net, encoder, rows, *rest)

    monkeypatch.setattr(TableData, "encoder", encoder)
    monkeypatch.setattr(NetMaker, "session", session)
    model = wb.train(table, epochs=5)
    assert learnt.pop(next(iter(fitted))) == set(range(240))
    (trial,) = Splitter.of(read_training_data(table), model.encoder, None).hold_outs(0)
    for (own, rows), (_, scored) in zip(learnt.items(), trial.splits, strict=True):
        assert not (rows | fitted[own]) & set(scored)
    assert sorted(model.held_out.batch.names) == sorted(read_training_data(table).batch.names)


def test_a_time_budget_ends_the_training(monkeypatch):
    ticks = iter(range(10**9))
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: began + next(ticks) / 10)})
    began = time.monotonic()
    monkeypatch.setattr(budget, "time", clock)
    model = wb.train(animals(), epochs=10**5, seconds=3, ensemble=2, threads=1)
    assert next(ticks) < 50
    assert model.summary.scores[0].value > 0.9


def test_ctrl_c_hands_over_what_was_learnt():
    def progress(stage):
        if stage.done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        wb.train(animals(), progress=progress, **QUICK)
    assert caught.value.model.summary.scores == []
    assert caught.value.model.evaluate(animals(seed=1))["accuracy"] > 0.95


@pytest.mark.parametrize(("weights", "share"), [(None, 0.1), ("balanced", 0.5), ({1: 81}, 0.9)])
def test_class_weights_shift_the_probabilities(weights, share):
    table = pd.DataFrame({"x": np.repeat([0, 1], 500), "label": np.arange(1000) % 10 // 9})
    model = wb.train(table, class_weights=weights, ensemble=1, layers=(8,), notify=len)
    answers = model.predict(table, probabilities=True)
    assert answers["probability_1"].mean() == pytest.approx(share, abs=0.06)


def test_several_targets_and_lists_of_labels():
    table = animals()
    answers = wb.train(
        table.assign(z=(table.x + table.y**2) * 10), ["label", "z"], **QUICK
    ).predict(table)
    assert list(answers) == ["prediction_label", "confidence_label", "prediction_z"]
    assert (answers["prediction_label"] == table["label"]).all()
    assert abs(answers["prediction_z"] - (table.x + table.y**2) * 10).mean() < 30

    tags = table["label"].map({"ant": "", "bee": "wings", "cat": "wings|fur"})
    model = wb.train(table.assign(label=tags), label_separator="|", notify=[].append, **QUICK)
    answers = model.predict(table)
    assert ((answers["prediction_label_wings"] == "yes") == (table["label"] != "ant")).all()


@pytest.mark.parametrize(
    ("change", "target", "named"),
    [
        (lambda t: t.assign(leak=t.label.map({"a": 7, "b": 3})), "label", '"leak" gives'),
        (lambda t: t.assign(leak=t.label + "!"), "label", '"leak" gives'),
        (lambda t: t.assign(leak=np.exp(t.x0)), "x0", '"leak" gives'),
        (lambda t: t.assign(z=t.x1 - 2 * t.x2), "z", '"x1", "x2" give'),
        (lambda t: t.assign(z=t.x1 + 0.3 * noise(300, seed=1).x1), "z", None),
        (lambda t: t, "label", None),
    ],
)
def test_columns_that_give_the_target_away_are_named(change, target, named):
    notices = read_training_data(change(noise(300)), target=target).notices
    assert [notice.partition(f' "{target}" away')[0] for notice in notices] == [named] * bool(named)


def test_outputs_of_a_fann_file_are_one_choice_when_one_is_on(tmp_path):
    table, path = animals(), tmp_path / "animals.train"
    lines = [
        f"{row.x} {row.y}\n" + " ".join(str(int(row.label == k)) for k in ("ant", "bee", "cat"))
        for row in table.itertuples()
    ]
    path.write_text("240 2 3\n" + "\n".join(lines))
    model = wb.train(path, **QUICK)
    assert model.predict(path)["prediction"][:3].tolist() == ["output_1", "output_2", "output_3"]
    assert model.evaluate(path)["accuracy"] == 1
    assert model.learn(path, forget=True).after[0].value == 1
    assert len(read_training_data(path, task="regress").targets) == 3
    assert [c.name for c in read_training_data(path, target="output_2").targets] == ["output_2"]
    path.write_text("241 2 3\n0 0\n1 1 0\n" + "\n".join(lines))
    assert len(read_training_data(path).targets) == 3


def test_drawings_keep_their_class_names_and_decline_what_they_cannot_tell(tmp_path):
    folder = write_drawings(tmp_path / "a", {"2": "ring", "10": "cross", "63": "corner"})
    model = wb.train(folder, epochs=25, filters=(8, 8), ensemble=1)
    write_drawings(tmp_path / "b", {"fresh": "cross"}, 1, seed=50)
    Image.new("L", (30, 20), 255).save(tmp_path / "b" / "blank.png")
    (tmp_path / "b" / "damaged.png").write_bytes((folder / "2" / "0.png").read_bytes()[:60])
    notices = []
    answers = model.predict(tmp_path / "b", probabilities=True, notify=notices.append)
    assert list(answers)[3:] == ["probability_2", "probability_10", "probability_63"]
    assert answers["prediction"].fillna("").tolist() == ["", "", "10"]
    assert answers["confidence"].tolist()[:2] == [0, 0]
    assert any("damaged.png" in notice for notice in notices)
    assert model.predict(folder, min_confidence=1)["prediction"].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": 3}, 'Did you mean "epochs"'),
        ({"warp": 1}, "does not apply to a table"),
        ({"seconds": 0}, "seconds"),
        ({"threads": 0}, "threads"),
        ({"row_weights": [1, 2]}, "240 numbers"),
        ({"by_time": "x", "by_group": "y"}, "not both"),
    ],
)
def test_mistaken_options_are_named(options, message):
    with pytest.raises(wb.WirebrainError, match=message):
        wb.train(animals(), **options)


def test_the_order_of_columns_does_not_change_the_model():
    table = animals()
    one, other = (wb.train(each, **QUICK) for each in (table, table.iloc[:, ::-1]))
    pd.testing.assert_frame_equal(one.predict(table), other.predict(table), check_exact=True)


def test_an_ensemble_too_large_to_join_is_refused_before_training():
    rows, reports = np.random.default_rng(0).random((20, 3)), []
    with pytest.raises(wb.WirebrainError, match="100 nets would have 22"):
        wb.train(rows, layers=[1500, 1500], ensemble=100, bins=0, progress=reports.append)
    assert not reports
