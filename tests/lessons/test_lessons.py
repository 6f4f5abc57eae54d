import io

import numpy as np
import pytest
from PIL import Image

import wirebrain as wb
from wirebrain.lessons import (
    LESSONS,
    LETTERS,
    Letters,
    Multiplexer,
    Perceptron,
    read_pattern,
    write_files,
)
from wirebrain.lessons.letters import blank, letter_gif, tricky_letters
from wirebrain.lessons.letters_story import template_sums
from wirebrain.lessons.perceptron_story import learn
from wirebrain.lessons.steps import cycles_until

RIVALS = {"01": "0101", "10": "1001"}


def by_hand(lesson, switches, lamps):
    lesson.switches = switches
    return cycles_until(lambda: lesson.lamps == lamps, lambda: lesson.train(lamps))


def taught_letters(**options):
    lesson = Letters(**options)
    lesson.train(100)
    return lesson


def test_the_multiplexer_lights_after_exactly_39_cycles():
    lesson = Multiplexer()
    lesson.train(cycles=38)
    assert lesson.lamps == "0000"
    lesson.train()
    assert lesson.cycles == 39
    assert lesson.answers() == {"00": "1000", "01": "0100", "10": "0010", "11": "0001"}
    lesson.reload()
    assert lesson.cycles == 0 and not lesson.weights.any()


def test_teaching_by_hand_forgets():
    lesson = Multiplexer()
    assert by_hand(lesson, "01", "0101") == 39
    assert lesson.answer("10") == "1010"
    assert by_hand(lesson, "10", "1001") == 61
    assert lesson.answer("01") == "0110"


@pytest.mark.parametrize("bias", [False, True])
def test_opposite_patterns_both_hold_only_with_a_bias(bias):
    lesson = Multiplexer(bias)
    cycles = cycles_until(
        lambda: RIVALS.items() <= lesson.answers().items(), lambda: lesson.train_in_turn(RIVALS)
    )
    assert (cycles is not None) == bias


def test_the_reversed_multiplexer_can_be_taught():
    lesson, wanted = Multiplexer(), {"00": "0001", "01": "0010", "10": "0100", "11": "1000"}
    lesson.train_in_turn(wanted, 100)
    assert lesson.answers() == wanted


def test_wrong_settings_are_refused_and_change_nothing():
    lesson = Multiplexer()
    with pytest.raises(wb.WirebrainError, match="2 digits"):
        lesson.switches = "012"
    with pytest.raises(wb.WirebrainError, match="4 digits"):
        lesson.train("01")
    assert (lesson.switches, lesson.cycles) == ("00", 0)
    with pytest.raises(wb.WirebrainError, match="10 x 10"):
        Letters().pixels = np.ones((9, 9))


def test_patterns_are_read_with_ink_as_one():
    assert Image.open(io.BytesIO(letter_gif("F"))).format == "GIF"
    pattern = read_pattern(letter_gif("F"))
    assert pattern.shape == (10, 10)
    assert pattern[-1].tolist() == [-1, -1, 1, 1, -1, -1, -1, -1, -1, -1]


def test_a_neuron_whose_weights_are_a_pattern_counts_agreement():
    assert list(template_sums(Letters().patterns["A"]).values()) == [100, 98, -100]


def test_each_letter_fires_its_own_neuron_alone():
    assert Letters().answer(Letters().patterns["A"]) == []
    lesson = taught_letters()
    assert [lesson.answer(each) for each in lesson.patterns.values()] == [[x] for x in LETTERS]
    assert lesson.answer(blank()) == []
    assert 0.98 <= lesson.smudged_accuracy(flips=3, tries=1000) <= 1
    assert lesson.smudged_accuracy(flips=50) < 0.2


def test_positives_alone_give_many_false_alarms():
    lesson = taught_letters(negatives=False)
    assert sum(len(lesson.answer(each)) - 1 for each in lesson.patterns.values()) >= 20


def test_an_odd_even_layer_works_on_top():
    lesson = taught_letters()
    before = lesson.weights("A")
    lesson.odd_even = True
    assert np.array_equal(lesson.weights("A"), before)
    lesson.train(100)
    for letter, parity in zip(LETTERS, ["odd", "even"] * 3, strict=True):
        assert lesson.answer(lesson.patterns[letter]) == [letter, parity]
    assert lesson.answer(blank()) == []


def test_moved_and_smaller_letters_fool_one_layer():
    lesson = taught_letters()
    for letters in tricky_letters().values():
        assert sum(lesson.answer(each) == [name] for name, each in letters.items()) <= 2


def test_the_first_weights_get_one_row_of_and_wrong():
    assert Perceptron("AND", bias=False).mistakes == [(1, 0)]


def test_without_a_bias_the_line_is_pinned_to_the_origin():
    lesson = Perceptron("AND", bias=False)
    assert learn(lesson) is None
    (x0, y0), (x1, y1) = lesson.line
    assert x0 * y1 - x1 * y0 == pytest.approx(0)


@pytest.mark.parametrize(("gate", "truth"), [("AND", (0, 0, 0, 1)), ("OR", (0, 1, 1, 1))])
def test_with_a_bias_a_line_is_found(gate, truth):
    lesson = Perceptron(gate)
    learn(lesson)
    assert lesson.outputs == truth
    for point in lesson.line:
        lesson.brain.think(point)
        assert lesson.layer[0].sum == pytest.approx(0, abs=1e-6)


def test_xor_needs_a_hidden_layer():
    lesson = Perceptron("XOR")
    assert learn(lesson) is None
    lesson.hidden = True
    learn(lesson)
    assert lesson.outputs == (0, 1, 1, 0)


@pytest.mark.parametrize(
    ("name", "figure"),
    [("multiplexer", "61 more cycles"), ("perceptron", "(1, 0) is wrong"), ("letters", "12 of 12")],
)
def test_a_story_tells_its_figures_and_draws_its_plots(name, figure):
    steps = list(LESSONS[name]())
    assert any(figure in step.text for step in steps)
    assert not any("None" in step.text for step in steps)
    next(step.plot for step in steps if step.plot)().savefig(file := io.BytesIO())
    assert np.asarray(Image.open(file)).std() > 10


def test_the_files_are_written_once_and_can_be_taught(tmp_path):
    (tmp_path / "letters.xml").write_text("mine")
    assert len(write_files(tmp_path)) == 8
    assert write_files(tmp_path) == []
    assert (tmp_path / "letters.xml").read_text() == "mine"
    assert np.array_equal(read_pattern(tmp_path / "letters/A.gif"), Letters().patterns["A"])
    brain = wb.load(tmp_path / "multiplexer.xml").brain
    brain.teach(39)
    assert (brain.think([-1, 1]) > 0.5).tolist() == [False, True, False, False]


def test_a_new_letter_is_odd_or_even_by_the_alphabet():
    lesson = Letters()
    lesson.pixels = drawing = -lesson.patterns["A"].T
    lesson.add_drawing("T")
    lesson.odd_even = True
    for _ in range(500):
        lesson.train()
    lesson.pixels = drawing
    assert "even" in lesson.firing and "odd" not in lesson.firing
