import numpy as np
import pandas as pd
import pytest

from wirebrain.errors import DataError
from wirebrain.lessons.maps import layer_values, neuron_maps
from wirebrain.lessons.playground import Playground
from wirebrain.lessons.points import SPAN, PointTable, made_points
from wirebrain.studio.pages.data.uploads import by_class, with_names_of
from wirebrain.studio.pages.editor.rows import read_blocks


def trained(activation="tanh", shape="circles"):
    game = Playground()
    game.activation, game.points = activation, made_points(shape, 0.1)
    game.train(300)
    return game


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
def test_reshaping_keeps_what_was_learnt(activation):
    game = trained(activation)
    before = game.brain.run(game.points.places)
    for change in (
        game.add_layer,
        lambda: game.add_neuron(game.hidden[0]),
        lambda: game.remove_neuron(game.hidden[0]),
        game.remove_layer,
    ):
        change()
        assert abs(game.brain.run(game.points.places) - before).mean() < 0.01
    assert game.accuracy(held_out=True) > 0.95


def test_layers_can_all_be_removed_and_come_back():
    game = trained(shape="xor")
    game.remove_layer()
    game.remove_layer()
    game.train(50)
    assert game.accuracy() < 0.8
    game.add_layer()
    game.add_neuron(game.hidden[0])
    game.train(500)
    assert game.accuracy() > 0.9


def test_hidden_values_are_those_of_a_thought_and_maps_have_y_upward():
    brain = trained().brain
    brain.think([0.3, -1.2])
    values = layer_values(brain, np.float32([[0.3, -1.2]]))
    for layer in brain.layers:
        np.testing.assert_allclose(values[layer.path][0], layer.axons, atol=1e-5)
    assert neuron_maps(brain, SPAN, 2)["in"].tolist() == [[[-1, 1], [-1, 1]], [[1, 1], [-1, -1]]]


def test_a_table_leaves_out_gaps_and_offers_flags_as_colours():
    table = PointTable(pd.DataFrame({"a": [1, 2, None, 4], "b": [5, 5, 6, 8], "won": [1, 1, 1, 0]}))
    points = table.points("a", "b", "won is 1")
    rows = np.column_stack([points.places * points.scale + points.centre, points.is_blue])
    assert sorted(rows.round(4).tolist()) == [[1, 5, 1], [2, 5, 1], [4, 8, 0]]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("1 2 3", '"->"'), ("\n1 -> 1", "Line 2"), ("1 x -> 1", '"x"'), ("1 nan -> 1", "Line 1")],
)
def test_mistyped_examples_name_the_cause(typed, cause):
    with pytest.raises(DataError, match=cause):
        read_blocks(typed, 2, 1)


@pytest.mark.parametrize("top", ["", "pets/"])
def test_pictures_take_their_class_from_their_folder(top):
    picture = b"P1 1 1 1"
    names = ["cat/1.pbm", "cat/old/2.pbm", "dog/1.pbm", "dog/._1.pbm"]
    files = [(top + name, picture) for name in names] + [(f"{top}dog/woof.png", b"woof")]
    classes, notice = by_class(files)
    assert classes == {"cat": files[:2], "dog": files[2:3]}
    assert "woof.png" in notice


def test_classes_get_back_the_names_that_a_folder_cannot_have():
    assert list(with_names_of(["d/D", "e"], {"d_D": [], "e": [], "f": []})) == ["d/D", "e", "f"]
