"""Intervals, explanations and thresholds."""

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK, animals, drawing
from sklearn import metrics

import wirebrain as wb
from wirebrain.errors import OptionError
from wirebrain.formats import from_bytes, to_bytes
from wirebrain.model.heads.ranking import Ranking


def reopened(model):
    return from_bytes(to_bytes(model, "m.brain"), "m.brain")


def spreading(rows, seed):
    """Errors that grow with the answer."""
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, rows)
    return pd.DataFrame({"x": x, "y": 5 * x - 20 + random.normal(size=rows) * (0.2 + x / 3)})


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_an_interval_holds_the_truth_that_often_at_both_ends(share):
    fresh = spreading(6000, 1)
    got = reopened(wb.train(spreading(3000, 0), "y", **QUICK)).predict(fresh, interval=share)
    assert list(got) == ["prediction", "lower", "upper"]
    holds = (got.lower <= fresh.y) & (fresh.y <= got.upper)
    assert holds.mean() == pytest.approx(share, abs=0.03)
    assert holds.groupby(pd.cut(fresh.x, 3), observed=True).mean().tolist() == pytest.approx(
        [share] * 3, abs=0.07
    )


def test_intervals_widen_for_a_forecast_that_drifts():
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=600), "y": walk})
    got = wb.train(table, "y", ensemble=2).predict(
        {"day": ["2021-08-01", "2021-10-01"]}, interval=0.9
    )
    known, later = got.upper - got.lower
    assert later > 2 * known


def additive(rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (rows, 3)), columns=["big", "base", "idle"])
    table["side"] = random.choice(["left", "right"], rows)
    return table.assign(y=10 * table.big + 2 * table.base**3 + 6 * (table.side == "left"))


def test_an_explanation_finds_each_columns_known_effect_and_adds_up():
    table = additive(800).set_axis(range(800, 0, -1))
    model = reopened(wb.train(table, "y", ensemble=2))
    found = model.explain(table)
    assert list(found) == ["big", "base_given", "idle", "side", "base"]
    np.testing.assert_allclose(found.sum(axis=1), model.predict(table)["prediction"], atol=1e-9)
    effects = [10 * table.big, 2 * table.base**3, 0 * table.idle, 6 * (table.side == "left") - 3]
    np.testing.assert_allclose(found.iloc[:, :4], np.transpose(effects), atol=0.6)
    assert model.explain(table[5:6]).equals(found[5:6])
    row = {"big": 0.9, "base": -0.9, "idle": 0, "side": "right"}
    (reasons,) = model.predict(row, explain=True)["reasons"]
    assert [part.split(" (")[0] for part in reasons.split("; ")] == [
        "big = 0.9",
        "side = right",
        "base = -0.9",
    ]


def test_for_classes_it_adds_up_to_the_confidence_of_the_named_target():
    table = animals().eval("z = x + y")
    model = wb.train(table, ["label", "z"], notify=len, **QUICK)
    got = model.predict(table, explain=True)
    np.testing.assert_allclose(
        model.explain(table, target="label").sum(axis=1), got["confidence_label"]
    )
    assert {"reasons_label", "reasons_z"} <= set(got)
    assert model.explain(table[:0], target="z").shape == (0, 4)
    with pytest.raises(OptionError, match="Name one"):
        model.explain(table)


def frauds(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    return table.assign(label=np.where(table.a + random.normal(0, 0.7, rows) > 2.2, "fraud", "ok"))


def test_a_rare_class_leads_the_score_and_a_threshold_finds_more_of_it():
    model, fresh = reopened(wb.train(frauds(2500, 0), **QUICK)), frauds(3000, 1)
    assert str(model.summary.scores[0]).startswith('for "fraud" (3.')
    got = model.predict(fresh, threshold=0.1, probabilities=True)
    is_answered, is_fraud = got.prediction == "fraud", fresh.label == "fraud"
    assert is_answered.equals(got.probability_fraud >= 0.1)
    assert got.confidence[is_answered].equals(got.probability_fraud[is_answered])
    np.testing.assert_allclose(model.explain(fresh, threshold=0.1).sum(axis=1), got.confidence)
    (line,) = (each for each in model.evaluate(fresh)["thresholds"] if each["threshold"] == 0.1)
    assert line["recall"] == metrics.recall_score(is_fraud, is_answered) > 0.7
    assert line["precision"] == metrics.precision_score(is_fraud, is_answered)
    assert model.evaluate(fresh, threshold=0.1)["classes"]["fraud"]["recall"] == line["recall"]


def test_rankings_agree_with_scikit_learn_through_ties():
    random = np.random.default_rng(0)
    is_member = random.random(500) < 0.2
    chances = (is_member * 0.3 + random.random(500)).round(1)
    ranking = Ranking.of("", is_member, chances, chances > 1)
    assert ranking.roc_auc == pytest.approx(metrics.roc_auc_score(is_member, chances))
    assert ranking.average_precision == pytest.approx(
        metrics.average_precision_score(is_member, chances)
    )


def test_the_estimators_give_the_models_answers():
    table = spreading(300, 0)
    regressor = wb.Regressor(**QUICK).fit(table[["x"]], table.y)
    ends = regressor.model_.predict(table, interval=0.8)[["lower", "upper"]]
    np.testing.assert_array_equal(regressor.predict_interval(table[["x"]], 0.8), ends)
    assert regressor.explain(table[["x"]]).equals(regressor.model_.explain(table))
    table = frauds(1000, 0)
    classifier = wb.Classifier(**QUICK).fit(X := table[["a", "b"]], table.label)
    wanted = classifier.predict_proba(X)[:, 0] >= 0.2
    np.testing.assert_array_equal(classifier.predict(X, threshold=0.2) == "fraud", wanted)


def test_what_a_model_cannot_give_is_refused():
    three = wb.train(animals(), **QUICK)
    for asked, cause in (
        ({"interval": 0.9}, "a number"),
        ({"threshold": 0.2}, "two classes"),
        ({"interval": 90}, "below 1"),
    ):
        with pytest.raises(OptionError, match=cause):
            three.predict(animals(), **asked)
    pictures = {name: [drawing(name, 0)] for name in ("ring", "cross")}
    with pytest.raises(OptionError, match="explained by columns"):
        wb.train(pictures, epochs=1, score=False).explain(pictures["ring"])
