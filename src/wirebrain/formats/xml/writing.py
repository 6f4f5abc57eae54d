"""Writing a model as XML that a person can read, and that loads to the same bits."""

import json
from collections import deque
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from wirebrain.brain import Brain, Connection, Layer
from wirebrain.brain.learn.teaching import Cases
from wirebrain.brain.schema import fits_first_format
from wirebrain.brain.wiring import parents
from wirebrain.errors import FileError
from wirebrain.formats.xml import spelling
from wirebrain.formats.xml.spelling import (
    MOST_BYTES,
    MOST_ELEMENTS,
    MOST_LAYERS,
    escape,
    spell_numbers,
)
from wirebrain.model.kinds.inputs import PhotographInputs
from wirebrain.model.model import Model

_INDENT = "  "
_MOST_IN_ATTRIBUTE = 16  # numbers
_BYTES_PER_WEIGHT = 12


def to_xml(model: Model) -> bytes:
    brain = model.brain
    _check_limits(
        _BYTES_PER_WEIGHT * len(brain.weights) <= MOST_BYTES and len(brain.layers) <= MOST_LAYERS
    )
    if not model.is_bare and isinstance(model.encoder.inputs, PhotographInputs):
        from wirebrain.formats.exporting.interface import no_room_for_network

        raise no_room_for_network("XML")
    extras, arrays = model.describe_extras()
    root = _add(
        None,
        "brain",
        version=spelling.VERSION if extras or not fits_first_format(brain) else 1,
        timing=brain.timing,
        seed=brain.seed,
    )
    if brain.notes:
        _add(root, "notes").text = spelling.escape_notes(brain.notes)
    _add_wiring(root, brain)
    _add_extras(root, extras, arrays)
    ElementTree.indent(root, _INDENT)
    _indent_text(root, 0)
    content = f'<?xml version="1.0"?>\n{ElementTree.tostring(root, "unicode")}\n'.encode()
    _check_limits(len(content) <= MOST_BYTES and sum(1 for _ in root.iter()) <= MOST_ELEMENTS)
    return content


def _check_limits(fits: bool) -> None:
    if not fits:
        raise FileError(
            f"This is too large for XML, which holds {MOST_BYTES >> 20} MB, {MOST_ELEMENTS:,} "
            f"elements and {MOST_LAYERS:,} layers. Save it as .brain."
        )


def _add(parent: Element | None, tag: str, **attributes: object) -> Element:
    """A new element. Attributes that are None are left out, and `from_` is written "from"."""
    spelt = {
        name.rstrip("_"): str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in attributes.items()
        if value is not None
    }
    return Element(tag, spelt) if parent is None else ElementTree.SubElement(parent, tag, spelt)


def _indent_text(element: Element, depth: int) -> None:
    for child in element:
        _indent_text(child, depth + 1)
    if element.text and not len(element):
        margin = "\n" + _INDENT * depth
        lines = (margin + _INDENT + line if line else "\n" for line in element.text.split("\n"))
        element.text = "".join(lines) + margin


def _line(values: NDArray[Any]) -> str:
    return " ".join(spell_numbers(values))


def _lines(values: NDArray[Any], width: int) -> str:
    """Rows of `width` numbers, in aligned columns if they are few enough to be read."""
    words, width = spell_numbers(values), max(width, 1)
    if words and width <= _MOST_IN_ATTRIBUTE:
        widest = max(map(len, words))
        words = [word.rjust(widest) for word in words]
    return "\n".join(" ".join(words[at : at + width]) for at in range(0, len(words), width))


def _reference(path: str) -> str:
    return escape(path, r"\[")


def _add_wiring(root: Element, brain: Brain) -> None:
    """Layers in the order declared and connections in the order made: that of `weights`."""
    connections = deque(brain.connections)
    groups: dict[str, Element] = {}
    clusters = {parents(each.path)[0] for each in brain.layers if each.path.count("/") == 2}
    keys = {
        layer.path: [escape(name) for name in names]
        for layer in brain.layers
        if (names := layer.names)
    }
    for layer in brain.layers:
        while layer.kind != "plain" and connections[0].target != layer:
            _add_connection(root, connections.popleft(), keys)
        parent = root
        for path in parents(layer.path):
            # A group that was interrupted is opened a second time, which keeps the order.
            if not len(parent) or parent[-1] is not groups.get(path):
                tag = "cluster" if path in clusters else "stack"
                groups[path] = _add(parent, tag, name=escape(path.rpartition("/")[2]))
            parent = groups[path]
        if layer.kind == "plain":
            element = _add_layer(parent, layer)
        else:
            element = _add_window(parent, layer, connections.popleft(), brain)
        if layer.threshold != 0.5:
            element.set("threshold", repr(layer.threshold))
        if layer.frozen:
            element.set("frozen", "true")
    for connection in connections:
        _add_connection(root, connection, keys)


def _short_name(layer: Layer) -> str:
    return escape(layer.path.rpartition("/")[2])


def _add_layer(parent: Element, layer: Layer) -> Element:
    names, computes, is_mixed = layer.names, layer.role != "input", layer.activation == "mixed"
    element = _add(
        parent,
        "layer",
        name=_short_name(layer),
        role=layer.role,
        size=None if names or layer.shape else len(layer),
        shape=layer.shape and " ".join(map(str, layer.shape)),
        activation=layer.activation if computes and not is_mixed else None,
        bias=layer.has_bias if computes else None,
        multiplies=layer.multiplies or None,
    )
    cases = layer.cases
    cases_are_own = bool(cases) and all(len(each.neurons) == 1 for each in cases)
    neurons = []
    if names or is_mixed or cases_are_own:
        biases = spell_numbers(layer.biases)
        neurons = [
            _add(
                element,
                "neuron",
                name=escape(names[index]) if names else None,
                activation=layer[index].activation if is_mixed else None,
                bias=biases[index] if biases else None,
            )
            for index in range(len(layer))
        ]
    else:
        _add_biases(element, layer)
    width = _case_width(layer) if cases else 0
    for each in cases:
        if cases_are_own:
            _add_cases(neurons[each.neurons[0]], each, None, width)
        else:
            is_whole = np.array_equal(each.neurons, np.arange(len(layer)))
            _add_cases(element, each, None if is_whole else _line(each.neurons), width)
    return element


def _add_biases(element: Element, layer: Layer) -> None:
    if layer.biases.view(np.uint32).any():
        _add(element, "biases").text = _lines(layer.biases, 8)


def _case_width(layer: Layer) -> int:
    """How many values go on a line: a case that is a picture is written to look like it."""
    shape = sources[0][0].layer.shape if (sources := layer.sources) else None
    return shape[1] * shape[2] if shape else _MOST_IN_ATTRIBUTE


def _add_cases(parent: Element, cases: Cases, positions: str | None, width: int) -> None:
    for values, wanted in zip(cases.values, cases.wanted, strict=True):
        short = _line(values) if len(values) <= _MOST_IN_ATTRIBUTE else None
        case = _add(parent, "case", values=short, wanted=_line(wanted), positions=positions)
        if short is None:
            case.text = _lines(values, width)


def _add_window(parent: Element, layer: Layer, window: Connection, brain: Brain) -> Element:
    source = window.source.path
    is_shadowed = any(f"{group}/{source}" in brain for group in parents(layer.path))
    geometry = {name: " ".join(map(str, np.ravel(value))) for name, value in window.window.items()}
    padding = geometry.pop("padding")
    shared = {
        "name": _short_name(layer),
        "from_": escape(f"/{source}" if is_shadowed else source),
        **geometry,
        "activation": layer.activation,
    }
    if layer.kind != "convolution":
        return _add(parent, "pooling", **shared, kind=layer.kind)
    filters = window.weights.shape[-1]
    element = _add(
        parent, "convolution", **shared, filters=filters, padding=padding, bias=layer.has_bias
    )
    _add(element, "weights").text = _lines(window.weights, filters)
    _add_biases(element, layer)
    return element


def _add_connection(root: Element, connection: Connection, keys: dict[str, list[str]]) -> None:
    source, target, weights = connection.source.path, connection.target.path, connection.weights
    if connection.kind == "dense":
        bits = weights.view(np.uint32)
        same = _line(weights[0, :1]) if bits.min() == bits.max() else None
        ends = {"from_": _reference(source), "to": _reference(target)}
        element = _add(root, "connect", **ends, weights=same, delay=bool(connection.delayed))
        if same is None:
            element.text = _lines(weights, weights.shape[1])
        return
    sources, targets = (
        [f"{written}[{keys[path][k] if path in keys else k}]" for k in positions.tolist()]
        for path, positions in zip((source, target), connection.pairs, strict=True)
        for written in [_reference(path)]
    )
    rows = zip(sources, targets, spell_numbers(weights), connection.delayed.tolist(), strict=True)
    for start, end, weight, delayed in rows:
        _add(root, "dendrite", from_=start, to=end, weight=weight, delay=delayed)


def _add_extras(root: Element, description: dict[str, Any], arrays: dict[str, Any]) -> None:
    if not description and not arrays:
        return
    model = _add(root, "model")
    _add(model, "description").text = spelling.escape_json(_json(description))
    for name, array in arrays.items():
        shape = " ".join(map(str, array.shape))
        element = _add(model, "array", name=escape(name), type=array.dtype.name, shape=shape)
        element.text = _lines(array, array[:1].size)


def _json(value: Any) -> str:
    """Indented JSON in which a plain list stays on one line."""
    if isinstance(value, dict) and value:
        ends, items = "{}", [f"{_json(str(key))}: {_json(each)}" for key, each in value.items()]
    elif isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        ends, items = "[]", [_json(each) for each in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inside = ",\n".join(items).replace("\n", "\n" + _INDENT)
    return f"{ends[0]}\n{_INDENT}{inside}\n{ends[1]}"
