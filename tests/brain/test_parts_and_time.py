"""The parts of a brain, the order of a thought, and the choice of delays."""

import copy
import itertools
import math
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import Reference, picture_brain, random_brain, random_data

import wirebrain as wb
from wirebrain.errors import DataError, WiringError


def test_paths_name_clusters_stacks_and_layers():
    brain = wb.Brain()
    out, lone = brain.output("vision/letters/out", ["A", "B"]), brain.hidden("lone", 1)
    eye = brain.input("vision/eye/in", 2)
    assert (brain["vision/letters/out"], brain["vision"]["letters"]["out"]) == (out, out)
    assert (brain["vision"].kind, brain["vision/letters"].kind) == ("cluster", "stack")
    assert (brain["vision"].layers, brain["lone"]) == ([out, eye], lone)
    assert out["B"] == out[1] == out[-1] != out[0]
    assert (out[1].name, out[1].index, out[1].layer) == ("B", 1, out)
    brain["vision/letters"].frozen = True
    assert (out.frozen, brain["vision"].frozen, lone.frozen) == (True, False, False)


def test_an_axon_is_the_activation_of_bias_plus_weighted_sources():
    brain = wb.Brain()
    senses, out = brain.input("in", 2), brain.output("out", 3)
    connection = brain.connect(senses, out, [[1, 2, 0.5], [-1, 0.25, 0]])
    assert (connection.delayed, out.biases.tolist(), out.threshold) == (False, [0, 0, 0], 0.5)
    out[1].bias, out[1].activation, out[2].activation = -3, "gaussian", "linear"
    answer = brain.think([1, 2])
    assert answer.dtype == np.float32
    assert_allclose(answer, [math.tanh(-1), math.exp(-0.25), 0.5], rtol=1e-6)
    assert [(n.sum, n.axon) for n in out] == list(zip([-1, -0.5, 0.5], answer, strict=True))
    assert out.firing.tolist() == [n.firing for n in out] == [False, True, False]
    out.threshold = 0.4
    assert out.firing.tolist() == [False, True, True]
    assert [(d.source, d.weight, d.value) for d in out[1].dendrites] == [
        (senses[0], 2, 1),
        (senses[1], 0.25, 2),
    ]
    kept = answer.copy()
    brain.think([0, 0])
    assert_array_equal(answer, kept)


def test_dendrites_come_in_the_order_made():
    brain = wb.Brain()
    a, b, out = brain.input("a", 2), brain.input("b", 2), brain.output("out", 2)
    brain.connect(b[1], out[0], 1)
    brain.connect(a, out, [[2, 0], [3, 0]])
    brain.connect(out[0], out[0], 4)
    brain.connect(b[0], out, [5, 0])
    assert [(d.weight, d.source, d.delayed) for d in out[0].dendrites] == [
        (1, b[1], False),
        (2, a[0], False),
        (3, a[1], False),
        (4, out[0], True),
        (5, b[0], False),
    ]


def test_a_weight_set_after_training_counts_everywhere_at_once():
    brain = wb.Brain.layered([2, 1], output="linear")
    dendrite, connection = brain["out"][0].dendrites[1], brain.connections[0]
    brain.train([[1, 2]], [3], 5)
    dendrite.weight = 7
    assert connection.weights[1, 0] == brain.weights[2] == brain.copy().weights[2] == 7
    expected = 7 + brain["out"][0].bias
    assert brain.think([0, 1])[0] == brain.run([[0, 1]])[0, 0] == pytest.approx(expected)
    connection.weights[1, 0] = 8
    assert dendrite.weight == 8


def test_a_hidden_neuron_with_only_a_bias_counts():
    brain = wb.Brain()
    brain.input("in", 1)
    lone = brain.hidden("lone", 1)
    brain.connect(lone, brain.output("out", 1, "linear", bias=False), 2)
    lone[0].bias = 0.5
    assert brain.think([9]) == brain.run([[9]]) == pytest.approx(2 * math.tanh(0.5))
    assert brain.gradient([[9]], [0])[0] > 0


def test_a_brain_needs_no_inputs():
    brain = wb.Brain()
    clock = brain.output("clock", 1, "linear")
    brain.connect(clock, clock, 1)
    clock.biases = 1
    assert [brain.think([])[0] for _ in range(3)] == [1, 2, 3]
    assert brain.run(np.empty((2, 3, 0)))[..., 0].tolist() == [[1, 2, 3]] * 2
    assert brain.train(np.empty((2, 3, 0)), [[2, 4, 6]] * 2, 2000).loss[-1] < 0.01


def test_layers_join_as_declared_and_think_as_wired():
    brain = wb.Brain()
    last, first = brain.output("last", 1, "linear"), brain.output("first", 1, "linear")
    middle = brain.hidden("middle", 1, "linear")
    b, a = brain.input("b", 1), brain.input("a", 1)
    for source, target, weight in ((middle, last, 2), (first, middle, 3), (a, first, 5)):
        assert not brain.connect(source, target, weight).delayed
    brain.connect(b, last, 1000)
    assert brain.think([1, 10]).tolist() == [1300, 50]


def test_the_later_of_two_is_delayed_and_stays_so():
    brain = wb.Brain()
    senses, out = brain.input("in", 1), brain.output("out", 2, "linear")
    brain.connect(senses, out[1], 1)
    assert not brain.connect(out[1], out[0], 2).delayed
    assert brain.connect(out[0], out[1], 10).delayed
    assert [brain.think([1]).tolist() for _ in range(2)] == [[2, 1], [42, 21]]
    assert out[1].dendrites[1].value == 2
    brain.disconnect(out[1], out[0])
    assert out[1].dendrites[1].delayed and brain.copy()["out"][1].dendrites[1].delayed


def test_softmax_has_no_undelayed_dendrite_inside():
    brain = wb.Brain()
    soft, plain = brain.output("soft", 3, "softmax"), brain.hidden("plain", 2)
    assert brain.connect(soft[0], soft[1]).delayed
    with pytest.raises(WiringError, match="soft -> soft"):
        brain.connect(soft[1], soft[2], delay=False)
    with pytest.raises(WiringError, match="whole layers"):
        soft[0].activation = "tanh"
    brain.connect(plain[0], plain[1])
    with pytest.raises(WiringError, match="feed each other"):
        plain.activation = "softmax"
    assert plain.activation == "tanh"


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_a_buffered_stack_of_n_layers_answers_on_thought_n(depth):
    brain = wb.Brain("buffered")
    layers = [brain.input("in", 1), *(brain.hidden(f"h{k}", 1, "linear") for k in range(depth - 1))]
    layers.append(brain.output("out", 1, "linear"))
    delays = [brain.connect(a, b, 2).delayed for a, b in itertools.pairwise(layers)]
    assert delays == [False] + [True] * (depth - 1)
    assert [brain.think([1])[0] for _ in range(depth)] == [0] * (depth - 1) + [2**depth]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_two_buffered_neurons_swap_values_in_either_order(order):
    brain = wb.Brain("buffered")
    senses = brain.input("in", 2)
    for name in order:
        brain.output(name, 1, "linear")
    for k, (name, other) in enumerate(("ab", "ba")):
        brain.connect(senses[k], name, 1)
        brain.connect(name, other, 1)
    seen = []
    for x in ([3, 5], [0, 0], [0, 0]):
        brain.think(x)
        seen.append((brain["a"][0].axon, brain["b"][0].axon))
    assert seen == [(3, 5), (5, 3), (3, 5)]


class PlainGraph:
    """Dendrites in a set, and loops found by searching it."""

    def __init__(self):
        self.dendrites = set()

    @staticmethod
    def node(neuron):
        return neuron.layer.path if neuron.activation == "softmax" else neuron.label

    def edges(self):
        return {(self.node(a), self.node(b)) for a, b, delayed in self.dendrites if not delayed}

    def would_loop(self, sources, targets):
        edges, reached = self.edges(), set(map(self.node, targets))
        while more := {b for a, b in edges if a in reached} - reached:
            reached |= more
        return not reached.isdisjoint(map(self.node, sources))

    def connect(self, groups, delay):
        """The delay of each group of (sources, targets), or the kind of refusal."""
        delays = []
        before, doubled = set(self.dendrites), False
        for sources, targets in groups:
            loops = self.would_loop(sources, targets)
            if loops and delay is False:
                self.at_refusal = self.edges() | set(
                    itertools.product(map(self.node, sources), map(self.node, targets))
                )
                self.dendrites = before
                return "loop"
            delays.append(loops if delay is None else delay)
            new = set(itertools.product(sources, targets, delays[-1:]))
            doubled |= bool(new & self.dendrites)
            self.dendrites |= new
        if doubled:
            self.dendrites = before
            return "already"
        return delays


@pytest.mark.parametrize("seed", range(30))
def test_delays_match_a_plain_search_for_loops(seed):
    random, brain, plain = np.random.default_rng(seed), wb.Brain(), PlainGraph()
    brain.input("in", 1)
    for number in range(45):
        if number < 2 or random.random() < 0.12:
            add = brain.hidden if random.random() < 0.7 else brain.output
            add(f"l{number}", random.integers(2, 6), random.choice(["tanh"] * 4 + ["softmax"]))
        a, b = (brain.layers[k] for k in random.integers(1, len(brain.layers), 2))
        delay, way = random.choice([None, None, None, False, True]), random.random()
        if way < 0.05:
            brain.think([0])
        if way < 0.1 and plain.dendrites:
            gone = min(plain.dendrites, key=repr)
            plain.dendrites.remove(gone)
            brain.disconnect(*gone)
        if way < 0.4:
            pairs = [random.integers(0, len(layer), 3) for layer in (a, b)]
            groups = [([a[i]], [b[j]]) for i, j in zip(*pairs, strict=True)]
        else:
            a, b = (e if random.random() < 0.25 else e[random.integers(len(e))] for e in (a, b))
            pairs, groups = None, [[list(e) if isinstance(e, wb.Layer) else [e] for e in (a, b)]]
        expected = plain.connect(groups, delay)
        if isinstance(expected, list):
            assert (
                np.ravel(brain.connect(a, b, None, delay, pairs=pairs).delayed).tolist() == expected
            )
            continue
        with pytest.raises(WiringError, match=expected) as refusal:
            brain.connect(a, b, None, delay, pairs=pairs)
        if expected == "loop":
            loop = re.search(r"the loop (.*)\. Leave", str(refusal.value))[1].split(" -> ")
            assert loop[0] == loop[-1]
            assert set(itertools.pairwise(loop)) <= plain.at_refusal
    neurons = [neuron for layer in brain.layers for neuron in layer]
    assert {(d.source, n, d.delayed) for n in neurons for d in n.dendrites} == plain.dendrites


def test_pairs_are_one_call_each_in_order():
    random = np.random.default_rng(0)
    i, j = np.divmod(random.permutation(30 * 30)[:200], 30)
    weights, brains = random.normal(0, 0.3, 200), [wb.Brain(), wb.Brain()]
    for brain in brains:
        brain.connect(brain.input("in", 1), brain.output("web", 30), 1)
    together = brains[0].connect("web", "web", weights, pairs=(i, j))
    web = brains[1]["web"]
    apart = [brains[1].connect(web[i[k]], web[j[k]], weights[k]).delayed for k in range(200)]
    assert together.delayed.tolist() == apart and 0 < sum(apart) < 200
    assert_array_equal(*(brain.run(np.ones((1, 5, 1))) for brain in brains))


def test_state_can_be_read_assigned_and_reset():
    brain = random_brain(2)
    fresh, X = brain.copy(), random_data(brain, 0, 1, 1000)[0][0]
    for x in X:
        brain.think(x)
    state = brain.state
    twins = brain.copy(), pickle.loads(pickle.dumps(brain))
    expected = [brain.think(x) for x in X[:3]]
    brain.state = state
    for each in (brain, *twins):
        assert_array_equal([each.think(x) for x in X[:3]], expected)
    brain.reset()
    assert state.any() and not brain.state.any()
    assert_array_equal([brain.think(x) for x in X[:5]], [fresh.think(x) for x in X[:5]])


def test_running_and_learning_leave_the_state_alone():
    brain = random_brain(2)
    X, Y = random_data(brain, 0)
    brain.think(X[0, 0])
    state, out = brain.state, brain.outputs[0]
    axons = out.axons
    brain.run(X)
    brain.train(X, Y, 2)
    brain.explain(X[0], Y[0])
    out.activation = "tanh"
    out.correct(np.zeros(len(out)))
    with pytest.raises(DataError):
        brain.think(X[0, 0] * np.nan)
    assert_array_equal(brain.state, state)
    assert_array_equal(out.axons, axons)


def test_plain_rows_are_refused_only_if_a_delay_reaches_an_output():
    brain = wb.Brain.layered([2, 3, 2])
    expected, aside = brain.run([[1, 2]]), brain.hidden("aside", 2)
    brain.connect("hidden1", aside, delay=True)
    assert_array_equal(brain.run([[1, 2]]), expected)
    brain.connect(aside[0], brain["out"][1])
    for call in (lambda: brain.run([[1, 2]]), lambda: brain.train([[1, 2]], [0])):
        with pytest.raises(DataError, match="sequences"):
            call()


@pytest.mark.parametrize("own_weights", [False, True])
@pytest.mark.parametrize("count", [1, 5, 65])
@pytest.mark.parametrize("make", [random_brain, picture_brain])
def test_agents_match_a_loop_over_think(make, count, own_weights):
    brain, random = make(count), np.random.default_rng(0)
    weights = brain.weights + own_weights * random.normal(0, 0.2, (count, len(brain.weights)))
    agents = brain.agents(weights=weights) if own_weights else brain.agents(count)
    twins = [brain.copy() for _ in weights]
    for twin, own in zip(twins, weights, strict=True):
        twin.weights = own
    for step, X in enumerate(random_data(brain, 0, 4, count)[0]):
        if step == 2:
            agents.reset([0])
            twins[0].reset()
        assert_array_equal(agents.think(X), [t.think(x) for t, x in zip(twins, X, strict=True)])
        assert_array_equal(agents.state, [twin.state for twin in twins])
    assert not brain.state.any()


def test_agents_keep_their_weights_and_a_saved_state_through_a_mistake():
    brain = random_brain(2)
    agents, X = brain.agents(weights=[brain.weights * 2] * 3), random_data(brain, 0, 1, 3)[0][0]
    agents.think(X)
    state = agents.state
    expected = agents.think(X)
    with pytest.raises(DataError):
        agents.weights = np.zeros(3)
    agents.state = state
    assert_array_equal(agents.think(X), expected)
    brain.hidden("more", 1)
    with pytest.raises(WiringError, match="rewired"):
        agents.think(X)


def test_agents_take_pictures():
    brain, X = picture_brain(0), np.random.default_rng(0).random((3, 9, 8, 2))
    assert_array_equal(brain.agents(3).think(X), brain.run(X))


def test_explain_matches_arithmetic_by_hand():
    brain = wb.Brain.layered([2, 1, 1], "tanh", "linear")
    brain.weights = [0.1, -0.2, 0.5, -0.25, 2]
    explanation = brain.explain([1, 3], [1], learning_rate=0.5)
    hidden = math.tanh(0.1 + 0.5 - 0.75)
    error = 2 * hidden - 0.2 - 1
    back = error * 2 * (1 - hidden**2)
    assert explanation.loss == pytest.approx(error**2 / 2)
    first, second = explanation[brain["hidden1"][0]], explanation[brain["out"][0]]
    assert first[1:5] == pytest.approx((-0.15, hidden, back, -back / 2), rel=1e-5)
    assert second[1:5] == pytest.approx((error + 1, error + 1, error, -error / 2), rel=1e-5)
    assert first.dendrites[1][1:] == pytest.approx((3, -0.25, 3 * back, -1.5 * back), rel=1e-5)
    assert f"gradient {error * hidden:+.4f}" in str(explanation)
    twin = brain.copy()
    twin.train([[1, 3]], [1], 1, learning_rate=0.5, optimizer="sgd")
    explanation.apply()
    assert_allclose(brain.weights, twin.weights, rtol=1e-6)


def test_explain_follows_a_sequence_and_spares_frozen_layers():
    brain = random_brain(4)
    X, Y = random_data(brain, 0, 1)
    frozen = brain.outputs[0]
    frozen.frozen = True
    explanation, reference = brain.explain(X[0], Y[0]), Reference(brain)
    assert explanation.loss == pytest.approx(reference.loss(X, Y), rel=1e-5)
    for neuron in reference.order:
        update = explanation[neuron]
        assert update.axon == pytest.approx(reference.values[neuron], abs=1e-5)
        total = neuron.bias + sum(each.value * each.weight for each in update.dendrites)
        assert update.sum == pytest.approx(total, abs=1e-5)
        rate = 0 if neuron.layer == frozen else 0.1
        for each in update.dendrites:
            assert each.change == pytest.approx(-rate * each.gradient)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_views_copied_with_their_brain_belong_to_the_copy(clone):
    brain = wb.Brain.layered([2, 3, 2])
    neuron = brain["out"][1]
    twin, layer, neuron, dendrite = clone((brain, brain["out"], neuron, neuron.dendrites[2]))
    assert (layer, neuron, dendrite) == (twin["out"], layer[1], layer[1].dendrites[2])
    dendrite.weight = 9
    assert twin.weights[-1] == 9 != brain.weights[-1]


def test_a_setting_that_would_do_nothing_cannot_be_made():
    brain = wb.Brain()
    out = brain.output("stack/out", 1)
    connection = brain.connect(out, out)
    for part, name in (
        (out, "bias"),
        (brain["stack"], "freeze"),
        (connection, "delayed"),
        (out[0].dendrites[0], "delayed"),
    ):
        with pytest.raises(AttributeError):
            setattr(part, name, False)
