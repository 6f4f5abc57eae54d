"""Local teaching: storing cases, and driving the rule over the neurons that have them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.learn.divergence import DivergenceWatch
from wirebrain.brain.records import CaseSet, LayerRecord, source_keys
from wirebrain.brain.wiring import Wiring, neuron_label
from wirebrain.engine.arrays import Floats, Floats2, Indices, Indices2, aligned_zeros, round_up
from wirebrain.engine.plan import WAVY, Activation
from wirebrain.engine.threads import SLICE_WORK
from wirebrain.errors import DataError, DivergedError, WiringError, counted

CASE_COST = 8  # of one weight for one case, in multiplications of a batched dense block
SPARSE_GROUP = 32  # neurons that share few sources are taught this many at a time


class Cases(NamedTuple):
    """Cases of some neurons of a layer: values (rows, dendrites) and wanted (rows, neurons)."""

    neurons: Indices
    values: Floats2
    wanted: Floats2


class Reach:
    """The sources that some neurons read, and the places of the weights between them."""

    def __init__(self, wiring: Wiring, layer: LayerRecord, neurons: Indices) -> None:
        self._layer, self._neurons = layer, neurons
        found = wiring.incoming(layer, neurons)
        keys, first, rows = np.unique(
            source_keys(found.sources, found.delayed), return_index=True, return_inverse=True
        )
        order, sorter = first.argsort(), neurons.argsort()
        columns = sorter[neurons.searchsorted(found.targets, sorter=sorter)]
        self._cells = order.argsort()[rows] * len(neurons) + columns, found.places
        self.sources: Indices = keys[order]  # as `source_keys`, in the order made
        self.is_sparse = len(keys) * len(neurons) > SPARSE_GROUP * len(found.places)

    @cached_property
    def places(self) -> Indices2:
        """(sources + 1, neurons), with the biases last; -1 where there is no weight."""
        places = np.full((len(self.sources) + 1, len(self._neurons)), -1)
        places.put(*self._cells)
        if self._layer.has_bias:
            places[-1] = self._layer.bias_at + self._layer.ids.searchsorted(self._neurons)
        return places


def reach(wiring: Wiring, layer: LayerRecord, neurons: Indices) -> Reach:
    return wiring.derived(("reach", neurons.tobytes()), lambda: Reach(wiring, layer, neurons))


def check_teachable(layer: LayerRecord, neurons: Indices) -> None:
    if layer.role == "input":
        raise WiringError(f'"{layer.path}" is an input layer, so it has nothing to learn.')
    if layer.multiplies:
        raise WiringError(f'Product neurons cannot be taught. Use train for "{layer.path}".')
    if layer.window:
        raise WiringError(
            f'Convolution and pooling cannot be taught. Use train for "{layer.path}".'
        )
    kinds = layer.activations[layer.ids.searchsorted(neurons)].tolist()
    if wavy := WAVY.intersection(kinds):
        kind = min(wavy)
        raise WiringError(
            f"Teaching needs an activation that only rises, and "
            f"{neuron_label(layer, neurons[kinds.index(kind)])} is "
            f"{Activation(kind).name.lower()}. Use train instead."
        )


def given_cases(
    wiring: Wiring, layer: LayerRecord, neurons: Indices, inputs: Any, targets: Any
) -> CaseSet:
    """Check cases from a caller. One case may come as a plain row."""
    check_teachable(layer, neurons)
    if layer.is_softmax and len(neurons) < layer.size:
        raise WiringError(
            f'The neurons of softmax layer "{layer.path}" answer together. '
            "Give cases for the whole layer, with add_cases."
        )
    sources = reach(wiring, layer, neurons).sources
    values = np.atleast_2d(checks.finite(inputs, "inputs"))
    values = values.reshape(len(values), np.prod(values.shape[1:], dtype=int))
    if values.shape[1] != len(sources):
        raise DataError(
            f'Layer "{layer.path}" has {counted(len(sources), "dendrite")} per neuron, '
            f"but this case gives {counted(values.shape[1], 'value')}."
        )
    wanted, shape = checks.finite(targets, "targets"), (len(values), len(neurons))
    if wanted.shape != shape and not (
        wanted.ndim < 2 and wanted.size == max(shape) and min(shape) == 1
    ):
        raise DataError(
            f"{counted(shape[0], 'case')} for {counted(shape[1], 'neuron')} need targets of shape "
            f"{shape}, not {wanted.shape}."
        )
    return CaseSet(neurons, sources, [(values, wanted.reshape(shape))])


def store(wiring: Wiring, layer: LayerRecord, cases: CaseSet) -> None:
    wiring.check_idle()
    values, wanted = cases.joined()
    if not len(values):
        return
    last = layer.cases[-1] if layer.cases else None
    if not (
        last
        and np.array_equal(last.neurons, cases.neurons)
        and np.array_equal(last.sources, cases.sources)
    ):
        layer.cases.append(last := CaseSet(cases.neurons, cases.sources, []))
    last.pieces.append((values.copy(), wanted.copy()))


def _columns(table: Floats2, held: Indices, asked: Indices) -> Floats2:
    """The columns of `table` that are `asked` for; those that it does not hold are zero."""
    if np.array_equal(held, asked):
        return np.ascontiguousarray(table)
    result = np.zeros((len(table), len(asked)), np.float32)
    _, of, to = np.intersect1d(held, asked, assume_unique=True, return_indices=True)
    result[:, to] = table[:, of]
    return result


def aligned(wiring: Wiring, layer: LayerRecord, cases: CaseSet, neurons: Indices) -> Cases:
    """Stored cases as these neurons see them now: a new dendrite counts as 0."""
    values, wanted = cases.joined()
    return Cases(
        layer.ids.searchsorted(neurons),
        _columns(values, cases.sources, reach(wiring, layer, neurons).sources),
        _columns(wanted, cases.neurons, neurons),
    )


@dataclass
class _Class:
    """Neurons that learn together, because they share their cases and their activation."""

    activation: int
    places: Indices2
    values: Floats2
    wanted: Floats2

    def teach(self, weights: Floats, rate: float, cycles: int, rows: slice = slice(None)) -> float:
        from wirebrain.engine.processor import WIDTH
        from wirebrain.engine.teaching import teach

        exists, (height, neurons) = self.places >= 0, self.places.shape
        stride, places = round_up(neurons, WIDTH), self.places[exists]
        flat = aligned_zeros(height * stride)
        grid = flat.reshape(height, stride)[:, :neurons]
        grid[exists] = weights[places]
        marks = exists[-1:] if exists[:-1].all() else exists
        present = np.zeros((len(marks), stride), np.float32)
        present[:, :neurons] = marks
        got = aligned_zeros(stride + WIDTH)
        error = teach(
            flat, present, self.values[rows], self.wanted[rows], got, self.activation, rate, cycles
        )
        weights[places] = grid[exists]
        return error


def _classes(wiring: Wiring, layer: LayerRecord, sets: list[CaseSet]) -> Iterator[_Class]:
    alike = defaultdict(list)
    if layer.is_softmax:
        alike[int(Activation.SOFTMAX), tuple(sets)] = layer.ids.tolist()
    else:
        memberships = defaultdict(list)
        for cases in sets:
            for neuron in cases.neurons.tolist():
                memberships[neuron].append(cases)
        kinds = layer.activations[layer.ids.searchsorted(list(memberships))].tolist()
        for kind, (neuron, member_of) in zip(kinds, memberships.items(), strict=True):
            alike[kind, tuple(member_of)].append(neuron)
    for (kind, shared), members in alike.items():
        neurons = np.array(members)
        check_teachable(layer, neurons)
        size = len(neurons)
        if reach(wiring, layer, neurons).is_sparse and not layer.is_softmax:
            size = SPARSE_GROUP
        for start in range(0, len(neurons), size):
            some = neurons[start : start + size]
            parts = [aligned(wiring, layer, cases, some)[1:] for cases in shared]
            values, wanted = (
                parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
            )
            yield _Class(kind, reach(wiring, layer, some).places, values, wanted)


def teach(
    wiring: Wiring, lessons: dict[LayerRecord, list[CaseSet]], cycles: Any, rate: Any
) -> None:
    """Teach each layer its cases, except the frozen ones."""
    cycles, rate = checks.whole(cycles, "cycles", 0), checks.real(rate, "rate", 0)
    with wiring.learning():
        classes = [
            each
            for layer, sets in lessons.items()
            if not layer.frozen
            for each in _classes(wiring, layer, sets)
        ]
        weights = wiring.weights.copy()
        watch = DivergenceWatch(
            wiring.weights, lambda w: sum(c.teach(w.copy(), 0, 1) for c in classes)
        )
        work = CASE_COST * sum(len(c.values) * (c.places.size + 8 * len(c.places)) for c in classes)
        at_once, pieces = max(1, SLICE_WORK // max(work, 1)), -(-work // SLICE_WORK)
        for done in range(0, cycles, at_once):
            for piece in range(pieces):
                for each in classes:
                    count = len(each.values)
                    rows = slice(count * piece // pieces, count * (piece + 1) // pieces)
                    each.teach(weights, rate, min(at_once, cycles - done), rows)
                if reason := watch.objection(weights):
                    raise DivergedError(
                        f"Teaching diverged ({reason}). The weights after {counted(done, 'cycle')} "
                        f"are kept. Try a rate well below {rate:g}, or smaller input values."
                    )
                wiring.publish(weights.copy())
