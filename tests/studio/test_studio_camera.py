import re
import zipfile

from photographs import jpeg, view, whole
from playwright.sync_api import expect
from studio_rig import button, saved, train, type_in, upload

import wirebrain as wb


def record(page, number, frames):
    """Until the class has about this many more."""
    count = page.locator(".group .muted").nth(number)
    enough = int(count.inner_text()) + frames
    page.wait_for_function("document.querySelector('video')?.readyState > 1")
    button(page, "Hold to record").nth(number).hover()
    page.mouse.down()
    page.wait_for_function(
        "([count, enough]) => count.innerText >= enough", arg=[count.element_handle(), enough]
    )
    page.mouse.up()


def add_flowers(page, number):
    files = [
        {"name": f"{k}.jpg", "mimeType": "image/jpeg", "buffer": jpeg(view("flower", k))}
        for k in range(6)
    ]
    page.locator('input[aria-label="Pictures"]').nth(number).set_input_files(files)
    expect(page.locator(".group .muted").nth(number)).to_have_text("6")


def test_record_train_see_live_answers_and_correct(visit, own_server, tmp_path):
    page = visit("data", own_server, permissions=["camera"])
    button(page, "Use the camera").click()
    record(page, 0, 8)
    add_flowers(page, 1)
    train(page)
    expect(page.get_by_test_id("answer")).to_have_text("Class 1")
    expect(
        page.get_by_text(re.compile('only one burst .* nothing about "Class 1"'))
    ).to_be_visible()
    assert (
        wb.load(saved(page, tmp_path)).predict([view("flower", 50)])["prediction"][0] == "Class 2"
    )
    with zipfile.ZipFile(saved(page, tmp_path, by="Download the pictures")) as archive:
        assert len({name.split("-")[1] for name in archive.namelist() if "burst" in name}) == 1

    upload(page, "Try a picture", "temple.jpg", jpeg(whole("temple")))
    expect(page.locator("video")).to_have_count(0)
    expect(page.get_by_text("Unlike any class")).to_be_visible()
    type_in(page, "It should be", "temple\n")
    expect(page.get_by_test_id("answer")).to_have_text("temple")
    button(page, "Use the camera").last.click()
    expect(page.get_by_test_id("answer")).to_have_text("Class 1")

    button(page, "Export").click()
    page.get_by_role("menuitem", name="C header").click()
    expect(page.locator(".fault")).to_contain_text('small net with "Kind of picture"')


def test_stopping_the_camera_frees_it_and_a_hold_is_undone_whole(visit, own_server):
    page = visit("data", own_server, permissions=["camera"])
    button(page, "Use the camera").click()
    record(page, 1, 4)
    track = page.evaluate_handle("document.querySelector('video').srcObject.getTracks()[0]")
    button(page, "Stop the camera").click()
    page.wait_for_function("track => track.readyState === 'ended'", arg=track)
    button(page, "Undo").click()
    expect(page.locator(".group .muted")).to_have_text(["0", "0"])


def test_a_refused_camera_is_named_and_loses_nothing(visit, own_server):
    page = visit("data", own_server, permissions=[])
    button(page, "Draw your own classes").click()
    add_flowers(page, 0)
    button(page, "Use the camera").last.click()
    expect(page.locator(".fault")).to_contain_text("may not use the camera")
    expect(button(page, "Add the drawing")).to_have_count(2)
    expect(page.locator(".group .muted")).to_have_text(["6", "0"])
