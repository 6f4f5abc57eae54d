"""A damaged description is refused, or gives a brain that is safe to use."""

import contextlib
import json
import tracemalloc

import numpy as np
import pytest
from reference import picture_brain, random_brain, random_data

import wirebrain as wb
from wirebrain.brain import schema

REFUSALS = (wb.WirebrainError, LookupError, TypeError, ValueError, OverflowError)
ODD_VALUES = [
    *(None, True, False, 0, 1, 2, 3, -1, 70, 2**31, 2**63, 10**30, 0.5, float("nan"), [], {}),
    *("", "softmax", "step", "input", "output", "dense", "listed", "max", "convolution"),
    *([1, 1, 1], ["a", "a"], ["tanh"], [[]], [2**20, 2**20, 1]),
]


def described(seed):
    brain = picture_brain(seed) if seed % 3 == 0 else random_brain(seed, activations=["tanh"])
    out = brain.outputs[0]
    out.add_cases(np.ones((2, len(out.sources))), np.full((2, len(out)), 1 / len(out)))
    brain.train(*random_data(brain, 0, 2, 2), 1)
    description, arrays = schema.describe(brain)
    return json.dumps(description), arrays


def places_in(node):
    for key in range(len(node)) if isinstance(node, list) else node:
        yield node, key
        if isinstance(node[key], list | dict):
            yield from places_in(node[key])


def damage(description, arrays, random):
    def one_of(items):
        return items[random.integers(len(items))]

    if random.random() < 0.7:
        places = list(places_in(description))
        (node, key), way = one_of(places), random.random()
        if way < 0.1:
            del node[key]
        elif way < 0.15 and isinstance(node, list):
            node.append(json.loads(json.dumps(node[key])))
        else:
            alike = [other[name] for other, name in places if name == key]
            node[key] = json.loads(json.dumps(one_of(alike if way < 0.6 else ODD_VALUES)))
        return
    array = arrays[name := one_of(list(arrays))].copy()
    if random.random() < 0.6 and array.size:
        odd = [0, 1, 5, -1, 2**31 - 1] + [np.nan, 3e38] * (array.dtype.kind == "f")
        array.flat[random.integers(array.size)] = np.array(one_of(odd)).astype(array.dtype)
    else:
        array = np.atleast_1d(array)
        forms = array[:0], array[1:], array.T, array[None], np.concatenate([array, array])
        array = one_of([*forms, np.array(1), array.astype(float), array != 0, array.ravel()])
    arrays[name] = array


def use(brain):
    inputs, twin = brain.plan.inputs, brain.copy()
    brain.think(np.ones(inputs))
    with contextlib.suppress(wb.WirebrainError):
        X = np.ones((9, 2, inputs))
        np.testing.assert_array_equal(brain.run(X)[0], [twin.think(x) for x in X[0]])
        brain.train(*random_data(brain, 0, 9, 2), 1)
    with contextlib.suppress(wb.WirebrainError):
        brain.teach()
    assert np.isfinite(brain.weights).all()


@pytest.mark.parametrize("seed", range(6))
def test_damage_is_refused_or_harmless(seed):
    (text, sound), random, restored = described(seed), np.random.default_rng(seed), 0
    for _ in range(150):
        description, arrays = json.loads(text), dict(sound)
        for _ in range(random.integers(1, 3)):
            damage(description, arrays, random)
        try:
            brain = schema.restore(description, arrays)
        except REFUSALS:
            continue
        use(brain)
        restored += 1
    assert 15 < restored < 135


@pytest.mark.parametrize(
    ("layer", "change"),
    [(-1, {"neurons": 19_000_000}), (1, {"shape": [9, 8, 250_000]}), (0, {"shape": [9999] * 3})],
)
def test_sizes_that_the_weights_cannot_fill_are_refused_before_they_are_made(layer, change):
    text, arrays = described(0)
    description = json.loads(text)
    description["layers"][layer] |= change
    tracemalloc.start()
    try:
        with pytest.raises(wb.WirebrainError):
            schema.restore(description, arrays)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()
