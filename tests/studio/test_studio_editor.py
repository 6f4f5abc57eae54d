import numpy as np
import pytest
from playwright.sync_api import expect
from studio_rig import Server, button, drag, let_go, pick, place_in, saved, swipe, upload

import wirebrain as wb
from wirebrain.formats import to_bytes

MARKUP = "<img src=x onerror=alert(1)>"


def exercise():
    brain = wb.Brain()
    given, answer = brain.input("in", ["a", MARKUP]), brain.output("out", 1, "linear")
    brain.connect(given, answer, weights=[[2], [3]])
    return brain


def part(page, id_):
    return page.locator(f'[data-part="{id_}"]').last


def open_brain(page, brain, notes):
    brain.notes = notes
    upload(page, "Open", "exercise.brain", to_bytes(brain, "exercise.brain"))
    let_go(page, page.get_by_test_id("instructions").filter(has_text=notes))


@pytest.fixture
def page(visit, request):
    page = visit("editor")
    open_brain(page, exercise(), f"{request.node.name} {MARKUP}")
    return page


def test_an_edit_its_undo_a_dragged_loop_and_files_that_replace_nothing(page, tmp_path):
    out = part(page, "0:out")
    button(page, "Set in a to 1").click()
    expect(out).to_have_text("+2.00")
    page.get_by_role("button", name="in a → out 0").press("Enter")
    page.get_by_label("Weight", exact=True).fill("-0.5")
    page.keyboard.press("Enter")
    expect(out).to_have_text("-0.50")
    button(page, "Undo").click()
    expect(out).to_have_text("+2.00")
    page.keyboard.press("Control+Shift+Z")
    expect(out).to_have_text("-0.50")

    x, y = place_in(out, 0.5, 0.5)
    drag(page, (x, y), (x, y + 70), (x, y))
    expect(page.locator("path.delayed")).to_have_count(1)
    out.click()
    page.get_by_label("From out 0, delayed", exact=True).fill("2")
    expect(page.get_by_role("button", name="out 0 → out 0, delayed: +2.00")).to_have_count(1)
    button(page, "Back to rest").click()
    button(page, "Think").click(click_count=3)
    expect(out).to_have_text("-3.50")

    upload(page, "Open", "broken.xml", b"<brain><layer")
    expect(page.locator(".fault")).to_contain_text("broken.xml")
    upload(page, "Open", "other.brain", to_bytes(wb.Brain.layered([3, 2]), "other.brain"))
    button(page, "Keep my work").click()
    assert wb.load(saved(page, tmp_path)).brain.weights.tolist() == [0, -0.5, 3, 2]
    assert page.locator("img").count() == 0


def test_one_update_cases_and_parts(page, tmp_path):
    page.get_by_label("Examples to train on").fill("1 0 -> 5")
    expect(page.get_by_test_id("loss")).to_contain_text("Loss on these examples")
    button(page, "Show one update").click()
    update = exercise().explain([1, 0], [5], 0.03)
    change = update.change[1]
    expect(page.get_by_role("row", name="out 0")).to_contain_text(f"{change:+.4f}")
    button(page, "Apply the changes").click()
    button(page, "Close").click()
    assert wb.load(saved(page, tmp_path)).brain.weights[1] == pytest.approx(2 + change)

    part(page, "0:out").click()
    button(page, "Edit cases").click()
    page.get_by_label("Cases", exact=True).fill("0 1 -> 0")
    button(page, "Store").click()
    button(page, "Teach").click()
    button(page, "Add a cluster").click()
    page.get_by_label("Sizes").fill("3, 5000")
    button(page, "Add").click()
    expect(page.locator(".fault")).to_contain_text("up to 4,096 neurons")
    page.get_by_label("Sizes").fill("3, 40")
    pick(page, "Feeds", "out")
    button(page, "Add").click()
    expect(page.locator(".node.block")).to_have_count(2)
    button(page, "cluster1/stack2").click()
    page.get_by_role("switch", name="Frozen").click()
    brain = wb.load(saved(page, tmp_path)).brain
    assert brain["out"][0].dendrites[1].weight < 2.9
    assert [brain[f"cluster1/stack{n}"].frozen for n in (1, 2)] == [False, True]


def test_a_finger_connects_two_neurons(visit):
    page = visit("editor", viewport={"width": 390, "height": 900}, has_touch=True, is_mobile=True)
    open_brain(page, wb.Brain.layered([1, 1, 2]), "Use a finger.")
    expect(page.locator(".link")).to_have_count(3)
    swipe(page, place_in(part(page, "0:in"), 0.5, 0.5), place_in(part(page, "1:out"), 0.5, 0.5))
    expect(page.get_by_role("button", name="in 0 → out 1")).to_have_count(1)
    button(page, "Undo").tap()
    expect(page.locator(".link")).to_have_count(3)


def test_work_outlives_the_server_and_a_file_on_the_command_line_asks_first(visit, tmp_path):
    wb.save(wb.Brain.layered([784, 128, 10]), file := tmp_path / "digits.brain")
    with Server(tmp_path / "work", file) as first:
        page = visit("editor", first)
        expect(page.locator(".node.block")).to_have_count(2)
        part(page, "3:out").click()
        page.get_by_label("Bias", exact=True).fill("50")
        expect(part(page, "3:out")).to_have_text("+1.00")
        page.close()
    with Server(tmp_path / "work", file) as second:
        page = visit("editor", second)
        button(page, "Keep my work").click()
        biases = wb.load(saved(page, tmp_path)).brain["out"].biases
        page.close()
    assert np.array_equal(biases, 50 * np.eye(10)[3])
