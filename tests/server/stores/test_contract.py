"""What every store must do, on every kind of Redis that is supported."""

import random
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from choicebo_server.stores import open_store
from choicebo_server.stores.base import STAGING_EVENTS
from tests.support.redis import start_cluster, start_redis, start_sentinels, tls_files, with_options

SECRET = "s3cret-word"

MANUAL = (Path(__file__).parents[3] / "docs/server.md").read_text()
ACL = re.search(r"^user choicebo on >PASSWORD (.*)$", MANUAL, re.MULTILINE)[1]


def as_user(url):
    return url.replace(f"://:{SECRET}@", "://planner:other%2Fword@")


@pytest.fixture(
    scope="module",
    params=[
        "sqlite",
        "redis",
        *(
            pytest.param(kind, marks=pytest.mark.faults)
            for kind in (
                "redis-tls-acl",
                "sentinel",
                "sentinel-tls-acl",
                "cluster",
                "cluster-tls-acl",
                "valkey",
                "valkey-sentinel",
                "valkey-cluster",
            )
        ),
    ],
)
def base_url(request, tmp_path_factory):
    kind = request.param.split("-")
    if kind == ["sqlite"]:
        yield None
        return
    settings, common, waits = [], {}, {"wait_disk": "true", "timeout": 60}
    rule = ACL
    if "valkey" in kind:
        common["program"] = "valkey-server"
        rule += " +waitaof"
    if "tls" in kind:
        common["tls"] = tls_files(tmp_path_factory.mktemp("tls"))
    if kind != ["redis"]:
        common["password"] = SECRET
        settings.append(f"user planner on >other/word {rule}")
    start = start_redis
    if "sentinel" in kind:
        start, waits["wait_replicas"] = start_sentinels, 1
    if "cluster" in kind:
        start = start_cluster
    with start(*settings, **common) as redis:
        url = as_user(redis.url) if "acl" in kind or "valkey" in kind else redis.url
        yield with_options(url, **waits)


@pytest.fixture
def connect(base_url, tmp_path):
    """Opens one more handle on an empty store of this test's own."""
    url = f"sqlite:///{tmp_path}/studies.db"
    if base_url:
        url = with_options(base_url, prefix=f"choicebo-{uuid.uuid4().hex}")
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(open_store(url)))


@pytest.fixture
def store(connect):
    return connect()


def fill(store, study, *events, blobs=None):
    for length, event in enumerate(events):
        after = events[length - 1] if length else None
        assert store.append(study, event, length=length, after=after, blobs=blobs or {})


def test_a_new_store_answers_and_holds_nothing(store):
    store.ping()
    assert store.studies() == []
    assert store.read("a") == []
    assert store.blob("a", "photo") is None
    assert store.blob_names("a") == []


def test_the_documented_settings_draw_no_warning(store):
    assert store.warnings() == []


def test_a_log_is_read_from_any_position_by_any_handle(connect):
    events = [b"one", b"two", b"three"]
    fill(connect(), "a", *events)
    other = connect()
    for start in range(5):
        assert other.read("a", start) == events[start:]


def test_any_bytes_come_back_unchanged(store):
    events = [bytes(range(256)), b"", b"\r\n$-1\r\n", random.Random(0).randbytes(6 * 2**20), b"1"]
    fill(store, "a", *events[:3])
    assert store.append("a", events[3], length=3, after=events[2], blobs={"b": events[3]})
    assert store.append("a", events[4], length=4, after=events[3], blobs={"empty": b""})
    assert store.read("a") == events
    assert (store.blob("a", "b"), store.blob("a", "empty")) == (events[3], b"")


@pytest.mark.parametrize(
    ("length", "after"), [(0, None), (1, b"one"), (3, b"two"), (2, b"one"), (2, b"other")]
)
def test_no_write_builds_on_a_log_that_is_not_the_present_one(store, length, after):
    fill(store, "a", b"one", b"two", blobs={"kept": b"old"})
    assert not store.append("a", b"new", length=length, after=after, blobs={"kept": b"new"})
    assert not store.install("a", [b"new"], [("kept", b"new")], length=length, after=after)
    assert after is None or not store.delete("a", length=length, after=after)
    assert (store.read("a"), store.blob("a", "kept")) == ([b"one", b"two"], b"old")


def test_an_append_does_not_revive_a_deleted_study(store):
    fill(store, "a", b"one")
    assert store.delete("a", length=1, after=b"one")
    assert not store.append("a", b"two", length=1, after=b"one", blobs={"b": b"x"})
    assert not store.delete("a", length=1, after=b"one")
    assert (store.studies(), store.blob_names("a")) == ([], [])


def test_a_repeated_append_succeeds_and_changes_nothing(store):
    assert store.append("a", b"one", length=0, after=None, blobs={"b": b"first"})
    assert store.append("a", b"two", length=1, after=b"one", blobs={"b": b"second"})
    assert store.append("a", b"one", length=0, after=None, blobs={"b": b"first"})
    assert store.append("a", b"two", length=1, after=b"one")
    assert store.read("a") == [b"one", b"two"]
    assert (store.blob_names("a"), store.blob("a", "b")) == (["b"], b"second")


def test_blobs_are_set_replaced_and_removed_with_an_event(store):
    fill(store, "a", b"one", blobs={"z": b"1", "y": b"2", "x": b"3"})
    changes = {"z": b"4", "y": None, "never": None}
    assert store.append("a", b"two", length=1, after=b"one", blobs=changes)
    assert store.blob_names("a") == ["x", "z"]
    assert [store.blob("a", name) for name in "xyz"] == [b"3", None, b"4"]


def test_confirm_holds_only_for_a_log_that_is_still_there(store):
    assert store.confirm("a", length=0, after=None)
    assert not store.confirm("a", length=1, after=b"one")
    assert store.studies() == []
    fill(store, "a", b"one", b"two")
    assert store.confirm("a", length=1, after=b"one")
    assert store.confirm("a", length=2, after=b"two")
    assert not store.confirm("a", length=2, after=b"other")
    assert not store.confirm("a", length=0, after=None)
    assert (store.read("a"), store.blob_names("a")) == ([b"one", b"two"], [])


def test_a_study_made_again_inherits_nothing(store):
    fill(store, "a", b"one", b"two", blobs={"photo": b"x"})
    fill(store, "b", b"one", blobs={"photo": b"y"})
    assert store.delete("a", length=2, after=b"two")
    fill(store, "a", b"again")
    assert (store.read("a"), store.blob_names("a")) == ([b"again"], [])
    assert store.blob("b", "photo") == b"y"


def test_names_are_only_text(store):
    names = ["a", "A", "a.b", "1", "01", "a}:log", "{a}", "*", "a b", "%41", "é", "'; --", "_x"]
    for name in names:
        fill(store, name, name.encode(), blobs={name: name.encode()})
    assert store.studies() == sorted(names)
    for name in names:
        assert (store.read(name), store.blob_names(name)) == ([name.encode()], [name])


def test_racing_writers_lose_and_double_nothing(connect):
    def write(writer):
        store = handles[writer % 2]
        for number in range(10):
            event, log = f"{writer}/{number}".encode(), []
            while not store.append("a", event, length=len(log), after=log[-1] if log else None):
                log += store.read("a", len(log))

    handles = [connect(), connect()]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    expected = [f"{writer}/{number}".encode() for writer in range(4) for number in range(10)]
    assert sorted(handles[0].read("a")) == expected


def test_an_installed_study_appears_whole_or_not_at_all(connect):
    store, watcher = connect(), connect()
    events = [str(number).encode() for number in range(2 * STAGING_EVENTS + 1)]

    def blobs():
        for name in "xy":
            yield name, name.encode()
            assert "a" not in watcher.studies()
            assert (watcher.read("a"), watcher.blob_names("a")) == ([], [])
            fill(watcher, f"beside-{name}", b"one")

    assert store.install("a", events, blobs(), length=0, after=None)
    assert (watcher.read("a"), watcher.blob_names("a")) == (events, ["x", "y"])
    assert watcher.append("a", b"next", length=len(events), after=events[-1])


def test_an_install_replaces_the_log_and_every_blob(store):
    fill(store, "a", b"one", blobs={"old": b"x"})
    assert store.install("a", [b"one", b"two"], [], length=1, after=b"one")
    assert (store.read("a"), store.blob_names("a")) == ([b"one", b"two"], [])


def test_an_install_gives_way_to_a_write_that_came_meanwhile(store):
    def blobs():
        fill(store, "a", b"live")
        yield "x", b"x"

    assert not store.install("a", [b"copy"], blobs(), length=0, after=None)
    assert (store.read("a"), store.blob_names("a")) == ([b"live"], [])


def test_an_install_that_breaks_off_leaves_nothing(store):
    def blobs():
        yield "x", b"x"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.install("a", [b"one"], blobs(), length=0, after=None)
    assert (store.studies(), store.read("a"), store.blob_names("a")) == ([], [], [])


def test_a_read_stops_at_its_limit(connect):
    store, events = connect(), [b"a", b"b", b"c"]
    assert store.install("s", events, [], length=0, after=None)
    pages = [store.read("s", start, limit) for start, limit in [(0, 1), (1, 2), (2, 5), (3, 1)]]
    assert pages == [[b"a"], [b"b", b"c"], [b"c"], []]


def test_a_memo_is_replaced_only_if_it_is_as_expected(connect):
    store, other = connect(), connect()
    store.append("a", b"one", length=0, after=None)
    assert store.put_memo("a", "line", b"first", old=b"")
    assert not other.put_memo("a", "line", b"second", old=b"")
    assert other.memo("a", "line") == b"first"
    assert other.put_memo("a", "line", b"second", old=b"first")
    assert store.put_memo("a", "line", b"")
    assert other.memo("a", "line") == b""


def test_a_memo_is_no_blob_and_does_not_outlive_its_study(connect):
    store = connect()
    assert store.put_memo("a", "early", b"data")
    store.append("a", b"one", length=0, after=None)
    store.put_memo("a", "fit", b"data")
    assert (store.memo("a", "early"), store.blob_names("a")) == (b"", [])
    store.delete("a", length=1, after=b"one")
    assert (store.memo("a", "fit"), store.studies()) == (b"", [])
