"""Where a command finds its studies: at a server, or straight in a store."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import choicebo

DEFAULT_STORE = "sqlite:///choicebo.db"


def connected(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that say where the studies are, and passes `client` in their place."""

    @wraps(command)
    def run(*, server: str | None, store: str, token: str | None, **arguments: Any) -> None:
        from choicebo_server.local import open_local

        with choicebo.connect(server, token=token) if server else open_local(store) as client:
            command(client=client, **arguments)

    run = click.option("--token", help="The server's bearer token.")(run)
    run = click.option("--store", default=DEFAULT_STORE)(run)
    return click.option("--server", metavar="HOST:PORT")(run)
