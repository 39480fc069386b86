"""The ASGI application behind `choicebo serve --http`."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.types import ASGIApp

from choicebo_server.gateway import Gateway
from choicebo_server.web.caller import Lanes
from choicebo_server.web.connect import connect_route
from choicebo_server.web.guard import Guard


def create_app(gateway: Gateway, *, allowed_hosts: Sequence[str] = ()) -> ASGIApp:
    """`allowed_hosts` are names, or patterns such as `*.plant.example`, beside loopback's."""
    lanes = Lanes()
    return Guard(Starlette(routes=[connect_route(gateway, lanes)]), allowed_hosts)
