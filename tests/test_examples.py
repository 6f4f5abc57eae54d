"""Each script in examples/ runs, and does what it says."""

import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_evolution_finds_a_controller_that_holds_from_a_new_start():
    script = example("evolve_controller")
    brain, best = script["main"](generations=12)
    assert best[-1] > best[0]
    assert script["fitness_of"](brain, brain.weights[None], 0.03)[0] > 0.8


def test_forecast_of_a_csv_beats_least_squares(tmp_path, capsys):
    script, path = example("forecast"), tmp_path / "series.csv"
    series = script["made_up_series"](700)
    np.savetxt(path, list(enumerate(series)), delimiter=",", header="day,value", comments="")
    ours, least_squares = script["main"](str(path))
    assert 7 < ours < least_squares  # the noise alone is 8, so much less would be a leak
    assert f"{least_squares:.2f}" in capsys.readouterr().out


def test_forecast_refuses_a_short_series(tmp_path):
    (path := tmp_path / "series.csv").write_text("value\n1\n2\n3\n")
    with pytest.raises(SystemExit, match="3 values"):
        example("forecast")["main"](str(path))


def test_the_keeper_learns_and_then_adapts():
    saved = example("learn_while_acting")["main"]()
    assert max(saved[0], saved[5]) < 0.6
    assert min(saved[4], saved[-1]) > 0.9


def test_a_grafted_stack_beats_starting_from_nothing():
    grafted, fresh = example("graft")["main"]()
    assert grafted > max(fresh, 0.88)


def test_a_policy_gradient_finds_the_goals():
    goals = example("policy_gradient")["main"]()
    assert goals[0] < 1 and goals[-1] > 4  # a goal is about four steps away
