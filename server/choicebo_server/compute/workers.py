"""Runs fits in other processes, so that the one serving calls stays small and responsive.

The pool is written here because the libraries' pools lose behaviour that the server needs. When an
idle worker dies, as under the kernel's out-of-memory killer, Pebble's and concurrent.futures'
refuse all further work. Neither can pass on a step of a running job, which lets the jobs of a group
share one fit, or say when a worker is warm. Their queues are first come, first served.
"""

import atexit
import logging
import multiprocessing
import pickle
import threading
import time
from collections.abc import Sequence
from concurrent.futures import wait
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Protocol, Self, TypeVar

from choicebo_server.compute import worker_process
from choicebo_server.compute.patience import POLL_SECONDS, Patience, timed_out
from choicebo_server.compute.work_queue import Task, Work, WorkQueue, stopping
from choicebo_server.errors import Reason, Refusal
from choicebo_server.limits import FIT_SECONDS
from choicebo_server.telemetry.metrics import Metrics

T = TypeVar("T")
log = logging.getLogger(__name__)

# A longer queue rides out longer bursts, but its last caller waits for all the others.
DEFAULT_QUEUE = 32
# How long a job may go on after its last caller left. About what replacing its worker would cost,
# so that impatient callers cannot keep the whole pool starting up.
OVERRUN_SECONDS = 5.0
# The same for a read. It is longer because people often leave a page before it has loaded.
READ_OVERRUN_SECONDS = 30.0
# How soon the death of an idle worker is noticed, and a failed start is tried again.
WATCH_SECONDS = 1.0


class Runner(Protocol):
    def run(self, work: Work[T], patience: Patience) -> T:
        """Return what the job returns, or raise what it raises.

        Refuses with OVERLOADED, FIT_TIMED_OUT, CALL_CANCELLED or WORKER_UNAVAILABLE.
        """


class InProcess:
    """Runs jobs in the calling thread, with no time budget, for use without a server."""

    def __init__(self) -> None:
        self._turn = threading.Lock()  # the engine's seeds are process-wide

    def run(self, work: Work[T], patience: Patience) -> T:
        with self._turn:
            return worker_process.carry_out(work.prepare(), work.on_step)


class Workers:
    """A fixed number of processes behind one bounded queue.

    Each process has a thread here that starts it, feeds it and replaces it. `preload` names the
    modules that a process imports before it takes its first job. `memory_mib`, unless it is zero,
    bounds the memory of each process. `seconds` bounds a job, however many callers share it.
    """

    def __init__(
        self,
        count: int,
        *,
        queue: int = DEFAULT_QUEUE,
        preload: Sequence[str] = ("choicebo_engine.model", "choicebo_server.conversion"),
        memory_mib: int = 0,
        seconds: float = FIT_SECONDS,
        metrics: Metrics | None = None,
    ) -> None:
        self._queue = WorkQueue(count + queue)
        self._seconds = seconds
        self._preload = tuple(preload)
        self._memory_mib = memory_mib
        self._metrics = metrics or Metrics()
        self._lock = threading.Lock()
        self._ready = 0
        self._processes: set[BaseProcess] = set()
        self._closed = threading.Event()
        self._metrics.workers.set(count)
        self._metrics.workers_ready.set_function(lambda: self._ready)
        self._metrics.queue_limit.set(queue)
        self._metrics.queue_length.set_function(lambda: len(self._queue))
        self._threads = [
            threading.Thread(target=self._keep_one_worker, name=f"worker-{number}", daemon=True)
            for number in range(count)
        ]
        for thread in self._threads:
            thread.start()
        atexit.register(self.close)

    def run(self, work: Work[T], patience: Patience) -> T:
        patience.require_caller()
        with self._queue.join(work) as task:
            if not patience.wait(lambda seconds: wait([task.reply], seconds).done):
                what = "the fit did not finish" if task.reply.running() else "no worker became free"
                raise timed_out(what, patience.seconds)
        result: T
        result, error = pickle.loads(task.reply.result())
        if isinstance(error, MemoryError):
            self._metrics.fits_out_of_memory.inc()
            raise _out_of_memory(self._memory_mib)
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        """End the processes. Jobs that are waiting or running get WORKER_UNAVAILABLE."""
        with self._lock:
            self._closed.set()
            self._queue.close()
            for process in self._processes:
                process.kill()
        for thread in self._threads:
            thread.join()
        atexit.unregister(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _keep_one_worker(self) -> None:
        while started := self._spawn():
            process, pipe = started
            try:
                cause = self._feed(process, pipe)
            finally:
                with self._lock:
                    self._processes.remove(process)
                process.kill()
                process.join()
                pipe.close()
            if self._closed.is_set():
                return
            self._metrics.worker_restarts.labels(cause).inc()
            details = {"pid": process.pid, "cause": cause, "exit_code": process.exitcode}
            log.warning("replacing a worker", extra=details)
            if cause == "failed_to_start":
                self._report_failed_start()

    def _spawn(self) -> tuple[BaseProcess, Connection] | None:
        """A new process and the pipe to it, or None once the pool is closed."""
        # Never fork: a child of a process that holds a gRPC server hangs.
        context = multiprocessing.get_context("spawn")
        while not self._closed.is_set():
            try:
                ours, theirs = context.Pipe()
                arguments = (theirs, self._preload, self._memory_mib)
                process = context.Process(target=worker_process.main, args=arguments)
                with theirs:
                    process.start()
            except OSError:
                log.exception("cannot start a worker")
                self._report_failed_start()
                continue
            with self._lock:
                self._processes.add(process)
                if self._closed.is_set():
                    process.kill()
            return process, ours
        return None

    def _report_failed_start(self) -> None:
        if not self._ready:
            why = "no worker could be started; the server's log says why"
            self._queue.refuse_waiting(Refusal(Reason.WORKER_UNAVAILABLE, why))
        self._closed.wait(WATCH_SECONDS)

    def _feed(self, process: BaseProcess, pipe: Connection) -> str:
        """Hand jobs to a process for as long as it is of use, then say why it no longer is."""
        try:
            pipe.recv_bytes()
        except (EOFError, OSError):
            return "failed_to_start"
        with self._lock:
            self._ready += 1
        log.info("worker ready", extra={"pid": process.pid})
        try:
            while process.is_alive() and not self._closed.is_set():
                task = self._queue.take(WATCH_SECONDS)
                if task and self._hand_over(task, pipe) and not self._await_reply(task, pipe):
                    return "overran"
        except (EOFError, OSError):
            pass
        finally:
            with self._lock:
                self._ready -= 1
        return "died"

    def _hand_over(self, task: Task, pipe: Connection) -> bool:
        """False if the job could not be made."""
        try:
            job = pickle.dumps(task.work.prepare())
        except Exception as error:
            self._queue.finish(task, error)
            return False
        try:
            pipe.send_bytes(job)
            if not pipe.poll(self._seconds + OVERRUN_SECONDS):
                raise TimeoutError
            pipe.recv_bytes()
        except (EOFError, OSError):
            # The process was gone before it saw the job, so the job is not what killed it.
            self._queue.put_back(task)
            raise
        task.reply.set_running_or_notify_cancel()
        self._metrics.queue_seconds.observe(time.monotonic() - task.queued_at)
        return True

    def _await_reply(self, task: Task, pipe: Connection) -> bool:
        """False if the job is given up while it runs."""
        started = time.monotonic()
        grace = OVERRUN_SECONDS if task.work.urgent else READ_OVERRUN_SECONDS
        try:
            while time.monotonic() < started + self._seconds + OVERRUN_SECONDS:
                if not pipe.poll(POLL_SECONDS):
                    if self._queue.drop_if_unwanted(task, grace):
                        return False
                elif (message := pipe.recv_bytes()).startswith(worker_process.STEP):
                    task.work.on_step(pickle.loads(message[1:]))
                    self._queue.release_group(task)
                else:
                    self._queue.finish(task, message)
                    return True
            self._queue.finish(task, timed_out("the fit did not finish", self._seconds))
            return False
        except (EOFError, OSError):
            died = Refusal(Reason.WORKER_UNAVAILABLE, "a worker died in the fit")
            self._queue.finish(task, stopping() if self._closed.is_set() else died)
            raise
        finally:
            self._metrics.fit_seconds.observe(time.monotonic() - started)


def _out_of_memory(mib: int) -> Refusal:
    limit = f"the {mib:,} MiB of the server's --worker-memory" if mib else "the machine has free"
    return Refusal(Reason.QUOTA_EXCEEDED, f"fitting this study needs more memory than {limit}")
