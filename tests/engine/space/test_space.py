import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

from choicebo_engine.space import Category, Float, Int, Linear, Space, SpaceError

X = Float("x", 0, 1)
MOULDING = Space(
    [
        Float("melt_temp", 200, 260, step=1),
        Category("resin", ["abs", "pla", "pp"]),
        Float("speed", 5, 500, log=True),
        Int("cooling_s", 4, 30),
        Category("lot", ["A", "B"], context=True),
        Float("humidity", 20, 80, step=5, context=True),
    ],
    [Linear({"melt_temp": 1, "cooling_s": 2}, at_most=290)],
)
RECIPE = {
    "melt_temp": 230.0,
    "resin": "pla",
    "speed": 50.0,
    "cooling_s": 30,
    "lot": "A",
    "humidity": 20.0,
}


@pytest.mark.parametrize(
    ("parameter", "field", "words"),
    [
        (Float("y", 2, 1), "low", "above the upper end"),
        (Int("y", 2, 1), "low", "above the upper end"),
        (Float("y", math.nan, 1), "low", "finite"),
        (Float("y", 0, math.inf), "high", "finite"),
        (Float("y", -1e308, 1e308), "low", "between"),
        (Float("y", 0, 5e-324), "high", "exceed"),
        (Float("y", "0", 1), "low", "a number"),
        (Float("y", 0, 1, log=True), "low", "above zero"),
        (Int("y", -1, 9, log=True), "low", "above zero"),
        (Float("y", 0, 1, step=0), "step", "above zero"),
        (Float("y", 0, 1, step=-0.1), "step", "above zero"),
        (Float("y", 0, 1, step=math.nan), "step", "finite"),
        (Float("y", 0, 1, step=2), "step", "wider"),
        (Float("y", 0, 1, step=1e-20), "step", "too fine"),
        (Int("y", 0.5, 3), "low", "whole"),
        (Int("y", 0, 3, step=0), "step", "above zero"),
        (Int("y", 0, 10**400), "high", "between"),
        (Category("y", []), "values", "at least one"),
        (Category("y", "abc"), "values", "a list"),
        (Category("y", ["a", "b", "a"]), "values[2]", "twice"),
        (Category("y", ["a", " "]), "values[1]", "text"),
        (Category("y", [1, 2]), "values[0]", "text"),
        (Float("", 0, 1), "name", "needs a name"),
        (Int("x", 0, 1), "name", "two settings"),
    ],
)
def test_a_bad_parameter_is_refused_by_its_field(parameter, field, words):
    with pytest.raises(SpaceError, match=words) as refusal:
        Space([X, parameter])
    assert refusal.value.field == f"parameters[1].{field}"


@pytest.mark.parametrize(
    ("constraint", "field", "words"),
    [
        (Linear({"z": 1}, at_most=1), "coefficients", "no setting 'z'"),
        (Linear({"resin": 1}, at_most=1), "coefficients", "a category"),
        (Linear({}, at_most=1), "coefficients", "at least one"),
        (Linear({"x": 0}, at_most=1), "coefficients", "not zero"),
        (Linear({"x": math.nan}, at_most=1), "coefficients", "weight of 'x' must be a finite"),
        (Linear({"x": 1}), "at_most", "is needed"),
        (Linear({"x": 1}, at_most=math.inf), "at_most", "finite"),
        (Linear({"x": 1}, equals=1, at_most=1), "equals", "together"),
        (Linear({"x": 1}, at_least=1, at_most=0), "at_least", "above the upper limit"),
    ],
)
def test_a_bad_constraint_is_refused_by_its_field(constraint, field, words):
    with pytest.raises(SpaceError, match=words) as refusal:
        Space([X, Category("resin", ["abs"])], [constraint])
    assert refusal.value.field == f"constraints[0].{field}"


@pytest.mark.parametrize("parameters", [[], [Float("humidity", 0, 1, context=True)]])
def test_a_space_needs_something_to_set(parameters):
    with pytest.raises(SpaceError, match="parameters: needs at least one"):
        Space(parameters)


def test_cleaning_gives_each_value_its_type_and_place():
    given = dict(reversed({**RECIPE, "melt_temp": 230, "cooling_s": np.float64(30)}.items()))
    assert repr(MOULDING.clean(given)) == repr(RECIPE)


def test_a_past_run_may_lie_off_the_grid_the_bounds_and_the_constraints():
    old = {**RECIPE, "melt_temp": 275.5, "cooling_s": 90}
    assert MOULDING.clean(old) == old


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("melt_temp", math.nan, "finite"),
        ("melt_temp", -math.inf, "finite"),
        ("melt_temp", "230", "a number"),
        ("melt_temp", True, "a number"),
        ("melt_temp", None, "a number"),
        ("speed", 0, "above zero"),
        ("cooling_s", 4.5, "whole"),
        ("cooling_s", 1e30, "too large"),
        ("resin", "pvc", r"'pvc' .* \['abs', 'pla', 'pp'\]"),
        ("resin", ["abs"], "categories"),
        ("pressure", 1, "not a setting"),
    ],
)
def test_a_bad_value_is_refused_by_its_parameter(name, value, words):
    with pytest.raises(SpaceError, match=words) as refusal:
        MOULDING.clean({**RECIPE, name: value})
    assert refusal.value.field == name


def test_a_missing_value_is_named():
    with pytest.raises(SpaceError, match="speed: is missing"):
        MOULDING.clean({name: value for name, value in RECIPE.items() if name != "speed"})


def test_a_refusal_does_not_echo_a_long_value():
    with pytest.raises(SpaceError) as refusal:
        MOULDING.clean({**RECIPE, "resin": "x" * 100_000})
    assert len(refusal.value.message) < 200


def test_a_context_holds_only_context_parameters_and_all_of_them_if_asked():
    assert MOULDING.clean_context({"humidity": 40}, complete=False) == {"humidity": 40.0}
    with pytest.raises(SpaceError, match="lot: is missing"):
        MOULDING.clean_context({"humidity": 40}, complete=True)
    with pytest.raises(SpaceError, match=r"^speed: "):
        MOULDING.clean_context({"speed": 40}, complete=False)


def test_bounds_encode_to_zero_and_one_and_a_category_to_one_hot():
    assert MOULDING.columns == (0, 1, 1, 1, 2, 3, 4, 4, 5)
    np.testing.assert_allclose(MOULDING.encode([RECIPE]), [[0.5, 0, 1, 0, 0.5, 1, 1, 0, 0]])
    assert MOULDING.encode([]).shape == (0, 9)
    assert MOULDING.decode(MOULDING.encode([RECIPE])) == [RECIPE]


def test_a_context_value_decodes_as_it_was_even_off_its_grid_and_bounds():
    damp = {**RECIPE, "humidity": 93.7}
    assert MOULDING.decode(MOULDING.encode([damp])) == [damp]


def test_the_size_of_a_range_does_not_change_the_encoding():
    space = Space([Float("tiny", 1e-6, 1e-5), Float("huge", 1e5, 1e7), Float("fixed", 3, 3)])
    points = space.encode([{"tiny": 3.25e-6, "huge": 2.575e6, "fixed": 3}])
    np.testing.assert_allclose(points, [[0.25, 0.25, 0]])
    assert space.decode(points) == [{"tiny": 3.25e-6, "huge": 2.575e6, "fixed": 3}]


def test_a_run_outside_narrowed_bounds_keeps_its_place():
    narrowed = Space([Float("x", 2, 5)])
    np.testing.assert_allclose(narrowed.encode([{"x": 8}, {"x": 0.5}]), [[2], [-0.5]])


def test_a_space_and_its_refusals_cross_between_processes():
    MOULDING.require_feasible()
    copy = pickle.loads(pickle.dumps(MOULDING))
    assert copy == MOULDING
    assert hash(copy) == hash(MOULDING)
    refusal = pickle.loads(pickle.dumps(SpaceError("x", "is missing")))
    assert (refusal.field, refusal.message, str(refusal)) == ("x", "is missing", "x: is missing")


def test_checking_an_ordinary_space_loads_neither_scipy_nor_torch():
    program = """
import sys
from choicebo_engine.space import Float, Linear, Space
Space([Float("a", 0, 1), Float("b", 0, 1)], [Linear({"a": 1, "b": 1}, equals=1)]).require_feasible()
print(sorted({"scipy", "torch"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
