import pytest

from tests.support.replica import MADE, Replica


def batches(replica, name="s"):
    return [part.batch for part in Replica(replica.store).engine_study(name).candidates]


def past(source_id, batch):
    return {"settings": {"x": 1}, "source_id": source_id, "batch": batch}


def test_a_batch_is_one_asks_parts_unless_it_is_named(replica):
    replica.create()
    replica.ask(count=2)
    replica.add(1)
    replica.add(2, batch="tuesday")
    replica.ask(count=1, batch="tuesday")
    asked = replica.ask(count=2)
    assert batches(replica) == ["ask:1", "ask:1", "", "tuesday", "tuesday", "ask:6", "ask:6"]
    assert [part.batch for part in asked.candidates] == ["ask:6", "ask:6"]


def test_a_report_moves_a_part_to_another_batch_and_back(replica):
    replica.create()
    asked, [added] = replica.ask(count=2, batch="monday").candidates, replica.add(1)
    for part in (asked[1].id, added):
        replica.report(part, batch="tuesday")
    replica.report(added, MADE)
    assert batches(replica) == ["monday", "tuesday", "tuesday"]
    for part in (asked[1].id, added):
        replica.report(part, batch="")
    assert batches(replica) == ["monday", "ask:1", ""]


def test_a_part_can_join_an_asks_batch_but_not_take_a_later_ones_name(replica):
    replica.create()
    [part] = replica.ask(count=1).candidates
    replica.add(1, batch=part.batch)
    with replica.refuses("INVALID_FIELD", "candidates[0].batch"):
        replica.add(1, batch="ask:4")
    with replica.refuses("INVALID_FIELD", "reports[0].batch"):
        replica.report(part.id, batch="ask:4")
    with replica.refuses("INVALID_FIELD", "batch"):
        replica.ask(batch="ask:4")
    assert batches(replica) == ["ask:1", "ask:1"]


@pytest.mark.parametrize("name", [" monday", "mon\nday"])
def test_a_name_that_could_pass_for_another_is_refused(replica, name):
    replica.create()
    with replica.refuses("INVALID_FIELD", "batch"):
        replica.ask(batch=name)


def test_another_studys_unnamed_batches_stay_apart_from_this_ones(replica):
    replica.create()
    replica.ask(count=1)
    first = [past("a", "ask:1"), past("b", "ask:1"), past("c", "ask:3"), past("d", "monday")]
    replica.import_history(candidates=first)
    replica.import_history(candidates=[*first, past("e", "ask:3")])
    assert batches(replica) == ["ask:1", "ask:2", "ask:2", "ask:4", "monday", "ask:4"]


def test_moving_a_part_that_a_fit_has_seen_voids_the_checkpoint(replica):
    replica.create(options={"initial_candidates": 2})
    a, b = replica.add(1, 9)
    replica.choose([a, b], [a])
    replica.ask()
    replica.report(a, batch="monday")
    replica.ask(count=0)
    assert replica.runner.jobs[-1].args[0].checkpoint == b""
