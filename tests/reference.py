"""A slow float64 simulator, one neuron at a time, that shares no arithmetic with the engine."""

import graphlib
import math

import numpy as np

import wirebrain as wb

KNOTS = [-2.64665294, -1.47221935, -0.54930615, 0.54930615, 1.47221935, 2.64665294]


def stepwise(x):
    return float(np.interp(x, KNOTS, [-0.99, -0.9, -0.5, 0.5, 0.9, 0.99], left=-1, right=1))


FORMULAS = {
    "linear": lambda x: x,
    "relu": lambda x: max(x, 0.0),
    "leaky_relu": lambda x: x if x > 0 else 0.01 * x,
    "tanh": math.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * math.tanh(x / 2),
    "step": lambda x: float(x > 0),
    "gaussian": lambda x: math.exp(-x * x),
    "sine": math.sin,
    "threshold": lambda x: float(x >= 0),
    "sign": lambda x: 1.0 if x >= 0 else -1.0,
    "stepwise_sigmoid": lambda x: (stepwise(x) + 1) / 2,
    "stepwise_tanh": stepwise,
    "symmetric_gaussian": lambda x: 2 * math.exp(-x * x) - 1,
    "elliot": lambda x: x / (2 * (1 + abs(x))) + 0.5,
    "softsign": lambda x: x / (1 + abs(x)),
    "ramp": lambda x: min(max(x, 0.0), 1.0),
    "hard_tanh": lambda x: min(max(x, -1.0), 1.0),
    "cosine": math.cos,
    "unit_sine": lambda x: math.sin(x) / 2 + 0.5,
    "unit_cosine": lambda x: math.cos(x) / 2 + 0.5,
}
SLOPED = [name for name in FORMULAS if name not in ("step", "threshold", "sign")]
SMOOTH = ["linear", "tanh", "sigmoid", "gaussian", "sine", "softsign"]


class Reference:
    """Reads a brain's wiring through its public views; `weights` may then be changed freely."""

    def __init__(self, brain):
        self.weights = brain.weights.astype(float)
        self.inputs = [neuron for layer in brain.inputs for neuron in layer]
        self.outputs = [neuron for layer in brain.outputs for neuron in layer]
        self.cells, needs, at = {}, {}, 0
        for layer in brain.layers:
            biases = len(layer.biases)
            for k, neuron in enumerate(layer if layer.role != "input" else ()):
                dendrites = [(d.source, d.delayed, d.place) for d in neuron.dendrites]
                bias = at + k % biases if biases else None
                peers = list(layer) if neuron.activation == "softmax" else [neuron]
                kind = "product" if layer.multiplies else layer.kind
                self.cells[neuron] = neuron.activation, kind, bias, dendrites, peers
            at += biases
        for neuron, (*_, peers) in self.cells.items():
            needs[neuron] = [s for p in peers for s, late, _ in self.cells[p][3] if not late]
        order = graphlib.TopologicalSorter(needs).static_order()
        self.order = [neuron for neuron in order if neuron in self.cells]
        self.values = {}

    def _sum(self, neuron, now):
        _, kind, bias, dendrites, _ = self.cells[neuron]
        read = [self.values.get(s, 0.0) if late else now[s] for s, late, _ in dendrites]
        if kind in ("max", "mean"):
            return max(read) if kind == "max" else sum(read) / len(read)
        terms = [x * self.weights[d[2]] for x, d in zip(read, dendrites, strict=True)]
        weighted = math.prod(terms) if kind == "product" and terms else sum(terms)
        return weighted + (0.0 if bias is None else self.weights[bias])

    def think(self, x):
        now = dict(zip(self.inputs, map(float, x), strict=True))
        for neuron in self.order:
            activation, *_, peers = self.cells[neuron]
            if activation != "softmax":
                now[neuron] = FORMULAS[activation](self._sum(neuron, now))
            elif neuron not in now:
                sums = np.array([self._sum(peer, now) for peer in peers])
                grown = np.exp(sums - sums.max())
                now.update(zip(peers, grown / grown.sum(), strict=True))
        self.values = now
        return np.array([now[neuron] for neuron in self.outputs])

    def run(self, sequences):
        answers = []
        for sequence in sequences:
            self.values = {}
            answers.append([self.think(x) for x in sequence])
        return np.array(answers)

    def loss(self, X, Y, mask=None):
        got = self.run(X)
        mask = np.ones(got.shape) if mask is None else np.broadcast_to(mask, got.shape)
        costs = 0.5 * (got - Y) ** 2
        for k, neuron in enumerate(self.outputs):
            activation, p, wanted = self.cells[neuron][0], got[..., k], Y[..., k]
            if activation in ("softmax", "sigmoid"):
                costs[..., k] = -wanted * np.log(p)
            if activation == "sigmoid":
                costs[..., k] -= (1 - wanted) * np.log(1 - p)
        return (costs * mask).sum() / mask.max(axis=-1).sum()

    def slope(self, direction, *data, step=1e-6):
        """The derivative of the loss along a direction, by central differences."""
        start, losses = self.weights, []
        for sign in (1, -1):
            self.weights = start + sign * step * direction
            losses.append(self.loss(*data))
        self.weights = start
        return (losses[0] - losses[1]) / (2 * step)


def random_brain(seed, timing="immediate", activations=SMOOTH):
    """Mixed activations, with dense, listed, skipping, backward and looping connections."""
    random = np.random.default_rng(seed)
    brain = wb.Brain(timing, seed)
    for number, role in enumerate(random.permutation(list("iihhhoo"))):
        path, size = f"stack{number % 2}/layer{number}", int(random.integers(1, 11))
        if role == "i":
            brain.input(path, min(size, 3))
            continue
        add = brain.hidden if role == "h" else brain.output
        layer = add(path, size, random.choice(activations), bias=bool(random.random() < 0.8))
        if size > 1 and random.random() < 0.2:
            layer.activation = "softmax"
        elif random.random() < 0.5:
            for neuron in layer:
                neuron.activation = random.choice(activations)
    layers = brain.layers
    thinkers = [layer for layer in layers if layer.role != "input"]
    ends = [(a, b) for a in layers for b in thinkers]
    for k in random.permutation(len(ends))[:16]:
        source, target = ends[k]
        if random.random() < 0.4:
            brain.connect(source, target, delay=True if random.random() < 0.1 else None)
        else:
            count = int(random.integers(1, len(source) * len(target) // 2 + 2))
            chosen = random.permutation(len(source) * len(target))[:count]
            brain.connect(source, target, pairs=np.divmod(chosen, len(target)))
    brain.weights = random.normal(0, 0.4, len(brain.weights))
    return brain


def random_data(brain, seed, sequences=3, steps=4):
    """(X, Y) whose targets suit every output's loss."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(sequences, steps, brain.plan.inputs)).astype(np.float32)
    parts = []
    for layer in brain.outputs:
        part = random.random((sequences, steps, len(layer)))
        parts.append(part / part.sum(-1, keepdims=True) if layer.activation == "softmax" else part)
    return X, np.concatenate(parts, axis=-1)


def picture_brain(seed, size=3, stride=1, padding="same", kind="max", channels=2):
    brain = wb.Brain(seed=seed)
    eye = brain.input("eye", shape=(9, 8, channels))
    first = brain.convolution("first", eye, 3, 3, activation="tanh")
    second = brain.convolution(
        "second", first, 5, size, stride=stride, padding=padding, activation="linear"
    )
    pool = brain.pooling("pool", second, 2, stride=1 + seed % 2, kind=kind, activation="tanh")
    brain.connect(pool, brain.output("out", 3, "softmax"))
    brain.weights = brain.weights + np.random.default_rng(seed).normal(0, 0.1, len(brain.weights))
    return brain


def product_brain(seed, timing="immediate"):
    """A random brain, some of whose layers multiply."""
    brain = random_brain(seed, timing, ["tanh", "sigmoid", "sine"])
    for layer in [each for each in brain.layers if each.role != "input"][seed % 2 :: 2]:
        layer.multiplies = True
    brain.weights = brain.weights + np.sign(brain.weights) * 0.7
    return brain


def oblong_brain(seed):
    """Windows of random sizes, strides, paddings and dilations."""
    random, brain = np.random.default_rng(seed), wb.Brain(seed=seed)
    last = brain.input("eye", shape=(int(random.integers(9, 14)), (1, 9, 12)[seed % 3], 2))
    for number, kind in enumerate(["convolution", "convolution", ("max", "mean")[seed % 2]]):
        room = np.array(last.shape[:2])
        dilation, stride = random.integers(1, 4, 2), random.integers(1, 2 + (number > 0), 2)
        size = np.minimum(random.integers(1, 5, 2), (room - 1) // dilation + 1)
        window = {"stride": stride.tolist(), "dilation": dilation.tolist(), "activation": "tanh"}
        if kind == "convolution":
            padding = random.integers(0, (size - 1) * dilation + 1).tolist()
            last = brain.convolution(
                f"w{number}", last, 3, size.tolist(), padding=padding, **window
            )
        else:
            last = brain.pooling("pool", last, size.tolist(), kind=kind, **window)
    brain.connect(last, brain.output("out", 2, "tanh"))
    brain.weights = brain.weights + random.normal(0, 0.1, len(brain.weights))
    return brain


def gated_brain(kind, cells=3, inputs=2, seed=0):
    brain = wb.Brain(seed=seed)
    memory = getattr(brain, kind)("memory", brain.input("in", inputs), cells)
    brain.connect(memory, brain.output("out", 1, "linear"))
    return brain


def taught(brain, cases, cycles, rate):
    """The weights after teaching. A case is ({(source, delayed): value}, {neuron: wanted})."""
    reference = Reference(brain)
    weights = reference.weights
    for _ in range(cycles):
        for values, wanted in cases:
            reads, sums = {}, {}
            for neuron in wanted:
                _, _, bias, dendrites, _ = reference.cells[neuron]
                reads[neuron] = {at: values.get((s, late), 0) for s, late, at in dendrites}
                reads[neuron] |= {} if bias is None else {bias: 1}
                sums[neuron] = sum(weights[at] * value for at, value in reads[neuron].items())
            for neuron, target in wanted.items():
                if neuron.activation == "softmax":
                    got = 1 / sum(math.exp(other - sums[neuron]) for other in sums.values())
                else:
                    got = FORMULAS[neuron.activation](sums[neuron])
                for at, value in reads[neuron].items():
                    weights[at] += rate * value * (target - got)
    return weights
