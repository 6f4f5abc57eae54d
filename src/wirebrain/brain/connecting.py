"""Making dendrites: choosing their delays and first weights, and refusing doubles."""

import math
from typing import Any, NamedTuple

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.graph import LoopGuard, is_tangled
from wirebrain.brain.records import Dense, LayerRecord, Listed, dendrite_keys
from wirebrain.brain.wiring import Wiring, neuron_label
from wirebrain.engine.arrays import Flags, Floats, Indices
from wirebrain.engine.plan import Activation
from wirebrain.errors import DataError, WiringError

LONE_WEIGHT = 0.5  # a dendrite made alone cannot know how many others its neuron will get


class End(NamedTuple):
    """One end of a connection: some neurons of a layer."""

    layer: LayerRecord
    ids: Indices
    is_layer: bool


def random_weights(wiring: Wiring, target: LayerRecord, fan_in: float, count: int) -> Floats:
    """Weights under which a signal keeps about its size from layer to layer."""
    if target.multiplies:
        return np.ones(count, np.float32)
    halves = int(target.activations[0]) in (Activation.RELU, Activation.LEAKY_RELU)
    limit = np.float32(math.sqrt((6 if halves else 3) / fan_in))
    return (wiring.random.random(count, np.float32) * 2 - 1) * limit


def given_weights(weights: Any, shape: tuple[int, ...]) -> Floats | float | None:
    if weights is None:
        return None
    if isinstance(weights, float | int):
        return checks.real(weights, "A weight")
    given = checks.finite(weights, "weights")
    # A flat list is unambiguous when one end is a single neuron.
    if (
        given.ndim
        and given.shape != shape
        and not given.shape == (max(shape),) == (math.prod(shape),)
    ):
        raise DataError(f"weights must be one number or have shape {shape}, not {given.shape}.")
    return given.ravel()


class Connector:
    """Indexes of a wiring that keep each new dendrite cheap, however many there are."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        slots, listed = wiring.slots(), wiring.listed()
        self._keys: set[int] = set(listed.keys.tolist())
        self._dense = {(b.source, b.target, b.delayed) for b in wiring.whole_blocks()}
        ends = slots.layer_by_id[listed.sources], slots.layer_by_id[listed.targets], listed.delayed
        self._sparse = {
            (slots.layers[source], slots.layers[target], delayed)
            for source, target, delayed in set(zip(*(end.tolist() for end in ends), strict=True))
        }
        self._tangled = is_tangled(wiring)
        self._guard: LoopGuard | None = None

    def connect_all(
        self, source: End, target: End, weights: Any, delay: bool | None
    ) -> tuple[int, bool]:
        """Connect all to all; return where the weights lie, and whether it is delayed."""
        shape = len(source.ids), len(target.ids)
        count = shape[0] * shape[1]
        self._check(target.layer, count)
        given = given_weights(weights, shape)
        guard = self._guard_for(source.layer, target.layer, delay, sum(shape))
        delayed = self._plain_delay(source.layer, delay)
        if guard is not None:
            delayed = guard.add_all(source.ids, target.ids)
            if delayed and delay is not None:
                raise _loop_error(guard)

        if source.is_layer and target.is_layer:
            ends = source.layer, target.layer, delayed
            if ends in self._dense or ends in self._sparse:
                raise self._double_error(f'"{source.layer.path}"', f'"{target.layer.path}"')
            if given is None:
                given = random_weights(self.wiring, target.layer, shape[0], count)
            at = self.wiring.append_weights(given, count)
            self.wiring.blocks.append(Dense(*ends, at))
            self._dense.add(ends)
            return at, delayed
        if count == 1:
            keys = [dendrite_keys(source.ids.item(), target.ids.item(), delayed)]
        else:
            keys = dendrite_keys(source.ids[:, None], target.ids, delayed).ravel().tolist()
        return self._append(source.layer, target.layer, keys, {delayed}, given, shape[0]), delayed

    def connect_pairs(
        self, source: End, target: End, weights: Any, delay: bool | None
    ) -> tuple[int, Flags]:
        """Connect source.ids[k] to target.ids[k], in order."""
        count = len(source.ids)
        self._check(target.layer, count)
        given = given_weights(weights, (count,))
        guard = self._guard_for(source.layer, target.layer, delay, count)
        delayed = np.full(count, self._plain_delay(source.layer, delay))
        if guard is not None:
            delayed = guard.add_pairs(source.ids, target.ids)
            if delay is not None and delayed.any():
                # Go over the same ground as far as the first loop, to be able to name it.
                self._guard, end = None, delayed.argmax() + 1
                guard = LoopGuard(self.wiring, count)
                guard.add_pairs(source.ids[:end], target.ids[:end])
                raise _loop_error(guard)
        keys = dendrite_keys(source.ids, target.ids, delayed).tolist()
        fan_in = count / max(1, len(set(target.ids.tolist())))
        delays = set(delayed.tolist())
        return self._append(source.layer, target.layer, keys, delays, given, fan_in), delayed

    def forget_paths(self) -> None:
        """Call when a layer's neurons start or cease to act together. The other indexes hold."""
        self._guard = None

    def _check(self, target: LayerRecord, count: int) -> None:
        self.wiring.check_idle()
        if target.role == "input":
            raise WiringError(
                f'"{target.path}" is an input layer, so nothing can connect into it. '
                "connect takes the source first, then the target."
            )
        if target.window:
            raise WiringError(
                f'"{target.path}" reads only its window on "{target.window.source.path}". '
                "Connect to another layer."
            )
        self.wiring.check_room(weights=count)

    def _plain_delay(self, source: LayerRecord, delay: bool | None) -> bool:
        if delay is None:
            return self.wiring.timing == "buffered" and source.role != "input"
        return delay

    def _guard_for(
        self, source: LayerRecord, target: LayerRecord, delay: bool | None, edges: int
    ) -> LoopGuard | None:
        """The guard, if these dendrites are undelayed as yet and could be part of a loop."""
        if source.role == "input" or self._plain_delay(source, delay):
            return None
        self._tangled = self._tangled or source.rank >= target.rank
        if not self._tangled:
            return None
        guard = self._guard
        if guard is None or not (guard.can_take(edges, target) and guard.can_take(0, source)):
            self._guard = LoopGuard(self.wiring, edges)
        return self._guard

    def _append(
        self,
        source: LayerRecord,
        target: LayerRecord,
        keys: list[int],
        delays: set[bool],
        weights: Floats | float | None,
        fan_in: float,
    ) -> int:
        fresh = set(keys)
        in_dense = {delayed for delayed in delays if (source, target, delayed) in self._dense}
        if in_dense or len(fresh) < len(keys) or not self._keys.isdisjoint(fresh):
            seen: set[int] = set()
            for key in keys:
                if key in seen or key in self._keys or bool(key & 1) in in_dense:
                    first = neuron_label(source, (key & 0xFFFFFFFF) >> 1)
                    raise self._double_error(first, neuron_label(target, key >> 32))
                seen.add(key)
        wiring = self.wiring
        if not keys:
            return len(wiring.weights) - wiring.bias_count
        if weights is None and len(keys) == 1 and not target.multiplies:
            weights = (2 * wiring.random.random() - 1) * LONE_WEIGHT
        elif weights is None:
            weights = random_weights(wiring, target, fan_in, len(keys))
        at = wiring.append_weights(weights, len(keys))
        block = wiring.blocks[-1] if wiring.blocks else None
        if not isinstance(block, Listed):
            wiring.blocks.append(block := Listed(at=at))
        block.keys.extend(keys)
        self._keys |= fresh
        for delayed in delays:
            self._sparse.add((source, target, delayed))
        return at

    def _double_error(self, source: str, target: str) -> WiringError:
        self._guard = None  # it may hold edges that will now not be made
        return WiringError(
            f"{source} already has a dendrite to {target} with the same delay. "
            "Set its weight instead, or disconnect them first."
        )


def _loop_error(guard: LoopGuard) -> WiringError:
    return WiringError(
        f"Without a delay this connection would close the loop {guard.last_loop()}. "
        "Leave the delay out or make it true, so that it reads the thought before."
    )


def connector(wiring: Wiring) -> Connector:
    if wiring.connector is None:
        wiring.connector = Connector(wiring)
    return wiring.connector  # type: ignore[no-any-return]
