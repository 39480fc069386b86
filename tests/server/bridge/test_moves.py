from itertools import pairwise

import pytest

from choicebo import Category, Float, Int, Levels
from choicebo_server.bridge.moves import towards


def way(parameters, start, end):
    recipes = [start]
    while recipes[-1] != end:
        assert len(recipes) < 20
        recipes.append(towards(parameters, recipes[-1], end))
    return recipes


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (Float("x", 0, 100, max_move=10), [55, 65, 75, 80]),
        (Float("x", 0, 1, step=0.1, max_move=0.1), [0.4, 0.3, 0.2, 0.1]),
        (Int("x", 0, 20, step=2, max_move=5), [0, 4, 8, 12]),
        (Levels("x", [1, 2, 3, 5, 6], withdrawn=[3], max_move=3), [1, 2, 5]),
        (Float("x", 0, 100), [0, 100]),
        (Category("x", ["a", "b"]), ["a", "b"]),
    ],
)
def test_each_step_is_the_longest_that_the_grid_and_the_move_allow(parameter, values):
    recipes = way([parameter], {"x": values[0]}, {"x": values[-1]})
    assert [recipe["x"] for recipe in recipes] == pytest.approx(values)


def test_a_mixture_keeps_its_sum_on_the_way():
    blend = [Float("a", 0, 1, max_move=0.25), Float("b", 0, 1), Float("c", 0, 1, max_move=0.1)]
    recipes = way(blend, {"a": 0.9, "b": 0.1, "c": 0}, {"a": 0.1, "b": 0.4, "c": 0.5})
    assert [sum(recipe.values()) for recipe in recipes] == pytest.approx([1] * 6)
    assert [b["c"] - a["c"] for a, b in pairwise(recipes)] == pytest.approx([0.1] * 5)
