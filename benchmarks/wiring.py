"""Freely wired brains: thinking, teaching, sparse training, agents, and wiring itself."""

import time
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import wirebrain as wb
from benchmarks import fann
from benchmarks.harness import Race, Result, best_time
from benchmarks.peers import made_up_rows

INPUTS, NEURONS, OUTPUTS, DENDRITES = 20, 1000, 10, 10_000


def free_graph() -> tuple[Any, Any, Any]:
    """Random dendrites that all lead to a later neuron; inputs come first, and outputs last."""
    random = np.random.default_rng(0)
    sources, targets = np.nonzero(np.triu(np.ones((NEURONS - OUTPUTS, NEURONS)), 1))
    chosen = random.permutation(np.flatnonzero(targets >= INPUTS))[:DENDRITES]
    return sources[chosen], targets[chosen], random.normal(0, 0.3, DENDRITES)


def think_freely() -> Result:
    brain = wb.Brain()
    layers = (
        brain.input("in", INPUTS),
        brain.hidden("mass", NEURONS - INPUTS - OUTPUTS),
        brain.output("out", OUTPUTS),
    )
    neurons = [neuron for layer in layers for neuron in layer]
    for source, target, weight in zip(*free_graph(), strict=True):
        brain.connect(neurons[source], neurons[target], weight)
    x = np.ones(INPUTS, np.float32)
    return Result(best_time(lambda: brain.think(x), 100), float(brain.think(x).sum()))


def think_with_neat() -> Result:
    import math

    from neat.nn import FeedForwardNetwork

    links: dict[int, list[Any]] = {node: [] for node in range(INPUTS, NEURONS)}
    for source, target, weight in zip(*(column.tolist() for column in free_graph()), strict=True):
        links[target].append((source, weight))
    nodes = [(node, math.tanh, sum, 0.0, 1.0, incoming) for node, incoming in links.items()]
    net = FeedForwardNetwork(list(range(INPUTS)), list(range(NEURONS - OUTPUTS, NEURONS)), nodes)
    x = [1.0] * INPUTS
    return Result(best_time(lambda: net.activate(x), 10), sum(net.activate(x)))


def _taught(epoch: Any, answers: Any, labels: Any) -> Result:
    epoch()
    accuracy = float(np.mean(answers() == labels))
    return Result(best_time(epoch), accuracy)


def teach_locally() -> Result:
    X, labels = made_up_rows(16000, 100, 26)
    brain, targets = (
        wb.Brain.layered([100, 26], output="sigmoid"),
        np.eye(26, dtype=np.float32)[labels],
    )
    return _taught(
        lambda: brain["out"].teach(X, targets, rate=0.05), lambda: brain.run(X).argmax(1), labels
    )


def teach_perceptron() -> Result:
    from sklearn.linear_model import Perceptron

    (X, labels), net = made_up_rows(16000, 100, 26), Perceptron(shuffle=False)
    return _taught(
        lambda: net.partial_fit(X, labels, np.arange(26)), lambda: net.predict(X), labels
    )


def teach_fann() -> Result:
    (X, labels), net = made_up_rows(16000, 100, 26), fann.Fann([100, 26])
    return _taught(
        net.trainer(X, labels, fann.INCREMENTAL, 0.1), lambda: net.answers(X).argmax(1), labels
    )


SPARSE_SIZES, SPARSE_EPOCHS = [100, 400, 400, 10], 30


def train_sparse() -> Result:
    (X, labels), brain, random = made_up_rows(2000, 100, 10), wb.Brain(), np.random.default_rng(0)
    layers = (
        brain.input("in", 100),
        brain.hidden("a", 400),
        brain.hidden("b", 400),
        brain.output("out", 10, "softmax"),
    )
    for source, target in pairwise(layers):
        possible = len(source) * len(target)
        brain.connect(
            source,
            target,
            pairs=np.divmod(random.permutation(possible)[: possible // 20], len(target)),
        )
    brain.train(X, labels, SPARSE_EPOCHS - 1)
    return _taught(lambda: brain.train(X, labels, 1), lambda: brain.run(X).argmax(1), labels)


def train_sparse_fann() -> Result:
    (X, labels), net = made_up_rows(2000, 100, 10), fann.Fann(SPARSE_SIZES, 0.05)
    epoch = net.trainer(X, labels, fann.RPROP, 0.7)
    for _ in range(SPARSE_EPOCHS - 1):
        epoch()
    return _taught(epoch, lambda: net.answers(X).argmax(1), labels)


def _flock() -> tuple[Any, Any, Any]:
    brain, random = wb.Brain.layered([8, 16, 4], "tanh", "tanh"), np.random.default_rng(0)
    return brain, random.normal(size=(500, len(brain.weights))), random.random((500, 8), np.float32)


def step_agents() -> Result:
    brain, weights, X = _flock()
    agents = brain.agents(weights=weights)
    return Result(best_time(lambda: agents.think(X), 20), float(agents.think(X).sum()))


def step_brains() -> Result:
    brain, weights, X = _flock()
    brains = [brain.copy() for _ in weights]
    for each, own in zip(brains, weights, strict=True):
        each.weights = own

    def step() -> list[Any]:
        return [each.think(x) for each, x in zip(brains, X, strict=True)]

    return Result(best_time(step, 5), float(np.sum(step())))


def wire_one_by_one(dendrites: int) -> Result:
    """Random dendrites within one layer, so that each has to be checked for a loop."""
    wb.Brain.layered([1, 2]).think([0])
    size = dendrites // 100
    pairs = np.divmod(np.random.default_rng(0).permutation(size * size)[:dendrites], size)
    start = time.perf_counter()
    brain = wb.Brain()
    mass = brain.output("mass", size)
    brain.connect(brain.input("in", 1), mass)
    for source, target in zip(*(ends.tolist() for ends in pairs), strict=True):
        brain.connect(mass[source], mass[target])
    brain.think([1])
    return Result(time.perf_counter() - start)


RACES = {
    "think": Race(
        "A thought of 1,000 freely wired neurons, 10,000 dendrites",
        {"Wirebrain": think_freely, "neat-python": think_with_neat},
        "sum",
    ),
    "teach": Race(
        "Local teaching, 100 to 26, 16,000 cases",
        {
            "Wirebrain": teach_locally,
            "scikit-learn Perceptron": teach_perceptron,
            "FANN": teach_fann,
        },
        "accuracy",
    ),
    "sparse": Race(
        "An epoch of 100-400-400-10 with 5% of its dendrites, 2,000 rows",
        {"Wirebrain": train_sparse, "FANN": train_sparse_fann},
        "accuracy",
    ),
    "agents": Race(
        "500 agents of 8-16-4 with their own weights, one step",
        {"Wirebrain": step_agents, "a loop over think": step_brains},
        "sum",
    ),
    **{
        f"connect-{count}": Race(
            f"{count:,} dendrites with loops, one call each, and a thought",
            {"Wirebrain": partial(wire_one_by_one, count)},
        )
        for count in (100_000, 200_000)
    },
}
