"""The rows of a lesson: which are new, which are old, and which the model will keep."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wirebrain.engine.arrays import Flags
from wirebrain.errors import DataError, OptionError
from wirebrain.messages import Notify, option
from wirebrain.model.batch import Batch, joined
from wirebrain.model.kinds import Encoder
from wirebrain.model.options import READING, Options, among, checked
from wirebrain.model.parts import Parts
from wirebrain.model.splits import Splitter


class Intake(NamedTuple):
    """`unmet` are the new rows that the model has surely never learnt from."""

    encoder: Encoder
    new: Batch
    unmet: Flags
    old: Batch | None
    keep: int
    kept: Batch | None


def take_in(model: Parts, source: Any, options: Options, notify: Notify) -> Intake:
    """A row that is given as both old and new counts as new, so that a correction wins."""
    encoder, new, old = _read(model, source, options, notify)
    both, count = joined([old, new]) if old else new, len(old or ())
    copies = encoder.originals(both.raw)
    stays, unmet = ~np.isin(copies[:count], copies[count:]), copies[count:] >= count
    if "old" not in options and count and stays.mean() < 0.9:
        unmet[:] = False  # many of a sample come again, so the same must be feared of all
    old = old.select(stays) if old and stays.any() else None
    both, keep = joined([old, new]) if old else new, options.get("keep", _kept_of_each(model))
    weights = np.ones(len(both))
    if old and model.summary and "old" not in options:  # they stand for all that it has learnt
        weights[: len(old)] = max(model.summary.rows / len(old), 1)
    kept = Splitter(encoder, both).sample(keep, options.get("seed", 0), weights)
    return Intake(encoder, new, unmet, old, keep, kept)


def _widened(batch: Batch, encoder: Encoder) -> Batch:
    """Rows from before a label was known do not have it."""
    missing = len(encoder.targets) - batch.truth.shape[1]
    return replace(batch, truth=np.pad(batch.truth, ((0, 0), (0, missing))), answerable=None)


def _read(
    model: Parts, source: Any, options: Options, notify: Notify
) -> tuple[Encoder, Batch, Batch | None]:
    """The grown encoder, the new rows, and the old or else the kept ones."""
    if options.get("forget") and "old" in options:
        raise OptionError(
            option("forget", True)
            + " rehearses nothing, and "
            + option("old")
            + " does. Choose one."
        )
    if "old" not in options and model.kept is None and not options.get("forget"):
        raise OptionError(
            "Learning only new examples would make this model forget the old ones, and it keeps "
            "none to rehearse. Give the earlier data with "
            + option("old")
            + ", or train with "
            + option("keep", 50)
            + " so that a model stores some. To go on regardless, use "
            + option("forget", True)
            + "."
        )
    reading = checked(among(options, READING), model.encoder.reading, "This model")
    encoder, new = model.encoder.read_more(source, **reading)
    if not new:
        raise DataError("There are no new examples to learn from. Give at least one.")
    earlier = model.kept
    if "old" in options:
        reading.pop("labels", None)
        encoder, earlier = encoder.read_more(options["old"], **reading)
    for notice in (*new.notices, *(earlier.notices if earlier else ())):
        notify(notice)
    return encoder, _widened(new, encoder), _widened(earlier, encoder) if earlier else None


def _kept_of_each(model: Parts) -> int:
    if model.summary or not model.kept:
        return model.summary.keep if model.summary else 0
    return int(
        np.bincount(model.encoder.targets[0].strata(model.kept.truth[:, 0]).astype(int)).max()
    )
