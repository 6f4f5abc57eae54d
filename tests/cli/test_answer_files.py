"""What `predict` writes, and what commands leave behind."""

import codecs
import datetime
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import openpyxl
import pandas as pd
import pytest

import wirebrain as wb
from wirebrain.cli.using import predict
from wirebrain.files import write_new_file

NEW = (
    "code,size,day,note,prediction\n"
    "007,1.50,2024-01-31,=1+1,old\n"
    ",,,,\n"
    '12345678901234567890,9,2024-02-29,"<r>Köln, a</r>",old\n'
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, size = tmp_path_factory.mktemp("answers"), np.r_[np.linspace(0, 10, 60), np.nan]
    rows = {"size": size, "label": np.where(size > 5, "=groß", "01")}
    wb.save(wb.train(rows, epochs=40, score=False, notify=len), folder / "m.brain")
    (folder / "new.csv").write_text(NEW, "utf-8")
    return folder


def answered(folder, name, source="new.csv", **options):
    predict(model=folder / "m.brain", data=[folder / source], output=folder / name, **options)
    return folder / name


def test_csv_has_the_input_as_written_and_a_mark_for_excel(folder):
    content = answered(folder, "a.csv", with_input=True).read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    lines = [line.rsplit(",", 2)[:2] for line in content.decode("utf-8-sig").splitlines()]
    assert lines == [
        ["code,size,day,note,prediction_given", "prediction"],
        ["007,1.50,2024-01-31,'=1+1,old", "01"],
        [",,,,", "01"],
        ['12345678901234567890,9,2024-02-29,"<r>Köln, a</r>",old', "'=groß"],
    ]
    (folder / "small.csv").write_text("size\n1\n")
    assert answered(folder, "b.csv", "small.csv").read_bytes().startswith(b"prediction,")


def test_a_workbook_has_types_and_no_formulas(folder):
    sheet = openpyxl.load_workbook(answered(folder, "a.xlsx", with_input=True)).active
    assert [row[:6] for row in sheet.values][1:] == [
        ("007", 1.5, datetime.datetime(2024, 1, 31), "=1+1", "old", "01"),
        (None, None, None, None, None, "01"),
        (
            "12345678901234567890",
            9,
            datetime.datetime(2024, 2, 29),
            "<r>Köln, a</r>",
            "old",
            "=groß",
        ),
    ]
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    again = openpyxl.load_workbook(answered(folder, "b.xlsx", "a.xlsx", with_input=True)).active
    assert [row[:4] for row in again.values] == [row[:4] for row in sheet.values]


def test_parquet_agrees_with_python(folder):
    frame = pd.read_parquet(answered(folder, "a.parquet", with_input=True))
    wanted = wb.load(folder / "m.brain").predict(folder / "new.csv", with_input=True, notify=len)
    assert wanted["size"].tolist() == ["1.50", "", "9"]
    assert frame["size"].fillna(0).tolist() == [1.5, 0, 9]
    assert frame["code"][0] == "007"
    for name in "prediction", "confidence":
        assert frame[name].tolist() == wanted[name].tolist()


def test_a_frame_keeps_its_types_and_index(folder):
    rows = pd.DataFrame({"kind": pd.Categorical(["a", " b"]), "size": [1, 9]}, index=[7, 3])
    answers = wb.load(folder / "m.brain").predict(rows, with_input=True)
    pd.testing.assert_frame_equal(answers[["kind", "size"]], rows)
    assert answers["prediction"].tolist() == ["01", "=groß"]


def test_writers_at_once_never_share_a_name(tmp_path):
    start, names = threading.Barrier(8), {}

    def write(number):
        start.wait()
        names[number] = write_new_file(str(tmp_path / "wine"), ".brain", bytes([number]))

    threads = [threading.Thread(target=write, args=[number]) for number in range(8)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert [names[number].read_bytes()[0] for number in range(8)] == list(range(8))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_leaves_no_part_file(folder, tmp_path):
    (tmp_path / "many.csv").write_text("size\n" + "1.5\n" * 20_000_000)
    command = [
        sys.executable,
        "-m",
        "wirebrain",
        "predict",
        folder / "m.brain",
        "many.csv",
        "-o",
        "a",
    ]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not list(tmp_path.glob(".*.part")) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert [path.name for path in tmp_path.iterdir()] == ["many.csv"]
