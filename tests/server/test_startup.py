"""A real server under stops, overload, dead workers and a store that is down."""

import os
import signal
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

import choicebo
from tests.support.observing import is_running, metric, probe, process_status
from tests.support.redis import start_redis
from tests.support.server import ALL_PORTS, PATIENCE, eventually, plain_http, start_server

PARAMETERS = [choicebo.Float("x", 0, 1), choicebo.Float("y", 0, 1)]


@pytest.fixture
def server(observed):
    return observed


@pytest.fixture
def client(server):
    with choicebo.connect(server.address, retry_for=0) as client:
        yield client


def judged_study(client, name):
    """A study whose next Ask needs a fit."""
    study = client.create_study(name, PARAMETERS, utilities=1, initial_candidates=3, seed=1)
    parts = study.add([{"x": x / 4, "y": x * 2 % 5 / 4} for x in range(5)])
    study.tell_all([([a.id, b.id], [b.id]) for a, b in pairwise(parts)])
    return study


def post(server, method, **body):
    with plain_http(server.http_url) as http:
        return http.post(f"/choicebo.v1.ChoiceService/{method}", json=body)


def test_the_serving_process_stays_small_and_never_loads_torch(server, client, name):
    study = judged_study(client, name)
    assert study.ask().candidates
    assert study.recommend()
    assert study.diagnose().utilities == 1
    assert post(server, "Recommend", study=name).is_success
    [worker] = server.worker_pids()
    assert "libtorch" in Path(f"/proc/{worker}/maps").read_text()
    assert "libtorch" not in Path(f"/proc/{server.process.pid}/maps").read_text()
    assert process_status(server.process.pid, "VmHWM") < 300_000


def test_calls_fits_and_the_store_are_measured_and_logged(server, client, name):
    study = judged_study(client, name)
    series = [
        ("calls_total", {"method": "Ask", "code": "OK"}),
        ("call_seconds_count", {"method": "Ask"}),
        ("fit_seconds_count", {}),
        ("queue_seconds_count", {}),
        ("store_seconds_count", {"operation": "append"}),
    ]
    before = [metric(server, name, **labels) for name, labels in series]
    study.ask(request_id="ask-1")
    after = [count + 1 for count in before]
    eventually(lambda: [metric(server, name, **labels) for name, labels in series] == after)
    [record] = [r for r in server.records("call") if r.get("request_id") == "ask-1"]
    assert (record["method"], record["study"], record["code"]) == ("Ask", name, "OK")


def test_under_overload_asks_are_shed_while_tells_and_health_go_on(
    server, client, name, background
):
    studies = [judged_study(client, f"{name}-{number}") for number in range(5)]
    with server.fits_held():
        asks = [background(study.ask) for study in studies[:4]]
        eventually(lambda: metric(server, "queue_length") == 3)
        with pytest.raises(choicebo.Error, match="limit of 4 running and queued") as raised:
            studies[4].ask()
        assert raised.value.reason == "OVERLOADED"
        assert post(server, "Ask", study=f"{name}-4").status_code == 429

        a, *_, b = studies[0].candidates()
        assert studies[0].tell([a.id, b.id], chosen=[b.id]).id
        assert probe(server.address) == probe(server.health_address, "liveness") == "SERVING"
    assert all(ask.result().candidates for ask in asks)
    assert studies[4].ask().candidates


def test_four_asks_on_one_cpu_keep_to_one_thread_and_health_answers(
    server, client, name, background
):
    studies = [judged_study(client, f"{name}-{number}") for number in range(4)]
    [worker] = server.worker_pids()
    cpus = os.sched_getaffinity(0)

    def confine(allowed):
        for pid in (server.process.pid, worker):
            for thread in os.listdir(f"/proc/{pid}/task"):
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(int(thread), allowed)

    confine({min(cpus)})
    try:
        with server.fits_held():
            asks = [background(study.ask) for study in studies]
            eventually(lambda: metric(server, "calls_running") == 4)
        answers = set()
        eventually(lambda: answers.add(probe(server.address)) or all(a.done() for a in asks))
    finally:
        confine(cpus)
    assert answers == {"SERVING"}
    assert all(ask.result().candidates for ask in asks)
    assert process_status(worker, "Threads") == 2  # the job's, and the one that watches the parent


def test_a_callers_deadline_bounds_its_fit(server, client, name):
    study = judged_study(client, name)
    with server.fits_held():
        with pytest.raises(choicebo.Error) as raised:
            study.ask(timeout=2)
        assert raised.value.code is grpc.StatusCode.DEADLINE_EXCEEDED
        eventually(lambda: not metric(server, "calls_running"))
    assert len(study.ask().candidates) == 1
    assert len(study.candidates()) == 6


def test_the_next_ask_works_after_a_worker_is_killed(server, client, name):
    study = judged_study(client, name)
    [worker] = server.worker_pids()
    restarts = metric(server, "worker_restarts_total", cause="died")
    os.kill(worker, signal.SIGKILL)
    assert study.ask().candidates
    assert server.worker_pids() != [worker]
    assert metric(server, "worker_restarts_total", cause="died") == restarts + 1


def test_a_stop_lets_running_calls_finish_on_both_transports(background):
    with (
        start_server(*ALL_PORTS, "--drain-seconds", 10 * PATIENCE) as server,
        choicebo.connect(server.address, retry_for=0) as client,
        grpc.insecure_channel(server.address) as channel,
    ):
        study = client.create_study("over-grpc", PARAMETERS)
        client.create_study("over-http", PARAMETERS)
        watch = HealthStub(channel).Watch(HealthCheckRequest())  # must not hold up the stop
        assert next(watch).status == HealthCheckResponse.SERVING
        [worker] = server.worker_pids()
        with server.fits_held():
            over_grpc = background(study.ask)
            over_http = background(post, server, "Ask", study="over-http")
            eventually(lambda: metric(server, "calls_running") == 2)
            server.process.terminate()
            assert next(watch).status == HealthCheckResponse.NOT_SERVING
            eventually(lambda: probe(server.address) == "UNAVAILABLE")
            assert probe(server.health_address, "readiness") == "NOT_SERVING"
            assert probe(server.health_address, "liveness") == "SERVING"
        assert over_grpc.result().candidates
        assert over_http.result().json()["candidates"]
        assert server.process.wait(PATIENCE) == 0
        assert not is_running(worker)


def test_a_stopping_server_takes_calls_during_the_delay_until_a_second_signal():
    with (
        start_server("--drain-delay", 10 * PATIENCE) as server,
        choicebo.connect(server.address, retry_for=0) as client,
    ):
        server.process.send_signal(signal.SIGINT)
        server.wait_for("draining")
        assert probe(server.address) == "NOT_SERVING"
        assert client.studies() == []
        assert server.stop() == -signal.SIGTERM


def test_a_server_starts_without_its_store_and_follows_its_health():
    with start_redis(durable=False, password="hunter2") as redis:
        redis.kill()
        with (
            start_server("--store", redis.url, *ALL_PORTS[2:], "--log-level", "debug") as server,
            choicebo.connect(server.address, retry_for=0) as client,
        ):
            assert probe(server.health_address, "liveness") == "SERVING"
            assert probe(server.health_address, "readiness") == "NOT_SERVING"
            with pytest.raises(choicebo.Error) as raised:
                client.create_study("moulding", PARAMETERS)
            assert raised.value.reason == "STORE_UNAVAILABLE"
            assert metric(server, "store_up") == 0 < metric(server, "store_errors_total")

            redis.start()
            eventually(lambda: probe(server.health_address, "readiness") == "SERVING")
            assert client.create_study("moulding", PARAMETERS)
            warnings = server.records("the store could lose studies")
            assert any("appendonly" in warning["why"] for warning in warnings)
            assert metric(server, "store_warnings") == len(warnings)
            assert "hunter2" not in server.log() + str(raised.value)


@pytest.mark.faults
def test_a_drain_gives_up_on_a_fit_that_never_ends(background):
    with (
        start_server(*ALL_PORTS, "--drain-seconds", 1) as server,
        choicebo.connect(server.address, retry_for=0) as client,
    ):
        study = client.create_study("over-grpc", PARAMETERS)
        client.create_study("over-http", PARAMETERS)
        [worker] = server.worker_pids()
        with server.fits_held():
            ask = background(study.ask)
            background(post, server, "Ask", study="over-http")
            eventually(lambda: metric(server, "calls_running") == 2)
            assert server.stop() == 0
            assert not is_running(worker)
        assert ask.exception().code is grpc.StatusCode.UNAVAILABLE


@pytest.mark.faults
def test_workers_die_with_a_server_that_is_killed():
    with start_server() as server:
        [worker] = server.worker_pids()
        server.kill()
        assert eventually(lambda: not is_running(worker))


@pytest.mark.slow
def test_memory_levels_off_over_200_rounds_in_20_studies_and_a_killed_worker():
    with start_server() as server, choicebo.connect(server.address) as client:
        studies = [judged_study(client, f"line-{number}") for number in range(20)]

        def play(rounds):
            for study in studies * (rounds // len(studies)):
                for comparison in study.ask().comparisons:
                    study.tell(comparison, chosen=comparison.candidate_ids[:1])
            [worker] = server.worker_pids()
            return [process_status(pid, "VmRSS") for pid in (server.process.pid, worker)]

        halfway, end = play(100), play(100)
        assert end[0] - halfway[0] < 20_000
        assert end[1] - halfway[1] < 50_000
        os.kill(*server.worker_pids(), signal.SIGKILL)
        assert studies[0].ask().candidates
