"""`choicebo bridge`."""

import logging
import os
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import click

import choicebo
from choicebo_server.cli.command import command
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.output import say


@command
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default="bridge.toml")
@click.option("--check", is_flag=True, help="Check every node and stop. The PLC is only read.")
@connected
def bridge(client: choicebo.Client, file: Path, check: bool) -> None:
    """Run a PLC's trials and production over OPC UA.

    FILE maps the study to the PLC's nodes, and is bridge.toml by default. The password of the
    PLC's user goes in CHOICEBO_PLC_PASSWORD. It is safe to stop the bridge at any moment.

    The name of each node's variable is recorded beside FILE, and the bridge stops if a download
    gives the node's id to another.
    """
    if not find_spec("asyncua"):
        advice = "run pip install '.[bridge]' in the repository's root"
        raise Failure(Exit.USAGE, f"the bridge needs an extra: {advice}")
    from choicebo_server.bridge.loop import Bridge
    from choicebo_server.bridge.mapping import TagMap
    from choicebo_server.bridge.plc import Disconnected

    # asyncua logs a traceback for each failure that it also raises.
    logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)
    tags = TagMap(file)
    joined = Bridge(client.study(tags.study), tags, os.environ.get("CHOICEBO_PLC_PASSWORD"), _log)
    try:
        joined.check()
    except Disconnected as error:
        raise Failure(Exit.TRY_AGAIN, str(error)) from error
    say(f"All {len(tags.tags)} nodes at {tags.endpoint.url} suit the study {tags.study}.")
    if not check:
        joined.run()


def _log(line: str) -> None:
    say(f"{datetime.now():%Y-%m-%d %H:%M:%S} {line}")
