import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "client/python"


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def test_the_dependency_floors_are_the_generators_versions():
    stubs = PACKAGE / "choicebo/v1"
    grpcio = re.search(r"VERSION = '(\d+\.\d+)", (stubs / "service_pb2_grpc.py").read_text())[1]
    protobuf = re.search(r"Python Version: (\S+)", (stubs / "service_pb2.py").read_text())[1]
    floors = [need.partition(",")[0] for need in project(PACKAGE)["dependencies"]]
    assert floors == [f"grpcio>={grpcio}", f"protobuf>={protobuf}"]


def test_the_client_alone_agrees_with_the_whole_package():
    alone, whole = project(PACKAGE), project(ROOT)
    assert alone["version"] == whole["version"]
    assert set(alone["dependencies"]) <= set(whole["dependencies"])


@pytest.mark.slow
def test_the_client_installs_and_works_without_torch_or_the_server(tmp_path, server, name):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(sys.executable, "-m", "venv", "--without-pip", "alone")
    python = tmp_path / "alone/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", PACKAGE)
    script = f"""
import importlib.util, choicebo
study = choicebo.connect({server.address!r}).create_study({name!r}, [choicebo.Int("n", 1, 9)])
print(len(study.ask().candidates))
for other in "torch", "numpy", "choicebo_server", "choicebo_engine":
    print(importlib.util.find_spec(other))
"""
    assert run(python, "-I", "-c", script).split() == ["3", "None", "None", "None", "None"]
    assert list(tmp_path.glob("alone/lib/*/site-packages/choicebo/py.typed"))
