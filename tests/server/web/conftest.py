from contextlib import ExitStack

import httpx
import pytest

from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import issue
from tests.support.browser import new_page, start_chromium
from tests.support.server import PATIENCE, start_server


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.http_url, timeout=PATIENCE, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """A server that needs tokens. `tokens` has one for each role, and one for other studies."""
    file = tmp_path_factory.mktemp("tokens") / "tokens.toml"
    tokens = {role.value: issue(file, f"{role.value}-a", role) for role in Role}
    tokens["limited"] = issue(file, "limited", Role.ADMIN, ["elsewhere-*"])
    arguments = ("--http", "127.0.0.1:0", "--tokens", file, "--allowed-hosts", "*.plant.example")
    with start_server(*arguments) as server:
        server.tokens = tokens
        yield server


@pytest.fixture
def stranger(guarded):
    """A caller of the guarded server that has no token yet."""
    with httpx.Client(base_url=guarded.http_url, timeout=PATIENCE, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as browser:
        yield browser


@pytest.fixture
def visit(chromium, server):
    """Opens an address, or a path on the shared server, as a new user."""
    with ExitStack() as stack:

        def open_page(address, screen="desktop", **options):
            page = stack.enter_context(new_page(chromium, screen, **options))
            page.goto(server.http_url + address if address.startswith("/") else address)
            return page

        yield open_page
