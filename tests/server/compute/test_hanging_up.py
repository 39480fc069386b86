"""A real server, whose one worker is frozen, and callers who give up."""

from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import grpc
import httpx
import pytest

import choicebo
from choicebo.v1.service_pb2 import AskRequest, DiagnoseRequest
from choicebo.v1.service_pb2_grpc import ChoiceServiceStub
from tests.support.observing import metric
from tests.support.server import PATIENCE, eventually


@pytest.fixture
def server(observed):
    return observed


@pytest.fixture
def stub(server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield ChoiceServiceStub(channel)


@pytest.fixture
def study(client, name):
    return client.create_study(name, [choicebo.Float("x", 0, 1)])


def wait_for_calls(server, count):
    eventually(lambda: metric(server, "calls_running") == count)


@contextmanager
def over_http(server, method, body):
    with closing(HTTPConnection(server.http_url.removeprefix("http://"))) as connection:
        path = f"/choicebo.v1.ChoiceService/{method}"
        connection.request("POST", path, body, {"Content-Type": "application/json"})
        yield


def test_an_ask_whose_caller_hangs_up_stores_nothing(server, stub, study, name):
    with server.fits_held():
        ask = stub.Ask.future(AskRequest(study=name, count=30))
        with over_http(server, "Ask", f'{{"study": "{name}", "count": 30}}'):
            wait_for_calls(server, 2)
        wait_for_calls(server, 1)
        ask.cancel()
        wait_for_calls(server, 0)
    assert [part.label for part in study.ask(1).candidates] == ["1"]


def test_readers_share_one_fit_and_cannot_keep_an_ask_out(server, stub, study, name):
    fits = metric(server, "fit_seconds_count")
    with server.fits_held(), ExitStack() as readers:
        for _ in range(3):
            readers.enter_context(over_http(server, "Diagnose", f'{{"study": "{name}"}}'))
        diagnosis = stub.Diagnose.future(DiagnoseRequest(study=name))
        wait_for_calls(server, 4)
        assert stub.Diagnose.future(DiagnoseRequest(study=name)).code().name == "RESOURCE_EXHAUSTED"
        ask = stub.Ask.future(AskRequest(study=name))
        wait_for_calls(server, 5)
        readers.close()
        wait_for_calls(server, 2)
    assert ask.result(PATIENCE).candidates
    assert diagnosis.result(PATIENCE).diagnosis.advice.go_on
    eventually(lambda: metric(server, "fit_seconds_count") == fits + 2)


def test_a_page_waits_for_its_fit_for_as_long_as_its_viewer_does(server, study, name, background):
    view = f"{server.http_url}/studies/{name}/views/learnt"
    with server.fits_held():
        patient = background(httpx.get, view, timeout=PATIENCE, trust_env=False)
        wait_for_calls(server, 1)
        with pytest.raises(httpx.ReadTimeout):
            httpx.get(view, timeout=httpx.Timeout(PATIENCE, read=1), trust_env=False)
        eventually(lambda: metric(server, "calls_running") == 1)
    assert patient.result().status_code == 200
