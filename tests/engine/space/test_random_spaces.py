import itertools

import numpy as np
import pytest

from tests.support.spaces import assert_proposable, keeps_constraints, levels, random_space


@pytest.mark.parametrize("batch", range(4))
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


@pytest.mark.parametrize("batch", range(2))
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
