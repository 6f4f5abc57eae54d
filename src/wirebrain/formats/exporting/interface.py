"""What the ONNX and C exports share: what they take, and how Python produces it."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.brain import Brain
from wirebrain.data.pictures import read_unlabelled
from wirebrain.data.pictures.features import AS_SEEN
from wirebrain.data.tables import Column
from wirebrain.data.tables.amounts import HOURS, MINUTES
from wirebrain.data.tables.numerals import GAPS
from wirebrain.engine.arrays import Floats
from wirebrain.engine.plan import Plan, Step
from wirebrain.errors import FileError, OptionError, WiringError, listing
from wirebrain.messages import Notify, option, warn
from wirebrain.model.batch import Raw
from wirebrain.model.kinds import Encoder
from wirebrain.model.kinds.inputs import ColumnInputs, PhotographInputs, PictureInputs, SeriesInputs
from wirebrain.model.model import Model

DATES = "days since 1970-01-01 UTC, with the time of day as a fraction"
GAP_WORDS = tuple(sorted({form for gap in GAPS for form in (gap, gap.upper())} | {"NaN"}))


def about_value(column: Column, quoted: Callable[[str], str] = '"{}"'.format) -> str:
    """What an export takes for a column that is not a category."""
    if column.kind == "list":
        options = ", ".join(
            f"{2**k} for {quoted(word)}" for k, word in enumerate(column.categories)
        )
        return f"the sum of {options}"
    units = {"": "", "%": ", with 5% as 0.05", HOURS: " of hours", MINUTES: " of minutes"}
    unit = units.get(column.unit, f" of {quoted(column.unit)}")
    return f"a date, as {DATES}" if column.kind == "date" else f"a number{unit}"


def plan_and_weights(model: Model) -> tuple[Plan, Floats]:
    """What there is to export, or the reason why it could not answer."""
    model.check_fit()
    brain = model.brain
    if not model.is_bare and isinstance(model.encoder.inputs, SeriesInputs):
        brain = _behind_filters(brain, model.encoder.inputs.bank)
    plan, weights = brain.plan, brain.weights
    if (
        hashed := [c.name for c in model.encoder.columns if c.role == "input" and c.is_hashed]
        if not model.is_bare
        else []
    ):
        raise OptionError(
            f"This model hashes the words of {listing(hashed)}, which no export can do. Use it "
            "from Python or the command line, or train one without them, using "
            + option("ignore")
            + "."
        )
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


def _behind_filters(brain: Brain, bank: Brain) -> Brain:
    """One brain, from a recording's samples to the answer."""
    whole, (out,) = Brain(), brain.outputs
    features = whole.graft(bank, "bank")[bank.outputs[0].path]
    answers, each = whole.graft(brain, "model", features)[out.path], np.arange(len(out))
    whole.connect(answers, whole.output("out", len(out), "linear", False), 1, pairs=(each, each))
    return whole


def no_room_for_network(form: str) -> OptionError:
    return OptionError(
        f"This model reads photographs through a pretrained network of 22 MB, which {form} cannot "
        "hold. Save it as .brain or .onnx, or train a small net with "
        + option("pretrained", "none")
        + "."
    )


def steps_of(plan: Plan) -> list[Step]:
    return [Step(*row) for row in plan.steps.tolist()]


def unused_name(name: str, taken: Collection[str], ending: str = "_") -> str:
    while name in taken:
        name += ending
    return name


def onnx_input_names(encoder: Encoder) -> list[str]:
    """The columns' names. ONNX forbids one that an output has, so that gets "_given"."""
    if isinstance(encoder.inputs, SeriesInputs):
        return ["samples"]
    if not isinstance(encoder.inputs, ColumnInputs):
        return ["pixels" if isinstance(encoder.inputs, PictureInputs) else "inputs"]
    outputs = set()
    for target, suffix in zip(encoder.targets, encoder.suffixes, strict=True):
        outputs.add(f"prediction{suffix}")
        if target.classes:
            outputs.add(f"probabilities{suffix}")
    names = [column.name for column in encoder.inputs.columns]
    taken = outputs | set(names)
    for place, name in enumerate(names):
        if name in outputs:
            names[place] = unused_name(name, taken, "_given")
            taken.add(names[place])
    return names


def c_inputs(model: Model, source: Any, *, notify: Notify = warn, **options: Any) -> Raw:
    """What the model's C header takes, one row for each row or picture of `source`.

    A table gives float64 (rows, columns), pictures uint8 (rows, height, width, channels),
    recordings float32 (rows, steps, channels) brought to one length, and a
    bare brain's numbers float32 (rows, inputs). `notify` and `options` are as for `predict`.
    """
    batch = model.read(source, notify=notify, **options)
    return model.encoder.encode(batch.raw) if model.is_bare else np.ascontiguousarray(batch.raw)


def onnx_inputs(
    model: Model, source: Any, *, notify: Notify = warn, **options: Any
) -> dict[str, NDArray[Any]]:
    """What the model's ONNX export takes for the rows or pictures of `source`, by name."""
    if isinstance(model.encoder.inputs, PhotographInputs):  # its rows are features, not pixels
        batches = list(read_unlabelled(source, AS_SEEN))
        for notice in (notice for batch in batches for notice in batch.notices):
            notify(notice)
        return {"pixels": np.concatenate([batch.pixels for batch in batches])}
    raw, encoder = c_inputs(model, source, notify=notify, **options), model.encoder
    if not isinstance(encoder.inputs, ColumnInputs):
        return {onnx_input_names(encoder)[0]: raw}
    columns = zip(onnx_input_names(encoder), encoder.inputs.columns, raw.T, strict=True)
    return {
        name: _words(column, values) if column.kind == "category" else values.copy()
        for name, column, values in columns
    }


def _words(column: Column, codes: NDArray[np.float64]) -> NDArray[np.object_]:
    words = np.array([*column.categories, "", unused_name("other", column.categories)], object)
    return words[np.nan_to_num(codes, nan=-2).astype(np.intp)]
