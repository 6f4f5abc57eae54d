"""The pretrained network in ONNX, from pixels to features, and the familiarity of those."""

import numpy as np

from wirebrain.data.pretrained import Network, dinov2
from wirebrain.data.pretrained.dinov2 import BLOCKS, GRID, PATCH, TOKENS, WIDTH
from wirebrain.data.pretrained.network import EARLIER, PARTS
from wirebrain.engine.transformer import EPSILON, HEAD_WIDTH, Dense
from wirebrain.formats.exporting.onnx.graph import Graph, element_type
from wirebrain.model.kinds.familiarity import LEAST, STRANGE, Familiarity


def _part(graph: Graph, tensor: str, start: int, stop: int, axis: int) -> str:
    return graph("Slice", tensor, *(np.array([each], np.int64) for each in (start, stop, axis)))


def _dense(graph: Graph, inputs: str, layer: Dense) -> str:
    """The weights are stored in 8 bits, and a run time widens them once, as it loads the file."""
    weights = graph("Mul", graph("Cast", layer.weights, to=element_type(np.float32)), layer.scales)
    return graph(
        "Add", graph("MatMul", inputs, graph("Mul", weights, layer.gains[:, None])), layer.biases
    )


def _normalised(graph: Graph, tensor: str) -> str:
    return graph("LayerNormalization", tensor, np.ones(WIDTH, np.float32), epsilon=EPSILON)


def _attention(graph: Graph, joined: str) -> str:
    def heads(number: int, order: list[int]) -> str:
        own = _part(graph, joined, number * WIDTH, (number + 1) * WIDTH, 2)
        return graph(
            "Transpose", graph.reshape(own, TOKENS, WIDTH // HEAD_WIDTH, HEAD_WIDTH), perm=order
        )

    shares = graph(
        "Softmax", graph("MatMul", heads(0, [0, 2, 1, 3]), heads(1, [0, 2, 3, 1])), axis=-1
    )
    mixed = graph("Transpose", graph("MatMul", shares, heads(2, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
    return graph.reshape(mixed, TOKENS, WIDTH)


def _gelu(graph: Graph, x: str) -> str:
    return graph(
        "Mul", graph("Mul", x, graph("Add", graph("Erf", graph("Div", x, 2**0.5)), 1)), 0.5
    )


def add_features(graph: Graph, network: Network, pixels: str) -> str:
    graph.note("pretrained", dinov2.CREDIT)
    levels = graph(
        "Div", graph("Sub", graph.cast(pixels, np.float32), dinov2.MEANS), dinov2.DEVIATIONS
    )
    patches = graph(
        "Transpose", graph.reshape(levels, GRID, PATCH, GRID, 3 * PATCH), perm=[0, 1, 3, 2, 4]
    )
    stream = graph(
        "MatMul", graph.reshape(patches, GRID**2, 3 * PATCH**2), network.arrays["patches"]
    )
    stream = graph(
        "Add",
        graph("Pad", stream, np.array([0, 1, 0, 0, 0, 0], np.int64)),
        network.arrays["positions"],
    )
    for block in range(BLOCKS):
        joined = _dense(graph, _normalised(graph, stream), network.dense("attention_in", block))
        stream = graph(
            "Add",
            stream,
            _dense(graph, _attention(graph, joined), network.dense("attention_out", block)),
        )
        hidden = _gelu(
            graph, _dense(graph, _normalised(graph, stream), network.dense("expand", block))
        )
        stream = graph("Add", stream, _dense(graph, hidden, network.dense("contract", block)))
        if block + 1 == EARLIER:
            earlier = _part(graph, stream, 0, 1, 1)
    stream = graph("Concat", stream, earlier, axis=1)
    tokens = graph("LayerNormalization", stream, *network.arrays["final"], epsilon=EPSILON)

    def scaled_mean(start: int, stop: int, length: float) -> str:
        mean = graph("ReduceMean", _part(graph, tokens, start, stop, 1), axes=[1], keepdims=0)
        return graph("Mul", mean, graph("Div", length, graph("ReduceL2", mean, axes=[1])))

    return graph("Concat", *(scaled_mean(*each) for each in PARTS), axis=1)


def tempered(
    graph: Graph, familiarity: Familiarity, features: str, probabilities: str, classes: int
) -> str:
    products = graph("MatMul", _part(graph, features, 0, WIDTH, 1), familiarity.probes)
    share = graph("Div", graph("Sub", graph("ReduceMax", products, axes=[1]), STRANGE), 1 - STRANGE)
    return graph(
        "Add",
        graph("Mul", graph("Sub", probabilities, 1 / classes), graph("Clip", share, LEAST, 1)),
        1 / classes,
    )
