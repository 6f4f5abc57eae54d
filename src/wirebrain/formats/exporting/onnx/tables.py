"""The table encoder as ONNX nodes: each kind of feature at once, for all columns."""

import math
from typing import Any

import numpy as np

from wirebrain.data.tables import Column
from wirebrain.engine.features import SOFT_LIMIT, Feature
from wirebrain.formats.exporting.interface import GAP_WORDS, about_value
from wirebrain.formats.exporting.onnx.graph import ML_DOMAIN, Frame, Graph
from wirebrain.model.kinds.inputs import ColumnInputs


def add_table(graph: Graph, inputs: ColumnInputs, names: list[str], width: int) -> tuple[str, str]:
    """An input for each column. Returns those side by side, and the brain's inputs."""
    named = zip(names, inputs.columns, strict=True)
    values = graph("Concat", *(_column(graph, name, column) for name, column in named), axis=1)
    frame, features = Frame(graph, width), inputs.features
    for op in np.unique(features["op"]):
        alike = features[features["op"] == op]
        cells = graph.columns(values, alike["column"])
        if op == Feature.NUMBER:
            _add_numbers(graph, frame, alike, cells, inputs)
        elif op == Feature.LOOKUP:
            _add_lookups(graph, frame, alike, cells, inputs)
        elif op == Feature.CYCLE:
            _add_cycles(graph, frame, alike, cells)
        elif op == Feature.BITS:
            _add_bits(graph, frame, alike, cells)
        elif op in (Feature.GAP, Feature.CATEGORY, Feature.EQUALS):
            owners, offsets = _each_input(alike)
            if op == Feature.GAP:
                flags = graph("IsNaN", cells)
            else:
                wanted = offsets.astype(np.float64) if op == Feature.CATEGORY else alike["centre"]
                flags = graph("Equal", graph.columns(cells, owners), wanted)
            levels, scales = graph.cast(flags, np.float32), alike["scale"][owners]
            if op == Feature.CATEGORY and (scales != 1).any():
                levels = graph("Mul", levels, scales.astype(np.float32))
            frame.write(alike["first"][owners] + offsets, levels)
        else:
            raise NotImplementedError(f"ONNX has no feature {op}")
    return values, frame.read(np.arange(width))


def _column(graph: Graph, name: str, column: Column) -> str:
    """(rows, 1) of float64, as a `Dataset` holds them."""
    if column.kind != "category":
        about = f"It is {about_value(column)}"
        cells = graph.reshape(graph.input(name, np.float64, (), f"{about}. NaN is a gap."), 1)
        if column.missing_code is None:
            return cells
        return graph(
            "Where",
            graph("Equal", cells, np.float64(column.missing_code)),
            np.float64("nan"),
            cells,
        )
    about = "A category, spelt as in training. An empty string is a gap."
    codes = dict.fromkeys(GAP_WORDS, math.nan)
    codes |= {word: float(code) for code, word in enumerate(column.categories)}
    found = graph(
        "LabelEncoder",
        graph.input(name, object, (), about),
        domain=ML_DOMAIN,
        keys_strings=list(codes),
        values_floats=list(codes.values()),
        default_float=-1.0,
    )
    return graph.reshape(graph.cast(found, np.float64), 1)


def _each_input(features: Any) -> tuple[Any, Any]:
    """For each input that these features fill: which one does, and its place within that."""
    owners = np.repeat(np.arange(len(features)), features["count"])
    return owners, np.arange(len(owners)) - owners.searchsorted(owners)


def _scaled(graph: Graph, features: Any, cells: str) -> str:
    return graph("Mul", graph("Sub", cells, features["centre"]), features["scale"])


def _gaps_to_zero(graph: Graph, tensor: str) -> str:
    return graph("Where", graph("IsNaN", tensor), 0, tensor)


def _add_numbers(
    graph: Graph, frame: Frame, features: Any, cells: str, inputs: ColumnInputs
) -> None:
    x = _gaps_to_zero(graph, graph.cast(_scaled(graph, features, cells), np.float32))
    x = graph(
        "Min",
        graph("Max", x, features["low"].astype(np.float32)),
        features["high"].astype(np.float32),
    )
    square = graph("Mul", graph("Mul", x, x), SOFT_LIMIT**-2)
    frame.write(features["first"], graph("Div", x, graph("Sqrt", graph("Add", square, 1))))
    owners, offsets = _each_input(features)
    if (is_ramp := offsets > 0).any():
        slots = (features["first"][owners] + offsets)[is_ramp]
        above = graph("Sub", graph.columns(x, owners[is_ramp]), inputs.lows[slots])
        ramps = graph("Clip", graph("Mul", above, inputs.slopes[slots]), 0, 1)
        frame.write(slots, graph("Sub", ramps, 0.5))


def _add_lookups(
    graph: Graph, frame: Frame, features: Any, cells: str, inputs: ColumnInputs
) -> None:
    for number, each in enumerate(features):
        categories, count = int(each["categories"]), int(each["count"])
        table = inputs.table[each["entry"] :][: categories * count].reshape(categories, count)
        code = graph.cast(graph.columns(cells, number), np.float32)
        is_listed = graph("And", graph("GreaterOrEqual", code, 0), graph("Less", code, categories))
        row = graph.cast(graph("Where", is_listed, code, categories), np.int64)
        frame.write(
            each["first"] + np.arange(count), graph("Gather", np.pad(table, ((0, 1), (0, 0))), row)
        )


def _add_bits(graph: Graph, frame: Frame, features: Any, cells: str) -> None:
    owners, offsets = _each_input(features)
    shifted = graph(
        "Mul", graph.columns(cells, owners), 0.5 ** (features["centre"][owners] + offsets)
    )
    low_bits = graph("Mod", shifted, np.float64(2), fmod=1)
    frame.write(
        features["first"][owners] + offsets,
        graph.cast(graph("GreaterOrEqual", low_bits, np.float64(1)), np.float32),
    )


def _add_cycles(graph: Graph, frame: Frame, features: Any, cells: str) -> None:
    turns = graph("Mod", _scaled(graph, features, cells), np.float64(1), fmod=1)
    for offset in (0, 1):  # Runtimes have a sine of float64 more often than a cosine.
        angle = graph("Mul", graph("Add", turns, np.float64(offset / 4)), np.float64(math.tau))
        wave = graph.cast(graph("Sin", angle), np.float32)
        frame.write(features["first"] + offset, _gaps_to_zero(graph, wave))
