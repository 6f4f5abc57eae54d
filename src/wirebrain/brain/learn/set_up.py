"""What back-propagation needs to know of a wiring: who learns, who drops out, and at what pace."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wirebrain.brain.graph import reaches_outputs
from wirebrain.brain.learn.examples import Examples, Feed
from wirebrain.brain.learn.passes import Passes
from wirebrain.brain.learn.settings import (
    LayerSettings,
    Settings,
)
from wirebrain.brain.lowering import run_bounds, training_plan_of
from wirebrain.brain.records import LayerRecord, Listed
from wirebrain.brain.thinking import MOST_LANES
from wirebrain.brain.wiring import Wiring, neuron_label
from wirebrain.engine.arrays import Floats
from wirebrain.engine.optimizers import STRETCH
from wirebrain.engine.plan import FLAT, Activation, Steps
from wirebrain.engine.threads import usable_cores
from wirebrain.errors import NotFoundError, OptionError, WiringError, suggestion

MOST_KEPT_FLOATS = 2**20
_PLAIN = LayerSettings()


def learners_of(wiring: Wiring) -> set[LayerRecord]:
    """The layers that training changes. Refuses if a step keeps one of them from the loss."""
    layers = {
        layer for layer in wiring.layers.values() if layer.role != "input" and not layer.frozen
    }
    blocked, weighted = np.zeros((2, wiring.next_id), bool)
    for layer in wiring.layers.values():
        blocked[layer.ids] = np.isin(layer.activations, list(FLAT))
    if not blocked.any():
        return layers
    weighted[wiring.listed().targets] = True
    for layer in wiring.layers.values():
        weighted[layer.ids] |= layer.has_bias or any(b.size for b in wiring.blocks_into(layer))
        weighted[layer.ids] &= layer in layers
    stuck = np.flatnonzero(weighted & reaches_outputs(wiring) & ~reaches_outputs(wiring, blocked))
    if len(stuck):
        raise WiringError(
            f"The weights of {neuron_label(wiring.layer_of(stuck[0]), stuck[0])} reach the outputs "
            "only through a step, which has no slope to train along. Use tanh or sigmoid there, "
            "freeze that layer, or teach it with cases."
        )
    return layers


def _dropout(wiring: Wiring, settings: Settings) -> dict[LayerRecord, float]:
    for path in settings.layers:
        if path not in wiring.layers:
            raise NotFoundError(f'There is no layer "{path}". {suggestion(path, wiring.layers)}')
    shares, multiplying = {}, [layer for layer in wiring.layers.values() if layer.multiplies]
    gates = {
        wiring.layer_of(k)
        for layer in multiplying
        for k in wiring.incoming(layer, layer.ids).sources
    }
    for path, layer in wiring.layers.items():
        share = settings.layers.get(path, _PLAIN).dropout
        can_drop = layer.role != "output" and int(layer.activations[0]) != Activation.SOFTMAX
        if share and not can_drop:
            raise OptionError(f'"{path}" is an output or softmax layer, so it cannot have dropout.')
        if (
            share is None
            and can_drop
            and layer.role == "hidden"
            and not (layer.window or layer.frozen or layer in gates)
        ):
            share = settings.dropout
        if share:
            shares[layer] = float(share)
    return shares


def _stretches(wiring: Wiring, settings: Settings, sparse_blocks: Steps) -> Any:
    stretches: list[tuple[int, int, float, float, float, int]] = []
    rows = dict(sparse_blocks[["weights", "targets"]].tolist())

    def add(start: int, stop: int, layer: LayerRecord, *, biases: bool = False) -> None:
        own = settings.layers.get(layer.path, _PLAIN)
        decay = settings.weight_decay if own.weight_decay is None else own.weight_decay
        manner = (own.pace, 0.0, 0.0) if biases else (own.pace, decay, own.l1)
        if stop > start and not layer.frozen:
            row = rows.get(start, 0)
            if stretches and not row and stretches[-1][1:] == (start, *manner, 0):
                start = stretches.pop()[0]
            stretches.append((start, stop, *manner, row))

    for layer in wiring.layers.values():
        add(layer.bias_at, layer.bias_at + layer.biases, layer, biases=True)
    slots = wiring.slots()
    for block in wiring.blocks:
        first = wiring.bias_count + block.at
        if isinstance(block, Listed):
            owners = slots.layer_by_id[block.columns(0).targets]
            for start, stop in run_bounds(owners):
                add(first + start, first + stop, slots.layers[owners[start]])
        else:
            add(first, first + block.size, block.target)
    return np.array(stretches, STRETCH)


def loss_function(
    wiring: Wiring, examples: Examples, most_rows: int | None = None
) -> Callable[[Floats], float]:
    """The plain loss of any weights on these examples, with no dropout, smoothing or gradient."""
    passes = Passes(training_plan_of(wiring, {}, set()), examples, 0, MOST_LANES, split=False)
    return lambda weights: passes.mean_loss(examples, weights, most_rows)


def training_passes(
    wiring: Wiring, examples: Examples, settings: Settings, batch_size: int
) -> tuple[Passes, Any]:
    """The passes and the optimiser's stretches. Small ones are kept, for frequent short calls."""
    shape = examples.rows, examples.times, isinstance(examples.inputs, Feed), batch_size
    key, last = (
        (shape, settings, tuple(settings.layers.items())),
        wiring.derived("set-up", list[Any]),
    )
    if last and last[0] == key and not examples.entries:
        return last[1]  # type: ignore[no-any-return]
    learners = wiring.derived("learners", lambda: learners_of(wiring))
    passes = Passes(
        training_plan_of(wiring, _dropout(wiring, settings), learners),
        examples,
        len(wiring.weights),
        batch_size,
        threads=settings.threads or usable_cores(),
        split=settings.split_batches,
        smoothing=settings.label_smoothing,
        seed=wiring.seed,
    )
    made = passes, _stretches(wiring, settings, passes.program.sparse_forward)
    is_small = passes.gradients.size + passes.spaces[0].values.size < MOST_KEPT_FLOATS
    if is_small and not examples.entries:  # a stopped batch may leave sparse gradients behind
        last[:] = key, made
    return made


def gradient_passes(wiring: Wiring, examples: Examples) -> tuple[float, Floats, Passes]:
    """The mean loss, its gradient by every weight (frozen too), and the memory that was used."""
    layers = {layer for layer in wiring.layers.values() if layer.role != "input"}
    weights, plan = wiring.weights, training_plan_of(wiring, {}, layers)
    rows = min(examples.rows, MOST_LANES)
    passes = Passes(plan, examples, len(weights), rows, split=False, keep_sums=True)
    loss = passes.mean_loss(examples, weights)
    return loss, passes.gradients[0, : len(weights)] / np.float32(examples.total_importance), passes
