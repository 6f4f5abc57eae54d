"""A brain as plain data: a description fit for JSON, and named arrays.

Neurons are numbered through all layers in the order declared. `restore` trusts nothing, and builds
the brain through the same checks as any other caller.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.brain import checks
from wirebrain.brain.graph import LoopGuard, is_tangled
from wirebrain.brain.learn.settings import USUAL_RATES
from wirebrain.brain.records import (
    ROLES,
    CaseSet,
    Dense,
    LayerRecord,
    Listed,
    OptimizerState,
    Window,
    dendrite_keys,
    source_keys,
)
from wirebrain.brain.rewiring import repacking
from wirebrain.brain.windows import add_window, geometry_of
from wirebrain.brain.wiring import Wiring
from wirebrain.engine.arrays import Indices
from wirebrain.engine.plan import Activation
from wirebrain.errors import WiringError

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain

Description = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def describe(brain: "Brain") -> tuple[Description, Arrays]:
    with brain._wiring.steady:
        return _describe(brain._wiring, brain.notes)


def _describe(wiring: Wiring, notes: str) -> tuple[Description, Arrays]:
    layers = list(wiring.layers.values())
    numbers = np.zeros(wiring.next_id, np.int32)
    ids = np.concatenate([np.empty(0, np.int64), *(layer.ids for layer in layers)])
    numbers[ids] = np.arange(len(ids))
    arrays: Arrays = {"weights": wiring.weights}

    connections: list[Description] = []
    for number, block in enumerate(wiring.blocks):
        if isinstance(block, Listed):
            listed = block.columns(0)
            columns = numbers[listed.sources], numbers[listed.targets], listed.delayed
            arrays[f"connection.{number}"] = np.stack(columns, axis=1)
            connections.append({"kind": "listed"})
            continue
        entry: Description = {
            "kind": block.kind,
            "source": block.source.path,
            "target": block.target.path,
        }
        if isinstance(block, Dense):
            entry["delayed"] = block.delayed
        else:
            entry |= block.geometry.described()
        connections.append(entry)

    cases = [(layer, each) for layer in layers for each in layer.cases]
    for number, (layer, each) in enumerate(cases):
        arrays[f"cases.{number}.neurons"] = layer.ids.searchsorted(each.neurons).astype(np.int32)
        sources = numbers[each.sources >> 1], each.sources & 1
        arrays[f"cases.{number}.sources"] = np.stack(sources, axis=1).astype(np.int32)
        arrays[f"cases.{number}.values"], arrays[f"cases.{number}.wanted"] = each.joined()

    description = {
        "timing": wiring.timing,
        "seed": wiring.seed,
        "notes": notes,
        "layers": [_describe_layer(layer) for layer in layers],
        "connections": connections,
        "cases": [layer.path for layer, _ in cases],
        "random": wiring.random.bit_generator.state,
        "epochs_trained": wiring.epochs_trained,
    }
    if optimizer := wiring.optimizer:
        description["optimizer"] = {"name": optimizer.name, "updates": optimizer.updates}
        arrays["optimizer.first"], arrays["optimizer.second"] = optimizer.first, optimizer.second
    return description, arrays


def _describe_layer(layer: LayerRecord) -> Description:
    kinds = layer.activations
    names = [
        Activation(kind).name.lower()
        for kind in (kinds[:1] if (kinds == kinds[0]).all() else kinds)
    ]
    return {
        "path": layer.path,
        "role": layer.role,
        "neurons": list(layer.names) if layer.names else layer.size,
        "shape": layer.shape and list(layer.shape),
        "activation": names[0] if len(names) == 1 else names,
        "bias": layer.has_bias,
        "threshold": layer.threshold,
        "frozen": layer.frozen,
    } | ({"multiplies": True} if layer.multiplies else {})


def fits_first_format(brain: "Brain") -> bool:
    """Whether 0.1.0 would read it right, knowing no product neurons and only square windows."""
    windows = [b.geometry.described() for b in brain._wiring.blocks if isinstance(b, Window)]
    are_plain = all(len(w) <= 3 and all(type(n) is int for n in w.values()) for w in windows)
    return are_plain and not any(layer.multiplies for layer in brain.layers)


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise WiringError(problem)


def restore(description: Description, arrays: Arrays) -> "Brain":
    """The brain that was described. Nonsense may raise Python's own lookup or type errors."""
    from wirebrain.brain.brain import Brain

    brain = Brain(description["timing"], description["seed"], notes=description["notes"])
    wiring = brain._wiring
    weights = checks.finite(arrays["weights"], "weights")
    windows = {
        e["target"]: e for e in description["connections"] if e["kind"] not in ("dense", "listed")
    }
    for entry in description["layers"]:
        _restore_layer(brain, entry, windows.get(entry["path"]), len(weights))
        _require(len(wiring.weights) <= len(weights), "There are too few weights.")

    with repacking(wiring) as loose:
        loose.blocks.clear()
        for number, entry in enumerate(description["connections"]):
            block: Any
            if entry["kind"] == "listed":
                sources, targets, delayed = _neuron_rows(wiring, arrays[f"connection.{number}"], 3)
                block = Listed.of(dendrite_keys(sources, targets, delayed.astype(bool)))
            elif entry["kind"] == "dense":
                ends = wiring.layers[entry["source"]], wiring.layers[entry["target"]]
                block = Dense(*ends, checks.flag(entry["delayed"], "delayed"))
            else:
                block = wiring.layers[entry["target"]].window
                _require(windows[entry["target"]] is entry, "A layer has two windows.")
            loose.blocks.append((block, np.broadcast_to(np.float32(0), block.size)))
        count = wiring.bias_count + sum(block.size for block, _ in loose.blocks)
        _require(
            weights.shape == (count,), f"The wiring needs {count:,} weights, not {weights.size:,}."
        )
    wiring.publish(weights.copy())
    _check_connections(wiring)

    for number, path in enumerate(description["cases"]):
        _restore_cases(wiring, wiring.layers[path], arrays, f"cases.{number}")
    wiring.random.bit_generator.state = description["random"]
    wiring.epochs_trained = checks.whole(description["epochs_trained"], "epochs_trained", 0, 2**40)
    if "optimizer" in description:
        entry = description["optimizer"]
        first, second = (
            checks.finite(arrays[f"optimizer.{n}"], n).copy() for n in ("first", "second")
        )
        _require(
            first.shape == second.shape == weights.shape,
            "The optimiser's state has the wrong size.",
        )
        name = checks.choice(entry["name"], "optimizer", USUAL_RATES)
        wiring.optimizer = OptimizerState(
            name, first, second, checks.whole(entry["updates"], "updates", 0, 2**60)
        )
    return brain


def _restore_layer(
    brain: "Brain", entry: Description, window: Description | None, most_weights: int
) -> None:
    role, kinds = checks.choice(entry["role"], "role", ROLES), entry["activation"]
    first_kind = kinds if isinstance(kinds, str) else kinds[0]
    if window is None:
        if entry["bias"] and isinstance(entry["neurons"], int):
            _require(entry["neurons"] <= most_weights, "There are too few weights.")
        layer = brain._add_layer(
            role, entry["path"], entry["neurons"], first_kind, entry["bias"], entry["shape"]
        )
    else:
        kind = checks.choice(window["kind"], "kind of connection", ("convolution", "max", "mean"))
        is_convolution = kind == "convolution"
        padding = window["padding"] if is_convolution else 0
        geometry = geometry_of(window["size"], window["stride"], padding, window.get("dilation", 1))
        source = brain._wiring.layers[window["source"]]
        filters = checks.whole(entry["shape"][2], "filters") if is_convolution else None
        if filters and source.shape:
            count = geometry.taps * source.shape[2] * filters
            _require(count <= most_weights, "There are too few weights.")
        record = add_window(
            brain._wiring,
            entry["path"],
            kind,
            source,
            filters=filters,
            geometry=geometry,
            activation=checks.activation_named(kinds),
            has_bias=is_convolution and checks.flag(entry["bias"], "bias"),
            weights=0,
        )
        layer = brain._layer(record)
    if not isinstance(kinds, str):
        codes = [checks.activation_named(kind) for kind in kinds]
        _require(
            len(codes) == len(layer) and Activation.SOFTMAX not in codes, "Activations do not fit."
        )
        layer._record.activations[:] = codes
    _require(
        role != "input" or not (layer.has_bias or layer.activation != "linear"),
        "An input computes.",
    )
    layer.threshold, layer.frozen = entry["threshold"], entry["frozen"]
    if "multiplies" in entry:
        layer.multiplies = entry["multiplies"]


def _neuron_rows(wiring: Wiring, table: NDArray[Any], width: int) -> list[Indices]:
    """The columns of a table of neurons' numbers whose last column is a delay."""
    _require(
        table.ndim == 2 and table.shape[1] == width, "A list of dendrites has the wrong shape."
    )
    sizes = [wiring.next_id] * (width - 1) + [2]
    return [
        checks.indices(column, "A list of dendrites", n, "the brain")
        for column, n in zip(table.T, sizes, strict=True)
    ]


def _check_connections(wiring: Wiring) -> None:
    slots, listed = wiring.slots(), wiring.listed()
    number = {layer: k for k, layer in enumerate(slots.layers)}
    dense = [block for block in wiring.blocks if isinstance(block, Dense)]
    between = [(number[block.source], number[block.target], block.delayed) for block in dense]
    sources, targets, delayed = np.array(between, np.int64).reshape(-1, 3).T
    owners = slots.layer_by_id[listed.sources], slots.layer_by_id[listed.targets]
    links = np.append(
        dendrite_keys(sources, targets, delayed), np.unique(dendrite_keys(*owners, listed.delayed))
    )
    _require(
        all(len(np.unique(keys)) == len(keys) for keys in (links, listed.keys)),
        "A dendrite is doubled.",
    )
    closed = np.array(
        [layer.role == "input" or layer.window is not None for layer in slots.layers], bool
    )
    _require(
        not closed[np.append(targets, owners[1])].any(),
        "A dendrite leads into an input or a window.",
    )
    _require(
        not is_tangled(wiring) or LoopGuard(wiring).is_loop_free, "Undelayed dendrites form a loop."
    )


def _restore_cases(wiring: Wiring, layer: LayerRecord, arrays: Arrays, name: str) -> None:
    neurons = layer.ids[checks.indices(arrays[f"{name}.neurons"], "A case", layer.size, layer.path)]
    sources, delayed = _neuron_rows(wiring, arrays[f"{name}.sources"], 2)
    keys = source_keys(sources, delayed.astype(bool))
    values, wanted = (
        checks.finite(arrays[f"{name}.{part}"], part).copy() for part in ("values", "wanted")
    )
    fits = (
        values.ndim == 2
        and values.shape[1] == len(keys)
        and wanted.shape == (len(values), len(neurons))
    )
    distinct = len(neurons) and all(len(np.unique(each)) == len(each) for each in (neurons, keys))
    _require(
        fits and distinct and layer.role != "input" and not (layer.window or layer.multiplies),
        "Cases do not fit their layer.",
    )
    layer.cases.append(CaseSet(neurons, keys, [(values, wanted)]))
