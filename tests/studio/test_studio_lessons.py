import re
from itertools import pairwise

from playwright.sync_api import expect
from studio_rig import (
    PHONE,
    button,
    pick,
    place_in,
    play_until,
    ready,
    saved,
    stroke,
    swipe,
    type_in,
    upload,
)

import wirebrain as wb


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


def paint(grid, *cells):
    stroke(grid, *(((x + 0.5) / 10, (y + 0.5) / 10) for x, y in cells))


def test_a_painted_a_lights_a(visit):
    page = visit("letters")
    grid, lit = page.locator(".paint"), page.locator('.stencil[data-on="true"] .letter')

    paint(grid, (0, 0), (0, 9))
    expect(grid.locator(".ink")).to_have_count(10)
    paint(grid, (0, 0), (0, 9), (5, 9))  # it starts on ink, so it erases
    expect(grid.locator(".ink")).to_have_count(0)
    paint(grid, (2, 9), (2, 2), (4, 0), (5, 0), (7, 2), (7, 9), (6, 9), (6, 2), (3, 2), (3, 9))
    paint(grid, (4, 5), (5, 5), (5, 6), (4, 6))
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
    rows = [{"day": 3, "grams": 1100}, {"day": 3, "grams": 1700}]
    assert wb.load(saved(page, tmp_path)).predict(rows).prediction.tolist() == ["small", "big"]


def test_no_two_weights_on_the_multiplexers_links_overlap(visit):
    for width in (1360, 360):
        labels = visit("multiplexer", viewport={"width": width, "height": 900}).locator(".net .tag")
        expect(labels).to_have_count(8)
        spans = sorted(
            labels.evaluate_all("all => all.map(e => [e.getBBox().y, e.getBBox().height])")
        )
        assert all(top + height <= below for (top, height), (below, _) in pairwise(spans))


def test_a_drawing_of_ones_own_is_taught_as_an_old_letter_or_a_new_one(visit, own_server):
    page = visit("letters", own_server)
    grid, lit = page.locator(".paint"), page.locator('.stencil[data-on="true"] .letter')
    note = page.get_by_role("status")
    button(page, "Train").click(click_count=30)
    paint(grid, (0, 9), (4, 0), (9, 9))
    paint(grid, (3, 6), (7, 6))
    expect(note).to_contain_text("more training will not help")
    type_in(page, "My drawing is the letter", "a\n")
    expect(note).to_contain_text("This is a case of A")
    play_until(page, "A fires")
    button(page, "Clear").click()
    paint(grid, (0, 0), (9, 0), (0, 9), (9, 9))
    type_in(page, "My drawing is the letter", "Z\n")
    play_until(page, "Z fires")
    page.reload()
    expect(lit).to_have_text(["Z"])
    button(page, "Forget mine").click()
    expect(page.locator(".stencil")).to_have_count(6)
    for switch, words in ("Odd/even layer", "Two new neurons"), ("Negative cases", "start again"):
        page.get_by_role("switch", name=switch).click()
        expect(note).to_contain_text(words)


def test_a_phone_shows_the_note_and_the_lamps_beside_the_grid(visit):
    page = visit("letters", **PHONE)
    page.locator(".paint").scroll_into_view_if_needed()
    for shown in page.locator(".paint"), page.locator(".lamps.near"), page.get_by_role("status"):
        expect(shown).to_be_in_viewport(ratio=0.95)


def test_the_perceptron_explains_its_gate_and_a_sum_of_0_answers_0(visit, own_server):
    page = visit("perceptron", own_server)
    expect(page.get_by_test_id("meaning")).to_contain_text("both 1")
    page.get_by_role("switch", name="Bias").click()
    expect(page.get_by_role("slider", name="Bias")).to_be_visible()
    for name, key, presses in ("Weight of y", "ArrowRight", 30), ("Bias", "ArrowLeft", 50):
        slider = page.get_by_role("slider", name=name)
        for _ in range(presses):
            before = slider.get_attribute("aria-valuenow")
            slider.press(key)
            expect(slider).not_to_have_attribute("aria-valuenow", before)
    expect(page.locator(".slider .figure")).to_have_text(["+0.30", "+0.20", "-0.50"])
    expect(page.locator("tr").last.locator("td")).to_have_text(["1", "1", "+0.00", "0", "1", ""])
    expect(page.get_by_role("status")).to_contain_text("1 row wrong")
    button(page, "XOR").click()
    expect(page.get_by_test_id("meaning")).to_contain_text("but not both")


def test_the_multiplexer_owns_up_to_forgetting_and_keeps_each_case_with_its_setting(
    visit, own_server
):
    page = visit("multiplexer", own_server)
    target, note = page.get_by_test_id("target"), page.get_by_role("status")
    button(page, "Train").click(click_count=38)
    expect(page.locator(".node.firing")).to_have_count(0)
    dark = page.locator('[data-part="0:lamps"] .fill, [data-part="0:lamps"].fill').inner_text()
    button(page, "Train").click()
    expect(page.locator(".node.firing")).to_have_count(1)
    assert float(dark) < 0.5 < float(page.locator(".node.firing .fill").inner_text())

    button(page, "01").click()
    page.get_by_role("switch", name="Target lamp 4").click()
    play_until(page, "It forgot!")
    expect(note).not_to_have_attribute("data-success", "true")
    for setting, case in ("10", "0010"), ("01", "0101"):
        button(page, setting).click()
        expect(target).to_have_text(case)
        button(page, "Train").click()
    expect(page.locator(".lamps.wanted").nth(1)).to_have_attribute("aria-label", "0101")


def test_a_playground_model_finds_its_columns_and_names_its_classes(visit, own_server, tmp_path):
    page = visit("playground", own_server)
    rows = [f"{k % 2},{20 + k % 2 * 30 + k % 11},{400 + k % 13 * 10}" for k in range(200)]
    content = "\n".join(["label,height,weight", *rows])
    upload(page, "Open a table", "pets.csv", content.encode())
    expect(page.get_by_label("Blue where")).to_have_value("label is 1")
    expect(page.locator(".plane")).to_contain_text(re.compile("30.*40.*450.*500", re.S))
    button(page, "Fast").click()
    button(page, "Step").click(click_count=5)
    expect(page.get_by_test_id("count")).to_have_text("100")
    expect(page.get_by_test_id("held-out-right")).to_contain_text("100%")
    (file := tmp_path / "pets.csv").write_text(content)
    answers = wb.load(saved(page, tmp_path)).predict(file).prediction
    assert answers.astype(int).tolist() == [0, 1] * 100


def test_the_playground_starts_afresh_on_another_question(visit, own_server):
    page = visit("playground", own_server)
    rows = "".join(f"{k},{k % 7},{'abc'[k % 3]}\n" for k in range(30))
    page.locator("input[type=file]").first.set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": f"p,q,kind\n{rows}".encode()}
    )
    expect(page.get_by_label("Blue where")).to_be_visible()
    button(page, "Step").click()
    expect(page.get_by_test_id("count")).not_to_have_text("0")
    pick(page, "Blue where", "kind is b")
    expect(page.get_by_test_id("count")).to_have_text("0")


def test_the_multiplexer_keeps_a_target_that_is_set_but_not_yet_taught(visit, own_server):
    page = visit("multiplexer", own_server)
    button(page, "This target").click()
    page.get_by_role("switch", name="Target lamp 2").click()
    expect(page.get_by_test_id("target")).to_have_text("0100")
    button(page, "All my cases").click()
    button(page, "01").click()
    expect(page.get_by_test_id("target")).to_have_text("0000")
    button(page, "00").click()
    expect(page.get_by_test_id("target")).to_have_text("0100")
