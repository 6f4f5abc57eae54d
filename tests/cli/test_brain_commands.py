import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import wirebrain as wb
from wirebrain.cli.app import app
from wirebrain.lessons import write_files

COUNTER = """<brain><layer name="in" role="input" size="1"/>
<layer name="sum" role="output" size="1" activation="linear"/>
<connect from="in" to="sum" weights="1"/><connect from="sum" to="sum" weights="1"/></brain>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(".")
    Path("counter.xml").write_text(COUNTER)


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_teach_and_think_need_no_python():
    untaught = Path("multiplexer.xml").read_bytes()
    assert run("teach multiplexer.xml --cycles 39").stdout == "Saved multiplexer-taught.xml\n"
    assert run("teach multiplexer.xml").stdout == "Saved multiplexer-taught-2.xml\n"
    assert Path("multiplexer.xml").read_bytes() == untaught
    result = run("think multiplexer-taught.xml -1 1")
    assert (np.array(result.stdout.split(), float) > 0.5).tolist() == [False, True, False, False]
    assert result.stderr == 'Firing: lamps["01"]\n'


def test_piped_results_are_utf8_whatever_the_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "wirebrain", "info", "counter.xml"]
    assert "└─ sum" in subprocess.check_output(command, encoding="utf-8")


def test_think_about_a_picture():
    run("teach letters.xml --cycles 100 -o letters.xml")
    assert run("think letters.xml letters/E.gif").stderr == 'Firing: letters["E"]\n'


def test_a_loop_keeps_its_state_between_thoughts():
    assert run("think counter.xml -.5 then 2 then -1e1").stdout == "-0.5\n1.5\n-8.5\n"
    assert run("think counter.xml -1 --repeat 3").stdout == "-1\n-2\n-3\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("think multiplexer.xml 1 1 1", "2 inputs, but was given 3 values"),
        ("think multiplexer.xml 1 one", "'one' is not a number"),
        ("think counter.xml 1 --repaet 2", "no option --repaet"),
        ("teach counter.xml", "holds no cases"),
        ("lesson leters", 'Did you mean "letters"'),
        ("lesson perceptron --plots counter.xml", "Name a folder"),
    ],
)
def test_mistakes_are_explained(line, message):
    with pytest.raises(wb.WirebrainError, match=message):
        run(line)


def test_a_lesson_runs_straight_through_and_replaces_no_plot():
    Path("multiplexer-2.png").write_text("mine")
    assert "After 39 cycles" in " ".join(run("lesson multiplexer --plots .").stdout.split())
    assert Path("multiplexer-2.png").read_text() == "mine"
    assert Path("multiplexer-2-2.png").read_bytes().startswith(b"\x89PNG")
