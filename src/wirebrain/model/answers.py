"""From a brain's outputs to the columns that `predict` gives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.encoders import Batch, Encoder, Target
from wirebrain.engine.arrays import Floats2

Columns = dict[str, NDArray[Any]]


def decoded(encoder: Encoder, outputs: Floats2) -> list[NDArray[np.float64]]:
    """For each target: probabilities (rows, classes), or numbers (rows,) in their own units."""
    wide = outputs.astype(np.float64)
    return [
        wide[:, span] if target.classes else target.centre + target.scale * wide[:, span.start]
        for target, span in zip(encoder.targets, encoder.spans, strict=True)
    ]


def _labels(target: Target, choices: NDArray[np.intp], declined: NDArray[np.bool_]) -> NDArray[Any]:
    as_objects = declined.any() or isinstance(target.labels[0], str)
    labels = np.array(target.labels, object if as_objects else None)[choices]
    if declined.any():
        labels[declined] = None
    return labels


def answer_columns(
    encoder: Encoder, outputs: Floats2, batch: Batch, probabilities: bool, min_confidence: float
) -> Columns:
    columns: Columns = {}
    for target, answer in zip(encoder.targets, decoded(encoder, outputs), strict=True):
        suffix = f"_{target.name}" if len(encoder.targets) > 1 else ""
        if not target.classes:
            columns[f"prediction{suffix}"] = answer
            continue
        confidence = answer.max(axis=1)
        declined = confidence < min_confidence
        if batch.answerable is not None:
            declined |= ~batch.answerable
            answer[~batch.answerable] = confidence[~batch.answerable] = 0
        columns[f"prediction{suffix}"] = _labels(target, answer.argmax(axis=1), declined)
        columns[f"confidence{suffix}"] = confidence
        for name, column in zip(target.classes, answer.T, strict=True) if probabilities else ():
            columns[f"probability{suffix}_{name}"] = column
    ids = {
        f"{name}_given" if name in columns else name: np.array(cells, object)
        for name, cells in batch.ids.items()
    }
    return ids | columns
