"""The two ends of the graph: what a model takes, and what it answers."""

import json
from typing import assert_never

import numpy as np

from wirebrain.engine.arrays import Floats
from wirebrain.engine.plan import Plan
from wirebrain.formats.exporting.interface import onnx_input_names, plan_and_weights
from wirebrain.formats.exporting.onnx.brains import add_thought
from wirebrain.formats.exporting.onnx.graph import Graph
from wirebrain.formats.exporting.onnx.photographs import add_features, tempered
from wirebrain.formats.exporting.onnx.recordings import add_series
from wirebrain.formats.exporting.onnx.tables import add_table
from wirebrain.model.heads import ClassHead, NumberHead
from wirebrain.model.heads.number import LARGEST_POWER
from wirebrain.model.kinds import Encoder
from wirebrain.model.kinds.inputs import (
    ColumnInputs,
    NumberInputs,
    PhotographInputs,
    PixelInputs,
    SeriesInputs,
)
from wirebrain.model.model import Model


def graph_of(model: Model) -> Graph:
    plan, weights = plan_and_weights(model)
    if model.is_bare:
        return _bare_graph(plan, weights)
    encoder = model.encoder
    graph = Graph(onnx_input_names(encoder))
    graph.note("inputs", "In Python, wirebrain.formats.exporting.onnx_inputs makes them.")
    values, inputs = _add_inputs(graph, encoder)
    frame = add_thought(graph, plan, weights, inputs)
    has_ink = ""
    if isinstance(encoder.inputs, PixelInputs) and encoder.inputs.are_ink:
        has_ink = graph("Greater", graph("ReduceMax", inputs, axes=[1]), 0)
    slots = np.arange(plan.slots - plan.outputs, plan.slots)
    for target, span, suffix in zip(encoder.targets, encoder.spans, encoder.suffixes, strict=True):
        outputs = frame.read(slots[span])
        if isinstance(encoder.inputs, PhotographInputs):
            outputs = tempered(graph, encoder.inputs.familiarity, values, outputs, target.width)
        if isinstance(target, ClassHead):
            _add_choice(graph, outputs, target.classes, suffix, has_ink)
        elif isinstance(target, NumberHead):
            number = _number(graph, target, outputs, values)
            graph.output(f"prediction{suffix}", number, np.float64, (), "In the data's units.")
        else:
            raise NotImplementedError(f"ONNX has no {type(target).__name__}")
    return graph


def _bare_graph(plan: Plan, weights: Floats) -> Graph:
    graph, state, remembered = Graph(), "", [len(plan.remembered)]
    inputs = graph.input("inputs", np.float32, [plan.inputs], "The input layers, joined in order.")
    if len(plan.remembered):
        about = "Zeros at rest, and after that the next_state of the thought before."
        state = graph.input("state", np.float32, remembered, about)
    frame = add_thought(graph, plan, weights, inputs, state)
    outputs = frame.read(np.arange(plan.slots - plan.outputs, plan.slots))
    about = "The output layers, joined in order."
    graph.output("outputs", outputs, np.float32, [plan.outputs], about)
    if state:
        about = "The values that delayed dendrites will read."
        graph.output("next_state", frame.read(plan.remembered), np.float32, remembered, about)
    return graph


def _add_inputs(graph: Graph, encoder: Encoder) -> tuple[str, str]:
    """The rows as the encoder reads them, and the brain's inputs."""
    names, inputs = onnx_input_names(encoder), encoder.inputs
    match inputs:
        case ColumnInputs():
            return add_table(graph, inputs, names, encoder.width)
        case PixelInputs():
            pixels = graph.input(
                names[0], np.uint8, inputs.shape, f"Each row holds {inputs.about}."
            )
            levels = graph.reshape(graph.cast(pixels, np.float32), encoder.width)
            return pixels, graph("Mul", graph("Sub", levels, inputs.ground), inputs.gain)
        case PhotographInputs():
            pixels = graph.input(
                names[0], np.uint8, inputs.shape, f"Each row holds {inputs.about}."
            )
            features = add_features(graph, inputs.network, pixels)
            return features, graph("Mul", graph("Sub", features, inputs.centre), inputs.scale)
        case SeriesInputs():
            about = f"Raw readings of {json.dumps(inputs.channels)}, with NaN for a gap."
            samples = graph.input(names[0], np.float32, ["steps", len(inputs.channels)], about)
            return samples, add_series(graph, inputs, samples)
        case NumberInputs():
            values = graph.input(names[0], np.float64, [encoder.width], "In the data's units.")
            scaled = graph("Mul", graph("Sub", values, inputs.centres), inputs.scales)
            return values, graph.cast(scaled, np.float32)
    assert_never(inputs)


def _number(graph: Graph, head: NumberHead, outputs: str, values: str) -> str:
    def apply(op: str, tensor: str, constant: float) -> str:
        return graph(op, tensor, np.float64(constant))

    z = graph.reshape(graph.cast(outputs, np.float64))
    z = apply("Add", apply("Mul", z, head.scale), head.centre)
    for line in head.trend:
        cells = graph.columns(values, line.column)
        u = apply("Min", apply("Max", cells, line.low), line.high)
        rise = apply(
            "Mul", apply("Sub", graph("Log", u) if line.is_log else u, line.centre), line.slope
        )
        z = graph("Add", z, graph("Where", graph("IsNaN", cells), np.float64(0), rise))
    if head.log_floor:
        return apply("Mul", graph("Exp", apply("Min", z, LARGEST_POWER)), head.gain)
    return apply("Max", z, 0) if head.never_negative else z


def _add_choice(
    graph: Graph, probabilities: str, classes: tuple[str, ...], suffix: str, has_ink: str
) -> None:
    choice, labels = graph("ArgMax", probabilities, axis=1, keepdims=0), list(classes)
    if has_ink:  # A blank drawing is "none of these".
        choice = graph("Where", graph.reshape(has_ink), choice, np.int64(len(labels)))
        probabilities = graph("Where", has_ink, probabilities, 0)
        labels.append("")
    label = graph("Gather", np.array(labels, object), choice)
    graph.output(f"prediction{suffix}", label, object, (), "The likeliest class.")
    about = f'In the order of "classes{suffix}" in the metadata.'
    graph.output(f"probabilities{suffix}", probabilities, np.float32, [len(classes)], about)
    graph.note(f"classes{suffix}", json.dumps(classes))
