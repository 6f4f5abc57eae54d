"""Local teaching beside a loop over neurons and cases."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import FORMULAS, picture_brain, taught

import wirebrain as wb
from wirebrain.brain.learn import teaching
from wirebrain.errors import DivergedError, WiringError

WAVY = [name for name in FORMULAS if "gaussian" in name or "sine" in name]
RISING = [name for name in FORMULAS if name not in WAVY]


def one_layer(inputs, neurons, activation="tanh", bias=True, weights=None):
    brain = wb.Brain()
    senses = brain.input("in", inputs)
    brain.connect(senses, brain.output("out", neurons, activation, bias), weights)
    return brain, brain["out"]


def test_the_multiplexer_first_fires_after_39_cycles():
    brain, lamps = one_layer(2, ["00", "01", "10", "11"], bias=False, weights=0)
    switches = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    for lamp, values in zip(lamps, switches, strict=True):
        lamp.add_case(values, 1)
    brain.teach(cycles=38)
    assert not (brain.run(switches) > 0.5).any()
    brain.teach()
    assert_array_equal(brain.run(switches) > 0.5, np.eye(4))


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize("activation", [*RISING, "softmax", "mixed"])
def test_a_layer_learns_as_a_plain_loop_does(activation, sparse, bias):
    random, brain = np.random.default_rng(0), wb.Brain()
    senses, out = brain.input("in", 7), brain.output("out", 19, bias=bias)
    brain.connect(
        senses, out, pairs=np.divmod(random.permutation(133)[:60], 19) if sparse else None
    )
    if activation == "mixed":
        for neuron in out:
            neuron.activation = random.choice(RISING)
    else:
        out.activation = activation
    X, Y = random.normal(size=(9, 7)), random.dirichlet(np.ones(19), 9)
    cases = [
        (dict(zip(out.sources, x, strict=True)), dict(zip(out, y, strict=True)))
        for x, y in zip(X, Y, strict=True)
    ]
    expected, stored = taught(brain, cases, 3, 0.05), brain.copy()
    assert np.abs(expected - brain.weights).max() > 0.01
    out.teach(X, Y, 3, 0.05)
    assert_allclose(brain.weights, expected, atol=1e-5)
    assert out.cases == []
    stored["out"].add_cases(X, Y)
    stored.teach(3, 0.05)
    assert_array_equal(stored.weights, brain.weights)


def test_a_large_sparse_layer_takes_memory_by_its_dendrites():
    random, brain, size = np.random.default_rng(0), wb.Brain(), 3000
    senses, out = brain.input("in", size), brain.output("out", size)
    brain.connect(senses, out, pairs=(random.permutation(size), range(size)))
    twin, x, y = brain.copy(), random.normal(size=size), random.uniform(-1, 1, size)
    case = dict(zip(out.sources, x, strict=True)), dict(zip(out, y, strict=True))
    expected = taught(brain, [case], 2, 0.1)
    out.teach(x, y, 2, 0.1)
    assert_allclose(brain.weights, expected, atol=1e-5)
    tracemalloc.start()
    try:
        twin["out"].teach(x, y)
        assert tracemalloc.get_traced_memory()[1] < size * size
    finally:
        tracemalloc.stop()


def test_each_neuron_takes_its_own_and_its_layers_cases_in_order():
    (brain, out), random, cases = one_layer(3, 4), np.random.default_rng(0), []
    for chosen in ([2], [0, 1, 2, 3], [2], [3, 0], [1], [0, 1, 2, 3]):
        x, y = random.normal(size=3), random.uniform(-1, 1, len(chosen))
        if len(chosen) == 1:
            out[chosen[0]].add_case(x, y[0])
        else:
            out.add_cases(x, y, chosen)
        wanted = {out[k]: target for k, target in zip(chosen, y, strict=True)}
        cases.append((dict(zip(out.sources, x, strict=True)), wanted))
    assert [case.wanted for case in out[0].cases] == pytest.approx(
        [wanted[out[0]] for _, wanted in cases if out[0] in wanted]
    )
    expected = taught(brain, cases, 4, 0.3)
    brain.teach(4, 0.3)
    assert_allclose(brain.weights, expected, atol=1e-5)
    out[2].clear_cases()
    assert [len(neuron.cases) for neuron in out] == [3, 3, 0, 3]


def test_cases_survive_rewiring_and_a_new_dendrite_counts_as_zero():
    brain, out = one_layer(3, 2, "linear", bias=False, weights=0)
    out[1].add_case([1, 2, 3], 1)
    brain.remove(brain["in"][0])
    brain.remove(out[0])
    brain.connect(brain.input("new", 1), out, 5)
    brain["in"].grow()
    assert out[0].cases[0].values.tolist() == [2, 3, 0, 0]
    brain.disconnect(brain["in"][0], out)
    brain = brain.copy()
    brain.teach(rate=0.1)
    assert [d.weight for d in brain["out"][0].dendrites] == pytest.approx([0.3, 0, 5])


def test_stored_cases_are_copies():
    _, out = one_layer(2, 1)
    out.add_cases(values := np.ones((1, 2), np.float32), [[1]])
    values[:] = out.cases[0].values[:] = out[0].cases[0].values[:] = 7
    assert out[0].cases[0].values.tolist() == [1, 1]


def test_patterns_give_a_yes_the_noes_and_a_blank():
    _, out = one_layer(2, 2)
    out[1].activation = "sigmoid"
    out.add_patterns([[1, -1], [-1, 1]])
    assert [case.values.tolist() for case in out[0].cases] == [[1, -1], [-1, 1], [-1, -1]]
    assert [[case.wanted for case in n.cases] for n in out] == [[1, -1, -1], [0, 1, 0]]


def test_correct_teaches_what_the_last_thought_read():
    brain, out = one_layer(1, 1, "linear", weights=2)
    brain.connect(out, out, 0.5)
    assert [brain.think([x])[0] for x in (1, 3)] == [2, 7]
    out.correct(8, rate=0.1)
    assert_allclose(brain.weights, [0.1, 2 + 0.3, 0.5 + 0.2], rtol=1e-6)


def test_step_gives_the_perceptron_rule():
    brain, out = one_layer(2, 1, "step", weights=[0.3, -0.1])
    X, both = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    assert brain.run(X)[:, 0].tolist() == [0, 0, 1, 1]
    out.teach(X, both, 50, 0.1)
    assert brain.run(X)[:, 0].tolist() == both


def test_frozen_layers_are_not_taught():
    brain, out = one_layer(2, 1)
    brain.connect("in", other := brain.output("other", 1), 0)
    for layer in (out, other):
        layer.add_case([1, 1], 1)
    out.frozen, before = True, brain.connections[0].weights.copy()
    brain.teach()
    out.teach([1, 1], 1)
    out.correct(1)
    assert_array_equal(brain.connections[0].weights, before)
    assert (out[0].bias, other[0].bias) == (0, pytest.approx(0.01))


def test_the_length_of_slices_changes_no_bit(monkeypatch):
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(30, 4)), random.uniform(-1, 1, (30, 3))
    (whole, out), (sliced, other) = one_layer(4, 3), one_layer(4, 3)
    out.teach(X, Y, 3)
    monkeypatch.setattr(teaching, "SLICE_WORK", 2000)
    other.teach(X, Y, 3)
    assert_array_equal(whole.weights, sliced.weights)


@pytest.mark.parametrize("activation", ["linear", "leaky_relu", "tanh", "sigmoid"])
def test_a_huge_rate_diverges_and_keeps_good_weights(activation):
    (brain, out), random = one_layer(4, 3, activation), np.random.default_rng(0)
    X, Y = random.normal(size=(30, 4)), random.random((30, 3))
    out.teach(X, Y, 50)
    good = brain.weights
    with pytest.raises(DivergedError, match=r"diverged.*rate"):
        out.teach(X, Y, 20, 1e6)
    assert_array_equal(brain.weights, good)
    out.teach(X, Y)


@pytest.mark.parametrize("activation", WAVY)
def test_an_activation_that_falls_is_refused(activation):
    brain, out = one_layer(1, 2)
    out.add_case([1], [1, 1])
    out[1].activation = activation
    for call in (brain.teach, lambda: out[1].add_case([1], 1), lambda: out.correct([1, 1])):
        with pytest.raises(WiringError, match=rf"out\[1\] is {activation}.*train"):
            call()


def test_convolution_and_single_softmax_neurons_are_refused():
    brain = picture_brain(0)
    with pytest.raises(WiringError, match="train"):
        brain["first"][0].add_case(np.ones(8), 1)
    with pytest.raises(WiringError, match="train"):
        brain["first"].correct(np.ones(len(brain["first"])))
    with pytest.raises(WiringError, match="whole layer"):
        brain["out"][0].add_case(np.ones(len(brain["pool"])), 1)
