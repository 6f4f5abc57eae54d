"""Trends, skew, slips and codes: what a newcomer's first table of numbers holds."""

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK

import wirebrain as wb
from wirebrain.formats import from_bytes, to_bytes
from wirebrain.model.kinds import read_training_data


def answers(table, **columns):
    model = from_bytes(to_bytes(wb.train(table, "y", notify=len, ensemble=2), "m.brain"), "m.brain")
    return model.predict(columns, notify=len)["prediction"].tolist()


@pytest.mark.parametrize(
    ("rule", "rows", "noise"),
    [
        (lambda x: 1.8 * x + 32, 8, 0),
        (lambda x: 1000 - 7 * x, 300, 2),
        (lambda x: x**2, 30, 0),
        (lambda x: np.maximum(x - 10, 0), 200, 0.05),
        (lambda x: np.minimum(3 * x, 30), 200, 0.1),
        (lambda x: np.minimum(x, 18), 200, 0),
        (lambda x: 5 + np.tanh(x - 10), 200, 0.02),
    ],
)
def test_lines_go_on_and_plateaus_stay_flat(rule, rows, noise):
    x = np.linspace(1, 20, rows)
    table = pd.DataFrame({"x": x, "y": rule(x) + np.random.default_rng(0).normal(0, noise, rows)})
    assert answers(table, x=[25, 60]) == pytest.approx(rule(np.array([25, 60])), rel=0.04)


def test_several_columns_go_on_together_beside_categories_and_gaps():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(0, 10, (200, 2)), columns=["a", "b"])
    table["c"] = random.choice(["p", "q"], 200)
    table["y"] = 2 * table.a - 3 * table.b + 8 * (table.c == "q") + random.normal(0, 0.1, 200)
    got = answers(table, a=[40, 5, None], b=[-20, 50, 5], c=["q", "p", "p"])
    assert got[:2] == pytest.approx([148, -140], rel=0.02)
    assert -15 < got[2] < 5


@pytest.mark.parametrize("compounds", [False, True])
def test_a_growing_series_with_seasons_is_forecast_to_grow(compounds):
    days, random = np.arange(820), np.random.default_rng(0)
    wave = np.sin(days * 2 * np.pi / 7) + np.sin(days * 2 * np.pi / 365.25)
    y = 100 * np.exp(days / 500 + 0.1 * wave) if compounds else 100 + 0.4 * days + 15 * wave
    y = y * random.normal(1, 0.01, 820) if compounds else y + random.normal(0, 4, 820)
    table = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=820), "y": y})
    assert wb.train(table[:730], "y", ensemble=2).evaluate(table[730:])["rmse"] < 10


def test_a_value_far_outside_is_named_once():
    model, notices = (
        wb.train(pd.DataFrame({"x": np.arange(30) / 3, "y": range(30)}), "y", **QUICK),
        [],
    )
    model.predict({"x": [11, -2]}, notify=notices.append)
    assert notices == []
    model.predict({"x": [3, 500, 600]}, notify=notices.append)
    assert [notice[:48] for notice in notices] == [
        'Line 2: column "x" has 500, far outside the 0 to'
    ]


def prices(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    return table.assign(y=np.exp(6 + 1.5 * table.a + np.sin(table.b) + random.normal(0, 0.2, rows)))


def test_small_prices_are_as_right_in_proportion_as_large_ones():
    fresh = prices(1000, 1)
    got = wb.train(prices(500, 0), "y", **QUICK).predict(fresh, notify=len)["prediction"]
    misses = abs(got / fresh.y - 1).groupby(fresh.y > fresh.y.median()).mean()
    assert misses.max() < 0.25  # the noise alone is 0.16


def test_what_was_never_negative_is_never_answered_negative():
    x = np.linspace(0, 10, 300)
    stock = 50 - 4 * x + np.random.default_rng(0).normal(0, 1, 300)
    assert answers(pd.DataFrame({"x": x, "y": stock}), x=[11, 30]) == pytest.approx([6, 0], abs=0.7)
    assert min(answers(pd.DataFrame({"x": x, "y": np.maximum(x - 6, 0)}), x=list(x))) == 0


def plain_table(rows=300):
    table = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (rows, 2)), columns=["a", "b"])
    return table.assign(y=100 + 5 * table.a + np.sin(table.b))


@pytest.mark.parametrize("slips", [{7: 90_000}, {7: 1250, 50: -4000, 99: 1e9}])
def test_wild_targets_are_named_and_left_out(slips):
    table, notices = plain_table(), []
    spoilt = table.copy()
    spoilt.loc[list(slips), "y"] = list(slips.values())
    model = wb.train(spoilt, "y", notify=notices.append, row_weights=np.ones(300), **QUICK)
    assert model.evaluate(table)["rmse"] < 0.7
    assert all(f"line {row + 1} " in notices[0] for row in slips)
    assert len(read_training_data(spoilt, target="y", kinds={"y": "number"}).batch) == 300


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_and_large_values_with_a_reason_stay(seed):
    table = plain_table()
    tailed = table.assign(y=np.random.default_rng(seed).pareto(1.2, 300))
    mansion, yachts = table.copy(), table.assign(kind="boat")
    mansion.loc[seed, ["a", "y"]] = 400, 2100
    yachts.loc[:5, ["kind", "y"]] = "yacht", 9000
    for each in (tailed, mansion, yachts):
        assert len(read_training_data(each, target="y").batch) == 300


@pytest.mark.parametrize("code", [-999, -99.9, 9999])
def test_a_code_for_missing_is_a_gap_in_training_and_after(code):
    gappy, notices = plain_table(), []
    gappy.loc[::9, "a"] = gappy.loc[::11, "y"] = np.nan
    coded = wb.train(gappy.fillna(code), "y", notify=notices.append, **QUICK)
    assert sum(f"has {code} in" in notice for notice in notices) == 2
    expected = wb.train(gappy, "y", notify=len, **QUICK).predict(gappy)
    assert coded.predict(gappy.fillna(code)).equals(expected)
    assert (
        coded.predict(gappy.fillna(code).to_numpy())["prediction"].tolist()
        == expected["prediction"].tolist()
    )


def test_a_price_of_999_among_others_is_a_price():
    table = plain_table().assign(y=np.resize([199, 349, 499.5, 999], 300))
    assert len(read_training_data(table, target="y").batch) == 300


@pytest.mark.parametrize("stores", [150, 2500])
def test_every_store_of_many_is_learnt_and_new_ones_are_scored_apart(stores):
    random = np.random.default_rng(0)
    effects, which = random.normal(0, 8, stores), random.integers(stores, size=12 * stores)
    table = pd.DataFrame({"store": [f"S{k}" for k in which], "x": random.normal(size=len(which))})
    table["y"] = effects[which] + 3 * table.x + random.normal(size=len(which))
    model, notices = wb.train(table[stores:], "y", **QUICK), []
    known, new = model.summary.scores
    assert model.evaluate(table[:stores], notify=len)["rmse"] < 1.3
    assert known.value < 1.4 and 6 < new.value < 10
    assert (known.how.endswith('of a known "store"'), new.how) == (True, 'rows of a new "store"')
    model.predict({"store": "unheard of", "x": 0}, notify=notices.append)
    assert "never saw" in notices[0]


def test_many_categories_that_say_nothing_are_not_learnt_by_heart():
    table = plain_table(3000).assign(code=[f"k{k}" for k in np.arange(3000) % 1000])
    table["y"] += np.random.default_rng(1).normal(0, 10, 3000)
    model = wb.train(table[:2000], "y", **QUICK)
    assert model.evaluate(table[2000:])["rmse"] < 10.5


@pytest.mark.parametrize(
    ("name", "rule", "is_class"),
    [
        ("y", lambda a, b: 2000 + a, False),
        ("y", lambda a, b: a**2, False),
        ("y", lambda a, b: a + b, False),
        ("y", lambda a, b: a * b % 7, True),
        ("label", lambda a, b: a**2, True),
        ("y", lambda a, b: np.array([2, 10, 63])[a % 3], True),
    ],
)
def test_whole_numbers_are_classes_only_if_they_look_like_classes(name, rule, is_class):
    a, b = np.random.default_rng(0).integers(1, 10, (2, 200))
    table = pd.DataFrame({"a": a, "b": b, name: rule(a, b)})
    assert bool(read_training_data(table, target=name).targets[0].classes) == is_class


def test_an_estimator_warns_of_a_value_in_the_wrong_unit():
    x = np.linspace(1, 2, 60)[:, None]
    regressor = wb.Regressor(**QUICK).fit(x, np.sin(3 * x[:, 0]))
    regressor.predict([[3.0]])
    with pytest.warns(UserWarning, match="has 150, far outside"):
        regressor.predict([[150.0]])


def test_a_formula_goes_on_below_zero():
    celsius = np.arange(0, 101, 5)
    model = wb.train({"c": celsius, "f": 1.8 * celsius + 32}, "f", **QUICK)
    assert model.predict({"c": [-40]})["prediction"][0] == pytest.approx(-40, abs=0.5)


@pytest.mark.parametrize(("name", "first", "step"), [("time", 1949, 1 / 12), ("month", 1, 1)])
def test_a_season_over_numbered_time_goes_on(name, first, step):
    months = np.arange(144)
    sales = 100 + 2 * months - 30 * np.cos((months + 1) * np.pi / 6)
    table = pd.DataFrame({name: first + step * months, "sales": sales})
    model = wb.train(table[:120], "sales", notify=len)
    assert model.summary.scores[1].how == f'latest rows by "{name}"'
    assert model.evaluate(table[120:], notify=len)["rmse"] < 8  # from the last trough: over 30


def test_a_jump_is_placed_exactly():
    income = np.random.default_rng(0).uniform(0, 100, 3000)
    model = wb.train({"income": income, "y": 10.0 * (income > 37.3)}, "y", task="regress", **QUICK)
    answers = model.predict({"income": [37.0, 37.6]})["prediction"]
    assert answers.tolist() == pytest.approx([0, 10], abs=1)


def test_many_large_claims_are_no_slips():
    table, notices = plain_table(600), []
    table.loc[::75, "y"] *= 500
    assert wb.train(table, "y", **QUICK, notify=notices.append).summary.rows == 600


def test_years_of_school_stay_a_number():
    school = np.resize([8, 9, 10, 12, 13, 14, 16, 18], 24)
    table = pd.DataFrame({"school": school, "y": 3.1 * school + np.resize([0, 0.3, -0.3], 24)})
    assert answers(table, school=[11, 17]) == pytest.approx([34.1, 52.7], abs=1)
