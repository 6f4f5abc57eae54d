import io
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from studio_rig import (
    bar,
    bars_in,
    button,
    drop,
    let_go,
    saved,
    stroke,
    train,
    type_in,
    upload,
)

import wirebrain as wb


@pytest.fixture
def page(data_page, tmp_path):
    folder = bars_in(tmp_path / "bars", range(4, 16, 2))
    data_page.get_by_label("Folder", exact=True).set_input_files(folder)
    expect(data_page.locator(".group")).to_have_count(2)
    return data_page


def counts(page):
    return page.locator(".group .muted")


def test_a_folder_and_drawings_become_a_model_that_reads_a_stroke(page, tmp_path):
    stroke(page.locator(".pad").first, (0.2, 0.5), (0.8, 0.55))
    button(page, "Add the drawing").first.click()
    expect(counts(page)).to_have_text(["7", "6"])
    train(page)
    stroke(page.locator(".pad").last, (0.3, 0.2), (0.32, 0.6))
    expect(page.get_by_test_id("answer")).to_have_text("upright")

    (file := tmp_path / "new.png").write_bytes(bar(False, 11))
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


def test_a_folder_is_answered_picture_by_picture(page, tmp_path):
    train(page)
    page.get_by_label("Folder to answer").set_input_files(bars_in(tmp_path / "new", (5, 11)))
    expect(page.get_by_role("dialog").locator("img")).to_have_count(4)
    found = pd.read_csv(saved(page, tmp_path, by="Download CSV"))
    assert dict(zip(found.file, found.prediction, strict=True)) == {
        f"new/{name}/{at}.png": name for name in ("flat", "upright") for at in (5, 11)
    }
    button(page, "Close").click()
    expect(counts(page)).to_have_text(["6", "6"])


def test_any_picture_can_be_found_by_name_and_removed(page):
    train(page)
    button(page, "See all of flat").click()
    expect(page.locator(".gallery img")).to_have_count(6)
    button(page, "Remove 10.png").dblclick(delay=150)
    expect(page.get_by_role("dialog")).not_to_contain_text("10.png")
    button(page, "Close").click()
    expect(counts(page)).to_have_text(["5", "6"])
    expect(page.get_by_text("Train again")).to_be_visible()
    button(page, "Undo").click()
    expect(page.get_by_text("Train again")).to_be_hidden()

    page.set_viewport_size({"width": 1360, "height": 500})
    for count in range(3, 9):
        button(page, "New class").click()
        expect(page.get_by_label("Class name").nth(count - 1)).to_be_focused()
    expect(page.get_by_label("Class name").last).to_be_in_viewport()
    expect(page.get_by_text("Train again")).to_be_visible()


def test_what_is_typed_is_what_is_learnt_in_any_letter_case(page, tmp_path):
    train(page)
    upload(page, "Try a picture", "slant.png", bar(False, 17))
    expect(page.get_by_test_id("answer")).to_have_text("flat")
    button(page, "It should be flat").click()
    type_in(page, "It should be", "Upright")
    button(page, "Learn that").click()
    expect(page.get_by_test_id("answer")).to_have_text("upright")
    expect(counts(page)).to_have_text(["6", "7"])
    assert wb.load(saved(page, tmp_path)).targets[0].classes == ("flat", "upright")


def test_the_downloaded_pictures_can_all_be_learnt_and_dropped_back(page, tmp_path):
    more = [Image.new("L", (30, 20))]
    upload(page, "Pictures", "camera", bar(False, 7, "MPO", save_all=True, append_images=more))
    expect(counts(page)).to_have_text(["7", "6"])
    for field, name in zip(page.get_by_label("Class name").all(), "🐱🐶", strict=True):
        field.fill(name)
        field.press("Tab")
    expect(button(page, "See all of 🐶")).to_be_visible()
    file = saved(page, tmp_path, by="Download the pictures")
    with zipfile.ZipFile(file) as archive:
        assert {"🐱/camera.jpg", "🐶/4.png"} < set(archive.namelist())
    assert wb.train(file, epochs=1, notify=len).summary.rows == 13

    button(page, "Start over").click()
    let_go(page, button(page, "Try a sample table"))
    drop(page.locator("h1"), file.name, file.read_bytes())
    expect(counts(page)).to_have_text(["7", "6"])
    expect(page.get_by_label("Class name").first).to_have_value("🐱")


def test_a_refused_class_name_does_not_stay_in_its_box(visit, own_server):
    page = visit("data", own_server)
    button(page, "Draw your own classes").click()
    names = page.get_by_label("Class name")
    names.first.fill("Class 2")
    expect(page.locator(".fault")).to_contain_text("already a class")
    expect(names.first).to_have_value("Class 1")
    page.reload()
    expect(names.first).to_have_value("Class 1")


def test_classes_and_pictures_come_a_page_at_a_time(data_page, tmp_path):
    page, folder = data_page, tmp_path / "many"
    for name, count in [("a", 33), *((f"c{k}", 1) for k in range(40))]:
        (folder / name).mkdir(parents=True)
        for k in range(count):
            Image.new("L", (8, 8), k).save(folder / name / f"{k}.png")
    page.get_by_label("Folder", exact=True).set_input_files(folder)
    expect(page.locator(".group")).to_have_count(40)
    button(page, "Later classes").click()
    expect(page.locator(".group")).to_have_count(1)
    button(page, "Earlier classes").click()
    button(page, "See all of a").click()
    expect(page.locator(".gallery img")).to_have_count(32)
    button(page, "Later pictures").click()
    expect(page.locator(".gallery img")).to_have_count(1)
    page.locator(".gallery").get_by_role("button").click()  # which empties the last page
    expect(page.locator(".gallery img")).to_have_count(32)
