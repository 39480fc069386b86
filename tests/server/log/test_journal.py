import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from choicebo.v1.service_pb2 import AddCandidatesRequest
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log import follower
from choicebo_server.log.follower import Followers
from choicebo_server.log.state import State
from choicebo_server.service import Call
from choicebo_server.stores import open_store
from tests.support.redis import start_redis, with_options
from tests.support.replica import FAILED, RESIN, Replica, X, rewrite


class Watched:
    """Passes every call to a real store, and notes its name and result."""

    def __init__(self, store):
        self._store = store
        self.calls = []

    def __getattr__(self, method):
        def call(*args, **kwargs):
            result = getattr(self._store, method)(*args, **kwargs)
            self.calls.append((method, len(result) if isinstance(result, list) else result))
            return result

        return call


def test_every_repeat_returns_its_first_reply_on_any_replica_after_later_changes(replica, twin):
    done = []

    def do(method, **fields):
        fields["request_id"] = f"request-{len(done)}"
        done.append((method, fields, getattr(replica, method)(**fields)))
        return done[-1][2]

    do("create_study", study={"name": "s", "parameters": [X]})
    [comparison] = do("ask").comparisons
    a, b, _ = comparison.candidate_ids
    [choice] = do("tell", choices=[{"comparison_id": comparison.id, "chosen_ids": [a]}]).choices
    do("retract_choice", choice_id=choice.id)
    do("tell", reports=[{"candidate_id": b, "status": FAILED}])
    do("add_candidates", candidates=[{"settings": {"x": 1}}])
    do("import_history", candidates=[{"source_id": "old", "settings": {"x": 1}}])
    do("import_history")
    do("update_study", study={"name": "s", "paused": True}, update_mask={"paths": ["paused"]})
    replica.update(note="later")
    stored = replica.stored()
    for server in (replica, twin):
        for method, fields, first in done:
            assert getattr(server, method)(**fields) == first
    assert replica.stored() == stored
    assert not twin.runner.jobs


def test_a_request_id_is_refused_with_other_content_or_in_another_call(replica):
    replica.create(request_id="r")
    for call in (
        lambda: replica.create(request_id="r", note="other"),
        lambda: replica.ask(request_id="r"),
        lambda: replica.import_history(request_id="r"),
        lambda: replica.delete_study(request_id="r"),
    ):
        with replica.refuses("REQUEST_ID_REUSED", "request_id"):
            call()
    replica.ask(request_id="unset")
    with replica.refuses("REQUEST_ID_REUSED", "request_id"):
        replica.ask(request_id="unset", count=0)
    with replica.refuses("LIMIT_EXCEEDED", "request_id"):
        replica.ask(request_id="r" * 129)


def test_a_repeat_is_known_by_its_content_and_not_by_its_bytes(replica):
    replica.create(parameters=[X, RESIN])
    first = replica.add_candidates(
        candidates=[{"settings": {"x": 1, "resin": "abs"}}], request_id="r"
    )
    pieces = [
        AddCandidatesRequest(request_id="r"),
        AddCandidatesRequest(candidates=[{"settings": {"resin": "abs", "x": 1.0}}], study="s"),
    ]
    again = AddCandidatesRequest.FromString(b"".join(p.SerializeToString() for p in pieces))
    assert replica.service.add_candidates(again, Call()) == first


def test_without_an_id_a_repeat_is_a_new_write_and_a_refusal_uses_up_no_id(replica):
    replica.create()
    a, b = replica.add(1, 2)
    with replica.refuses("EMPTY_CHOICE", "choices[0].chosen_ids"):
        replica.choose([a, b], [], request_id="r")
    told = [replica.choose([a, b], [a], request_id=request_id) for request_id in ("r", "", "")]
    assert len({choice.id for choice in told}) == 3


def test_a_repeated_delete_succeeds_and_spares_a_study_made_since(replica, twin):
    etag = replica.create().etag
    replica.delete_study(request_id="d", etag=etag)
    twin.delete_study(request_id="d", etag=etag)
    with replica.refuses("STUDY_NOT_FOUND", "study"):
        replica.delete_study(request_id="another")
    with replica.refuses("REQUEST_ID_REUSED", "request_id"):
        replica.delete_study(request_id="d")
    again = replica.create()
    twin.delete_study(request_id="d", etag=etag)
    assert twin.get_study().study == again


def test_a_delete_that_broke_off_halfway_is_finished_by_its_repeat(replica, twin, monkeypatch):
    def down(*args, **kwargs):
        raise Refusal(Reason.STORE_UNAVAILABLE, "down")

    replica.create()
    with monkeypatch.context() as patch:
        patch.setattr(replica.store, "delete", down)
        with pytest.raises(Refusal):
            replica.delete_study(request_id="d")
    twin.delete_study(request_id="d")
    assert not replica.list_studies().studies


def test_a_tell_is_one_round_trip_and_a_replica_reads_only_the_new_end(replica):
    replica.create()
    a, b = replica.add(1, 2)
    watched = Replica(Watched(replica.store))
    for _ in range(20):
        watched.choose([a, b], [a])
    calls = watched.store.calls
    calls.clear()
    watched.choose([a, b], [a], request_id="r")
    assert calls == [("append", True)]
    replica.choose([a, b], [b])
    watched.choose([a, b], [a])
    assert calls[1:] == [("append", False), ("read", 2), ("append", True)]


def test_a_repeat_is_made_durable_before_it_is_acknowledged(replica):
    replica.create(request_id="r")
    watched = Replica(Watched(replica.store))
    watched.create(request_id="r")
    assert watched.store.calls[-1] == ("confirm", True)


def test_a_tell_allocates_no_more_in_a_large_study_than_in_a_small_one(replica):
    def peak():
        tracemalloc.start()
        replica.choose([a, b], [a], request_id=f"r{len(peaks)}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()

    peaks = []
    replica.create()
    a, b = replica.add(1, 2)
    peak()
    replica.tell(choices=[{"shown_ids": [a, b], "chosen_ids": [a]}] * 10_000)
    for _ in range(3):  # the first compares against the large event, and a list may double
        peak()
    assert min(peaks[1:]) < 2 * peaks[0]


def test_a_stale_cache_refuses_nothing_that_the_log_allows(replica, twin):
    replica.create()
    twin.get_study()
    a, b = replica.add(1, 2)
    assert twin.choose([a, b], [a]).id in replica.statuses("choices")


def test_the_cache_stays_right_after_a_failover_cut_the_log_short(replica, twin):
    replica.create()
    a, b = replica.add(1, 2)
    lost = replica.choose([a, b], [a], request_id="r")
    rewrite(replica.store, replica.store.read("s")[:-1])
    other = twin.choose([a, b], [b])  # the log is as long as before
    again = replica.choose([a, b], [a], request_id="r")
    assert again.id != lost.id
    assert list(replica.statuses("choices")) == list(twin.statuses("choices"))
    assert list(replica.statuses("choices")) == [other.id, again.id]


def test_the_cache_stays_right_after_a_study_is_deleted_and_made_again(replica, twin):
    replica.create(note="first")
    a, b = replica.add(1, 2)
    replica.list_studies()
    twin.delete_study()
    twin.create(note="second")
    new = twin.add(3, 4)
    with replica.refuses("CANDIDATE_NOT_FOUND", "choices[0].shown_ids"):
        replica.choose([a, b], [a])
    assert list(replica.statuses("candidates")) == new
    assert replica.list_studies().studies[0].note == "second"


def test_tells_at_once_over_two_replicas_all_land_once(replica, twin):
    replica.create()
    a, b = replica.add(1, 2)

    def tell(index):
        return (replica, twin)[index % 2].choose([a, b], [a], request_id=f"r{index // 2}").id

    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(tell, range(120)))
    assert ids[::2] == ids[1::2]
    assert sorted(replica.statuses("choices")) == sorted(ids[::2])


@pytest.mark.parametrize(
    ("order", "hits"),
    [
        ("a b c d a e a b", "0 0 0 0 1 0 1 0"),
        ("X Y Z X Y Z", "0 0 0 1 1 1"),
        ("X a Y X a Y", "0 0 0 1 1 1"),
    ],
)
def test_the_cache_is_bounded_by_size_and_keeps_three_studies_of_any_size(replica, order, hits):
    followers = Followers(replica.store, State, budget=100_000)

    def was_cached(name):
        with followers.hold(name) as log:
            cached = bool(log.length)
            log.catch_up()
        assert followers.weight() <= 100_000
        return cached

    for name in set(order.split()):
        replica.create(name)
        replica.add(*range(100 if name.isupper() else 5), study=name, note="n" * 1000)
    assert [was_cached(name) for name in order.split()] == [hit == "1" for hit in hits.split()]


def test_a_long_log_is_read_in_steps_and_an_old_repeat_reads_one_event(replica, monkeypatch):
    monkeypatch.setattr(follower, "READ_EVENTS", 3)
    created = replica.create(request_id="r")
    ids = [replica.add(x)[0] for x in range(6)]
    watched = Replica(Watched(replica.store))
    assert list(watched.statuses("candidates")) == ids
    assert watched.store.calls == [("read", 3)] * 3 + [("read", 1)]
    assert watched.create(request_id="r") == created
    assert watched.store.calls[-2:] == [("read", 1), ("confirm", True)]


def test_while_the_store_is_down_calls_are_unavailable_and_then_the_same_call_succeeds():
    with start_redis() as redis:
        replica = Replica(open_store(with_options(redis.url, timeout=1)))
        replica.create()
        a, b = replica.add(1, 2)
        redis.kill()
        for call in (replica.get_study, lambda: replica.choose([a, b], [a], request_id="r")):
            with pytest.raises(Refusal) as caught:
                call()
            assert caught.value.reason is Reason.STORE_UNAVAILABLE
        redis.start()
        assert [replica.choose([a, b], [a], request_id="r").id] == list(replica.statuses("choices"))
        replica.store.close()


@pytest.mark.parametrize(
    ("failing", "waiting"),
    [("read", "read"), ("read", "write"), ("write", "write"), ("write", "read")],
)
def test_calls_in_line_for_a_hung_store_do_not_each_wait_for_it(replica, failing, waiting):
    followers = Followers(replica.store, State, budget=100_000)
    entered = []

    def call():
        with followers.hold("s", writing=waiting == "write"):
            entered.append(True)

    class Line:
        """The follower's lock, at which the call before times out while this one waits."""

        def acquire(self, timeout):
            log.lock = lock
            with pytest.raises(Refusal), followers.hold("s", writing=failing == "write"):
                raise Refusal(Reason.STORE_UNAVAILABLE, "timed out")
            return lock.acquire()

    replica.create()
    with followers.hold("s") as log:
        log.catch_up()
    lock, log.lock = log.lock, Line()
    if (failing, waiting) != ("write", "read"):  # writes may fail for want of a replica alone
        with replica.refuses("STORE_UNAVAILABLE"):
            call()
        assert not entered
    call()
    assert entered
