import pytest

from choicebo import Category, Float, Int, Levels
from choicebo_server.bridge.tolerance import on_grid, same


@pytest.mark.parametrize(
    ("parameter", "meant", "near", "far"),
    [
        (Float("x", 200, 260, step=0.5), 231.5, 231.49999, 231.4),
        (Float("x", 0, 100, step=50), 50, 49.99, 49),
        (Float("x", -50, 50), 0, 0.002, 0.5),
        (Float("x", 1e6, 1e6 + 1), 1e6 + 0.1, 1e6 + 0.125, 1e6 + 0.5),
        (Float("x", 1e-6, 1, log=True), 1e-5, 0.99999e-5, 2e-5),
        (Int("x", 0, 10**9), 10**8, 10**8 + 0.01, 10**8 + 1),
        (Levels("x", [0.4, 0.41, 100]), 0.4, 0.39999, 0.41),
        (Category("x", ["a", "b"]), "a", "a", "b"),
    ],
)
def test_scaling_is_no_change_and_a_clamp_is(parameter, meant, near, far):
    assert same(parameter, near, meant)
    assert not same(parameter, far, meant)


@pytest.mark.parametrize(
    ("parameter", "found", "meant"),
    [
        (Float("x", 0, 1, step=0.1), 0.29999, 0.3),
        (Float("x", 0, 1, step=0.1), 0.25, 0.25),
        (Float("x", 0, 1), 0.29999, 0.29999),
        (Int("x", 4, 30), 11.99999, 12),
        (Levels("x", [0.4, 0.6]), 0.60001, 0.6),
    ],
)
def test_only_a_value_next_to_a_step_is_put_on_it(parameter, found, meant):
    assert on_grid(parameter, found) == meant
