import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from choicebo_server.compute import workers as workers_module
from choicebo_server.compute.patience import Patience
from choicebo_server.compute.work_queue import Work
from choicebo_server.compute.workers import InProcess, Workers
from choicebo_server.errors import Reason, Refusal
from choicebo_server.telemetry.metrics import Metrics
from tests.support import jobs
from tests.support.observing import is_running
from tests.support.server import PATIENCE, eventually


@pytest.fixture(scope="module")
def metrics():
    return Metrics()


@pytest.fixture(scope="module")
def workers(metrics):
    with Workers(1, queue=2, preload=(), metrics=metrics) as workers:
        yield workers


@pytest.fixture
def gate(tmp_path):
    yield tmp_path / "gate"
    (tmp_path / "gate").unlink(missing_ok=True)


def run(workers, job, *arguments, seconds=PATIENCE, cancelled=lambda: False, **work):
    work = Work(lambda: partial(job, *arguments), **work)
    return workers.run(work, Patience(seconds, cancelled))


def refusal_of(action, *arguments, **options):
    with pytest.raises(Refusal) as raised:
        action(*arguments, **options)
    return raised.value


def holder_of(gate):
    eventually(gate.exists)
    return int(gate.read_text())


def queued(metrics):
    return metrics.registry.get_sample_value("choicebo_queue_length")


def test_jobs_run_in_one_other_process_that_is_kept(workers):
    assert run(workers, os.getpid) == run(workers, os.getpid) != os.getpid()


def test_workers_yield_to_the_process_that_answers_calls(workers):
    assert run(workers, os.nice, 0) >= min(os.nice(0) + 1, 19)


def test_a_job_and_a_result_larger_than_the_pipe_arrive_whole(workers):
    assert run(workers, bytes.upper, b"ab" * 2**21) == b"AB" * 2**21


def test_a_jobs_own_error_is_raised_with_its_traceback(workers):
    with pytest.raises(ValueError, match="too few parts") as raised:
        run(workers, jobs.fail, ValueError, "too few parts")
    assert "in fail" in raised.value.__notes__[0]


def test_a_librarys_error_arrives_without_its_class(workers):
    with pytest.raises(RuntimeError, match="ForeignError: not positive definite"):
        run(workers, jobs.fail, jobs.ForeignError, "not positive definite")


def test_a_full_queue_takes_only_urgent_work_and_serves_that_first(
    workers, metrics, background, gate, tmp_path
):
    background(run, workers, jobs.hold, gate)
    holder_of(gate)
    first = background(run, workers, os.mkdir, tmp_path / "a")
    eventually(lambda: queued(metrics) == 1)
    second = background(run, workers, os.mkdir, tmp_path / "a" / "b")
    eventually(lambda: queued(metrics) == 2)

    refusal = refusal_of(run, workers, os.getpid)
    assert refusal.reason is Reason.OVERLOADED
    assert "limit of 3" in refusal.message

    urgent = background(run, workers, os.listdir, tmp_path, urgent=True)
    eventually(lambda: queued(metrics) == 3)

    gate.unlink()
    first.result(), second.result()
    assert urgent.result() == []
    assert (tmp_path / "a" / "b").exists()


def test_a_job_whose_time_runs_out_in_the_queue_never_runs(workers, background, gate, tmp_path):
    holding = background(run, workers, jobs.hold, gate)
    pid = holder_of(gate)
    refusal = refusal_of(run, workers, os.mkdir, tmp_path / "late", seconds=0.05)
    assert refusal.reason is Reason.FIT_TIMED_OUT
    assert "no worker became free" in refusal.message
    gate.unlink()
    assert holding.result() == run(workers, os.getpid) == pid
    assert not (tmp_path / "late").exists()


def test_equal_work_runs_once_and_outlasts_the_caller_that_brought_it(
    workers, background, gate, monkeypatch
):
    monkeypatch.setattr(workers_module, "READ_OVERRUN_SECONDS", 0)
    gone, joined = threading.Event(), threading.Semaphore(0)
    first = background(run, workers, jobs.hold, gate, key="k", cancelled=gone.is_set)
    pid = holder_of(gate)
    second = background(run, workers, jobs.fail, ValueError, key="k", cancelled=joined.release)
    assert joined.acquire(timeout=PATIENCE) & joined.acquire(timeout=PATIENCE)
    gone.set()
    assert refusal_of(first.result).reason is Reason.CALL_CANCELLED
    time.sleep(0.2)
    gate.unlink()
    assert second.result() == pid


def test_work_that_was_cancelled_leaves_the_queue(workers, metrics, background, gate, tmp_path):
    holding = background(run, workers, jobs.hold, gate)
    holder_of(gate)
    gone = threading.Event()
    waiting = background(run, workers, os.mkdir, tmp_path / "late", cancelled=gone.is_set)
    eventually(lambda: queued(metrics) == 1)
    gone.set()
    assert refusal_of(waiting.result).reason is Reason.CALL_CANCELLED
    assert queued(metrics) == 0
    gate.unlink()
    assert holding.result() == run(workers, os.getpid)
    assert not (tmp_path / "late").exists()


def test_a_group_waits_for_the_first_step_of_its_leader_and_no_longer(background, tmp_path):
    first, second, steps = tmp_path / "first", tmp_path / "second", []
    with Workers(2, preload=()) as workers:
        leader = background(
            run, workers, jobs.hold_twice, first, second, group="g", on_step=steps.append
        )
        pid = holder_of(first)
        work = Work(lambda: partial(list, tuple(steps)), group="g")
        follower = background(workers.run, work, Patience(PATIENCE))
        assert run(workers, os.getpid) != pid
        first.unlink()
        assert follower.result() == [pid]
        holder_of(second)
        second.unlink()
        assert leader.result() == pid


def test_callers_who_keep_joining_cannot_keep_a_job_running_for_ever(gate, monkeypatch):
    monkeypatch.setattr(workers_module, "OVERRUN_SECONDS", 1)
    with Workers(1, preload=(), seconds=0.1) as workers:
        assert "within 0.1 s" in refusal_of(run, workers, jobs.hold, gate).message


def test_a_job_that_cannot_be_sent_fails_alone(workers):
    with pytest.raises(TypeError, match="cannot pickle"):
        run(workers, print, threading.Lock())
    assert run(workers, abs, -1) == 1


def test_a_worker_that_overruns_is_replaced(workers, metrics, gate, monkeypatch):
    pid = run(workers, os.getpid)
    monkeypatch.setattr(workers_module, "OVERRUN_SECONDS", 0)
    refusal = refusal_of(run, workers, jobs.hold, gate, seconds=1, urgent=True)
    assert refusal.reason is Reason.FIT_TIMED_OUT
    assert run(workers, os.getpid) != pid
    assert not is_running(pid)
    restarts = "choicebo_worker_restarts_total"
    assert metrics.registry.get_sample_value(restarts, {"cause": "overran"}) == 1


def test_a_worker_that_is_a_little_late_with_a_read_is_kept(workers, gate, monkeypatch):
    monkeypatch.setattr(workers_module, "OVERRUN_SECONDS", 0)
    pid = run(workers, os.getpid)
    assert refusal_of(run, workers, jobs.hold, gate, seconds=1).reason is Reason.FIT_TIMED_OUT
    holder_of(gate)
    time.sleep(0.2)
    gate.unlink()
    assert run(workers, os.getpid) == pid


def test_a_worker_that_dies_in_a_job_fails_that_job_alone(workers, background, gate):
    holding = background(run, workers, jobs.hold, gate)
    pid = holder_of(gate)
    waiting = background(run, workers, os.getpid)
    os.kill(pid, signal.SIGKILL)
    assert refusal_of(holding.result).reason is Reason.WORKER_UNAVAILABLE
    assert waiting.result() != pid


def test_a_worker_that_dies_while_idle_fails_no_job(workers):
    pid = run(workers, os.getpid)
    os.kill(pid, signal.SIGKILL)
    assert run(workers, os.getpid) != pid


def test_workers_outlast_the_signals_that_start_a_drain(workers):
    pid = run(workers, os.getpid)
    os.kill(pid, signal.SIGINT)
    os.kill(pid, signal.SIGTERM)
    assert run(workers, os.getpid) == pid


def test_workers_use_one_thread_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    with Workers(1, preload=()) as workers:
        assert run(workers, jobs.thread_counts) == {1}


def test_callers_are_told_when_no_worker_can_start():
    with Workers(1, preload=["a_module_that_is_missing"]) as workers:
        refusal = refusal_of(run, workers, os.getpid)
    assert refusal.reason is Reason.WORKER_UNAVAILABLE
    assert "could be started" in refusal.message


def test_closing_refuses_running_waiting_and_later_jobs(background, gate):
    metrics = Metrics()
    with Workers(1, preload=(), metrics=metrics) as workers:
        holding = background(run, workers, jobs.hold, gate)
        pid = holder_of(gate)
        waiting = background(run, workers, os.getpid)
        eventually(lambda: queued(metrics) == 1)
    for action in (holding.result, waiting.result, partial(run, workers, os.getpid)):
        assert refusal_of(action).reason is Reason.WORKER_UNAVAILABLE
    assert not is_running(pid)


def test_a_busy_worker_dies_with_a_parent_that_is_killed(gate, pytestconfig):
    program = (
        "import sys; from tests.server.compute.test_workers import Workers, jobs, run; "
        "run(Workers(1, preload=()), jobs.hold, sys.argv[1])"
    )
    command = [sys.executable, "-c", program, gate]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath) as parent:
        try:
            pid = holder_of(gate)
        finally:
            parent.kill()
    assert eventually(lambda: not is_running(pid))


def test_without_a_pool_jobs_run_in_this_process():
    assert run(InProcess(), os.getpid) == os.getpid()
