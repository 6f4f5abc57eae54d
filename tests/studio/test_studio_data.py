import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from studio_rig import PATIENCE, button, drag, drop, let_go, pick, place_in, ready, saved, upload

import wirebrain as wb

DROP = "Drop a table"
MARKUP = "<b>heavy</b>"


@pytest.fixture
def page(visit):
    page = visit("data")
    yield page
    button(page, "Start over").click()
    let_go(page, button(page, "Try a sample table"))


def train(page):
    button(page, "Train").click()
    expect(button(page, "Read the report")).to_be_visible(timeout=PATIENCE)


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
    page.get_by_label("It should be").fill("huge")
    page.keyboard.press("Enter")
    button(page, "Learn that").click()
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

    page.get_by_label("It should be").fill("c")  # rehearsal must read the file in the same way
    page.keyboard.press("Enter")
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


def bar(is_upright, at):
    picture = Image.new("L", (30, 20), 255)
    ImageDraw.Draw(picture).line([at, 2, at + 1, 18] if is_upright else [3, at, 27, at + 1], 0, 2)
    return picture


def test_a_folder_and_drawings_become_a_model_that_reads_a_stroke(page, tmp_path):
    for name in ("upright", "flat"):
        (tmp_path / "bars" / name).mkdir(parents=True)
        for at in (5, 9, 13):
            bar(name == "upright", at).save(tmp_path / "bars" / name / f"{at}.png")
    page.get_by_label("Folder", exact=True).set_input_files(tmp_path / "bars")

    def stroke(pad, *places):
        drag(page, *(place_in(pad, *place) for place in places))

    stroke(page.locator(".pad").first, (0.2, 0.5), (0.8, 0.55))
    button(page, "Add the drawing").first.click()
    expect(page.locator(".group img")).to_have_count(7)
    with page.expect_download() as download:
        button(page, "Download the pictures").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.namelist()[3:5] == ["flat/4.png", "upright/1.png"]
    train(page)
    stroke(page.locator(".pad").last, (0.3, 0.2), (0.32, 0.6))
    expect(page.get_by_test_id("answer")).to_have_text("upright")

    bar(False, 11).save(file := tmp_path / "new.png")
    upload(page, "Try a picture", file.name, file.read_bytes())
    expect(page.get_by_test_id("answer")).to_have_text("flat")
    path = saved(page, tmp_path)
    columns = ["probability_flat", "probability_upright"]
    in_python = wb.load(path).predict(file, probabilities=True)[columns].iloc[0].tolist()
    command = [sys.executable, "-m", "wirebrain", "predict", path, file, "--probabilities"]
    said = pd.read_csv(io.BytesIO(subprocess.check_output(command)))[columns].iloc[0].tolist()
    assert said == pytest.approx(in_python, abs=1e-4)
    for meter, share in zip(page.locator(".chance .meter").all(), in_python, strict=False):
        expect(meter).to_have_css("--share", f"{share:.1%}")
