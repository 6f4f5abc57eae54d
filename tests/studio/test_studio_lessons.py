import re
from itertools import pairwise

from playwright.sync_api import expect
from studio_rig import button, drag, pick, place_in, ready, saved, swipe, upload

import wirebrain as wb

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def play_until(page, words):
    button(page, "Play").click()
    expect(page.get_by_role("status")).to_contain_text(words)
    button(page, "Pause").click()


def test_home_leads_to_every_page_and_each_fits_a_phone(visit):
    page = visit("", color_scheme="dark", **PHONE)
    assert "token" not in page.url
    titles = page.locator(".tile h3").all_inner_texts()
    assert len(titles) == 6
    for title in titles:
        page.locator("nav").get_by_text(title).tap()
        expect(page.locator("h1")).to_have_text(title, timeout=180_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, title


def test_perceptron_needs_a_bias_for_and_and_a_hidden_layer_for_xor(visit):
    page = visit("perceptron")
    wrong = page.locator('tr[data-right="false"]')
    expect(wrong).to_have_count(1)
    page.get_by_role("slider", name="Weight of y").press("End")
    expect(wrong).to_have_count(2)
    button(page, "Undo").click()
    play_until(page, "Without a bias")
    button(page, "Add a bias").click()
    button(page, "Play").click()
    expect(page.get_by_role("status")).to_contain_text("That is AND")
    button(page, "XOR").click()
    play_until(page, "no straight line")
    button(page, "Add a hidden layer").click()
    play_until(page, "XOR is learnt")
    expect(wrong).to_have_count(0)


def test_multiplexer_lights_on_click_39_then_forgets_and_is_cured(visit, tmp_path):
    page, other_tab = visit("multiplexer"), visit("multiplexer")
    lamps, count = page.get_by_test_id("lamps"), page.get_by_test_id("count")
    button(page, "Train").click(click_count=30)
    for _ in range(8):
        button(other_tab, "Train").press("Enter")
    expect(count).to_have_text("38")
    expect(lamps).to_have_text("0000")
    button(page, "Train").click()
    expect(other_tab.get_by_test_id("count")).to_have_text("39")
    expect(lamps).to_have_text("1000")
    other_tab.close()
    page.reload()
    ready(page).get_by_role("switch", name="Right switch").click()
    expect(lamps).to_have_text("0100")
    brain = wb.load(saved(page, tmp_path, "XML")).brain
    assert (brain.think([1, -1]) > 0.5).tolist() == [False, False, True, False]

    button(page, "Teach by hand").click()
    button(page, "Train").hover()
    page.mouse.down()
    expect(lamps).to_have_text("0101")
    page.mouse.up()
    button(page, "Set that up").click()
    play_until(page, "It forgot! 01 now gives 0110")
    button(page, "Teach in turn").click()
    button(page, "Add biases").click()
    play_until(page, "All your cases hold")
    button(page, "Reload the brain").click()
    expect(count).to_have_text("0")
    button(page, "Undo").click()
    expect(page.get_by_role("status")).to_contain_text("All your cases hold")


def test_a_painted_a_lights_a(visit):
    page = visit("letters")
    grid, lit = page.locator(".paint"), page.locator('.stencil[data-on="true"] .letter')

    def stroke(*cells):
        drag(page, *(place_in(grid, (x + 0.5) / 10, (y + 0.5) / 10) for x, y in cells))

    stroke((0, 0), (0, 9))
    expect(grid.locator(".ink")).to_have_count(10)
    stroke((0, 0), (0, 9), (5, 9))  # it starts on ink, so it erases
    expect(grid.locator(".ink")).to_have_count(0)
    stroke((2, 9), (2, 2), (4, 0), (5, 0), (7, 2), (7, 9), (6, 9), (6, 2), (3, 2), (3, 9))
    stroke((4, 5), (5, 5), (5, 6), (4, 6))
    expect(page.get_by_role("status")).to_contain_text("All weights are 0")
    expect(lit).to_have_count(0)
    page.get_by_role("switch", name="Odd/even layer").click()
    button(page, "Play").click()
    expect(lit).to_have_text(["A", "odd"])
    button(page, "Pause").click()
    button(page, "Clear").click()
    expect(lit).to_have_count(0)


def test_a_finger_and_the_keyboard_paint_and_the_page_stays_still(visit):
    page = visit("letters", **PHONE)
    button(page, "Clear").tap()
    grid = page.locator(".paint")
    expect(grid.locator(".ink")).to_have_count(0)
    bottom, top = place_in(grid, 0.45, 0.95), place_in(grid, 0.45, 0.05)
    scrolled = page.evaluate("scrollY")
    swipe(page, bottom, top)
    expect(grid.locator(".ink")).to_have_count(10)
    assert page.evaluate("scrollY") == scrolled
    grid.press("ArrowRight")
    grid.press("Space")
    expect(grid.locator(".ink")).to_have_count(11)
    button(page, "Undo").tap()
    expect(grid.locator(".ink")).not_to_have_count(11)
    button(page, "Clear").tap()


def test_playground_learns_keeps_it_when_reshaped_and_takes_a_table(visit, tmp_path):
    page = visit("playground")
    right, good = page.get_by_test_id("held-out-right"), re.compile(r"^(9[5-9]|100)%")
    button(page, "Fast").click()
    button(page, "Play").click()
    expect(page.get_by_test_id("training-loss")).to_have_text(re.compile(r"^0\.00"))
    button(page, "Pause").click()
    button(page, "Add a layer").click()
    button(page, "Add a neuron in layer 3").click()
    expect(page.locator(".node")).to_have_count(2 + 5 + 3 + 4 + 1)
    expect(right).to_have_text(good)

    button(page, "By hand").click()
    expect(page.locator(".point")).to_have_count(0)
    page.locator(".plane").click()
    expect(page.locator(".point")).to_have_count(1)

    rows = [f"{1000 + 10 * k},{k % 7},{'big' if k >= 40 else 'small'}" for k in range(80)]
    upload(page, "Open a table", "sizes.csv", "\n".join(["grams,day,size", *rows]).encode())
    expect(page.locator(".point")).to_have_count(80)
    pick(page, "Blue where", "size is small")
    button(page, "New weights").click()
    button(page, "Step").click(click_count=8)
    expect(page.get_by_test_id("count")).to_have_text("160")
    button(page, "Circles").click()
    button(page, "New weights").click()
    expect(page.locator(".point")).to_have_count(320)
    expect(page.get_by_test_id("count")).to_have_text("0")
    button(page, "Undo").click(click_count=2)
    expect(page.locator(".point")).to_have_count(80)
    answers = wb.load(saved(page, tmp_path)).brain.run([[1100, 3], [1700, 3]])
    assert (answers[:, 0] > 0.5).tolist() == [True, False]


def test_no_two_weights_on_the_multiplexers_links_overlap(visit):
    for width in (1360, 360):
        labels = visit("multiplexer", viewport={"width": width, "height": 900}).locator(".net .tag")
        expect(labels).to_have_count(8)
        spans = sorted(
            labels.evaluate_all("all => all.map(e => [e.getBBox().y, e.getBBox().height])")
        )
        assert all(top + height <= below for (top, height), (below, _) in pairwise(spans))
