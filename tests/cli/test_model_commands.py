import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wirebrain as wb
from wirebrain.cli import main

TRAIN = "train pets.csv --target kind --epochs 30 --ensemble 1 --layers 16"
COMMAND = [sys.executable, "-m", "wirebrain"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def write_pets(name, kinds=("=cat()", "-1"), rows=90, first=0):
    draw, which = np.random.default_rng(0), np.arange(rows) % len(kinds)
    a, b = draw.normal(0, 1, (2, rows))
    table = {"a": a + 6 * (which + first), "b": b + a, "kind": np.array(kinds)[which]}
    pd.DataFrame(table).to_csv(name, index=False)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    write_pets("pets.csv")

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["wirebrain", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capfd.readouterr()
        assert ending.value.code == status, printed.err
        return printed

    return run


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_train_predict_evaluate_and_info(run):
    out, err = run(TRAIN + " --report report.html")
    assert [line.split()[0] for line in out.splitlines()] == ['"kind"', "Saved"]
    assert 'Task: classify "kind"' in err
    assert "Training 100%" in err
    assert Path("report.html").stat().st_size
    assert "Saved pets-2.brain" in run(TRAIN).out
    assert files()["pets.brain"] == files()["pets-2.brain"]

    out, err = run("predict pets.brain pets.csv")
    answers = pd.read_csv(io.StringIO(out))
    assert answers["prediction"].tolist() == ["'=cat()", "-1"] * 45
    assert answers["confidence"].equals(wb.load("pets.brain").predict("pets.csv")["confidence"])
    assert err == ""
    assert run("predict pets.brain pets.csv -o answers.csv").out == ""
    assert Path("answers.csv").read_text() == out
    declined = run("predict pets.brain pets.csv --min-confidence 1").out
    assert declined.splitlines()[1].startswith(",0.")
    assert json.loads(run("evaluate pets.brain pets.csv --json").out)["accuracy"] == 1
    assert "no training rows" in run("info pets.brain").out


def test_learn_with_kept_examples(run):
    write_pets("new.csv", ["dog"], first=2)
    run(TRAIN + " --keep 10")
    assert "holds 20 training examples" in run("info pets.brain").out
    before = files()["pets.brain"]
    out = run("learn pets.brain new.csv").out
    assert 'New classes: "dog"' in out
    assert "held-out new examples: accuracy 0.0% before, 100.0% after" in out
    assert files()["pets.brain"] == before
    assert "holds 30 training examples" in run("info pets-2.brain").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train none.csv", "Cannot read none.csv"),
        ("train pets.csv", '"a", "b", "kind"'),
        ("train pets.csv --target kin", 'Did you mean "kind"'),
        (TRAIN + " --learning-rate 1e6", "diverged"),
        (TRAIN + " --layers many", "like 128,64"),
        (TRAIN + " -o pets.csv", "is an input"),
        (TRAIN + " -o nowhere/m.brain", "does not exist"),
        (TRAIN + " -o m.txt", "must end in"),
        (TRAIN + " -o m.brain --report m.brain", "both name"),
        (TRAIN + " --report pets.csv", "replaces nothing"),
        (TRAIN + " --report pets-2.brain", ".html"),
        ("evaluate pets.brain pets.csv --report page.html", "replaces nothing"),
        ("predict pets.brain pets.csv -o ./pets.csv", "is an input"),
        ("predict pets.brain pets.csv -o pets.brain", "is an input"),
        ("predict pets.brain other.csv -o page.html", 'lacks the column "b"'),
        ("predict pets.brain pets.csv --min-confidence 50", "from 0 to 1"),
        ("predict pets.csv pets.brain", "is not a model"),
        ("export pets.brain pets.brain", "is an input"),
        ("learn pets.brain pets.csv", "--forget"),
        ("learn pets.brain other.csv --with pets.csv -o pets.csv", "is an input"),
        ("learn pets.brain pets.csv --forget --learning-rate 1e6 -o pets.brain", "diverged"),
    ],
)
def test_a_mistake_is_one_message_and_changes_no_file(run, line, message):
    run(TRAIN)
    Path("page.html").write_text("mine")
    Path("other.csv").write_text("a,c\n1,2\n")
    before = files()
    out, err = run(line, status=2)
    assert message in err.splitlines()[-1]
    assert (out, files()) == ("", before)


def test_examples_train_and_replace_nothing(run):
    Path("wine-test.csv").write_text("mine")
    run("examples .")
    assert Path("wine-test.csv").read_text() == "mine"
    assert "all already" in run("examples .").out
    assert 'regress "target"' in run("train diabetes.csv --epochs 1").err
    run("train digits-test --epochs 1 --ensemble 1")
    lines = run("predict digits-test.brain digits/3").out.splitlines()
    assert lines[0] == "file,prediction,confidence"
    assert len(lines) == 1 + len(list(Path("digits/3").iterdir()))


@pytest.mark.parametrize(
    ("line", "stage", "saved"),
    [
        (TRAIN, "wirebrain.model.kinds.read_training_data", None),
        (TRAIN + " -o m.brain", "wirebrain.model.fit.budget.Budget.tell", "m"),
        ("learn pets.brain pets.csv --forget", "wirebrain.model.update.intake._read", None),
        ("learn pets.brain pets.csv --forget", "wirebrain.model.fit.budget.Budget.tell", "pets"),
        ("teach multiplexer.xml", "wirebrain.Brain.teach", "multiplexer-taught"),
    ],
)
def test_ctrl_c_saves_whatever_was_learnt(run, monkeypatch, line, stage, saved):
    from wirebrain.lessons import write_files

    run(TRAIN)
    write_files(".")
    before = files()
    monkeypatch.setattr(stage, lambda *_, **__: signal.raise_signal(signal.SIGINT))
    run(line, status=130)
    made = files().keys() - before.keys()
    assert made == ({f"{saved}.interrupted.brain"} if saved else set())
    assert all(len(wb.load(name).brain.weights) for name in made)


@posix_only
def test_a_terminal_asks_for_the_target_shows_a_bar_and_takes_ctrl_c(run):
    ours, theirs = os.openpty()
    line = [*COMMAND, "train", "pets.csv", "--epochs", "10000"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(line, env=os.environ | {"TERM": "xterm"}, **streams) as process:
        os.close(theirs)

        def wait_for(text):
            shown = b""
            while text not in shown:
                shown += os.read(ours, 4096)

        try:
            wait_for(b"name or number")
            os.write(ours, b"3\n")
            wait_for(b"loss")
            process.send_signal(signal.SIGINT)
            wait_for(b"pets.interrupted.brain")
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(ours)
    assert wb.load("pets.interrupted.brain").evaluate("pets.csv")["accuracy"] > 0.9


@posix_only
@pytest.mark.parametrize("line", ["predict pets.brain pets.csv", "info pets.brain"])
def test_a_closed_pipe_ends_a_command_quietly(run, line):
    run(TRAIN)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        COMMAND + line.split(), stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert done.stderr == b""


def test_importing_and_help_load_no_heavy_library():
    line = [sys.executable, "-X", "importtime", "-m", "wirebrain", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = {entry.rpartition("|")[2].strip() for entry in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "pandas", "pyarrow", "sklearn", "PIL", "rich", "nicegui"}
