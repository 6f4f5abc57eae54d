"""Every op, activation and feature is handled everywhere, and an unknown one is an error."""

import numpy as np
import pandas as pd
import pytest
from reference import (
    FORMULAS,
    oblong_brain,
    picture_brain,
    product_brain,
    random_brain,
    random_data,
)

import wirebrain as wb
from wirebrain.brain.lowering import training_plan_of
from wirebrain.engine.plan import Activation, Op
from wirebrain.formats import to_bytes

UNKNOWN = 99
each_export = pytest.mark.parametrize("name", ["m.h", "m.onnx"])


def compared_brains():
    """Those that the kernels and both exporters must answer as the reference does."""
    pooling = [picture_brain(1, size=2, stride=2, padding=1, kind="mean"), picture_brain(0)]
    return [
        *pooling,
        *map(oblong_brain, range(6)),
        *map(product_brain, range(3)),
        *(random_brain(seed) for seed in (0, 1, 2, 4, 5, 6)),
    ]


def training_plan(brain, dropout=None):
    thinking = {layer for layer in brain._wiring.layers.values() if layer.role != "input"}
    return training_plan_of(
        brain._wiring, dict.fromkeys(thinking, dropout) if dropout else {}, thinking
    )


def test_the_reference_has_every_activation():
    assert {*FORMULAS, "softmax"} == {each.name.lower() for each in Activation}


def test_the_compared_brains_use_every_op():
    thinking = {op for brain in compared_brains() for op in brain.plan.steps["op"]}
    assert thinking == {op for op in Op if op < Op.DROP}
    training = {
        op for brain in compared_brains() for op in training_plan(brain, 0.1).backward["op"]
    }
    assert thinking | training == set(Op)


def spoilt(field):
    brain = wb.Brain.layered([2, 3], output="tanh")
    brain.plan.steps[field][-1] = UNKNOWN
    return brain


@pytest.mark.parametrize("field", ["op", "activation"])
def test_the_kernels_refuse_the_unknown(field):
    with pytest.raises(NotImplementedError, match=f"no such {field}"):
        spoilt(field).think([0, 1])
    with pytest.raises(NotImplementedError, match=f"no such {field}"):
        spoilt(field).run(np.ones((20, 2)))
    brain = wb.Brain.layered([2, 3], output="tanh")
    steps = training_plan(brain).backward
    steps[field][steps["op"] == Op.ACTIVATE] = UNKNOWN
    with pytest.raises(NotImplementedError, match=f"no such {field}"):
        brain.gradient(*random_data(brain, 0))


@each_export
@pytest.mark.parametrize("field", ["op", "activation"])
def test_the_exporters_refuse_the_unknown(field, name):
    with pytest.raises((NotImplementedError, ValueError, KeyError), match=str(UNKNOWN)):
        to_bytes(spoilt(field), name)


@each_export
def test_an_unknown_feature_is_refused(name):
    table = pd.DataFrame({"x": np.arange(20) / 7, "label": list("ab") * 10})
    model = wb.train(table, epochs=1, ensemble=1, score=False, notify=len)
    model.encoder.inputs.features["op"] = UNKNOWN
    with pytest.raises(NotImplementedError, match="no such feature"):
        model.predict(table)
    with pytest.raises((NotImplementedError, ValueError), match=str(UNKNOWN)):
        to_bytes(model, name)
