"""Surveys, logs, JSON, ARFF, workbooks, code pages, folders and zip files."""

import bz2
import contextlib
import io
import json
import pickle
import random
import sqlite3
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from openpyxl.styles import Font

from wirebrain.data import folders
from wirebrain.data.tables import open_table, read_rows, survey
from wirebrain.errors import DataError, FileError, WirebrainError

ROWS = [(18.5 + k * 7 % 11, 40 + k * 13 % 29, ("off", "on")[k % 2]) for k in range(40)]
RECORDS = [{"temp": t, "hum": h, "label": word} for t, h, word in ROWS]
LINES = [f"{t},{h},{word}\n" for t, h, word in ROWS]
HEADER = "temp,hum,label\n"
CSV = HEADER + "".join(LINES)
FRAME = pd.DataFrame(RECORDS)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def logged(form):
    return "".join(form.format(*row) + "\n" for row in ROWS)


ARFF = (
    "% A remark, with a comma\n" * 400
    + "@RELATION heater\n@attribute temp numeric\n@ATTRIBUTE 'hum' REAL\n"
    + "@attribute label{off,on}\n\n@data\n% more\n"
    + logged("{}, {}, '{}'")
)
FORMS = {
    "json lines": "".join(json.dumps(each) + "\n" for each in RECORDS),
    "json array": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2),
    "an object on each line": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "json with remarks": "```json\n// from the logger\n" + json.dumps(RECORDS, indent=1) + "\n```",
    "web service": json.dumps({"ok": True, "result": {"count": 40, "items": RECORDS}}),
    "series": json.dumps({"units": {"temp": "C"}, "hourly": FRAME.to_dict("list")}),
    "sheet": json.dumps({"range": "A1:C41", "values": [list(FRAME), *ROWS]}),
    "json by name": json.dumps(FRAME.to_dict("list")),
    **{f"pandas {how}": FRAME.to_json(orient=how) for how in ("columns", "index", "split")},
    "arff": ARFF,
    "plotter": logged("temp:{},hum:{},label:{}"),
    "spaced plotter": logged("temp: {}\thum: {}\tlabel: {}"),
    "key=value": "Sensor ready\n" + logged("temp={}C hum={} label={}") + "temp=2",
    "stamped plotter": logged("08:00:01.013 -> temp:{},hum:{},label:{}"),
    "stamped": "".join(f"08:00:01.013 -> {line}" for line in [HEADER, *LINES]),
    "restart": HEADER + "".join([*LINES[:9], "Card ready\nLOG002.CSV\n", HEADER, *LINES[9:]]),
    "cut short": CSV + "21.5,3",
    "a ragged row": HEADER + "".join([*LINES[:9], "2,3,4,5\n", *LINES[9:]]),
    "survey": HEADER + ",Response,Response\n" + "".join(LINES),
    "questions": HEADER + 'How warm?,How damp?,Heating?\n"{""Id"":1}",Q2,Q3\n' + "".join(LINES),
    "zip": zipped({"data/a.csv": CSV, "data/README.txt": "Notes", "__MACOSX/._a.csv": "x"}),
    "zip of parts": zipped({"train.csv": CSV, "test.csv": HEADER}),
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="file.csv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_alike(save, form):
    data = survey(open_table(save(FORMS[form])))
    assert [column.name for column in data.layout.columns] == ["temp", "hum", "label"]
    assert data.values.tolist() == [[t, h] for t, h, _ in ROWS]
    assert data.targets[:, 0].tolist() == [0, 1] * 20
    if form not in ("a ragged row", "zip of parts"):
        rows = read_rows(save(FORMS[form]), data.layout, with_empty=True)
        assert_array_equal(np.concatenate([each.values for each in rows]), data.values)


def test_skipped_lines_are_named_and_many_are_an_error(save):
    assert "skipped lines 11, 12, which" in survey(open_table(save(FORMS["restart"]))).notices[0]
    with pytest.raises(DataError, match=r"line 42 has 2 values.*4 more of its lines"):
        survey(open_table(save(CSV + "1,2\n" * 5 + LINES[0])))
    layout = survey(open_table(save(CSV))).layout
    with pytest.raises(DataError, match="line 11 has 4 values"):
        list(read_rows(save(FORMS["a ragged row"]), layout, with_empty=True))


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("Accel X: 1, Y: 2 Gyro X: 3, Y: 4", {"Accel X": "1", "Y": "2", "Gyro X": "3", "Y_2": "4"}),
        (
            "Temp: 20.5°C 68.9°F  Heat index: 21 C",
            {"Temp": "20.5°C", "Temp_2": "68.9°F", "Heat index": "21 C"},
        ),
        ("[10:00:01] t=1 state=on", {"start": "10:00:01", "t": "1", "state": "on"}),
    ],
)
def test_no_reading_in_a_log_is_lost(save, line, fields):
    table = open_table(save(f"{line}\n" * 5))
    assert dict(zip(table.names, table.preview()[0], strict=True)) == fields


def test_a_record_with_a_history_is_one_row(save):
    layout = survey(open_table(save(CSV))).layout
    (rows,) = read_rows(save(json.dumps({"temp": 1, "hum": 2, "history": RECORDS})), layout)
    assert rows.values.tolist() == [[1, 2]]


def test_stamped_numbers_keep_their_first_reading(save):
    table = open_table(save("08:00:01.013 -> 20.1,50.2\n08:00:02.013 -> 20.4,50.0\n"))
    assert table.preview() == [["20.1", "50.2"], ["20.4", "50.0"]]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("temp,hum\nunknown,unknown\n1,1\n,\n9,9\n", [2, 3, 4, 5]),
        ("who,temp,hum\nEsso,1,50\nShell,2,60\nTotal,7,61\n", [2, 3, 4]),
        ("who,temp,hum\nEsso,1,50\nShell,2,60\nTotal,3,110\n", [2, 3]),
        ("temp,hum\n,\n1,1\n\n9,9\n,\n", [2, 3, 5, 6]),
        ("temp,hum\n°C,%\n1,1\n9,9\n,\n,\n,\n", [3, 4]),
        ('temp,hum\n"",""\n1, "1"\n,\n \n9,9\n\n\n', [2, 3, 4, 6]),
    ],
)
def test_every_row_is_read_for_an_answer(save, content, lines):
    layout = survey(open_table(save(CSV))).layout
    rows = read_rows(save(content), layout, with_empty=True)
    assert [line for each in rows for line in each.lines] == lines


def test_a_blank_line_is_a_row_of_a_lone_column(save):
    layout = survey(open_table(save(CSV)), ignore="hum").layout
    (rows,) = read_rows(save("temp\n1\n\n3\n\n"), layout, with_empty=True)
    assert_array_equal(rows.values[:, 0], [1, np.nan, 3])


def test_a_first_row_of_rare_answers_is_data(save):
    rows = ["teal,huge,no"] + ["red,big,no", "blue,small,yes"] * 20
    assert len(survey(open_table(save("hue,size,label\n" + "\n".join(rows)))).values) == 41


def test_nested_fields_are_flattened_as_in_a_dict(save):
    records = [
        {"at": {"x": k / 7, "pos": [k % 5, 2.5 * k]}, "tags": ["a", "b"][: k % 3], "label": k % 2}
        for k in range(30)
    ]
    data = survey(open_table(save(json.dumps(records))), kinds={"tags": "list"})
    assert [c.name for c in data.layout.inputs] == ["at.x", "at.pos.1", "at.pos.2", "tags"]
    assert next(read_rows(records[8], data.layout)).values.tolist() == [[8 / 7, 3, 20, 3]]


def test_arff_declares_its_classes_and_quotes_its_text(save):
    head = "@relation r\n@attribute 'a note' string\n@attribute x real\n@attribute y {10,20,90}\n"
    rows = "@data\n'it\\'s, so',1.5,10\n\"Köln\",?,20\nplain,3,90\n"
    table = open_table(save(head + rows))
    assert table.preview() == [["it's, so", "1.5", "10"], ["Köln", "?", "20"], ["plain", "3", "90"]]
    assert survey(table).layout.targets[0].categories == ("10", "20", "90")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "España Málaga Logroño"),
        ("cp1252", "Malmö Århus Tromsø"),
        ("cp1252", "£ €"),
        ("cp1250", "Łódź Kraków Gdańsk"),
        ("cp1251", "Москва Казань Самара"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1254", "İzmir Eskişehir Muğla"),
        ("gbk", "北京 上海 广州"),
        ("cp949", "서울 부산 대구"),
        ("cp932", "東京 大阪 さいたま"),
    ],
)
def test_code_pages(save, encoding, words):
    towns = words.split()
    lines = [f"{k / 7:.2f},{towns[k % len(towns)]}\n" for k in range(200)]
    data = survey(open_table(save(("x,label\n" + "".join(lines)).encode(encoding))))
    assert set(data.layout.targets[0].categories) == set(towns)
    assert len(towns[0]) == 1 or f"is read as {data.layout.encoding}" in data.notices[0]
    one = save(("x,label\n" + lines[1]).encode(encoding))
    (rows,) = read_rows(one, data.layout, with_targets=True)
    assert data.layout.targets[0].categories[int(rows.targets[0, 0])] == towns[1]


def database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table t (a)")
        return connection.serialize()


UNREAD = {
    "a PDF": b"%PDF-1.7\n1,2,3\n4,5,6\n",
    "SQLite": database(),
    "pickle": pickle.dumps(RECORDS),
    "an archive": bz2.compress(CSV.encode()),
    "a web page": FRAME.to_html().encode(),
    "XML": b'<?xml version="1.0"?>\n<rows>\n<row a="1,2"/>\n</rows>',
    "SQL,": b"-- dump\nINSERT INTO t VALUES (1,2);\nINSERT INTO t VALUES (3,4);\n",
    "YAML": b"- a: 1\n  b: 2\n- a: 3\n  b: 4\n",
    "LIBSVM": b"1 3:0.5 7:1\n-1 2:0.25\n1 1:1 2:2\n",
    "not valid JSON": json.dumps(RECORDS)[:-30].encode(),
    "double quotes": "".join(f"{each}\n" for each in RECORDS).encode(),
    "nested over 20 deep": b'{"a":' * 30 + b"1" + b"}" * 30,
    "nested over 20": b"[" * 100_000,
    "several tables": json.dumps({"cats": RECORDS, "dogs": RECORDS}).encode(),
    "lies outside it": zipped({"../a.csv": CSV}),
    "outside it": zipped({"/etc/a.csv": CSV}),
    "over 50 deep": zipped({"a/" * 60 + "a.csv": CSV}),
    "500 times": zipped({"a.csv": bytes(70 << 20)}),
    "unusual way": zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2),
    "within another": zipped({"a.csv": zipped({"b.csv": CSV})}),
    'only "a.pdf"': zipped({"a.pdf": "x"}),
}


@pytest.mark.parametrize("what", UNREAD)
def test_what_is_not_read_is_named(save, what):
    with pytest.raises(WirebrainError, match=what):
        open_table(save(UNREAD[what]))


def test_a_zip_with_a_password_or_too_many_files(save, monkeypatch):
    content = bytearray(zipped({"a.csv": CSV}))
    content[content.rindex(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(FileError, match="password"):
        open_table(save(bytes(content)))
    monkeypatch.setattr(folders, "MOST_PACKED_FILES", 2)
    with pytest.raises(FileError, match="over 2 files"):
        open_table(save(zipped(dict.fromkeys("abc", ""))))


def test_a_table_for_each_class(save, tmp_path):
    save("red,green\n1,5\n2,6\n", "fruit/lime.csv")
    save("Green;Red\n1,5;7\n", "fruit/plum.csv")
    data = survey(open_table(tmp_path / "fruit"))
    assert data.layout.targets[0].categories == ("lime", "plum")
    assert (data.values.tolist(), data.targets.tolist()) == (
        [[1, 5], [2, 6], [7, 1.5]],
        [[0], [0], [1]],
    )
    by_green = survey(open_table(tmp_path / "fruit"), target="green")
    assert [column.name for column in by_green.layout.inputs] == ["red"]
    save("blue,green\n1,5\n", "fruit/sloe.csv")
    with pytest.raises(DataError, match=r"differ in their columns.*sloe\.csv"):
        open_table(tmp_path / "fruit")


def test_merged_cells_a_far_style_and_a_chart_sheet(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["Prices"], ["region", "size", "y"]]:
        sheet.append(row)
    for k in range(12):
        sheet.append([None if k % 3 else ("north", "south")[k % 2], k * 1.5, k * k])
    sheet.append(["Source: the shop's books"])
    for cells in "A1:C1", "A3:A5", "A6:A8", "A9:A11", "A12:A14", "A15:C15":
        sheet.merge_cells(cells)
    sheet["XFD1"].font = sheet["A900000"].font = Font(bold=True)
    chart = openpyxl.chart.BarChart()
    chart.add_data(openpyxl.chart.Reference(sheet, 2, 3, 2, 14))
    book.create_chartsheet("Chart", 0).add_chart(chart)
    book.save(tmp_path / "a.xlsx")
    data = survey(open_table(tmp_path / "a.xlsx"), target="y")
    assert data.values[:, 0].tolist() == [0, 0, 0, 1, 1, 1] * 2


def test_a_workbook_that_understates_its_size_or_has_a_password(save):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(stream)
    with zipfile.ZipFile(stream) as archive:
        parts = {n: archive.read(n).replace(b"A1:ZZ1000000", b"A1:B2") for n in archive.namelist()}
    with pytest.raises(FileError, match="reach ZZ1000000"):
        open_table(save(zipped(parts)))
    locked = (
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600) + "EncryptedPackage".encode("utf-16-le")
    )
    with pytest.raises(FileError, match="password"):
        open_table(save(locked))


@pytest.mark.parametrize(
    "form", ["json lines", "web service", "pandas split", "arff", "key=value", "stamped", "zip"]
)
def test_damaged_files_load_or_are_explained(save, form):
    chance, whole = random.Random(0), FORMS[form]
    whole = whole if isinstance(whole, bytes) else whole.split("comma\n")[-1].encode()
    layout, outcomes = survey(open_table(save(CSV))).layout, set()
    pieces = [
        b"",
        b"{",
        b"}",
        b"[]",
        b'"',
        b"'",
        b",",
        b":",
        b"\n",
        b"null",
        b"1e999",
        b"\xff",
        b"\0",
    ]
    for _ in range(80):
        content = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content))
            content[at : at + chance.choice([0, 1, 1, 9])] = chance.choice(pieces)
        path = save(bytes(content))
        with contextlib.suppress(WirebrainError):
            list(read_rows(path, layout, with_empty=True, with_input=True))
        try:
            data = survey(open_table(path), target=1)
            outcomes.add(len(data.values) == len(data.lines) > 0)
        except WirebrainError:
            outcomes.add(None)
    assert outcomes - {None} == {True}
