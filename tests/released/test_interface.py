"""Programs and scripts written against a release keep working."""

import subprocess
import sys
from pkgutil import resolve_name

import click
import pytest

from choicebo_server.cli import main
from tests.released.interface import breaks, commands, describe
from tests.released.releases import RELEASES, recorded

# Each break was made on purpose, and has its upgrade step in the changelog.
BROKEN_COMMANDS = [
    "choicebo report lost -o VALUE",
    "choicebo report lost --output VALUE",
    "choicebo report lost $CHOICEBO_OUTPUT",
    "choicebo report requires argument 2",
]

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def described(name):
    try:
        return describe(resolve_name(name))
    except (ImportError, AttributeError):
        return None


def all_breaks(released, present):
    return [
        f"{name} {fault}" for name, was in released.items() for fault in breaks(was, present(name))
    ]


@every_release
def test_the_released_python_names_and_signatures_hold(release):
    assert all_breaks(recorded(release, "python"), described) == []


@every_release
def test_the_released_commands_and_flags_hold(release):
    assert all_breaks(recorded(release, "commands"), commands(main).get) == BROKEN_COMMANDS


def test_the_engines_exports_come_without_torch():
    script = "from choicebo_engine import *; import sys; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_the_server_package_runs_as_the_command():
    command = [sys.executable, "-m", "choicebo_server", "serve", "--help"]
    assert "--store" in subprocess.check_output(command, text=True)


@pytest.mark.parametrize(
    ("later", "faults"),
    [
        (lambda a, b=0, new=0, *, c=0, newer=0: None, []),
        (lambda a=0, b=0, c=0: None, []),
        (lambda a, b=0: None, ["lost c="]),
        (lambda a, b, *, c=0: None, ["requires b"]),
        (lambda a, b=0, *, c=0, new: None, ["requires new"]),
        (lambda a, new=0, b=0, *, c=0: None, ["no longer starts with a, b"]),
        (lambda a, *, b=0, c=0: None, ["no longer starts with a, b"]),
    ],
)
def test_a_signature_may_only_grow(later, faults):
    assert breaks(describe(lambda a, b=0, *, c=0: None), describe(later)) == faults


@pytest.mark.parametrize(
    ("later", "faults"),
    [
        ([click.Option(["--count", "-n"]), click.Option(["--new"])], []),
        ([click.Option(["--number"])], ["lost --count VALUE"]),
        ([click.Option(["--count"], is_flag=True)], ["lost --count VALUE"]),
        ([click.Option(["--count"]), click.Argument(["new"])], ["requires argument 1"]),
    ],
)
def test_a_command_may_only_grow(later, faults):
    def having(parameters):
        return commands(click.Command("ask", params=parameters))["choicebo"]

    assert breaks(having([click.Option(["--count"])]), having(later)) == faults
