import pytest

from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import issue
from choicebo_server.stores import open_store
from tests.support.replica import Replica
from tests.support.server import ALL_PORTS, plain_http, start_server


@pytest.fixture
def replica(tmp_path):
    """A service on a new SQLite store."""
    store = open_store(f"sqlite:///{tmp_path}/studies.db")
    yield Replica(store)
    store.close()


@pytest.fixture
def twin(replica):
    """Another replica on the same store."""
    return Replica(replica.store)


@pytest.fixture
def http(server):
    with plain_http(server.http_url) as client:
        yield client


@pytest.fixture(scope="session")
def observed():
    """A server with metrics, probes and a short queue, whose worker tests may suspend or kill."""
    with start_server(*ALL_PORTS, "--queue", 3, env={"OMP_NUM_THREADS": "8"}) as server:
        yield server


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
    with plain_http(guarded.http_url) as client:
        yield client
