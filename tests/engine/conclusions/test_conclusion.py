from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import choicebo_engine as engine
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
    Space,
    Status,
    Study,
)
from tests.support.studies import box, random_study, ranked, run

ONE = Options(aim="one")
TODAY = {"x0": 0.3, "x1": 0.45}


def hill(settings):
    return -((settings["x0"] - 0.65) ** 2) - (settings["x1"] - 0.4) ** 2


def searched(space, today, liking, asks, *, options=ONE, outcome=Candidate, **more):
    study = Study(space, (outcome(today),), options=options, reference=0, **more)
    return run(study, liking, asks, answer=ranked, outcome=outcome)


def conclude(study, checkpoint=b"", **given):
    return engine.conclude(study, seed=0, checkpoint=checkpoint, **given)


def points_of(window, count=200):
    rng = np.random.default_rng(0)
    return [{name: rng.uniform(*ends) for name, ends in window.items()} for _ in range(count)]


@pytest.fixture(scope="module")
def found():
    return searched(box(2), TODAY, hill, 16)


def test_the_conclusion_is_near_the_best_and_beats_todays_recipe(found):
    end = conclude(*found)
    assert end.settings == pytest.approx({"x0": 0.65, "x1": 0.4}, abs=0.06)
    assert 0.5 < end.beats_reference.low <= end.beats_reference.mean <= end.beats_reference.high
    assert (end.status, end.advice.go_on, end.advice.confirm) == ("provisional", False, True)
    assert list(end.by_judge) == [""]


def test_the_window_is_wide_and_no_worse_than_todays_recipe(found):
    end = conclude(*found)
    assert end.window_claims == ("no_worse",)
    assert np.mean([hill(point) >= hill(TODAY) for point in points_of(end.window)]) >= 0.9
    assert all(high - low > 0.25 for low, high in end.window.values())


def test_without_a_reference_the_window_is_where_a_judge_would_hardly_notice(found):
    end = conclude(replace(found[0], reference=None), found[1])
    assert (end.window_claims, end.beats_reference) == (("alike",), None)
    assert all(0 < high - low < 0.25 for low, high in end.window.values())
    assert not end.advice.confirm


def test_the_window_of_a_setting_that_never_varied_is_short_of_data():
    study = random_study(hill, answer=ranked, aim="one")
    parts = tuple(Candidate({**part.settings, "x2": 0.5}) for part in study.candidates)
    worst = min(range(20), key=lambda part: hill(parts[part].settings))
    end = conclude(replace(study, space=box(3), candidates=parts, reference=worst))
    assert end.window["x2"] == pytest.approx((0.5, 0.5), abs=0.02)
    assert end.short_of_data == ("x2",)


@pytest.mark.parametrize("aim", ["one", "front"])
def test_bounds_narrowed_past_every_part_are_flagged_and_the_search_goes_on(aim):
    study = random_study(hill, parts=30, answer=ranked, aim=aim)
    study = replace(study, space=Space([Float("x0", 1.05, 1.2), Float("x1", 0, 1)]))
    assert conclude(study).warnings[0].code == "ALL_OUTSIDE"
    advice = engine.diagnose(study, seed=0).advice
    assert (advice.step, advice.reason.arguments) == ("search", {"why": "all_outside"})


def test_the_first_recommendation_is_the_best_liked_and_has_met_the_reference(found):
    study, checkpoint = found
    [best] = engine.recommend(study, limit=1, seed=0, checkpoint=checkpoint)
    assert hill(study.candidates[best.candidate].settings) > -0.005
    assert (best.best_at, best.beats_reference.low > 0.5) == (("overall liking",), True)
    shown = [a.shown for a in study.choices]
    shown += engine.ask(study, count=0, seed=0, checkpoint=checkpoint).comparisons
    assert any({0, best.candidate} <= set(members) for members in shown)


def test_the_reference_stays_on_a_small_bench():
    study, _ = searched(box(2), TODAY, hill, 8, options=replace(ONE, bench_size=3))
    assert any(0 in answer.shown for answer in study.choices[-6:])


def test_there_is_no_conclusion_before_a_part_is_judged_and_no_confirmation_without_a_reference(
    found,
):
    with pytest.raises(NoConclusionError, check=lambda e: e.notice.code == "NOTHING_TO_CONCLUDE"):
        conclude(replace(found[0], choices=(), marks=(Mark(0, score=5),)))
    with pytest.raises(NoConclusionError, check=lambda e: e.notice.code == "NO_REFERENCE"):
        engine.ask(replace(found[0], reference=None), confirm=True, seed=0)


def test_an_unacceptable_recipe_is_not_concluded_though_it_wins_every_ranking():
    study = random_study(
        lambda s: s["x0"], inputs=1, parts=10, choices=30, answer=ranked, aim="one"
    )
    order = np.argsort(-study.points()[:, 0]).tolist()
    end = conclude(replace(study, marks=(Mark(order[0], False), Mark(order[1], True))))
    assert end.candidate == order[1]
    none = conclude(replace(study, marks=tuple(Mark(part, False) for part in order)))
    assert none.warnings[0].code == "UNACCEPTABLE"
    assert none.acceptable_chance < 0.5


def costed(settings):
    return Candidate(settings, measurements={"cost": 10 + 5 * settings["x1"]})


def test_with_favour_the_conclusion_saves_most_of_what_can_be_saved_and_is_no_worse():
    goals = {"objectives": (Objective("cost", "minimize"),), "favour": "cost"}
    end = conclude(*searched(box(2), TODAY, hill, 22, outcome=costed, **goals))
    assert hill(end.settings) >= hill(TODAY)
    assert end.settings["x1"] < 0.45 - 0.7 * (0.45 - 0.046)
    assert end.readings["cost"].mean == pytest.approx(10 + 5 * end.settings["x1"], abs=0.05)
    assert end.reference_readings["cost"].mean == pytest.approx(12.25, abs=0.05)


def test_with_favour_todays_recipe_stays_if_only_dearer_ones_are_as_good():
    study = random_study(lambda s: s["x1"], parts=10, choices=20, answer=ranked, aim="one")
    cost = Objective("cost", "minimize", formula="x1")
    today = int(np.argsort(study.points()[:, 1])[4])
    end = conclude(replace(study, reference=today, objectives=(cost,), favour="cost"))
    assert end.candidate == today


def test_the_recipe_and_its_window_keep_a_gauges_limit_and_keep_away_from_failed_runs():
    def outcome(settings):
        return Candidate(settings, Status.FAILED) if settings["x0"] > 0.6 else costed(settings)

    limit = (Objective("cost", at_least=12.2),)
    end = conclude(*searched(box(2), TODAY, hill, 24, outcome=outcome, objectives=limit))
    assert 0.45 < end.settings["x0"] <= 0.6
    assert 0.44 <= end.settings["x1"] < 0.55
    assert np.mean([p["x0"] <= 0.6 and p["x1"] >= 0.44 for p in points_of(end.window)]) >= 0.9


def test_the_window_of_a_mixture_keeps_its_constraints_and_whole_numbers():
    space = Space(
        [
            *(Float(name, 0, 100) for name in "abc"),
            Int("n", 1, 20),
            Category("fat", ["oil", "lard"]),
        ],
        [Linear(dict.fromkeys("abc", 1), equals=100), Linear({"a": 1, "n": 2}, at_most=80)],
    )

    def liking(s):
        return -((s["a"] - 50) ** 2) - (s["b"] - 30) ** 2 - 4 * (s["n"] - 12) ** 2

    today = {"a": 30.0, "b": 50.0, "c": 20.0, "n": 8, "fat": "oil"}
    end = conclude(*searched(space, today, liking, 20))
    assert space.allows(end.settings)
    assert list(end.window) == ["a", "b", "c", "n"]
    assert all(low <= end.settings[name] <= high for name, (low, high) in end.window.items())
    assert all(isinstance(n, int) for n in end.window["n"])
    assert all(a + 2 * n <= 80 for a, n in product(end.window["a"], end.window["n"]))
    low, high = np.array([end.window[name] for name in "abc"]).T
    assert (high - low > 5).all()
    assert (low + high.sum() - high >= 99).all()
    assert (high + low.sum() - low <= 101).all()


def test_the_advice_turns_to_confirming_when_the_budget_is_spent():
    study, checkpoint = searched(box(2), {"x0": 0.05, "x1": 0.9}, hill, 6)
    assert conclude(study, checkpoint).advice.go_on
    spent = replace(study, options=replace(ONE, budget=8))
    advice = engine.diagnose(spent, seed=0, checkpoint=checkpoint).advice
    assert (advice.go_on, advice.confirm) == (False, True)


def test_a_ranking_given_upside_down_is_the_most_doubtful():
    study = random_study(hill, answer=ranked, aim="one")
    order = sorted(range(20), key=lambda part: hill(study.candidates[part].settings))
    slip = ranked(study.candidates, [order[0], order[9], order[-1]], lambda s: -hill(s))
    diagnosis = engine.diagnose(replace(study, choices=(*study.choices, slip)), seed=0)
    assert [doubt.choice for doubt in diagnosis.doubts] == [60]
    assert (diagnosis.utilities, diagnosis.accuracy > 0.9) == (1, True)
