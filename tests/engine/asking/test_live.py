from dataclasses import replace

import numpy as np
import pytest

from choicebo_engine import (
    Candidate,
    Category,
    Float,
    Int,
    Mark,
    NoConclusionError,
    Objective,
    Options,
    Role,
    Space,
    Status,
    Study,
    ask,
    diagnose,
)
from choicebo_engine.goals.live import REACH
from choicebo_engine.proposals.design import LIVE_SHARE
from choicebo_engine.proposals.holding import MAX_WAITING
from tests.support.spaces import assert_within_moves
from tests.support.studies import box, ranked, run

TODAY = {"x0": 0.3, "x1": 0.5, "x2": 0.6}
LIVE = Options(aim="one", live=True)


def liking(settings):
    return -((settings["x0"] - 0.55) ** 2) - (settings["x1"] - 0.6) ** 2


def begun(space=None, today=TODAY, **fields):
    parts = (Candidate(today, added=True),)
    return Study(space or box(3), parts, options=LIVE, reference=0, **fields)


def unanswered(study, asks, count=4, **keywords):
    """The line runs on while the judge is away."""
    proposals = []
    for seed in range(asks):
        proposals.append(proposal := ask(study, count=count, seed=seed, **keywords))
        study = replace(
            study,
            candidates=(*study.candidates, *map(Candidate, proposal.settings)),
            open_comparisons=(*study.open_comparisons, *proposal.comparisons),
        )
    return study, proposals


@pytest.fixture(scope="module")
def searched():
    return run(begun(), liking, 6, answer=ranked, count=4)


def test_steps_start_small_and_grow_without_a_much_worse_part(searched):
    study, _ = searched
    steps = np.abs(study.points() - study.points()[0]).max(1)
    assert 0 < steps[1:5].min() < steps[1:5].max() <= LIVE_SHARE / 2 + 0.01 < steps[-8:].max()
    likings = [liking(part.settings) for part in study.candidates]
    assert min(likings) > 2 * likings[0]
    assert max(likings) > likings[0] / 4


def test_the_first_steps_tell_every_slope_and_no_later_one_leaps(searched):
    points = searched[0].points()
    assert np.linalg.cond(points[1:5] - points[:5].mean(0)) < 3
    for part in range(5, len(points)):
        assert np.abs(points[: part - (part - 1) % 4] - points[part]).max(1).min() < 1.06 * REACH


def test_a_gauges_first_reading_does_not_end_the_small_steps():
    study = begun(objectives=(Objective("cost", "minimize"),))
    study = replace(study, candidates=(Candidate(TODAY, measurements={"cost": 3}, added=True),))
    steps = study.space.encode(ask(study, count=12, seed=0).settings) - study.points()
    assert len(steps) == 12
    assert np.abs(steps).max() <= LIVE_SHARE / 2 + 0.01


def test_it_needs_todays_recipe_and_the_aim_of_one():
    study = Study(box(3), options=LIVE)
    with pytest.raises(NoConclusionError) as refusal:
        ask(study, seed=0)
    assert refusal.value.notice.code == "LIVE_NEEDS_REFERENCE"
    assert diagnose(study, seed=0).advice.step == "set_reference"
    with pytest.raises(ValueError, match="live"):
        Options(live=True)


def test_with_no_answer_at_all_it_falls_back_on_todays_recipe():
    study, proposals = unanswered(begun(), 5)
    assert [proposal.held for proposal in proposals] == [0, 0, 4, 4, 4]
    assert [part.settings for part in study.candidates[1 + MAX_WAITING :]] == [TODAY] * 12
    assert not any(proposal.comparisons for proposal in proposals[2:])


def test_while_answers_lag_it_holds_one_better_recipe_and_then_goes_on(searched):
    study, checkpoint = searched
    study, proposals = unanswered(study, 4, checkpoint=checkpoint)
    [held] = {frozenset(run.items()) for each in proposals[2:] for run in each.settings}
    assert liking(dict(held)) > liking(TODAY) / 2
    answers = (ranked(study.candidates, shown, liking) for shown in study.open_comparisons)
    study = replace(study, choices=(*study.choices, *answers), open_comparisons=())
    again, last = ask(study, count=4, seed=0, checkpoint=checkpoint), len(study.candidates)
    assert again.held == 0
    assert set(range(last - 8, last)).isdisjoint(np.ravel(again.comparisons))


def test_marks_count_as_answers_and_a_spent_budget_ends_the_trials():
    study, _ = unanswered(begun(), 2)
    study = replace(study, marks=tuple(Mark(part, score=5) for part in range(1, 9)))
    assert ask(study, count=1, seed=0).held == 0
    assert ask(replace(study, options=replace(LIVE, budget=9)), count=1, seed=0).held == 1


@pytest.mark.parametrize("per_batch", [False, True])
def test_the_way_back_keeps_the_largest_move_and_a_batchs_setting(per_batch):
    space = Space([Float("x0", 0, 1, max_move=0.1, per_batch=per_batch), Float("x1", 0, 1)])
    study = begun(space, {"x0": 0.3, "x1": 0.5})
    far = Candidate({"x0": 0.6, "x1": 0.5}, added=True)
    study = replace(study, candidates=(*study.candidates, far), options=replace(LIVE, budget=2))
    study, proposals = unanswered(study, 3, count=3)
    assert_within_moves(space, [part.settings for part in study.candidates[1:]])
    assert [proposal.held for proposal in proposals] == ([0, 0, 3] if per_batch else [1, 3, 3])
    if per_batch:
        assert all(len({run["x0"] for run in each.settings}) == 1 for each in proposals)


def test_on_a_coarse_grid_it_takes_single_steps_and_says_when_none_is_safe():
    space = Space([Int("n", 0, 4), Category("resin", ["abs", "pla"])])
    study = begun(space, {"n": 2, "resin": "abs"})
    first = ask(study, count=4, seed=0)
    assert sorted((run["n"], run["resin"]) for run in first.settings) == [
        (n, "abs") for n in (1, 1, 3, 3)
    ]
    study, _ = run(study, lambda s: -abs(s["n"] - 2), 2, answer=ranked, count=4)
    assert [part.settings for part in study.candidates[5:]] == [{"n": 2, "resin": "abs"}] * 4
    warnings = diagnose(replace(study, last_batch=(5, 6, 7, 8)), seed=0).warnings
    assert "NO_SAFE_TRIAL" in [notice.code for notice in warnings]


def test_the_trials_that_led_to_an_adopted_recipe_are_not_held_against_it(searched):
    study, checkpoint = searched
    best = max(range(20), key=lambda part: liking(study.candidates[part].settings))
    challenger = replace(study.candidates[best], role=Role.CHALLENGER)
    parts = (*study.candidates, challenger, Candidate(TODAY, role=Role.CONTROL))
    adopted = replace(study, candidates=parts, reference=best)
    assert diagnose(adopted, seed=0, checkpoint=checkpoint).trial_cost is None


def test_the_trials_cost_counts_the_worse_the_failed_and_the_scrapped(searched):
    study, checkpoint = searched
    bad = [Candidate({"x0": 0, "x1": x1, "x2": 0.5}, measurements={"gap": 9}) for x1 in (0, 0.05)]
    others = [Candidate({**TODAY, "x2": 1}, Status.FAILED), replace(bad[0], added=True)]
    parts, first = (*study.candidates, *bad, *others), len(study.candidates)
    answers = [ranked(parts, (0, k, first + k % 2), liking) for k in range(1, 9)]
    study = replace(
        study,
        candidates=parts,
        choices=(*study.choices, *answers),
        objectives=(Objective("gap", at_most=5),),
    )
    cost = diagnose(study, seed=0, checkpoint=checkpoint).trial_cost
    assert cost.trials == sum(part.settings != TODAY for part in parts) - 1
    assert (cost.failed, cost.scrapped) == (1, 2)
    worse = sum(liking(part.settings) < liking(TODAY) for part in parts[:-2])
    assert cost.worse.mean == pytest.approx(worse, abs=2)
    assert cost.better.mean == pytest.approx(cost.trials - 1 - worse, abs=3)
