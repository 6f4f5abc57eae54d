import errno
import json
import os
import random
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import wirebrain as wb
from wirebrain.errors import FileError
from wirebrain.formats import from_bytes, to_bytes
from wirebrain.formats.brain_file import KEY, checksum_of

ODD_VALUES = [None, True, -1, 0, 1, 2, 0.5, 1e308, 10**9, 10**30, "", "x", [], [[]], [1], {}]


def people(rows=60):
    draw = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "name": [f"Person number {n}" for n in range(rows)],
            "age": np.where(draw.random(rows) < 0.1, np.nan, draw.uniform(20, 70, rows)),
            "town": draw.choice(["Oslo", "Łódź"], rows),
            "day": pd.date_range("2020-01-01", periods=rows, freq="3D"),
            "label": draw.choice([2, 10, 63], rows),
        }
    )


@pytest.fixture(scope="module")
def cases():
    small = {"epochs": 1, "ensemble": 2, "layers": (3,), "keep": 2, "notify": [].append}
    pixels = np.random.default_rng(0).integers(256, size=(12, 8, 8), dtype=np.uint8)
    pictures = wb.train({"a": list(pixels[:6]), "b": list(pixels[6:])}, filters=(2,), **small)
    return {
        "table": (wb.train(people(), activation="tanh", bins=3, **small), people(5)),
        "pictures": (pictures, list(pixels[:2])),
        "bare": (wb.Model(wb.Brain.layered([2, 3, 2])), [[0, 1]]),
    }


def opened(content):
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    description = json.loads(header["__metadata__"][KEY])
    del description["checksum"]
    return description, safetensors.numpy.load(content)


def signed(description, arrays):
    text = json.dumps(description | {"checksum": checksum_of(description, arrays)})
    return safetensors.numpy.save(arrays, {KEY: text})


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, check=False).returncode


def test_a_new_process_answers_and_saves_the_same(cases, tmp_path):
    for kind, (model, source) in cases.items():
        wb.save(model, tmp_path / f"{kind}.brain")
        pd.to_pickle(source, tmp_path / f"{kind}.in")
    code = f"""
import pandas as pd, wirebrain as wb
for kind in {list(cases)}:
    model = wb.load(kind + ".brain")
    model.predict(pd.read_pickle(kind + ".in"), probabilities=True).to_pickle(kind + ".out")
    wb.save(model, kind + "-again.brain")
"""
    assert python(code, tmp_path) == 0
    for kind, (model, source) in cases.items():
        answers = pd.read_pickle(tmp_path / f"{kind}.out")
        assert answers.equals(model.predict(source, probabilities=True))
        assert (tmp_path / f"{kind}-again.brain").read_bytes() == to_bytes(model, "m.brain")


def test_a_file_holds_no_rows_unless_asked(cases):
    content = to_bytes(wb.train(people(), epochs=1, notify=[].append), "m.brain")
    assert b"Person" not in content
    assert not [name for name in opened(content)[1] if name.startswith("kept")]
    assert len(from_bytes(to_bytes(cases["table"][0], "m.brain"), "m").kept) == 6


def test_other_files_are_refused_with_the_reason(cases):
    content = to_bytes(cases["table"][0], "m.brain")
    description, arrays = opened(content)
    for bad, reason in [
        (b"", "is empty"),
        (b"x,y\n1,2\n", "is not a model"),
        (content[:100], "cut off"),
        (content[:-1], "cut off"),
        (safetensors.numpy.save(arrays), "another program"),
        (signed(description | {"format": 4}, arrays), "newer Wirebrain"),
        (signed(description, arrays | {"kept.truth": arrays["kept.truth"] + 9}), "do not fit"),
    ]:
        with pytest.raises(FileError, match=f"^my.brain .*{reason}"):
            from_bytes(bad, "my.brain")


def test_no_flipped_bit_changes_a_model_in_silence(cases):
    content, draw = to_bytes(cases["table"][0], "m.brain"), random.Random(0)
    for place in draw.sample(range(len(content)), 1500):
        flipped = bytearray(content)
        flipped[place] ^= 1 << draw.randrange(8)
        try:
            model = from_bytes(bytes(flipped), "m.brain")
        except FileError:
            continue
        assert to_bytes(model, "m.brain") == content


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize("kind", ["table", "pictures", "bare"])
def test_a_garbled_description_works_or_gets_a_clear_error(cases, kind):
    model, source = cases[kind]
    content, draw, outcomes = to_bytes(model, "m.brain"), random.Random(0), set()
    for _ in range(int(os.environ.get("FUZZ", 400))):
        description, arrays = opened(content)
        node, key = draw.choice(list(places(description)))
        if draw.random() < 0.15:
            del node[key]
        else:
            node[key] = draw.choice(ODD_VALUES)
        try:
            with warnings.catch_warnings(action="ignore"):
                answers = from_bytes(signed(description, arrays), "m.brain").predict(source)
            outcomes.add(len(answers))
        except wb.WirebrainError:
            outcomes.add("refused")
    assert outcomes - {len(source)} == {"refused"}


def test_a_full_disk_leaves_the_old_file_whole(cases, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "m.brain").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError, match=r"No space left.*Nothing was changed"):
        wb.save(cases["table"][0], path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_kill_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "m.brain").write_bytes(b"old")
    code = """
import os, wirebrain as wb
os.fsync = lambda _: os._exit(9)
wb.save(wb.Brain.layered([2, 2]), "m.brain")
"""
    assert python(code, tmp_path) == 9
    assert (tmp_path / "m.brain").read_bytes() == b"old"
