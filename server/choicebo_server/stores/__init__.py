"""Where studies are kept: in a SQLite file, or in Redis."""

import os
from collections.abc import Mapping
from pathlib import Path

from choicebo_server.errors import Reason, Refusal
from choicebo_server.stores.base import Store
from choicebo_server.stores.sqlite import SqliteStore

__all__ = ["DEFAULT_STORE", "Store", "open_store", "sqlite_path"]

DEFAULT_STORE = "sqlite:///choicebo.db"


def open_store(url: str, *, environ: Mapping[str, str] = os.environ) -> Store:
    """The store that `url` names. Passwords that it leaves out are looked for in `environ`.

    Redis is not contacted until it is first needed, so it may be down.
    """
    if (path := sqlite_path(url)) is not None:
        return SqliteStore(path)

    # Commands on a local file start sooner without the Redis client.
    from choicebo_server.stores.redis.store import RedisStore
    from choicebo_server.stores.redis.url import parse_url

    return RedisStore(parse_url(url, environ))


def sqlite_path(url: str) -> Path | None:
    """The file that `url` names, or None if it is no SQLite URL."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() != "sqlite":
        return None
    if not rest.startswith("/") or rest in ("/", "/:memory:") or "?" in rest:
        raise Refusal(
            Reason.INVALID_FIELD,
            "a SQLite URL names a file and takes no options: "
            "sqlite:///relative.db or sqlite:////absolute/path.db",
            "store",
        )
    return Path(os.path.expanduser(rest[1:]))
