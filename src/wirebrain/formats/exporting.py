"""What the ONNX and C exports share: what they take, and how Python produces it."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.encoders import Encoder, PictureEncoder, TableEncoder
from wirebrain.data.encoders.base import Raw, joined
from wirebrain.data.tables import Column
from wirebrain.data.tables.numerals import GAPS
from wirebrain.engine.arrays import Floats
from wirebrain.engine.plan import Plan, Step
from wirebrain.errors import FileError, WiringError
from wirebrain.model.model import Model, Notify, warn

DATES = "days since 1970-01-01 UTC, with the time of day as a fraction"
GAP_WORDS = tuple(sorted({form for gap in GAPS for form in (gap, gap.upper())} | {"NaN"}))


def plan_and_weights(model: Model) -> tuple[Plan, Floats]:
    """What there is to export, or the reason why it could not answer."""
    model.check_fit()
    plan, weights = model.brain.plan, model.brain.weights
    if not np.isfinite(weights).all():
        raise FileError(
            "Some weights are not finite, so this brain cannot be exported. Set them first."
        )
    if len(plan.remembered) and not model.is_bare:
        raise WiringError(
            "This model reads separate rows, but its brain has delayed dendrites. "
            "Remove those, or export the brain alone: wb.save(model.brain, path)."
        )
    return plan, weights


def steps_of(plan: Plan) -> list[Step]:
    return [Step(*row) for row in plan.steps.tolist()]


def unused_name(name: str, taken: Collection[str], ending: str = "_") -> str:
    while name in taken:
        name += ending
    return name


def about_pixels(encoder: PictureEncoder) -> str:
    preparation = encoder.preparation
    if preparation.kind == "drawing":
        made = "the drawing cropped to its ink, centred and scaled, with the paper at 0"
    else:
        tone = "red, green, blue" if preparation.channels == 3 else "grey"
        made = f"the whole picture resized bilinearly, in {tone}"
    return f"prepared pixels from 0 to 255, (height, width, channels) = {preparation.shape}: {made}"


def answer_suffixes(encoder: Encoder) -> list[str]:
    """What follows "prediction" and "probabilities" in the name of each target's outputs."""
    return [f"_{target.name}" if len(encoder.targets) > 1 else "" for target in encoder.targets]


def onnx_input_names(encoder: TableEncoder) -> list[str]:
    """The columns' names. ONNX forbids one that an output has, so that gets "_given"."""
    outputs = set()
    for target, suffix in zip(encoder.targets, answer_suffixes(encoder), strict=True):
        outputs.add(f"prediction{suffix}")
        if target.classes:
            outputs.add(f"probabilities{suffix}")
    names = [column.name for column in encoder.layout.inputs]
    taken = outputs | set(names)
    for place, name in enumerate(names):
        if name in outputs:
            names[place] = unused_name(name, taken, "_given")
            taken.add(names[place])
    return names


def c_inputs(model: Model, source: Any, *, notify: Notify = warn, **options: Any) -> Raw:
    """What the model's C header takes, one row for each row or picture of `source`.

    A table gives float64 (rows, columns), pictures uint8 (rows, height, width, channels), and a
    bare brain's numbers float32 (rows, inputs). `notify` and `options` are as for `predict`.
    """
    batch = joined(list(model.encoder.read(source, **options)))
    for notice in batch.notices:
        notify(notice)
    return model.encoder.encode(batch.raw) if model.is_bare else np.ascontiguousarray(batch.raw)


def onnx_inputs(
    model: Model, source: Any, *, notify: Notify = warn, **options: Any
) -> dict[str, NDArray[Any]]:
    """What the model's ONNX export takes for the rows or pictures of `source`, by name."""
    raw, encoder = c_inputs(model, source, notify=notify, **options), model.encoder
    if not isinstance(encoder, TableEncoder):
        return {"pixels" if isinstance(encoder, PictureEncoder) else "inputs": raw}
    columns = zip(onnx_input_names(encoder), encoder.layout.inputs, raw.T, strict=True)
    return {
        name: _words(column, values) if column.kind == "category" else values.copy()
        for name, column, values in columns
    }


def _words(column: Column, codes: NDArray[np.float64]) -> NDArray[np.object_]:
    words = np.array([*column.categories, "", unused_name("other", column.categories)], object)
    return words[np.nan_to_num(codes, nan=-2).astype(np.intp)]
