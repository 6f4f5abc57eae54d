import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris, make_multilabel_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import wirebrain as wb

SMALL = {"layers": (16,), "ensemble": 2, "epochs": 40}
X, Y = load_iris(return_X_y=True)
ORDER = np.random.default_rng(0).permutation(len(Y))


def expected_failures(_):
    reason = "Repeated rows fall into other batches than weighted ones."
    return {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}


@parametrize_with_checks(
    [wb.Classifier(), wb.Regressor()], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def shop(rows=200):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "colour": random.choice(["red", "green", "blue"], rows),
            "size": random.normal(size=rows),
            "aisle": pd.Categorical(random.choice([7, 30, 11], rows)),
            "boxed": random.random(rows) < 0.5,
            "stock": pd.array(random.integers(0, 9, rows), "Int64"),
        }
    )
    sold = pd.Series(np.where((frame.colour == "red") | (frame.aisle == 11), "yes", "no"))
    frame.loc[::9, ["size", "stock"]] = None
    return frame, sold.rename("sold")


def test_it_is_the_recipe_of_train():
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = wb.train(frame.assign(target=Y), seed=3, score=False, **SMALL)
    fitted = wb.Classifier(random_state=3, **SMALL).fit(frame, Y)
    assert np.array_equal(fitted.model_.brain.weights, model.brain.weights)


def test_text_and_gaps_and_a_saved_model(tmp_path):
    frame, sold = shop()
    fitted = wb.Classifier(**SMALL).fit(frame[:150], sold[:150])
    assert fitted.score(frame[150:], sold[150:]) > 0.95
    kinds = [column.kind for column in fitted.model_.encoder.layout.inputs]
    assert kinds == ["category", "number", "category", "category", "number"]
    wb.save(fitted, tmp_path / "shop.brain")
    loaded = wb.load(tmp_path / "shop.brain")
    assert loaded.targets[0].name == "sold"
    assert list(loaded.predict(frame[frame.columns[::-1]]).prediction) == list(
        fitted.predict(frame)
    )
    with pytest.warns(wb.WirebrainWarning, match="mauve"):
        assert np.isfinite(fitted.predict_proba(frame[:2].assign(colour="mauve"))).all()
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[frame.columns[::-1]])


def test_text_in_an_array_and_a_column_that_is_left_out():
    frame, sold = shop()
    cells = frame.assign(code=[f"k{n}" for n in range(200)]).to_numpy()
    with pytest.warns(wb.WirebrainWarning, match="Left out"):
        fitted = wb.Classifier(**SMALL).fit(cells, frame.colour == "red")
    assert fitted.score(cells, frame.colour == "red") == 1
    assert len(sold) == len(fitted.predict(cells.tolist()))


@pytest.mark.parametrize(
    "labels", [[2, 10, 63], [-1.0, 0.0, 1.0], ["NA", "", " a"], ["1", "1.0", "01"], [True, False]]
)
def test_labels_survive_saving(labels, tmp_path):
    y = np.array(labels)[Y % len(labels)]
    fitted = wb.Classifier(**SMALL).fit(X, y)
    assert fitted.predict(X).dtype == y.dtype
    wb.save(fitted, tmp_path / "m.brain")
    assert (
        wb.load(tmp_path / "m.brain").predict(X).prediction.tolist() == fitted.predict(X).tolist()
    )


def test_the_fast_path_agrees_with_the_careful_one_and_refuses_the_same():
    fitted = wb.Classifier(**SMALL).fit(X, Y)
    careful = fitted.predict_proba(X.tolist())
    assert np.array_equal(fitted.predict_proba(np.asfortranarray(X)), careful)
    assert np.array_equal(fitted.predict_proba(X[7:8]), careful[7:8])
    assert log_loss(Y, careful) < 0.3
    for bad in (X[:, :3], X[0], X[:0], X[:1] * np.inf, X[None]):
        with pytest.raises(ValueError):
            fitted.predict(bad)


def test_a_failed_fit_leaves_no_half_model():
    fitted = wb.Classifier(**SMALL).fit(X, Y)
    with pytest.raises(ValueError, match="one class"):
        fitted.fit(X[:, :2], Y * 0)
    with pytest.raises(NotFittedError):
        fitted.predict(X)


def test_several_targets():
    rows, labels = make_multilabel_classification(200, n_classes=3, random_state=0)
    fitted = wb.Classifier(**SMALL).fit(rows, labels)
    assert np.array_equal(fitted.predict_proba(rows) > 0.5, fitted.predict(rows))
    assert (fitted.predict(rows) == labels).mean() > 0.8
    both = np.column_stack([np.array(["a", "b", "c"])[Y], np.where(X[:, 0] > 6, "long", "short")])
    fitted = wb.Classifier(**SMALL).fit(X, both)
    assert [p.shape for p in fitted.predict_proba(X)] == [(150, 3), (150, 2)]
    assert (fitted.predict(X) == both).mean() > 0.9
    numbers = np.column_stack([17_000 + X[:, 0], X[:, 2] / 1000])
    assert wb.Regressor(**SMALL).fit(X, numbers).score(X, numbers) > 0.9


def test_partial_fit_goes_on_after_fit():
    fitted = wb.Classifier(**SMALL).fit(X, Y)
    assert fitted.partial_fit(X, Y).score(X, Y) > 0.9
    for _ in range(150):
        fitted.partial_fit(X, 2 - Y)
    assert fitted.score(X, 2 - Y) > 0.9


def test_a_declared_class_may_be_missing_from_the_first_batch():
    learner = wb.Classifier().partial_fit(X[:100], Y[:100], classes=[0, 1, 2])
    assert learner.predict_proba(X).shape == (150, 3)
    for _ in range(20):
        learner.partial_fit(X, Y)
    assert learner.score(X, Y) > 0.9
    with pytest.raises(ValueError, match='class "3"'):
        learner.partial_fit(X, Y + 1)
    with pytest.raises(ValueError, match="must stay"):
        learner.partial_fit(X, Y, classes=[0, 1, 2, 3])


def test_a_stream_of_single_rows_is_learnt():
    classifier, regressor = wb.Classifier((32,)), wb.Regressor((32,))
    for row in np.tile(ORDER, 6):
        classifier.partial_fit(X[[row]], Y[[row]], classes=[0, 1, 2])
        regressor.partial_fit(X[[row]], 100 * X[[row], 2])
    assert classifier.score(X, Y) > 0.85
    assert regressor.score(X, 100 * X[:, 2]) > 0.9


def test_partial_fit_keeps_the_optimiser_even_through_a_pickle():
    learner = wb.Regressor((8,), batch_size=50).partial_fit(X, Y)
    twin = pickle.loads(pickle.dumps(learner))
    assert np.array_equal(learner.partial_fit(X, Y).predict(X), twin.partial_fit(X, Y).predict(X))
    assert learner.model_.brain._wiring.optimizer.updates == 6


def test_weights_99_and_1_count_in_batches_of_one():
    same, labels, weights = np.ones((2, 1)), np.array([0, 1]), np.array([99, 1])
    fitted = wb.Classifier(batch_size=1).fit(same, labels, sample_weight=weights)
    assert fitted.predict_proba(same)[0, 0] == pytest.approx(0.99, abs=0.015)
    stream = wb.Classifier((8,), learning_rate=0.02)
    for row in [0, 1] * 200:
        stream.partial_fit(same[[row]], labels[[row]], [0, 1], weights[[row]])
    assert stream.predict_proba(same)[0, 0] == pytest.approx(0.99, abs=0.02)


def test_rows_of_no_weight_change_nothing():
    spoilt = np.vstack([X, X * 1e6]), np.append(Y, Y + 1e6), np.repeat([1, 0], 150)
    plain = wb.Regressor(**SMALL).fit(X, Y, np.ones(150))
    assert np.array_equal(clone(plain).fit(*spoilt).predict(X), plain.predict(X))


def test_pipelines_and_a_parallel_search():
    pipeline = make_pipeline(StandardScaler(), wb.Classifier(**SMALL))
    search = GridSearchCV(pipeline, {"classifier__learning_rate": [1e-7, 0.01]}, cv=2, n_jobs=2)
    assert search.fit(X, Y).best_params_ == {"classifier__learning_rate": 0.01}
    frame, sold = shop()
    words = frame[["colour", "aisle"]]
    sparse = make_pipeline(OneHotEncoder(), wb.Classifier(**SMALL))
    assert sparse.fit(words, sold).score(words, sold) == 1


def test_a_pickle_holds_no_training_rows():
    rows = np.random.default_rng(0).normal(size=(5000, 3))
    content = pickle.dumps(wb.Regressor((4,), epochs=1, ensemble=1).fit(rows, rows[:, 0]))
    assert len(content) < len(rows) * 4
    assert not any(row.tobytes() in content for row in rows)


def test_a_wrong_option_is_named():
    with pytest.raises(wb.WirebrainError, match='Did you mean "dropout"'):
        wb.Regressor(options={"dropot": 0.1}).fit(X, Y)
