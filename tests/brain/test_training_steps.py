"""Training steps beside a float64 network and optimisers written out in NumPy."""

import math

import numpy as np
import pytest

import wirebrain as wb
from wirebrain.engine.training import shuffle

SIZES = [5, 11, 3]
ROWS = 50
random = np.random.default_rng(0)
X = random.normal(size=(ROWS, 5)).astype(np.float32)
CLASSES = random.integers(0, 3, ROWS)
Y = np.eye(3)[CLASSES]
SCHEDULES = {
    "constant": lambda done: 1,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: math.cos(math.pi * done / 2) ** 2,
    "one_cycle": lambda done: (
        np.interp(done, [0, 0.15], [0.04, 1])
        if done < 0.15
        else math.cos(math.pi * (done - 0.15) / 1.7) ** 2
    ),
}


def per_weight(hidden, out, *, biases=None):
    """A value for each weight, from one for each layer."""
    return np.repeat([*(biases or (hidden, out)), hidden, out], [11, 3, 55, 33])


def loss_and_gradient(weights, x, y, counts, output, smoothing):
    """Summed over the rows."""
    b1, b2, w1, w2 = np.split(weights, [11, 14, 69])
    w1, w2 = w1.reshape(5, 11), w2.reshape(11, 3)
    hidden = np.tanh(x @ w1 + b1)
    got = hidden @ w2 + b2
    if output == "softmax":
        got, y = np.exp(got) / np.exp(got).sum(1, keepdims=True), y + smoothing * (1 / 3 - y)
        cost = -y * np.log(got)
    elif output == "sigmoid":
        got, y = 1 / (1 + np.exp(-got)), y + smoothing * (0.5 - y)
        cost = -y * np.log(got) - (1 - y) * np.log(1 - got)
    else:
        cost = (got - y) ** 2 / 2
    error = (got - y) * counts
    back = error @ w2.T * (1 - hidden**2)
    parts = back.sum(0), error.sum(0), x.T @ back, hidden.T @ error
    return (cost * counts).sum(), np.concatenate([part.ravel() for part in parts])


def reference(
    brain,
    epochs,
    learning_rate,
    batch_size=ROWS,
    optimizer="adam",
    momentum=0.9,
    schedule="constant",
    label_smoothing=0,
    weight_decay=0,
    *,
    counts=None,
    pace=1,
    decay=None,
    l1=0,
):
    """(weights, the loss of each epoch). Only the order of the rows comes from the engine."""
    weights, output = brain.weights.astype(float), brain["out"].activation
    decay = per_weight(weight_decay, weight_decay, biases=(0, 0)) if decay is None else decay
    counts = np.ones((ROWS, 1)) if counts is None else counts / counts.max(axis=1).mean()
    first, second = np.zeros((2, len(weights)))
    sizes = np.full(len(weights), float(learning_rate))
    shuffle(orders := np.empty((epochs, ROWS), np.int64), brain.seed, 0)
    assert (np.sort(orders) == np.arange(ROWS)).all()
    losses, step = np.zeros(epochs), 0
    for epoch, order in enumerate(orders):
        for rows in np.split(order, range(batch_size, ROWS, batch_size)):
            loss, gradient = loss_and_gradient(
                weights, X[rows], Y[rows], counts[rows], output, label_smoothing
            )
            losses[epoch] += loss / ROWS
            gradient = gradient / len(rows) + l1 * np.sign(weights)
            done = step / (epochs * math.ceil(ROWS / batch_size))
            rate, step = learning_rate * pace * SCHEDULES[schedule](done), step + 1
            if optimizer == "adam":
                first = momentum * first + (1 - momentum) * gradient
                second = 0.999 * second + 0.001 * gradient**2
                spread = np.sqrt(second / (1 - 0.999**step)) + 1e-8
                change = rate * first / (1 - momentum**step) / spread
            elif optimizer == "sgd":
                first = momentum * first + gradient
                change = rate * first
            else:
                sizes[first * gradient > 0] *= 1.2
                sizes[first * gradient < 0] *= 0.5
                first = np.where(first * gradient < 0, 0, gradient)
                change = np.sign(first) * sizes
            weights = weights - rate * decay * weights - change
    return weights, losses


def net(output="softmax"):
    brain = wb.Brain.layered(SIZES, "tanh", output, seed=3)
    brain.weights = brain.weights + 0.05
    return brain


def assert_trains_as(brain, expected, *data, **options):
    before = brain.weights
    history = brain.train(*(data or (X, Y)), **options)
    assert np.abs(brain.weights - before).max() > 0.01
    np.testing.assert_allclose(brain.weights, expected[0], atol=2e-5)
    np.testing.assert_allclose(history.loss, expected[1], rtol=2e-5)


@pytest.mark.parametrize("output", ["softmax", "sigmoid", "linear"])
@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 16},
        {"batch_size": 1},
        {"batch_size": 7, "weight_decay": 0.5, "momentum": 0.7},
        {"batch_size": 16, "label_smoothing": 0.2},
        {"batch_size": 16, "optimizer": "sgd"},
        {"batch_size": 49, "optimizer": "sgd", "momentum": 0, "weight_decay": 0.3},
        {"optimizer": "rprop"},
        *({"batch_size": 8, "schedule": name} for name in ("linear", "cosine", "one_cycle")),
    ],
    ids=str,
)
def test_steps_match_numpy(options, output):
    brain, options = net(output), {"epochs": 6, "learning_rate": 0.02, **options}
    assert_trains_as(brain, reference(brain, **options), **options)


USUAL = {"epochs": 4, "learning_rate": 0.02, "batch_size": 16}


def test_class_numbers_mean_one_hot_rows():
    options = {**USUAL, "label_smoothing": 0.1}
    assert_trains_as(net(), reference(net(), **options), X, CLASSES, **options)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_row_weights_multiply_masks(optimizer):
    random = np.random.default_rng(1)
    weights, mask = random.uniform(0, 9, ROWS), random.random((ROWS, 3)) < 0.6
    options = {**USUAL, "optimizer": optimizer}
    expected = reference(net("linear"), **options, counts=mask * weights[:, None])
    with_gaps = np.where(mask, Y, np.nan)
    assert_trains_as(
        net("linear"), expected, X, with_gaps, mask=mask, row_weights=weights, **options
    )


def test_masked_rows_may_have_any_class_number():
    mask = np.arange(ROWS) % 3 > 0
    expected = reference(net(), **USUAL, counts=mask[:, None])
    assert_trains_as(net(), expected, X, np.where(mask, CLASSES, -1), mask=mask, **USUAL)


def test_each_layer_follows_its_own_settings():
    layers = {
        "hidden1": wb.LayerSettings(pace=0.25, l1=0.01),
        "out": wb.LayerSettings(weight_decay=0),
    }
    expected = reference(
        net(),
        **USUAL,
        pace=per_weight(0.25, 1),
        decay=per_weight(0.4, 0, biases=(0, 0)),
        l1=per_weight(0.01, 0, biases=(0, 0)),
    )
    assert_trains_as(net(), expected, **USUAL, weight_decay=0.4, layers=layers)


@pytest.mark.parametrize(("path", "pace"), [("out", (1, 0)), ("hidden1", (0, 1))])
def test_frozen_layers_keep_their_bits_and_pass_gradients_on(path, pace):
    brain, options = net(), {**USUAL, "weight_decay": 0.2}
    brain[path].frozen, stays = True, per_weight(*pace) == 0
    assert_trains_as(brain, reference(brain, **options, pace=per_weight(*pace)), **options)
    np.testing.assert_array_equal(brain.weights[stays], net().weights[stays])


def test_a_heavy_row_stays_heavy_in_batches_of_one():
    brain = wb.Brain.layered([1, 2])
    brain.train([[1], [1]], [0, 1], 3000, 1, row_weights=[99, 1])
    assert brain.think([1])[0] == pytest.approx(0.99, abs=0.003)


def one_sgd_step(brain, x, y, **options):
    """(loss, gradient) as training met them."""
    before = brain.weights
    history = brain.train(x, y, 1, len(x), 1.0, "sgd", **options)
    return history.loss[0], before - brain.weights


@pytest.mark.parametrize(
    ("activation", "value", "slope"),
    [("tanh", np.tanh, lambda s: 1 - np.tanh(s) ** 2), ("sine", np.sin, np.cos)],
)
@pytest.mark.parametrize("seed", range(3))
def test_dropout_uses_one_mask_forward_and_backward(activation, value, slope, seed):
    brain = wb.Brain.layered([3, 400, 1], activation, "linear", seed)
    w1, w2 = (connection.weights.astype(float) for connection in brain.connections)
    x = np.array([0.5, -1, 0.25])
    loss, gradient = one_sgd_step(brain, x[None], [3], dropout=0.3)
    by_bias, _, _, by_w2 = np.split(gradient, [400, 401, 1601])
    kept = (by_bias != 0) | (by_w2 != 0)
    assert kept.mean() == pytest.approx(0.7, abs=0.08)
    hidden = value(x @ w1) * kept / 0.7
    error = (hidden @ w2).item() - 3
    assert loss == pytest.approx(error**2 / 2, rel=1e-4)
    np.testing.assert_allclose(by_w2, hidden * error, atol=1e-4)
    np.testing.assert_allclose(by_bias, error * w2[:, 0] * kept / 0.7 * slope(x @ w1), atol=1e-4)


def test_dropout_in_a_loop_has_the_gradient_of_its_own_loss():
    brain = wb.Brain(seed=1)
    senses, loop, out = brain.input("in", 2), brain.hidden("loop", 12), brain.output("out", 1)
    for ends in ((senses, loop), (loop, loop), (loop, out)):
        brain.connect(*ends)
    brain.connect(loop, loop, pairs=([0, 1, 5], [1, 2, 9]))
    random = np.random.default_rng(0)
    x, y = random.normal(size=(4, 5, 2)), random.uniform(-1, 1, (4, 5, 1))
    options = {"dropout": 0.4, "layers": {"in": wb.LayerSettings(dropout=0.2)}}

    def step_from(weights):  # twins draw the same masks
        twin = brain.copy()
        twin.weights = weights
        return one_sgd_step(twin, x, y, **options)

    loss, gradient = step_from(brain.weights)
    assert abs(loss - brain.loss(x, y)) > 1e-3
    for direction in random.normal(0, 1e-3, (4, len(gradient))):
        up, down = (step_from(brain.weights + sign * direction)[0] for sign in (1, -1))
        assert gradient @ direction == pytest.approx((up - down) / 2, abs=3e-6)


def test_dropout_keeps_the_mean_and_differs_by_row_and_by_update():
    brain = wb.Brain.layered([1, 100, 1], "linear", "linear")
    brain.connections[0].weights, brain.connections[1].weights = 1, 0.01
    ones = np.ones((2000, 1))
    losses = brain.train(ones, ones, 3, 2000, 0.0, dropout=0.2).loss
    # The answer is a mean of 100 factors, each of mean 1 and variance 0.2 / 0.8.
    assert losses == pytest.approx([0.25 / 100 / 2] * 3, rel=0.12)
    assert len(set(losses)) == 3
    assert brain.loss(ones, ones) < 1e-10
