"""Each page's main path, in the other engine."""

import pytest
from playwright.sync_api import expect
from studio_rig import Server, button, part, play_until, stroke, train, type_in, wire

BROWSER = "firefox-esr"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("firefox") / "work") as running:
        yield running


def test_home_and_the_perceptron(visit):
    page = visit("")
    page.locator(".tile").first.click()
    play_until(page, "Without a bias")
    button(page, "Add a bias").click()
    button(page, "Play").click()
    expect(page.get_by_role("status")).to_contain_text("That is AND")


def test_the_multiplexer(visit):
    page = visit("multiplexer")
    button(page, "Train").hover()
    page.mouse.down()
    expect(page.get_by_test_id("lamps")).to_have_text("1000")
    page.mouse.up()


def test_letters(visit):
    page = visit("letters")
    stroke(page.locator(".paint"), (0.05, 0.05), (0.95, 0.05), (0.05, 0.95), (0.95, 0.95))
    type_in(page, "My drawing is the letter", "Z\n")
    play_until(page, "Z fires")


def test_the_playground(visit):
    page = visit("playground")
    button(page, "Fast").click()
    button(page, "Play").click()
    expect(page.get_by_test_id("training-loss")).to_contain_text("0.00")
    button(page, "Pause").click()


def test_the_editor(visit):
    page = visit("editor")
    type_in(page, "Examples to train on", "1 0 -> 0.25")
    wire(page, "0:in", "0:out")
    expect(page.locator(".link")).to_have_count(13)
    page.keyboard.press("Control+z")
    expect(page.locator(".link")).to_have_count(12)
    expect(page.get_by_label("Examples to train on")).to_have_value("1 0 -> 0.25")
    button(page, "Set in b to 0").click()
    button(page, "Train").hover()
    page.mouse.down()
    expect(part(page, "0:out")).to_have_text("+0.25")
    page.mouse.up()


def test_your_data(visit):
    page = visit("data")
    button(page, "Draw your own classes").click()
    for number in range(6):
        ends = [(0.2, 0.5), (0.8, 0.4 + number / 30)]
        stroke(page.locator(".pad"), *(end[:: -1 if number % 2 else 1] for end in ends))
        button(page, "Add the drawing").nth(number % 2).click()
        expect(page.locator(".group img")).to_have_count(number + 1)
    train(page)
    stroke(page.locator(".pad").last, (0.3, 0.2), (0.32, 0.8))
    expect(page.get_by_test_id("answer")).to_have_text("Class 2")
