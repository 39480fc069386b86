"""A real `choicebo serve` process, on ports that the system picks."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

CHOICEBO = str(Path(sys.executable).with_name("choicebo"))
PATIENCE = 120
ALL_PORTS = ("--http", "127.0.0.1:0", "--health", "127.0.0.1:0", "--metrics", "127.0.0.1:0")


def eventually(condition, seconds=PATIENCE):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


def plain_http(url):
    """A client for a server without TLS. Loading the authorities' certificates takes 50 ms."""
    assert url.startswith("http://")
    return httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)


class ServerProcess:
    def __init__(self, process, log_path):
        self.process = process
        self._log_path = log_path
        self.address = self.http_url = self.health_address = self.metrics_url = None

    def log(self):
        """All that the server has written so far."""
        return self._log_path.read_text()

    def records(self, event):
        """The log records of one event, such as "call" or "worker ready"."""
        lines = [line for line in self.log().split("\n")[:-1] if line.startswith("{")]
        return [record for record in map(json.loads, lines) if record["event"] == event]

    def wait_for(self, event, count=1):
        """The records of an event, once there are `count` of them."""

        def logged():
            exited = self.process.poll() is not None
            records = self.records(event)
            assert len(records) >= count or not exited, f"the server exited:\n{self.log()}"
            return records if len(records) >= count else None

        return eventually(logged)

    def worker_pids(self):
        """The workers that are warm now, once there is one."""

        def warm():
            gone = {record["pid"] for record in self.records("replacing a worker")}
            return [r["pid"] for r in self.records("worker ready") if r["pid"] not in gone]

        return eventually(warm)

    @contextmanager
    def fits_held(self):
        """Suspends the one worker, so that no fit finishes inside this block."""
        [pid] = self.worker_pids()
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Send SIGTERM, wait for the drain, and return the exit code."""
        self.process.terminate()
        return self.process.wait(PATIENCE)


def _environment(folder):
    return {
        **{k: v for k, v in os.environ.items() if not k.startswith("CHOICEBO_")},
        "CHOICEBO_STORE": f"sqlite:///{folder}/studies.db",
        "CHOICEBO_LISTEN": "127.0.0.1:0",
        "CHOICEBO_WORKERS": "1",
    }


def refused_start(*serve_args):
    """What a server that cannot start says."""
    with tempfile.TemporaryDirectory() as folder:
        command = [CHOICEBO, "serve", "--log-level", "error", *serve_args]
        result = subprocess.run(
            command, env=_environment(folder), capture_output=True, text=True, timeout=PATIENCE
        )
    assert result.returncode > 0
    return result.stderr


@contextmanager
def start_server(*serve_args, env=None):
    """Unless the arguments or `env` say otherwise: a new SQLite store, one worker and no HTTP."""
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder, "server.log")
        with log_path.open("ab") as log:
            process = subprocess.Popen(
                [CHOICEBO, "serve", *map(str, serve_args)],
                env=_environment(folder) | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        server = ServerProcess(process, log_path)
        try:
            [serving] = server.wait_for("serving")
            for name in ("address", "http_url", "health_address", "metrics_url"):
                setattr(server, name, serving.get(name))
            yield server
        except BaseException:
            print(server.log()[-20_000:], file=sys.stderr)
            raise
        finally:
            server.kill()
