"""Work is kept, or the page asks: through reloads, restarts and later versions."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from studio_rig import (
    DROP,
    Server,
    bar,
    bars_in,
    button,
    drop,
    learnt,
    part,
    pick,
    ready,
    saved,
    train,
    type_in,
    upload,
)

import wirebrain as wb

RELEASED = Path(__file__).parent / "saved"  # work folders of 0.1.0; never regenerate them
EXAMPLES = "Examples to train on"


def test_typing_outlives_a_click_beside_its_dialog_and_a_quick_reload(visit, own_server):
    page = visit("editor", own_server)
    type_in(page, EXAMPLES, "1 1 -> 0.125")
    page.reload()
    expect(ready(page).get_by_label(EXAMPLES)).to_have_value("1 1 -> 0.125")
    part(page, "0:out").click()
    button(page, "Edit cases").click()
    type_in(page, "Cases", "1 0 0 1 -> 0.7")
    page.mouse.click(5, 5)
    page.keyboard.press("Escape")
    page.reload()
    expect(ready(page).get_by_label("Cases", exact=True)).to_have_value("1 0 0 1 -> 0.7")
    page.get_by_label("Cases", exact=True).press("Control+Enter")
    expect(page.get_by_test_id("met")).to_contain_text("of 1 cases")


@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL"])
def test_typing_outlives_its_server(browser, tmp_path, ending, request):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup it would be ignored
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, inherited))
    with browser.new_context() as context:
        page = context.new_page()
        with Server(tmp_path / "work") as first:
            page.goto(f"{first.origin}/editor?{first.query}")
            type_in(ready(page), EXAMPLES, "1 1 -> 0.5")
            expect(page.get_by_test_id("met")).to_contain_text("of 1 examples")
            first.process.send_signal(getattr(signal, ending))
            first.process.wait(60)
            if ending == "SIGHUP":  # then it is on disk, for any browser
                page.evaluate("localStorage.clear()")
            else:
                page.keyboard.type("25")
        with Server(tmp_path / "work", "--port", first.port) as second:
            page.goto(f"{second.origin}/editor?{second.query}")
            typed = "1 1 -> 0.5" if ending == "SIGHUP" else "1 1 -> 0.525"
            expect(ready(page).get_by_label(EXAMPLES)).to_have_value(typed)
            page.close()


def slow_table():
    values = np.random.default_rng(0).normal(size=(12_000, 12)).round(3)
    table = pd.DataFrame(values).add_prefix("x")
    return table.assign(label=np.where(values[:, 0] > values[:, 1] ** 2, "a", "b")).to_csv(
        index=False
    )


def test_a_run_that_is_cut_short_says_so_and_replaces_no_finished_model(visit, tmp_path):
    def begin():
        button(page, "Train").dblclick(delay=80)
        expect(page.get_by_text("Training: ")).not_to_have_text("Training: 0%")

    with Server(tmp_path / "work") as first:
        page = visit("data", first)
        upload(page, DROP, "slow.csv", slow_table().encode())
        begin()
        button(page, "Stop").click()
        expect(page.get_by_text("This run was stopped at")).to_be_visible()
        begin()
        learnt(page)
        expect(page.get_by_text("This run was stopped at")).to_have_count(0)
        finished = saved(page, tmp_path).read_bytes()
        begin()
        page.close()
    with Server(tmp_path / "work") as second:
        page = visit("data", second)
        assert saved(page, tmp_path).read_bytes() == finished
        page.close()


def test_data_is_not_let_go_unasked_just_because_its_model_is_saved(visit, tmp_path):
    with Server(tmp_path / "work") as first:
        page = visit("data", first)
        page.get_by_label("Folder", exact=True).set_input_files(bars_in(tmp_path / "bars"))
        train(page)
        model = saved(page, tmp_path)
        drop(page.locator("h1"), "letter.txt", b"Dear all, hello\nthe rain, it pours\nyours, me\n")
        expect(page.get_by_role("dialog")).to_contain_text("6 pictures, which no saved model holds")
        page.keyboard.press("Enter")  # the safe answer has the focus
        expect(page.get_by_role("dialog")).to_have_count(0)
        page.close()
    with Server(tmp_path / "work", model) as second:
        page = visit("data", second)
        button(page, "Keep my work").click()
        expect(page.locator(".group img")).to_have_count(6)
        page.close()


def test_the_released_studios_work_opens_whole(visit, tmp_path):
    with Server(shutil.copytree(RELEASED / "table", tmp_path / "work")) as server:
        page = visit("perceptron", server)

        def turn_to(name):
            page.goto(f"{server.origin}/{name}")
            return ready(page)

        expect(page.locator("td:nth-child(3)")).to_have_text(["+0.07", "+0.11", "+0.37", "+0.41"])
        expect(page.get_by_test_id("meaning")).to_contain_text("OR answers")
        expect(turn_to("multiplexer").get_by_test_id("count")).to_have_text("39")
        expect(page.get_by_test_id("lamps")).to_have_text("0100")
        lit = turn_to("letters").locator('.stencil[data-on="true"] .figure')
        expect(lit).to_have_text(["+0.97", "+0.63"])
        expect(turn_to("playground").get_by_test_id("held-out-loss")).to_have_text("0.050")
        expect(page.get_by_label("Blue where")).to_have_value("size is big")
        expect(turn_to("editor").get_by_label(EXAMPLES)).to_have_value("0 1 -> 0.25")
        expect(part(page, "0:out")).to_have_text("+0.88")

        type_in(turn_to("data"), "grams", "95")
        pick(page, "box", "b")
        expect(page.get_by_test_id("answer")).to_have_text("huge")
        expect(page.locator(".corrections")).to_contain_text("huge for 95, b")
        expect(page.get_by_text("Train again")).to_be_hidden()
        train(page)
        assert "huge" in wb.load(saved(page, tmp_path)).targets[0].classes
        page.close()


def test_the_released_studios_pictures_open_whole(visit, tmp_path):
    with Server(shutil.copytree(RELEASED / "pictures", tmp_path / "work")) as server:
        page = visit("data", server)
        expect(page.locator(".group img")).to_have_count(6)
        expect(page.get_by_text("Train again")).to_be_hidden()
        upload(page, "Try a picture", "new.png", bar(True, 9))
        expect(page.get_by_test_id("answer")).to_have_text("upright")
        page.close()
