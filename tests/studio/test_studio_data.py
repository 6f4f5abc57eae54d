import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from studio_rig import PATIENCE, button, drag, let_go, pick, place_in, ready, saved, upload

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
    confidence = wb.load(saved(page, tmp_path)).predict(file).confidence[0]
    share = page.locator(".chance .meter").first.evaluate(
        "e => e.style.getPropertyValue('--share')"
    )
    assert share == f"{confidence:.1%}"
