import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK, animals, drawing, write_drawings

import wirebrain as wb
from wirebrain.errors import DataError, DivergedError, NotFoundError, OptionError, WiringError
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
    assert (learnt.before[0].value, learnt.after[0].value) == (0, 1)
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
    model = wb.train(old, ensemble=1, epochs=60, keep=keep, notify=len)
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
    model.learn([{"x": 0.5, "y": 14}], old=table, notify=notices.append)
    assert notices == ["This goes against what the model knows, so it is learnt only in part."]
    assert model.evaluate(table)["rmse"] < 0.1


def noisy(rows, seed, rare=False):
    """A weak signal under much noise, which hard training would learn by heart."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 6))).add_prefix("x")
    y = table.x0 + np.sin(2 * table.x1) + random.normal(0, 1, rows)
    return table.assign(y=100 + 10 * y, label=np.where(y > (2.4 if rare else 0), "yes", "no"))


@pytest.mark.parametrize(("target", "measure"), [("label", "log_loss"), ("y", "rmse")])
@pytest.mark.parametrize(("size", "keep"), [(60, 0), (60, 30), (4, 30)])
def test_ten_rounds_of_ordinary_rows_do_no_harm(target, measure, size, keep):
    table, fresh, other = noisy(1400, 0), noisy(4000, 1), "y" if target == "label" else "label"
    model = wb.train(table[:800], target, ignore=other, keep=keep, ensemble=2, layers=(48,))
    before = model.evaluate(fresh, notify=len)[measure]
    for start in range(800, 800 + 10 * size, size):
        model.learn(table[start : start + size], None if keep else table[:start], notify=len)
    assert model.evaluate(fresh, notify=len)[measure] < 1.03 * before


def test_many_rows_like_the_old_ones_are_a_gain():
    table, fresh = noisy(3100, 0).drop(columns="label"), noisy(4000, 1)
    model = wb.train(table[:100], "y", **QUICK, notify=len)
    before = model.evaluate(fresh, notify=len)["rmse"]
    (score,) = model.learn(table[100:], table[:100], notify=len).after
    after = model.evaluate(fresh, notify=len)["rmse"]
    assert after < 0.95 * before
    assert score.value == pytest.approx(after, rel=0.08)


@pytest.mark.parametrize("keep", [0, 30])
def test_an_extra_zero_is_named_and_learnt_only_on_request(keep):
    table = noisy(1000, 0).drop(columns="label").eval("y = y + 20")
    model, old = wb.train(table, "y", keep=keep, **QUICK), None if keep else table
    before, slip = saved(model), table[:1].eval("y = 10 * y")
    with pytest.raises(DataError, match="slipped zero"):
        model.learn(slip, old)
    assert saved(model) == before
    model.learn(slip, old, epochs=100, notify=len)
    assert model.predict(slip)["prediction"][0] > table.y[0] + 1


def test_class_weights_are_remembered():
    table, fresh = noisy(3000, 0, rare=True).drop(columns="y"), noisy(4000, 1, rare=True)
    model = wb.train(table[:1000], class_weights="balanced", keep=30, **QUICK)
    model = from_bytes(saved(model), "m.brain")
    model.learn(table[1000:], notify=len)
    assert model.evaluate(fresh, notify=len)["classes"]["yes"]["recall"] > 0.7


@pytest.mark.parametrize("ensemble", [1, 3])
def test_one_new_class_after_another(ensemble):
    model = wb.train(animals(["ant", "bee"]), keep=20, ensemble=ensemble, layers=(32,), notify=len)
    for name in ("cat", "dog"):
        assert model.learn(animals([name], 60)).new_classes == (name,)
    assert model.evaluate(animals(ALL, seed=2))["accuracy"] > 0.97


def test_a_trend_ends_where_new_rows_show_a_plateau():
    x = np.linspace(0, 20, 400)
    table = pd.DataFrame({"x": x, "y": 3 * np.minimum(x, 10) - 5})
    model = wb.train(table[:200], "y", **QUICK)
    model.learn(table[200:], table[:200], notify=len)
    answers = model.predict({"x": [5, 15, 100]}, notify=len)["prediction"]
    assert answers.tolist() == pytest.approx([10, 25, 25], abs=0.5)


def test_new_stores_join_a_lookup():
    effects = np.random.default_rng(0).normal(0, 5, 220)
    stores = np.tile(np.arange(220), 12)
    table = pd.DataFrame({"store": [f"s{k}" for k in stores], "y": effects[stores]})
    table["y"] += np.random.default_rng(1).normal(0, 0.5, len(table))
    model = wb.train(table[stores < 200], "y", **QUICK, notify=len)
    model.learn(table[stores >= 200], table[stores < 200], notify=len)
    assert from_bytes(saved(model), "m.brain").evaluate(table[stores >= 200])["rmse"] < 1


def test_new_rows_of_the_rare_class_alone_count_as_no_more_than_they_are():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(9000, 2)), columns=["a", "b"])
    table["label"] = np.where(table.a + random.normal(0, 0.6, 9000) > 2.1, "yes", "no")
    old, new, fresh = table[:3000], table[3000:5000].query("label == 'yes'"), table[5000:]
    model = wb.train(old, notify=len)
    model.learn(new, old, notify=len)
    chances = model.predict(fresh, probabilities=True, notify=len)["probability_yes"]
    assert chances.mean() < 1.1 * (pd.concat([old, new]).label == "yes").mean()
