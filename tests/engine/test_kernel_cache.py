"""Compiling once, and surviving whatever happens to the cache. Each case is a new process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wirebrain as wb
from wirebrain.engine import compiling

WATCH = """
import json
from numba.core import event
from wirebrain.engine import compiling

with event.install_recorder("numba:compile") as recorder:
    {}
print(json.dumps([answer, len(recorder.buffer), str(compiling.cache_folder())]))
"""
WHOLE_ENGINE = """
    import wirebrain as wb
    brain = wb.Brain.layered([2, 37, 2], "sine", "linear")
    brain.connect("hidden1", "hidden1")
    brain.train([[[1, 2]]], [[[3, 4]]], 300, learning_rate=0.02)
    brain["out"].correct([0, 0], 0)
    answer = brain.think([1, 2]).round().tolist()
"""
# A cache that starts empty is filled with two small kernels only, to keep these tests quick.
TWO_KERNELS = """
    compiling.KERNEL_MODULES = ("ordering",)
    import wirebrain as wb
    brain = wb.Brain()
    web = brain.hidden("web", 3)
    answer = brain.connect(web, web, pairs=([0, 1, 2], [1, 2, 0])).delayed.tolist()
"""
DELAYS = [False, False, True]


def start(script, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", WATCH.format(script.strip())],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """(the script's answer, whether it compiled, its cache folder, its notices)."""
    printed, notices = process.communicate(timeout=300)
    assert process.returncode == 0, notices
    answer, compiles, folder = json.loads(printed)
    return answer, compiles > 0, Path(folder), notices


@pytest.fixture(scope="module")
def filled():
    wb.Brain.layered([1, 2]).think([0])
    return compiling.cache_folder()


def test_a_second_process_compiles_nothing_for_a_new_shape(filled):
    assert finish(start(WHOLE_ENGINE)) == ([3, 4], False, filled, "")


def test_a_damaged_file_costs_only_time(filled, tmp_path):
    shutil.copytree(filled, tmp_path / filled.name)
    (file,) = tmp_path.rglob("running.think-*.nbc")
    file.write_bytes(file.read_bytes()[:1000])
    assert finish(start(WHOLE_ENGINE, NUMBA_CACHE_DIR=tmp_path))[:2] == ([3, 4], True)


def test_two_first_runs_share_one_cache_and_a_ruined_one_is_refilled(tmp_path):
    def run():
        return start(TWO_KERNELS, NUMBA_CACHE_DIR=tmp_path)

    results = [finish(process) for process in [run(), run()]]
    assert sorted(result[:2] for result in results) == [(DELAYS, False), (DELAYS, True)]
    assert all(compiling.NOTICE in notices for _, compiled, _, notices in results if compiled)
    for file in tmp_path.rglob("*.nbi"):
        file.write_bytes(b"ruined")
    assert [finish(run())[:2] for _ in range(3)][::2] == [(DELAYS, True), (DELAYS, False)]


def test_a_cache_that_cannot_be_written_gives_a_notice_and_right_answers(tmp_path):
    (in_the_way := tmp_path / "file").touch()
    answer, _, _, notices = finish(start(TWO_KERNELS, NUMBA_CACHE_DIR=in_the_way / "cache"))
    assert answer == DELAYS
    assert "Set NUMBA_CACHE_DIR" in notices


def test_a_change_to_any_engine_file_gives_another_folder(tmp_path, monkeypatch):
    engine = shutil.copytree(Path(compiling.__file__).parent, tmp_path / "engine")
    monkeypatch.setattr(compiling, "__file__", str(engine / "compiling.py"))
    folders = [compiling.cache_folder()]
    assert compiling.cache_folder() == folders[0]
    for source in engine.glob("*.py"):
        source.write_bytes(source.read_bytes() + b"\n")
        folders.append(compiling.cache_folder())
    assert len(set(folders)) == len(folders) > 10
