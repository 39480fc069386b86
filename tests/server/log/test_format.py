"""A store in each format, with the calls that wrote it. Never write a fixture anew."""

import json
from base64 import b64decode
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from choicebo.v1 import service_pb2
from choicebo_server.log import verify
from choicebo_server.log.events import unseal
from choicebo_server.log.v1.log_pb2 import Event
from choicebo_server.log.versions import FORMAT
from choicebo_server.service import Call
from tests.released.releases import known_part
from tests.support.replica import rewrite

FIXTURES = Path(__file__).parents[2] / "fixtures"


def install(replica, version):
    fixture = json.loads((FIXTURES / f"format-{version}.json").read_bytes())
    for name, log in fixture["logs"].items():
        blobs = [(key, b64decode(blob)) for key, blob in log["blobs"].items()]
        rewrite(replica.store, list(map(b64decode, log["events"])), name=name, blobs=blobs)
    return fixture


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, replica):
    return install(replica, request.param)


def fields_of(message):
    """Every field that a message can hold, at any depth."""
    for field in message.fields:
        yield field.full_name
        if (inner := field.message_type) and is_ours(inner):
            yield from fields_of(inner)


def fields_set(message):
    for field, value in message.ListFields():
        yield field.full_name
        if field.message_type and is_ours(field.message_type):
            for inner in value if field.is_repeated else [value]:
                yield from fields_set(inner)


def is_ours(message):
    return message.file.package.startswith("choicebo") and not message.GetOptions().map_entry


def test_the_stored_logs_together_hold_every_field_of_an_event(replica):
    held = set()
    for version in range(1, FORMAT + 1):
        for name in install(replica, version)["logs"]:
            verify(events := replica.store.read(name))
            held.update(*(fields_set(unseal(sealed, position=0)) for sealed in events))
    assert set(fields_of(Event.DESCRIPTOR)) - held == set()


def test_the_stored_study_opens_whole(replica, stored):
    for method, reply in stored["reads"].items():
        assert known_part(MessageToDict(getattr(replica, method)()), reply) == reply
    [part] = [part for part in replica.list_candidates().candidates if part.photo_id]
    assert replica.get_photo(candidate_id=part.id).media_type == "image/png"


def test_the_stored_requests_are_still_known_as_repeats(replica, stored):
    before = replica.stored()
    for write in stored["writes"]:
        method = write["method"]
        request = getattr(service_pb2, method.title().replace("_", "") + "Request")()
        reply = getattr(replica.service, method)(ParseDict(write["request"], request), Call())
        assert known_part(MessageToDict(reply), write["reply"]) == write["reply"]
    assert replica.stored() == before


def test_the_stored_study_goes_on(replica, stored):
    made = replica.get_study().study.counts.candidates
    [part] = replica.ask(count=1, context={"lot": "A"}).candidates
    assert part.label == str(made + 1)


def test_stored_remarks_reach_the_engine(replica):
    install(replica, 3)
    study = replica.engine_study("traits")
    assert [trait.levels for trait in study.traits] == [range(-2, 3), range(3)]
    assert [mark.remarks for mark in study.marks] == [{"colour": -2, "flash": 0}, {"flash": 1}]


def test_a_stored_plants_rules_reach_the_engine(replica):
    install(replica, 3)
    study = replica.engine_study("plant")
    assert (study.options.live, study.space.parameters[0].per_batch) == (True, True)
    assert study.space.left_out(study.reference_recipe({})) == {"dose": 0, "b": 0}
