from choicebo.v1.choice_pb2 import COMPARISON_STATUS_CLOSED as CLOSED
from choicebo_engine.comparisons.backlog import MAX_BACKLOG
from tests.support.replica import MADE, OPEN, X

TODAY = {"settings": {"x": 1}}


def waiting(replica):
    pages = replica.all_pages("comparisons", status=OPEN, page_size=7)
    return [comparison for page in pages for comparison in page.comparisons]


def judged(replica):
    parts = replica.add(2, 4, 6, 8)
    for _ in range(3):
        replica.rank(parts, *([part] for part in reversed(parts)))


def test_the_backlog_is_bounded_and_no_part_or_late_answer_is_lost(replica):
    replica.create()
    asked = [replica.ask(count=4) for _ in range(MAX_BACKLOG)]
    for part in asked[0].candidates:
        replica.report(part.id, MADE)
    assert len(waiting(replica)) == MAX_BACKLOG

    late = asked[0].comparisons[0]
    assert replica.statuses("comparisons")[late.id] == CLOSED
    replica.choose(late, late.candidate_ids[:1])
    assert len(replica.engine_study().choices) == 1
    study = replica.engine_study()
    sets = (study.choices[0].shown, study.unshown(), *study.open_comparisons)
    assert set().union(*sets) == set(range(4 * MAX_BACKLOG))


def test_open_comparisons_are_listed_in_the_engines_order_behind_blind_pairs(replica):
    replica.create(options={"aim": "one", "initial_candidates": 2}, reference=TODAY)
    judged(replica)
    for _ in range(2):
        replica.ask(count=3)
    pairs = replica.ask(count=2, confirm=True).comparisons
    listed = waiting(replica)
    assert [each.id for each in listed[:2]] == [pair.id for pair in pairs]
    assert [each.place for each in listed[2:]] == list(range(1, len(listed) - 1))
    assert [each.id for each in listed[2:]] != list(replica.statuses("comparisons"))[:-2]


def test_a_live_study_says_how_many_parts_it_holds(replica):
    replica.create(options={"live": True})
    with replica.refuses("NO_CONCLUSION", "study"):
        replica.ask()
    replica.add_candidates(candidates=[TODAY], as_reference=True)
    asked = [replica.ask(count=4) for _ in range(3)]
    assert [each.held for each in asked] == [0, 0, 4]
    assert [part.settings["x"] for part in asked[-1].candidates] == [1] * 4


def test_blind_parts_that_differ_in_a_per_batch_setting_are_a_batch_each(replica):
    replica.create(parameters=[X | {"per_batch": True}], options={"aim": "one"}, reference=TODAY)
    judged(replica)
    parts = replica.ask(count=2, confirm=True, batch="tray 9").candidates
    assert len({part.batch for part in parts}) == 4
