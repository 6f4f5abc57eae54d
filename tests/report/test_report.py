import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix

import wirebrain as wb
from wirebrain.data.tables import Column
from wirebrain.model.batch import Batch
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.heads import ClassHead
from wirebrain.model.summary import Score
from wirebrain.report import findings, report_page
from wirebrain.report.importance import importances
from wirebrain.report.page import meaning

TINY = {"layers": (16,), "ensemble": 2, "epochs": 30, "notify": lambda _: None}
AWKWARD = '<script>"$\\frac{$ & {{ 7 * 7 }} #0877bd'


class Page(HTMLParser):
    def __init__(self, model, evaluation, title="title"):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.source = report_page(model, evaluation, title)
        self.feed(self.source)
        self.text = " ".join(self.text.split())
        assert "script" not in self.tags
        assert all(address.startswith(("data:", "#")) for address in self.addresses)
        assert not re.search(r"url\((?!#)|@import", self.source)
        assert not re.search(r"\b(nan|inf|None)\b", self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += f" {data}"


def table(rows=200):
    signal, noise = np.random.default_rng(0).normal(size=(2, rows))
    return pd.DataFrame(
        {"noise": noise, "signal": signal, "target": np.where(signal > 0, "a", "b")}
    )


def test_a_classifier_and_its_planted_mistake():
    data = table()
    model = wb.train(data, **TINY)
    data.loc[41, ["signal", "target"]] = 2.625, "b"
    page = Page(model, model.evaluate(data))
    assert re.search(r"Confidence signal noise 42 b a \d+% 2.625 ", page.text)
    assert f"{model.evaluate(data)['accuracy']:.1%} accuracy" in page.text
    assert "Scores when it was trained" in page.text
    assert page.tags.count("svg") == 2
    assert "200 cross-validated rows" in Page(model, model.held_out).text


def test_shuffling_finds_the_column_that_matters_and_leaves_the_rows_alone():
    model = wb.train(table(), **TINY)
    batch = model.held_out.batch
    before = batch.raw.copy()
    assert importances(model, batch, 1)[0] == pytest.approx([0, 0.5], abs=0.05)
    assert np.array_equal(batch.raw, before)


def test_users_text_stays_text():
    data = table().replace({"a": AWKWARD + "class"}).rename(columns={"signal": AWKWARD + "column"})
    data["word"] = AWKWARD + "cell"
    data.loc[::2, ["word", "target"]] = "plain", "b"
    data[AWKWARD + "number"] = data.noise * 2
    model = wb.train(data, ["target", AWKWARD + "number"], **TINY)
    text = Page(model, model.held_out, AWKWARD + "title").text
    for ending in ("class", "column", "cell", "number", "title"):
        assert AWKWARD + ending in text
    assert "Residuals" in text
    assert "Confusion matrix" in text


def test_many_targets_and_a_single_row():
    data = table().assign(**{f"t{n}": lambda d, n=n: d.signal * n + 0.5 for n in range(8)})
    model = wb.train(data, [f"t{n}" for n in range(8)], **TINY)
    text = Page(model, model.evaluate(data[:1])).text
    assert "t7" in text
    assert "Answers for t5" in text
    assert "Answers for t6" not in text


def test_pictures_show_their_mistakes_and_filters():
    digits = load_digits()
    pictures, labels = (digits.images[:150] * 15).astype(np.uint8), digits.target[:150]
    model = wb.train(pictures, labels=labels, **TINY | {"epochs": 2, "filters": (3,)})
    pictures[0] = 0
    evaluation = model.evaluate(pictures, labels=labels + 1, notify=lambda _: None)
    page = Page(model, evaluation)
    assert page.tags.count("img") == findings.MOST_MISTAKES + 2 * 3
    assert "(none of these)" in page.text
    assert "(unknown class)" in page.text


def test_bare_brains():
    assert "No score yet" in Page(wb.Model(wb.Brain()), None).text
    model = wb.Model(wb.Brain.layered([2, 3, 1], output="linear"))
    assert "3 hidden neurons" in Page(model, None).text
    assert "Residuals" in Page(model, model.evaluate(np.eye(3))).text


def test_the_confusion_matrix_is_scikit_learns():
    truth, got = np.random.default_rng(0).integers(0, 4, (2, 300))
    found = findings.confusion(ClassHead("t", tuple("abcd")), truth * 1.0, got)
    assert found.counts == confusion_matrix(truth, got).tolist()


def test_of_200_classes_the_most_confused_are_shown():
    truth = np.repeat(np.arange(200), 5)
    got = np.where(np.arange(1000) % 5, truth, (truth + 7) % 200)
    got[truth == 150] = 199
    found = findings.confusion(ClassHead("t", tuple(map(str, range(200)))), truth * 1.0, got)
    assert found.mixups[0] == ("150", "199", 5)
    assert found.counts[found.truths.index("150")][found.answers.index("199")] == 5
    assert [sum(row) for row in found.counts] == [5] * findings.CONFUSED_CLASSES


def test_calibration_by_hand():
    first = np.repeat([0.65, 1.0], [40, 60])
    truth = np.repeat([0.0, 1.0, 0.0], [10, 30, 60])[:, None]
    batch = Batch(truth, truth, np.arange(100))
    evaluation = Evaluation((ClassHead("t", ("a", "b")),), [np.c_[first, 1 - first]], batch)
    bands = findings.calibration(evaluation, 0)
    assert (bands.right.tolist(), bands.rows.tolist()) == ([0.25, 1], [40, 60])
    assert (bands.mean_confidence, bands.accuracy) == pytest.approx((0.86, 0.7))
    assert "surer" in bands.verdict


@pytest.mark.parametrize(
    ("measure", "guess", "verdict"),
    [
        ("accuracy", 0.3, "is clearly better"),
        ("accuracy", 0.45, "is not clearly better"),
        ("accuracy", 0.7, "is worse"),
        ("rmse", 0.7, "is clearly better"),
        ("rmse", 0.3, "is worse"),
    ],
)
def test_a_score_is_compared_with_guessing(measure, guess, verdict):
    assert verdict in meaning(Score("t", measure, 0.5, 0.4, 0.6, guess, 100, "rows"))


def test_values_are_spelt_as_in_the_table():
    date, word = Column("d", "date", "input"), Column("w", "category", "input", categories=("x",))
    cells = [(365, date), (0.5, date), (0, word), (-1, word), (np.nan, word)]
    spelt = ["1971-01-01", "1970-01-01 12:00:00", "x", "(other)", "(gap)"]
    assert [column.spelt(value) for value, column in cells] == spelt
