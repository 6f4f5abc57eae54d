"""The front ends take their options from one list."""

from dataclasses import fields

import numpy as np
import typer
from model_data import animals

import wirebrain as wb
from wirebrain.cli.app import app
from wirebrain.data.tables import ReadOptions
from wirebrain.model import options
from wirebrain.model.kinds import TrainingData, read_training_data
from wirebrain.model.recipe import Recipe
from wirebrain.model.tuning.search import candidates


def flags(command):
    return {each.name for each in typer.main.get_command(app).commands[command].params}


def test_the_records_that_hold_options_follow_the_list():
    assert [each.name for each in fields(Recipe)] == list(options.RECIPE)
    assert [each.name for each in fields(ReadOptions)] == list(options.TABLE_FILE)
    taken = set().union(*(kind.options for kind in TrainingData.__subclasses__()))
    assert taken == options.DATA.keys() | options.KIND_SETTINGS.keys()
    own = {"class_weight", "options", "random_state"}
    assert wb.Classifier().get_params().keys() - own <= options.RECIPE.keys()


def test_train_takes_all_that_tune_searches_and_tune_all_that_train_takes():
    pictures = {"a": [np.eye(8)], "b": [np.eye(8)[::-1]]}
    for data in map(read_training_data, (animals(), pictures)):
        searched = set().union(*candidates(data, data.recipe(), (), 0))
        assert len(searched) == 8
        assert searched <= flags("train")
    assert flags("train") <= flags("tune")
