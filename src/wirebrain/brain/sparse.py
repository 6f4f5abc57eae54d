"""Inputs that come as a SciPy sparse matrix: checking them, and the plan that reads them."""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.lowering import NEURON_COST
from wirebrain.engine.plan import Listed, Op, Plan, Steps
from wirebrain.errors import DataError, counted

if TYPE_CHECKING:
    from wirebrain.engine.sparse import SparseRows

Sparse: TypeAlias = Any  # a `scipy.sparse.csr_array` of float32
ENTRY_COST = 8  # a weight that is fetched for one row, in multiplications of a dense block


def is_sparse(X: object) -> bool:
    """There can be none before SciPy's module has been imported."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(X))


def checked_sparse(X: Any, inputs: int) -> Sparse:
    from scipy.sparse import csr_array

    if X.ndim != 2 or X.shape[1] != inputs:
        raise DataError(
            f"This brain has {counted(inputs, 'input')}, but the sparse X has shape {X.shape}."
        )
    try:
        rows = csr_array(X)
        rows.check_format()
    except ValueError as error:
        raise DataError(f"The sparse X is damaged: {error}. Build it again.") from None
    values = checks.finite(rows.data, "X.data")
    return rows if values is rows.data else csr_array((values, rows.indices, rows.indptr), X.shape)


def sparse_rows(X: Sparse, width: int) -> "SparseRows":
    from wirebrain.engine.sparse import SparseRows

    starts, columns = (
        np.require(X.indptr, np.int64, ["C", "W"]),
        np.require(X.indices, np.int32, ["C", "W"]),
    )
    return SparseRows(starts, columns, X.data, X.shape[1], width)


class SparseSteps(NamedTuple):
    """`blocks` read the first `width` inputs as they come. The `others` work on the frame."""

    blocks: Steps
    others: Steps
    width: int

    def work(self, plan: Plan, entries: float) -> int:
        """In place of `plan.work`, for rows of which this many inputs are not zero."""
        neurons = int(self.blocks["targets"].sum())
        spared = (neurons + NEURON_COST) * self.width
        return plan.work - spared + int(ENTRY_COST * neurons * min(entries, self.width))


def split_steps(plan: Plan, steps: Steps, listed: Listed) -> SparseSteps:
    """The first input layer is read as it comes if only dense blocks read it, one for each target.

    Otherwise the width is 0, and the rows are spread out in the frame a few at a time.
    """
    ops, from_first = steps["op"], steps["source"] == 0
    is_block = from_first & (ops == Op.DENSE)
    blocks, width = steps[is_block], int(steps["sources"][is_block].max(initial=0))
    lists = (
        listed[s["first"] :][: s["length"]] for s in steps[np.isin(ops, (Op.LISTED, Op.PRODUCT))]
    )
    is_read_otherwise = (
        any((each["source"] < width).any() for each in lists)
        or (from_first & np.isin(ops, (Op.CONVOLVE, Op.MAX_POOL, Op.MEAN_POOL))).any()
        or ((ops == Op.DROP) & (steps["target"] == 0)).any()
    )
    if is_read_otherwise or len(plan.remembered) or len(set(blocks["target"])) < len(blocks):
        return SparseSteps(steps[:0], steps, 0)
    is_bias = (ops == Op.BIAS) & np.isin(steps["target"], blocks["target"])
    blocks["bias"] = steps["weights"][is_bias]
    return SparseSteps(blocks, steps[~is_block & ~is_bias], width)


def split_gradient_steps(steps: Steps, width: int) -> SparseSteps:
    is_block = (steps["op"] == Op.DENSE_GRADIENT) & (steps["source"] == 0) & (width > 0)
    return SparseSteps(steps[is_block], steps[~is_block], width)
