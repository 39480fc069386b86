import pytest

from choicebo_server.errors import Reason, Refusal
from choicebo_server.log import verify
from choicebo_server.log.events import seal, unseal
from choicebo_server.log.versions import FORMAT
from tests.support.replica import Replica, rewrite


@pytest.fixture
def events(replica):
    replica.create()
    a, b = replica.add(1, 2)
    replica.choose([a, b], [a], request_id="r")
    return replica.store.read("s")


def by_a_later_release(event):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("choicebo_server.log.events.FORMAT", FORMAT + 1)
        return seal(event)


def fault(events):
    with pytest.raises(Refusal) as caught:
        verify(events)
    return caught.value.reason


def test_any_flipped_bit_and_any_cut_is_noticed_as_damage(events):
    verify(events)
    last = events[-1]
    flips = [
        last[:at] + bytes([last[at] ^ 1 << bit]) + last[at + 1 :]
        for at in range(len(last))
        for bit in range(8)
    ]
    cuts = [last[:at] for at in range(len(last))]
    assert {fault([*events[:-1], bad]) for bad in flips + cuts} == {Reason.STUDY_DAMAGED}


@pytest.mark.parametrize("order", [(), (1, 2), (0, 2), (0, 2, 1), (0, 1, 1, 2)])
def test_missing_repeated_and_shuffled_events_are_noticed(events, order):
    assert fault([events[at] for at in order]) is Reason.STUDY_DAMAGED


def test_a_newer_format_or_kind_of_event_is_not_taken_for_damage(events):
    event = unseal(events[-1], position=2)
    assert fault([*events[:-1], by_a_later_release(event)]) is Reason.NEWER_FORMAT
    event.ClearField("reply")
    assert fault([*events[:-1], seal(event)]) is Reason.NEWER_FORMAT


@pytest.mark.parametrize("reason", ["STUDY_DAMAGED", "NEWER_FORMAT"])
def test_an_unreadable_event_stops_its_own_study_only_and_is_never_overwritten(
    replica, events, reason
):
    replica.create("sound")
    newer = by_a_later_release(unseal(events[-1], position=2))
    rewrite(replica.store, [*events[:-1], newer if reason == "NEWER_FORMAT" else b"garbage"])
    for server in (replica, Replica(replica.store)):
        for call in (server.get_study, server.ask, server.create, lambda s=server: s.add(3)):
            with server.refuses(reason) as caught:
                call()
            assert "event 2" in caught.value.message
        listed = server.list_studies()
        assert ([s.name for s in listed.studies], listed.unreadable) == (["sound"], ["s"])
        assert server.add(1, study="sound")
    rewrite(replica.store, events)
    assert replica.get_study().study.counts.choices == 1


def test_a_damaged_study_can_be_deleted_but_a_newer_one_cannot(replica, events):
    rewrite(replica.store, [*events[:-1], by_a_later_release(unseal(events[-1], position=2))])
    with replica.refuses("NEWER_FORMAT"):
        replica.delete_study()
    rewrite(replica.store, [b"garbage", events[1]])
    replica.delete_study(request_id="d")
    assert replica.create().counts.candidates == 0
