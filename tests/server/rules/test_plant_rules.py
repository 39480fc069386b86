"""Conditional settings, counted ingredients and live studies, through the service."""

import math

import pytest

from choicebo_server import conversion
from tests.support.replica import X, columns

CURE = {"name": "cure", "categories": {"values": ["air", "uv"]}}
ALWAYS = {"name": "dose", "float_range": {"low": 1, "high": 9, "log": True}}
DOSE = ALWAYS | {"only_if": {"cure": {"values": ["uv"]}}}
Y = X | {"name": "y"}
AIR, UV = {"cure": "air"}, {"cure": "uv", "dose": 3}


def add(replica, *recipes):
    added = replica.add_candidates(candidates=[{"settings": recipe} for recipe in recipes])
    return [part.id for part in added.candidates]


def held(replica, field="settings"):
    return [conversion.settings(getattr(p, field)) for p in replica.list_candidates().candidates]


def test_a_leftover_value_is_dropped_and_a_needed_one_is_asked_for(replica):
    replica.create(parameters=[CURE, DOSE])
    add(replica, AIR, AIR | {"dose": 0}, UV)
    assert held(replica) == [AIR, AIR, UV]
    with replica.refuses("INVALID_FIELD", "candidates[0].settings.dose"):
        add(replica, {"cure": "uv"})


def test_a_report_may_switch_the_category_and_switch_it_back(replica):
    replica.create(parameters=[CURE, DOSE])
    air, uv = add(replica, AIR, UV)
    with replica.refuses("INVALID_FIELD", "reports[0].settings.dose"):
        replica.report(air, settings={"cure": "uv"})
    replica.report(air, settings=UV)
    replica.report(uv, settings=AIR)
    assert (held(replica), held(replica, "proposed_settings")) == ([UV, AIR], [AIR, UV])
    replica.report(air, settings=AIR)
    replica.report(uv, settings={"cure": "uv"})
    assert (held(replica), held(replica, "proposed_settings")) == ([AIR, UV], [{}, {}])


def test_a_new_setting_needs_an_earlier_value_only_for_the_parts_that_have_it(replica):
    replica.create(parameters=[CURE])
    add(replica, AIR)
    replica.update(parameters=[CURE, DOSE])
    add(replica, UV)
    with replica.refuses("INVALID_FIELD", "earlier_settings.dose"):
        replica.update(parameters=[CURE, ALWAYS])
    replica.update(parameters=[CURE, ALWAYS], earlier_settings={"dose": 1})
    assert held(replica) == [AIR | {"dose": 1}, UV]


def test_a_condition_that_was_added_by_mistake_loses_no_value(replica):
    replica.create(parameters=[CURE, ALWAYS])
    add(replica, AIR | {"dose": 2}, UV)
    replica.update(parameters=[CURE, ALWAYS | {"only_if": {"cure": {"values": ["air"]}}}])
    assert held(replica) == [AIR | {"dose": 2}, {"cure": "uv"}]
    replica.update(parameters=[CURE, DOSE])
    assert held(replica) == [AIR, UV]


def test_a_catalogue_may_leave_an_absent_setting_out(replica):
    with replica.refuses("INVALID_FIELD", "catalogue.columns.dose.numbers[0]"):
        replica.create(parameters=[CURE, DOSE], catalogue=columns(cure=["uv"], dose=[math.nan]))
    recipes = columns(cure=["air", "air", "uv"], dose=[math.nan, 0, 3])
    replica.create(parameters=[CURE, DOSE], catalogue=recipes)
    assert replica.ask(count=3).exhausted
    assert sorted(held(replica), key=len) == [AIR, UV]


@pytest.mark.parametrize(
    ("reason", "field", "fields"),
    [
        ("INVALID_FIELD", "parameters[0].only_if.cure", {"parameters": [DOSE]}),
        (
            "INVALID_FIELD",
            "at_most[0].parameters",
            {"at_most": [{"count": 1, "parameters": ["x", "z"]}]},
        ),
        ("INVALID_FIELD", "options.live", {"options": {"live": True, "aim": "front"}}),
        (
            "EMPTY_SPACE",
            "at_most[0].count",
            {
                "constraints": [{"coefficients": {"x": 1, "y": 1}, "at_least": 15}],
                "at_most": [{"count": 1, "parameters": ["x", "y"]}],
            },
        ),
    ],
)
def test_a_bad_rule_is_refused_by_its_field(replica, reason, field, fields):
    with replica.refuses(reason, f"study.{field}"):
        replica.create(**{"parameters": [X, Y]} | fields)


def test_a_count_of_ingredients_can_be_added_later(replica):
    replica.create(parameters=[X, Y])
    replica.update(at_most=[{"count": 1, "parameters": ["x", "y"]}])
    replica.ask(count=6)
    assert [min(recipe.values()) for recipe in held(replica)] == [0] * 6


def test_a_live_study_seeks_one_recipe_unless_it_says_otherwise(replica):
    assert replica.create(options={"live": True}).options.aim == "one"
    assert not replica.update("options.live").options.live
    replica.update("options.aim")
    with replica.refuses("INVALID_FIELD", "study.options.live"):
        replica.update("options.live", options={"live": True})
