import gc
import os
import shutil
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import choicebo
from choicebo_server.compute.worker_process import ONE_THREAD
from tests.support.lossy import Proxy
from tests.support.server import start_server

# Before NumPy and torch load. Their threads spin, which stalls tests that run side by side.
os.environ.update(ONE_THREAD)

MEMORY_DISK = "/dev/shm"


def pytest_configure():
    """Keeps temporary files in memory where it can, since every write to a store is synced."""
    if "TMPDIR" in os.environ or not os.access(MEMORY_DISK, os.W_OK):
        return
    # A container's is small and runs no programs, and some tests install packages.
    runs_programs = not os.statvfs(MEMORY_DISK).f_flag & os.ST_NOEXEC
    if runs_programs and shutil.disk_usage(MEMORY_DISK).free > 4 * 2**30:
        os.environ["TMPDIR"] = tempfile.tempdir = MEMORY_DISK


def pytest_collection_finish():
    gc.freeze()  # or each full garbage collection walks all of torch and every test


@pytest.fixture(scope="session")
def server():
    """One real server for all the tests that leave it running. Name studies with `name`."""
    with start_server("--http", "127.0.0.1:0") as server:
        yield server


@pytest.fixture
def client(server):
    with choicebo.connect(server.address) as client:
        yield client


@pytest.fixture
def name():
    """A study name that no other test uses."""
    return f"study-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def web_proxy(server, monkeypatch):
    """Named by https_proxy. It counts connections and turns them away."""
    with Proxy(server.address) as proxy:
        proxy.cut()
        for variable in "grpc_proxy", "no_grpc_proxy", "no_proxy":
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("https_proxy", f"http://{proxy.address}")
        yield proxy


@pytest.fixture
def background():
    """Starts a call on another thread, and returns its future."""
    threads = ThreadPoolExecutor(8)
    yield threads.submit
    threads.shutdown(wait=False)
