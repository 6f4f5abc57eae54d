"""Scores and confidence on data from which nothing can be learnt, and what a model gives away."""

import itertools

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK, animals, drawing
from PIL import Image, ImageDraw

import wirebrain as wb
from wirebrain.formats import to_bytes
from wirebrain.model.kinds import read_training_data
from wirebrain.model.splits import Splitter


def coins(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 6))).add_prefix("x")
    return table.assign(label=random.choice(["a", "b"], rows))


def repeated(table, times, jitter=0.0):
    table = pd.concat([table] * times, ignore_index=True)
    numbers = table.select_dtypes(float).columns
    table[numbers] += np.random.default_rng(1).normal(0, jitter, (len(table), len(numbers)))
    return table


def answers_on_a_scale(rows):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (rows, 5))).add_prefix("q")
    return table.assign(label=coins(rows).label)


@pytest.mark.parametrize(
    ("table", "manner"),
    [
        (repeated(coins(150).assign(batch_id=range(150)), 4, 0.5), 'groups of "batch_id"'),
        (repeated(coins(150).assign(who=[f"P{k}" for k in range(150)]), 6, 0.5), 'groups of "who"'),
        (repeated(coins(150), 4, 0.02), "near-copies kept together"),
        (repeated(answers_on_a_scale(400), 3), "repeated rows kept together"),
    ],
)
def test_groups_and_copies_do_not_flatter_coin_flips(table, manner):
    notices = []
    (score,) = wb.train(table, notify=notices.append, epochs=40, ensemble=2).summary.scores
    assert score.how.endswith(manner)
    assert score.low < 0.55 and score.value < 0.62
    assert "no better than guessing" in notices[-1]


def test_a_lookup_of_words_and_tight_classes_are_no_groups():
    towns = [a + b for a, b in itertools.product(["ash", "elm", "oak", "yew"], "abcdefgh")]
    table = coins(320).assign(town=towns * 10, label=["north", "south"] * 160)
    assert wb.train(table, notify=len, **QUICK).summary.scores[0].value == 1
    tight = repeated(coins(20).assign(label=[f"c{k}" for k in range(20)]), 6, 0.02)
    assert wb.train(tight, notify=len, ensemble=2).summary.scores[0].value == 1


@pytest.mark.parametrize(
    ("rows", "ensemble"), [(30, None), (90, None), (400, None), (400, 1), (3000, 1)]
)
def test_confidence_on_coin_flips_is_modest(rows, ensemble):
    with pytest.warns(wb.WirebrainWarning, match="no better than guessing"):
        model = wb.train(coins(rows), ensemble=ensemble)
    assert model.predict(coins(500, 1), notify=len)["confidence"].mean() < 0.65
    assert model.summary.scores[0].guess >= 0.5


@pytest.mark.parametrize(("rows", "ensemble"), [(80, None), (500, 1), (500, None)])
def test_confidence_matches_accuracy_without_a_score_too(rows, ensemble):
    def table(count, seed):
        flips = coins(count, seed)
        chance = 1 / (1 + np.exp(-2 * flips.x0))
        return flips.assign(label=np.random.default_rng(seed + 9).random(count) < chance)

    fresh = table(3000, 1)
    got = wb.train(table(rows, 0), ensemble=ensemble, score=False).predict(fresh, notify=len)
    assert got["confidence"].mean() == pytest.approx(
        (got["prediction"] == fresh.label).mean(), abs=0.06
    )


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_a_truth_table_is_learnt_by_heart_beside_its_honest_score(task):
    table = pd.DataFrame(itertools.product((0, 1), repeat=7)).add_prefix("b")
    table["label"] = table.sum(axis=1) % 2
    with pytest.warns(wb.WirebrainWarning, match="no better than guessing"):
        model = wb.train(table, task=task)
    assert (model.predict(table)["prediction"].round() == table.label).all()
    assert model.summary.scores[0].errors[1] > 0.4


def test_held_out_groups_have_every_class_that_they_can():
    sizes = {"common": 40, "rare": 2, "lone": 1}
    labels = np.repeat(list(sizes), list(sizes.values()))
    table = coins(43 * 200).assign(vat=np.arange(43).repeat(200), label=labels.repeat(200))
    data = read_training_data(table, by_group="vat")
    splitter = Splitter.of(data, data.encoder(np.arange(len(table)), data.recipe()), None)
    for seed in range(5):
        ((learnt, held),) = splitter.hold_outs(seed)[0].splits
        assert (set(table.label[learnt]), set(table.label[held])) == (
            set(sizes),
            {"common", "rare"},
        )


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("contact", "secret{}@example.com"),
        ("Last Name", "Secret{}son"),
        ("customer", "secret {}"),
        ("reach", "+44 20 7946 0{:03}"),
    ],
)
def test_a_column_that_identifies_people_is_never_stored(name, form):
    table = animals().assign(**{name: [form.format(k // 6) for k in range(240)]})
    with pytest.warns(wb.WirebrainWarning, match="seems to identify people"):
        model = wb.train(table, keep=5, **QUICK)
    for extension in (".brain", ".xml", ".h", ".onnx"):
        assert form.format(7).encode() not in to_bytes(model, f"m{extension}")
    assert model.encoder.holds.count('"colour", "label"') == 1
    assert model.predict(table)[name].equals(table[name])


def test_noise_and_unknown_shapes_get_a_low_confidence():
    shapes = ("ring", "cross")
    model = wb.train({name: [drawing(name, seed) for seed in range(8)] for name in shapes})
    others = list(np.random.default_rng(0).integers(0, 256, (3, 40, 40), np.uint8))
    for corners in ([20, 4, 36, 36, 4, 36], [5, 5, 35, 5, 5, 20, 35, 20, 5, 35]):
        ImageDraw.Draw(picture := Image.new("L", (40, 40), 255)).polygon(
            corners, outline=0, width=2
        )
        others.append(picture)
    assert model.predict(others)["confidence"].max() < 0.6
    known = model.predict([drawing(name, 99) for name in shapes], min_confidence=0.6)
    assert known["prediction"].tolist() == list(shapes)


def test_columns_that_only_sound_personal_are_inputs():
    random = np.random.default_rng(0)
    table = {
        "email": random.integers(0, 900, 200),  # spent on adverts
        "phone": random.choice([f"Model {k}" for k in range(8)], 200),
        "home phone": random.choice(5_550_000 + np.arange(40), 200),
        "sales": random.normal(size=200),
    }
    model = wb.train(table, "sales", **QUICK, notify=len)
    assert [c.name for c in model.encoder.columns if c.role == "input"] == ["email", "phone"]


def test_an_ignored_id_still_holds_its_rows_together():
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(60, 2)), columns=["age", "base"])
    people = people.assign(subject=np.arange(60), label=random.choice(["drug", "placebo"], 60))
    table = pd.concat([people] * 4).assign(visit=random.normal(size=240))
    (score,) = wb.train(table, ignore=["subject"], notify=len).summary.scores
    assert 'groups of "subject"' in score.how
    assert score.value < 0.7
