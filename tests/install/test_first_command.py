"""scripts/install.py, with the real pip and small indexes on loopback."""

import os
import socket
import sys
import threading
import venv
import zipfile
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from types import SimpleNamespace

import pytest

from scripts import install

pytestmark = pytest.mark.slow

CPU = {"torch": ("9.0+cpu", "sympy")}
DEFAULT = {"torch": ("9.0", "cuda"), "cuda": ("1",), "sympy": ("1",)}


def write_wheel(folder, name, version, *needs):
    folder.mkdir(parents=True, exist_ok=True)
    fields = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{info}/METADATA", "\n".join(["Metadata-Version: 2.1", *fields]))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Linux with an empty environment. `events` has what was said and fetched, in order."""
    events = []

    class Index(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            events.append(self.path)

    def offer(index, packages):
        for name, details in packages.items():
            write_wheel(tmp_path / index / name, name, *details)

    def run():
        install.main(["--venv", str(tmp_path / "venv"), "--only-torch"])
        found = metadata.distributions(path=[str(site)])
        return {each.name: each.version for each in found if each.name != "pip"}

    venv.create(tmp_path / "venv", symlinks=True)
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    pip = metadata.distribution("pip")  # linked, because installing it takes seconds
    for folder in ("pip", f"pip-{pip.version}.dist-info"):
        (site / folder).symlink_to(pip.locate_file(folder))
    (tmp_path / "constraints.txt").write_text("# a remark\ntorch==9.0\n")
    monkeypatch.setattr(install, "CONSTRAINTS", tmp_path / "constraints.txt")
    monkeypatch.setattr(install, "say", events.append)
    monkeypatch.setattr(install, "sys", SimpleNamespace(**vars(sys) | {"platform": "linux"}))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    with ExitStack() as stack:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Index, directory=tmp_path))
        stack.enter_context(server)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(install, "CPU_INDEX", f"{url}/pytorch")
        variables = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{url}/usual",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "TORCH_INDEX": "",
            "no_proxy": "*",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        offer("usual", DEFAULT)
        yield SimpleNamespace(offer=offer, run=run, events=events)


def fetched(machine, index):
    return [path for path in machine.events if path.startswith(f"/{index}/")]


def test_a_cpu_build_among_pips_own_sources_comes_first(machine):
    machine.offer("usual", CPU)
    assert machine.run() == {"torch": "9.0+cpu", "sympy": "1"}
    assert not fetched(machine, "pytorch")


def test_pytorchs_index_gives_the_cpu_build_and_nothing_else(machine):
    machine.offer("pytorch", CPU | {"sympy": ("2",)})
    assert machine.run() == {"torch": "9.0+cpu", "sympy": "1"}
    wheels = [path for path in fetched(machine, "usual") if path.endswith(".whl")]
    assert wheels == ["/usual/sympy/sympy-1-py3-none-any.whl"]
    assert install.NO_CPU_BUILD not in machine.events


def test_cuda_is_announced_before_it_is_fetched_and_only_once(machine, monkeypatch):
    monkeypatch.setattr(install, "SILENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("TORCH_INDEX", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert machine.run() == {"torch": "9.0", "cuda": "1"}
        before = machine.events[: machine.events.index(install.NO_CPU_BUILD)]
        assert not [event for event in before if event.endswith(".whl")]
        assert not fetched(machine, "pytorch")
        machine.events.clear()
        machine.run()
        assert machine.events == []


def test_other_systems_take_the_default_build(machine):
    install.sys.platform = "darwin"
    machine.offer("usual", {"torch": ("9.0",)})
    assert machine.run() == {"torch": "9.0"}
    assert not fetched(machine, "pytorch")
    assert install.NO_CPU_BUILD not in machine.events


def test_a_python_that_cannot_do_it_says_why_and_makes_nothing(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(install, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match=rf"apt install python3\.{sys.version_info.minor}-venv"):
        install.environment(tmp_path / "new")
    install.sys.version_info = (3, 10, 12)
    with pytest.raises(SystemExit, match=r"3\.11.*3\.10"):
        install.environment(tmp_path / "new")
    assert not (tmp_path / "new").exists()
