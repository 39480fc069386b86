from dataclasses import replace

from choicebo_engine import Candidate, Status, ask
from choicebo_engine.comparisons.backlog import MAX_BACKLOG
from tests.support.studies import random_study, ranked


def liking(settings):
    return settings["x0"]


def test_a_question_on_unjudged_parts_comes_first_and_those_on_poor_parts_go_stale():
    study = random_study(liking, parts=12, choices=40, answer=ranked, aim="one")
    by_liking = sorted(range(12), key=lambda part: liking(study.candidates[part].settings))
    worst = by_liking[:6]
    new = [Candidate({"x0": x, "x1": 0.5}, Status.PENDING) for x in (0.9, 0.95)]
    dull = [(a, b, c) for a in worst for b in worst for c in by_liking[6:8] if a < b]
    waiting = (*dull, (12, 13, by_liking[-1]))
    study = replace(study, candidates=(*study.candidates, *new), open_comparisons=waiting)

    proposal = ask(study, count=1, seed=0)

    [asked] = proposal.comparisons
    assert {*map(frozenset, proposal.order[:2])} == {frozenset(asked), frozenset(waiting[-1])}
    assert set() < set(proposal.stale) < set(dull)
    assert len(waiting) + 1 - len(proposal.stale) == MAX_BACKLOG
