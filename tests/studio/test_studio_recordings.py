import shutil
import zipfile

import pandas as pd
from playwright.sync_api import expect
from recordings import gesture, write_gestures
from studio_rig import DROP, button, pick, saved, train, type_in, upload


def test_recordings_are_plotted_learnt_tried_and_corrected(data_page, tmp_path):
    page, archive = (
        data_page,
        shutil.make_archive(tmp_path / "moves", "zip", write_gestures(tmp_path / "all")),
    )
    content = (tmp_path / archive).read_bytes()
    upload(page, DROP, "moves.zip", content)
    expect(page.locator('.group img[src^="data:image/svg"]')).to_have_count(10)
    train(page)
    expect(page.get_by_text("12 cross-validated recordings")).to_be_visible()
    upload(page, "Try a recording", "a.csv", gesture("wave", 50).to_csv(index=False).encode())
    expect(page.get_by_test_id("answer")).to_have_text("wave")
    upload(page, "Try a recording", "b.csv", gesture("lift", 50).to_csv(index=False).encode())
    expect(page.get_by_test_id("answer")).to_have_text("jab")
    type_in(page, "It should be", "lift\n")
    expect(page.get_by_test_id("answer")).to_have_text("lift")
    with zipfile.ZipFile(saved(page, tmp_path, by="Download the recordings")) as kept:
        assert {"lift/b.csv", "jab/0.csv"} < set(kept.namelist())
    upload(page, "Answer recordings", "moves.zip", content)
    expect(page.get_by_text("Answers for 12 recordings")).to_be_visible()
    button(page, "Close").click()


def test_a_long_table_is_cut_into_recordings(data_page):
    page, shapes = data_page, ("wave", "jab")
    table = pd.concat([gesture(s, k).assign(take=k, label=s) for s in shapes for k in range(6)])
    upload(page, DROP, "log.csv", table.to_csv(index=False).encode())
    page.get_by_text("Reading options").click()
    pick(page, "Cut into recordings by", "take")
    expect(page.locator(".group .muted")).to_have_text(["6", "6"])
    train(page)
    upload(page, "Try a recording", "a.csv", gesture("jab", 50).to_csv(index=False).encode())
    expect(page.get_by_test_id("answer")).to_have_text("jab")
