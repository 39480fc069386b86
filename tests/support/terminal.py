"""The `choicebo` command in this process, in an empty folder."""

import json
import os
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from choicebo_server.cli import main

STUDY = """
name = "moulding"

[parameters.melt_temp]
low = 200
high = 260
step = 0.5
unit = "°C"

[parameters.cooling]
type = "int"
low = 4
high = 30

[parameters.resin]
values = ["abs", "pla"]

[[constraints]]
coefficients = { melt_temp = 1, cooling = 2 }
at_most = 290

[objectives.cycle_time]
goal = "minimize"
unit = "s"

[options]
seed = 7
initial_candidates = 20
"""


class Terminal:
    def run(self, line, *, exits=0, typed=None, **env):
        result = CliRunner().invoke(
            main, shlex.split(line), input=typed, env=env, catch_exceptions=False
        )
        assert result.exit_code == exits, result.output
        return result

    def out(self, line, **options):
        return self.run(line, **options).stdout

    def json(self, line, **options):
        return json.loads(self.out(f"{line} --json", **options))

    def errors(self, line, exits):
        result = self.run(line, exits=exits)
        assert result.stdout == ""
        return result.stderr.splitlines()

    def create(self, text=STUDY, options=""):
        write("study.toml", text)
        self.run(f"create {options}")

    def parts(self, study="moulding"):
        return self.json(f"candidates {study}")["candidates"]

    def choices(self, study="moulding"):
        return self.json(f"choices {study}")["choices"]


def next_command(output):
    """The command that the last line names, as it would be typed after "choicebo"."""
    return output.splitlines()[-1].partition(": choicebo ")[2]


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("CHOICEBO_")]:
        monkeypatch.delenv(name)
    return Terminal()


@pytest.fixture
def moulding(terminal):
    terminal.create()
    return terminal
