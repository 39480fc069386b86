import pickle
import re
from pathlib import Path

from choicebo.v1.errors_pb2 import ErrorReason
from choicebo_server.errors import WORDING, Reason, Refusal, worded

ROOT = Path(__file__).parents[2]
PROTO = ROOT / "proto/choicebo/v1/errors.proto"


def test_the_reasons_are_those_of_the_contract():
    contract = {
        name.removeprefix("ERROR_REASON_") for name in ErrorReason.DESCRIPTOR.values_by_name
    }
    assert {reason.name for reason in Reason} == contract - {"UNSPECIFIED"}


def test_each_reason_has_the_status_code_that_the_contract_states():
    stated = re.findall(r"// ([A-Z_]+)\b.*\n(?:\s*//.*\n)*\s*ERROR_REASON_(\w+)", PROTO.read_text())
    assert {name: code for code, name in stated} == {r.name: r.code.name for r in Reason}


def test_a_refusal_survives_the_trip_from_a_worker():
    refusal = pickle.loads(pickle.dumps(Refusal(Reason.EMPTY_CHOICE, "choose", "chosen_ids")))
    assert (refusal.reason, str(refusal)) == (Reason.EMPTY_CHOICE, "chosen_ids: choose")


def test_a_refusal_is_worded_from_its_arguments_and_can_name_parts_by_their_labels():
    refusal = Refusal.of("CHOSEN_NOT_SHOWN", "chosen_ids", part="pc", shown="pa\npb")
    arguments = pickle.loads(pickle.dumps(refusal.at("history.chosen"))).arguments
    assert refusal.message == "'pc' is not among the parts shown (pa, pb)"
    labels = {"pa": "1", "pb": "2", "pc": "3"}
    assert worded(arguments, labels) == "3 is not among the parts shown (1, 2)"


def test_the_manual_lists_each_code():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(WORDING) <= set(re.findall(r"`([A-Z_]+)`", page))
