import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from choicebo_server.cli import MODULES, main
from choicebo_server.cli.failures import Exit
from tests.support.certificates import Authority
from tests.support.server import start_server
from tests.support.terminal import STUDY, next_command, write

MANUAL = Path(__file__).parents[3] / "docs" / "cli.md"


def test_the_help_lists_every_command_and_imports_none_of_them():
    command = [sys.executable, "-X", "importtime", "-m", "choicebo_server", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert re.findall(r"^  (\w+)  ", result.stdout, re.MULTILINE) == list(MODULES)
    imported = re.findall(r"\| +(choicebo\S*)$", result.stderr, re.MULTILINE)
    assert set(imported) == {"choicebo_server", "choicebo_server.cli"}


@pytest.mark.parametrize("command", MODULES)
def test_a_commands_help_has_every_option_and_none_of_the_apis_words(terminal, command):
    shown = terminal.out(f"{command} --help")
    options = [each for each in main.get_command(None, command).params if each.opts[0][0] == "-"]
    assert all(flag in shown for option in options for flag in option.opts)
    assert not re.search(r"(?<![-\w])(parameter|objective|candidate(?!s( \[|\.csv)))", shown)


def test_the_next_command_names_the_same_place_and_no_token(terminal, server, name):
    write("study.toml", STUDY)
    created = terminal.out(f"create --study {name} --server {server.address} --token hunter2")
    assert next_command(created) == f"ask {name} --server {server.address}"
    created = terminal.out("create --store 'sqlite:///line 2.db'")
    assert next_command(terminal.out(next_command(created))).startswith("judge moulding --store")


def test_the_version_is_printed(terminal):
    assert re.fullmatch(r"choicebo \d+\.\d+\S*\n", terminal.out("--version"))


def test_the_manual_has_every_exit_code():
    assert [code for code in Exit if f"| {code.value} |" not in MANUAL.read_text()] == []


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("stauts moulding", Exit.USAGE, "did you mean status?"),
        ("status", Exit.USAGE, "Missing argument 'STUDY'"),
        ("ask moulding --count many", Exit.USAGE, "--count"),
        ("ask moulding --count 101", Exit.USAGE, "0<=x<=100"),
        ("status moulding --server a:1 --store b", Exit.USAGE, "not both"),
        ("status nothing", Exit.NOT_FOUND, "'choicebo studies'"),
        ("status a/b", Exit.INVALID, "letters, digits"),
        ("create nothing.toml", Exit.NOT_FOUND, "'choicebo init'"),
        ("create", Exit.CONFLICT, "'choicebo update'"),
        ("status moulding --store sqlite:///study.toml", Exit.INVALID, "study.toml"),
        ("add moulding melt_temp=230 cooling=5 resin=abs --note \udcff", Exit.INVALID, "utf-8"),
    ],
)
def test_a_mistake_gets_one_line_and_its_exit_code(moulding, line, code, words):
    [error] = moulding.errors(line, code)
    assert error.startswith("Error: ")
    assert words in error


def test_a_command_in_the_wrong_folder_leaves_no_store_there(terminal):
    assert "there are no studies at" in terminal.errors("status moulding", Exit.NOT_FOUND)[0]
    assert list(Path().iterdir()) == []


def test_options_are_variables_too_and_a_typed_one_wins(moulding, server, name):
    moulding.run(f"create --study {name}", CHOICEBO_SERVER=server.address)
    moulding.run(f"ask {name}", CHOICEBO_SERVER=server.address, CHOICEBO_COUNT="4")
    assert len(moulding.parts(f"{name} --server {server.address}")) == 4
    local = moulding.json("studies --store sqlite:///choicebo.db", CHOICEBO_SERVER=server.address)
    assert [study["name"] for study in local["studies"]] == ["moulding"]


def test_a_server_that_is_down_says_try_again(terminal):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        [error] = terminal.errors(f"studies --server {address}", Exit.TRY_AGAIN)
    assert f"cannot reach a server at {address}" in error


def test_a_server_on_the_local_file_takes_a_token_over_mutual_tls(moulding, tmp_path):
    authority = Authority(tmp_path)
    cert, key = authority.issue("localhost")
    token = moulding.out("token line --role controller --tokens tokens").strip()
    judges = moulding.out("token ann --role judge --tokens tokens").strip()
    moulding.create(STUDY + 'aim = "one"', "--study one")
    with start_server(
        *("--store", f"sqlite:///{tmp_path}/choicebo.db", "--tokens", f"{tmp_path}/tokens"),
        *("--tls-cert", str(cert), "--tls-key", str(key), "--tls-client-ca", str(authority.ca)),
    ) as server:
        there = f"moulding --server localhost:{server.address.rpartition(':')[2]}"
        there += f" --ca-cert {authority.ca} --client-cert {cert} --client-key {key}"
        assert "moulding: 0 parts" in moulding.out(f"status {there}", CHOICEBO_TOKEN=token)
        moulding.errors(f"status {there}", Exit.NOT_ALLOWED)
        today = f"add {there} --token {token} --reference melt_temp=220 cooling=10 resin=abs"
        assert "admin" in moulding.errors(today, Exit.NOT_ALLOWED)[-1]
        # A judge's token gets no advice, which is no failure of the sitting.
        sitting = f"judge {there.replace('moulding', 'one', 1)} --token {judges}"
        assert next_command(moulding.out(sitting)) == ""
    assert moulding.parts() == []
