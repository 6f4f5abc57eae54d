"""A plan's steps as ONNX nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wirebrain.engine.arrays import Floats, Indices
from wirebrain.engine.plan import LEAK, STEPWISE_CORNERS, Activation, Listed, Op, Plan, Step
from wirebrain.formats.exporting.interface import steps_of
from wirebrain.formats.exporting.onnx.graph import Frame, Graph

SPARSEST_MATRIX = 16  # with fewer dendrites than one place in this many, they are gathered


def _gaussian(g: Graph, x: str) -> str:
    return g("Exp", g("Neg", g("Mul", x, x)))


def _stepwise(g: Graph, x: str) -> str:
    sums, values = np.array([(0, 0), *STEPWISE_CORNERS]).T
    size, slopes = g("Abs", x), (np.diff(values) / np.diff(sums)).tolist()
    value: Any = 1
    for k in reversed(range(len(slopes))):
        line = g("Add", g("Mul", size, slopes[k]), float(values[k] - slopes[k] * sums[k]))
        value = g("Where", g("Less", size, float(sums[k + 1])), line, value)
    return g("Mul", value, g("Sign", x))


def _to_unit(g: Graph, x: str) -> str:
    return g("Add", g("Mul", x, 0.5), 0.5)


ACTIVATIONS: dict[int, Callable[[Graph, str], str]] = {
    Activation.LINEAR: lambda g, x: x,
    Activation.RELU: lambda g, x: g("Relu", x),
    Activation.LEAKY_RELU: lambda g, x: g("LeakyRelu", x, alpha=LEAK),
    Activation.TANH: lambda g, x: g("Tanh", x),
    Activation.SIGMOID: lambda g, x: g("Sigmoid", x),
    Activation.STEP: lambda g, x: g("Where", g("Greater", x, 0), 1, 0),
    Activation.GAUSSIAN: _gaussian,
    Activation.SINE: lambda g, x: g("Sin", x),
    Activation.SOFTMAX: lambda g, x: g("Softmax", x, axis=1),
    Activation.THRESHOLD: lambda g, x: g("Where", g("Less", x, 0), 0, 1),
    Activation.SIGN: lambda g, x: g("Where", g("Less", x, 0), -1, 1),
    Activation.STEPWISE_SIGMOID: lambda g, x: _to_unit(g, _stepwise(g, x)),
    Activation.STEPWISE_TANH: _stepwise,
    Activation.SYMMETRIC_GAUSSIAN: lambda g, x: g("Sub", g("Mul", _gaussian(g, x), 2), 1),
    Activation.ELLIOT: lambda g, x: _to_unit(g, g("Softsign", x)),
    Activation.SOFTSIGN: lambda g, x: g("Softsign", x),
    Activation.RAMP: lambda g, x: g("Clip", x, 0, 1),
    Activation.HARD_TANH: lambda g, x: g("Clip", x, -1, 1),
    Activation.COSINE: lambda g, x: g("Cos", x),
    Activation.UNIT_SINE: lambda g, x: _to_unit(g, g("Sin", x)),
    Activation.UNIT_COSINE: lambda g, x: _to_unit(g, g("Cos", x)),
}


def add_thought(graph: Graph, plan: Plan, weights: Floats, inputs: str, state: str = "") -> Frame:
    """One thought for each row. The frame that results holds every neuron's value."""
    # The thought before takes the upper half, which is where NumPy finds negative slots.
    frame = Frame(graph, 2 * plan.slots if state else plan.slots)
    frame.write(np.arange(plan.inputs), inputs)
    if state:
        frame.write(plan.remembered - plan.slots, state)
    for step in steps_of(plan):
        targets = np.arange(step.target, step.target + step.targets)
        sources = np.arange(step.source, step.source + step.sources)
        listed = plan.listed[step.first : step.first + step.length]
        if step.op == Op.BIAS:
            if step.weights >= 0:
                frame.set_constants(targets, weights[step.weights :][: step.targets])
        elif step.op == Op.DENSE:
            matrix = weights[step.weights :][: step.sources * step.targets]
            _add_products(graph, frame, sources, targets, matrix.reshape(step.sources, -1))
        elif step.op == Op.LISTED:
            _add_listed(graph, frame, listed, weights)
        elif step.op == Op.PRODUCT:
            _multiply(graph, frame, listed, weights)
        elif step.op in (Op.ACTIVATE, Op.SOFTMAX, Op.ACTIVATE_LISTED):
            if step.op == Op.ACTIVATE_LISTED:
                targets = listed["target"].astype(np.int64)
            frame.write(targets, ACTIVATIONS[step.activation](graph, frame.read(targets)))
        elif step.op in (Op.CONVOLVE, Op.MAX_POOL, Op.MEAN_POOL):
            frame.write(targets, _window(graph, step, frame.read(sources), weights))
        else:
            raise NotImplementedError(f"ONNX has no op {step.op}")
    return frame


def _add_products(
    graph: Graph, frame: Frame, sources: Indices, targets: Indices, matrix: Any
) -> None:
    frame.write(targets, graph("Gemm", frame.read(sources), matrix, frame.addend(targets)))


def _add_listed(graph: Graph, frame: Frame, listed: Listed, weights: Floats) -> None:
    listed = listed[listed["target"].argsort(kind="stable")]
    sources, source_of = np.unique(listed["source"].astype(np.int64), return_inverse=True)
    targets, firsts, target_of, counts = np.unique(
        listed["target"].astype(np.int64), True, True, True
    )
    strengths = weights[listed["weight"]]
    if len(sources) * len(targets) <= SPARSEST_MATRIX * len(listed):
        matrix = np.zeros((len(sources), len(targets)), np.float32)
        matrix[source_of, target_of] = strengths
        _add_products(graph, frame, sources, targets, matrix)
        return
    # Neurons with about as many dendrites share a table, so padding at most doubles the work.
    values, sizes = frame.read(sources), np.ceil(np.log2(counts))
    for size in np.unique(sizes):
        alike = sizes == size
        turns = np.arange(counts[alike].max())
        is_real = turns < counts[alike, None]
        places = firsts[alike, None] + turns * is_real
        products = graph(
            "Mul", graph.columns(values, source_of[places]), strengths[places] * is_real
        )
        sums = graph("ReduceSum", products, np.array([2], np.int64), keepdims=0)
        frame.write(targets[alike], graph("Add", sums, frame.addend(targets[alike])))


def _multiply(graph: Graph, frame: Frame, listed: Listed, weights: Floats) -> None:
    targets, firsts, counts = np.unique(listed["target"].astype(np.int64), True, False, True)
    for count in np.unique(counts):
        alike, product = counts == count, ""
        for turn in range(count):
            each = listed[firsts[alike] + turn]
            term = graph(
                "Mul", frame.read(each["source"].astype(np.int64)), weights[each["weight"]]
            )
            product = graph("Mul", product, term) if product else term
        frame.write(targets[alike], graph("Add", product, frame.addend(targets[alike])))


def _window(graph: Graph, step: Step, source: str, weights: Floats) -> str:
    """Convolution or pooling. ONNX wants the channels first, and a plan has them last."""
    picture = graph.reshape(source, step.height, step.width, step.channels)
    picture = graph("Transpose", picture, perm=[0, 3, 1, 2])
    size, dilations = [step.size_y, step.size_x], [step.dilation_y, step.dilation_x]
    window = {"kernel_shape": size, "strides": [step.stride_y, step.stride_x]}
    if dilations != [1, 1]:
        window["dilations"] = dilations
    if step.op == Op.CONVOLVE:
        shape = *size, step.channels, step.filters
        filters = weights[step.weights :][: np.prod(shape)].reshape(shape).transpose(3, 2, 0, 1)
        biases = [weights[step.bias :][: step.filters]] if step.bias >= 0 else []
        picture = graph(
            "Conv", picture, filters, *biases, pads=[step.padding_y, step.padding_x] * 2, **window
        )
    elif step.op == Op.MEAN_POOL and "dilations" in window:  # which opset 17's pooling lacks
        shares = np.full((step.channels, 1, *size), 1 / np.prod(size), np.float32)
        picture = graph("Conv", picture, shares, group=step.channels, **window)
    else:
        picture = graph("MaxPool" if step.op == Op.MAX_POOL else "AveragePool", picture, **window)
    return graph.reshape(graph("Transpose", picture, perm=[0, 2, 3, 1]), step.targets)
