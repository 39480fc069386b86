import pytest

from choicebo_server.access import reloading


@pytest.fixture(autouse=True)
def _reload_at_once(monkeypatch):
    monkeypatch.setattr(reloading, "RECHECK_SECONDS", 0)
