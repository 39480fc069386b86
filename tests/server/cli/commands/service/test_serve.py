import dataclasses
import os
import signal
import socket

import pytest
from click.testing import CliRunner

from choicebo_server.cli import main
from choicebo_server.cli.commands.service.serve import serve
from choicebo_server.config import Config
from tests.support.server import refused_start, start_server


def test_every_setting_is_an_option_and_a_variable():
    variables = {option.name: option.envvar for option in serve.params}
    for field in dataclasses.fields(Config):
        assert variables[field.name] == f"CHOICEBO_{field.name.upper()}"


def test_the_help_does_not_show_the_store_in_use():
    environment = {"CHOICEBO_STORE": "redis://:hunter2@127.0.0.1"}
    output = CliRunner().invoke(main, ["serve", "--help"], env=environment).output
    assert "CHOICEBO_STORE" in output
    assert "hunter2" not in output


def test_a_port_in_use_is_refused_even_if_it_invites_sharing():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"{address}: Address already in use" in refused_start("--listen", address)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--workers", "0"], "--workers must be"),
        (["--tokens", __file__], "test_serve.py: "),
        (["--store", "redis://:hunter2@127.0.0.1:port"], "store: "),
    ],
)
def test_a_bad_setting_gets_one_line_without_secrets(arguments, complaint):
    [line] = refused_start(*arguments).splitlines()
    assert complaint in line
    assert "hunter2" not in line


def test_a_stop_signal_that_another_thread_receives_stops_the_server():
    """Any thread may be the first to run when a suspended server resumes."""
    with start_server() as server:
        pid = server.process.pid
        thread = min(set(map(int, os.listdir(f"/proc/{pid}/task"))) - {pid})
        os.kill(thread, signal.SIGTERM)  # Linux prefers the thread that is named
        assert server.process.wait(30) == 0
