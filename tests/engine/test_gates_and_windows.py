import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import Reference, gated_brain, oblong_brain, product_brain, random_data
from scipy.signal import correlate2d
from scipy.special import expit

import wirebrain as wb
from wirebrain import formats
from wirebrain.errors import WiringError

BRAINS = {
    **{
        f"products {k}": lambda k=k: product_brain(k, ("immediate", "buffered")[k > 5])
        for k in range(8)
    },
    **{f"windows {k}": lambda k=k: oblong_brain(k) for k in range(12)},
    "gru": lambda: gated_brain("gru"),
    "lstm": lambda: gated_brain("lstm"),
}
each_brain = pytest.mark.parametrize("make", BRAINS.values(), ids=BRAINS)


@each_brain
def test_answers_agree_with_the_reference_and_think_with_run(make):
    X, _ = random_data(brain := make(), 0, sequences=3, steps=3)
    assert_allclose(brain.run(X), Reference(brain).run(X), atol=2e-5, rtol=1e-4)
    assert_array_equal([brain.think(x) for x in X[0]], brain.run(X)[0])


@each_brain
def test_gradients_agree_with_finite_differences(make):
    X, Y = random_data(brain := make(), 1, sequences=10, steps=1 if brain.inputs[0].shape else 3)
    X[0, :, 0] = 0  # a product with a zero term still has a slope
    gradient, reference = brain.gradient(X, Y), Reference(brain)
    for direction in np.random.default_rng(0).normal(size=(2, len(gradient))):
        slope = reference.slope(direction, X, Y)
        assert abs(slope) > 1e-5 and gradient @ direction == pytest.approx(
            slope, rel=2e-3, abs=1e-5
        )


@each_brain
@pytest.mark.parametrize("name", ["m.brain", "m.xml"])
def test_they_are_saved_whole_in_a_format_that_the_first_release_refuses(make, name):
    content = formats.to_bytes(brain := make(), name)
    X, _ = random_data(brain, 0)
    assert_array_equal(formats.from_bytes(content, name).brain.run(X), brain.run(X))
    assert b'version="3"' in content or b'format\\":3' in content


def test_a_dilated_oblong_filter_agrees_with_scipy():
    brain, picture = wb.Brain(), np.random.default_rng(0).normal(size=(9, 8))
    layer = brain.convolution(
        "c", brain.input("in", shape=(9, 8)), 1, (3, 2), dilation=(2, 4), activation="linear"
    )
    spread = np.zeros((5, 5))
    spread[::2, ::4] = brain.connections[0].weights[:, :, 0, 0]
    assert_allclose(
        brain.run([picture], layer=layer).reshape(9, 8),
        correlate2d(picture, spread, "same"),
        atol=1e-5,
    )


def test_a_series_is_a_picture_one_pixel_wide():
    brain = wb.Brain()
    steps = brain.convolution(
        "steps",
        brain.input("in", shape=(4, 1, 2)),
        1,
        (2, 1),
        padding="valid",
        weights=[[[[-1], [0]]], [[[1], [0]]]],
        activation="linear",
    )
    assert brain.run([[[1, 9], [2, 9], [4, 9], [8, 9]]], layer=steps).tolist() == [[1, 2, 4]]


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_gated_stacks_follow_pytorchs_equations_also_after_training(kind):
    brain, random = gated_brain(kind, 5), np.random.default_rng(0)
    X, Y = random.normal(size=(9, 7, 2)), random.normal(size=9)
    brain.train(X, Y, epochs=5, learning_rate=0.1, weight_decay=0.1, dropout=0.2)
    matrices = {
        (c.target.path, c.delayed): c.weights for c in brain.connections if c.kind == "dense"
    }

    def gate(name):
        own, path = brain["memory"][name].biases, f"memory/{name}"
        return own + sum(
            v @ matrices[path, late]
            for v, late in ((x, False), (h, True))
            if (path, late) in matrices
        )

    h = c = np.zeros((9, 5))
    for x in X.transpose(1, 0, 2):  # noqa: B007
        if kind == "gru":
            z, n = (
                expit(gate("update")),
                np.tanh(gate("seen") + expit(gate("reset")) * gate("recalled")),
            )
            h = (1 - z) * n + z * h
        else:
            c = expit(gate("forget")) * c + expit(gate("input")) * np.tanh(gate("candidate"))
            h = expit(gate("output")) * np.tanh(c)
    assert_allclose(brain.run(X, layer="memory/out")[:, -1], h, atol=1e-5)


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_the_adding_problem_is_learnt_over_a_hundred_steps(kind):
    random = np.random.default_rng(0)
    X = np.zeros((2500, 100, 2))
    X[:, :, 0] = random.random((2500, 100))
    for half in (0, 50):
        X[np.arange(2500), half + random.integers(50, size=2500), 1] = 1
    Y, brain = X.prod(axis=2).sum(axis=1), gated_brain(kind, 16)
    brain.train(X[:2000], Y[:2000], epochs=30, learning_rate=0.01)
    assert np.mean((brain.run(X[2000:])[:, -1, 0] - Y[2000:]) ** 2) < 0.005


def test_a_product_worked_by_hand():
    brain = wb.Brain()
    neuron = brain.output("out", 1, "linear")
    neuron.multiplies, neuron.biases = True, 1
    assert brain.connect(brain.input("in", 3), neuron).weights.tolist() == [[1]] * 3
    brain.connections[0].weights[1] = 0.5
    assert brain.think([2, 3, -4]).tolist() == [-11]
    with pytest.raises(WiringError, match="cannot be taught"):
        neuron.add_case([1, 1, 1], 1)


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_a_memory_does_not_grow_dead_neurons(kind):
    with pytest.raises(WiringError, match="larger memory"):
        gated_brain(kind)["memory/out"].grow(2)


def test_a_stack_that_cannot_be_made_leaves_nothing_behind():
    brain = wb.Brain()
    a, b = brain.input("a", 2), brain.input("b", 3)
    with pytest.raises(WiringError, match="of one size"):
        brain.product("p", a, b)
    with pytest.raises(WiringError, match="can hold"):
        brain.lstm("m", a, 20_000)
    with pytest.raises(WiringError, match="already"):
        brain.gru("a", b, 2)
    assert [layer.path for layer in brain.layers] == ["a", "b"] and not len(brain.weights)
