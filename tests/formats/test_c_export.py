import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest
from export_cases import (
    MODELS,
    assert_close,
    brains,
    model_and_rows,
    predictions,
    require,
    sequences_for,
    sparse_brain,
)

import wirebrain as wb
from wirebrain.formats.exporting import c_inputs
from wirebrain.formats.exporting.c import to_header

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]


def gcc(*arguments, compiler="gcc"):
    dialect = ["-std=c99"] if compiler == "gcc" else ["-std=c++11", "-x", "c++"]
    command = [require(shutil.which(compiler), compiler), *dialect, *STRICT, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def library_of(folder, things, optimisation="-O2"):
    """All headers in one program, each of them twice, with a pointer to every public function."""
    source = ""
    for name, thing in things.items():
        wb.save(thing, folder / f"{name}.h")
        source += f'#include "{name}.h"\n' * 2
        pattern = rf"\b{name}_(?:(?:run|step|predict)(?:_with)?|label|category)(?=\()"
        for function in set(re.findall(pattern, (folder / f"{name}.h").read_text())):
            source += f"void (*at_{function})(void) = (void (*)(void)){function};\n"
    (folder / "all.c").write_text(source)
    gcc("-fsyntax-only", folder / "all.c", compiler="g++")
    gcc(optimisation, "-shared", "-fPIC", folder / "all.c", "-o", folder / "all.so", "-lm")
    library = ctypes.CDLL(str(folder / "all.so"))

    def call(function, *arguments, returns=None):
        address = ctypes.c_void_p.in_dll(library, f"at_{function}").value
        return ctypes.CFUNCTYPE(returns)(address)(
            *(a.ctypes if isinstance(a, np.ndarray) else a for a in arguments)
        )

    return call


@pytest.fixture(scope="module")
def call_brain(tmp_path_factory):
    return library_of(tmp_path_factory.mktemp("brains"), brains(), "-O0")


@pytest.fixture(scope="module")
def call_model(tmp_path_factory):
    things = {name: model_and_rows(name)[0] for name in MODELS}
    things |= {name: brains()[name] for name in ("widths", "mixed0")}
    return library_of(tmp_path_factory.mktemp("models"), things)


def answers_of(call, name):
    brain, X = brains()[name], sequences_for(name)
    answers = np.full((*X.shape[:2], brain.plan.outputs), np.nan, np.float32)
    for sequence, outputs in zip(X, answers, strict=True):
        state = np.zeros_like(brain.state)
        for ends in zip(sequence, outputs, strict=True):
            call(f"{name}_step", state, *ends) if len(state) else call(f"{name}_run", *ends)
    return answers


@pytest.mark.parametrize("name", brains())
def test_brains_answer_as_the_engine_does(call_brain, name):
    assert_close(answers_of(call_brain, name), brains()[name].run(sequences_for(name)))


@pytest.mark.parametrize("name", ["widths", "mixed0"])
def test_optimised_brains_do_too(call_model, name):
    assert_close(answers_of(call_model, name), brains()[name].run(sequences_for(name)))


@pytest.mark.parametrize("name", MODELS)
def test_models_answer_as_predict_does(call_model, name):
    model, rows = model_and_rows(name)
    given, targets = c_inputs(model, rows, notify=len), model.targets
    answers = np.empty((len(given), len(targets)))
    outputs = np.full((len(given), model.brain.plan.outputs), np.nan, np.float32)
    for row, answer, chances in zip(given, answers, outputs, strict=True):
        if len(targets) > 1:
            call_model(f"{name}_predict", row, answer, chances)
        elif targets[0].classes:
            answer[0] = call_model(f"{name}_predict", row, chances, returns=ctypes.c_int)
            assert call_model(f"{name}_predict", row, None, returns=ctypes.c_int) == answer[0]
        else:
            answer[0] = call_model(f"{name}_predict", row, returns=ctypes.c_double)
    for number, (_, wanted, probabilities) in enumerate(predictions(model, rows)):
        if probabilities is None:
            assert_close(answers[:, number], wanted)
            continue
        which = [number] if len(targets) > 1 else []
        labels = [
            call_model(f"{name}_label", *which, int(choice), returns=ctypes.c_char_p).decode()
            for choice in answers[:, number]
        ]
        assert labels == wanted
        assert_close(outputs[:, model.encoder.spans[number]], probabilities)


def test_categories_are_found_by_their_spelling(call_model):
    columns = model_and_rows("awkward")[0].encoder.layout.inputs
    words = [word.encode() for word in columns[-1].categories]
    codes = [
        call_model("awkward_category", len(columns) - 1, word, returns=ctypes.c_double)
        for word in [*words, b"unseen", b"", b"N/A", None]
    ]
    np.testing.assert_array_equal(codes, [*range(13), -1, np.nan, np.nan, np.nan])


def test_a_caller_may_bring_weights_and_memory(call_brain):
    brain, x = brains()["widths"].copy(), np.float32([1, -2, 0.5])
    brain.weights = np.random.default_rng(0).normal(0, 0.3, len(brain.weights))
    work, outputs = np.full(brain.plan.slots + 1, np.nan, np.float32), np.empty(2, np.float32)
    call_brain("widths_run_with", brain.weights, work, x, outputs)
    assert_close(outputs, brain.think(x))
    assert np.isnan(work[-1])


def test_any_file_name_gives_names_that_compile(tmp_path):
    prefixes = {
        "my net-2": "my_net_2",
        "2nd": "brain_2nd",
        "int": "int",
        "Int": "Int",
        "_größe": "groudfe",
        "模型": "u6a21u578b",
        "*/??/": "brain",
    }
    model = wb.Model(wb.Brain.layered([1, 2]))
    source = "".join(to_header(model, name).decode() for name in prefixes)
    calls = "".join(f"{prefix}_run(x, x);" for prefix in prefixes.values())
    (tmp_path / "names.c").write_text(f"{source}void all(float *x) {{ {calls} }}\n")
    gcc("-fsyntax-only", tmp_path / "names.c")


def test_the_stated_needs_are_those_of_the_compiled_header(tmp_path):
    wb.save(brains()["random0"], header := tmp_path / "net.h")
    text = header.read_text()
    tables = re.findall(r"^static const .* (\w+)\[\d+\] = ", text, re.MULTILINE)
    flash, ram = (int(n.replace(",", "")) for n in re.findall(r"(?:Flash|RAM): +([\d,]+)", text))
    total = " + ".join(f"sizeof {table}" for table in tables)
    (tmp_path / "needs.c").write_text(
        f'#include "net.h"\nchar fits[{total} == {flash} && 4 * net_WORK == {ram} ? 1 : -1];\n'
    )
    gcc("-fsyntax-only", tmp_path / "needs.c")
    gcc("-fsyntax-only", "-x", "c", header)
    assert "Any number of threads" in text


def test_a_large_frame_stays_off_the_stack_and_says_so():
    text = to_header(wb.Model(wb.Brain.layered([1, 9000, 2])), "wide").decode()
    assert "static float work[wide_WORK]" in text
    assert "NOT THREAD-SAFE" in text


def test_code_does_not_grow_with_the_wiring():
    few, many = (
        to_header(wb.Model(sparse_brain(count)), "net").decode() for count in (100, 10_000)
    )
    assert few.count(";") == many.count(";")
