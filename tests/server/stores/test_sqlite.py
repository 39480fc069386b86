import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from itertools import pairwise

import pytest

from choicebo_server.errors import Reason, Refusal
from choicebo_server.stores import open_store, sqlite

WRITER = """
import sys
from choicebo_server.stores import open_store

sys.stdin.read()
store = open_store(sys.argv[1])
for number in range(20):
    event, log = f"{sys.argv[2]}/{number:02}".encode(), []
    while not store.append("a", event, length=len(log), after=log[-1] if log else None):
        log += store.read("a", len(log))
"""

KILLED_COPY = """
import os, sys
from choicebo_server.stores import open_store

def blobs():
    yield "photo", b"x"
    os._exit(9)

open_store(sys.argv[1]).install("a", [b"one"], blobs(), length=0, after=None)
"""

# Root may write to any file, so this gives up its rights once it has imported all that it needs.
READ_ONLY = """
import os, tempfile
from pathlib import Path
from choicebo_server.errors import Refusal
from choicebo_server.stores import open_store

if os.getuid() == 0:
    os.setuid(65534)
with tempfile.TemporaryDirectory() as folder:
    open_store(f"sqlite:///{folder}/a.db").close()
    Path(folder, "a.db").chmod(0o444)
    store = open_store(f"sqlite:///{folder}/a.db")
    for restored in "a.db", "a.db-*", "a.db":
        try:
            print(store.append("a", b"one", length=0, after=None))
        except Refusal as refusal:
            print(refusal.message.replace(f"{folder}/", "").partition("write to ")[2])
        for file in Path(folder).glob(restored):
            file.chmod(0o644)
"""

# As the first release wrote it. Never edit this: files like it are in use.
VERSION_1 = """
PRAGMA application_id = 1667785327;
PRAGMA user_version = 1;
CREATE TABLE studies (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE,
    created INTEGER NOT NULL DEFAULT (strftime('%s', 'now')));
CREATE TABLE events (study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    position INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (study, position));
CREATE TABLE blobs (study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    name TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (study, name));
INSERT INTO studies (name) VALUES ('a');
INSERT INTO events VALUES (1, 0, x'31');
INSERT INTO blobs VALUES (1, 'photo', x'32');
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my studies.db"


@pytest.fixture
def url(path):
    return f"sqlite:///{path}"


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def test_processes_that_start_together_share_one_new_file(url):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, url, name], stdin=subprocess.PIPE)
        for name in "abc"
    ]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    expected = [f"{name}/{number:02}".encode() for name in "abc" for number in range(20)]
    assert sorted(open_store(url).read("a")) == expected


def test_three_slashes_name_a_file_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert str(open_store("sqlite:///here.db")) == f"SQLite file {tmp_path}/here.db"
    assert (tmp_path / "here.db").exists()


def test_a_locked_file_is_unavailable_to_writers_until_it_is_free(url, path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.05)
    store = open_store(url)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert store.read("a") == []
        with pytest.raises(Refusal, match="locked") as refused:
            store.append("a", b"one", length=0, after=None)
    assert refused.value.reason is Reason.STORE_UNAVAILABLE
    assert store.append("a", b"one", length=0, after=None)


def test_a_killed_install_shows_nothing_and_is_cleared_away_later(url, path):
    assert subprocess.run([sys.executable, "-c", KILLED_COPY, url]).returncode == 9
    store = open_store(url)
    assert (store.studies(), store.read("a"), store.blob_names("a")) == ([], [], [])
    sql(path, "UPDATE studies SET created = created - 2 * 86400")
    assert store.install("a", [b"one"], [], length=0, after=None)
    assert sql(path, "SELECT count(*) FROM blobs") == [(0,)]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(Refusal, match=r"absent/a\.db: its folder does not exist"):
        open_store(f"sqlite:///{tmp_path}/absent/a.db")


def test_a_file_of_another_kind_is_refused_and_left_alone(url, path):
    path.write_text("part,temperature\n" * 20)
    with pytest.raises(Refusal, match="not a database"):
        open_store(url)
    assert path.read_text() == "part,temperature\n" * 20


def test_another_programs_database_is_refused_and_left_alone(url, path):
    sql(path, "CREATE TABLE studies (name)")
    before = path.read_bytes()
    with pytest.raises(Refusal, match="another program"):
        open_store(url)
    assert path.read_bytes() == before


def test_a_file_from_a_newer_release_is_refused(url, path):
    open_store(url).close()
    sql(path, "PRAGMA user_version = 2")
    with pytest.raises(Refusal) as refused:
        open_store(url)
    assert refused.value.reason is Reason.NEWER_FORMAT


def test_a_file_of_the_first_version_stays_usable(url, path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(VERSION_1)
    store = open_store(url)
    assert store.append("a", b"3", length=1, after=b"1")
    assert (store.read("a"), store.blob("a", "photo")) == ([b"1", b"3"], b"2")


def test_read_only_files_are_named_and_writes_go_on_once_they_are_restored():
    done = subprocess.run([sys.executable, "-c", READ_ONLY], capture_output=True, text=True)
    first, second, third = done.stdout.splitlines()
    assert first.startswith("a.db, ")
    assert "a.db-shm" in second
    assert "a.db," not in second
    assert third == "True"


def test_no_process_can_write_during_a_checkpoint_and_the_wal_stays_small(url, path, monkeypatch):
    connect, locked = sqlite3.connect, []

    class Watched(sqlite3.Connection):
        def execute(self, statement, *values):
            if "wal_checkpoint" in statement:
                assert super().execute("PRAGMA wal_autocheckpoint").fetchall() == [(0,)]
                with closing(connect(path, 0)) as other, pytest.raises(sqlite3.Error) as refused:
                    other.execute("BEGIN IMMEDIATE")
                locked.append(refused.value.sqlite_errorname)
            return super().execute(statement, *values)

    monkeypatch.setattr(sqlite3, "connect", partial(connect, factory=Watched))
    monkeypatch.setattr(sqlite, "WAL_BYTES", 200_000)
    store, events = open_store(url), [bytes([number]) * 20_000 for number in range(40)]
    for length, (after, event) in enumerate(pairwise([None, *events])):
        assert store.append("a", event, length=length, after=after)
        assert path.with_name(f"{path.name}-wal").stat().st_size < 300_000
    assert set(locked) == {"SQLITE_BUSY"}
    assert len(locked) < 10
    assert store.read("a") == events


@pytest.mark.parametrize(("archive", "files"), [(False, 3), (True, 1)])
def test_only_its_owner_can_read_a_new_store_or_backup(tmp_path, request, archive, files):
    request.addfinalizer(partial(os.umask, os.umask(0)))
    with closing(sqlite.SqliteStore(tmp_path / "new.db", archive=archive)) as store:
        store.append("a", b"one", length=0, after=None)
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * files


def test_a_store_that_was_shared_stays_so(tmp_path):
    path = tmp_path / "shared.db"
    sqlite.SqliteStore(path).close()
    path.chmod(0o660)
    with closing(sqlite.SqliteStore(path)):
        assert {each.stat().st_mode & 0o777 for each in tmp_path.iterdir()} == {0o660}
