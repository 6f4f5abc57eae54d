"""Heads as C: `answer` turns a brain's outputs into a class or a number."""

from wirebrain.formats.exporting.c.text import Header, literal
from wirebrain.model.heads import ClassHead, NumberHead
from wirebrain.model.heads.number import LARGEST_POWER
from wirebrain.model.heads.trend import Line
from wirebrain.model.kinds import Encoder

_ANSWER = """
/* The place of the likeliest class, or the number in the data's units. */
static inline double ${p}_answer(
    const struct ${p}_target *target, const float *outputs, const double *values)
{
    size_t best = 0, k;
    (void)values;
    outputs += target->output;$number
    for (k = 1; k < target->classes; k++)
        if (outputs[k] > outputs[best]) best = k;
    return (double)best;
}
"""
_NUMBER = """
    if (target->classes == 0) {
        double z = target->centre + target->scale * (double)outputs[0];$trend$logarithm
        return target->never_negative && z < 0.0 ? 0.0 : z;
    }"""
_TREND = """
        for (k = 0; k < sizeof ${p}_lines / sizeof *${p}_lines; k++) {
            const struct ${p}_line *line = ${p}_lines + k;
            double u = values[line->column];
            if (line->output != target->output || isnan(u)) continue;
            u = u < line->low ? line->low : u > line->high ? line->high : u;
            z += line->slope * ((line->is_log ? log(u) : u) - line->centre);
        }"""
_LOGARITHM = f"""
        if (target->is_log) return target->gain * exp(z < {LARGEST_POWER} ? z : {LARGEST_POWER});"""


def add_heads(header: Header, encoder: Encoder) -> None:
    targets, labels, comments = encoder.targets, [0], []
    for number, (target, span) in enumerate(zip(targets, encoder.spans, strict=True)):
        if not isinstance(target, ClassHead | NumberHead):
            raise NotImplementedError(f"C has no {type(target).__name__}")
        labels.append(labels[-1] + len(target.classes))
        kind = f"a class, outputs {span.start} to {span.stop - 1}" if target.classes else "a number"
        comments.append(f"/* Target {number} is {literal(target.name)}: {kind}. */")
    header.declarations.append("\n".join(comments))
    header.size("TARGETS", len(targets), "things that it predicts")
    numbers = [t if isinstance(t, NumberHead) else NumberHead("") for t in targets]
    outputs = [span.start for span in encoder.spans]
    header.records(
        "target",
        {
            "output": outputs,
            "classes": [len(target.classes) for target in targets],
            "label": labels[:-1],
            "is_log": [bool(each.log_floor) for each in numbers],
            "never_negative": [each.never_negative for each in numbers],
        },
        {name: [getattr(each, name) for each in numbers] for name in ("centre", "scale", "gain")},
    )
    lines = [
        (output, *line)
        for output, each in zip(outputs, numbers, strict=True)
        for line in each.trend
    ]
    if lines:
        columns = list(zip(("output", *Line._fields), zip(*lines, strict=True), strict=True))
        header.records("line", dict(columns[:3]), dict(columns[3:]))
    number_part = _NUMBER.replace("$trend", _TREND if lines else "").replace(
        "$logarithm", _LOGARITHM if any(each.log_floor for each in numbers) else ""
    )
    header.define(
        _ANSWER.replace("$number", "" if all(t.classes for t in targets) else number_part)
    )
