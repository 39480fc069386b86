"""Today's server, on a copy of the SQLite file that a release wrote."""

import shutil

import httpx
import pytest
from google.protobuf.json_format import ParseDict

import choicebo
from choicebo.v1 import service_pb2
from tests.released.releases import RELEASES, as_json, known_part, recorded, run_program
from tests.support.server import PATIENCE, start_server


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def server(release, tmp_path_factory):
    """Its tests must leave the store as it is."""
    with serving(release, tmp_path_factory.mktemp("released")) as server:
        yield server


def serving(release, folder):
    copy = shutil.copy(release / "studies.sqlite", folder)
    return start_server("--store", f"sqlite:///{copy}", "--http", "127.0.0.1:0")


def assert_same_replies(client, calls):
    for call in calls:
        request = ParseDict(call["request"], getattr(service_pb2, f"{call['method']}Request")())
        reply = as_json(client.call(call["method"], request))
        assert known_part(reply, call["reply"]) == call["reply"]


def test_the_stored_studies_open_whole(release, client):
    assert_same_replies(client, recorded(release, "calls")["reads"])


def test_a_repeat_of_each_stored_write_gets_the_first_reply_and_stores_nothing(release, client):
    calls = recorded(release, "calls")
    writes = [call for call in calls["writes"] if call["method"] != "GetStudy"]
    assert_same_replies(client, writes + calls["reads"])


def test_todays_client_sends_the_released_programs_writes_as_repeats(release, client):
    calls = recorded(release, "calls")
    today, then = (
        [call for call in made if call["method"] != "GetStudy"]
        for made in (run_program(release, client), calls["writes"])
    )
    assert known_part(today, then) == then
    assert_same_replies(client, calls["reads"])


def test_the_released_routes_answer(release, server, client):
    [part] = [part for part in client.study("moulding").candidates() if part.photo_id]
    failures = {}
    with httpx.Client(base_url=server.http_url, timeout=PATIENCE, trust_env=False) as http:
        for route in recorded(release, "routes"):
            verb, path = route.format(study="moulding", candidate=part.id).split()
            reply = http.request(verb, path, json={} if verb == "POST" else None)
            # A call that refuses the empty request has been reached.
            if reply.is_error and '"INVALID_FIELD"' not in reply.text:
                failures[route] = reply.status_code
    assert failures == {}


def test_a_stored_study_goes_on(release, tmp_path):
    with serving(release, tmp_path) as server, choicebo.connect(server.address) as client:
        study = client.study("moulding")
        made = len(study.candidates())
        [part] = study.ask(context={"lot": "A"}).candidates
        assert part.label == str(made + 1)


def test_pairs_that_an_earlier_release_stored_are_scored_on_their_terms_at_the_time(tmp_path):
    release = next(each for each in RELEASES if each.name == "0.2.0")
    with serving(release, tmp_path) as server, choicebo.connect(server.address) as client:
        study = client.study("lids")
        tally, parts = study.conclude().confirmation, study.candidates()
    assert (tally.test, tally.status) == ("better", "confirmed")
    assert (tally.wins, tally.losses, tally.replaced, tally.waiting) == (8, 0, 1, 1)
    assert [part.batch for part in parts] == [""] * 4 + ["ask:5"] * 20
