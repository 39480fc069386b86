import pytest

from choicebo_server.stores import open_store
from tests.support.replica import Replica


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
