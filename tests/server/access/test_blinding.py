import json

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.json_format import MessageToJson

from choicebo.v1 import service_pb2 as api
from choicebo.v1.insight_pb2 import Diagnosis
from choicebo_engine.notices.notice import WORDING
from choicebo_server.access.blinding import HIDDEN, TOLD, blind
from choicebo_server.access.roles import Caller, Role
from choicebo_server.access.tokens import Tokens, issue
from choicebo_server.gateway import METHODS, Gateway
from tests.released.releases import RELEASES
from tests.support.pairs import pairs_in
from tests.support.replica import WEIGHT

# What the contract has gained that says nothing of a part's role or recipe.
HARMLESS = {
    "Candidate": {"batch", "held"},
    "Categories": {"withdrawn"},
    "Choice": {"ranked", "by_marks"},
    "Comparison": {"question", "place"},
    "Diagnosis": {"log_score", "too_early", "batch_noise", "drift", "notices"},
    "GetStudyResponse": {"revision"},
    "Judge": {"disagreement", "differs_on"},
    "ListMarksResponse": {"marks", "next_page_token", "total_size"},
    "Objective": {"formula", "target"},
    "Parameter": {"levels", "max_move", "per_batch", "only_if"},
    "Recommendation": {"best_at", "warnings", "notices"},
    "RecommendResponse": {"warnings", "notices"},
    "RetractMarkResponse": {"mark"},
    "Study": {"favour", "scale", "formulas", "learn_from", "layout", "traits", "at_most"},
    "StudyCounts": {"marks", "catalogue"},
    "StudyOptions": {
        "aim",
        "budget",
        "same_batch",
        "questions_per_ask",
        "max_scrap",
        "margin",
        "live",
    },
    "TellResponse": {"marks"},
}


def test_every_field_since_the_first_release_is_hidden_from_judges_or_known_to_be_harmless():
    files = FileDescriptorSet.FromString((RELEASES[0] / "contract.binpb").read_bytes()).file
    released = {(m.name, f.name) for file in files for m in file.message_type for f in m.field}

    def unknown(message):
        for field in message.fields:
            if (message.name, field.name) not in released:
                if field.full_name not in HIDDEN and field.name not in HARMLESS.get(
                    message.name, ()
                ):
                    yield field.full_name
            elif field.full_name in HIDDEN:
                continue
            elif (inner := field.message_type) and inner.file.package == "choicebo.v1":
                yield from () if inner.GetOptions().map_entry else unknown(inner)

    allowed = filter(Caller("", Role.JUDGE).may, METHODS)
    assert {name for call in allowed for name in unknown(METHODS[call][1].DESCRIPTOR)} == set()


@pytest.mark.parametrize(("role", "told"), [(Role.JUDGE, False), (Role.VIEWER, True)])
def test_a_judge_cannot_tell_the_parts_of_a_pair_apart(replica, tmp_path, role, told):
    today = replica.create(objectives=[WEIGHT], reference={"settings": {"x": 1}}).reference_id
    pair = [
        {"settings": {"x": x}, "role": f"CANDIDATE_ROLE_{side}", "measurements": {"weight": x}}
        for x, side in [(1, "CONTROL"), (7, "CHALLENGER")]
    ]
    control, challenger = replica.add_candidates(candidates=pair).candidates
    replica.report(challenger.id, settings={"x": 6})
    token = issue(tmp_path / "tokens.toml", "bench", role)
    gateway = Gateway(replica.service, tokens=Tokens(tmp_path / "tokens.toml"))

    def read(method, **fields):
        request = getattr(api, f"{method}Request")(**fields)
        return json.loads(MessageToJson(gateway.call(method, request, token=token)))

    parts = read("ListCandidates", study="s", ids=[control.id, challenger.id])["candidates"]
    telling = {key for part in parts for key in part} - {"id", "label", "status", "createTime"}
    assert telling == (
        {"role", "settings", "measurements", "proposedSettings", "pairing"} if told else set()
    )
    for study in (read("GetStudy", study="s")["study"], *read("ListStudies")["studies"]):
        assert study.get("referenceId") == (today if told else None)
    assert replica.get_study().study.reference_id == today


def test_a_diagnosis_tells_a_judge_nothing_of_a_part_or_of_the_blind_test():
    early = {"code": "TOO_EARLY_TO_DIAGNOSE", "text": "Too early."}
    diagnosis = Diagnosis(
        utilities=1,
        advice={"reason": "It must win 3 more.", "confirm": True},
        standings=[{"candidate_id": "p1", "probability": 0.9}],
        doubts=[{"choice_id": "a1"}],
        suspects=[{"value": 2360}],
        warnings=["Part 8 has temp at 2360.", "Too early."],
        notices=[{"code": "SUSPECT_SETTING", "text": "Part 8 has temp at 2360."}, early],
    )
    blind(diagnosis)
    assert diagnosis == Diagnosis(utilities=1, warnings=["Too early."], notices=[early])
    assert "part" not in {WORDING[code][0] for code in TOLD}


def test_nothing_that_the_model_tells_a_judge_depends_on_a_blind_answer(replica, tmp_path):
    replica.create(options={"aim": "one", "utilities": 1})
    parts = replica.add_candidates(candidates=[{"settings": {"x": x}} for x in (1, 3, 5, 7)])
    today, *_ = ids = [part.id for part in parts.candidates]
    replica.update_study(
        study={"name": "s", "reference_id": today}, update_mask={"paths": ["reference_id"]}
    )
    replica.tell(choices=[{"shown_ids": ids, "ranked": [{"ids": [i]} for i in ids[::-1]]}] * 3)
    pair, _ = pairs_in(replica, replica.ask(confirm=True, count=2))
    tokens = {
        role: issue(tmp_path / "tokens.toml", role, role) for role in (Role.JUDGE, Role.VIEWER)
    }
    gateway = Gateway(replica.service, tokens=Tokens(tmp_path / "tokens.toml"))
    requests = {
        "Diagnose": api.DiagnoseRequest(study="s"),
        "Recommend": api.RecommendRequest(study="s", limit=10),
        "Predict": api.PredictRequest(study="s", sets=[{"settings": [{"x": 1}, {"x": 7}]}]),
    }

    def seen_after(result):
        answer = pair.judge(result)
        seen = [
            [gateway.call(*each, token=token) for each in requests.items()]
            for token in tokens.values()
        ]
        replica.retract_choice(choice_id=answer.id)
        return seen

    (judge_won, viewer_won), (judge_lost, viewer_lost) = seen_after(1), seen_after(0)
    assert judge_won == judge_lost
    assert all(won != lost for won, lost in zip(viewer_won, viewer_lost, strict=True))
    assert {best.candidate.id for best in judge_won[1].recommendations} <= set(ids)
