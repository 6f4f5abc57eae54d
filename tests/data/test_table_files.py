import contextlib
import datetime
import gzip
import random
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from wirebrain.data.tables import ReadOptions, open_table, read_rows, survey, text
from wirebrain.data.tables.dates import parse_date
from wirebrain.data.tables.numerals import parse_number
from wirebrain.errors import DataError, FileError, WirebrainError

CLEAN = "size,town,y\n1.5,Köln,no\n2.25,Bonn,yes\n-3,Köln,no\n1200,Bonn,yes\n"
VALUES = [[1.5, 1], [2.25, 0], [-3, 1], [1200, 0]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200")
SAVED_FORMS = {
    "clean": CLEAN.encode(),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "aligned": CLEAN.replace(",", "   ").encode(),
    "decimal commas": GERMAN.encode(),
    "declared separator": ("sep=;\n" + GERMAN).encode(),
    "spaces and quotes": CLEAN.replace(",Bonn", ', "Bonn"').encode(),
    "title": ("Sizes, by town\n\n" + CLEAN).encode(),
    "padded title": ("Sizes,,\n,,\n" + CLEAN).encode(),
    "units": CLEAN.replace("y\n", "y\n(cm),,\n", 1).encode(),
    "units in cells": re.sub(r"(\d),", r"\1 cm,", CLEAN).encode(),
    "empty rows": CLEAN.replace("yes\n", "yes\n,,\n \n").encode(),
    "total": (CLEAN + "1200.75,Total,\n").encode(),
    "footnote": (CLEAN + "\nSource: town records\n").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "repeated header": CLEAN.replace("-3", "size,town,y\n-3").encode(),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "a[1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_alike(save, form):
    data = survey(open_table(save(SAVED_FORMS[form])), target="y")
    assert [column.name for column in data.layout.columns] == ["size", "town", "y"]
    assert data.layout.inputs[1].categories == ("Bonn", "Köln")
    assert_array_equal(data.values, VALUES)
    assert_array_equal(data.targets, [[0], [1], [0], [1]])
    layout = survey(open_table(save(CLEAN)), target="y").layout
    assert_array_equal(next(read_rows(save(SAVED_FORMS[form]), layout)).values, VALUES)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", None, 4),
        ("0,1,2\n0,1,1\n1,0,1\n1,1,0\n", None, 4),
        (",,1\n3,4,1\n5,6,0\n7,8,0\n", None, 4),
        ("red,big,a\nblue,big,b\nred,small,a\nblue,small,b\n", None, 4),
        ("hue,size\nred,big\nblue,big\nred,small\n", ["hue", "size"], 3),
        ("0,1,2,y\n.5,.1,.2,a\n.6,.3,.1,b\n", ["0", "1", "2", "y"], 2),
        ("town,2019,2020\nx,5,6\ny,7,8\nz,1,2\n", ["town", "2019", "2020"], 3),
        ("a,a,b\n1,2,3\n4,5,6\n", ["a", "a_2", "b"], 2),
        ('"a" "b"\n"1" 2 3\n"2" 4 5\n"3" 6 7\n', ["column_1", "a", "b"], 3),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("By,Bob\nDate,2024-01-02\n\nx,y\n1,2\n2,3\n4,1\n7,8\n", ["x", "y"], 4),
        ("# one more note\n# note\nx y\n1 2\n2 3\n4 1\n", ["x", "y"], 3),
        ("x,y\n", ["x", "y"], 0),
        ("town\nNew York\nBonn\nSan Jose\n", ["town"], 3),
    ],
)
def test_header_is_found(save, content, names, rows):
    table = open_table(save(content))
    assert (table.names if table.has_header else None) == names
    assert len(table.preview()) == rows


def test_lines_and_late_words_across_blocks(save, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_SIZE", 64)
    rows = [f'{i % 2:03},"a\nb",{i}.5' if i % 9 == 8 else f"{i % 2:03},c,{i}.5" for i in range(60)]
    path = save("code,note,y\n" + "\n".join(rows + ["x,c,1.5"] * 30))
    data = survey(open_table(path), target="y")
    assert data.layout.inputs[0].categories == ("000", "001", "x")
    assert_array_equal(data.lines[:60], [2 + i + i // 9 for i in range(60)])
    assert_array_equal(data.targets[:60, 0], np.arange(60) + 0.5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 values, but the table has 3 columns"),
        ("a,b,y\n1,2,3\n4,5,6\n6,7,8,9\n", "line 4 has 4 values"),
        ('a,y\n1,p\n2,"q\n3,p\n4,q\n', "line 3: a quotation mark is never closed"),
        ("a,y\n1,p\ninf,q\n3,p\n", "line 3.*infinity"),
        ("d,y\n01/02/2024,p\n03/04/2024,q\n", "line 2.*day_first="),
        ("a,y\n1,p\n2,p\n", "only one class"),
        ("a,y\n", "no rows"),
        ("", "empty"),
    ],
)
def test_bad_tables_are_explained(save, content, message):
    with pytest.raises(DataError, match=message):
        survey(open_table(save(content)), target="y")


@pytest.mark.parametrize(
    "content", [gzip.compress(CLEAN.encode())[:-9], b"PK\x03\x04 cut off", b"PAR1\x15 cut off"]
)
def test_damaged_files(save, content):
    with pytest.raises(FileError):
        open_table(save(content))


def test_gzip_bomb(save):
    with pytest.raises(FileError, match="unpacks"):
        open_table(save(gzip.compress(b"0" * (1 << 20)) * 100))


def test_fann(save):
    content = "3 2 1\n0 1\n1\n1 0\n1\n1 1\n0\n"
    data = survey(open_table(save(content)))
    assert_array_equal(data.values, [[0, 1], [1, 0], [1, 1]])
    assert_array_equal(data.targets, [[1], [1], [0]])
    with pytest.raises(DataError, match="promises 4 rows"):
        survey(open_table(save("4" + content[1:])))


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Title"], [], ["x", "day", "y"]]:
        sheet.append(row)
    for i in range(4):
        sheet.append([i + 0.125, datetime.date(1970, 1, 1 + i), 10 ** (i % 2)])
    book.save(tmp_path / "a.xlsx")
    data = survey(open_table(tmp_path / "a.xlsx"), target="y")
    assert_array_equal(data.values, [[i + 0.125, i] for i in range(4)])
    assert data.layout.targets[0].categories == ("1", "10")
    assert_array_equal(data.lines, [4, 5, 6, 7])
    assert open_table(tmp_path / "a.xlsx", ReadOptions(sheet=1)).names == ["Read me first"]
    sheet["XFD1000000"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(FileError, match="XFD1000000"):
        open_table(tmp_path / "a.xlsx")


def test_parquet_and_frames_agree(tmp_path):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3, 9], "Int64"),
            "c": pd.Categorical(["b", "a", None, "a"]),
            "d": pd.to_datetime(["1970-01-02", None, "1970-01-04", "1970-01-05"], utc=True),
            "y": [True, False, True, False],
        }
    )
    frame.to_parquet(tmp_path / "a.parquet")
    for source in frame, tmp_path / "a.parquet", frame.to_dict("records"), frame.to_dict("list"):
        data = survey(open_table(source), target="y")
        assert_array_equal(data.values, [[1, 1, 1], [np.nan, 0, np.nan], [3, np.nan, 3], [9, 0, 4]])
        assert [repr(label) for label in data.layout.targets[0].labels] == ["False", "True"]


@pytest.mark.parametrize(
    ("word", "value"),
    [
        *{"$1,234.50": 1234.5, "1.234,5": 1234.5, "0,125": 0.125, "1 234": 1234}.items(),
        *{"12%": 0.12, "(3)": -3, "3-": -3, "1E3": 1000, "1_0": None, "1.2.3": None}.items(),
    ],
)
def test_number_spellings(word, value):
    assert parse_number(word) == value


@pytest.mark.parametrize(
    "word",
    [
        "1970-02-01",
        "1/2/1970",
        "01.02.70",
        "1 Feb 1970",
        "February 1, 1970",
        "1970-02-01T01:00+01",
        "1970-02",
        "1970 Feb",
        "February 1970",
    ],
)
def test_date_spellings(word):
    assert parse_date(word, day_first=True) == 31


def test_any_text_loads_or_is_explained(save):
    chance = random.Random(0)
    cells = [
        "",
        "",
        "1",
        "2",
        "0",
        "1,5",
        "2.5",
        "a",
        "b c",
        '"',
        "NA",
        "1/2/2020",
        "Total",
        "²",
        "#",
    ]
    layout = survey(open_table(save("a,y\n1,p\n2,q\n")), target="y").layout
    loaded = 0
    for _ in range(400):
        width, mark = chance.randint(1, 5), chance.choice(",;\t ")
        widths = [chance.choice([width] * 8 + [0, 1, 6]) for _ in range(chance.randint(0, 8))]
        path = save("\n".join(mark.join(chance.choices(cells, k=k)) for k in widths))
        options = ReadOptions(header=chance.choice([None, None, True, False]))
        with contextlib.suppress(WirebrainError):
            list(read_rows(path, layout, options))
        with contextlib.suppress(WirebrainError):
            data = survey(open_table(path, options), target=1)
            assert len(data.values) == len(data.targets) == len(data.lines) > 0
            loaded += 1
    assert loaded > 20
