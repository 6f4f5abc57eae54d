"""Edits keep everything that they do not touch."""

import contextlib
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference import SMOOTH, Reference, picture_brain, random_brain, random_data, taught

import wirebrain as wb
from wirebrain.errors import NotFoundError, WiringError


def neurons_of(brain):
    return [neuron for layer in brain.layers for neuron in layer]


def numbers_of(brain):
    """Every bias and weight, by the view that holds it."""
    neurons = neurons_of(brain)
    biases = {neuron: neuron.bias for neuron in neurons if neuron.layer.has_bias}
    return biases | {dendrite: dendrite.weight for n in neurons for dendrite in n.dendrites}


def test_views_follow_their_parts_through_rewiring():
    brain = wb.Brain.layered([3, ["a", "b", "c"], 2], "tanh", "linear")
    hidden, last = brain["hidden1"], brain.connections[1]
    skip = brain.connect("in", "out", [7, 8], pairs=([2, 1], [0, 1]))
    neuron, dendrite = hidden["c"], brain["out"][1].dendrites[2]
    dendrite.weight, neuron.bias = 5, 6
    brain.think([1, 2, 3])
    axon, weights = neuron.axon, last.weights.copy()
    brain.remove(hidden["a"])
    brain.remove(brain["in"][0])
    brain["out"].has_bias = False
    hidden.grow(["d"])
    assert (neuron.index, neuron.name, neuron.bias, neuron.axon) == (1, "c", 6, axon)
    assert (dendrite.weight, dendrite.source, dendrite.value) == (5, neuron, axon)
    assert_array_equal(last.weights, [*weights[1:], [0, 0]])
    assert (skip.weights.tolist(), np.array(skip.pairs).tolist()) == ([7, 8], [[1, 0], [0, 1]])


def test_views_of_removed_parts_say_so():
    brain = wb.Brain.layered([2, 2, 2])
    hidden, connection = brain["hidden1"], brain.connections[1]
    neuron, dendrite = hidden[0], brain["out"][0].dendrites[0]
    brain.remove(hidden)
    brain.connect(brain.hidden("hidden1", 2), "out")
    for look in (
        lambda: hidden.axons,
        lambda: neuron.bias,
        lambda: neuron.axon,
        lambda: dendrite.weight,
        lambda: connection.weights,
        lambda: brain.connect("in", hidden),
        lambda: brain.connect(neuron, "out"),
    ):
        with pytest.raises(NotFoundError, match="removed"):
            look()


@pytest.mark.parametrize("seed", range(5))
def test_growing_keeps_the_answers_and_the_new_neurons_can_learn(seed):
    brain = wb.Brain.layered([3, 4, 5, 2], "tanh", seed=seed)
    brain.connect("hidden1", "hidden1")
    X, Y = random_data(brain, seed)
    answers, new = brain.run(X), brain["hidden1"].grow(3)
    assert_array_equal(brain.run(X), answers)
    brain.train(X, Y, 3)
    assert all(neuron.bias for neuron in new)


@pytest.mark.parametrize("seed", range(5))
def test_removing_is_like_zeroing_the_weights_out(seed):
    brain = wb.Brain.layered([3, 6, 2], "tanh", seed=seed)
    brain.connect("hidden1", "hidden1")
    twin, X = brain.copy(), random_data(brain, seed)[0]
    brain.remove(brain["hidden1"][seed])
    brain.disconnect(brain["in"][1], "hidden1")
    brain.remove(brain["out"][1].dendrites[-1])
    first, second, loop = twin.connections
    first.weights[1] = second.weights[seed] = loop.weights[seed] = second.weights[5, 1] = 0
    assert_allclose(brain.run(X), twin.run(X), atol=1e-6)


def test_disconnect_can_choose_by_delay():
    brain = wb.Brain.layered([1, 1], output="linear")
    brain.connect("in", "out", 3, delay=True)
    brain.disconnect("in", "out", delay=False)
    assert [brain.think([x])[0] for x in (1, 0)] == [0, 3]


@pytest.mark.parametrize("make", [random_brain, picture_brain])
def test_a_graft_answers_as_its_donor_and_stays_frozen(make):
    donor, brain = make(1), wb.Brain()
    group = brain.graft(donor, "old")
    names = [layer.path for layer in donor.layers]
    tops = [group.layers[names.index(layer.path)] for layer in donor.outputs]
    for number, top in enumerate(tops):
        out = brain.output(f"out{number}", len(top), "linear")
        brain.connect(top, out, np.eye(len(top)))
    X, Y = random_data(donor, 0)
    assert_array_equal(brain.run(X), donor.run(X))
    before = numbers_of(brain)
    brain.train(X, Y, 2, weight_decay=0.1, dropout=0.5)
    changed = {part for part, number in numbers_of(brain).items() if number != before[part]}
    assert {getattr(part, "target", part).layer for part in changed} == set(brain.outputs)
    group.frozen = False
    brain.train(X, Y, 2)
    assert_array_equal(donor.weights, make(1).weights)


def test_a_graft_can_read_our_layers_and_brings_its_cases():
    donor = wb.Brain.layered([3, 1], output="linear")
    donor["out"].add_case([1, 2, 3], 4)
    brain = wb.Brain.layered([2, 3], output="tanh")
    stack = brain.graft(donor, "old", "out", frozen=False)
    for each in (brain, donor):
        each.teach(3)
    answer = brain.think([1, -1])
    assert_array_equal(stack["out"].axons, donor.think(answer))
    brain.remove(stack)
    assert [layer.path for layer in brain.layers] == ["in", "out"] and "old" not in brain


def edit_at_random(brain, random, number):
    """Make one edit, and return a test of which biases and dendrites it may have removed."""

    def one_of(items):
        return items[random.integers(len(items))]

    def end():
        layer = one_of(brain.layers)
        return layer if random.random() < 0.5 else one_of(layer)

    def members(part):
        return set(part) if isinstance(part, wb.Layer) else {part}

    layer, way = one_of(brain.layers), random.integers(11)
    if way == 0:
        brain.hidden(f"new{number}", random.integers(1, 5), one_of(SMOOTH))
    elif way in (1, 2, 3):
        brain.connect(end(), end(), delay=one_of([None, None, True, False]))
    elif way == 4:
        other = one_of(brain.layers)
        brain.connect(layer, other, pairs=[random.integers(0, len(e), 2) for e in (layer, other)])
    elif way == 5:
        layer.grow(random.integers(1, 3))
    elif way == 6:
        part = end()
        if (
            len(layer := getattr(part, "layer", part)) > len(members(part))
            or layer.role == "hidden"
        ):
            ends = members(part)
            gone = {n for n in numbers_of(brain) if ends & {n, *ends_of(n)}}
            brain.remove(part)
            return gone
    elif way == 7:
        a, b = end(), end()
        between = {(s, t) for s in members(a) for t in members(b)}
        gone = {n for n in numbers_of(brain) if ends_of(n) in between}
        brain.disconnect(a, b)
        return gone
    elif way == 8:
        end().activation = one_of([*SMOOTH, "softmax"])
    elif way == 9:
        had, layer.has_bias = layer.has_bias, not layer.has_bias
        return set(layer) if had else set()
    else:
        brain.graft(wb.Brain.layered([len(layer), 2], output="tanh"), f"graft{number}", layer)
    return set()


def ends_of(part):
    return (part.source, part.target) if isinstance(part, wb.Dendrite) else ()


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_edits_and_learning_agrees_with_the_reference(seed):
    random = np.random.default_rng(seed)
    brain = random_brain(seed, "buffered" if seed % 4 == 0 else "immediate")
    cases = []  # as the reference takes them
    for number in range(24):
        before, gone = numbers_of(brain), set()
        try:
            gone = edit_at_random(brain, random, number)
        except WiringError:
            assert numbers_of(brain) == before
        after = numbers_of(brain)
        assert before.keys() - after.keys() == gone
        assert all(after[part] == before[part] for part in before.keys() - gone)
        assert len(after) == len(brain.weights) == len(brain.copy().weights)

        layer = brain.layers[random.integers(len(brain.layers))]
        with contextlib.suppress(WiringError):
            x, y = random.normal(size=len(layer.sources)), random.random(len(layer))
            layer.add_case(x, y)
            cases.append(
                (dict(zip(layer.sources, x, strict=True)), dict(zip(layer, y, strict=True)))
            )
        if number % 6 < 5:
            continue

        X, Y = random_data(brain, number, 2, 3)
        twin = pickle.loads(pickle.dumps(brain))
        assert_allclose(brain.run(X), Reference(brain).run(X), rtol=1e-4, atol=1e-4)
        lessons = lessons_for(brain, cases)
        expected = taught(brain, lessons, 2, 0.02)
        for each in (brain, twin):
            try:
                each.teach(2, 0.02)
            except WiringError as refusal:
                assert "only rises" in str(refusal) or not lessons
            else:
                assert_allclose(each.weights, expected, atol=1e-5)

        direction = random.normal(size=len(brain.weights))
        gradient = brain.gradient(X, Y)
        slope = Reference(brain).slope(direction, X, Y)
        assert gradient @ direction == pytest.approx(slope, rel=1e-3, abs=1e-3)
        assert brain.train(X, Y, 2).loss == twin.train(X, Y, 2).loss
        assert_array_equal(brain.weights, twin.weights)


def lessons_for(brain, cases):
    """The cases of the unfrozen neurons that are left. A softmax neuron new to one wants 0."""
    present, lessons = set(neurons_of(brain)), []
    for values, wanted in cases:
        wanted = {n: y for n, y in wanted.items() if n in present and not n.layer.frozen}
        if wanted:
            layer = next(iter(wanted)).layer
            others = dict.fromkeys(layer, 0) if layer.activation == "softmax" else {}
            lessons.append((values, others | wanted))
    return lessons


def test_loops_are_judged_afresh_when_a_layer_stops_being_softmax():
    brain = wb.Brain()
    layer = brain.hidden("pair", 2, "softmax")
    assert brain.connect(layer[0], layer[1]).delayed
    layer.activation = "tanh"
    assert not brain.connect(layer[1], layer[0]).delayed


def test_renaming_keeps_the_wiring_and_refuses_a_taken_name():
    brain = wb.Brain.layered([2, 3, 1], output="linear")
    brain.connect("in", brain.hidden("eyes/left", 2))
    before = brain.run([[1, 2]])
    brain.rename("eyes", "ears")
    brain.rename(brain["in"][1], "loud")
    assert ("eyes/left" in brain, "ears/left" in brain) == (False, True)
    assert brain["in"].names == ["0", "loud"]
    for part, name in ("ears", "out"), (brain["in"][0], "loud"), ("out", " "), ("in", "out/in"):
        with pytest.raises(WiringError):
            brain.rename(part, name)
    np.testing.assert_array_equal(brain.copy().run([[1, 2]]), before)


def test_random_weights_spare_what_is_frozen():
    brain = wb.Brain.layered([40, 30, 20])
    first, second = brain.connections
    spread, kept = second.weights.std(), first.weights.copy()
    first.target.frozen, second.weights, second.target.biases = True, 5, 5
    brain.randomize()
    np.testing.assert_array_equal(first.weights, kept)
    assert second.weights.std() == pytest.approx(spread, rel=0.15)
    assert not second.target.biases.any()


def test_a_brain_can_think_on_from_another():
    counter = wb.Brain()
    total = counter.output("total", 1, "linear")
    counter.connect(counter.input("in", 1), total, weights=1)
    counter.connect(total, total, weights=1)
    twin = counter.copy()
    twin.hidden("extra", 3)
    counter.think([2]), counter.think([3])
    twin.think_on_from(counter)
    assert twin.think([1]).tolist() == [6]
