import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from model_data import QUICK, animals

import wirebrain as wb
from wirebrain.brain import thinking
from wirebrain.errors import DataError, NotFoundError, WiringError


@pytest.fixture(scope="module")
def model():
    return wb.train(animals(), **QUICK)


@pytest.mark.parametrize(
    "index",
    [[7, 7, 1], list("cab"), pd.MultiIndex.from_tuples([(1, "a"), (1, "b"), (0, "a")])],
)
def test_answers_keep_the_index(model, index):
    table = animals(rows=3, seed=1).set_axis(index)
    assert model.predict(table)["prediction"].to_dict() == table["label"].to_dict()
    assert model.predict(table).index.equals(table.index)


def test_dicts_and_empty_tables(model):
    row = {"x": 6, "y": 0, "colour": "red"}
    for source in (row, [row], {name: [value] for name, value in row.items()}):
        assert model.predict(source)["prediction"].tolist() == ["bee"]
    empty = model.predict(animals()[:0])
    assert (list(empty), len(empty)) == (["prediction", "confidence"], 0)
    with pytest.raises(NotFoundError, match='"y"'):
        model.predict({"x": 6, "colour": "red"})
    with pytest.raises(DataError, match="No row has a target"):
        model.evaluate(animals()[:0])


def test_unseen_categories_and_new_gaps_get_an_answer_and_a_notice(model):
    table = pd.DataFrame(
        {"x": [6, 6, None], "y": [0, None, None], "colour": ["green", "red", None]}
    )
    notices = []
    answers = model.predict(table, notify=notices.append)
    assert answers["prediction"][0] == "bee"
    assert np.isfinite(answers["confidence"]).tolist() == [True] * 3
    assert "never saw" in str(notices)
    assert "has a gap" in str(notices)


def test_scores_agree_with_counting(model):
    table = animals(rows=30, seed=1)
    table.loc[:2, "label"] = ["bee", "unheard of", None]
    scores = model.evaluate(table, notify=[].append)
    assert (scores["accuracy"], scores["rows"]) == (27 / 29, 29)
    assert scores["classes"]["ant"]["precision"] == 0.9


def test_calls_on_two_threads_overlap_and_agree(model, monkeypatch):
    tables = [animals(seed=1), animals(seed=2)]
    alone, meeting, run = list(map(model.predict, tables)), threading.Barrier(2), thinking.run
    monkeypatch.setattr(thinking, "run", lambda *given: (meeting.wait(10), run(*given))[1])
    with ThreadPoolExecutor(2) as pool:
        assert all(map(pd.DataFrame.equals, pool.map(model.predict, tables), alone))


def test_a_pickled_model_is_independent_and_a_rewired_one_is_refused(model):
    twin = pickle.loads(pickle.dumps(model))
    assert twin.predict(animals()).equals(model.predict(animals()))
    twin.brain.inputs[0].grow(1)
    with pytest.raises(WiringError, match="Undo that rewiring"):
        twin.predict(animals())


def test_a_bare_brain_predicts_is_scored_and_learns(tmp_path):
    brain = wb.Brain(seed=0)
    brain.connect(brain.input("in", ["a", "b"]), brain.output("out", 1, "linear"), 1)
    model, table = wb.Model(brain), animals()
    table = pd.DataFrame({"b": table.y, "a": table.x, "sum": table.x - table.y})
    assert model.predict([[1, 2]])["prediction"].tolist() == [3]
    with pytest.raises(DataError, match="2 inputs, but each row has 3"):
        model.predict([[1, 2, 3]])
    assert model.evaluate(table)["rmse"] == pytest.approx(2 * np.sqrt(np.mean(table.b**2)))
    model.learn(table, forget=True, keep=20)
    assert model.brain is brain
    assert model.evaluate(table)["rmse"] < 0.05
    wb.save(model, tmp_path / "m.brain")
    (model := wb.load(tmp_path / "m.brain")).learn(table[:5])
    assert len(model.kept) == 20
    with pytest.raises(DataError, match="no new examples"):
        model.learn(table[:0])


def test_a_brain_with_memory_has_no_answer_for_separate_rows():
    brain = wb.Brain()
    brain.connect(brain.input("in", 1), total := brain.output("out", 1, "linear"))
    brain.connect(total, total)
    with pytest.raises(DataError, match="separate rows have no answer"):
        wb.Model(brain).predict([[1]])
