from dataclasses import replace

import pytest

from choicebo_engine import (
    Candidate,
    EmptySpaceError,
    Float,
    Int,
    NoConclusionError,
    Options,
    Role,
    Space,
    Status,
    Study,
    ask,
    conclude,
)
from tests.support.spaces import assert_within_moves
from tests.support.studies import random_study, ranked, run

SPACE = Space([Float("x0", 0, 1, max_move=0.1), Float("x1", 0, 1, max_move=0.1)])


def part(x0, x1, status=Status.MADE, **fields):
    return Candidate({"x0": x0, "x1": x1}, status, **fields)


def liking(settings):
    return -((settings["x0"] - 0.8) ** 2) - (settings["x1"] - 0.7) ** 2


def apart(a, b):
    return max(abs(a[name] - b[name]) for name in a)


def known(*last):
    study = random_study(liking, parts=14, choices=24, answer=ranked, aim="one")
    return replace(study, space=SPACE, candidates=(*study.candidates, *last))


@pytest.mark.parametrize(
    ("last", "start"),
    [
        (part(0.9, 0.9, added=True), 2),
        (part(0.9, 0.9), 2),
        (part(0.9, 0.9, Status.PENDING), 2),
        (part(0.9, 0.9, Status.ABANDONED), 1),
    ],
)
def test_a_batch_starts_from_the_last_run_whoever_gave_it(last, start):
    parts = (part(0.1, 0.1, added=True), part(0.5, 0.5, added=True), last)
    proposal = ask(Study(SPACE, parts, reference=0), count=5, seed=0)
    assert len(proposal.settings) == 5
    assert_within_moves(SPACE, [parts[start].settings, *proposal.settings])


def test_a_distant_goal_is_approached_in_nearly_whole_moves():
    study = known(part(0.1, 0.1))
    runs = ask(study, count=6, seed=0).settings
    assert_within_moves(SPACE, [study.candidates[-1].settings, *runs])
    assert apart(runs[-1], {"x0": 0.8, "x1": 0.7}) < 0.2


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize("failed_at", [1.0, 0.75])
def test_after_a_failed_run_the_next_retreats_toward_what_worked(with_model, failed_at):
    parts = (part(0.55, 0.5), part(0.6, 0.55), part(0.65, 0.5), part(failed_at, 0.5, Status.FAILED))
    answers = (ranked(parts, (0, 1, 2), lambda settings: settings["x0"]),) * with_model
    [settings] = ask(Study(SPACE, parts, answers, Options(aim="one")), count=1, seed=0).settings
    gap = failed_at - 0.65
    assert apart(settings, parts[2].settings) <= max(gap - 0.1, gap / 2) + 0.005


def test_on_a_grid_tried_recipes_are_run_again_to_reach_the_untried():
    parts = tuple(Candidate({"n": n}) for n in (2, 3, 4))
    proposal = ask(Study(Space([Int("n", 0, 4, max_move=1)]), parts), count=9, seed=0)
    assert [settings["n"] for settings in proposal.settings] == [3, 2, 1, 0]
    assert proposal.exhausted


def test_a_last_run_beyond_reach_of_the_space_is_refused():
    with pytest.raises(EmptySpaceError, match="within a largest move of the last run"):
        ask(Study(SPACE, (part(1.2, 0.5),)), seed=0)


def test_a_confirmation_walks_between_its_recipes_and_counts_only_its_pairs():
    study = replace(known(part(0.45, 0.5)), reference=14)
    proposal = ask(study, count=2, confirm=True, seed=0)
    assert_within_moves(SPACE, [study.candidates[-1].settings, *proposal.settings])
    assert Role.SEARCH in proposal.roles
    for pair in proposal.comparisons:
        assert {proposal.roles[i - 15] for i in pair} == {Role.CHALLENGER, Role.CONTROL}
    tested, _ = run(study, liking, 2, answer=ranked, count=2, confirm=True)
    assert conclude(tested, seed=0).confirmation.wins == 4


def test_a_reference_that_breaks_a_limit_is_not_made_again_to_confirm():
    study = replace(known(part(-0.05, 0.5)), reference=14)
    with pytest.raises(NoConclusionError, match=r"since x0 is -0\.05, below its bound of 0"):
        ask(study, confirm=True, seed=0)
