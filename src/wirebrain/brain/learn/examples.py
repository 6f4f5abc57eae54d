"""Training data, checked against the brain and put in the shapes that the engine takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.lowering import plan_of
from wirebrain.brain.sparse import Sparse, is_sparse
from wirebrain.brain.thinking import as_sequences, as_sparse_rows
from wirebrain.brain.wiring import Wiring
from wirebrain.engine.arrays import Floats, Floats2, Floats3, Indices
from wirebrain.engine.plan import Activation
from wirebrain.engine.threads import spread, usable_cores
from wirebrain.errors import DataError, counted

SUM_TOLERANCE = 1e-3
PIECE = 2**21


@dataclass(frozen=True)
class Feed:
    """Inputs that are made when they are needed, because they are too many to hold or always new.

    `make(rows, position)` returns finite float32 of shape (len(rows), inputs). `position` is that
    of the first row in the stream of all training so far, for seeding random changes. A feed with
    `entries` makes sparse matrices, in whose rows about that many inputs are not zero.
    """

    rows: int
    make: Callable[[Indices, int], Floats2 | Sparse]
    entries: float = 0


@dataclass(frozen=True)
class Examples:
    """Arrays are (rows, times, width). `importance` has no rows when all targets count alike."""

    inputs: Floats3 | Feed
    targets: Floats3
    importance: Floats3
    class_numbers: bool
    total_importance: float

    @property
    def rows(self) -> int:
        return len(self.targets)

    @property
    def entries(self) -> float:
        """As for a `Feed`: 0 unless the inputs are sparse."""
        return self.inputs.entries if isinstance(self.inputs, Feed) else 0

    @property
    def times(self) -> int:
        return int(self.targets.shape[1])


def examples_for(
    wiring: Wiring, X: Any, Y: Any, mask: Any = None, row_weights: Any = None
) -> Examples:
    inputs: Floats3 | Feed
    if is_sparse(X):
        held = as_sparse_rows(wiring, X)
        X = Feed(held.shape[0], lambda rows, _: held[rows], 1 + held.nnz / max(held.shape[0], 1))
    if isinstance(X, Feed):
        inputs, leading = X, (X.rows,)
    else:
        inputs, is_sequences = as_sequences(wiring, X)
        if not _is_finite(inputs):
            checks.finite(inputs if is_sequences else inputs[:, 0], "X")
        leading = inputs.shape[: 1 + is_sequences]
    if 0 in leading:
        raise DataError("X is empty, so there is nothing to learn from.")
    outputs, layers = plan_of(wiring).outputs, wiring.with_role("output")
    lone_softmax = len(layers) == 1 and layers[0].is_softmax
    targets = checks.floats(Y, "Y")
    if are_whole := _are_for_whole_sequences(targets, leading, outputs, lone_softmax):
        targets = np.broadcast_to(targets[:, None], (*leading, *targets.shape[1:]))
    class_numbers = lone_softmax and targets.shape == leading
    if targets.shape == leading and (class_numbers or outputs == 1):
        targets = targets[..., None]
    elif targets.shape != (*leading, outputs):
        other = f", or {leading} for class numbers" if lone_softmax else ""
        other += ", or that without the steps" if len(leading) == 2 else ""
        raise DataError(
            f"X has {counted(leading[0], 'row' if len(leading) == 1 else 'sequence')} and the "
            f"brain {counted(outputs, 'output')}, so Y must have shape {(*leading, outputs)}"
            f"{other}, not {targets.shape}."
        )

    importance = _importance(leading, outputs, mask, row_weights, are_whole)
    counts = np.True_ if importance is None else importance != 0
    if importance is not None:
        _check_softmax_masks(wiring, importance)
        # A target that does not count may be anything, even a gap.
        shown = counts.any(axis=-1, keepdims=True) if class_numbers else counts
        targets = np.where(shown, targets, np.float32(0))
    if not class_numbers:
        _check_probabilities(wiring, checks.finite(targets, "Y"), counts)
    elif (wrong := np.minimum(np.rint(abs(targets)), outputs - 1) != targets).any():
        checks.finite(targets[..., 0], "Y")
        raise DataError(
            f"Y holds {targets[wrong][0]:g}, but class numbers must be whole, from 0 to "
            f"{outputs - 1}."
        )

    def shaped(array: Floats) -> Floats3:
        return checks.floats(array, "Y").reshape(leading[0], -1, array.shape[-1])

    if importance is None:
        none = np.empty((0, 1, 1), np.float32)
        return Examples(inputs, shaped(targets), none, class_numbers, float(math.prod(leading)))
    total = float(abs(importance).max(axis=-1).sum(dtype=float))
    return Examples(inputs, shaped(targets), shaped(importance), class_numbers, total)


def _are_for_whole_sequences(
    targets: Floats, leading: tuple[int, ...], outputs: int, lone_softmax: bool
) -> bool:
    if len(leading) == 1 or targets.shape not in ((leading[0], outputs), leading[:1]):
        return False
    if targets.shape != leading:
        return targets.ndim == 2 or lone_softmax or outputs == 1
    if lone_softmax and outputs > 1 and np.allclose(targets.sum(axis=1), 1, atol=SUM_TOLERANCE):
        raise DataError(
            "With as many steps as classes, Y could be a class for each step or probabilities for "
            f"each sequence. Give one class number a sequence, or the shape {(*leading, outputs)}."
        )
    return not lone_softmax and outputs > 1


def _is_finite(inputs: Floats3) -> bool:
    """One pass on all cores: NumPy would take a tenth as long as an epoch."""
    from wirebrain.engine.running import is_finite

    flat = inputs.reshape(-1)
    if len(flat) <= PIECE:
        return is_finite.compiled(flat)
    pieces = [flat[start : start + PIECE] for start in range(0, len(flat), PIECE)]
    return all(spread(is_finite, pieces, usable_cores()))


def _importance(
    leading: tuple[int, ...], outputs: int, mask: Any, row_weights: Any, at_the_end: bool
) -> Floats | None:
    """How much each target counts, with a last axis of 1 or of the number of outputs.

    With `at_the_end` only the last step does, unless the mask tells steps apart.
    """
    if mask is None and row_weights is None and not at_the_end:
        return None
    importance = np.ones((*leading, 1), np.float32)
    if mask is not None:
        given, full = checks.finite(mask, "mask"), (*leading, outputs)
        if given.ndim == 1 and len(leading) == 2 and len(given) == leading[1]:
            if leading[0] == leading[1] > 1:
                raise DataError(
                    "This mask could be for sequences or for steps, which are as many. "
                    "Write mask[:, None] for sequences, or mask[None] for steps."
                )
            given = given[None]
        if given.ndim > len(full) or any(
            n not in (1, m) for n, m in zip(given.shape, full, strict=False)
        ):
            raise DataError(f"mask must have shape {leading} or {full}, not {given.shape}.")
        importance = importance * given.reshape(given.shape + (1,) * (len(full) - given.ndim))
        at_the_end &= given.shape[1:2] in ((), (1,))
        if given.min() < 0:
            raise DataError("A mask cannot be negative. To push answers away, use row_weights.")
    if row_weights is not None:
        weights = checks.finite(row_weights, "row_weights")
        if weights.shape != leading[:1]:
            raise DataError(f"row_weights must have shape {leading[:1]}, not {weights.shape}.")
        importance = importance * weights.reshape(-1, *(1,) * len(leading))
    if at_the_end:
        importance[:, :-1] = 0
    if not importance.any():
        raise DataError("Masks and row weights cannot all be zero.")
    return importance / abs(importance).max()  # type: ignore[no-any-return]


def _output_columns(wiring: Wiring) -> list[tuple[Any, slice]]:
    slots, plan = wiring.slots(), plan_of(wiring)
    starts = {
        layer: slots.first[layer] - plan.slots + plan.outputs
        for layer in wiring.with_role("output")
    }
    return [(layer, slice(start, start + layer.size)) for layer, start in starts.items()]


def _check_softmax_masks(wiring: Wiring, importance: Floats) -> None:
    for layer, columns in _output_columns(wiring) if importance.shape[-1] > 1 else ():
        if layer.is_softmax and np.ptp(importance[..., columns], axis=-1).any():
            raise DataError(
                f'The neurons of softmax layer "{layer.path}" answer together, so a mask must '
                "treat them alike. To train one action at a time, use linear or sigmoid outputs."
            )


def _check_probabilities(wiring: Wiring, targets: Floats, counts: Any) -> None:
    for layer, columns in _output_columns(wiring):
        bounded = np.isin(layer.activations, (Activation.SIGMOID, Activation.SOFTMAX))
        wanted = targets[..., columns][..., bounded]
        if wanted.size and (wanted.min() < 0 or wanted.max() > 1):
            raise DataError(
                f'Targets for the sigmoid or softmax neurons of "{layer.path}" must lie from 0 '
                f"to 1, not from {wanted.min():g} to {wanted.max():g}. "
                "Rescale them, or use linear outputs."
            )
        if layer.is_softmax:
            counted_rows = np.broadcast_to(counts, targets.shape)[..., columns.start]
            if (abs(wanted.sum(axis=-1) - 1)[counted_rows] > SUM_TOLERANCE).any():
                raise DataError(
                    f'Each row of targets for softmax layer "{layer.path}" must add up to 1. '
                    "For labels that can hold together, use sigmoid outputs."
                )
