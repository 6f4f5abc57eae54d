import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from studio_rig import (
    DROP,
    PATIENCE,
    button,
    drop,
    pick,
    ready,
    saved,
    train,
    type_in,
    upload,
)

import wirebrain as wb
from wirebrain.formats import to_bytes

MARKUP = "<b>heavy</b>"


@pytest.fixture
def page(data_page):
    return data_page


def test_a_csv_becomes_a_model_that_predicts_the_same_on_the_command_line(page, tmp_path):
    upload(page, DROP, "empty.csv", b"")
    expect(page.locator(".fault")).to_contain_text("empty.csv")
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"grams": random.integers(0, 100, 90), "box": random.choice(["a", "b"], 90)}
    )
    table["kind"] = np.where(table.grams > 50, MARKUP, "light")
    upload(page, DROP, "../../parcels.csv", table.to_csv(index=False).encode())
    pick(page, "Column to predict", "kind")
    expect(page.get_by_role("row", name="box")).to_contain_text("2 categories")
    button(page, "Train").click()
    expect(button(page, "Stop").or_(button(page, "Read the report"))).to_be_visible()
    page.reload()
    expect(button(ready(page), "Read the report")).to_be_visible(timeout=PATIENCE)

    answer = page.get_by_test_id("answer")
    pick(page, "box", "a")
    for grams, kind in (("5", "light"), ("56", MARKUP)):
        page.get_by_label("grams", exact=True).fill(grams)
        expect(answer).to_have_text(kind)
    (tmp_path / "row.csv").write_text("grams,box\n56,a\n")
    command = [sys.executable, "-m", "wirebrain", "predict", saved(page, tmp_path), "row.csv"]
    said = pd.read_csv(io.BytesIO(subprocess.check_output(command, cwd=tmp_path))).iloc[0]
    assert said.prediction == MARKUP
    expect(page.locator(".chance .figure").first).to_have_text(f"{said.confidence:.0%}")

    button(page, "Read the report").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(MARKUP)
    button(page, "Close").click()
    page.get_by_label("grams", exact=True).fill("95")
    type_in(page, "It should be", "huge\n")
    expect(answer).to_have_text("huge")


def test_a_dropped_file_with_an_odd_separator_and_unclear_dates_can_be_read(page, tmp_path):
    rows = [f"{n % 12 + 1:02}/0{n % 5 + 1}/2024:{n % 7}:{'ab'[n % 7 > 3]}" for n in range(60)]
    drop(page.locator("h1"), "days.txt", "\n".join(["day:size:kind", *rows]).encode())
    expect(page.get_by_role("dialog")).to_contain_text('"Separator"')
    pick(page, "Separator", ":")
    button(page, "Read it").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    pick(page, "Column to predict", "kind")
    expect(page.locator(".notice:visible")).to_contain_text('Say which with "Date order".')
    pick(page, "Date order", "day first")
    expect(page.get_by_role("row", name="size")).to_contain_text("number")
    pick(page, "Read size as", "category")
    expect(page.get_by_role("row", name="size")).to_contain_text("7 categories")
    train(page)
    columns = wb.load(saved(page, tmp_path)).encoder.layout.inputs
    assert [(c.kind, c.day_first) for c in columns] == [("date", True), ("category", None)]

    type_in(page, "It should be", "c")  # rehearsal must read the file in the same way
    button(page, "Learn that").click()
    expect(page.get_by_test_id("answer")).to_have_text("c")
    pick(page, "Header", "none")
    expect(page.get_by_role("row", name="column_3")).to_contain_text("kind, a")
    expect(page.get_by_text("Train again")).to_be_visible()


def test_another_sheet_can_be_chosen(page):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for sheet in ("north", "south"):
            table = pd.DataFrame({f"{sheet} wind": [3, 1, 4], "rain": [1, 5, 9]})
            table.to_excel(writer, sheet_name=sheet, index=False)
    drop(page.locator(".drop.zone"), "weather.xlsx", book.getvalue())
    expect(page.locator(".notice:visible")).to_contain_text('Choose another with "Sheet".')
    pick(page, "Sheet", "south")
    expect(page.get_by_role("row", name="south wind")).to_be_visible()


def houses(rows=120, slope=3):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "area": random.uniform(40, 140, rows).round(1),
            "town": random.choice(["Ely", "Rye"], rows),
        }
    )
    return table.assign(price=(slope * table.area + random.normal(0, 5, rows)).round())


def open_houses(page, content=None, name="houses.csv"):
    upload(page, DROP, name, content or houses().to_csv(index=False).encode())
    pick(page, "Column to predict", "price")


def number_shown(page):
    return float(page.get_by_test_id("answer").inner_text().replace(",", ""))


def test_a_file_dropped_on_try_is_answered_and_replaces_nothing(page, tmp_path):
    open_houses(page)
    train(page)
    (new := tmp_path / "new.csv").write_text("note,town,area\n=1+1,Ely,50\n<i>x</i>,Rye,100\n")
    drop(page.get_by_test_id("answer"), new.name, new.read_bytes())
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Answers for 2 rows")
    expect(dialog.get_by_role("cell", name="<i>x</i>")).to_be_visible()
    found = pd.read_excel(saved(page, tmp_path, by="Download Excel"), engine="openpyxl")
    assert len(pd.read_csv(saved(page, tmp_path, by="Download CSV"))) == 2
    button(page, "Close").click()
    expected = wb.load(saved(page, tmp_path)).predict(new, interval=0.9, explain=True)
    assert found.note.tolist() == ["=1+1", "<i>x</i>"]
    assert found.reasons.tolist() == expected.reasons.tolist()
    for name in "prediction", "lower", "upper":
        assert found[name].tolist() == pytest.approx(expected[name].tolist(), rel=1e-5)
    expect(page.get_by_text("120 rows, 3 columns")).to_be_visible()


def test_a_correction_keeps_the_score_is_listed_and_can_be_removed(page):
    open_houses(page)
    train(page)
    score = page.get_by_text("Tested with").inner_text().partition(": ")[2]
    type_in(page, "area", "100")
    type_in(page, "It should be", "3000\n")
    expect(page.locator(".fault")).to_contain_text("slipped zero, so nothing was learnt")
    expect(page.locator(".fault")).to_contain_text('use "Insist"')
    type_in(page, "It should be", "340")
    button(page, "Learn that").dblclick()
    expect(page.locator(".corrections")).to_contain_text("1 correction")
    corrected = number_shown(page)  # only part of the way, since the table says otherwise
    for _ in range(2):
        expect(page.get_by_text("Tested with")).to_contain_text(f"before any corrections: {score}")
        button(page, "Read the report").click()
        expect(page.frame_locator("iframe").locator("body")).to_contain_text("area")
        button(page, "Close").click()
        train(page)
    assert number_shown(page) == pytest.approx(corrected, abs=0.5)
    button(page, "Remove the correction").click()
    expect(page.get_by_text("Train again")).to_be_visible()
    train(page)
    type_in(page, "area", "100")
    expect(page.get_by_test_id("answer")).to_have_text(re.compile(r"^(29\d|30[0-3])\b"))


def test_a_correction_stays_with_its_own_sheet_and_target(page):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        houses().to_excel(writer, sheet_name="sales", index=False)
        rents = houses(slope=2).replace({"Ely": "Diss", "Rye": "Looe"})
        rents.to_excel(writer, sheet_name="rents", index=False)
    open_houses(page, book.getvalue(), "houses.xlsx")
    train(page)
    type_in(page, "area", "100")
    type_in(page, "It should be", "340\n")
    corrections = page.locator(".corrections")
    expect(corrections).to_contain_text("340 for 100")
    pick(page, "Column to predict", "area")
    expect(corrections).to_have_text("")
    expect(page.get_by_text("In your table")).to_have_count(0)
    pick(page, "Column to predict", "price")
    expect(corrections).to_contain_text("340 for 100")

    pick(page, "Sheet", "rents")
    expect(corrections).to_have_text("")
    train(page)
    pick(page, "town", "Looe")
    type_in(page, "area", "100")
    button(page, "Read the report").click()  # by now the typing has been answered
    expect(page.get_by_role("dialog")).to_be_visible()
    assert number_shown(page) == pytest.approx(200, abs=10)


def test_the_form_reads_numbers_as_the_table_spelt_them(page, tmp_path):
    table = houses().assign(vat=[f"{k % 20}%" for k in range(120)])
    table["price"] += 4 * (np.arange(120) % 20)
    open_houses(page, table.to_csv(index=False, sep=";", decimal=",").encode())
    train(page)
    type_in(page, "area", "85,5")
    type_in(page, "vat", "10")
    pick(page, "town", "Ely")
    row = {"area": "85,5", "vat": "10%", "town": "Ely"}
    expected = wb.load(saved(page, tmp_path)).predict([row]).prediction[0]
    assert expected == pytest.approx(3 * 85.5 + 40, abs=10)
    expect(page.get_by_test_id("answer")).to_have_text(f"{expected:,.6g}")


def test_an_opened_model_goes_on_once_its_data_is_dropped(page, tmp_path):
    houses().to_csv(file := tmp_path / "houses.csv", index=False)
    wb.save(wb.train(file, "price", notify=len), model := tmp_path / "mine.brain")
    drop(page.locator("h1"), model.name, model.read_bytes())
    type_in(page, "area", "100")
    type_in(page, "It should be", "340\n")
    expect(page.locator(".fault")).to_contain_text("Drop the data that it learnt from")
    drop(page.get_by_text("opened without its data"), file.name, file.read_bytes())
    expect(page.get_by_text("120 rows, 3 columns")).to_be_visible()
    type_in(page, "area", "100")
    type_in(page, "It should be", "340\n")
    expect(page.locator(".corrections")).to_contain_text("340 for 100")
    assert saved(page, tmp_path).name == "mine.brain"


def test_insisting_is_followed_and_removing_the_correction_keeps_the_row(page):
    open_houses(page)
    train(page)
    type_in(page, "area", "100")
    page.get_by_role("checkbox", name="Insist").click()
    type_in(page, "It should be", "1000\n")
    expect(page.locator(".corrections")).to_contain_text("1000 for 100")
    assert number_shown(page) > 800
    button(page, "Remove the correction").click()
    expect(page.get_by_text("Train again")).to_be_visible()
    expect(page.get_by_label("area", exact=True)).to_have_value("100")
    train(page)
    expect(page.get_by_text("corrections that are not in this data")).to_be_visible()
    type_in(page, "It should be", "7")
    button(page, "Another row").click()
    expect(page.get_by_label("It should be")).to_have_value("")


def test_an_empty_form_gets_no_answer_and_other_data_closes_the_model_aloud(page):
    model = to_bytes(wb.train(houses(), "price", notify=len), "mine.brain")
    drop(page.locator("h1"), "mine.brain", model)
    expect(page.get_by_label("area", exact=True)).to_be_visible()
    expect(page.get_by_test_id("answer")).to_have_text("")
    drop(page.get_by_text("opened without its data"), "other.csv", b"a,b\n1,2\n3,4\n")
    expect(page.locator(".fault")).to_contain_text("did not learn from this data")
