"""Faults that users of other optimisers have reported. The space's own are in space/."""

import math
from dataclasses import replace

import numpy as np
import pytest

import choicebo_engine as engine
from choicebo_engine import (
    Candidate,
    Category,
    Choice,
    Float,
    Int,
    Linear,
    Objective,
    Options,
    Space,
    Status,
    Study,
)
from choicebo_engine.learning.surrogates import Surrogates
from tests.support.studies import box, random_study, run, two_hills


def line(*values):
    return tuple(Candidate({"x0": value}) for value in values)


def assert_all_is_finite(study):
    proposal = engine.ask(study, seed=0)
    diagnosis = engine.diagnose(study, seed=0, checkpoint=proposal.checkpoint)
    figures = [e.elbo + e.psis_loo for e in diagnosis.evidence] + [diagnosis.accuracy]
    figures += [u for standing in diagnosis.standings for u in standing.utilities]
    assert all(map(math.isfinite, [*figures, *proposal.settings[0].values()]))
    assert engine.recommend(study, seed=0, checkpoint=proposal.checkpoint)
    return diagnosis


def test_twin_recipes_fit_and_stay_two_candidates():
    choices = (Choice((0, 1, 2), (1,)),) * 5
    study = Study(box(1), line(0.5, 0.5, 0.5 + 1e-9), choices, Options(initial_candidates=2))
    assert [s.candidate for s in assert_all_is_finite(study).standings] == [0, 1, 2]


def test_odd_ranges_and_a_constant_column_rank_as_the_unit_study_does():
    unit = random_study(lambda s: s["x0"] + 2 * s["x1"], parts=10, choices=40, utilities=1)
    space = Space([Float("a", 1e-6, 1e-5), Float("b", 1e5, 1e7), Float("c", 0, 5)])
    scaled = [
        Candidate({"a": 1e-6 + 9e-6 * s["x0"], "b": 1e5 + 9.9e6 * s["x1"], "c": 3.0})
        for s in (part.settings for part in unit.candidates)
    ]

    def ranking(study):
        [prediction] = engine.predict(study, [[p.settings for p in study.candidates]], seed=0)
        return np.argsort([u.mean for [u] in prediction.utilities]).tolist()

    assert ranking(replace(unit, space=space, candidates=tuple(scaled))) == ranking(unit)


def test_a_ring_of_preferences_fits_and_the_conflict_is_pointed_at():
    ring = [((0, 1), (0,)), ((1, 2), (1,)), ((2, 0), (2,)), *[((0, 1), (1,))] * 3]
    choices = tuple(Choice(*answer) for answer in ring)
    study = Study(box(1), line(0.1, 0.5, 0.9), choices, Options(initial_candidates=2))
    assert assert_all_is_finite(study).doubts[0].choice == 0


@pytest.mark.parametrize("chosen", [2, 3])
def test_one_utility_and_a_judge_who_chooses_several_parts_goes_on_exploring(chosen):
    study = random_study(two_hills, parts=8, choices=15, utilities=1)
    study = replace(study, choices=tuple(Choice(c.shown, c.shown[:chosen]) for c in study.choices))
    assert_all_is_finite(study)
    points = study.space.encode(engine.ask(study, count=4, seed=0).settings)
    assert np.ptp(points, axis=0).max() > 0.3


def test_an_optimum_on_an_integer_limit_is_reached_and_never_passed():
    space = Space([Int(n, 1, 10) for n in "abc"], [Linear(dict.fromkeys("abc", 1), at_most=10)])
    study, _ = run(Study(space, options=Options(utilities=1)), lambda s: math.prod(s.values()), 16)
    assert max(sum(part.settings.values()) for part in study.candidates) == 10
    assert max(math.prod(part.settings.values()) for part in study.candidates) == 36


def test_a_small_space_ends_exhausted_and_comparisons_go_on():
    study = Study(Space([Int("n", 1, 5)]))
    assert engine.ask(study, count=10, seed=0).exhausted
    study, checkpoint = run(study, lambda s: s["n"], 1, count=10)
    assert sorted(part.settings["n"] for part in study.candidates) == [1, 2, 3, 4, 5]
    for _ in range(12):
        proposal = engine.ask(study, seed=0, checkpoint=checkpoint)
        assert (proposal.settings, proposal.exhausted) == ((), True)
        assert proposal.comparisons
        study, checkpoint = run(study, lambda s: s["n"], 1, checkpoint=checkpoint)
    assert not engine.diagnose(study, seed=0).advice.go_on


def late_runs_past_an_edge(status):
    def outcome(settings):
        return Candidate(settings, status if settings["x0"] > 0.6 else Status.MADE)

    def quality(settings):
        return settings["x0"] - (settings["x1"] - 0.5) ** 2

    study, _ = run(Study(box(2), options=Options(utilities=1)), quality, 30, outcome=outcome)
    late = [part.settings["x0"] for part in study.candidates[-15:]]
    return np.mean(np.greater(late, 0.6)), max(study.points()[study.made(), 0])


def test_failed_runs_are_avoided_while_the_edge_is_approached():
    failing, nearest = late_runs_past_an_edge(Status.FAILED)
    assert failing < 0.4
    assert nearest > 0.56


def test_abandoned_runs_cause_no_avoidance():
    assert late_runs_past_an_edge(Status.ABANDONED)[0] > 0.6


def test_old_choices_count_after_the_bounds_are_narrowed():
    def quality(settings):
        return -abs(settings["x"] - 4)

    wide, checkpoint = run(Study(Space([Float("x", 0, 10)])), quality, 10)
    narrow = replace(wide, space=Space([Float("x", 2, 5)]))
    proposal = engine.ask(narrow, count=3, seed=0, checkpoint=checkpoint)
    assert all(2 <= settings["x"] <= 5 for settings in proposal.settings)
    [prediction] = engine.predict(narrow, [[{"x": 4}, {"x": 2}]], seed=0)
    assert prediction.likeliest_choice == (0,)
    elsewhere = replace(wide, space=Space([Float("x", 6, 10)]))
    best = engine.recommend(elsewhere, seed=0, checkpoint=checkpoint)
    assert min(wide.candidates[r.candidate].settings["x"] for r in best) >= 6


def test_widened_bounds_and_a_new_category_are_explored():
    def quality(settings):
        return -abs(settings["x"] - 14) / 10 + (settings["resin"] == "new")

    space = Space([Float("x", 0, 10), Category("resin", ["abs", "pla"])])
    study, checkpoint = run(Study(space, options=Options(utilities=1)), quality, 10)
    space = Space([Float("x", 0, 20), Category("resin", ["abs", "pla", "new"])])
    study, checkpoint = run(replace(study, space=space), quality, 14, checkpoint=checkpoint)
    best = study.candidates[engine.recommend(study, seed=0, checkpoint=checkpoint)[0].candidate]
    assert best.settings == {"x": pytest.approx(14, abs=2), "resin": "new"}


def test_a_checkpoint_from_other_bounds_is_ignored():
    study = random_study(two_hills, utilities=2)
    wider = replace(study, space=Space([Float("x0", 0, 10), Float("x1", 0, 1)]))
    checkpoint = engine.ask(study, seed=0).checkpoint
    assert engine.ask(wider, seed=0, checkpoint=checkpoint) == engine.ask(wider, seed=0)


def test_runs_that_fail_whatever_their_settings_cause_no_avoidance():
    study = random_study(two_hills, parts=30, utilities=2)
    rng = np.random.default_rng(1)
    failed = tuple(Candidate({"x0": a, "x1": b}, Status.FAILED) for a, b in rng.random((8, 2)))
    study = replace(study, candidates=study.candidates + failed)
    assert Surrogates.of(study, seed=0, checkpoint=b"").runs is None
    assert engine.diagnose(study, seed=0).advice.go_on


def test_eight_utilities_fit_and_propose():
    study = random_study(lambda s: list(s.values()), inputs=8, choices=30, size=10, utilities=8)
    assert len(assert_all_is_finite(study).standings[0].utilities) == 8


def test_each_lot_gets_its_own_candidates_and_recommendation():
    def quality(settings):
        return -abs(settings["x"] - {"A": 0.2, "B": 0.8}[settings["lot"]])

    space = Space([Float("x", 0, 1), Category("lot", ["A", "B"], context=True)])
    study, checkpoint = Study(space, options=Options(utilities=1)), b""
    for lot in "AB" * 3:
        before = len(study.candidates)
        study, checkpoint = run(study, quality, 3, checkpoint=checkpoint, context={"lot": lot})
        assert {part.settings["lot"] for part in study.candidates[before:]} == {lot}
    for lot, optimum in [("A", 0.2), ("B", 0.8)]:
        best = engine.recommend(study, context={"lot": lot}, seed=0, checkpoint=checkpoint)
        assert study.candidates[best[0].candidate].settings == {
            "x": pytest.approx(optimum, abs=0.1),
            "lot": lot,
        }


@pytest.mark.parametrize("readings", [[5.0] * 8, [0.0], [1e300, -1e300, 0.0], [1e-300, 3e-300]])
def test_odd_readings_fit(readings):
    study = random_study(two_hills, parts=8, choices=8, utilities=2)
    parts = [replace(p, measurements={"g": r}) for p, r in zip(study.candidates, readings)]  # noqa: B905
    parts += study.candidates[len(parts) :]
    objective = Objective("g", "maximize", at_least=-1.0)
    assert_all_is_finite(replace(study, candidates=tuple(parts), objectives=(objective,)))


def with_far_run(study):
    far = Candidate({"x0": 1e200, "x1": -1e9})
    return replace(study, candidates=(far, *study.candidates[1:]))


def test_an_old_run_far_outside_the_bounds_leaves_every_figure_finite():
    assert_all_is_finite(with_far_run(random_study(two_hills, parts=10, choices=20, utilities=2)))


def test_an_old_run_far_outside_the_bounds_fits():
    study = with_far_run(random_study(two_hills, utilities=2))
    good, poor = {"x0": 0.5, "x1": 0.4}, {"x0": 0.5, "x1": 0.95}
    [prediction] = engine.predict(study, [[good, poor]], seed=0)
    assert prediction.probabilities == pytest.approx([1, 0], abs=0.1)


def test_a_mistyped_run_leaves_no_trace_once_abandoned():
    study = random_study(two_hills, utilities=2)
    mistyped = Candidate({"x0": 500.0, "x1": 0.5}, Status.ABANDONED)
    sets = [[{"x0": 0.5, "x1": 0.4}, {"x0": 0.1, "x1": 0.4}]]
    with_it = replace(study, candidates=(*study.candidates, mistyped))
    assert engine.predict(with_it, sets, seed=0) == engine.predict(study, sets, seed=0)


@pytest.mark.parametrize("far", [1e4, -1e12, 1e99])
def test_settings_far_outside_the_bounds_can_be_predicted(far):
    study = random_study(two_hills, parts=10, choices=20, utilities=2)
    members = [{"x0": x, "x1": 0.5} for x in (far, far, 2 * far, 0.5)]
    [prediction] = engine.predict(study, [members], seed=0)
    assert all(0 <= chance <= 1 for chance in prediction.probabilities)
    assert sum(prediction.probabilities) >= 0.999


def test_a_corrected_reading_leaves_no_trace():
    def weighed(typo):
        parts = random_study(two_hills).candidates
        readings = [typo, *(part.settings["x0"] for part in parts[1:])]
        parts = [replace(p, measurements={"g": r}) for p, r in zip(parts, readings, strict=True)]
        return Study(box(2), tuple(parts), objectives=(Objective("g", "maximize"),))

    checkpoint, corrected = engine.ask(weighed(640.0), seed=0).checkpoint, weighed(0.64)
    assert engine.ask(corrected, seed=0, checkpoint=checkpoint) == engine.ask(corrected, seed=0)
