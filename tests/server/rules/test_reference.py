"""Today's recipe, and the confirmation against it."""

from choicebo.v1.candidate_pb2 import CANDIDATE_ROLE_CHALLENGER as CHALLENGER
from choicebo.v1.candidate_pb2 import CANDIDATE_ROLE_CONTROL as CONTROL
from tests.support.replica import ABANDONED, FAILED, WEIGHT


def test_the_reference_is_a_part_that_was_or_will_be_made(replica):
    with replica.refuses("INVALID_FIELD", "reference.status"):
        replica.create(reference={"settings": {"x": 1}, "status": FAILED})
    with replica.refuses("INVALID_FIELD", "reference.settings.y"):
        replica.create(reference={"settings": {"y": 1}})
    today = replica.create(reference={"settings": {"x": 1}}).reference_id
    [failed] = replica.add(2, status=FAILED)
    with replica.refuses("CANDIDATE_STATUS", "study.reference_id"):
        replica.update(reference_id=failed)
    with replica.refuses("CANDIDATE_NOT_FOUND", "study.reference_id"):
        replica.update(reference_id="nobody")
    with replica.refuses("CANDIDATE_STATUS", "reports[0].status"):
        replica.report(today, ABANDONED)
    assert replica.engine_study().reference == 0


def test_an_import_names_the_reference_only_of_a_study_without_one(replica):
    replica.create()
    for name in ("first", "second"):
        replica.import_history(
            candidates=[{"source_id": name, "settings": {"x": 1}}], reference=name
        )
    assert replica.engine_study().reference == 0
    with replica.refuses("INVALID_FIELD", "reference"):
        replica.import_history(reference="first")


def test_favour_names_an_objective_with_a_goal(replica):
    replica.create(objectives=[WEIGHT, {"name": "warp", "at_most": 1}], favour="weight")
    for name in ("warp", "x"):
        with replica.refuses("INVALID_FIELD", "study.favour"):
            replica.update(favour=name)


def test_there_is_nothing_to_conclude_or_confirm_too_early(replica):
    replica.create()
    replica.add(1, 2)
    with replica.refuses("NO_CONCLUSION", "study"):
        replica.conclude()
    with replica.refuses("NO_CONCLUSION", "study") as caught:
        replica.ask(confirm=True)
    assert caught.value.arguments["code"] == "NO_REFERENCE"
    with replica.refuses("LIMIT_EXCEEDED", "count"):
        replica.ask(confirm=True, count=41)


def test_added_parts_of_a_confirmation_come_in_pairs(replica):
    replica.create()
    parts = [{"settings": {"x": 1}, "role": role} for role in (CONTROL, CHALLENGER, CONTROL)]
    with replica.refuses("INVALID_FIELD", "candidates[2].role"):
        replica.add_candidates(candidates=parts)
    assert len(replica.add_candidates(candidates=parts[:2]).candidates) == 2
