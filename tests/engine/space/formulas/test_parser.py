import math

import pytest

from choicebo_engine import Category, Float, Formula, Space, SpaceError
from choicebo_engine.space.formulas.parser import MAX_DEPTH, MAX_LENGTH, parse

PARAMETERS = [Float("a", 0, 9), Float("b", 0, 9), Float("melt °C", 0, 9), Category("gas", ["n2"])]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a - b - 1", -2),
        ("12 / a / b", 2),
        ("a + b * 2", 8),
        ("-a^2", -4),
        ("a ** b ^ 2", 512),
        ("a^-1", 0.5),
        ("min(b, 7, a) + max(a, b)", 5),
        ("log(exp(a)) + log10(1e3) + sqrt(abs(-4))", 7),
        ("cos(pi * a) + .5", 1.5),
        ("`melt °C` * a", 10),
    ],
)
def test_a_formula_follows_the_usual_order_of_operations(text, value):
    assert parse(text)({"a": 2, "b": 3, "melt °C": 5}) == pytest.approx(value)


@pytest.mark.parametrize(
    "text", ["1 / a", "log(a)", "sqrt(a - 1)", "(a - 1)^0.5", "min(1, 1 / a)", "(1 / a)^0", "9^9^9"]
)
def test_an_undefined_step_leaves_the_whole_formula_undefined(text):
    assert math.isnan(parse(text)({"a": 0}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a / (b * c)", "at character 10, there is no setting 'c'"),
        ("a * gas", "at character 5, 'gas' is a category"),
        ("a * (b + 1", "at character 11, expected an operator or ')', not the end"),
        ("a / b <= 30", "at character 7, expected an operator, not '<': give a limit as"),
        ("a +* b", "at character 4, expected a number"),
        ("a.real", "at character 2"),
        ("open(a)", "at character 1, there is no function 'open'"),
        ("sqrt(a, b)", "sqrt takes one value"),
        ("1e999 * a", "too large"),
        ("2 * pi", "needs at least one setting"),
        (" ", "must be a formula"),
        ("a+" * MAX_LENGTH + "a", f"the most is {MAX_LENGTH}"),
        ("(" * 400 + "a" + ")" * 400, f"more than {MAX_DEPTH} deep"),
        ("-" * 900 + "a", f"more than {MAX_DEPTH} deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_formula_is_refused_with_its_position(text, message):
    with pytest.raises(SpaceError) as refusal:
        Space(PARAMETERS, [Formula(text, at_most=1)])
    assert refusal.value.field == "constraints[0].expression"
    assert message in refusal.value.message
