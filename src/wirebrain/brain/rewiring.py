"""Removing, growing, grafting and renaming. Each keeps every other weight."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from wirebrain.brain.connecting import End, random_weights
from wirebrain.brain.graph import LoopGuard, is_tangled
from wirebrain.brain.records import (
    Block,
    CaseSet,
    Dense,
    LayerRecord,
    Listed,
    Window,
    dendrite_keys,
)
from wirebrain.brain.wiring import DEEPEST_PATH, Wiring, neuron_names, parents
from wirebrain.engine.arrays import Flags, Floats, Indices
from wirebrain.engine.plan import Activation
from wirebrain.errors import WiringError, counted


class Loose(NamedTuple):
    """A brain's weights taken apart: each layer's biases, and the blocks in order."""

    biases: dict[LayerRecord, Floats]
    blocks: list[tuple[Block, Floats]]


def _take_apart(wiring: Wiring) -> Loose:
    return Loose(
        {layer: wiring.biases_of(layer) for layer in wiring.layers.values()},
        [(block, wiring.weights_of(block)) for block in wiring.blocks],
    )


@contextmanager
def repacking(wiring: Wiring) -> Iterator[Loose]:
    """Take the flat vector apart, and build it again from the pieces as the caller leaves them."""
    wiring.check_idle()
    loose = _take_apart(wiring)
    yield loose
    pieces, at = [np.empty(0, np.float32)], 0
    for layer in wiring.layers.values():
        layer.bias_at, at = at, at + layer.biases
        pieces.append(loose.biases[layer])
    wiring.bias_count, wiring.blocks, at = at, [], 0
    for block, weights in loose.blocks:
        last = wiring.blocks[-1] if wiring.blocks else None
        if isinstance(block, Listed) and isinstance(last, Listed):
            last.keys.extend(block.keys)
        elif block.size or isinstance(block, Window):
            wiring.blocks.append(block)
        block.at, at = at, at + weights.size
        pieces.append(weights.ravel())
    wiring.publish(np.concatenate(pieces))
    wiring.groups = {group for path in wiring.layers for group in parents(path)}
    wiring.neuron_count = sum(layer.size for layer in wiring.layers.values())
    wiring.optimizer = wiring.connector = None
    wiring.layout += 1
    wiring.changed()


def disconnect(wiring: Wiring, source: End, target: End, delay: bool | None) -> None:
    """Remove the dendrites from some neurons to others; with `delay`, only those of that kind."""
    if target.layer.window:
        raise WiringError(f'"{target.layer.path}" cannot do without its window. Remove the layer.')
    with repacking(wiring) as loose:
        removed, ends = 0, (source.layer, target.layer)
        for number, (block, weights) in enumerate(loose.blocks):
            if isinstance(block, Listed):
                dendrites = block.columns(0)
            elif isinstance(block, Window) or not (
                (block.source, block.target) == ends and delay in (None, block.delayed)
            ):
                continue
            elif source.is_layer and target.is_layer:
                loose.blocks[number], removed = (Listed(), weights[:0]), removed + block.size
                continue
            else:
                dendrites = wiring.dense_columns(block, block.target.ids)
            gone = np.isin(dendrites.sources, source.ids) & np.isin(dendrites.targets, target.ids)
            if delay is not None:
                gone &= dendrites.delayed == delay
            loose.blocks[number] = Listed.of(dendrites.keys[~gone]), weights[~gone]
            removed += int(gone.sum())
        if not removed:
            raise WiringError(
                f'No such dendrite leads from "{source.layer.path}" to "{target.layer.path}". '
                "disconnect takes the source first, then the target."
            )


def remove(wiring: Wiring, ids: Indices) -> None:
    """Remove neurons with their dendrites and cases, and any layer that this empties."""
    stays = np.ones(wiring.next_id, bool)
    stays[ids] = False
    for layer in wiring.layers.values():
        kept = stays[layer.ids]
        if kept.any() and not kept.all():
            _check_resizable(layer)
        if kept.any() and layer.window and not stays[layer.window.source.ids].any():
            raise WiringError(
                f'"{layer.path}" reads "{layer.window.source.path}", and must go first.'
            )
    with repacking(wiring) as loose:
        for number, (block, weights) in enumerate(loose.blocks):
            if isinstance(block, Listed):
                dendrites = block.columns(0)
                kept = stays[dendrites.sources] & stays[dendrites.targets]
                loose.blocks[number] = Listed.of(dendrites.keys[kept]), weights[kept]
            elif isinstance(block, Dense):
                rows, columns = stays[block.source.ids], stays[block.target.ids]
                loose.blocks[number] = block, weights.reshape(len(rows), -1)[rows][:, columns]
            elif not stays[block.target.ids[0]]:
                loose.blocks[number] = Listed(), weights[:0]
        for layer in list(wiring.layers.values()):
            kept = stays[layer.ids]
            if not kept.any():
                del wiring.layers[layer.path]
            elif layer.has_bias and not kept.all():
                loose.biases[layer] = loose.biases[layer][kept]
            layer.ids, layer.activations = layer.ids[kept], layer.activations[kept]
            if layer.names:
                layer.names = {name: id_ for name, id_ in layer.names.items() if stays[id_]}
            layer.cases = cases_left(layer, stays, stays)


def cases_left(layer: LayerRecord, neuron_stays: Flags, source_stays: Flags) -> list[CaseSet]:
    """A layer's cases without some of their neurons and sources; the flags are by id."""
    left = []
    for cases in layer.cases:
        neurons, sources = neuron_stays[cases.neurons], source_stays[cases.sources >> 1]
        if neurons.any():
            values, wanted = cases.joined()
            pieces = [(values[:, sources], wanted[:, neurons])]
            left.append(CaseSet(cases.neurons[neurons], cases.sources[sources], pieces))
    return left


def _check_resizable(layer: LayerRecord) -> None:
    if layer.shape:
        raise WiringError(f'"{layer.path}" is a picture, so it cannot gain or lose single neurons.')


def grow(wiring: Wiring, layer: LayerRecord, neurons: int | list[str]) -> Indices:
    """Add neurons to a layer's dense connections: random weights in, and zero weights out."""
    _check_resizable(layer)
    stack = parents(layer.path)[-1:]
    is_gated = any(
        each.multiplies and parents(each.path)[-1:] == stack for each in wiring.layers.values()
    )
    if stack and is_gated and layer.frozen:
        raise WiringError(
            f'"{layer.path}" is wired to its gates neuron by neuron, so it cannot grow. '
            "Make a larger memory."
        )
    count = neurons if isinstance(neurons, int) else len(neurons)
    dense = [block for block in wiring.blocks if isinstance(block, Dense)]
    partners = sum(b.source.size + count for b in dense if b.target is layer)
    partners += sum(b.target.size for b in dense if b.source is layer)
    wiring.check_room(count, count * (partners + 1))
    with repacking(wiring) as loose:
        for number, (block, weights) in enumerate(loose.blocks):
            if isinstance(block, Dense):
                grid = weights.reshape(block.source.size, -1)
                if block.target is layer:
                    more = random_weights(wiring, layer, len(grid), len(grid) * count)
                    grid = np.hstack([grid, more.reshape(len(grid), count)])
                if block.source is layer:
                    grid = np.pad(grid, ((0, count), (0, 0)))
                loose.blocks[number] = block, grid
        ids = wiring.new_ids(count)
        if not isinstance(neurons, int):
            known = layer.names or {str(k): id_ for k, id_ in enumerate(layer.ids.tolist())}
            layer.names = known | dict(zip(neurons, ids.tolist(), strict=True))
        layer.ids = np.append(layer.ids, ids)
        layer.activations = np.pad(layer.activations, (0, count), "edge")
        loose.biases[layer] = np.pad(loose.biases[layer], (0, count * layer.has_bias))
    return ids


def set_activation(wiring: Wiring, layer: LayerRecord, which: slice, kind: Activation) -> None:
    wiring.check_idle()
    before = layer.activations.copy()
    is_softmax = kind == Activation.SOFTMAX
    if layer.role == "input":
        raise WiringError(f'"{layer.path}" is an input layer, and only passes its values on.')
    if len(before[which]) < layer.size and (is_softmax or layer.is_softmax or layer.window):
        raise WiringError(
            "Softmax, convolution and pooling take whole layers. "
            f'Set brain["{layer.path}"].activation.'
        )
    if is_softmax and (layer.window or any(len(c.neurons) < layer.size for c in layer.cases)):
        raise WiringError(
            f'"{layer.path}" cannot be softmax: it has a window, or cases for single neurons.'
        )
    if is_softmax != layer.is_softmax and wiring.connector:
        wiring.connector.forget_paths()
    layer.activations[which] = kind
    wiring.changed()
    if is_softmax and is_tangled(wiring) and not LoopGuard(wiring).is_loop_free:
        layer.activations = before
        wiring.changed()
        raise WiringError(
            f'"{layer.path}" cannot be softmax: its neurons feed each other without a delay.'
        )


def graft(
    wiring: Wiring, donor: Wiring, path: str, feeds: Mapping[LayerRecord, LayerRecord], frozen: bool
) -> None:
    """Copy all of `donor` in under `path`. Its outputs become hidden layers.

    Its input layers become inputs here too, except those that `feeds` replaces by layers of ours.
    """
    for theirs, ours in feeds.items():
        if theirs.size != ours.size or (theirs.shape and theirs.shape != ours.shape):
            raise WiringError(
                f"The grafted brain reads {theirs.shape or counted(theirs.size, 'value')} in "
                f'"{theirs.path}", but "{ours.path}" has {ours.shape or ours.size}.'
            )
    wiring.check_new_path(path)
    room = DEEPEST_PATH - path.count("/") - 1
    if room < 1:
        raise WiringError(f'"{path}" is as deep as a layer. Graft as a "stack" or "cluster/stack".')
    wiring.check_room(donor.neuron_count, len(donor.weights))
    paths = {
        # Names too deep to fit are joined with dots.
        layer: f"{path}/" + layer.path.replace("/", ".", max(0, layer.path.count("/") + 1 - room))
        for layer in donor.layers.values()
        if layer not in feeds
    }
    groups = {group for new_path in paths.values() for group in parents(new_path)}
    if len(set(paths.values()) - groups) < len(paths):
        raise WiringError(f'Two grafted layers would share a name under "{path}". Rename one.')
    theirs_loose, new_id = _take_apart(donor), np.zeros(donor.next_id, np.int64)
    with repacking(wiring) as loose:
        twins = dict(feeds)
        for layer, new_path in paths.items():
            twin = twins[layer] = dataclasses.replace(
                layer,
                path=new_path,
                role="input" if layer.role == "input" else "hidden",
                ids=wiring.new_ids(layer.size),
                activations=layer.activations.copy(),
                frozen=frozen or layer.frozen,
                serial=wiring.next_serial,
            )
            twin.names = layer.names and dict(zip(layer.names, twin.ids.tolist(), strict=True))
            wiring.layers[new_path], loose.biases[twin] = twin, theirs_loose.biases[layer]
            wiring.next_serial += 1
        for layer, twin in twins.items():
            new_id[layer.ids] = twin.ids
        for layer in paths:
            twins[layer].cases = [
                CaseSet(
                    new_id[c.neurons], new_id[c.sources >> 1] * 2 + (c.sources & 1), [c.joined()]
                )
                for c in layer.cases
            ]
        for block, weights in theirs_loose.blocks:
            copy: Block
            if isinstance(block, Listed):
                old = block.columns(0)
                copy = Listed.of(
                    dendrite_keys(new_id[old.sources], new_id[old.targets], old.delayed)
                )
            else:
                copy = dataclasses.replace(
                    block, source=twins[block.source], target=twins[block.target]
                )
                if isinstance(copy, Window):
                    copy.target.window = copy
            loose.blocks.append((copy, weights))


def rename(wiring: Wiring, old: str, new: str) -> None:
    """Move a layer, or every layer of a stack or cluster, to another path."""
    wiring.check_idle()
    layers, groups = wiring.layers, wiring.groups
    moved = {path: new + path[len(old) :] for path in layers if path == old or old in parents(path)}
    wiring.layers = {path: layer for path, layer in layers.items() if path not in moved}
    wiring.groups = {group for path in wiring.layers for group in parents(path)}
    try:
        for path in (new, *moved.values()):
            wiring.check_new_path(path)
    finally:
        wiring.layers, wiring.groups = layers, groups
    for path, layer in layers.items():
        layer.path = moved.get(path, path)
    wiring.layers = {layer.path: layer for layer in layers.values()}
    wiring.groups = {group for path in wiring.layers for group in parents(path)}
    wiring.changed()


def rename_neuron(wiring: Wiring, layer: LayerRecord, index: int, name: str) -> None:
    """The others of a layer without names are then named by their positions."""
    wiring.check_idle()
    if layer.shape:
        raise WiringError(f'The neurons of the picture "{layer.path}" go by position alone.')
    names = list(layer.names or map(str, range(layer.size)))
    names[index] = name
    layer.names = dict(zip(neuron_names(names), layer.ids.tolist(), strict=True))
    wiring.changed()
