from dataclasses import replace

import pytest

from choicebo_engine import Candidate, Category, Choice, Float, Role, Space, Status, Study
from choicebo_engine.blind.trials import Trial, applies, trials
from choicebo_engine.pairs import Response, Terms
from tests.support.pairs import trial_of

OPEN = []


def then(trial, pair, share, judge="judge 0", *, retracting=False):
    """The trial after one more response."""
    pairs, time = [*trial.pairs], sum(len(each.responses) for each in trial.pairs)
    earlier = (replace(each, retracted=retracting) for each in pairs[pair].responses)
    pairs[pair] = replace(pairs[pair], responses=(*earlier, Response(time, judge, share)))
    return Trial(tuple(pairs))


def test_no_pair_is_asked_for_that_the_test_might_not_need():
    assert trial_of(OPEN).pairs_to_ask() == 4
    assert trial_of(*[1] * 5).pairs_to_ask() == 3
    assert trial_of(*[1] * 5, OPEN, 1).pairs_to_ask() == 1
    assert trial_of(*[1] * 8).pairs_to_ask(5) == trial_of(*[0] * 5).pairs_to_ask(5) == 0


def test_many_looks_at_one_pair_are_one_trial():
    tally = trial_of([1] * 19 + [0]).tally()
    assert (tally.status, tally.wins, tally.share, tally.pairs_needed) == (
        "provisional",
        1,
        0.95,
        7,
    )


@pytest.mark.parametrize("judges", [20, 1], ids=["declared", "undeclared"])
@pytest.mark.parametrize("votes", [[1] * 12 + [0] * 8, [0] * 8 + [1] * 12])
def test_twelve_of_twenty_in_every_pair_confirm(votes, judges):
    tally = trial_of(*[votes] * 8, judges=judges).tally()
    assert (tally.status, tally.wins, tally.late) == ("confirmed", 8, 0)


def test_the_first_of_an_undeclared_panel_does_not_decide_the_last_pair():
    assert trial_of(*[[1, 1, 1]] * 7, [1, 0, 0], judges=1).outcome == "provisional"


def test_a_test_that_runs_out_is_unproven_and_goes_on_only_for_a_count():
    spent = [1, 1, 0] * 13 + [1]
    assert (trial_of(*spent).outcome, trial_of(*spent).pairs_to_ask()) == ("unproven", 0)
    assert trial_of(*spent).pairs_to_ask(6) == 6
    assert trial_of(*spent, OPEN).outcome == "provisional"
    assert trial_of(*spent, OPEN).pairs_to_ask() == 0
    assert trial_of(*spent, 0).outcome == "unproven"
    assert trial_of(*spent, *[1] * 10).outcome == "confirmed"


def test_a_test_whose_pairs_are_all_skipped_runs_out():
    assert trial_of(*[None] * 39).outcome == "provisional"
    assert trial_of(*[None] * 40).outcome == "unproven"


def test_pairs_count_in_their_order_so_the_test_waits_at_an_open_one():
    waiting = trial_of(OPEN, *[1] * 8)
    assert (waiting.outcome, waiting.tally().wins, waiting.tally().waiting) == ("provisional", 8, 1)
    assert then(waiting, 0, 0).outcome == "provisional"
    assert then(waiting, 0, 1).outcome == "confirmed"


@pytest.mark.parametrize(("result", "pairs", "outcome"), [(1, 8, "confirmed"), (0, 5, "no_better")])
def test_an_ended_test_stays_ended(result, pairs, outcome):
    ended, other = trial_of(None, *[result] * pairs), 1 - result
    late = [then(ended, 0, other), then(ended, 1, other, "late"), then(ended, -1, other, "late")]
    for changed in (*late, then(ended, 1, other, retracting=True)):
        assert (changed.outcome, changed.tally().late) == (outcome, 1)


def test_a_judge_can_undo_the_slip_that_ended_the_test():
    tally = then(trial_of(*[1] * 8), -1, 0, retracting=True).tally()
    assert (tally.status, tally.wins, tally.losses, tally.corrected) == ("provisional", 7, 1, 1)


def test_the_answers_that_a_closed_pair_lacks_count_against_the_recipe():
    [pair] = trial_of([1], judges=3).pairs
    tally = Trial((replace(pair, is_open=False),)).tally()
    assert (tally.losses, tally.cut_short, tally.share) == (1, 1, pytest.approx(1 / 3))


def test_a_test_holds_in_its_own_lot_and_near_its_own_humidity():
    context = [Category("lot", ["a", "b"], context=True), Float("wet", 0, 100, context=True)]
    there = {"lot": "a", "wet": 40.0}
    today = Candidate({"x": 0.0, **there})
    study = Study(Space([Float("x", 0, 1), *context]), (today,), reference=0)
    [pair] = trial_of(1, terms=Terms("better", 0.4, there)).pairs
    trial = Trial((replace(pair, recipe={"x": 1.0, **there}),))
    changes = ({}, {"wet": 60.0}, {"wet": 70.0}, {"lot": "b"})
    assert [applies(trial, study, there | each) for each in changes] == [True, True, False, False]
    assert not applies(trial, replace(study, candidates=(Candidate({"x": 0.5, **there}),)), there)


@pytest.mark.parametrize(
    ("ours", "theirs", "answers", "counts"),
    [
        (Status.MADE, Status.MADE, (Choice((1, 2), (2,)),), (1, 0, 0)),
        (Status.FAILED, Status.MADE, (), (0, 1, 0)),
        (Status.MADE, Status.FAILED, (), (0, 0, 1)),
        (Status.ABANDONED, Status.MADE, (), (0, 0, 1)),
        (Status.ABANDONED, Status.MADE, (Choice((1, 2), (1,)),), (0, 1, 0)),
    ],
)
def test_without_records_the_pairs_follow_from_the_parts_roles(ours, theirs, answers, counts):
    parts = (
        Candidate({"x": 0.1}),
        Candidate({"x": 0.1}, theirs, role=Role.CONTROL),
        Candidate({"x": 0.6}, ours, role=Role.CHALLENGER),
    )
    [trial] = trials(Study(Space([Float("x", 0, 1)]), parts, answers, reference=0))
    assert (trial.tally().wins, trial.tally().losses, trial.tally().replaced) == counts


def test_a_second_opinion_on_the_lost_pairs_alone_has_no_seat():
    tally = trial_of(*[[1], [0, 1]] * 12, judges=1).tally()
    assert (tally.status, tally.wins, tally.ties, tally.losses) == ("unproven", 12, 0, 12)


def test_skips_cannot_close_a_pair_while_it_is_ahead():
    tally = trial_of(*[[1, None, None], [0, 1, 0]] * 3, judges=3).tally()
    assert (tally.wins, tally.cut_short) == (0, 3)


def test_a_judge_who_skips_before_any_answer_costs_nothing():
    tally = trial_of(*[[None, 1, 1]] * 8, judges=3).tally()
    assert (tally.status, tally.share, tally.cut_short) == ("confirmed", 1, 0)
