from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from studio_rig import (
    Server,
    button,
    drag,
    let_go,
    open_brain,
    part,
    pick,
    place_in,
    saved,
    swipe,
    type_in,
    upload,
)

import wirebrain as wb
from wirebrain.formats import to_bytes

MARKUP = "<img src=x onerror=alert(1)>"


def exercise():
    brain = wb.Brain()
    given, answer = brain.input("in", ["a", MARKUP]), brain.output("out", 1, "linear")
    brain.connect(given, answer, weights=[[2], [3]])
    return brain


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


def add_layer(page, name, neurons, role=None):
    button(page, "Add a layer").click()
    if role:
        pick(page, "Role", role)
    type_in(page, "Name", name)
    type_in(page, "Neurons", f"{neurons}\n")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_newcomer_builds_xor_renames_it_and_sees_it_learn(page, tmp_path):
    button(page, "New").click()
    page.get_by_role("menuitem", name="Empty", exact=True).click()
    let_go(page, page.get_by_text("Start with a layer of inputs."))
    add_layer(page, "in", 2)
    add_layer(page, "middle", 2)
    add_layer(page, "out", 1, "output")
    type_in(page, "Examples to train on", "0 0 -> 0\n0 1 -> 1\n1 0 -> 1\n1 1 -> 0")
    type_in(page, "Per press", "500\t")
    part(page, "0:middle").click()
    button(page, "Rename").click()
    type_in(page, "Name", "either\n")
    expect(page.locator(".inspector .title")).to_have_text("middle either")

    for _ in range(4):  # new weights are random, and about one start in a hundred is unlucky
        button(page, "New weights").click()
        expect(page.get_by_test_id("cycles")).to_have_text("0")
        button(page, "Train").click()
        expect(page.get_by_test_id("cycles")).not_to_have_text("0")
        if page.get_by_test_id("met").inner_text() == "4 of 4 examples":
            break
    brain = wb.load(saved(page, tmp_path)).brain
    assert brain.run([[0, 0], [0, 1], [1, 0], [1, 1]]).round().ravel().tolist() == [0, 1, 1, 0]
    assert [(c.source.path, c.target.path) for c in brain.connections] == [
        ("in", "middle"),
        ("middle", "out"),
    ]
    assert brain["middle"].names == ["either", "1"]


def test_stuck_training_and_frozen_layers_are_explained(page):
    type_in(page, "Examples to train on", "0 0 -> 0\n0 1 -> 1\n1 0 -> 1\n1 1 -> 0")
    type_in(page, "Per press", "500\t")
    button(page, "Train").click(click_count=6)
    expect(page.get_by_role("status")).to_contain_text("Training is stuck")
    part(page, ":out").click()
    page.get_by_role("switch", name="Frozen").click()
    expect(page.get_by_role("status")).to_contain_text("Every layer is frozen")
    button(page, "Train").click()
    expect(page.locator(".fault")).to_contain_text("No weight can change")


def test_the_undo_keys_undo_the_drag_and_not_the_typing_before_it(page):
    examples = page.get_by_label("Examples to train on")
    type_in(page, "Examples to train on", "1 0 -> 0.25")
    x, y = place_in(part(page, "0:out"), 0.5, 0.5)
    drag(page, (x, y), (x, y + 70), (x, y))
    for keys, loops in ("", 1), ("Control+z", 0), ("Control+Shift+Z", 1):
        if keys:
            page.keyboard.press(keys)
        expect(page.locator("path.delayed")).to_have_count(loops)
        expect(examples).to_have_value("1 0 -> 0.25")


def test_a_loop_starts_from_rest_and_undo_keeps_its_memory(page):
    open_brain(page, wb.Brain.layered([1, 1], output="linear"), "A counter.")
    out = part(page, "0:out")
    out.click()
    type_in(page, "From in 0", "1\t")
    button(page, "Set in 0 to 1").click()
    expect(out).to_have_text("+1.00")
    x, y = place_in(out, 0.5, 0.5)
    drag(page, (x, y), (x, y + 70), (x, y))
    type_in(page, "From out 0, delayed", "1\t")
    expect(page.get_by_role("button", name="out 0 → out 0, delayed: +1.00")).to_have_count(1)
    for count in 1, 2, 3:
        button(page, "Think").click()
        expect(out).to_have_text(f"+{count}.00")
    type_in(page, "From out 0, delayed", "0.5\t")
    type_in(page, "Examples to train on", "1 -> 0\n1 -> 0\n1 -> 0")
    expect(page.get_by_role("button", name="out 0 → out 0, delayed: +0.50")).to_have_count(1)
    button(page, "Show one update").click()
    expect(page.get_by_role("row", name="bias")).to_contain_text("+2.1042")
    button(page, "Close").click()
    button(page, "Undo").click()
    expect(page.get_by_label("Examples to train on")).to_have_value("")
    expect(out).to_have_text("+3.00")


def test_a_scaled_brain_answers_as_its_file_does(page):
    file = Path(__file__).parents[1] / "formats" / "saved" / "scaled.brain"
    upload(page, "Open", file.name, file.read_bytes())
    let_go(page, page.get_by_test_id("scaled").filter(has_text="Answer"))
    model = wb.load(file)
    type_in(page, "in 0" if "in" in model.brain else f"{model.brain.inputs[0].path} 0", "1002\t")
    row = [1002] + [0] * (model.encoder.width - 1)
    expected = model.predict(np.array([row])).iloc[0, 0]
    expect(page.get_by_test_id("scaled")).to_contain_text(f"Answer: {expected:.6g}")


def test_removing_an_input_leaves_the_others_values_and_a_double_click_removes_one_thing(page):
    open_brain(page, wb.Brain.layered([["a", "b", "c"], 1], output="linear"), "Three inputs.")
    type_in(page, "in c", "0.7\t")
    expect(part(page, "2:in")).to_contain_text("+0.70")
    part(page, "0:in").click()
    button(page, "Remove").click()
    expect(page.get_by_label("in a", exact=True)).to_have_count(0)
    expect(page.get_by_label("in c", exact=True)).to_have_value("0.7")

    part(page, "0:out").click()
    page.mouse.move(*place_in(button(page, "Remove the dendrite from in b"), 0.5, 0.5))
    for count in 1, 2:  # a slow double click, between whose halves the list moves up
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".inspector")).to_contain_text("1 dendrite")
    button(page, "Think").click()
    expect(page.get_by_test_id("count")).to_have_text("1")
    expect(page.locator(".link")).to_have_count(1)


def test_the_focus_stays_near_an_edit_made_by_keyboard(page):
    part(page, "0:out").press("Enter")
    button(page, "Remove the dendrite from in a").press("Enter")
    expect(page.locator(".link")).to_have_count(1)
    expect(page.locator(".inspector :focus-visible")).to_have_css("outline-style", "solid")


def test_neurons_of_two_stacks_have_names_of_their_own(page):
    button(page, "Add a cluster").click()
    expect(page.get_by_role("dialog").get_by_label("Name")).to_be_focused()
    page.keyboard.press("Enter")
    for stack in 1, 2:
        name = f"cluster1/stack{stack}/layer1 0: "
        expect(page.locator(f'[aria-label^="{name}"]')).to_have_count(1)


def taught():
    brain = wb.Brain.layered([2, 3])
    brain["out"].add_cases([[0, 1], [1, 0]], [[0, 0.5, 1], [1, 0.5, 0]])
    return brain


def test_cases_stored_unchanged_count_once_and_are_never_another_neurons(page, visit, tmp_path):
    open_brain(page, taught(), "Two cases.")
    part(page, "0:out").click()
    button(page, "Edit cases").click()
    button(page, "Store").click()
    part(page, ":out").click()
    expect(page.locator(".inspector .caption").last).to_have_text("2 cases")

    other = visit("editor")
    part(page, "1:out").click()
    button(page, "Edit cases").click()
    type_in(page, "Cases", "1 1 -> 1")
    part(other, "1:out").click()
    button(other, "Remove").click()
    expect(part(page, "2:out")).to_have_count(0)
    button(page, "Store").click()
    expect(page.locator(".fault")).to_contain_text("nothing was stored")
    expect(page.get_by_label("Cases", exact=True)).to_have_value("1 1 -> 1")
    button(page, "Cancel").click()
    last = wb.load(saved(page, tmp_path)).brain["out"][1]
    assert [case.wanted for case in last.cases] == [1, 0]


def test_a_held_button_stops_when_it_is_let_go(page):
    brain = wb.Brain.layered([100, 300])
    brain["out"].add_cases(np.ones((200, 100)), np.zeros((200, 300)))
    open_brain(page, brain, "Slow to teach.")
    type_in(page, "Per press", "10000\t")
    cycles = page.get_by_test_id("cycles")
    button(page, "Teach").hover()
    page.mouse.down()
    for _ in range(5):
        expect(cycles).not_to_have_text(cycles.inner_text())
    page.mouse.up()
    page.evaluate("""() => {
        window.changes = 0;
        const cycles = document.querySelector("[data-testid=cycles]");
        new MutationObserver(() => changes++).observe(cycles,
            {subtree: true, characterData: true, childList: true});
    }""")
    button(page, "Think").click()  # the server takes presses in their order
    expect(page.get_by_test_id("count")).to_have_text("1")
    assert page.evaluate("changes") <= 1
    type_in(page, "Per press", "10\t")


def test_a_memory_is_added_and_its_layers_can_be_opened(page, tmp_path):
    button(page, "Add a memory").click()
    pick(page, "Kind", "LSTM")
    pick(page, "Feeds", "out")
    button(page, "Add").click()
    part(page, ":memory1/out").click()
    expect(page.get_by_role("switch", name="Multiplies")).to_be_checked()
    brain = wb.load(saved(page, tmp_path)).brain
    assert len(brain["memory1/forget"]) == 2 and len(brain.state) == 4
