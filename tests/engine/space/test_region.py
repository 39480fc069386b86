import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from choicebo_engine.space import Category, EmptySpaceError, Float, Int, Linear, Space
from tests.support.spaces import assert_proposable


def fractions(count, **options):
    return [Float(f"x{i}", 0, 1, **options) for i in range(count)]


def integers(count, low, high):
    return [Int(f"x{i}", low, high) for i in range(count)]


def total(count, **limits):
    return Linear({f"x{i}": 1 for i in range(count)}, **limits)


def design(space, count):
    return space.decode(space.region().design(count, space.encode([]), np.random.default_rng(0)))


def values(settings):
    return [tuple(s.values()) for s in settings]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_integers_pushed_past_their_limit_land_on_it(rng):
    space = Space(integers(3, 1, 10), [total(3, at_most=10)])
    snapped = space.decode(space.region().snap(rng.uniform(0.4, 1.5, (200, 3))))
    assert [sum(s.values()) for s in snapped] == [10] * 200


def test_the_initial_design_keeps_a_constraint():
    settings = design(Space(fractions(4), [total(4, at_most=1)]), 40)
    assert len(settings) == 40
    assert all(sum(order) <= 1 for row in values(settings) for order in itertools.permutations(row))


def test_an_ordering_holds_on_the_returned_doubles_and_reaches_its_corner(rng):
    space = Space([Float("a", 0, 0.7), Float("b", 0, 1.3)], [Linear({"a": 1, "b": -1}, at_most=0)])
    settings = space.decode(space.region().snap(rng.normal(0, 0.1, (2000, 2))))
    assert len(settings) == 2000
    assert all(s["a"] <= s["b"] and space.clean(s) == s for s in settings)
    assert {"a": 0, "b": 0} in settings


def test_a_mixture_on_a_grid_gives_every_blend_and_prints_plainly():
    blends = values(design(Space(fractions(3, step=0.05), [total(3, equals=1)]), 300))
    assert len(blends) == len(set(blends)) == 231
    assert all(sum(blend) == pytest.approx(1, rel=1e-12) for blend in blends)
    assert max(len(repr(value)) for blend in blends for value in blend) == len("0.15")


def test_a_sum_that_only_decimals_keep_is_not_proposed():
    pairs = values(design(Space(fractions(2, step=0.1), [total(2, at_most=0.3)]), 20))
    assert (0.0, 0.3) in pairs
    assert all(a + b <= 0.3 for a, b in pairs)


@pytest.mark.parametrize(
    "space",
    [
        Space(fractions(3, step=0.3), [total(3, equals=1)]),
        Space(fractions(2), [total(2, at_least=2.001)]),
        Space(fractions(2), [total(2, at_most=1), total(2, at_least=1 + 1e-8)]),
        Space(integers(2, 0, 9), [total(2, at_least=3.2, at_most=3.8)]),
        Space(integers(8, 0, 10**6), [Linear({f"x{i}": 2 for i in range(8)}, equals=1_000_001)]),
        Space([Float("x0", 0, 1, step=0.3)], [total(1, at_least=0.95)]),
    ],
)
def test_an_empty_space_is_refused(space):
    with pytest.raises(EmptySpaceError, match=r"constraints: .*no settings"):
        space.require_feasible()


def test_a_space_that_rounding_alone_empties_says_what_to_do():
    space = Space(
        [Float("x0", 0.1, 1, step=0.1), Float("x1", 0.2, 1, step=0.1)], [total(2, at_most=0.3)]
    )
    with pytest.raises(EmptySpaceError, match="loosen a limit"):
        space.require_feasible()


def test_the_solver_finds_a_point_that_sampling_cannot(rng):
    weights = dict(zip((f"x{i}" for i in range(16)), rng.integers(10**5, 10**6, 16), strict=True))
    target = sum(list(weights.values())[::2])
    space = Space(integers(16, 0, 1), [Linear(weights, equals=target)])
    [settings] = space.decode(space.region().sample(8, rng)[:1])
    assert_proposable(space, settings)


def test_both_ends_of_each_range_can_be_proposed(rng):
    space = Space([*integers(3, 0, 255), Float("gain", 0.1, 0.7), Float("f", 3, 70, log=True)])
    ends = space.decode(space.region().snap(np.array([[-0.1] * 5, [np.inf] * 5])))
    assert values(ends) == [(0, 0, 0, 0.1, 3), (255, 255, 255, 0.7, 70)]
    sampled = Counter(s["x0"] for s in space.decode(space.region().sample(1024, rng)))
    assert sampled == dict.fromkeys(range(256), 4)


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (Int("x", 1, 5), [1, 2, 3, 4, 5]),
        (Int("x", -3, 8, step=5), [-3, 2, 7]),
        (Int("x", 1, 900, log=True), list(range(1, 901))),
        (Float("x", 0.1, 0.7, step=0.2), [0.1, 0.3, 0.5, 0.7]),
        (Float("x", 0, 1, step=0.35), [0, 0.35, 0.7]),
        (Float("x", 0, 1, step=1 / 3), [0, 1 / 3, 2 / 3, 1]),
        (Float("x", 1e-6, 3e-6, step=1e-6), [1e-6, 2e-6, 3e-6]),
        (Float("x", 2.5, 2.5), [2.5]),
        (Category("x", ["pla", "abs"]), ["abs", "pla"]),
    ],
)
def test_a_small_range_gives_each_value_once_and_no_more(parameter, expected):
    assert sorted(s["x"] for s in design(Space([parameter]), len(expected) + 5)) == expected


def test_the_last_free_points_of_a_grid_are_found(rng):
    space = Space([*integers(2, 0, 39), Category("resin", ["abs", "pla"])])
    every = itertools.product(range(40), range(40), ["abs", "pla"])
    settings = [dict(zip(("x0", "x1", "resin"), row, strict=True)) for row in every]
    free = [settings.pop(position) for position in (3199, 1700, 5)]
    found = space.decode(space.region().design(10, space.encode(settings), rng))
    assert sorted(values(found)) == sorted(values(free))


@pytest.mark.parametrize(
    ("space", "size"),
    [
        (Space(integers(12, 0, 100), [total(12, at_most=2)]), 91),
        (Space(integers(3, 0, 2**31 - 1), [total(3, at_most=2)]), 10),
        (Space(fractions(3), [total(3, at_most=0)]), 1),
        (Space(fractions(2), [total(2, equals=1), Linear({"x0": 1, "x1": -2}, equals=0)]), 1),
        (Space([Float("a", 0, 9), Int("b", 0, 10)], [Linear({"a": 3, "b": -1}, equals=0)]), 11),
    ],
)
def test_a_large_space_that_constraints_make_small_runs_out(space, size, rng):
    region, taken = space.region(), []
    for _ in range(size // 10 + 2):
        taken += space.decode(region.design(10, space.encode(taken), rng))
    assert len(taken) == len(set(values(taken))) == size


@pytest.mark.parametrize("constraints", [[], [total(12, equals=6)]])
def test_a_grid_of_astronomical_size_is_never_listed(constraints):
    space = Space(fractions(12, step=0.01), constraints)
    settings = design(space, 30)
    assert len(set(values(settings))) == 30
    for row in settings:
        assert_proposable(space, row)


def test_every_point_has_the_context_exactly(rng):
    space = Space(
        [
            Float("dryer", 0, 100),
            Float("humidity", 20, 80, step=10, context=True),
            Category("lot", ["A", "B"], context=True),
        ],
        [Linear({"dryer": 1, "humidity": -1}, at_least=0)],
    )
    context = {"humidity": 250 / 3, "lot": "B"}
    region = space.region(context)
    points = [region.sample(20, rng), region.snap(rng.random((20, 4))), region.design(20, [], rng)]
    settings = region.decode(np.concatenate(points))
    assert len(settings) == 60
    for row in settings:
        assert_proposable(space, row, context)
    with pytest.raises(EmptySpaceError, match=r"context: .* when humidity is 120"):
        space.region({"humidity": 120})


def test_a_context_that_is_left_out_is_free(rng):
    space = Space([Int("x", 0, 1), Category("lot", ["A", "B"], context=True)])
    assert sorted(values(design(space, 9))) == [(0, "A"), (0, "B"), (1, "A"), (1, "B")]


@pytest.mark.parametrize(("limit", "others"), [({"equals": 1}, 14), ({"at_most": 1}, 15)])
def test_a_mixture_of_many_components_is_sampled_uniformly(limit, others, rng):
    points = Space(fractions(15), [total(15, **limit)]).region().sample(512, rng)
    assert len(points) == 512
    for component in points.T:
        assert stats.kstest(component, stats.beta(1, others).cdf).statistic < 0.1


def test_a_thin_slanted_region_is_sampled_along_its_length(rng):
    links = [Linear({f"x{i}": 1, f"x{i + 1}": -1}, at_least=0, at_most=1e-5) for i in range(3)]
    points = Space(fractions(4), links).region().sample(512, rng)
    assert len(points) == 512
    assert stats.kstest(points[:, 0], "uniform").statistic < 0.1


def test_a_mixture_on_log_scales_covers_the_small_amounts(rng):
    space = Space([Float(f"x{i}", 1e-6, 1, log=True) for i in range(4)], [total(4, equals=1)])
    amounts = np.array(values(space.decode(space.region().sample(256, rng))))
    assert (amounts < 1e-3).mean() > 0.1


def test_snapping_onto_a_mixture_finds_the_nearest_blend():
    region = Space(fractions(4), [total(4, equals=1)]).region()
    snapped = region.snap(np.array([[0.9, 0.5, 0.1, 0.0], [0.1, 0.1, 0.2, 0.2]]))
    np.testing.assert_allclose(snapped, [[0.7, 0.3, 0, 0], [0.2, 0.2, 0.3, 0.3]], atol=1e-11)


@pytest.mark.parametrize(
    "space",
    [
        Space(fractions(20, step=0.01), [total(20, equals=1)]),
        Space(integers(3, 0, 100), [Linear({"x0": 7, "x1": 11, "x2": 13}, equals=1000)]),
        Space(
            [Float(f"x{i}", 0, 1, step=step) for i, step in enumerate([0.25, 0.03, 0.02, 0.001])],
            [total(4, equals=1)],
        ),
        Space(fractions(8), [Linear({f"x{i}": 1, f"x{i + 1}": -1}, at_most=0) for i in range(7)]),
    ],
)
def test_nearly_any_point_can_be_repaired(space, rng):
    snapped = space.decode(space.region().snap(rng.random((200, len(space.columns)))))
    assert len(snapped) >= 190
    for settings in snapped:
        assert_proposable(space, settings)


def test_snapping_drops_rows_beyond_repair():
    region = Space(fractions(2), [total(2, at_most=1)]).region()
    points = region.snap(np.array([[0.25, 0.5], [np.nan, 0], [-1, 2]]))
    assert points.tolist() == [[0.25, 0.5], [0, 1]]
    assert region.snap(np.empty((0, 2))).shape == (0, 2)


def test_a_design_built_point_by_point_is_as_even_as_sobol(rng):
    region, points = Space(fractions(4)).region(), np.empty((0, 4))
    for _ in range(16):
        points = np.concatenate([points, region.design(1, points, rng)])
    sobol = [stats.qmc.discrepancy(stats.qmc.Sobol(4, rng=seed).random(16)) for seed in range(9)]
    assert stats.qmc.discrepancy(points) < 1.5 * np.median(sobol)


def test_a_design_goes_where_past_runs_did_not(rng):
    region = Space(fractions(2)).region()
    assert (region.design(5, rng.random((20, 2)) * [0.5, 1], rng)[:, 0] > 0.5).all()


def test_a_design_shares_its_points_among_the_categories():
    settings = design(Space([*fractions(2), Category("resin", ["abs", "pla", "pp"])]), 12)
    assert Counter(s["resin"] for s in settings) == {"abs": 4, "pla": 4, "pp": 4}


def test_untaken_keeps_the_order_and_sees_through_rounding_noise():
    space = Space([Float("x", 0, 1, step=0.05)])
    points = space.encode([{"x": x} for x in (0.9, 0.15, 0.2, 0.9, 0.0)])
    fresh = space.region().untaken(points, space.encode([{"x": 3 * 0.05}]))
    assert values(space.decode(fresh)) == [(0.9,), (0.2,), (0.0,)]


@pytest.mark.parametrize("listed", [False, True])
def test_held_settings_stay_while_the_others_vary_within_the_limits(listed):
    grid = [{"a": a, "b": b, "c": c} for a in (2.5, 5) for b in range(11) for c in "xy"]
    space = Space(
        [Float("a", 0, 10, step=1), Int("b", 0, 10, max_move=2), Category("c", ["x", "y"])],
        [Linear({"a": 1, "b": 1}, at_most=9)],
        catalogue=grid if listed else None,
    )
    region = space.region().holding({"a": 2.5, "c": "y"}).after({"a": 5, "b": 6, "c": "x"})
    found = region.decode(region.design(9, np.empty(0), np.random.default_rng(0)))
    assert sorted(tuple(row.values()) for row in found) == [(2.5, b, "y") for b in (4, 5, 6)]
    with pytest.raises(EmptySpaceError):
        region.holding({"b": 3})
