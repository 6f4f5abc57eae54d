"""Cells as people spell them, in training and afterwards."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wirebrain.data.tables import Layout, ReadOptions, extend, open_table, read_rows, survey
from wirebrain.data.tables.dates import parse_date
from wirebrain.errors import DataError

NOISE = np.sin(np.arange(300) * 1.7)
LEVELS = [round(3 + 0.37 * k, 2) for k in range(40)]


def trained(cells, name="x", **choices):
    noise = np.resize(NOISE, len(cells))
    return survey(open_table({name: list(cells), "z": noise, "y": noise**2}), target="y", **choices)


def saved(data):
    return Layout.from_json(json.loads(json.dumps(data.layout.to_json())))


def reread(layout, *cells, **options):
    (rows,) = read_rows({"x": list(cells), "z": [0] * len(cells)}, layout, ReadOptions(**options))
    return rows.values[:, 0].tolist(), " ".join(rows.notices)


def day(text):
    return (datetime.date.fromisoformat(text) - datetime.date(1970, 1, 1)).days


@pytest.fixture
def cars(tmp_path):
    rows = [f"{k * 7 + 20}.{k * 37 % 1000:03}\t1,{k % 9}\t{k}" for k in range(30, 0, -1)]
    (tmp_path / "cars.tsv").write_text("\n".join(["km\tlitres\tprice", *rows]))
    return saved(survey(open_table(tmp_path / "cars.tsv"), target="price"))


@pytest.mark.parametrize(
    ("km", "litres", "wanted"),
    [
        ("200.000", "2", [200_000, 2]),
        ("200.000", "1.6", [200_000, 1.6]),
        ("200,000", "1.6", [200_000, 1.6]),
        ("200000", "1,600", [200_000, 1.6]),
        ("200.000,5", "1.600", [200_000.5, 1.6]),
    ],
)
def test_a_row_reads_alike_from_a_file_a_dict_and_a_frame(cars, tmp_path, km, litres, wanted):
    (tmp_path / "new.tsv").write_text(f"km\tlitres\n{km}\t{litres}\n")
    row = {"km": km, "litres": litres}
    for source in tmp_path / "new.tsv", row, [row], pd.DataFrame([row]):
        assert next(read_rows(source, cars)).values.tolist() == [wanted]


def test_typed_numbers_have_no_spelling(cars):
    rows = [{"km": 200.125, "litres": 1.625}, {"km": 7, "litres": "n/a"}]
    assert_array_equal(next(read_rows(rows, cars)).values, [[200.125, 1.625], [7, np.nan]])


def test_a_decimal_option_is_remembered(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y\n" + "".join(f"{k}.500,{k}\n" for k in (3, 1, 9)))
    layout = saved(survey(open_table(path, ReadOptions(decimal=",")), target="y"))
    assert next(read_rows(path, layout)).values.tolist() == [[3500], [1500], [9500]]
    assert reread(layout, "3.500", decimal=".")[0] == [3.5]


def test_a_plain_model_reads_grouped_thousands():
    values, notices = reread(saved(trained(range(9000, 250_000, 7001))), "200.000")
    assert values == [200_000]
    assert "read as 200000" in notices


def test_percents():
    percents, points = (saved(trained([f"{v}{sign}" for v in LEVELS])) for sign in ("%", ""))
    for cell in "5%", "5", 5, 0.05, "0.05":
        assert reread(percents, cell)[0] == [0.05]
    assert "read as 5%" in reread(percents, "5")[1]
    assert reread(points, "5%")[0] == [5]
    assert trained([f"{v}%" for v in LEVELS] + ["7"]).values[-1, 0] == 0.07


@pytest.mark.parametrize(
    ("form", "same", "other"),
    [("{} kg", "12 KG", "26 lb"), ("${}", "USD 12", "€12"), ("{} years", "12 year", "12 months")],
)
def test_another_unit_is_refused(form, same, other):
    layout = saved(trained([form.format(v) for v in LEVELS]))
    assert reread(layout, same, "12") == ([12, 12], "")
    with pytest.raises(DataError, match="in training its unit was"):
        reread(layout, other)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("12.3 p", 12.3), ("5.91*", 5.91), ("<0.5", 0.5), ("≥ 20", 20), ("35k", 35e3), (":", np.nan)],
)
def test_flagged_numbers_are_numbers(cell, value):
    cells = [*map(str, LEVELS), *[cell] * 20]
    data = survey(open_table({"x": cells, "y": cells[::-1], "z": NOISE[:60]}), target="z")
    assert_array_equal(data.values[-1, 0], value)
    target = survey(open_table({"z": NOISE[:60], "y": cells}), target="y").layout.targets[0]
    assert target.kind == "number"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$350k", "$1.2M", "$900"], [350e3, 1.2e6, 900]),
        (["USD 12.50", "USD -3", "USD 1,200.00"], [12.5, -3, 1200]),
        (["R$ 12,50", "R$ 1.200,00", "-R$ 3,00"], [12.5, 1200, -3]),
        (["12,50 zł", "7,00 zł", "1 200,00 zł"], [12.5, 7, 1200]),
        (["720 €", "960 €", "2.220 €", "84 €"], [720, 960, 2220, 84]),
        (["44.00 DR", "235.50 CR", "3.00 DR"], [-44, 235.5, -3]),
        (["300K", "310K", "290K"], [300, 310, 290]),
        (["80 m²", "95 m²", "61.5 m²"], [80, 95, 61.5]),
        (["08:15", "8:30 PM", "12:00:36 am"], [8.25, 20.5, 0.01]),
        (["59:30", "1:02:00", "45:15"], [59.5, 62, 45.25]),
        (["1:30.0", "1:45.6", "2:00.0"], [1.5, 1.76, 2]),
        ([datetime.time(8, 15), datetime.time(0, 30), datetime.time(23)], [8.25, 0.5, 23]),
        (pd.to_timedelta(["2 days 3h", "-90min", "36s"]), [51, -1.5, 0.01]),
    ],
)
def test_amounts(cells, values):
    data = trained(cells)
    assert_allclose(data.values[:, 0], values)
    layout = saved(data)
    for cell, value in zip(cells, values, strict=True):
        written = layout.inputs[0].as_written(value)
        assert_allclose(reread(layout, cell)[0] + reread(layout, written)[0], [value, value])


@pytest.mark.parametrize(
    "cells",
    [
        ["<18", "18", "19", ">19"],
        ["1st", "2nd", "3rd"],
        ["12A", "12B", "14C"],
        ["SKU 1", "SKU 2"],
        ["1", "2", "3", "3a"],
    ],
)
def test_labels_in_digits_stay_categories(cells):
    assert sorted(trained(cells * 9).layout.inputs[0].categories) == sorted(cells)


@pytest.mark.parametrize(
    "classes",
    [
        ["Ca", "K", "Mg", "Na"],
        ["3.1", "3.10", "3.9", "other"],
        ["3.1", "3.10", "3.9"],
        ["3", "3-", "-3", "3+"],
        ["08:00", "16:30", "23:00"],
    ],
)
def test_classes_are_neither_merged_nor_lost(classes):
    data = survey(open_table({"x": NOISE[: 9 * len(classes)], "y": classes * 9}), target="y")
    found = saved(data).targets[0]
    assert [found.categories[int(code)] for code in data.targets[: len(classes), 0]] == classes
    assert [found.categories[int(found.vocabulary.find(each))] for each in classes] == classes


def test_a_target_of_different_words_is_not_classified_unasked():
    table = open_table({"x": NOISE[:50], "y": [f"about {k}" for k in range(50)]})
    with pytest.raises(DataError, match="50 different values in 50 rows"):
        survey(table, target="y")
    assert len(survey(table, target="y", task="classify").layout.targets[0].categories) == 50


def test_clocks_of_two_parts_and_of_three():
    laps = saved(trained([f"{minutes}:30" for minutes in range(10, 58)]))
    assert reread(laps, "59:00", "0:59:00", "1:01:00", datetime.timedelta(minutes=20))[0] == [
        59,
        59,
        61,
        20,
    ]
    assert reread(laps, "37:30:00")[0] == [37.5]


def test_columns_that_only_look_like_plain_numbers(tmp_path):
    ticks = ["3", "1,4", "2,5", "1,2", "2,3", "4,5", "3,4", "1"]
    rows = [
        f'{p},"{t}",{k % 2}'
        for k, (p, t) in enumerate(
            zip(["720", "1.500", "96", "2.220", "310"] * 8, ticks * 5, strict=True)
        )
    ]
    (tmp_path / "a.csv").write_text("\n".join(["price,ways,label", *rows]))
    data = survey(open_table(tmp_path / "a.csv"))
    assert data.values[:3].tolist() == [[720, 4], [1500, 1 + 8], [96, 2 + 16]]


def test_short_years_may_come_first():
    days = pd.date_range("2022-01-01", periods=200)
    data = trained(days.strftime("%y/%m/%d"))
    assert data.values[:, 0].tolist() == [day("2022-01-01") + k for k in range(200)]
    assert reread(saved(data), "22/01/03", "2022-01-03")[0] == [day("2022-01-03")] * 2


def test_one_stray_date_does_not_turn_a_column():
    layout = saved(trained([f"{d}/03/2023" for d in range(1, 29)]))
    values, notices = reread(layout, "01/11/2023", "02/11/2023", "11/14/2023")
    assert values == [day("2023-11-01"), day("2023-11-02"), day("2023-11-14")]
    assert 'row 3: column "x" has "11/14/2023"' in notices
    assert reread(layout, "11/01/2023", "11/14/2023", "11/15/2023")[0][0] == day("2023-11-01")
    firsts = [f"01/{m:02}/{y}" for m in range(2, 13) for y in (2021, 2022, 2023)]
    with pytest.raises(DataError, match="day or month first"):
        trained([*firsts, "11/14/2023"])


def test_two_digit_years_lie_nearest_to_training():
    born = [f"{year}-05-14" for year in range(1935, 2005)]
    assert reread(saved(trained(born)), "3/25/55", "3/25/04")[0] == [
        day("1955-03-25"),
        day("2004-03-25"),
    ]
    short = trained([f"5/14/{text[2:4]}" for text in born])
    assert short.values[:, 0].tolist() == list(map(day, born))


@pytest.mark.parametrize("zone", [" GMT+1", " GMT+01:00", "+0100"])
def test_time_zones_of_forms(zone):
    assert parse_date("1970/01/02 1:00:00 AM" + zone, True) == 1


@pytest.mark.parametrize("form", [";".join, ", ".join, "|".join, repr, json.dumps, list])
def test_tick_boxes(form):
    options = ["Bike", "Bus", "On foot", "Train"]
    ticks = [k * 7 % 16 for k in range(64)]
    data = trained([form([o for bit, o in enumerate(options) if t >> bit & 1]) for t in ticks])
    layout = saved(data)
    assert (layout.inputs[0].kind, list(layout.inputs[0].categories)) == ("list", options)
    assert data.values[:, 0].tolist() == ticks
    values, notices = reread(layout, form(["train", "Bike", "Ship"]), ["Bus"])
    assert values == [9, 2]
    assert "an option that training never saw" in notices
    more = extend(layout, {"x": [form(["Ship", "Bus"])], "z": [0], "y": [0]})
    assert more.values[0, 0] == 16 + 2


@pytest.mark.parametrize(
    "cells",
    [
        [f"{town}, {state}" for town in ("Paris", "Rome", "Troy") for state in ("TX", "NY")],
        ["Yes, often", "Yes, rarely", "No"],
    ],
)
def test_parts_of_one_name_are_no_list(cells):
    assert trained(cells * 20).layout.inputs[0].kind == "category"


SHUFFLED = [k * 7919 % 10007 for k in range(200)]


@pytest.mark.parametrize(
    ("name", "cells", "is_input"),
    [
        ("customerid", SHUFFLED, False),
        ("ORDERID", SHUFFLED, False),
        ("humid", SHUFFLED, True),
        ("amount paid", SHUFFLED, True),
        ("Mobile", [7_700_900_000 + k for k in SHUFFLED], False),
        ("reach", [5_550_000_000 + 97 * k for k in SHUFFLED], False),
        ("reach", [f"+44 20 7946 {k:04}" for k in SHUFFLED], False),
        ("Your number", [f"07700 9{k % 12:05}" for k in SHUFFLED], False),
        ("What is your name?", [f"Ann {'KLMNOPQ'[k % 7]}ay" for k in SHUFFLED], False),
        ("revenue", [2_000_000_000 + 697_001 * k for k in SHUFFLED], True),
        ("seen", [1_700_000_000 + 97 * k for k in SHUFFLED], True),
        ("population", [100_000_000 + 9701 * k for k in SHUFFLED], True),
        ("temperature", range(200), True),
        ("throttle", range(200), True),
        ("bird", range(1, 201), False),
        ("No.", range(1, 201), False),
        ("Unnamed: 0", range(200), False),
    ],
)
def test_ids_and_counts(name, cells, is_input):
    assert (trained(cells, name).layout.columns[0].role == "input") == is_input


def test_a_count_in_a_table_sorted_by_class_is_no_input_unless_it_is_a_measure():
    for name, role in ("flower", "id"), ("temperature", "input"):
        columns = {name: list(range(90)), "z": NOISE[:90], "y": ["a"] * 45 + ["b"] * 45}
        assert survey(open_table(columns), target="y").layout.columns[0].role == role
