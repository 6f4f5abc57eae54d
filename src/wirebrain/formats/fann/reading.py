"""The text of a FANN `.net` file as checked arrays. A fault is a ValueError that names it."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Indices
from wirebrain.errors import counted

Doubles = NDArray[np.float64]
MOST_LAYERS = 2000
ACTIVATION_COUNT = 20
SCALING_KEYS = ("mean", "deviation", "new_min", "factor")

# The real number comes last in each bracket, so a comma inside it is a decimal comma.
_WHOLE, _REAL = r"\s*+(\d{1,9})", r"\s*+([^()\s]++)\s*+"
_NEURON = re.compile(rf"\({_WHOLE}\s*+,{_WHOLE}\s*+,{_REAL}\)", re.ASCII)
_CONNECTION = re.compile(rf"\({_WHOLE}(?:\s*+,|\s){_REAL}\)", re.ASCII)


@dataclass(frozen=True)
class Net:
    """Neurons are numbered through all layers, biases included, as FANN does."""

    starts: Indices  # of each layer, and then the number of neurons
    is_shortcut: bool
    activations: Indices
    steepnesses: Doubles
    sources: Indices
    targets: Indices  # in rising order
    weights: Doubles
    scaling: tuple[Doubles, Doubles] | None  # `SCALING_KEYS` by inputs, and by outputs


def read_net(version: str, text: str) -> Net:
    fields = _old_fields(text) if version == "1.1" else _fields(text)

    def field(key: str) -> str:
        if key not in fields:
            raise ValueError(f'it has no line "{key}"')
        return fields[key]

    sizes = _wholes(field("layer_sizes").split(), "layer_sizes")
    if _wholes([field("num_layers")], "num_layers")[0] != len(sizes) or len(sizes) < 2:
        raise ValueError("num_layers must be at least 2, and the number of layer_sizes")
    if len(sizes) > MOST_LAYERS:
        raise ValueError(f"it has {len(sizes):,} layers, and the limit is {MOST_LAYERS:,}")
    kind = fields.get("shortcut_connections") or field("network_type")
    if kind not in ("0", "1"):
        raise ValueError("network_type must be 0 or 1")
    is_shortcut, starts = kind == "1", np.cumsum([0, *sizes])
    inputs, outputs = sizes[0] - 1, sizes[-1] - (not is_shortcut)
    if min(inputs, outputs, *sizes) < 1:
        raise ValueError("a layer has no neurons")

    neurons = _brackets(_NEURON, field("neurons"), starts[-1], "neuron")
    counts, activations = neurons[:, :2].astype(np.int64).T
    connections = _brackets(_CONNECTION, field("connections"), counts.sum(), "connection")
    if counts[: starts[1]].any():
        raise ValueError("an input neuron has connections into it")
    targets, sources = np.repeat(np.arange(len(counts)), counts), connections[:, 0].astype(np.int64)
    if _reals([field("connection_rate")], "connection_rate")[0] >= 1:
        # FANN then ignores the stored sources, and takes neurons in order.
        sources = np.arange(len(targets)) - targets.searchsorted(targets)
        if not is_shortcut:
            sources += starts[starts.searchsorted(targets, "right") - 2]
    for faults, fault in (
        (sources >= targets, "reads a neuron that does not come before it"),
        (activations[targets] >= ACTIVATION_COUNT, "has an activation that FANN does not define"),
        (neurons[targets, 2] < 0, "has a negative steepness"),
    ):
        if faults.any():
            raise ValueError(f"neuron {targets[faults.argmax()]} {fault}")

    def scaling(end: str, count: int) -> Doubles:
        keys = [f"scale_{key}_{end}" for key in SCALING_KEYS]
        rows = [_reals(field(key).split(), key) for key in keys]
        if any(len(row) != count for row in rows) or not rows[-1].all():
            raise ValueError(f"the scaling does not fit its {counted(count, f'{end}put')}")
        return np.array(rows)

    is_scaled = _wholes([fields.get("scale_included", "0")], "scale_included")[0] == 1
    scalings = (scaling("in", inputs), scaling("out", outputs)) if is_scaled else None
    return Net(
        starts,
        is_shortcut,
        activations,
        neurons[:, 2],
        sources,
        targets,
        connections[:, 1],
        scalings,
    )


def _fields(text: str) -> dict[str, str]:
    """Each value by the first word of its key. A long value may run on over several lines."""
    _, *parts = re.split(r"^[ \t]*+(\w++)[^=\n]*+=", text, flags=re.MULTILINE)
    return {key: value.strip() for key, value in zip(parts[::2], parts[1::2], strict=True)}


def _old_fields(text: str) -> dict[str, str]:
    """Format 1.1, which has no keys, in the terms of the later ones."""
    head, bracket, connections = text.partition("(")
    words = head.split()
    if len(words) < 8:
        raise ValueError("its second line must hold 8 numbers")
    layers, _, rate, kind, hidden, output, hidden_steepness, output_steepness, *rest = words
    if max(map(len, words)) > 100:  # some are repeated for every neuron below
        raise ValueError("its counts hold something that is not a number")
    count = _wholes([layers], "the number of layers")[0]
    sizes, inputs = rest[:count], rest[count:]
    first_output = _wholes(sizes[:-1], "the layer sizes").sum()
    styles = f"{hidden}, {hidden_steepness}", f"{output}, {output_steepness}"
    return {
        "num_layers": layers,
        "connection_rate": rate,
        "network_type": kind,
        "layer_sizes": " ".join(sizes),
        "neurons": "".join(
            f"({n}, {styles[int(k >= first_output)]})" for k, n in enumerate(inputs)
        ),
        "connections": bracket + connections,
    }


def _wholes(words: list[str], what: str) -> Indices:
    if not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words):
        raise ValueError(f"{what} must hold whole numbers below a billion")
    return np.array(words, np.int64)


def _reals(words: list[str], what: str) -> Doubles:
    """As FANN's float build reads them: rounded to float32."""
    try:
        numbers = np.array([float(word.replace(",", ".")) for word in words])
    except ValueError:
        raise ValueError(f"{what} holds something that is not a number") from None
    if not (abs(numbers) <= np.finfo(np.float32).max).all():
        raise ValueError(f"{what} holds a number that is not finite")
    return numbers.astype(np.float32).astype(np.float64)


def _brackets(pattern: re.Pattern[str], text: str, count: int, noun: str) -> Doubles:
    """A row of numbers for each bracket, of which there must be `count`."""
    found = pattern.findall(text)
    if not count == len(found) == text.count("("):
        raise ValueError(
            f"it should list {counted(count, noun)}, but has {text.count('('):,}, "
            f"of which {len(found):,} can be read"
        )
    wholes = np.array([row[:-1] for row in found], np.int64).reshape(count, pattern.groups - 1)
    return np.column_stack([wholes, _reals([row[-1] for row in found], f"a {noun}")])
