"""The ASGI application behind `choicebo serve --http`."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.types import ASGIApp

from choicebo_server.compute.sheet_worker import SheetWorker
from choicebo_server.gateway import Gateway
from choicebo_server.transports.http.caller import Lanes
from choicebo_server.transports.http.connect import connect_route
from choicebo_server.transports.http.guard import Guard
from choicebo_server.web import pages
from choicebo_server.web.assets import Assets
from choicebo_server.web.dashboard import pages as dashboard_pages
from choicebo_server.web.definition import pages as definition_pages
from choicebo_server.web.definition.sheets import sheet_routes
from choicebo_server.web.judge import pages as judge_pages
from choicebo_server.web.judge.writes import write_routes
from choicebo_server.web.sign_in import sign_in_routes
from choicebo_server.web.visit import page_routes, problem_page

PAGES = pages.PAGES | definition_pages.PAGES | judge_pages.PAGES | dashboard_pages.PAGES


def create_app(
    gateway: Gateway, *, allowed_hosts: Sequence[str] = (), sheets: SheetWorker | None = None
) -> ASGIApp:
    """`allowed_hosts` are names, or patterns such as `*.plant.example`, beside loopback's."""
    lanes = Lanes()
    routes = [
        connect_route(gateway, lanes),
        *page_routes(PAGES, gateway, lanes),
        *write_routes(gateway, lanes),
        *sheet_routes(gateway, sheets or SheetWorker()),
        *sign_in_routes(gateway),
        Mount("/static", GZipMiddleware(Assets(), compresslevel=1)),
    ]
    app = Starlette(routes=routes, exception_handlers={404: _no_page, ClientDisconnect: _gone})
    return Guard(app, allowed_hosts)


async def _no_page(request: Request, error: Exception) -> Response:
    return problem_page(404, "there is no page at this address")


async def _gone(request: Request, error: Exception) -> Response:
    return Response(status_code=499)
