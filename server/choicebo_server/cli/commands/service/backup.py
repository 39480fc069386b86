"""`choicebo backup` and `choicebo restore`: one copy, in either direction."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import click

from choicebo_server.cli.command import command, json_option
from choicebo_server.cli.failures import EXITS, Exit, Failure
from choicebo_server.cli.output import say, show_json, show_table, warn
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log import study_names
from choicebo_server.log.backup import Copy, copy_study
from choicebo_server.stores import DEFAULT_STORE, Store, open_store, sqlite_path
from choicebo_server.stores.sqlite import SqliteStore


def _options(command: Callable[..., None]) -> Callable[..., None]:
    store = click.option(
        "--store",
        metavar="URL",
        default=DEFAULT_STORE,
        show_default=True,
        help="The store that the server uses.",
    )
    return store(click.argument("studies", metavar="[STUDY]...", nargs=-1)(json_option(command)))


@command
@click.argument("archive", metavar="FILE_OR_URL")
@_options
def backup(archive: str, store: str, studies: Sequence[str], as_json: bool) -> None:
    """Copy studies, with their photos, to a file or another store.

    Servers can go on working. Each study is copied whole and read back. An earlier backup in the
    same place is brought up to date. Without STUDY, all are copied.
    """
    _require_file(sqlite_path(store))
    with closing(open_store(store)) as source, closing(_open_archive(archive)) as target:
        _copy(source, target, studies, as_json)


@command
@click.argument("archive", metavar="FILE_OR_URL")
@_options
def restore(archive: str, store: str, studies: Sequence[str], as_json: bool) -> None:
    """Copy studies back from a file or another store.

    Servers can go on working. Each study appears whole, and is read back. One that the store
    holds with a later or a different history is never overwritten. Without STUDY, all are copied.
    """
    _require_file(_archive_path(archive))
    with closing(_open_archive(archive)) as source, closing(open_store(store)) as target:
        _copy(source, target, studies, as_json)


def _archive_path(archive: str) -> Path | None:
    return sqlite_path(archive) if "://" in archive else Path(archive)


def _open_archive(archive: str) -> Store:
    if (path := _archive_path(archive)) is not None:
        return SqliteStore(path, archive=True)
    # The passwords in the environment are those of --store, and must not be sent elsewhere.
    return open_store(archive, environ={})


def _require_file(path: Path | None) -> None:
    """Opening a missing or empty file would create a new store, and so copy nothing."""
    if path is not None and not path.stat().st_size:
        raise Failure(Exit.INVALID, f"{path} is empty")


def _copy(source: Store, target: Store, names: Sequence[str], as_json: bool) -> None:
    if str(source) == str(target):
        raise Failure(Exit.USAGE, f"the source and the target are the same {source}")
    held = study_names(source)
    if unknown := [name for name in names if name not in held]:
        raise Failure(Exit.NOT_FOUND, *(f"{source} has no study {name!r}" for name in unknown))
    for warning in target.warnings():
        warn(warning)

    copies: dict[str, Copy] = {}
    refusals: dict[str, Refusal] = {}
    for name in dict.fromkeys(names or held):
        try:
            copies[name] = copy_study(name, source, target)
        except Refusal as refusal:
            if refusal.reason is Reason.STUDY_NOT_FOUND and not names:
                continue  # deleted since it was listed
            refusals[name] = refusal
            if refusal.reason is Reason.STORE_UNAVAILABLE:
                break

    if as_json:
        done = {name: {**vars(c), "outcome": c.outcome.value} for name, c in copies.items()}
        show_json({"studies": done, "failed": {n: r.reason.name for n, r in refusals.items()}})
    elif copies:
        show_table(
            ["study", "outcome", "events", "photos"],
            ([n, c.outcome.value, str(c.events), str(c.photos)] for n, c in copies.items()),
        )
    elif not refusals:
        say(f"{source} holds no studies.")
    if refusals:
        *_, last = refusals.values()
        lines = (f"{name}: {refusal.message}" for name, refusal in refusals.items())
        raise Failure(EXITS.get(last.reason.code, Exit.FAULT), *lines)
