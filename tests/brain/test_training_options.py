import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import gated_brain
from scipy import sparse

import wirebrain as wb
from wirebrain.errors import DataError

RANDOM = np.random.default_rng(0)
X, ROWS = RANDOM.normal(size=(6, 4, 2)), RANDOM.normal(size=(200, 5))


def looped(outputs, activation):
    brain = wb.Brain.layered([2, 3, outputs], "tanh", activation)
    brain.connect("hidden1", "hidden1")
    return brain


@pytest.mark.parametrize(
    ("outputs", "activation", "Y"),
    [
        (3, "softmax", np.arange(6) % 3),
        (3, "softmax", np.eye(3)[np.arange(6) % 3]),
        (1, "linear", X[:, 0, 0]),
        (2, "linear", X[:, 0]),
        (4, "linear", X[:, :, 0]),
    ],
)
def test_one_label_for_each_sequence_is_for_its_last_step_or_those_of_the_mask(
    outputs, activation, Y
):
    brain, every = looped(outputs, activation), np.repeat(Y[:, None], 4, axis=1)
    assert_array_equal(brain.gradient(X, Y), brain.gradient(X, every, [[0, 0, 0, 1]]))
    assert_allclose(brain.gradient(X, Y, np.arange(6) < 3), brain.gradient(X[:3], Y[:3]), atol=1e-6)
    ends = np.arange(4) == np.array([0, 1, 2, 3, 3, 1])[:, None]
    assert_array_equal(brain.gradient(X, Y, ends), brain.gradient(X, every, ends))


def test_labels_that_could_be_for_steps_or_sequences_are_refused():
    with pytest.raises(DataError, match="as many steps as classes"):
        looped(4, "softmax").train(X, np.eye(4)[np.arange(6) % 4])


def test_a_hidden_layers_values():
    brain = wb.Brain.layered([5, 40, 2, 5], "tanh", "linear")
    first = np.tanh(ROWS @ brain.connections[0].weights)
    assert_allclose(brain.run(ROWS, layer="hidden1"), first, atol=1e-5)
    assert_allclose(brain.run(sparse.csr_array(ROWS), layer=brain["hidden1"]), first, atol=1e-5)
    assert_allclose(brain.run(ROWS[:1], layer="in"), ROWS[:1], rtol=1e-6)
    brain.connect("hidden2", "hidden2")
    assert_allclose(brain.run(ROWS, layer="hidden1"), first, atol=1e-5)
    with pytest.raises(DataError, match="sequences"):
        brain.run(ROWS, layer="hidden2")


@pytest.mark.parametrize("clip", [0.01, 1000])
def test_a_long_gradient_is_clipped_and_a_short_one_left(clip):
    brain = wb.Brain.layered([5, 300, 300, 5], "tanh", "linear")
    before, gradient = brain.weights, brain.gradient(ROWS, ROWS)
    brain.train(ROWS, ROWS, 1, 200, 1.0, "sgd", momentum=0, clip=clip)
    assert_allclose(
        before - brain.weights,
        gradient * min(1, clip / np.linalg.norm(gradient)),
        rtol=1e-3,
        atol=1e-6,
    )


def test_frozen_weights_take_no_part_in_the_length():
    brain = gated_brain("gru")
    before = brain.weights
    brain.train(X, 100 * X[:, 0, 0], 1, 6, 1.0, "sgd", momentum=0, clip=0.5)
    assert np.linalg.norm(brain.weights - before) == pytest.approx(0.5, rel=1e-4)


def test_signed_row_weights_give_the_weighted_mean_of_the_rows_gradients():
    brain, signs, actions = (
        wb.Brain.layered([5, 4, 3]),
        np.array([2, -1, 0, -3]),
        np.array([0, 2, 1, 1]),
    )
    before, each = (
        brain.weights,
        [brain.gradient(ROWS[k : k + 1], actions[k : k + 1]) for k in range(4)],
    )
    brain.train(ROWS[:4], actions, 1, 4, 1.0, "sgd", momentum=0, row_weights=signs)
    assert_allclose(before - brain.weights, signs @ each / abs(signs).sum(), atol=1e-6)
