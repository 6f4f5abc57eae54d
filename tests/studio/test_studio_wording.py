import pickle

import pytest

import wirebrain as wb
from wirebrain.messages import option, options_in, worded
from wirebrain.model.options import as_flag
from wirebrain.studio.scene import scene_of
from wirebrain.studio.wording import for_page


@pytest.mark.parametrize(
    ("mention", "python", "command", "page"),
    [
        (option("task", "classify"), "task='classify'", "--task classify", '"Predict as" a class'),
        (option("kinds"), "kinds=", "--kind", '"Read as"'),
        (option("header", False), "header=False", "--no-header", '"Header"'),
        (option("day_first"), "day_first=", "--day-first or --month-first", '"Date order"'),
        (option("old"), "old=", "--with", 'the setting "old", which the studio does not have'),
    ],
)
def test_each_front_end_words_an_option_and_the_users_text_stays(mention, python, command, page):
    own = "my --target.csv has ignore=. Use "
    message = pickle.loads(pickle.dumps(own + mention + "."))
    assert message == f"{own}{python}."
    assert worded(message, as_flag) == f"{own}{command}."
    assert for_page(message) == f"{own}{page}."
    assert len(options_in(message)) == 1


def test_an_output_that_is_drawn_among_hidden_layers_says_what_it_is():
    brain = wb.Brain()
    source, early = brain.input("in", 2), brain.output("early", 1)
    middle, late = brain.hidden("middle", 3), brain.output("late", 1)
    for ends in (source, early), (early, middle), (middle, late):
        brain.connect(*ends)
    notes = [layer["note"] for layer in scene_of(brain)["layers"]]
    assert notes == ["2 inputs", "1 tanh, output", "3 tanh", "1 tanh"]
