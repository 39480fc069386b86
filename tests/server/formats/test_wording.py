from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.study_pb2 import GOAL_MINIMIZE, Objective, Study
from choicebo_server.formats import wording


def test_a_definition_reads_in_the_order_of_its_parameters():
    study = Study(
        parameters=[
            {"name": "speed", "float_range": {"low": 5, "high": 500, "log": True}, "unit": "mm/s"},
            {"name": "cooling", "int_range": {"low": 4, "high": 30}},
            {"name": "lot", "categories": {"values": ["A", "B"]}, "context": True},
        ],
        constraints=[{"coefficients": {"cooling": -1, "speed": 2.5}, "at_least": 0, "at_most": 9}],
        objectives=[{"name": "cycle", "goal": GOAL_MINIMIZE, "at_most": 45, "unit": "s"}],
    )
    assert wording.terms(study) == [
        ("speed", "setting", "5 to 500, log scale", "mm/s"),
        ("cooling", "setting", "4 to 30 in steps of 1", ""),
        ("lot", "context", "A, B", ""),
        ("cycle", "gauge", "lower is better, at most 45", "s"),
    ]
    assert wording.constraints(study) == ["2.5 × speed - cooling at least 0 and at most 9"]


def test_the_plants_rules_are_shown_and_a_recipe_may_lack_a_setting():
    dose = {"float_range": {"low": 1, "high": 9}, "only_if": {"cure": {"values": ["uv", "eb"]}}}
    study = Study(
        parameters=[
            {"name": "cure", "categories": {"values": ["air", "uv", "eb"]}, "per_batch": True},
            {"name": "dose", **dose},
        ],
        at_most=[{"count": 1, "parameters": ["a", "b"]}],
    )
    assert [term.values.partition("; ")[2] for term in wording.terms(study)] == [
        "one value for each batch",
        "only if cure is uv or eb",
    ]
    assert wording.constraints(study) == ["at most 1 of a and b above zero"]

    part = Candidate(settings={"cure": "air"}, proposed_settings={"cure": "uv", "dose": 3})
    assert wording.value_of(study.parameters[1], part.settings) == wording.ABSENT
    assert wording.recipe(study, part.settings) == "cure air"
    assert wording.override(study, part) == "cure uv, dose 3"
    assert wording.reading(Objective(name="cost", formula="5 + 2 * dose"), part) == "5"
    assert "dose" not in part.settings
