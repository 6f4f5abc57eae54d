import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK, animals, drawing, write_drawings

import wirebrain as wb
from wirebrain.errors import DivergedError, NotFoundError, OptionError, WiringError
from wirebrain.formats import from_bytes, to_bytes

ALL = ("ant", "bee", "cat", "dog")


def saved(model):
    return to_bytes(model, "m.brain")


def test_it_refuses_to_forget_unless_told_to():
    model = wb.train(animals(), **QUICK)
    with pytest.raises(OptionError, match=r"old=.*keep=.*forget=True"):
        model.learn(animals(["dog"]))
    with pytest.raises(OptionError, match="Choose one"):
        model.learn(animals(["dog"]), animals(), forget=True)
    assert "no old examples" in str(model.learn(animals(["dog"]), forget=True))
    assert model.evaluate(animals(["dog"], seed=1))["accuracy"] == 1


@pytest.mark.parametrize("ensemble", [1, 3])
@pytest.mark.parametrize("keep", [0, 20])
def test_new_classes_categories_and_gaps_join_the_old(ensemble, keep):
    model = wb.train(animals(), keep=keep, ensemble=ensemble, layers=(32,))
    brain, new = model.brain, animals(["dog"], 80, 1, ["green", "red"])
    new.loc[0, "x"] = np.nan
    learnt = model.learn(new, None if keep else animals(), notify=[].append)
    assert learnt.new_classes == ("dog",)
    assert (learnt.before["new"][0].value, learnt.after["new"][0].value) == (0, 1)
    assert model.brain is brain
    assert model.evaluate(animals(ALL, seed=2, colours=["red", "blue"]))["accuracy"] > 0.97
    assert len(model.kept or ()) == 4 * keep
    assert saved(from_bytes(saved(model), "m.brain")) == saved(model)


@pytest.mark.parametrize("ensemble", [1, 3])
def test_a_new_label_joins_a_list(ensemble):
    def tagged(table):
        return table.assign(label=table.label.map({"ant": "a", "bee": "a|b", "cat": "b|c"}))

    old = tagged(animals(["ant", "bee"]))
    model = wb.train(
        old, label_separator="|", ensemble=ensemble, layers=(32,), keep=20, notify=[].append
    )
    assert model.learn(tagged(animals(["cat"], seed=1))).new_classes == ("label_c",)
    assert model.evaluate(tagged(animals(seed=2)))["accuracy"] > 0.97


def test_a_regression_extends_its_range_and_keeps_examples_of_both():
    def line(low, high, rows):
        x = np.random.default_rng(0).uniform(low, high, rows)
        return pd.DataFrame({"x": x, "target": 100 * abs(x - 10)})

    model = wb.train(line(0, 10, 600), keep=60, ensemble=2)
    model.learn(line(10, 15, 600))
    assert model.evaluate(line(0, 15, 100))["rmse"] < 30
    assert 18 < np.sum(model.kept.raw < 10) < 42


@pytest.mark.parametrize("keep", [0, 100])
def test_one_corrected_row_is_learnt_and_replaces_the_old_one(keep):
    table = animals()
    model = wb.train(table, keep=keep, ensemble=2)
    row = table.loc[[table.x.idxmin()]].assign(label="bee")
    model.learn(row, None if keep else table)
    assert model.predict(row)["prediction"].tolist() == ["bee"]
    assert model.evaluate(animals(seed=1))["accuracy"] > 0.95
    if keep:
        assert model.kept.truth[model.kept.raw[:, 0] == table.x.min()].tolist() == [[1]]


def test_one_drawing_of_a_new_class_is_learnt(tmp_path):
    old = write_drawings(tmp_path / "old", {"o": "ring", "x": "cross"})
    new = write_drawings(tmp_path / "new", {"l": "corner"}, 1)
    model = wb.train(old, keep=10, filters=(8, 16), ensemble=2)
    model.learn(new)
    fresh = [drawing(shape, 99) for shape in ("ring", "cross", "corner")]
    assert model.predict(fresh)["prediction"].tolist() == ["o", "x", "l"]


@pytest.mark.parametrize("keep", [0, 30])
def test_rows_that_it_has_met_are_never_called_held_out(keep):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(900, 8))).add_prefix("x")
    table["label"] = random.choice(["a", "b"], 900)
    old, fresh = table[:300], table[300:]
    model = wb.train(old, ensemble=1, epochs=60, keep=keep)
    again = model.learn(old, None if keep else old)
    assert "held-out" not in str(again)
    assert model.summary.scores == []
    model.learn(pd.concat([old, fresh, fresh]), old)
    (score,) = model.summary.scores
    assert score.how == "held-out new examples"
    assert score.value < 0.66


@pytest.mark.parametrize(
    ("new", "options", "error"),
    [
        (animals(["dog"]), {"learning_rate": 1e6}, DivergedError),
        (animals(seed=1), {"learning_rate": 1e6}, DivergedError),
        (animals(["dog"]).drop(columns="x"), {}, NotFoundError),
        (animals(["dog"]), {"progress": lambda _: 1 / 0}, ZeroDivisionError),
    ],
)
def test_a_failure_leaves_the_model_as_it_was(new, options, error):
    model = wb.train(animals(), keep=10, **QUICK)
    before = model.predict(animals(), probabilities=True), model.summary, model.kept
    brain, content = model.brain, saved(model)
    with pytest.raises(error):
        model.learn(new, **options)
    assert model.predict(animals(), probabilities=True).equals(before[0])
    assert model.brain is brain
    assert saved(model) == content
    assert model.summary is before[1]
    assert model.kept is before[2]
    assert model.learn(animals(["dog"])).new_classes == ("dog",)


def test_a_second_lesson_must_wait():
    model = wb.train(animals(), keep=10, **QUICK)
    with pytest.raises(WiringError, match="is learning"):
        model.learn(animals(seed=1), progress=lambda _: model.learn(animals(seed=2)))


def test_other_threads_get_whole_answers_while_it_grows_and_learns(monkeypatch):
    monkeypatch.setattr("wirebrain.model.predictor.ENCODED_FLOATS", 1)  # many pieces to each call
    model = wb.train(animals(), keep=20, **QUICK)
    same_rows = pd.concat([animals(rows=1)] * 300)
    learner = threading.Thread(
        target=model.learn, args=[animals(["dog"], colours=["green"])], kwargs={"epochs": 400}
    )
    seen = [model.predict(same_rows, probabilities=True)]
    learner.start()
    while learner.is_alive():
        seen.append(model.predict(same_rows, probabilities=True))
    seen.append(model.predict(same_rows, probabilities=True))
    assert len({answers["confidence"].iloc[0] for answers in seen}) == 2
    for answers in seen:
        assert len(answers.drop_duplicates()) == 1
        assert answers.iloc[0, 2:].sum() == pytest.approx(1, abs=1e-5)


def test_until_it_ends_the_model_thinks_and_pickles_as_before():
    model = wb.train(animals(), keep=20, **QUICK)
    brain, layer, content, seen = model.brain, model.brain["out"], saved(model), set()
    x = model.encode(animals(rows=1))[0]

    def look(_):
        seen.add((saved(pickle.loads(pickle.dumps(model))) == content, len(brain.think(x))))

    model.learn(animals(["dog"]), progress=look)
    assert seen == {(True, 3)}
    assert (len(brain.think(x)), layer.names) == (4, list(ALL))


def test_ctrl_c_keeps_what_was_learnt():
    def interrupt(progress):
        if progress.done > 0.5:
            raise KeyboardInterrupt

    model = wb.train(animals(), keep=20, **QUICK)
    with pytest.raises(KeyboardInterrupt):
        model.learn(animals(["dog"]), progress=interrupt)
    assert model.evaluate(animals(ALL, seed=2))["accuracy"] > 0.9


def test_a_correction_that_contradicts_the_old_rows_is_not_pressed():
    table = pd.DataFrame({"x": np.random.default_rng(0).random(600)}).eval("y = 10 * x")
    model, notices = wb.train(table, "y", **QUICK), []
    model.learn([{"x": 0.5, "y": 50}], old=table, notify=notices.append)
    assert notices == ["This goes against the old examples, so it is learnt only in part."]
