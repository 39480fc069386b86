from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from choicebo_engine import (
    Candidate,
    Category,
    Float,
    Int,
    Linear,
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
from choicebo_engine.proposals.holding import MAX_WAITING
from choicebo_engine.proposals.small_steps import STEP
from tests.support.spaces import assert_within_moves
from tests.support.studies import box, parts_of, ranked, run

TODAY = {"x0": 0.3, "x1": 0.5, "x2": 0.6}
CONTROL = Candidate(TODAY, role=Role.CONTROL)
LIVE = Options(aim="one", live=True)


def liking(settings):
    return -((settings["x0"] - 0.55) ** 2) - (settings["x1"] - 0.6) ** 2


def best(study):
    return max(range(20), key=lambda part: liking(study.candidates[part].settings))


def begun(space=None, today=TODAY, **fields):
    parts = (Candidate(today, added=True),)
    return Study(space or box(3), parts, options=LIVE, reference=0, **fields)


def unanswered(study, asks, count=4, **keywords):
    """The line runs on while the judge is away."""
    proposals, made = [], partial(Candidate, batch=keywords.get("batch", ""))
    for seed in range(asks):
        proposals.append(proposal := ask(study, count=count, seed=seed, **keywords))
        study = replace(
            study,
            candidates=(*study.candidates, *parts_of(proposal, made)),
            open_comparisons=(*study.open_comparisons, *proposal.comparisons),
        )
    return study, proposals


@pytest.fixture(scope="module")
def searched():
    return run(begun(), liking, 6, answer=ranked, count=4)


def test_steps_start_small_and_grow_without_a_much_worse_part(searched):
    study, _ = searched
    steps = np.abs(study.points() - study.points()[0]).max(1)
    assert 0 < steps[1:5].min() < steps[1:5].max() <= STEP + 0.01 < steps[-8:].max()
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
    assert np.abs(steps).max() <= STEP + 0.01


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
    assert ask(replace(study, options=replace(LIVE, budget=11)), count=5, seed=0).held >= 3


def test_parts_that_ship_unseen_stop_the_trials_until_a_later_one_is_judged():
    study = begun()
    for _ in range(2):
        shipped = parts_of(ask(study, count=4, seed=0), partial(Candidate, status=Status.DISCARDED))
        study = replace(study, candidates=study.candidates + shipped)
    holding = ask(study, count=2, seed=0)
    assert (holding.held, holding.comparisons) == (2, ((10, 0),))
    parts = study.candidates + parts_of(holding)
    study = replace(study, candidates=parts, choices=(ranked(parts, (10, 0), liking),))
    assert ask(study, count=1, seed=0).held == 0


def test_the_held_recipe_does_not_creep_uphill():
    study, checkpoint = run(begun(), liking, 2, answer=ranked, count=4)
    study = replace(study, options=replace(LIVE, budget=9))
    study, _ = unanswered(study, 4, count=1, checkpoint=checkpoint)
    assert len({frozenset(part.settings.items()) for part in study.candidates[9:]}) == 1


def test_a_recipe_that_is_losing_its_blind_test_is_not_held(searched):
    study, checkpoint = searched
    study = replace(study, options=replace(LIVE, budget=2))
    for taste, pairs in [(liking, 8), (lambda settings: -liking(settings), 10)]:
        both = (replace(study.candidates[best(study)], role=Role.CHALLENGER), CONTROL) * pairs
        first, parts = len(study.candidates), study.candidates + both
        answers = [ranked(parts, (k, k + 1), taste) for k in range(first, len(parts), 2)]
        study = replace(study, candidates=parts, choices=(*study.choices, *answers))
    assert ask(study, count=1, seed=0, checkpoint=checkpoint).settings == (TODAY,)


def test_an_adopted_part_of_a_blind_test_is_shown_as_todays():
    parts = (Candidate(TODAY, role=Role.CHALLENGER), CONTROL)
    study = Study(box(3), parts, options=replace(LIVE, same_batch=True), reference=0)
    assert [sorted(shown) for shown in ask(study, count=1, seed=0).comparisons] == [[0, 2]]


def test_the_first_steps_keep_clear_of_scrap_before_anything_is_judged():
    study = begun(objectives=(Objective("gap", at_most=0.33),))
    for _ in range(2):
        runs = ask(study, count=4, seed=0).settings
        made = tuple(Candidate(run, measurements={"gap": run["x0"]}) for run in runs)
        study = replace(study, candidates=study.candidates + made)
    assert sum(map(study.is_scrap, range(1, 5))) == 2
    assert max(part.settings["x0"] for part in study.candidates[5:]) < 0.332


def test_a_hold_takes_the_nearest_recipe_that_the_mixture_and_the_tray_allow():
    blend = [Linear({"x0": 1, "x1": 1}, equals=1)]
    space = Space([*box(2).parameters, Float("oven", 0, 1, per_batch=True)], blend)
    study = begun(space, {"x0": 0.333, "x1": 0.666, "oven": 0.5})
    _, [first, *_, last] = unanswered(study, 3, batch="day")
    oven = first.settings[0]["oven"]
    assert last.held == 4
    assert last.settings == (pytest.approx({"x0": 0.333, "x1": 0.667, "oven": oven}, abs=1e-3),) * 4


@pytest.mark.parametrize("per_batch", [False, True])
def test_the_way_back_keeps_the_largest_move_and_a_batchs_setting(per_batch):
    space = Space([Float("x0", 0, 1, max_move=0.1, per_batch=per_batch), Float("x1", 0, 1)])
    study = begun(space, {"x0": 0.3, "x1": 0.5})
    far = Candidate({"x0": 0.6, "x1": 0.5}, added=True)
    study = replace(study, candidates=(*study.candidates, far), options=replace(LIVE, budget=2))
    study, proposals = unanswered(study, 3, count=3)
    assert_within_moves(space, [part.settings for part in study.candidates[1:]])
    assert [proposal.held for proposal in proposals] == [3, 3, 3]
    assert study.candidates[-1].settings == {"x0": 0.3, "x1": 0.5}
    if per_batch:
        assert all(len({run["x0"] for run in each.settings}) == 1 for each in proposals)


def test_on_a_coarse_grid_it_takes_single_steps_and_says_when_none_is_safe():
    space = Space([Int("n", 0, 4), Category("resin", ["abs", "pla"])])
    study = begun(space, {"n": 2, "resin": "abs"})
    study, _ = run(
        study, lambda s: -abs(s["n"] - 2) - (s["resin"] == "pla"), 3, answer=ranked, count=2
    )
    runs = [(part.settings["n"], part.settings["resin"], part.held) for part in study.candidates]
    assert sorted(runs[1:4]) == [(1, "abs", False), (2, "pla", False), (3, "abs", False)]
    assert runs[-1] == (2, "abs", True)
    assert diagnose(study, seed=0).advice.reason.code == "NO_SAFE_TRIAL"


def test_a_setting_with_a_few_levels_moves_beside_a_smooth_one():
    study = begun(Space([Int("n", 1, 8), Float("x", 0, 1)]), {"n": 4, "x": 0.5})
    assert {run["n"] for run in ask(study, count=4, seed=0).settings} == {3, 5}


def test_the_trials_that_led_to_an_adopted_recipe_are_not_held_against_it(searched):
    study, checkpoint = searched
    challenger = replace(study.candidates[best(study)], role=Role.CHALLENGER)
    parts = (*study.candidates, challenger, CONTROL)
    adopted = replace(study, candidates=parts, reference=best(study))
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
