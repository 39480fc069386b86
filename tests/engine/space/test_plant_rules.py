"""Settings that exist only for some categories, and limits on how many ingredients are used."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from choicebo_engine.space import (
    AtMost,
    Category,
    EmptySpaceError,
    Float,
    Formula,
    Int,
    Levels,
    Linear,
    Space,
    SpaceError,
)
from tests.support.spaces import (
    assert_within_moves,
    keeps_the_plants_rules,
    levels,
    random_plant,
    without_absent,
)

CURE = Category("cure", ["air", "uv"])
LAMP = Category("lamp", ["led", "arc"], only_if={"cure": ["uv"]})
DOSE = Float("dose", 1, 9, log=True, only_if={"lamp": ["led"]})
OVEN = Float("oven", 0, 10)


def mixture(count, size=30, **kind):
    names = [f"i{n}" for n in range(size)]
    limits = [Linear(dict.fromkeys(names, 1), equals=100), AtMost(count, names)]
    return Space([Float(name, 0, 100, **kind) for name in names], limits)


def all_recipes(region, space, step=200):
    taken, rng = [], np.random.default_rng(0)
    while len(points := region.design(step, space.encode(taken), rng)):
        taken += region.decode(points)
    return taken


def as_set(recipes):
    return {frozenset(recipe.items()) for recipe in recipes}


def check_against_brute_force(seed):
    space = random_plant(np.random.default_rng(seed), small=True)
    context = {p.name: "abc"[seed % 3] for p in space.parameters if p.context}
    grid = ([context[p.name]] if p.context else levels(p) for p in space.parameters)
    names = [p.name for p in space.parameters]
    rows = (dict(zip(names, row, strict=True)) for row in itertools.product(*grid))
    recipes = [*map(dict, as_set(without_absent(space, row) for row in rows))]
    expected = as_set(recipe for recipe in recipes if keeps_the_plants_rules(space, recipe))
    assert as_set(filter(space.allows, recipes)) == expected
    spaces = [space] if context else [space, replace(space, catalogue=recipes)]
    for each in spaces:
        try:
            found = all_recipes(each.region(context), each)
        except EmptySpaceError:
            found = []
        assert (as_set(found), len(found)) == (expected, len(expected)), seed


def check_every_point(seed):
    rng = np.random.default_rng(seed)
    space = random_plant(rng)
    try:
        region, last = space.region(), None
    except EmptySpaceError:
        return
    for _ in range(2):
        anywhere = rng.normal(0.5, 0.5, (16, len(space.columns)))
        points = np.concatenate([region.sample(16, rng), region.snap(anywhere)])
        recipes = region.decode(points)
        for recipe in recipes:
            assert space.clean(recipe) == recipe == without_absent(space, recipe)
            assert keeps_the_plants_rules(space, recipe), seed
            assert_within_moves(space, [last or recipe, recipe])
        assert len(region.untaken(points, space.encode(recipes))) == 0
        assert region.decode(region.snap(points)) == recipes, seed
        region, last = region.after(recipes[0]), recipes[0]


def test_a_small_plant_gives_exactly_the_recipes_that_brute_force_finds():
    for seed in range(12):
        check_against_brute_force(seed)


def test_no_point_breaks_a_condition_a_count_a_sum_or_a_move():
    for seed in range(12):
        check_every_point(seed)


def test_recipes_that_differ_only_in_absent_settings_are_one_recipe():
    space = Space([DOSE, LAMP, CURE])
    leftovers = {"cure": "air", "lamp": "led", "dose": 4}
    assert space.clean(leftovers | {"dose": 0, "lamp": "-"}) == {"cure": "air"}
    np.testing.assert_array_equal(*space.encode([leftovers, {"cure": "air"}]))
    with pytest.raises(SpaceError) as refusal:
        space.clean({"cure": "uv", "lamp": "led"})
    assert refusal.value.field == "dose"


def test_an_absent_setting_is_zero_in_a_gauge_and_takes_no_move():
    space = Space([replace(DOSE, max_move=2), LAMP, CURE])
    low, high = ({"cure": "uv", "lamp": "led", "dose": dose} for dose in (1, 9))
    points = space.encode([low, high, {"cure": "air"}])
    assert space.evaluate(space.parse("2 * dose"), points).tolist() == [2, 18, 0]
    assert space.moves(points, points[:1])[:, 0].tolist() == [0, 4, 0]
    assert space.decode(space.between({"cure": "air"}, high, np.array([0.5]))) == [high]


@pytest.mark.parametrize("listed", [False, True])
def test_a_held_setting_is_absent_where_its_conditions_fail(listed):
    recipes = [{"cure": "air"}, *({"cure": "uv", "n": n} for n in (1, 2, 3))]
    n = Int("n", 1, 3, only_if={"cure": ["uv"]}, per_batch=True)
    space = Space([CURE, n], catalogue=recipes if listed else None)
    assert as_set(all_recipes(space.region().holding({"n": 2}), space)) == as_set(recipes[::2])


def test_context_decides_which_of_a_catalogues_settings_exist():
    n = Int("n", 1, 3, only_if={"cure": ["uv"]})
    recipes = [{"n": 1, "oven": 2}, {"n": 3, "oven": 2}]
    space = Space([replace(CURE, context=True), n, OVEN], catalogue=recipes)
    assert all_recipes(space.region({"cure": "air"}), space) == [{"cure": "air", "oven": 2}]
    assert len(all_recipes(space.region({"cure": "uv"}), space)) == 2
    assert space.allows({"cure": "air", "oven": 2})


@pytest.mark.parametrize(
    ("parameters", "constraints", "field"),
    [
        ([DOSE, CURE], [], "parameters[0].only_if.lamp"),
        ([OVEN, replace(DOSE, only_if={"oven": ["1"]})], [], "parameters[1].only_if.oven"),
        ([CURE, replace(LAMP, only_if={"cure": ["UV"]})], [], "parameters[1].only_if.cure"),
        ([CURE, replace(LAMP, only_if={"cure": []})], [], "parameters[1].only_if.cure"),
        ([replace(CURE, only_if={"cure": ["uv"]})], [], "parameters[0].only_if"),
        ([replace(CURE, only_if={"lamp": ["led"]}), LAMP], [], "parameters[0].only_if"),
        (
            [CURE, LAMP, replace(DOSE, only_if={"lamp": ["led"], "cure": ["air"]})],
            [],
            "parameters[2].only_if",
        ),
        ([CURE, replace(LAMP, context=True)], [], "parameters[1].only_if"),
        ([CURE, replace(OVEN, context=True, per_batch=True)], [], "parameters[1].per_batch"),
        ([CURE, LAMP, DOSE, OVEN], [Formula("dose * oven", at_least=2)], "constraints"),
        ([CURE, OVEN], [AtMost(1, ["oven", "cure"])], "constraints[0].parameters"),
        ([OVEN], [AtMost(1, ["oven", "oven"])], "constraints[0].parameters"),
        ([OVEN, Float("x", 1, 2)], [AtMost(1, ["oven", "x"])], "constraints[0].parameters"),
        ([OVEN, Levels("x", [0, 2])], [AtMost(0, ["oven", "x"])], "constraints[0].count"),
        (
            [OVEN, Levels("x", [0, 2])],
            [AtMost(1, ["oven", "x"]), Linear({"oven": 1, "x": 1}, equals=11)],
            "constraints[0].count",
        ),
    ],
)
def test_a_bad_rule_is_refused_by_its_field(parameters, constraints, field):
    with pytest.raises(SpaceError) as refusal:
        Space(parameters, constraints).require_feasible()
    assert refusal.value.field == field


def test_too_many_cases_under_one_limit_are_refused():
    switches = [Category(f"use{n}", ["no", "yes"]) for n in range(9)]
    amounts = [Float(f"i{n}", 1, 9, only_if={f"use{n}": ["yes"]}) for n in range(9)]
    Space([*switches, *amounts]).require_feasible()
    with pytest.raises(SpaceError, match="256"):
        Space([*switches, *amounts], [Linear({p.name: 1 for p in amounts}, at_most=20)])


@pytest.mark.parametrize("step", [None, 5])
def test_a_design_of_thirty_ingredients_tries_nearly_all_in_different_subsets(step):
    space = mixture(3, step=step)
    recipes = space.decode(space.region().design(20, space.encode([]), np.random.default_rng(0)))
    subsets = {frozenset(name for name in recipe if recipe[name]) for recipe in recipes}
    assert all(map(space.allows, recipes))
    assert len(subsets) == 20
    assert len(Counter(itertools.chain(*subsets))) >= 27


@pytest.mark.parametrize(("count", "step", "recipes"), [(1, None, 30), (2, 50, 30 + 435)])
def test_a_mixture_runs_out_only_when_every_subset_was_tried(count, step, recipes):
    space = mixture(count, step=step)
    assert len(as_set(all_recipes(space.region(), space))) == recipes


def test_the_one_subset_that_can_keep_the_sums_is_found_and_filled():
    space = mixture(3)
    needs = [Linear({f"i{n}": 1, f"i{n + 1}": -1}, at_least=20) for n in (7, 15, 28)]
    space = replace(space, constraints=[*space.constraints, *needs])
    recipes = space.decode(space.region().design(9, space.encode([]), np.random.default_rng(0)))
    assert len(recipes) == 9
    assert {name for recipe in recipes for name in recipe if recipe[name]} == {"i7", "i15", "i28"}
