"""One epoch of training: softmax outputs, Adam, shuffled batches."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

import wirebrain as wb
from benchmarks import fann
from benchmarks.harness import Race, Result, time_epochs
from benchmarks.peers import RATE, jax_epoch, made_up_rows, torch_epoch, weights_of

FANN_WORK = 3e9  # FANN would take minutes an epoch on larger jobs


def time_brain(brain: Any, X: Any, labels: Any, batch: int) -> Result:
    return time_epochs(lambda: brain.train(X, labels, 1, batch, RATE).loss[0])


@dataclass
class Layered:
    sizes: list[int]
    rows: int
    batch: int
    activation: str = "relu"
    earlier_epochs: int = 0

    def data(self) -> tuple[Any, Any]:
        return made_up_rows(self.rows, self.sizes[0], self.sizes[-1])

    def wirebrain(self) -> Result:
        brain, data = wb.Brain.layered(self.sizes, self.activation), self.data()
        brain.train(*data, self.earlier_epochs, self.batch, RATE)
        return time_brain(brain, *data, self.batch)

    def jax(self) -> Result:
        import jax

        def forward(weights: Any, x: Any) -> Any:
            for w, b in weights[:-1]:
                x = getattr(jax.nn, self.activation)(x @ w + b)
            return x @ weights[-1][0] + weights[-1][1]

        start = weights_of(wb.Brain.layered(self.sizes, self.activation))
        return time_epochs(jax_epoch(forward, start, *self.data(), self.batch))

    def torch(self) -> Result:
        from torch import nn

        squash = {"relu": nn.ReLU, "tanh": nn.Tanh}[self.activation]
        parts = [part for ends in pairwise(self.sizes) for part in (nn.Linear(*ends), squash())]
        return time_epochs(torch_epoch(nn.Sequential(*parts[:-1]), *self.data(), self.batch))

    def sklearn(self) -> Result:
        from sklearn.neural_network import MLPClassifier

        (X, labels), classes = self.data(), np.arange(self.sizes[-1])
        net = MLPClassifier(self.sizes[1:-1], self.activation, batch_size=self.batch, alpha=0)
        return time_epochs(lambda: net.partial_fit(X, labels, classes=classes).loss_)

    def fann(self) -> Result:
        epoch = fann.Fann(self.sizes).trainer(*self.data(), fann.INCREMENTAL, 0.1)
        return Result(time_epochs(epoch).seconds)  # its loss is a squared error, so not comparable

    def race(self) -> Race:
        entrants = {
            "Wirebrain": self.wirebrain,
            "JAX": self.jax,
            "PyTorch": self.torch,
            "scikit-learn": self.sklearn,
        }
        if self.rows * sum(a * b for a, b in pairwise(self.sizes)) < FANN_WORK:
            entrants["FANN"] = self.fann
        shape = "-".join(map(str, self.sizes))
        title = f"{shape} {self.activation}, {self.rows:,} rows, batch {self.batch}"
        if self.earlier_epochs:
            return Race(
                f"{title}, after {self.earlier_epochs:,} epochs", {"Wirebrain": self.wirebrain}
            )
        return Race(title, entrants)


class LeNet:
    """28x28, 6 filters of 5x5, pool, 16 of 5x5, pool, 120, 84, 10."""

    rows, batch = 8192, 64

    def data(self, *shape: int) -> tuple[Any, Any]:
        X, labels = made_up_rows(self.rows, 784, 10)
        return X.reshape(self.rows, *shape), labels

    def brain(self) -> Any:
        brain = wb.Brain()
        last = brain.input("eye", shape=(28, 28))
        for name, filters, padding in (("first", 6, "same"), ("second", 16, "valid")):
            last = brain.pooling(
                f"{name}_pool", brain.convolution(name, last, filters, 5, padding=padding)
            )
        for name, size in (("wide", 120), ("narrow", 84)):
            brain.connect(last, last := brain.hidden(name, size, "relu"))
        brain.connect(last, brain.output("out", 10, "softmax"))
        return brain

    def wirebrain(self) -> Result:
        return time_brain(self.brain(), *self.data(784), self.batch)

    def jax(self) -> Result:
        import jax

        def forward(weights: Any, x: Any) -> Any:
            for (w, b), padding in zip(weights, ("SAME", "VALID"), strict=False):
                layout = ("NHWC", "HWIO", "NHWC")
                x = jax.lax.conv_general_dilated(x, w, (1, 1), padding, dimension_numbers=layout)
                rows, side, _, channels = x.shape
                x = (
                    jax.nn.relu(x + b)
                    .reshape(rows, side // 2, 2, side // 2, 2, channels)
                    .max((2, 4))
                )
            x = x.reshape(len(x), -1)
            for w, b in weights[2:-1]:
                x = jax.nn.relu(x @ w + b)
            return x @ weights[-1][0] + weights[-1][1]

        return time_epochs(
            jax_epoch(forward, weights_of(self.brain()), *self.data(28, 28, 1), self.batch)
        )

    def torch(self) -> Result:
        import torch
        from torch import nn

        net = nn.Sequential(
            *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
            *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
        ).to(memory_format=torch.channels_last)
        return time_epochs(torch_epoch(net, *self.data(1, 28, 28), self.batch))


class Looped:
    """32 tanh neurons that feed themselves, naming the class of the step before."""

    sequences, steps, batch, inputs, neurons, classes = 1024, 50, 32, 8, 32, 4

    def data(self) -> tuple[Any, Any]:
        X, labels = made_up_rows(self.sequences * self.steps, self.inputs, self.classes)
        return X.reshape(-1, self.steps, self.inputs), np.roll(labels, 1).reshape(-1, self.steps)

    def brain(self) -> Any:
        brain = wb.Brain.layered([self.inputs, self.neurons, self.classes], "tanh")
        brain.connect("hidden1", "hidden1")
        return brain

    def wirebrain(self) -> Result:
        return time_brain(self.brain(), *self.data(), self.batch)

    def jax(self) -> Result:
        import jax
        import jax.numpy as jnp

        def forward(weights: Any, x: Any) -> Any:
            (into, bias), (out, out_bias), (loop, _) = weights
            step = lambda state, drive: (jnp.tanh(drive + state @ loop),) * 2  # noqa: E731
            rest = jnp.zeros((len(x), self.neurons))
            _, states = jax.lax.scan(step, rest, x.swapaxes(0, 1) @ into + bias)
            return (states @ out + out_bias).swapaxes(0, 1)

        return time_epochs(jax_epoch(forward, weights_of(self.brain()), *self.data(), self.batch))

    def torch(self) -> Result:
        from torch import nn

        class Net(nn.ModuleList):
            def forward(self, x: Any) -> Any:
                return self[1](self[0](x)[0]).swapaxes(1, 2)

        net = Net(
            [
                nn.RNN(self.inputs, self.neurons, batch_first=True),
                nn.Linear(self.neurons, self.classes),
            ]
        )
        return time_epochs(torch_epoch(net, *self.data(), self.batch))


def _against_jax_and_torch(title: str, job: LeNet | Looped) -> Race:
    return Race(title, {"Wirebrain": job.wirebrain, "JAX": job.jax, "PyTorch": job.torch})


RACES = {
    "tiny": Layered([2, 32, 32, 2], 2048, 32).race(),
    "small": Layered([16, 100, 26], 16000, 200).race(),
    "medium": Layered([54, 128, 128, 7], 64000, 128).race(),
    "wide": Layered([784, 128, 10], 60000, 128).race(),
    "large": Layered([784, 512, 512, 10], 60000, 256).race(),
    "odd-tiny": Layered([3, 37, 29, 3], 2048, 32, "tanh").race(),
    "odd-small": Layered([19, 101, 23], 16000, 200, "tanh").race(),
    "odd-medium": Layered([61, 101, 137, 5], 64000, 100, "tanh").race(),
    "late": Layered([16, 100, 26], 16000, 200, earlier_epochs=1000).race(),
    "lenet": _against_jax_and_torch("LeNet, 8,192 pictures, batch 64", LeNet()),
    "looped": _against_jax_and_torch(
        "32 looped neurons, 1,024 sequences of 50, batch 32", Looped()
    ),
}
