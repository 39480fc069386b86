import logging
from contextlib import closing

import pytest

from choicebo.v1 import service_pb2 as api
from choicebo_server.access.rate import RateLimit
from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import Tokens, issue
from choicebo_server.compute.workers import InProcess
from choicebo_server.errors import Reason, Refusal
from choicebo_server.gateway import METHODS, Gateway
from choicebo_server.service import Service
from choicebo_server.stores import open_store
from choicebo_server.telemetry.metrics import Metrics

VIEWER = {"GetStudy", "ListStudies", "ListCandidates", "ListComparisons", "ListChoices"}
VIEWER |= {"GetPhoto", "Recommend", "Predict", "Diagnose", "ListMarks"}
JUDGE = VIEWER | {"Tell", "RetractChoice", "RetractMark", "AttachPhoto"}
VIEWER |= {"Conclude", "GetCatalogue", "Watch"}  # these tell recipes
CONTROLLER = VIEWER | JUDGE | {"Ask", "AddCandidates", "ImportHistory", "CreateStudy"}
ALLOWED = {"viewer": VIEWER, "judge": JUDGE, "controller": CONTROLLER, "admin": set(METHODS)}


@pytest.fixture
def service(tmp_path):
    with closing(open_store(f"sqlite:///{tmp_path}/studies.db")) as store:
        yield Service(store, InProcess())


@pytest.fixture
def guarded(service, tmp_path):
    """Makes a gateway that knows one token, and that token."""

    def make(role, studies=(), **options):
        token = issue(tmp_path / "tokens.toml", "day shift", Role(role), studies)
        return Gateway(service, tokens=Tokens(tmp_path / "tokens.toml"), **options), token

    return make


def request_for(method, study):
    request = METHODS[method][0]()
    if method in ("CreateStudy", "UpdateStudy"):
        request.study.name = study
    elif method != "ListStudies":
        request.study = study
    return request


def creation(name, **fields):
    parameter = {"name": "x", "float_range": {"low": 0, "high": 1}}
    return api.CreateStudyRequest(study={"name": name, "parameters": [parameter]}, **fields)


def reason_of(gateway, method, request=None, **options):
    try:
        gateway.call(method, request or request_for(method, "moulding"), **options)
    except Refusal as refusal:
        return refusal.reason
    return None


def test_every_call_of_the_contract_reaches_the_service(service):
    reasons = {reason_of(Gateway(service), method) for method in METHODS}
    assert Reason.STUDY_NOT_FOUND in reasons
    assert not reasons & {Reason.INTERNAL, Reason.NOT_ALLOWED, Reason.BAD_TOKEN}


@pytest.mark.parametrize("role", ALLOWED)
def test_a_role_may_make_exactly_its_calls(guarded, role):
    gateway, token = guarded(role)
    denied = {m for m in METHODS if reason_of(gateway, m, token=token) is Reason.NOT_ALLOWED}
    assert set(METHODS) - denied == ALLOWED[role]


@pytest.mark.parametrize(
    ("role", "reason"), [("judge", Reason.NOT_ALLOWED), ("controller", Reason.STUDY_NOT_FOUND)]
)
def test_only_a_controller_may_report(guarded, role, reason):
    gateway, token = guarded(role)
    report = {"candidate_id": "a", "status": "CANDIDATE_STATUS_FAILED"}
    request = api.TellRequest(study="moulding", reports=[report])
    assert reason_of(gateway, "Tell", request, token=token) is reason


@pytest.mark.parametrize("token", [None, "", "choicebo_" + "0" * 64, "\ud800"])
def test_no_call_is_open_without_a_known_token(guarded, token):
    gateway, _ = guarded("admin")
    assert {reason_of(gateway, method, token=token) for method in METHODS} == {Reason.BAD_TOKEN}


def test_a_limited_token_can_neither_touch_nor_list_other_studies(guarded, service):
    for name in ("moulding", "line2-a", "line2-b", "line20"):
        Gateway(service).call("CreateStudy", creation(name))
    gateway, token = guarded("admin", ["line2-*"])

    page = gateway.call("ListStudies", api.ListStudiesRequest(), token=token)
    assert [study.name for study in page.studies] == ["line2-a", "line2-b"]
    for method in set(METHODS) - {"ListStudies"}:
        for name in ("moulding", "missing"):
            request = request_for(method, name)
            assert reason_of(gateway, method, request, token=token) is Reason.NOT_ALLOWED
    assert reason_of(gateway, "GetStudy", request_for("GetStudy", "line2-a"), token=token) is None


def test_a_limited_token_cannot_learn_from_other_studies(guarded, service):
    Gateway(service).call("CreateStudy", creation("moulding"))
    gateway, token = guarded("controller", ["line2-*"])
    request = creation("line2-a")
    request.study.learn_from.append("moulding")
    assert reason_of(gateway, "CreateStudy", request, token=token) is Reason.NOT_ALLOWED


def test_a_token_has_one_allowance_wherever_it_calls_from(guarded):
    gateway, token = guarded("viewer", rate=RateLimit(0.1, clock=lambda: 0))
    assert reason_of(gateway, "ListStudies", token=token, peer="a") is None
    assert reason_of(gateway, "ListStudies", token=token, peer="b") is Reason.RATE_LIMITED


def test_bad_tokens_use_up_their_hosts_allowance_and_not_a_neighbours(guarded):
    gateway, token = guarded("viewer", rate=RateLimit(0.1, clock=lambda: 0))
    assert reason_of(gateway, "ListStudies", token="guess", peer="a") is Reason.BAD_TOKEN
    assert reason_of(gateway, "ListStudies", token="guess", peer="a") is Reason.RATE_LIMITED
    assert reason_of(gateway, "ListStudies", token=token, peer="a") is None


def test_without_tokens_each_host_has_an_allowance(service):
    gateway = Gateway(service, rate=RateLimit(0.1, clock=lambda: 0))
    reasons = [reason_of(gateway, "ListStudies", peer=peer) for peer in "aba"]
    assert reasons == [None, None, Reason.RATE_LIMITED]


def test_a_fault_is_logged_whole_and_none_of_it_reaches_the_caller(tmp_path, caplog):
    class Broken:
        def run(self, work, patience):
            raise ZeroDivisionError("an inner detail")

    with closing(open_store(f"sqlite:///{tmp_path}/studies.db")) as store:
        gateway = Gateway(Service(store, Broken()), metrics=Metrics())
        gateway.call("CreateStudy", creation("moulding"))
        for _ in range(2):  # the first must give up its turn
            with pytest.raises(Refusal) as raised:
                gateway.call("Ask", api.AskRequest(study="moulding", request_id="ask-1"))
            assert raised.value.reason is Reason.INTERNAL
    assert "inner detail" not in str(raised.value)
    assert "ZeroDivisionError: an inner detail" in caplog.text
    assert caplog.records[-1].request_id == "ask-1"
    assert gateway.calls_running == 0


def test_writes_and_refusals_are_logged_and_reads_are_only_counted(guarded, caplog):
    caplog.set_level(logging.INFO)
    metrics = Metrics()
    gateway, token = guarded("admin", metrics=metrics)
    gateway.call("CreateStudy", creation("moulding", request_id="create-1"), token=token)
    reason_of(gateway, "GetStudy", token=token)
    reason_of(gateway, "GetStudy", token="guess", peer="127.0.0.1")

    created, refused = caplog.records
    assert (created.study, created.request_id, created.code) == ("moulding", "create-1", "OK")
    assert created.caller == "day shift"
    assert (refused.method, refused.reason, refused.peer) == ("GetStudy", "BAD_TOKEN", "127.0.0.1")
    labels = {"method": "GetStudy", "code": "OK", "reason": ""}
    assert metrics.registry.get_sample_value("choicebo_calls_total", labels) == 1
