"""Calls that do several things in one write, and so store all of them or none."""

import pytest

from choicebo.v1 import service_pb2 as api
from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import Tokens, issue
from choicebo_server.gateway import Gateway
from tests.support.replica import ACTIVE, FAILED, RETRACTED, X


def test_a_tell_replaces_answers_and_the_reference(replica):
    today = replica.create(reference={"settings": {"x": 1}}).reference_id
    a, b = replica.add(2, 3)
    choice, mark = replica.choose([a, b], [a]), replica.mark(a, score=2)
    with replica.refuses("CANDIDATE_STATUS", "reference_id"):
        replica.tell(
            retracted_ids=[mark.id], reports=[{"candidate_id": a, "status": FAILED}], reference_id=a
        )
    with replica.refuses("CHOICE_NOT_FOUND", "retracted_ids[1]"):
        replica.tell(retracted_ids=[mark.id, "nobody"])
    [new] = replica.tell(
        retracted_ids=[choice.id, mark.id],
        marks=[{"candidate_id": a, "score": 7}],
        reports=[{"candidate_id": today, "status": FAILED}],
        reference_id="",
    ).marks
    assert replica.statuses("marks") == {mark.id: RETRACTED, new.id: ACTIVE}
    assert replica.statuses("choices") == {choice.id: RETRACTED}
    assert replica.engine_study().reference is None
    replica.add_candidates(candidates=[{"settings": {"x": 4}}], as_reference=True)
    assert replica.engine_study().reference == 3


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("Tell", {"reference_id": ""}),
        ("AddCandidates", {"candidates": [{"settings": {"x": 4}}], "as_reference": True}),
    ],
)
def test_naming_the_reference_takes_an_admin_in_any_call(replica, tmp_path, method, fields):
    replica.create()
    token = issue(tmp_path / "tokens.toml", "press", Role.CONTROLLER)
    gateway = Gateway(replica.service, tokens=Tokens(tmp_path / "tokens.toml"))
    with replica.refuses("NOT_ALLOWED"):
        gateway.call(method, getattr(api, f"{method}Request")(study="s", **fields), token=token)


def test_a_study_is_created_with_its_history_or_not_at_all(replica):
    study = {"name": "s", "parameters": [X]}
    history = {"candidates": [{"source_id": "a", "settings": {"x": 1}}], "reference": "a"}
    marks = [{"source_id": "m", "candidate": "a", "score": 10}]
    with replica.refuses("INVALID_FIELD", "history.marks[0].score"):
        replica.create_study(study=study, history=history | {"marks": marks})
    created = replica.create_study(study=study, history=history).study
    assert created.counts.candidates == 1
    assert created == replica.get_study().study
    assert replica.engine_study().reference == 0


def test_marks_answer_a_comparison_and_the_model_learns_from_them_once(replica):
    replica.create()
    [comparison] = replica.ask().comparisons
    a, b, c = comparison.candidate_ids
    marks = [{"candidate_id": part, "score": score} for part, score in [(a, 4), (b, 8), (c, 4)]]
    answer = {"comparison_id": comparison.id, "by_marks": True}
    with replica.refuses("INVALID_FIELD", "choices[0].by_marks"):
        replica.tell(choices=[answer], marks=marks[:2])
    [choice] = replica.tell(choices=[answer], marks=marks).choices
    assert [set(tier.ids) for tier in choice.ranked] == [{b}, {a, c}]
    study = replica.engine_study()
    assert (study.choices, study.open_comparisons, len(study.marks)) == ((), (), 3)


def test_a_name_in_another_letter_case_is_the_same_judge(replica):
    replica.create(options={"judges_per_comparison": 2})
    [comparison] = replica.ask().comparisons
    first, second, _ = comparison.candidate_ids
    replica.choose(comparison, [first], judge="Day shift")
    with replica.refuses("ALREADY_ANSWERED", "choices[0].comparison_id"):
        replica.choose(comparison, [second], judge="day  SHIFT")
    assert replica.mark(first, score=3, judge="DAY SHIFT").judge == "Day shift"
    assert not replica.list_comparisons(for_judge="day shift").comparisons
