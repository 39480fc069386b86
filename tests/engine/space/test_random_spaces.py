import itertools

import numpy as np
import pytest

from tests.support.spaces import (
    assert_proposable,
    assert_within_moves,
    context_of,
    keeps_constraints,
    levels,
    random_machine,
    random_space,
)


def batches(count):
    """The first is in the quick suite."""
    return [0, *(pytest.param(batch, marks=pytest.mark.slow) for batch in range(1, count))]


@pytest.mark.parametrize("batch", batches(4))
def test_no_point_is_off_its_grid_bounds_or_limits(batch):
    for seed in range(30 * batch, 30 * batch + 30):
        rng = np.random.default_rng(seed)
        space, context = random_space(rng)
        space.require_feasible()
        region = space.region(context)
        anywhere = rng.normal(0.5, 0.5, (32, len(space.columns)))
        designed = region.design(4, space.encode([]), rng)
        points = np.concatenate([designed, region.sample(32, rng), region.snap(anywhere)])
        assert len(designed) > 0
        settings = region.decode(points)
        for row in settings:
            assert_proposable(space, row, context)
        assert len(region.untaken(points, space.encode(settings))) == 0
        assert region.decode(region.snap(points)) == settings


@pytest.mark.parametrize("batch", batches(2))
def test_a_small_space_gives_exactly_the_points_that_brute_force_finds(batch):
    for seed in range(30 * batch, 30 * batch + 30):
        rng = np.random.default_rng(seed)
        space, context = random_space(rng, small=True)
        names = [p.name for p in space.parameters]
        grid = ([context[p.name]] if p.context else levels(p) for p in space.parameters)
        expected = [
            row
            for row in itertools.product(*grid)
            if keeps_constraints(space, dict(zip(names, row, strict=True)))
        ]
        region, taken = space.region(context), []
        while len(points := region.design(len(expected) // 2 + 1, space.encode(taken), rng)):
            taken += region.decode(points)
        assert sorted(tuple(row.values()) for row in taken) == sorted(expected)


@pytest.mark.parametrize("batch", batches(4))
def test_no_point_breaks_a_formula_a_level_a_move_or_the_catalogue(batch):
    for seed in range(20 * batch, 20 * batch + 20):
        rng = np.random.default_rng(seed)
        space, last = random_machine(rng)
        space.require_feasible()
        context = context_of(space, last)
        for after in (None, last):
            region = space.region(context, after=after)
            anywhere = rng.normal(0.5, 0.5, (16, len(space.columns)))
            designed = region.design(3, space.encode([]), rng)
            points = np.concatenate([designed, region.sample(16, rng), region.snap(anywhere)])
            assert len(designed) > 0
            for settings in space.region(context).decode(points):
                assert_proposable(space, settings, context)
                assert space.allows(settings)
                assert_within_moves(space, [after or settings, settings])


@pytest.mark.parametrize("batch", batches(2))
def test_a_small_machine_gives_exactly_the_recipes_that_brute_force_finds(batch):
    for seed in range(40 * batch, 40 * batch + 40):
        rng = np.random.default_rng(seed)
        space, point = random_machine(rng, small=True, moves=False)
        context = context_of(space, point)
        grid = itertools.product(
            *([point[p.name]] if p.context else levels(p) for p in space.parameters)
        )
        recipes = (dict(zip(point, row, strict=True)) for row in grid)
        if space.catalogue:
            recipes = ({**point, **recipe} for recipe in space.catalogue)
        expected = {tuple(row.values()) for row in recipes if keeps_constraints(space, row)}
        region, taken = space.region(context), []
        while len(points := region.design(len(expected) // 2 + 1, space.encode(taken), rng)):
            taken += region.decode(points)
        assert sorted(tuple(row.values()) for row in taken) == sorted(expected), seed


def test_one_seed_gives_one_design_whatever_was_asked_before():
    for seed in range(10):
        space, context = random_space(np.random.default_rng(seed))
        used = space.region(context)
        used.sample(16, np.random.default_rng(99))
        first, second = (
            region.design(5, space.encode([]), np.random.default_rng(1))
            for region in (used, space.region(context))
        )
        np.testing.assert_array_equal(first, second)
