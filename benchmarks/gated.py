"""One epoch of a GRU or an LSTM, from the same first weights, with a label for each sequence."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import wirebrain as wb
from benchmarks.harness import Race, Result, time_epochs
from benchmarks.peers import jax_epoch, made_up_rows, torch_epoch
from benchmarks.training import time_brain

SEQUENCES, STEPS, INPUTS, CLASSES, BATCH = 1024, 50, 8, 5, 32
# In PyTorch's order: the layers that read the input, and those that read the thought before.
GATES = {
    "gru": (["reset", "update", "seen"], ["reset", "update", "recalled"]),
    "lstm": (["input", "forget", "candidate", "output"],) * 2,
}


@dataclass
class Gated:
    kind: str
    cells: int

    def data(self) -> tuple[Any, Any]:
        X, labels = made_up_rows(SEQUENCES * STEPS, INPUTS, CLASSES)
        return X.reshape(SEQUENCES, STEPS, INPUTS), labels[STEPS - 2 :: STEPS].copy()

    def brain(self) -> Any:
        brain = wb.Brain()
        memory = getattr(brain, self.kind)("memory", brain.input("in", INPUTS), self.cells)
        brain.connect(memory, brain.output("out", CLASSES, "softmax"))
        return brain

    def weights(self) -> list[Any]:
        """From the input, from the thought before, the biases of each, and to the outputs."""
        brain, (seeing, recalling) = self.brain(), GATES[self.kind]
        dense = {
            (c.target.path, c.delayed): c.weights for c in brain.connections if c.kind == "dense"
        }
        stack = brain["memory"]
        return [
            np.hstack([dense[f"memory/{name}", False] for name in seeing]),
            np.hstack([dense[f"memory/{name}", True] for name in recalling]),
            np.hstack([stack[name].biases for name in seeing]),
            np.hstack([stack[name].biases * (name not in seeing) for name in recalling]),
            dense["out", False],
            brain["out"].biases,
        ]

    def wirebrain(self) -> Result:
        return time_brain(self.brain(), *self.data(), BATCH)

    def jax(self) -> Result:
        import jax
        import jax.numpy as jnp
        from jax.nn import sigmoid

        def forward(weights: Any, X: Any) -> Any:
            w, u, b, own, v, c = weights

            def gru(h: Any, seen: Any) -> Any:
                (r, z, n), (hr, hz, hn) = jnp.split(seen, 3, 1), jnp.split(h @ u + own, 3, 1)
                n = jnp.tanh(n + sigmoid(r + hr) * hn)
                return n + sigmoid(z + hz) * (h - n), None

            def lstm(state: Any, seen: Any) -> Any:
                i, f, g, o = jnp.split(seen + state[0] @ u, 4, 1)
                cell = sigmoid(f) * state[1] + sigmoid(i) * jnp.tanh(g)
                return (sigmoid(o) * jnp.tanh(cell), cell), None

            seen, rest = X.swapaxes(0, 1) @ w + b, jnp.zeros((len(X), self.cells))
            if self.kind == "gru":
                return jax.lax.scan(gru, rest, seen)[0] @ v + c
            return jax.lax.scan(lstm, (rest, rest), seen)[0][0] @ v + c

        return time_epochs(jax_epoch(forward, self.weights(), *self.data(), BATCH))

    def pytorch(self) -> Result:
        import torch

        class Net(torch.nn.ModuleList):
            def forward(self, X: Any) -> Any:
                return self[1](self[0](X)[0][:, -1])

        memory = getattr(torch.nn, self.kind.upper())(INPUTS, self.cells, batch_first=True)
        net, (X, labels) = Net([memory, torch.nn.Linear(self.cells, CLASSES)]), self.data()
        with torch.no_grad():
            for parameter, values in zip(net.parameters(), self.weights(), strict=True):
                parameter.copy_(torch.from_numpy(values.T.copy()))
            theirs = net(torch.from_numpy(X)).softmax(1)
        np.testing.assert_allclose(self.brain().run(X)[:, -1], theirs, atol=1e-5)
        return time_epochs(torch_epoch(net, X, labels, BATCH))


def adding_problem(kind: str) -> Result:
    """The sum of two marked numbers among 100. The check is how many of ten seeds learn it."""
    began, errors = time.perf_counter(), []
    for seed in range(10):
        random, brain = np.random.default_rng(seed), wb.Brain(seed=seed)
        X = np.stack([random.random((3000, 100)), np.zeros((3000, 100))], axis=2)
        for half in (0, 50):
            X[np.arange(3000), half + random.integers(50, size=3000), 1] = 1
        Y, memory = X.prod(axis=2).sum(axis=1), getattr(brain, kind)("m", brain.input("in", 2), 16)
        brain.connect(memory, brain.output("out", 1, "linear"))
        brain.train(X[:2000], Y[:2000], epochs=30, learning_rate=0.01)
        errors.append(np.mean((brain.run(X[2000:])[:, -1, 0] - Y[2000:]) ** 2))
    return Result((time.perf_counter() - began) / 10, sum(bool(each < 0.005) for each in errors))


RACES = {
    f"{job.kind}-{job.cells}": Race(
        f"{job.kind.upper()} of {job.cells}, {SEQUENCES:,} sequences of {STEPS}, batch {BATCH}",
        {"Wirebrain": job.wirebrain, "JAX": job.jax, "PyTorch": job.pytorch},
    )
    for job in (Gated(kind, cells) for kind in GATES for cells in (16, 64, 128))
}
RACES |= {
    f"adding-{kind}": Race(
        f"The adding problem over 100 steps, {kind.upper()} of 16, 30 epochs",
        {"Wirebrain": partial(adding_problem, kind)},
        "seeds of 10 with an MSE under 0.005:",
        one_core_too=False,
    )
    for kind in GATES
}
