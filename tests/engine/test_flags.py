"""A result that needs care says so, in the reply itself and under both aims."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import choicebo_engine as engine
from choicebo_engine import (
    Candidate,
    Category,
    Choice,
    Float,
    Linear,
    Mark,
    Objective,
    Options,
    Space,
    Status,
    Study,
)
from choicebo_engine.learning import learn
from tests.support.notices import codes, data
from tests.support.studies import box, judged, random_study


def hill(settings):
    return -((settings["x0"] - 0.3) ** 2) - (settings["x1"] - 0.6) ** 2


@pytest.fixture(scope="module", params=["front", "one"])
def aim(request):
    return request.param


@pytest.fixture(scope="module")
def study(aim):
    return random_study(hill, parts=12, choices=30, aim=aim, utilities=1)


def measured(study, objective, read):
    parts = (replace(p, measurements={objective.name: read(p.settings)}) for p in study.candidates)
    return replace(study, candidates=tuple(parts), objectives=(objective,))


def forecasts(study, *recipes):
    return engine.predict(study, [recipes], seed=0)[0].forecasts


def test_a_healthy_recommendation_has_no_warning(study):
    assert engine.recommendation_warnings(study) == ()
    assert engine.recommend(study, seed=0)[0].warnings == ()


def test_the_chances_of_unjudged_parts_come_from_a_joint_draw(aim):
    everything = random_study(hill, inputs=4, parts=40, choices=0, aim=aim, utilities=1)
    choices = random_study(hill, inputs=4, parts=12, choices=8).choices
    study = replace(everything, choices=choices)
    stated = np.array([s.probability for s in engine.diagnose(study, seed=0).standings])

    model = learn(study, seed=0)
    mean, covariance = model.restarts.at(
        model.restarts.basis.parts.new_tensor(study.points())[None]
    )
    rng = np.random.default_rng(0)
    draws = [
        rng.multivariate_normal(m[0, 0].numpy(), c[0, 0].numpy(), 2000)
        for m, c in zip(mean, covariance, strict=True)
    ]
    assert stated[12:].sum() == pytest.approx((np.vstack(draws).argmax(1) >= 12).mean(), abs=0.07)
    unjudged = [r for r in engine.recommend(study, seed=0) if r.candidate >= 12]
    assert unjudged
    assert all(r.warnings[0].code == "UNJUDGED" for r in unjudged)


def test_a_part_that_wins_against_its_settings_is_listed_as_worth_making_again(aim):
    study = random_study(hill, parts=50, choices=200, size=2, aim=aim, utilities=1)
    order = sorted(range(50), key=lambda part: hill(study.candidates[part].settings))
    lucky, lost_to = order[20], order[35]
    others = tuple(choice for choice in study.choices if lucky not in choice.shown)
    own = (Choice((lucky, p), (p if p == lost_to else lucky,)) for p in order if p != lucky)
    listed = engine.recommend(replace(study, choices=(*others, *own)), seed=0)
    by_part = {recommendation.candidate: recommendation for recommendation in listed}
    assert data(by_part[lucky].warnings)[0] == ("LUCKY", {"wins": 48, "pairs": 49})
    assert by_part.keys() & order[-2:]


def test_the_first_part_for_one_recipe_is_the_best_and_not_the_least_known():
    parts = [Candidate({"x0": 0.3 + 0.001 * k, "x1": 0.6}) for k in range(6)]
    parts += [Candidate({"x0": 0.45, "x1": 0.45}), Candidate({"x0": 0.0, "x1": 1.0})]
    ties = tuple(Choice(pair, pair) for pair in combinations(range(6), 2))
    wins = tuple(Choice((k, 6), (k,)) for k in range(6))
    study = Study(box(2), tuple(parts), ties + wins, Options(aim="one", utilities=1))
    assert engine.recommend(study, limit=3, seed=0)[0].candidate < 6


def test_an_equality_that_sums_to_zero_does_not_hide_the_best_part(aim):
    space = Space(
        [Float("a", 0, 1), Float("b", 0, 1), Float("c", 0, 2)],
        [Linear({"a": 1, "b": 1, "c": -1}, at_least=0, at_most=0)],
    )
    study = Study(space, options=Options(aim=aim, utilities=1))
    parts = tuple(map(Candidate, engine.ask(study, count=20, seed=0).settings))
    pairs = combinations(range(20), 2)
    choices = tuple(judged(parts, pair, lambda s: s["a"] - s["b"]) for pair in pairs)
    best = engine.recommend(replace(study, candidates=parts, choices=choices), seed=0)[0]
    assert parts[best.candidate] == max(parts, key=lambda p: p.settings["a"] - p.settings["b"])
    assert best.warnings == ()


def test_a_forecast_at_a_failed_run_gives_the_chance_of_failure(study):
    recipe = {"x0": 0.31, "x1": 0.61}
    failed = replace(study, candidates=(*study.candidates, Candidate(recipe, Status.FAILED)))
    there, elsewhere = forecasts(failed, recipe, study.candidates[0].settings)
    assert there.failure_chance > 1.5 * elsewhere.failure_chance
    assert data(there.warnings) == [("RUN_FAILED", {"parts": ["13"]})]
    assert elsewhere.warnings == ()


def test_a_forecast_flags_a_mixture_that_does_not_add_up(study):
    mixture = replace(study.space, constraints=[Linear({"x0": 1, "x1": 1}, at_least=1, at_most=1)])
    over, right = forecasts(
        replace(study, space=mixture), {"x0": 0.47, "x1": 0.6}, {"x0": 0.4, "x1": 0.6}
    )
    assert (over.allowed, right.allowed, right.warnings) == (False, True, ())
    assert codes(over.warnings) == ["NOT_ALLOWED"]
    assert "1.07" in over.warnings[0].arguments["breaches"][0]


def test_a_forecast_gives_liking_readings_and_limits(study):
    study = measured(study, Objective("warp", at_most=0.5), lambda s: s["x0"])
    worst = min(range(12), key=lambda part: hill(study.candidates[part].settings))
    today = study.candidates[worst].settings
    good, poor, same = forecasts(
        replace(study, reference=worst), {"x0": 0.3, "x1": 0.6}, {"x0": 0.9, "x1": 0.2}, today
    )
    assert poor.liking.mean < 0.3 < 0.5 < good.liking.low
    assert good.beats_reference.mean > 0.9
    assert same.beats_reference.mean == pytest.approx(0.5, abs=0.01)
    assert poor.readings["warp"].mean == pytest.approx(0.9, abs=0.05)
    assert (good.within_limits, poor.within_limits) == pytest.approx((1, 0), abs=0.01)
    assert codes(poor.warnings) == ["LIKELY_SCRAP"]


def test_a_forecast_of_an_empty_study_says_that_nothing_is_known(aim):
    [forecast] = forecasts(Study(box(1), options=Options(aim=aim)), {"x0": 0.5})
    assert (forecast.liking, forecast.beats_reference) == (None, None)
    assert codes(forecast.warnings) == ["NOTHING_JUDGED"]


def test_bounds_narrowed_past_every_part_are_flagged_wherever_a_part_is_shown(study):
    narrow = replace(study, space=Space([Float("x0", 1.0, 1.2), Float("x1", 0, 1)]))
    [warning] = engine.recommendation_warnings(narrow)
    assert (warning.code, warning.subject) == ("ALL_OUTSIDE", "study")
    assert warning in engine.diagnose(narrow, seed=0).warnings
    assert all(r.warnings[0].code == "NOT_ALLOWED" for r in engine.recommend(narrow, seed=0))


@pytest.mark.parametrize(
    ("parameter", "made", "wanted"),
    [
        (Category("lot", ["abs", "pla"], context=True), "abs", "pla"),
        (Float("lot", 10, 90, context=True), 20.0, 80),
    ],
)
def test_a_context_that_no_part_was_made_in_is_flagged(study, parameter, made, wanted):
    parts = tuple(Candidate({**part.settings, "lot": made}) for part in study.candidates)
    study = replace(study, space=Space([*study.space.parameters, parameter]), candidates=parts)
    context = {"lot": wanted}
    assert engine.recommendation_warnings(study, context={"lot": made}) == ()
    [warning] = engine.recommendation_warnings(study, context=context)
    assert data([warning]) == [("NEW_CONTEXT", {"setting": "lot", "value": wanted})]
    assert warning in forecasts(study, {"x0": 0.5, "x1": 0.5, **context})[0].warnings
    own = data(engine.recommend(study, context=context, seed=0)[0].warnings)
    assert own[0] == ("OTHER_CONTEXT", {"setting": "lot", "value": made, "wanted": wanted})


def test_parts_with_a_cost_and_no_answer_are_of_unknown_quality(study):
    study = measured(replace(study, choices=()), Objective("cost", "minimize"), lambda s: s["x0"])
    [warning] = engine.recommendation_warnings(study)
    assert data([warning]) == [("NOTHING_JUDGED", {"ranked_by": ["cost"]})]
    assert warning in engine.diagnose(study, seed=0).warnings
    assert engine.recommend(study, seed=0)[0].warnings[0].code == "QUALITY_UNKNOWN"


def test_an_empty_recommendation_gives_its_true_reason(study):
    def reason(study):
        assert engine.recommend(study, seed=0) == ()
        return engine.recommendation_warnings(study)[0]

    breaking = measured(study, Objective("gap", at_least=5), lambda s: s["x0"])
    limits = {"limits": {"gap": {"at_least": 5}}, "unmeasured": 0}
    assert data([reason(breaking)]) == [("ALL_BREAK_LIMITS", limits)]
    assert reason(replace(study, choices=())).code == "NOTHING_JUDGED"
    nothing = replace(study, candidates=(), choices=())
    assert reason(nothing).code == "NO_PARTS"
    failed = Candidate(study.candidates[0].settings, Status.FAILED)
    assert reason(replace(nothing, candidates=(failed,))).code == "ALL_RUNS_FAILED"


def test_a_recommended_part_that_was_rejected_or_never_measured_says_so(study):
    marks = tuple(Mark(part, acceptable=False) for part in range(12))
    study = replace(study, marks=marks, objectives=(Objective("gap", at_least=1, at_most=2),))
    assert codes(engine.recommendation_warnings(study)) == ["NOTHING_ACCEPTED"]
    assert data(engine.recommend(study, seed=0)[0].warnings) == [
        ("REJECTED", {}),
        ("NO_READING", {"gauge": "gap", "at_least": 1, "at_most": 2}),
    ]


def test_a_split_vote_on_one_part_gives_one_warning():
    marks = tuple(Mark(0, acceptable=judge == "a", judge=judge) for judge in "abc")
    space = Space([Category("resin", ["abs"])])
    study = Study(space, (Candidate({"resin": "abs"}),), marks=marks, options=Options(aim="one"))
    for result in (engine.conclude(study, seed=0), *engine.recommend(study, seed=0)):
        own = [warning for warning in result.warnings if warning.subject == "recipe"]
        assert data(own) == [("SPLIT_VOTE", {"accepted": 1, "rejected": 2})]


@pytest.mark.parametrize(("answers", "early"), [(0, True), (4, True), (30, False)])
def test_a_few_answers_are_too_early_to_say(study, answers, early):
    study = replace(study, choices=study.choices[:answers], options=Options(aim=study.options.aim))
    assert engine.diagnose(study, seed=0).too_early == early
