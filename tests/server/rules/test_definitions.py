"""Levels, moves, formulas and new parameters."""

import math
from itertools import pairwise

import pytest

from choicebo_engine import Formula, Space
from choicebo_server.errors import Refusal
from tests.support.replica import RESIN, WEIGHT, X, columns

Y = {"name": "y", "int_range": {"low": 1, "high": 9}}


def nozzle(values=(0.25, 0.4, 1.0), **fields):
    return {"name": "nozzle", "levels": {"values": values, **fields}}


def proposed(replica, name, count=12):
    return [part.settings[name] for part in replica.ask(count=count).candidates]


def test_only_levels_and_categories_that_are_not_withdrawn_are_proposed(replica):
    replica.create(parameters=[X, nozzle(), RESIN])
    assert set(proposed(replica, "nozzle")) == {0.25, 0.4, 1.0}
    resin = {**RESIN, "categories": {"values": ["abs", "pla"], "withdrawn": ["abs"]}}
    replica.update(parameters=[X, nozzle((0.25, 0.4, 0.6, 1.0), withdrawn=[0.4]), resin])
    assert set(proposed(replica, "nozzle")) == {0.25, 0.6, 1.0}
    assert set(proposed(replica, "resin")) == {"pla"}
    assert {part.settings["resin"] for part in replica.engine_study().candidates} == {"abs", "pla"}


def test_a_level_can_be_withdrawn_but_not_removed(replica):
    replica.create(parameters=[nozzle()])
    with replica.refuses("INVALID_FIELD", "study.parameters[0].levels.values") as caught:
        replica.update(parameters=[nozzle((0.25, 1.0))])
    assert "withdrawn" in caught.value.message


def test_a_formula_holds_on_every_proposal(replica):
    replica.create(parameters=[X, Y], formulas=[{"expression": "x / sqrt(y)", "at_most": 1}])
    assert replica.engine_study().space.constraints == (Formula("x / sqrt(y)", at_most=1),)
    parts = replica.ask(count=12).candidates
    assert max(part.settings["x"] / part.settings["y"] ** 0.5 for part in parts) <= 1


def test_the_limit_of_an_objective_that_is_a_formula_holds_on_every_proposal(replica):
    replica.create(objectives=[{**WEIGHT, "formula": "2 * x", "at_most": 5}])
    assert max(proposed(replica, "x")) <= 2.5


def test_moves_start_from_the_override_and_hold_along_a_batch(replica):
    replica.create(parameters=[{**X, "max_move": 1}], reference={"settings": {"x": 2}})
    first = replica.ask(count=1).candidates[0]
    assert abs(first.settings["x"] - 2) <= 1
    replica.report(first.id, settings={"x": 8})
    xs = [8, *proposed(replica, "x", 4)]
    assert all(abs(a - b) <= 1 for a, b in pairwise(xs))


def test_an_override_during_a_fit_is_where_the_next_move_starts(replica, twin):
    replica.create(parameters=[{**X, "max_move": 1}], reference={"settings": {"x": 2}})
    last = replica.ask(count=1).candidates[0]
    replica.runner.once(lambda: twin.report(last.id, settings={"x": 8}))
    assert abs(proposed(replica, "x", 1)[0] - 8) <= 1


def formula(expression, **limits):
    linear = {"coefficients": {"x": 1}, "at_most": 9}
    limits = limits or {"at_most": 1}
    return {"constraints": [linear], "formulas": [{"expression": expression, **limits}]}


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        (formula("x + speed"), "formulas[0].expression", "5"),
        (formula("x + * 2"), "formulas[0].expression", "5"),
        (formula("__import__('os')"), "formulas[0].expression", "__import__"),
        (formula("resin + 1"), "formulas[0].expression", "category"),
        (formula("(" * 400 + "x" + ")" * 400), "formulas[0].expression", "32"),
        (formula(""), "formulas[0].expression", "required"),
        (formula("x", at_least=2, at_most=1), "formulas[0].at_least", "must be below"),
        ({"formulas": [{"expression": "x"}]}, "formulas[0].at_most", "needed"),
        ({"objectives": [{**WEIGHT, "formula": "2 * z"}]}, "objectives[0].formula", "5"),
        ({"parameters": [nozzle(())]}, "parameters[0].levels.values", "at least one"),
        ({"parameters": [nozzle((1, 1))]}, "parameters[0].levels.values[1]", "twice"),
        ({"parameters": [nozzle(withdrawn=[3])]}, "parameters[0].levels.withdrawn[0]", "not one"),
        ({"parameters": [{**X, "max_move": 0}]}, "parameters[0].max_move", "above zero"),
        ({"parameters": [{**RESIN, "max_move": 1}]}, "parameters[0].max_move", "no order"),
        ({"options": {"questions_per_ask": 0}}, "options.questions_per_ask", "1"),
    ],
)
def test_a_bad_definition_names_its_field(replica, fields, field, words):
    with replica.refuses("INVALID_FIELD", f"study.{field}") as caught:
        replica.create(**{"parameters": [X, RESIN], **fields})
    assert words in caught.value.message


@pytest.mark.parametrize(
    "limits",
    [
        {"formulas": [{"expression": "x * x", "at_least": 101}]},
        {"formulas": [{"expression": "log(x - 11)", "at_most": 5}]},
        {"objectives": [{**WEIGHT, "formula": "x + 1", "at_most": 0}]},
        {"catalogue": columns(x=[11, 12])},
    ],
)
def test_a_space_that_a_limit_leaves_empty_is_refused(replica, limits):
    field = {"formulas": "study.formulas", "objectives": "study.objectives"}.get(
        *limits, "catalogue"
    )
    with replica.refuses("EMPTY_SPACE", field):
        replica.create(**limits)
    replica.create()
    with replica.refuses("EMPTY_SPACE", field):
        replica.update(**limits)


@pytest.fixture
def while_solving(monkeypatch, background):
    """Has another thread make a call during the next solve, which waits for it."""
    solve = Space.require_feasible

    def arrange(call):
        def solve_after_call(space):
            monkeypatch.undo()
            background(call).result(timeout=30)
            solve(space)

        monkeypatch.setattr(Space, "require_feasible", solve_after_call)

    return arrange


def test_a_tell_does_not_wait_for_the_solver_of_an_update(replica, while_solving):
    replica.create()
    a, b = replica.add(1, 2)
    while_solving(lambda: replica.choose([a, b], [a]))
    assert (
        replica.update(constraints=[{"coefficients": {"x": 1}, "at_most": 3}]).counts.choices == 1
    )


def test_an_update_that_another_overtakes_is_checked_again(replica, while_solving):
    replica.create()
    while_solving(lambda: replica.update(parameters=[{**X, "float_range": {"low": 5, "high": 9}}]))
    with pytest.raises(Refusal, match="constraints"):
        replica.update(constraints=[{"coefficients": {"x": 1}, "at_most": 3}])
    assert not replica.get_study().study.constraints


def test_a_new_parameter_gives_its_earlier_value_to_every_part_and_recipe(replica):
    replica.create(catalogue=columns(x=[1, 2, 3]))
    a, b = replica.add(1, 2)
    replica.choose([a, b], [a])
    replica.report(b, settings={"x": 2.5})
    lot = {**RESIN, "name": "lot", "context": True}
    earlier = {"y": 4, "resin": "pla", "lot": "abs"}
    replica.update(parameters=[RESIN, X, Y, lot], earlier_settings=earlier)
    first, second = replica.list_candidates().candidates
    assert dict(first.settings) == {"x": 1, **earlier}
    assert dict(second.proposed_settings) == {"x": 2, **earlier}
    study = replica.engine_study()
    assert list(study.space.recipes) == [{"resin": "pla", "x": x, "y": 4} for x in (1, 2, 3)]
    assert len(study.choices) == 1


@pytest.mark.parametrize(
    ("earlier", "name"), [({}, "y"), ({"y": 1.5}, "y"), ({"y": "a"}, "y"), ({"x": 1, "y": 1}, "x")]
)
def test_a_missing_or_bad_earlier_value_is_named(replica, earlier, name):
    replica.create()
    replica.add(1)
    with replica.refuses("INVALID_FIELD", f"earlier_settings.{name}"):
        replica.update(parameters=[X, Y], earlier_settings=earlier)


def test_a_study_without_parts_needs_no_earlier_value(replica):
    replica.create()
    assert len(replica.update(parameters=[X, Y]).parameters) == 2


def test_a_part_added_during_the_update_gets_the_earlier_value_too(replica, while_solving):
    replica.create()
    while_solving(lambda: replica.add(1))
    replica.update(parameters=[X, Y], earlier_settings={"y": 2})
    assert dict(replica.list_candidates().candidates[0].settings) == {"x": 1, "y": 2}


def test_an_objective_becomes_a_formula_only_once_it_has_no_readings(replica):
    replica.create(objectives=[WEIGHT])
    [part] = replica.add(1, measurements={"weight": 2})
    computed = [{**WEIGHT, "formula": "2 * x"}]
    with replica.refuses("INVALID_FIELD", "study.objectives[0].formula"):
        replica.update(objectives=computed)
    replica.report(part, removed_measurements=["weight"])
    assert replica.update(objectives=computed).objectives[0].formula == "2 * x"


def test_stale_samples_meet_only_their_own_batch_and_the_reference(replica):
    options = {"same_batch": True, "questions_per_ask": 2}
    today = replica.create(options=options, reference={"settings": {"x": 5}}).reference_id
    for _ in range(2):
        asked = replica.ask(count=5)
        fresh = {part.id for part in asked.candidates}
        assert 1 <= len(asked.comparisons) <= 2
        assert all({today, *fresh}.issuperset(each.candidate_ids) for each in asked.comparisons)
    replica.ask(count=0)
    assert replica.engine_study().last_batch == (6, 7, 8, 9, 10)


@pytest.mark.parametrize(
    "gauge", [{"goal": "GOAL_MINIMIZE"}, {"at_least": 12.5}, {"at_most": 11}], ids=str
)
def test_a_target_takes_the_place_of_a_goal_and_lies_within_the_limits(replica, gauge):
    with replica.refuses("INVALID_FIELD", "study.objectives[0].target"):
        replica.create(objectives=[{"name": "bore", "target": 12, **gauge}])
    replica.create(objectives=[{"name": "bore", "target": 0}], favour="bore")
    assert replica.engine_study().objectives[0].target == 0


@pytest.mark.parametrize(
    ("name", "value"), [("max_scrap", 0), ("max_scrap", 1), ("margin", 0.5), ("margin", math.nan)]
)
def test_a_share_lies_strictly_within_its_range(replica, name, value):
    with replica.refuses("INVALID_FIELD", f"study.options.{name}"):
        replica.create(options={name: value})
    replica.create(options={name: 0.3})
    assert getattr(replica.engine_study().options, name) == 0.3
