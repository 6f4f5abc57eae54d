"""A plan as C: constant tables, and a loop over them whose size does not depend on the wiring."""

from typing import Any

import numpy as np

from wirebrain.engine.arrays import Floats
from wirebrain.engine.plan import Activation, Op, Plan, Step
from wirebrain.formats.exporting.c import routines
from wirebrain.formats.exporting.c.text import Header, floats
from wirebrain.formats.exporting.interface import steps_of

_WINDOW_OPS = (Op.CONVOLVE, Op.MAX_POOL, Op.MEAN_POOL)
_WINDOW_FIELDS = Step._fields[Step._fields.index("height") : Step._fields.index("share")]
_LIST_OPS = (Op.LISTED, Op.PRODUCT)

# What each kind of step does. `detail` counts sources, or is a place among dendrites or windows.
_CASES = {
    "zero": "memset(target, 0, s->count * sizeof *target);",
    "bias": "memcpy(target, weights + s->weights, s->count * sizeof *target);",
    "dense": """${p}_add_products(
                target, s->count, work + s->source, s->detail, weights + s->weights);""",
    "listed": """for (d = ${p}_dendrites + s->detail, end = d + s->count; d < end; d++)
                work[d->target] += work[d->source] * weights[d->weight];""",
    "product": """for (d = ${p}_dendrites + s->detail, end = d + s->count; d < end;) {
                const size_t neuron = d->target;
                float product = 1.0f;
                for (; d < end && d->target == neuron; d++)
                    product *= work[d->source] * weights[d->weight];
                work[neuron] += product;
            }""",
    "convolve": """${p}_convolve(${p}_windows + s->detail, target, work + s->source,
                weights + s->weights, weights + ${p}_windows[s->detail].bias);""",
    "max_pool": "${p}_pool(${p}_windows + s->detail, target, work + s->source, 0);",
    "mean_pool": "${p}_pool(${p}_windows + s->detail, target, work + s->source, 1);",
}

_THINK = """
/* Fills in every neuron's value in `work`, which starts with the inputs. */
static inline void ${p}_follow_plan(const float *weights, float *work)
{
    const struct ${p}_operation *s;$locals
    for (s = ${p}_operations; s < ${p}_operations + $count; s++) {
        float *const target = work + s->target;
        switch (s->kind) {
$cases
        }
    }
    (void)weights;
}
"""

Operation = tuple[str, int, int, int, int, int]  # kind, target, count, source, weights, detail


def add_brain(header: Header, plan: Plan, weights: Floats) -> None:
    """Define `weights` and `follow_plan`. In `work`, the state comes after the plan's slots."""
    header.array("const float", "weights", floats(weights), 4)
    steps = steps_of(plan)
    windows = [step for step in steps if step.op in _WINDOW_OPS]
    if windows:
        fields = {name: [getattr(step, name) for step in windows] for name in _WINDOW_FIELDS}
        biases = np.array([step.bias for step in windows])
        header.records("window", fields | {"has_bias": biases >= 0, "bias": biases.clip(0)})
    lists = [plan.listed[s.first : s.first + s.length] for s in steps if s.op in _LIST_OPS]
    if lists:
        listed = np.concatenate(lists)
        ends = {"source": _place(plan, listed["source"]), "target": listed["target"]}
        header.records("dendrite", ends | {"weight": listed["weight"]})

    names, *columns = zip(*_operations(plan, steps), strict=True)
    kinds = {name: number for number, name in enumerate(dict.fromkeys(names))}
    parts = dict(zip(("target", "count", "source", "weights", "detail"), columns, strict=True))
    header.records("operation", {"kind": [kinds[name] for name in names], **parts})
    _add_routines(header, list(kinds))
    cases = [
        f"        case {number}: /* {name} */\n            "
        + header.fill(_CASES.get(name, "${p}_apply_$name(target, s->count);"), name=name)
        + "\n            break;"
        for name, number in kinds.items()
    ]
    header.define(
        _THINK,
        locals=f"\n    const struct {header.prefix}_dendrite *d, *end;" if lists else "",
        count=len(names),
        cases="\n".join(cases),
    )


def _place(plan: Plan, slots: Any) -> Any:
    """Where in `work` a dendrite reads."""
    return np.where(slots < 0, plan.slots + plan.remembered.searchsorted(slots + plan.slots), slots)


def _operations(plan: Plan, steps: list[Step]) -> list[Operation]:
    operations: list[Operation] = []
    dendrites = windows = 0
    for step in steps:
        name, detail = Op(step.op).name.lower(), step.sources
        spans = [(step.target, step.targets)]
        if step.op == Op.BIAS and step.weights < 0:
            name = "zero"
        elif step.op in _LIST_OPS:
            spans, detail = [(0, step.length)], dendrites
            dendrites += step.length
        elif step.op in _WINDOW_OPS:
            detail, windows = windows, windows + 1
        elif step.op in (Op.ACTIVATE, Op.ACTIVATE_LISTED):
            name = Activation(step.activation).name.lower()
            if step.activation == Activation.LINEAR:
                continue
            if step.op == Op.ACTIVATE_LISTED:
                slots = plan.listed["target"][step.first : step.first + step.length]
                runs = np.split(slots, np.flatnonzero(np.diff(slots) != 1) + 1)
                spans = [(int(run[0]), len(run)) for run in runs]
        source = int(_place(plan, step.source))
        operations += [(name, *span, source, max(step.weights, 0), detail) for span in spans]
    return operations


def _add_routines(header: Header, kinds: list[str]) -> None:
    formulas = {
        name: routines.FORMULAS[Activation[name.upper()]] for name in kinds if name not in _CASES
    }
    callers, helpers = "".join(formulas.values()), []
    for call, source in reversed(routines.HELPERS.items()):
        if call in callers:
            helpers.append(source)
            callers += source
    for source in reversed(helpers):
        header.define(source)
    for name, formula in formulas.items():
        source = routines.SOFTMAX if name == "softmax" else routines.ACTIVATE
        header.define(source, name=name, formula=header.fill(formula))
    for source, users in (
        (routines.PRODUCTS, {"dense", "convolve"}),
        (routines.CONVOLVE, {"convolve"}),
        (routines.POOL, {"max_pool", "mean_pool"}),
    ):
        if users.intersection(kinds):
            header.define(source)
