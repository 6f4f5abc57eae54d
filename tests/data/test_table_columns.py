import copy
import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from wirebrain.data.tables import (
    Layout,
    NoTargetError,
    extend,
    open_table,
    read_rows,
    survey,
    write_csv,
)
from wirebrain.errors import DataError, FileError, NotFoundError

COUNT = range(300)


def surveyed(columns, target="y", **choices):
    return survey(open_table(columns), target=target, **choices)


@pytest.fixture
def layout():
    columns = {
        "id": ["007", "008", "009", "010"],
        "Body Mass": [1.5, 2.5, 3.5, 4.5],
        "tame": [True, False, True, False],
        "y": [10, 2, 10, 2],
    }
    return surveyed(columns).layout


@pytest.mark.parametrize(
    ("name", "cells", "kind", "role"),
    [
        ("instant", list(COUNT), "id", "id"),
        ("UserId", [i * 7919 % 10007 for i in COUNT], "id", "id"),
        ("code", [f"k{i}" for i in COUNT], "id", "id"),
        ("year", [1700 + i for i in COUNT], "number", "input"),
        ("mass", [i * 7919 % 10007 for i in COUNT], "number", "input"),
        ("remark", [f"seen {i} times" for i in COUNT], "text", "input"),
        ("town", [f"t{i % 3 if i < 100 else i}" for i in COUNT], "category", "input"),
        ("children", ["0", "1", "2", "3+"] * 75, "category", "input"),
        ("flag", ["x", ""] * 150, "category", "input"),
        ("same", ["1", "1.0"] * 150, "number", "unused"),
        ("empty", [None] * 300, "number", "unused"),
        ("sale date", [20240101 + i % 28 for i in COUNT], "date", "input"),
    ],
)
def test_kinds(name, cells, kind, role):
    data = surveyed({name: cells, "z": np.sin(COUNT), "y": np.cos(COUNT)})
    column = data.layout.columns[0]
    assert (column.kind, column.role) == (kind, role)
    assert role == "input" or (column.reason and not column.categories)


def test_a_count_is_an_input_when_alone_or_asked_for():
    columns = {"k": list(COUNT), "y": np.cos(COUNT)}
    assert_array_equal(surveyed(columns).values[:, 0], COUNT)
    assert surveyed(columns | {"z": np.sin(COUNT)}, kinds={"k": "number"}).values.shape == (300, 2)


def test_a_stray_word_is_a_gap_with_a_notice():
    data = surveyed({"x": ["1", "2", "oops", "4"], "y": ["None", "a", "a", "NA"]})
    assert_array_equal(data.values, [[1], [2], [np.nan]])
    assert data.layout.targets[0].categories == ("a", "None")
    assert 'row 3: column "x" has "oops"' in data.notices[0]
    assert "1 row without a target" in data.notices[1]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["63", "2", "10", "2.0"], ("2", "10", "63")),
        (["NA", "EU", "AS"], ("AS", "EU", "NA")),
        (["NA", "YES", "NO"], ("NO", "YES")),
        (["a", "A", "+", "-"], ("+", "-", "A", "a")),
        (["011", "11"], ("011", "11")),
        ([0.5, 1.5, 2.5], ()),
    ],
)
def test_classes(cells, classes):
    data = surveyed({"x": np.sin(range(len(cells) * 5)), "y": cells * 5})
    assert [c.removesuffix(".0") for c in data.layout.targets[0].categories] == list(classes)


def test_default_targets():
    assert surveyed({"Class": [0, 1], "x": [3, 5]}, None).layout.targets[0].name == "Class"
    assert surveyed([[3, 0], [5, 1]], None).layout.targets[0].name == "column_2"
    with pytest.raises(NoTargetError) as caught:
        surveyed({"a": [0, 1], "b": [3, 5]}, None)
    assert caught.value.columns == ["a", "b"]


def test_without_a_target_every_number_is_an_input():
    for array in np.ones((1, 3)), np.c_[COUNT, np.ones(300)]:
        assert_array_equal(surveyed(array, []).values, array)


def test_kept_columns():
    columns = {"x": [1, 5, 2], "who": ["q", "p", "q"], "on": ["1970-01-03"] * 3, "y": [0, 1, 0]}
    data = surveyed(columns, ignore=["who"], keep=["who", "on"])
    assert {name: list(values) for name, values in data.kept.items()} == {
        "who": [1, 0, 1],
        "on": [2, 2, 2],
    }
    assert data.values.shape == (3, 1)


def test_lists_of_labels():
    data = surveyed({"x": [1, 5, 2], "y": ["a; b", "", "b"]}, label_separator=";")
    assert_array_equal(data.targets, [[1, 1], [0, 0], [0, 1]])
    more = extend(Layout.from_json(data.layout.to_json()), {"x": [3], "y": ["c;a"]})
    assert_array_equal(more.targets, [[1, 0, 1]])


def test_matching_by_name_and_position(layout, tmp_path):
    path = tmp_path / "new.csv"
    for content in "TAME;other;body_mass;ID\nTRUE;x;2,5;011\n", "011,2.5,true\n", "011,2.5,1,\n":
        path.write_text(content)
        (rows,) = read_rows(path, layout)
        assert_array_equal(rows.values, [[2.5, 1]])
        assert (rows.ids, rows.notices) == ({"id": ["011"]}, [])
    with pytest.raises(NotFoundError, match='lacks the column "tame"'):
        read_rows({"Body Mass": 1}, layout)
    with pytest.raises(DataError, match="5 columns"):
        read_rows(np.ones((1, 5)), layout)


def test_surprises_get_notices(layout):
    columns = {"Body Mass": [None, 1], "tame": ["True", "maybe"], "y": [7, None]}
    (rows,) = read_rows(columns, layout, with_targets=True)
    assert_array_equal(rows.values, [[np.nan, 1], [1, -1]])
    assert_array_equal(rows.targets, [[-1], [np.nan]])
    assert len(rows.notices) == 3


def test_fast_paths_agree_with_the_general_one():
    frame = pd.DataFrame({"id": [2**60, 5, 9], "y": [0, 1, 0], "x": [0.5, 1, 2], "c": list("aba")})
    for columns in frame, frame[["y", "x"]].to_numpy():
        layout = surveyed(columns, "y" if columns is frame else 1).layout
        (fast,), (general,) = read_rows(columns, layout), read_rows(open_table(columns), layout)
        assert_array_equal(fast.values, general.values)
        assert fast.ids == general.ids


def test_extending_appends(layout):
    data = extend(
        layout, {"Body Mass": [1, 2, 3], "tame": ["Half", True, True], "y": [1, 10, None]}
    )
    assert data.layout.targets[0].labels == (2, 10, 1)
    assert data.layout.inputs[1].categories == ("False", "True", "Half")
    assert_array_equal(data.values, [[1, 2], [2, 1]])
    assert_array_equal(data.targets, [[2], [1]])


def test_layouts_are_checked_when_loaded(layout):
    saved = json.loads(json.dumps(layout.to_json()))
    assert Layout.from_json(saved) == layout
    damaged = [None, [], {}, saved | {"has_header": 1}, saved | {"columns": [3]}]
    for key in saved["columns"][-1]:
        for nonsense in 7, [[]]:
            damaged.append(copy.deepcopy(saved))
            damaged[-1]["columns"][-1][key] = nonsense
    for data in damaged:
        with pytest.raises(FileError):
            Layout.from_json(data)


def written(*frames):
    stream = io.BytesIO()
    write_csv(frames, stream)
    return stream.getvalue().decode()


@pytest.mark.parametrize("dtype", [object, "string"])
def test_formulas_stay_text(dtype):
    cells = pd.Series(["=1+1", "-1", "-", "@a", "-1+2", 'a,"b"', None], dtype=dtype)
    lines = written(pd.DataFrame({"=x": cells})).splitlines()
    assert lines == ["'=x", "'=1+1", "-1", "-", "'@a", "'-1+2", '"a,""b"""', '""']


def test_frames_share_a_header_and_floats_are_whole():
    frame = pd.DataFrame({"p": [0.1 + 0.2, np.nan], "b": [True, False]})
    assert written(frame[:0], frame, frame[1:]) == "p,b\n0.30000000000000004,True\n,False\n,False\n"
