"""Encoders as C: `encode` turns what a model takes into its brain's inputs."""

from itertools import count
from typing import assert_never

import numpy as np

from wirebrain.data.tables import Column
from wirebrain.engine.features import SOFT_LIMIT, Feature
from wirebrain.formats.exporting.c.text import Header, floats, identifier, literal
from wirebrain.formats.exporting.interface import GAP_WORDS, about_value, no_room_for_network
from wirebrain.model.kinds.inputs import (
    ColumnInputs,
    Inputs,
    NumberInputs,
    PhotographInputs,
    PixelInputs,
    SeriesInputs,
)

LONGEST_NAME = 40
CATEGORIES_SHOWN = 8

_PIXELS = """
static inline void ${p}_encode(const uint8_t *pixels, float *inputs)
{
    size_t k;
    for (k = 0; k < ${p}_INPUTS; k++) inputs[k] = ((float)pixels[k] - $ground) * $gain;
}
"""

_SERIES = """
/* Stretches each channel to ${p}_LENGTH by straight lines, which also bridge gaps. */
static inline void ${p}_encode(const float *samples, size_t steps, float *inputs)
{
    size_t channel, k;
    for (channel = 0; channel < ${p}_CHANNELS; channel++) {
        const struct ${p}_scaling *const s = ${p}_scalings + channel;
        size_t low = steps, high = 0; /* the samples on either side, or `steps` for none */
        for (k = 0; k < ${p}_LENGTH; k++) {
            const double place = (double)k * ((double)steps - 1.0) / (${p}_LENGTH - 1);
            double value = s->centre;
            for (; high < steps; high++) {
                if (isnan(samples[high * ${p}_CHANNELS + channel])) continue;
                if ((double)high > place) break;
                low = high;
            }
            if (low < steps || high < steps)
                value = (double)samples[(low < steps ? low : high) * ${p}_CHANNELS + channel];
            if (low < steps && high < steps)
                value += ((double)samples[high * ${p}_CHANNELS + channel] - value)
                    * (place - (double)low) / (double)(high - low);
            inputs[k * ${p}_CHANNELS + channel] = (float)((value - s->centre) * s->scale);
        }
    }
}
"""

_SCALED = """
static inline void ${p}_encode(const double *values, float *inputs)
{
    size_t k;
    for (k = 0; k < ${p}_INPUTS; k++)
        inputs[k] = (float)((values[k] - ${p}_scalings[k].centre) * ${p}_scalings[k].scale);
}
"""

_TABLE = """
static inline void ${p}_encode(const double *values, float *inputs)
{
    const struct ${p}_feature *f;$locals
    for (f = ${p}_features; f < ${p}_features + $count; f++) {
        const double value = values[f->column];
        float *const to = inputs + f->first;
        switch (f->kind) {$cases
        }
    }
}
"""

_FEATURES = {
    Feature.NUMBER: """
            const double z = isnan(value) ? 0.0 : (value - f->centre) * f->scale;
            const float x = (float)(z < f->low ? f->low : z > f->high ? f->high : z);
            size_t k;
            to[0] = x / sqrtf(1.0f + x * x * $softness);
            for (k = 1; k < f->count; k++, ramp += 2) {
                const float rise = (x - ramp[0]) * ramp[1];
                to[k] = (rise < 0.0f ? 0.0f : rise < 1.0f ? rise : 1.0f) - 0.5f;
            }""",
    Feature.CATEGORY: """
            memset(to, 0, f->count * sizeof *to);
            if (value >= 0.0 && value < f->count) to[(size_t)value] = (float)f->scale;""",
    Feature.GAP: """
            to[0] = isnan(value) ? 1.0f : 0.0f;""",
    Feature.EQUALS: """
            to[0] = value == f->centre ? 1.0f : 0.0f;""",
    Feature.CYCLE: """
            const double angle = 6.283185307179586 * fmod((value - f->centre) * f->scale, 1.0);
            to[0] = isnan(angle) ? 0.0f : (float)sin(angle);
            to[1] = isnan(angle) ? 0.0f : (float)cos(angle);""",
    Feature.LOOKUP: """
            memset(to, 0, f->count * sizeof *to);
            if (value >= 0.0 && value < f->categories)
                memcpy(to, ${p}_lookups + f->entry + (size_t)value * f->count,
                    f->count * sizeof *to);""",
    Feature.BITS: """
            size_t k;
            for (k = 0; k < f->count; k++)
                to[k] = value >= 0.0 && fmod(ldexp(value, -(int)f->centre - (int)k), 2.0) >= 1.0
                    ? 1.0f : 0.0f;""",
}

_CATEGORY = """
    const size_t first = ${p}_word_lists[column].first;
    size_t k;
    if (!text) return (double)NAN;
    for (k = 0; k < ${p}_word_lists[column].count; k++)
        if (strcmp(text, ${p}_words[first + k]) == 0) return (double)k;
    for (k = 0; k < $gaps; k++)
        if (strcmp(text, ${p}_words[k]) == 0) return (double)NAN;
    return -1.0;
"""


def add_encoder(header: Header, inputs: Inputs) -> tuple[str, str]:
    """Define `encode`. Returns the parameters that it reads, and a sentence on what they hold."""
    match inputs:
        case PixelInputs():
            ground, gain = floats([inputs.ground, inputs.gain])
            header.define(_PIXELS, ground=ground, gain=gain)
            return "const uint8_t *pixels", f"`pixels` holds {inputs.about}."
        case PhotographInputs():
            raise no_room_for_network("a C header")
        case SeriesInputs():
            header.size("CHANNELS", len(inputs.channels), ", ".join(map(literal, inputs.channels)))
            header.size("LENGTH", inputs.length, "samples, to which any recording is stretched")
            header.records("scaling", {}, {"centre": inputs.centres, "scale": inputs.scales})
            header.define(_SERIES)
            about = (
                "`samples` holds `steps` rows of ${p}_CHANNELS raw readings, with NAN for a gap."
            )
            return "const float *samples, size_t steps", about
        case NumberInputs():
            header.records("scaling", {}, {"centre": inputs.centres, "scale": inputs.scales})
            header.define(_SCALED)
            return "const double *values", "`values` holds ${p}_INPUTS numbers in the data's units."
        case ColumnInputs():
            _add_columns(header, inputs.columns)
            _add_features(header, inputs)
            about = "`values` holds one number for each column, with NAN for a gap."
            return "const double *values", about
    assert_never(inputs)


def gap_codes(inputs: Inputs) -> str:
    """Statements that make `values` a row in which the codes for gaps are gaps."""
    columns = inputs.columns if isinstance(inputs, ColumnInputs) else ()
    lines = [
        f"    if (row[{number}] == {column.missing_code!r}) row[{number}] = (double)NAN;"
        for number, column in enumerate(columns)
        if column.missing_code is not None
    ]
    start = "\n    double row[${p}_COLUMNS];\n    memcpy(row, values, sizeof row);\n"
    return start + "\n".join([*lines, "    values = row;"]) if lines else ""


def _add_features(header: Header, inputs: ColumnInputs) -> None:
    features = inputs.features
    indices = {name: features[name] for name in ("column", "first", "count")}
    doubles = {name: features[name] for name in ("centre", "scale", "low", "high")}
    if len(inputs.table):
        indices |= {name: features[name] for name in ("entry", "categories")}
        header.array("const float", "lookups", floats(inputs.table), 4)
    header.records("feature", {"kind": features["op"], **indices}, doubles)
    kinds = sorted(map(Feature, set(features["op"].tolist())))
    if has_numbers := Feature.NUMBER in kinds:
        ramps = np.column_stack([inputs.lows, inputs.slopes])[inputs.slopes != 0]
        header.array("const float", "ramps", floats(ramps.ravel()), 4)
    cases = "".join(
        f"\n        case {kind.value}: {{ /* {kind.name.lower()} */\n"
        + header.fill(_FEATURES[kind], softness=floats([SOFT_LIMIT**-2])[0])
        + "\n            break;\n        }"
        for kind in kinds
    )
    ramp = f"\n    const float *ramp = {header.prefix}_ramps; /* pairs of start and slope */"
    header.define(_TABLE, locals=ramp if has_numbers else "", count=len(features), cases=cases)


def _add_columns(header: Header, columns: tuple[Column, ...]) -> None:
    header.size("COLUMNS", len(columns), "values in a row")
    names: dict[str, Column] = {}
    for number, column in enumerate(columns, 1):
        stem = identifier(column.name)[:LONGEST_NAME].strip("_") or str(number)
        spares = (f"{stem}_{later}" for later in count(number))
        names[next(n for n in spares if n not in names) if stem in names else stem] = column
    lines = [
        f"    {header.prefix}_COLUMN_{name}{',' * (number < len(names))} /* {_about(column)} */"
        for number, (name, column) in enumerate(names.items(), 1)
    ]
    header.declarations.append("\n".join(["/* The places in a row. */\nenum {", *lines, "};"]))
    if any(column.kind == "category" for column in columns):
        counts = np.array([len(column.categories) for column in columns])
        firsts = len(GAP_WORDS) + counts.cumsum() - counts
        header.strings("words", [*GAP_WORDS, *(w for c in columns for w in c.categories)])
        header.records("word_list", {"first": firsts, "count": counts})
        header.function(
            "The value for a category, spelt as in training (UTF-8): its place in the column's "
            'list from 0, or -1 if it is not listed, or NAN for a gap such as NULL or "".',
            "double ${p}_category(int column, const char *text)",
            _CATEGORY,
            gaps=len(GAP_WORDS),
        )


def _about(column: Column) -> str:
    if column.kind != "category":
        code = "" if column.missing_code is None else f", with {column.missing_code:g} for a gap"
        return f"{literal(column.name)}: {about_value(column, literal)}{code}"
    shown = [literal(word) for word in column.categories[:CATEGORIES_SHOWN]]
    shown += ["..."] * (len(column.categories) > CATEGORIES_SHOWN)
    return f"{literal(column.name)}: a category ({', '.join(shown)})"
