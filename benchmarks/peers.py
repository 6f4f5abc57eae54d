"""Training loops of the peers, each written in the fastest way that its library offers."""

from collections.abc import Callable
from typing import Any

import numpy as np

RATE = 0.001


def made_up_rows(rows: int, inputs: int, classes: int) -> tuple[Any, Any]:
    """Random inputs, labelled by a fixed random function so that there is something to learn."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, inputs), np.float32)
    hidden = np.tanh(X @ random.standard_normal((inputs, 16), np.float32) / inputs**0.5 * 2)
    return X, (hidden @ random.standard_normal((16, classes), np.float32)).argmax(axis=1)


def torch_epoch(net: Any, X: Any, labels: Any, batch: int) -> Callable[[], float]:
    """`net` gives sums with the classes on axis 1."""
    import torch

    inputs, wanted = torch.from_numpy(X), torch.from_numpy(labels)
    optimizer = torch.optim.Adam(net.parameters(), RATE, fused=True)

    def epoch() -> float:
        losses = []
        for rows in torch.randperm(len(X)).split(batch):
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(net(inputs[rows]), wanted[rows])
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    return epoch


def jax_epoch(forward: Any, weights: Any, X: Any, labels: Any, batch: int) -> Callable[[], float]:
    """The whole epoch under `jit` and `lax.scan`. `forward` gives sums with the classes last."""
    import jax
    import jax.numpy as jnp

    def loss_of(weights: Any, x: Any, y: Any) -> Any:
        return -jnp.take_along_axis(
            jax.nn.log_softmax(forward(weights, x)), y[..., None], -1
        ).mean()

    @jax.jit
    def scan(state: Any, batches: Any, X: Any, labels: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            weights, first, second, count = state
            loss, gradient = jax.value_and_grad(loss_of)(weights, X[rows], labels[rows])
            first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
            second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
            rate = RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
            weights = jax.tree.map(
                lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), weights, first, second
            )
            return (weights, first, second, count + 1), loss

        state, losses = jax.lax.scan(step, state, batches)
        return state, losses.mean()

    weights = jax.tree.map(lambda w: jnp.asarray(w, jnp.float32), weights)
    zeros = jax.tree.map(jnp.zeros_like, weights)
    state, random = (weights, zeros, zeros, jnp.float32(1)), np.random.default_rng(0)
    data = jnp.asarray(X), jnp.asarray(labels)

    def epoch() -> float:
        nonlocal state
        batches = random.permutation(len(X))[: len(X) // batch * batch].reshape(-1, batch)
        state, loss = scan(state, batches.astype(np.int32), *data)
        return float(loss)

    return epoch


def weights_of(brain: Any) -> list[tuple[Any, Any]]:
    """(weights, biases) of each connection that has some, for a peer to start from."""
    return [(c.weights, c.target.biases) for c in brain.connections if c.weights.size]
