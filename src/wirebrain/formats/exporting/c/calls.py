"""The functions that users call: `run` or `step` for a brain, and `predict` for a model."""

import re

from wirebrain.engine.plan import Plan
from wirebrain.formats.exporting.c.encoders import add_encoder, gap_codes
from wirebrain.formats.exporting.c.heads import add_heads
from wirebrain.formats.exporting.c.text import Header
from wirebrain.model.kinds import Encoder
from wirebrain.model.kinds.inputs import PixelInputs

MOST_STACK_BYTES = 32 * 1024  # well within the smallest stacks that desktop threads get

_RUN = """
    memcpy(work, inputs, ${p}_INPUTS * sizeof *work);
    ${p}_follow_plan(weights, work);
    memcpy(outputs, work + $first_output, ${p}_OUTPUTS * sizeof *work);
"""

_STEP = (
    """
    size_t k;
    memcpy(work + $slots, state, ${p}_STATE * sizeof *work);"""
    + _RUN
    + "    for (k = 0; k < ${p}_STATE; k++) state[k] = work[${p}_remembered_neurons[k].slot];"
)

_THINK = """
    ${p}_encode($given, work);
    ${p}_follow_plan(weights, work);
"""
_PROBABILITIES = """\
    if (probabilities) memcpy(probabilities, work + $first_output, ${p}_OUTPUTS * sizeof *work);
"""
_BLANK = """
    size_t blank = 0;
    while (blank < ${p}_INPUTS && pixels[blank] == 0) blank++;
    if (blank == ${p}_INPUTS) {
        if (probabilities) memset(probabilities, 0, ${p}_OUTPUTS * sizeof *work);
        return -1;
    }"""
_EACH_ANSWER = """\
    for (k = 0; k < ${p}_TARGETS; k++)
        answers[k] = ${p}_answer(${p}_targets + k, work + $first_output, $values);
"""
_LABEL = """
    if (choice < 0 || (size_t)choice >= ${p}_targets[$target].classes) return "";
    return ${p}_labels[${p}_targets[$target].label + (size_t)choice];
"""


def work_floats(plan: Plan) -> int:
    return plan.slots + len(plan.remembered)


def fits_stack(plan: Plan) -> bool:
    return 4 * work_floats(plan) <= MOST_STACK_BYTES


def _add_pair(header: Header, plan: Plan, about: str, signature: str, body: str) -> None:
    """A function, and its twin whose name ends in `_with`, which takes weights and memory."""
    returns, name, parameters = re.split(r"[ (]", signature.removesuffix(")"), maxsplit=2)
    arguments = ", ".join(re.findall(r"\w+(?=,|$)", parameters))
    storage = "" if fits_stack(plan) else "static "
    call = f"{name}_with(${{p}}_weights, work, {arguments})"
    wrapper = f"    {storage}float work[${{p}}_WORK];\n    {'return ' * (returns != 'void')}{call};"
    header.function(about, signature, wrapper)
    header.function(
        "The same with your own weights, in the order of Python's brain.weights, and your own "
        "${p}_WORK floats of scratch memory.",
        f"{returns} {name}_with(\n    const float *weights, float *work, {parameters})",
        body,
        slots=plan.slots,
        first_output=plan.slots - plan.outputs,
    )


def add_thinking(header: Header, plan: Plan, is_bare: bool) -> None:
    about = "One thought: ${p}_OUTPUTS outputs from ${p}_INPUTS finite inputs."
    if not len(plan.remembered):
        about += "" if is_bare else " This is the brain alone, on what model.encode gives."
        _add_pair(header, plan, about, "void ${p}_run(const float *inputs, float *outputs)", _RUN)
        return
    header.size("STATE", len(plan.remembered), "floats that one thought leaves for the next")
    header.records("remembered_neuron", {"slot": plan.remembered})
    about += " It reads and updates `state`, which is ${p}_STATE floats, all 0 at rest."
    signature = "void ${p}_step(float *state, const float *inputs, float *outputs)"
    _add_pair(header, plan, about, signature, _STEP)


def add_predicting(header: Header, plan: Plan, encoder: Encoder) -> None:
    parameter, takes = add_encoder(header, encoder.inputs)
    given = ", ".join(re.findall(r"\w+(?=,|$)", parameter))
    targets, body = encoder.targets, gap_codes(encoder.inputs) + _THINK.replace("$given", given)
    add_heads(header, encoder)
    answer = "${p}_answer(${p}_targets, work + $first_output, $values)"
    if len(targets) > 1:
        about = (
            "Fills `answers` with the place of each target's class, or its number. Unless it is "
            "NULL, `probabilities` gets all ${p}_OUTPUTS outputs of the brain."
        )
        signature = f"void ${{p}}_predict({parameter}, double *answers, float *probabilities)"
        body = f"    size_t k;{body}{_PROBABILITIES}{_EACH_ANSWER}"
    elif targets[0].classes:
        about = (
            "Returns the place of the likeliest class. Unless it is NULL, `probabilities` gets "
            "one for each of the ${p}_OUTPUTS classes."
        )
        signature = f"int ${{p}}_predict({parameter}, float *probabilities)"
        body += f"{_PROBABILITIES}    return (int){answer};"
        if isinstance(encoder.inputs, PixelInputs) and encoder.inputs.are_ink:
            about, body = f"{about} A blank drawing gives -1.", _BLANK + body
    else:
        about, signature = "Returns the predicted number.", f"double ${{p}}_predict({parameter})"
        body += f"    return {answer};"
    source = "In Python, wirebrain.formats.exporting.c_inputs makes them."
    body = body.replace("$values", given if given == "values" else "NULL")
    _add_pair(header, plan, f"{about} {takes} {source}", signature, body)
    if labels := [label for target in targets for label in target.classes]:
        header.strings("labels", labels)
        several = len(targets) > 1
        header.function(
            'The name of a class in UTF-8, or "" if there is none at that place.',
            f"const char *${{p}}_label({'int target, ' * several}int choice)",
            _LABEL,
            target="target" if several else 0,
        )
