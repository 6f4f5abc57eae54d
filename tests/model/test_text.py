"""Free text, lists and very many categories as inputs."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wirebrain as wb
from wirebrain.data.tables import Column
from wirebrain.data.tables.cells import text_cells
from wirebrain.data.tables.texts import read_texts
from wirebrain.errors import OptionError
from wirebrain.model.kinds.table.wide import hashed
from wirebrain.report import report_page

SCRIPTS = {
    "latin": (97, " "),
    "cyrillic": (0x430, " "),
    "devanagari": (0x93E, " "),
    "han": (0x4E00, ""),
}


def quiet(_):
    pass


def messages(count, topics=3, script="latin", seed=0):
    """Seven words that mean nothing, and one of four that tell the topic."""
    first, space = SCRIPTS[script]
    letters = np.random.default_rng(1).integers(first, first + 14, (140, 5))
    words, random = ["".join(map(chr, each)) for each in letters], np.random.default_rng(seed)
    topic = random.integers(topics, size=count)
    chosen = np.c_[random.integers(40, 140, (count, 7)), 4 * topic + random.integers(4, size=count)]
    texts = [space.join(words[k] for k in random.permutation(row)) for row in chosen]
    return pd.DataFrame({"message": texts, "label": [f"t{k}" for k in topic]})


@pytest.fixture(scope="module")
def model():
    return wb.train(messages(400), keep=15, notify=quiet)


def test_hashing_counts_what_a_plain_tokeniser_finds():
    ((text,),) = [read_texts(text_cells(["The CAT, the cat's  café!"]))[1].values()]
    words = text.words.split()
    assert words == ["the", "cat", "the", "cats", "café", "!"]
    padded = [f" {word} " for word in words]
    groups = [w[k : k + n] for w in padded for n in (2, 3, 4, 5) for k in range(len(w) - n + 1)]
    row = hashed(Column("", "text", "input"), [text.words], np.ones(2**22, np.float32))
    for tokens, half in ([*words, *itertools.pairwise(words)], 0), (groups, 1):
        wanted = 1 + np.log(sorted(Counter(tokens).values()))
        got = np.sort(row.data[row.indices >> 21 == half])
        assert_allclose(got, wanted / np.linalg.norm(wanted), rtol=1e-6)


@pytest.mark.parametrize("script", SCRIPTS)
def test_text_is_learnt_in_any_script(script):
    learnt = wb.train(messages(600, script=script), score=False, notify=quiet)
    assert learnt.evaluate(messages(300, script=script, seed=5))["accuracy"] > 0.9


def test_the_score_is_that_of_fresh_text(model):
    fresh = model.evaluate(messages(1000, seed=5))["accuracy"]
    assert model.summary.scores[0].low - 0.02 < fresh and fresh > 0.9
    coins = messages(300).assign(label=np.random.default_rng(3).choice(["a", "b"], 300))
    shouted = coins.assign(message=coins["message"].str.upper() + ".")
    polite = coins.assign(message=coins["message"] + " please")
    for copies in shouted, polite:
        assert wb.train(pd.concat([coins, copies]), notify=quiet).summary.scores[0].value < 0.6


def test_no_words_are_stored_unless_rows_are_kept(model, tmp_path):
    data = messages(400)
    wb.save(wb.train(data, score=False, layers=[4], notify=quiet), tmp_path / "a.brain")
    content = (tmp_path / "a.brain").read_bytes()
    assert not any(word.encode() in content for word in set(" ".join(data["message"]).split()))
    assert "no words" in model.encoder.holds


def test_saved_and_pickled_models_answer_alike_and_learn_a_new_class(model, tmp_path):
    wb.save(model, tmp_path / "a.brain")
    old, new = messages(200, seed=6), messages(300, 4, seed=7)
    for twin in wb.load(tmp_path / "a.brain"), pickle.loads(pickle.dumps(model)):
        assert twin.predict(old).equals(model.predict(old))
    twin.learn(new[new["label"] == "t3"], notify=quiet)
    figures = twin.evaluate(messages(400, 4, seed=8))["classes"]
    assert min(each["recall"] for each in figures.values()) > 0.7


def test_answers_do_not_depend_on_the_other_rows(model):
    rows = messages(70, seed=9).drop(columns="label")
    rows.loc[3, "message"], rows.loc[4, "message"] = "", "?" * 50_000
    whole = model.predict(rows, notify=quiet)
    for k in 0, 3, 4, 69:
        assert model.predict(rows[k : k + 1], notify=quiet).equals(whole[k : k + 1])
    assert whole["confidence"][3] < 0.6
    assert_array_equal(
        model.brain.run(model.encode(rows, notify=quiet)).argmax(axis=1),
        whole["prediction"].str[1].astype(int),
    )


def test_exports_refuse_text(model, tmp_path):
    for name in "a.h", "a.onnx":
        with pytest.raises(OptionError, match=r'words of "message".*ignore='):
            wb.save(model, tmp_path / name)
    assert not list(tmp_path.iterdir())


def beside_numbers(count, effect, seed):
    data, random = messages(count, seed=seed), np.random.default_rng(seed + 100)
    x = random.uniform(-2, 2, count)
    y = np.sin(2 * x) + effect * (data.pop("label") == "t0") + random.normal(0, 0.1, count)
    return data.assign(x=x, target=y)


def test_text_beside_numbers_is_used_explained_and_reported():
    both, fresh = wb.train(beside_numbers(900, 1, 0), notify=quiet), beside_numbers(300, 1, 1)
    assert both.evaluate(fresh)["rmse"] < 0.3  # 0.48 without the text, and 0.74 without x
    answers, shares = both.predict(fresh, explain=True), both.explain(fresh)
    assert_allclose(shares.sum(axis=1), answers["prediction"], atol=1e-4)
    assert fresh["message"][0] in answers["reasons"][0]
    assert "message = " in report_page(both, both.held_out, "")


def test_text_that_says_nothing_is_left_out_unless_asked_for():
    data, fresh = beside_numbers(600, 0, 0), beside_numbers(300, 0, 1)
    left = wb.train(data, score=False, notify=quiet)
    assert left.evaluate(fresh.drop(columns="message"))["rmse"] < 0.125
    forced = wb.train(data, kinds={"message": "text"}, score=False, notify=quiet)
    assert forced.encoder.columns[0].role == "input"
    assert forced.evaluate(fresh)["rmse"] < 0.14


def test_repeated_texts_beside_other_columns_do_not_flatter_the_score():
    random = np.random.default_rng(3)
    coins = messages(200).assign(label=random.choice(["a", "b"], 200))
    data = pd.concat([coins, coins]).assign(x=random.normal(size=400))
    assert wb.train(data, notify=quiet).summary.scores[0].value < 0.6


def test_estimators_take_text():
    data, fresh = messages(500), messages(200, seed=4)
    X, y = data[["message"]], data["label"]
    assert wb.Classifier().fit(X, y).score(fresh[["message"]], fresh["label"]) > 0.9
    stream = wb.Classifier()
    for _ in range(8):
        stream.partial_fit(X, y, classes=["t0", "t1", "t2"])
    assert stream.score(fresh[["message"]], fresh["label"]) > 0.85


def test_many_tags_count_in_any_order():
    tags = np.random.default_rng(0).integers(150, size=(2000, 3))
    data = pd.DataFrame(
        {"tags": [";".join(f"tag {k}" for k in row[: 1 + row[0] % 3]) for row in tags]}
    )
    data["label"] = [any(int(t[4:]) < 30 for t in each.split(";")) for each in data["tags"]]
    learnt = wb.train(data[:1700], score=False, notify=quiet)
    assert learnt.encoder.columns[0].kind == "list"
    assert learnt.evaluate(data[1700:])["accuracy"] > 0.97
    answers = learnt.predict({"tags": ["tag 3;tag 77", "Tag 77; tag 3"]})
    assert answers["confidence"][0] == answers["confidence"][1]


def test_a_few_telling_columns_are_found_among_many():
    codes = np.random.default_rng(0).integers(12, size=(900, 300))
    data = pd.DataFrame(np.char.add("k", codes.astype(str))).add_prefix("c")
    data["label"] = codes[:, 7] + codes[:, 200] > 11
    assert wb.train(data[:600], score=False, notify=quiet).evaluate(data[600:])["accuracy"] > 0.88


def test_very_many_categories_are_sparse_and_agree_with_the_dense_encoding():
    codes = np.random.default_rng(0).integers(30, size=(400, 80))
    data = (
        pd.DataFrame(np.char.add("k", codes.astype(str)))
        .add_prefix("c")
        .assign(target=codes[:, :2].sum(axis=1) % 2)
    )
    wide = wb.train(data, score=False, epochs=3, notify=quiet)
    inputs = wide.encode(data)
    assert (inputs.shape, inputs.nnz) == ((400, 80 * 30 + 1), 400 * 80)
    dense = type(wide.encoder)(wide.encoder.layout, wide.encoder.pieces, wide.targets)
    assert_array_equal(inputs.toarray(), dense.encode(wide.read(data).raw))
