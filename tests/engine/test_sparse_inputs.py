import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import wirebrain as wb
from wirebrain.errors import DataError


def plain(brain):
    brain.connect(brain.input("in", 70), hidden := brain.hidden("hidden", 19, "tanh"))
    brain.connect(hidden, brain.output("out", 3, "linear"))


def two_input_layers_and_a_skip(brain):
    wide, rest = brain.input("wide", 65), brain.input("rest", 5)
    hidden, out = brain.hidden("hidden", 32, "sine", bias=False), brain.output("out", 3, "linear")
    for source, target in (rest, hidden), (wide, hidden), (hidden, out), (wide, out):
        brain.connect(source, target)


def with_a_listed_dendrite(brain):
    plain(brain)
    brain.connect("in", "out", 0.5, pairs=([3, 69], [0, 2]))


@pytest.fixture(params=[plain, two_input_layers_and_a_skip, with_a_listed_dendrite])
def brain(request):
    request.param(made := wb.Brain(seed=1))
    return made


def rows(count, density=0.1):
    random = np.random.default_rng(count)
    X = random.normal(size=(count, 70)) * (random.random((count, 70)) < density)
    return X, random.normal(size=(count, 3))


@pytest.mark.parametrize("count", [0, 1, 7, 65, 3000])
def test_answers_are_those_of_dense_rows(brain, count):
    X, _ = rows(count)
    for form in sparse.csr_array, sparse.coo_matrix:
        assert_allclose(brain.run(form(X)), brain.run(X), atol=2e-6)


def test_gradient_is_that_of_dense_rows(brain):
    X, Y = rows(150)
    assert_allclose(brain.gradient(sparse.csr_array(X), Y), brain.gradient(X, Y), atol=2e-6)
    assert brain.loss(sparse.csr_array(X), Y) == pytest.approx(brain.loss(X, Y))


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd", "momentum": 0, "batch_size": 5},
        {"optimizer": "adam", "batch_size": 3000, "weight_decay": 0.1},
        {"optimizer": "rprop"},
    ],
)
def test_training_is_the_same_where_absent_inputs_would_not_move(brain, options):
    (X, Y), twin, start = rows(3000), brain.copy(), brain.weights
    brain.train(X, Y, 2, **options)
    twin.train(sparse.csr_array(X), Y, 2, **options)
    assert abs(brain.weights - start).max() > 1e-3
    assert_allclose(twin.weights, brain.weights, atol=2e-5)


def test_absent_inputs_keep_their_weights_and_threads_change_nothing():
    X, Y = rows(4000, 0.5)
    X[:, 10] = 0
    ends = []
    for threads in 1, 2:
        plain(brain := wb.Brain(seed=1))
        start = brain.connections[0].weights.copy()
        brain.train(sparse.csr_array(X), Y, 2, 1000, weight_decay=0.5, threads=threads)
        moved = (brain.connections[0].weights != start).any(axis=1)
        assert np.flatnonzero(~moved).tolist() == [10]
        ends.append(brain.weights)
    assert_array_equal(*ends)


def test_bad_sparse_rows_are_refused(brain):
    X = sparse.csr_array(rows(5)[0])
    with pytest.raises(DataError, match="70 inputs"):
        brain.run(X[:, :60])
    X.data[0] = np.nan
    with pytest.raises(DataError, match="X"):
        brain.run(X)
    X.data[0], X.indices[0] = 1, 70
    with pytest.raises(DataError, match="damaged"):
        brain.run(X)
