import math

import pytest

from choicebo_server import limits
from tests.support.replica import ANSWERED, RESIN, WEIGHT, X


def real(low, high, name="x", **more):
    return {"name": name, "float_range": {"low": low, "high": high, **more}}


def test_a_new_study_shows_its_defaults(replica):
    study = replica.create_study(study={"name": "s", "parameters": [X]}).study
    options = study.options
    assert (options.set_size, options.max_questions, options.judges_per_comparison) == (3, 5, 1)
    assert (options.acquisition, options.kernel) == ("ehvi", "matern52")
    assert options.HasField("seed")
    assert not options.HasField("utilities")
    assert study.etag
    assert replica.get_study().study == study


def test_a_seed_of_zero_is_a_seed(replica):
    assert replica.create(options={"seed": 0}).options.seed == 0


def test_output_fields_in_a_request_are_ignored(replica):
    study = replica.create(counts={"choices": 9}, create_time={"seconds": 1}, etag="mine")
    assert study.counts.choices == 0
    assert study.create_time.seconds > 1
    assert study.etag != "mine"


def test_a_name_is_taken_once(replica):
    replica.create()
    with replica.refuses("STUDY_EXISTS", "study.name"):
        replica.create()


@pytest.mark.parametrize("name", ["", "a b", "-a", "_deleted", "a/b", "a{b}", "é", "a\n"])
def test_a_malformed_name_is_refused(replica, name):
    with replica.refuses("INVALID_FIELD", "study.name"):
        replica.create(name)
    with replica.refuses("INVALID_FIELD", "study"):
        replica.get_study(study=name)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"parameters": []}, "parameters"),
        ({"parameters": [{"name": "x"}]}, "parameters[0]"),
        ({"parameters": [real(2, 1)]}, "parameters[0].float_range.low"),
        ({"parameters": [real(0, 1, log=True)]}, "parameters[0].float_range.low"),
        ({"parameters": [real(math.nan, 1)]}, "parameters[0].float_range.low"),
        ({"parameters": [real(0, math.inf)]}, "parameters[0].float_range.high"),
        ({"parameters": [real(0, 1, step=0)]}, "parameters[0].float_range.step"),
        (
            {"parameters": [{"name": "n", "int_range": {"high": 3, "step": 0}}]},
            "parameters[0].int_range.step",
        ),
        ({"parameters": [X, X]}, "parameters[1].name"),
        ({"parameters": [real(0, 1, name="")]}, "parameters[0].name"),
        ({"parameters": [real(0, 1, name="a\x00b")]}, "parameters[0].name"),
        ({"parameters": [real(0, 1, name="x ")]}, "parameters[0].name"),
        ({"parameters": [{**X, "unit": "\x1b[2J"}]}, "parameters[0].unit"),
        ({"parameters": [{"name": "c", "categories": {}}]}, "parameters[0].categories.values"),
        (
            {"parameters": [{"name": "c", "categories": {"values": ["a", ""]}}]},
            "parameters[0].categories.values[1]",
        ),
        ({"constraints": [{"at_most": 1}]}, "constraints[0].coefficients"),
        (
            {"constraints": [{"coefficients": {"y": 1}, "at_most": 1}]},
            "constraints[0].coefficients",
        ),
        (
            {"constraints": [{"coefficients": {"x": math.nan}, "at_most": 1}]},
            "constraints[0].coefficients.x",
        ),
        ({"objectives": [{"name": "w"}]}, "objectives[0].goal"),
        ({"objectives": [{"name": "w", "goal": 7}]}, "objectives[0].goal"),
        ({"objectives": [{"name": "w", "at_least": 2, "at_most": 1}]}, "objectives[0].at_least"),
        ({"objectives": [WEIGHT, WEIGHT]}, "objectives[1].name"),
        ({"objectives": [{**WEIGHT, "name": "x"}]}, "objectives[0].name"),
        ({"options": {"utilities": 0}}, "options.utilities"),
        ({"options": {"utilities": 9}}, "options.utilities"),
        ({"options": {"set_size": 11}}, "options.set_size"),
        ({"options": {"initial_candidates": 1}}, "options.initial_candidates"),
        ({"options": {"max_questions": 21}}, "options.max_questions"),
        ({"options": {"acquisition": "luck"}}, "options.acquisition"),
        ({"options": {"kernel": "linear"}}, "options.kernel"),
        ({"options": {"bench_size": 2}}, "options.bench_size"),
        ({"options": {"judges_per_comparison": 0}}, "options.judges_per_comparison"),
    ],
)
def test_a_bad_definition_is_refused_by_its_field(replica, fields, field):
    with replica.refuses("INVALID_FIELD", f"study.{field}"):
        replica.create(**fields)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"name": "n" * 64}, "name"),
        ({"note": "n" * (limits.MAX_NOTE_LENGTH + 1)}, "note"),
        ({"parameters": [real(0, 1, name="n" * 10**6)]}, "parameters[0].name"),
        ({"parameters": [real(0, 1, name=f"x{i}") for i in range(65)]}, "parameters"),
        (
            {"parameters": [{"name": "c", "categories": {"values": map(str, range(101))}}]},
            "parameters[0].categories.values",
        ),
    ],
)
def test_a_definition_past_a_limit_is_refused_briefly(replica, fields, field):
    with replica.refuses("LIMIT_EXCEEDED", f"study.{field}") as caught:
        replica.create(**fields)
    assert len(caught.value.message) < 100


def test_an_empty_space_is_refused_when_made_and_when_changed(replica):
    impossible = [{"coefficients": {"x": 1}, "at_least": 11}]
    with replica.refuses("EMPTY_SPACE", "study.constraints"):
        replica.create(constraints=impossible)
    replica.create()
    with replica.refuses("EMPTY_SPACE", "study.constraints"):
        replica.update(constraints=impossible)


def test_a_store_holds_a_limited_number_of_studies(replica, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STUDIES", 2)
    replica.create("a")
    second = replica.create("b", request_id="r")
    with replica.refuses("QUOTA_EXCEEDED"):
        replica.create("c")
    assert replica.create("b", request_id="r") == second
    replica.delete_study(study="a", request_id="d")
    assert replica.create("c").name == "c"


def test_an_update_changes_only_what_its_mask_names(replica):
    old = replica.create(note="old", options={"utilities": 2, "set_size": 4})
    new = replica.update("options.set_size", options={"set_size": 2, "utilities": 5}, note="new")
    assert (new.options.set_size, new.options.utilities, new.note) == (2, 2, "old")
    assert new.create_time == old.create_time
    assert new.etag != old.etag


def test_an_option_left_out_of_an_update_goes_back_to_its_default_but_the_seed_stays(replica):
    replica.create(options={"utilities": 2, "set_size": 4, "seed": 9})
    assert not replica.update("options.utilities").options.HasField("utilities")
    options = replica.update(options={"kernel": "rbf"}).options
    assert (options.set_size, options.kernel, options.seed) == (3, "rbf", 9)


def test_the_etag_guards_against_another_update_but_not_against_work(replica):
    etag = replica.create().etag
    replica.add(1, 2)
    assert replica.update("paused", paused=False, etag=etag).etag == etag
    replica.update("note", note="first", etag=etag)
    with replica.refuses("ETAG_MISMATCH", "study.etag"):
        replica.update("note", note="second", etag=etag)
    with replica.refuses("ETAG_MISMATCH", "etag"):
        replica.delete_study(etag=etag, request_id="d")


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"parameters": [X]}, "study.parameters"),
        ({"parameters": [real(0, 1, name="y"), RESIN]}, "study.parameters"),
        ({"parameters": [{"name": "x", "int_range": {"high": 9}}, RESIN]}, "study.parameters[0]"),
        ({"parameters": [real(1, 9, log=True), RESIN]}, "study.parameters[0].float_range.log"),
        ({"parameters": [X, {**RESIN, "context": True}]}, "study.parameters[1].context"),
        (
            {"parameters": [X, {"name": "resin", "categories": {"values": ["abs", "pet"]}}]},
            "study.parameters[1].categories.values",
        ),
        ({"objectives": []}, "study.objectives"),
        ({"etag": ""}, "update_mask.paths[0]"),
        ({}, "update_mask"),
    ],
)
def test_an_update_may_not_orphan_old_candidates(replica, fields, field):
    replica.create(parameters=[X, RESIN], objectives=[WEIGHT])
    with replica.refuses("INVALID_FIELD", field):
        replica.update(**fields)


def test_after_narrowing_old_choices_count_and_new_candidates_lie_within(replica):
    replica.create()
    a, b = replica.add(0, 9)
    replica.choose([a, b], [b])
    replica.update(parameters=[real(2, 5)])
    assert all(2 <= c.settings["x"] <= 5 for c in replica.ask(count=5).candidates)
    assert len(replica.runner.jobs[-1].args[0].choices) == 1


def test_a_study_can_gain_a_category_and_an_objective(replica):
    replica.create(parameters=[X, RESIN])
    more = {"name": "resin", "categories": {"values": ["pet", "abs", "pla"]}}
    replica.update(parameters=[X, more], objectives=[WEIGHT])
    new = {"settings": {"x": 1, "resin": "pet"}, "measurements": {"weight": 2}}
    assert replica.add_candidates(candidates=[new]).candidates[0].settings["resin"] == "pet"


def test_a_paused_study_refuses_only_ask(replica):
    replica.create()
    [comparison, *_] = replica.ask().comparisons
    replica.update(paused=True)
    with replica.refuses("STUDY_PAUSED", "study"):
        replica.ask()
    replica.choose(comparison, comparison.candidate_ids[:1])
    replica.update(paused=False)
    assert replica.ask().candidates


def test_needing_fewer_judges_finishes_comparisons_and_needing_more_reopens_none(replica):
    replica.create(options={"judges_per_comparison": 2})
    [comparison, *_] = replica.ask().comparisons
    replica.choose(comparison, comparison.candidate_ids[:1], judge="a")
    replica.update("options.judges_per_comparison", options={"judges_per_comparison": 1})
    assert replica.statuses("comparisons")[comparison.id] == ANSWERED
    replica.update("options.judges_per_comparison", options={"judges_per_comparison": 3})
    replica.choose(comparison, comparison.candidate_ids[:1], judge="b")
    assert replica.statuses("comparisons")[comparison.id] == ANSWERED
