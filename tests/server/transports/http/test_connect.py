import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo

import choicebo
from choicebo_server.compute.workers import InProcess
from choicebo_server.config import Address
from choicebo_server.errors import Reason, Refusal
from choicebo_server.gateway import METHODS, Gateway
from choicebo_server.limits import MAX_MESSAGE_BYTES
from choicebo_server.service import Service
from choicebo_server.stores import open_store
from choicebo_server.transports.http import caller
from choicebo_server.transports.http.connect import HTTP_STATUS, MAX_BODY_BYTES, error_response
from choicebo_server.transports.http.server import HttpServer
from choicebo_server.web.app import create_app
from tests.support.server import PATIENCE, eventually

ROUTE = "/choicebo.v1.ChoiceService/"
JSON = {"Content-Type": "application/json"}


def definition(name):
    return {"name": name, "parameters": [{"name": "x", "intRange": {"low": 1, "high": 99}}]}


def post(http, method, **request):
    return http.post(ROUTE + method, json=request)


@pytest.fixture
def study(http, name):
    assert post(http, "CreateStudy", study=definition(name)).status_code == 200
    return name


def test_every_call_of_the_contract_is_served(http):
    for method in METHODS:
        reply = post(http, method)
        assert reply.status_code == 200 or reply.json()["reason"] == "INVALID_FIELD", method


def test_http_and_grpc_share_one_study(http, client, study):
    asked = post(http, "Ask", study=study).json()
    comparison = asked["comparisons"][0]
    choice = {"comparison_id": comparison["id"], "chosenIds": comparison["candidateIds"][:1]}
    post(http, "Tell", study=study, choices=[choice])

    [told] = client.study(study).choices()
    assert list(told.chosen_ids) == choice["chosenIds"]
    settings = [candidate.settings for candidate in client.study(study).candidates()]
    assert json.dumps([each["settings"] for each in asked["candidates"]]) == json.dumps(settings)


def test_empty_lists_and_zeros_are_spelt_out(http, study):
    reply = post(http, "ListChoices", study=study).json()
    assert reply == {"choices": [], "nextPageToken": "", "totalSize": 0}


def test_a_repeated_request_gets_its_first_reply(http, study):
    first, again = (post(http, "Ask", study=study, requestId="one").json() for _ in range(2))
    assert first == again
    other = post(http, "Ask", study=study, count=2, requestId="one")
    assert (other.status_code, other.json()["reason"]) == (400, "REQUEST_ID_REUSED")


def test_a_refusal_says_what_it_says_over_grpc(http, client, name):
    with pytest.raises(choicebo.Error) as over_grpc:
        client.create_study(name, [choicebo.Int("x", 9, 1)])
    study = {"name": name, "parameters": [{"name": "x", "intRange": {"low": 9, "high": 1}}]}
    reply = post(http, "CreateStudy", study=study)

    error = reply.json()
    assert (reply.status_code, error["code"]) == (400, "invalid_argument")
    assert (error["reason"], error["field"]) == (over_grpc.value.reason, over_grpc.value.field)
    details = {each["type"]: base64.b64decode(each["value"] + "==") for each in error["details"]}
    assert ErrorInfo.FromString(details["google.rpc.ErrorInfo"]).reason == error["reason"]
    [violation] = BadRequest.FromString(details["google.rpc.BadRequest"]).field_violations
    assert violation.field == error["field"]


def test_every_reason_has_a_status():
    assert {reason.code for reason in Reason} == set(HTTP_STATUS)


def test_every_code_is_spelt_as_in_connects_specification():
    sent = {
        (json.loads(reply.body)["code"], reply.status_code)
        for reply in (error_response(Refusal(reason, "why")) for reason in Reason)
    }
    assert dict(sent) == {
        "canceled": 499,
        "invalid_argument": 400,
        "deadline_exceeded": 504,
        "not_found": 404,
        "already_exists": 409,
        "permission_denied": 403,
        "resource_exhausted": 429,
        "failed_precondition": 400,
        "aborted": 409,
        "internal": 500,
        "unavailable": 503,
        "data_loss": 500,
        "unauthenticated": 401,
    }


def test_statuses_are_those_of_connect(http, study):
    assert post(http, "GetStudy", study="absent").status_code == 404
    assert post(http, "CreateStudy", study=definition(study)).status_code == 409
    assert post(http, "Guess").json()["code"] == "unimplemented"
    assert http.get(ROUTE + "ListStudies").status_code == 405
    assert http.post(ROUTE + "ListStudies", content="{}").status_code == 415
    zipped = JSON | {"Content-Encoding": "gzip"}
    assert http.post(ROUTE + "ListStudies", content="{}", headers=zipped).status_code == 501


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        (b"", "", "must be a JSON object"),
        (b"[]", "", "must be a JSON object"),
        (b'{"study": "a",\n "choices": [}', "", "line 2 column 14"),
        (b'{"study": "a", "study": "b"}', "", "duplicate key study"),
        (b'{"study": "\xff"}', "", "not UTF-8 at byte 11"),
        (b'{"stduy": "a"}', "stduy", "known here are study, choices"),
        (b'{"choices": [{}, {"chosenId": []}]}', "choices[1].chosen_id", "no such field"),
        (b'{"choices": [{"chosenIds": "a"}]}', "choices[0].chosen_ids", "must be a list"),
        (b'{"choices": [{"skip": "yes"}]}', "choices[0].skip", "true or false"),
        (b'{"reports": [{"status": "made"}]}', "reports[0].status", "made"),
        (b'{"study": 5}', "study", "string"),
        (b'{"study": "\\ud800"}', "study", "surrogate"),
        (b'{"\\ud800": 1}', "\\ud800", "no such field"),
    ],
)
def test_a_malformed_body_is_named(http, body, field, words):
    reply = http.post(ROUTE + "Tell", content=body, headers=JSON)
    error = reply.json()
    assert (reply.status_code, error["reason"], error["field"]) == (400, "INVALID_FIELD", field)
    assert words in error["message"]


def test_a_long_wrong_value_is_not_echoed_whole(http):
    reply = post(http, "Tell", reports=[{"status": "x" * 100_000}])
    assert reply.json()["field"] == "reports[0].status"
    assert len(reply.content) < 5000


def test_a_body_as_windows_saves_it_is_read(http):
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    reply = http.post(ROUTE + "ListStudies", content="\r\n{}".encode("utf-8-sig"), headers=headers)
    assert reply.status_code == 200


@pytest.mark.parametrize("depth", [40, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ("[", "]")])
def test_deep_nesting_is_refused(http, depth, opening, closing):
    body = '{"context": {"a": ' + opening * depth + "1" + closing * depth + "}}"
    assert http.post(ROUTE + "Ask", content=body, headers=JSON).json()["reason"] == "LIMIT_EXCEEDED"


def test_a_body_past_the_limit_is_refused_whether_or_not_its_length_is_stated(http):
    body = b" " * (MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        error = http.post(ROUTE + "Tell", content=content, headers=JSON).json()
        assert error["reason"] == "LIMIT_EXCEEDED"
        assert f"{MAX_BODY_BYTES:,}" in error["message"]


def test_a_message_has_the_limit_that_it_has_over_grpc(http):
    error = post(http, "Tell", study="a" * MAX_MESSAGE_BYTES).json()
    assert error["reason"] == "LIMIT_EXCEEDED"
    assert f"{MAX_MESSAGE_BYTES:,}" in error["message"]


def test_the_timeout_header_is_the_deadline(http, study):
    def ask(timeout):
        headers = {"Connect-Timeout-Ms": timeout}
        return http.post(ROUTE + "Ask", json={"study": study}, headers=headers)

    assert ask("soon").json()["field"] == "Connect-Timeout-Ms"
    assert (ask("0").status_code, ask("0").json()["code"]) == (504, "deadline_exceeded")
    assert post(http, "ListCandidates", study=study).json()["totalSize"] == 0
    assert ask("600000").status_code == 200


def test_tokens_and_roles_hold(guarded, stranger, name):
    def create(authorization):
        headers = {"Authorization": authorization} if authorization else {}
        body = {"study": definition(name)}
        return stranger.post(ROUTE + "CreateStudy", json=body, headers=headers)

    assert create("").headers["WWW-Authenticate"] == "Bearer"
    assert create("Bearer wrong").json()["reason"] == "BAD_TOKEN"
    assert create(f"Basic {guarded.tokens['admin']}").status_code == 401
    assert create(f"Bearer {guarded.tokens['judge']}").status_code == 403
    assert create(f"Bearer {guarded.tokens['limited']}").status_code == 403
    assert create(f"bearer {guarded.tokens['controller']}").status_code == 200


class HeldBack(InProcess):
    """Runs its jobs only once it is let go."""

    def __init__(self):
        super().__init__()
        self.go = threading.Event()

    def run(self, work, patience):
        self.go.wait(PATIENCE)
        return super().run(work, patience)


def test_a_tell_gets_through_while_asks_hold_every_thread_that_they_may(tmp_path, monkeypatch):
    monkeypatch.setattr(caller, "THREADS_PER_LANE", 4)
    runner = HeldBack()
    names = [f"s{number}" for number in range(caller.THREADS_PER_LANE + 4)]
    with closing(open_store(f"sqlite:///{tmp_path}/studies.db")) as store:
        gateway = Gateway(Service(store, runner))
        server = HttpServer(create_app(gateway), Address("127.0.0.1", 0), tls=None, drain_seconds=5)
        with (
            closing(server),
            httpx.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as http,
            ThreadPoolExecutor(len(names)) as pool,
        ):
            for name in names:
                post(http, "CreateStudy", study=definition(name))
            added = post(http, "AddCandidates", study="s0", candidates=[{"settings": {"x": 1}}])
            asks = [pool.submit(post, http, "Ask", study=name, count=0) for name in names]
            try:
                eventually(lambda: gateway.calls_running == caller.THREADS_PER_LANE)
                report = {"candidateId": added.json()["candidates"][0]["id"], "note": "seen"}
                assert post(http, "Tell", study="s0", reports=[report]).status_code == 200
                assert http.get("/studies/s0/judge").status_code == 200
                assert not any(ask.done() for ask in asks)
            finally:
                runner.go.set()
            assert {ask.result().status_code for ask in asks} == {200}
