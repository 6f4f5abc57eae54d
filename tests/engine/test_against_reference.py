"""The engine's answers and gradients, beside a float64 simulator and finite differences."""

import numpy as np
import pytest
from reference import FORMULAS, SLOPED, Reference, picture_brain, random_brain, random_data
from scipy.signal import correlate

import wirebrain as wb


def assert_gradient(brain, X, Y, mask=None, directions=6):
    reference, gradient = Reference(brain), brain.gradient(X, Y, mask)
    assert brain.loss(X, Y, mask) == pytest.approx(reference.loss(X, Y, mask), rel=1e-4)
    assert np.abs(gradient).max() > 1e-4
    random = np.random.default_rng(0)
    for direction in random.normal(size=(directions, len(gradient))):
        expected = reference.slope(direction, X, Y, mask)
        assert gradient @ direction == pytest.approx(
            expected, abs=2e-4 * float(np.linalg.norm(gradient))
        )


@pytest.mark.parametrize("name", FORMULAS)
def test_activation_matches_its_formula(name):
    brain = wb.Brain()
    brain.connect(brain.input("x", 1), brain.output("y", 1, name), weights=1)
    sums = np.float32([*np.linspace(-12, 12, 997), 0, 1e-6, -1e-6, 100, -100, 1000, -1000])
    expected = [FORMULAS[name](float(x)) for x in sums]
    np.testing.assert_allclose(brain.run(sums[:, None])[:, 0], expected, rtol=2e-6, atol=1e-6)


@pytest.mark.parametrize("name", [*SLOPED, "softmax"])
def test_each_weights_gradient_matches_finite_differences(name):
    brain = wb.Brain.layered([3, 5, 4], name, name, seed=1)
    brain.weights = brain.weights + 0.1
    X, Y = random_data(brain, 0, 5, 1)
    reference = Reference(brain)
    expected = [reference.slope(unit, X, Y) for unit in np.eye(len(brain.weights))]
    assert np.count_nonzero(expected) > len(expected) / 3
    np.testing.assert_allclose(brain.gradient(X, Y), expected, atol=1e-5)


@pytest.mark.parametrize("timing", ["immediate", "buffered"])
@pytest.mark.parametrize("seed", range(25))
def test_random_graphs_with_loops(seed, timing):
    brain = random_brain(seed, timing)
    X, Y = random_data(brain, seed)
    answers = brain.run(X)
    np.testing.assert_allclose(answers, Reference(brain).run(X), rtol=1e-4, atol=1e-5)
    np.testing.assert_array_equal([brain.think(x) for x in X[1]], answers[1])
    mask = np.random.default_rng(seed).random((*Y.shape[:2], 1)) if seed % 2 else None
    assert_gradient(brain, X, Y, mask)


@pytest.mark.parametrize("kind", ["max", "mean"])
@pytest.mark.parametrize(
    ("size", "stride", "padding"),
    [(3, 1, "same"), (5, 1, 4), (3, 2, 1), (2, 3, "valid"), (1, 1, 0), (9, 1, 4)],
)
def test_convolution_and_pooling(size, stride, padding, kind):
    brain = picture_brain(size, size, stride, padding, kind)
    X, Y = random_data(brain, 0, 2, 1)
    np.testing.assert_allclose(brain.run(X), Reference(brain).run(X), atol=1e-5)
    np.testing.assert_array_equal(brain.think(X[0, 0]), brain.run(X)[0, 0])
    assert_gradient(brain, X, Y, directions=2)


def test_convolution_is_correlation_of_channels_last_pictures():
    random = np.random.default_rng(0)
    picture, filters = random.normal(size=(7, 9, 3)), random.normal(size=(3, 3, 3, 20))
    brain = wb.Brain()
    eye = brain.input("eye", shape=picture.shape)
    seen = brain.convolution("seen", eye, 20, activation="linear", weights=filters)
    brain.think(picture)
    padded = np.pad(picture, ((1, 1), (1, 1), (0, 0)))
    expected = np.concatenate([correlate(padded, filters[..., k], "valid") for k in range(20)], 2)
    np.testing.assert_allclose(seen.axons.reshape(7, 9, 20), expected, atol=1e-4)


@pytest.mark.parametrize("sizes", [[1, 1, 2], [37, 101, 7], [300, 130, 70, 19], [5, 16, 64, 8]])
def test_any_widths_match_numpy_wherever_a_row_lies(sizes):
    brain = wb.Brain.layered(sizes, "tanh", "linear")
    X = np.random.default_rng(0).normal(size=(1531, sizes[0])).astype(np.float32)
    expected = X.astype(float)
    for connection in brain.connections:
        sums = expected @ connection.weights
        expected = np.tanh(sums)
    answers = brain.run(X)
    np.testing.assert_allclose(answers, sums, atol=2e-5)
    order = np.random.default_rng(1).permutation(len(X))
    np.testing.assert_array_equal(brain.run(X[order], threads=1), answers[order])
    for count in (1, 2, 9, 17, 65):
        np.testing.assert_array_equal(brain.run(X[-count:]), answers[-count:])
    np.testing.assert_array_equal(brain.think(X[77]), answers[77])


@pytest.mark.parametrize("channels", [1, 21, 22, 70])
def test_a_pictures_answer_does_not_depend_on_its_place(channels):
    brain = wb.Brain()
    seen = brain.convolution("seen", brain.input("eye", shape=(4, 5, channels)), 7)
    brain.connect(seen, brain.output("out", 3, "linear"))
    X = np.random.default_rng(0).normal(size=(65, 4, 5, channels))
    np.testing.assert_array_equal(brain.run(X), [brain.think(x) for x in X])


def test_gradient_through_filters_deeper_than_a_block():
    brain = wb.Brain()
    first = brain.convolution("first", brain.input("eye", shape=(3, 4, 1)), 23, activation="tanh")
    second = brain.convolution("second", first, 2, activation="tanh")
    brain.connect(second, brain.output("out", 2))
    assert_gradient(brain, *random_data(brain, 0, 2, 1), directions=2)
