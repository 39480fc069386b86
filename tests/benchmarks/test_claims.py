from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.recipe import saving
from benchmarks.recipe.claims import Box, checked
from benchmarks.recipe.process import Process
from benchmarks.recipe.processes import BISCUIT
from benchmarks.recipe.simulation import NOISY
from choicebo_engine import Float, Interval, Objective, Space

# Recipes from 3 to 7 are no worse than today's.
HILL = Process(
    "Hill",
    Space([Float("x", 0, 10)]),
    lambda x: -np.abs(x["x"] - 5)[:, None],
    lambda criteria: criteria[:, 0],
    gauges=[(Objective("cost", "minimize"), lambda x: x["x"])],
    today={"x": 7},
)


def ending(settings, window, share=None):
    return SimpleNamespace(
        settings=settings, window=window, window_claims=("no_worse",), beats_reference=share
    )


def test_a_window_is_measured_against_the_largest_true_one():
    narrow = checked(HILL, NOISY, ending({"x": 5}, {"x": (4, 6)}))
    assert narrow == {"met": 1, "width": pytest.approx(2 / (4 / 0.9), rel=0.06)}
    wide = checked(HILL, NOISY, ending({"x": 5}, {"x": (1, 9)}))
    assert wide == {"met": pytest.approx(0.5, abs=0.01)}
    assert checked(HILL, NOISY, ending({"x": 5}, {"x": (5, 5)})) == {"met": 1, "width": 0}


def test_the_points_of_a_mixtures_window_keep_its_total():
    window = {name: (value - 1, value + 1) for name, value in BISCUIT.today.items()}
    x = Box(BISCUIT, NOISY, ending(BISCUIT.today, window)).points()
    assert len(x["egg"]) > 1000
    assert x["flour"] + x["butter"] + x["sugar"] + x["egg"] == pytest.approx(100)
    assert all(np.abs(x[name] - value).max() <= 1.001 for name, value in BISCUIT.today.items())


@pytest.mark.parametrize(("low", "covered"), [(0.4, True), (0.6, False)])
def test_an_equal_recipe_is_covered_only_by_an_interval_that_holds_a_half(low, covered):
    end = ending({"x": 3}, {"x": (3, 4)}, Interval(0.7, low, 0.8))
    assert checked(HILL, NOISY, end)["covered"] == covered


@pytest.mark.parametrize(("x", "share"), [(7, 0), (5, 0.5), (3, 1), (2, 0)])
def test_a_saving_is_a_share_of_the_possible_one_and_nothing_if_the_recipe_is_worse(x, share):
    assert saving.scored(HILL, NOISY, {"x": x})["saving"] == pytest.approx(share, abs=1e-3)
