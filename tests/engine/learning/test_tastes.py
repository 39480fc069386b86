from dataclasses import replace

import numpy as np
import pytest
import torch

import choicebo_engine as engine
from choicebo_engine import Candidate, Choice, Options, Ranking, Study
from choicebo_engine.inference.paths import Paths
from choicebo_engine.learning import learn
from choicebo_engine.learning.priors import problem_for
from choicebo_engine.likelihood.panel import PanelLikelihood
from tests.support.studies import box

SWEET, DRY = np.array([0.8, 0.6]), np.array([0.2, 0.6])
TODAY = {"x0": 0.35, "x1": 0.3}


def tasted(peaks, *, sets=25, parts=20, answer=lambda s, o, j: Ranking(s, tuple(zip(o)), j)):
    """Each judge likes their own peak, or with none answers at random."""
    rng = np.random.default_rng(0)
    points = np.vstack([[*TODAY.values()], rng.random((parts - 1, 2))])
    answers = []
    for _ in range(sets):
        shown = rng.choice(parts, 3, replace=False)
        for judge, peak in peaks.items():
            gaps = rng.random(3) if peak is None else np.linalg.norm(points[shown] - peak, axis=1)
            answers.append(answer(tuple(shown.tolist()), shown[gaps.argsort()].tolist(), judge))
    made = tuple(Candidate({"x0": a, "x1": b}) for a, b in points.tolist())
    return Study(box(2), made, tuple(answers), Options(aim="one"), reference=0)


def favourite(shown, order, judge):
    return Choice(shown, (order[0],), judge)


@pytest.fixture(scope="module")
def split():
    study = tasted({"a": SWEET, "b": SWEET, "c": DRY})
    return study, {"seed": 0, "checkpoint": engine.fit(study, seed=0)}


def test_integrating_the_departures_out_is_the_joint_gaussian():
    study = tasted({"a": SWEET, "b": DRY}, sets=4, parts=5)
    likelihood = PanelLikelihood.of(study.choices)
    problem = problem_for(study, torch.from_numpy(study.points()), likelihood)
    state = problem.cold_state(1, 1, torch.Generator().manual_seed(0))
    posterior, edges = problem.posterior(state), likelihood.edges

    trends = problem.basis.trends * state.departures[0, 0].exp()
    by_judge = [
        torch.cat([posterior.features[0, 0], trends * (g == 0), trends * (g == 1)], 1)
        for g in range(2)
    ]
    seen = edges.by_group.differences(torch.cat(by_judge))
    offset = posterior.offset[0, 0, :, 0]
    shift = state.shift[0, 0] - state.precision[0, 0] * edges.differences(offset)
    covariance = (torch.eye(seen.shape[1]) + seen.T * state.precision[0, 0] @ seen).inverse()
    mean = covariance @ seen.T @ shift

    rows = torch.arange(len(offset)).expand(2, -1)
    means, covariances = posterior.of_parts(rows, torch.arange(2))
    for g, features in enumerate(by_judge):
        torch.testing.assert_close(means[0, 0, g], offset + features @ mean)
        torch.testing.assert_close(covariances[0, 0, g], features @ covariance @ features.T)
    divergence = (covariance.trace() + mean @ mean - len(mean) - covariance.logdet()) / 2
    torch.testing.assert_close(posterior.divergence()[0], divergence)


def test_one_judges_paths_have_the_moments_of_their_posterior(split):
    study, fitted = split
    posterior = learn(study, **fitted).seen_by("c").best_restart
    point = torch.tensor([[1.0, 0.0]], dtype=torch.float64)
    values = Paths.draw(posterior, 20_000, torch.Generator().manual_seed(0))(point)
    mean, variance = map(float, posterior.at(point[None]))
    assert float(values.mean()) == pytest.approx(mean, abs=1e-2)
    assert float(posterior.expected(point)) == pytest.approx(mean)
    assert float(values.var()) == pytest.approx(variance, rel=0.05)


def test_the_panels_verdict_gives_each_judges_own(split):
    study, fitted = split
    end = engine.conclude(study, **fitted)
    assert min(end.by_judge["a"].mean, end.by_judge["b"].mean) > 0.9
    truly_liked = np.linalg.norm([*end.settings.values()] - DRY) < np.hypot(0.15, 0.3)
    assert (end.by_judge["c"].mean > 0.5) == truly_liked
    average = np.mean([share.mean for share in end.by_judge.values()])
    assert end.beats_reference.mean == pytest.approx(average, abs=0.03)


@pytest.mark.parametrize(("judge", "peak"), [("a", SWEET), ("c", DRY)])
def test_each_verb_follows_the_judge_that_it_is_given(split, judge, peak):
    study, fitted = split
    assert engine.conclude(study, judge=judge, **fitted).settings["x0"] == pytest.approx(
        peak[0], abs=0.15
    )
    best = engine.recommend(study, judge=judge, **fitted)[0].candidate
    assert study.candidates[best].settings["x0"] == pytest.approx(peak[0], abs=0.2)
    pair = [{"x0": x, "x1": 0.6} for x in (peak[0], 1 - peak[0])]
    assert engine.predict(study, [pair], judge=judge, **fitted)[0].probabilities[0] > 0.9


def test_a_prediction_for_the_panel_is_of_any_one_of_its_judges(split):
    study, fitted = split
    [prediction] = engine.predict(study, [[{"x0": x, "x1": 0.6} for x in (0.8, 0.2)]], **fitted)
    assert prediction.probabilities == pytest.approx([2 / 3, 1 / 3], abs=0.05)


def test_the_recipe_for_the_least_pleased_is_a_gain_for_all(split):
    study, fitted = split
    end = engine.conclude(study, least_pleased=True, **fitted)
    recipe, today = np.array([*end.settings.values()]), np.array([*TODAY.values()])
    for peak in (SWEET, DRY):
        assert np.linalg.norm(recipe - peak) < np.linalg.norm(today - peak)


def test_the_window_for_the_least_pleased_is_no_worse_for_any_judge(split):
    study, fitted = split
    end = engine.conclude(study, least_pleased=True, **fitted)
    assert end.window_claims == ("no_worse",)
    points = np.random.default_rng(0).uniform(*np.array([*end.window.values()]).T, (200, 2))
    for peak in (SWEET, DRY):
        usual = np.linalg.norm(np.array([*TODAY.values()]) - peak)
        assert np.mean(np.linalg.norm(points - peak, axis=1) <= usual) >= 0.9


def test_a_steady_taste_is_reliable_and_a_random_judge_is_not():
    model = learn(tasted({"a": SWEET, "b": SWEET, "c": DRY, "d": None}, sets=40), seed=0)
    reliability = 1 - model.habits.slip_rates.mean(0)
    assert reliability[:3].min() > 0.9
    assert reliability[3] < 0.6


def test_a_panel_that_agrees_concludes_as_one_judge_would():
    panel = tasted({"a": SWEET, "b": SWEET, "c": SWEET})
    alone = replace(panel, choices=tuple(replace(a, judge="") for a in panel.choices))
    ends = [engine.conclude(study, seed=0).settings for study in (panel, alone)]
    assert ends[0] == pytest.approx(ends[1], abs=0.05)


@pytest.mark.parametrize("aim", ["front", "one"])
def test_a_judge_who_never_picks_two_is_not_predicted_to(aim):
    study = replace(tasted({"": SWEET}, answer=favourite), options=Options(aim=aim))
    [prediction] = engine.predict(study, [[TODAY, TODAY, {"x0": 0.36, "x1": 0.3}]], seed=0)
    assert sum(prediction.probabilities) == pytest.approx(1)
    assert len(prediction.utilities[0]) == 1


def test_the_least_pleased_keep_their_quality_under_favour_with_no_reference():
    cost = engine.Objective("cost", "minimize", formula="x0")
    study = tasted({"a": SWEET, "b": SWEET})
    study = replace(study, reference=None, objectives=(cost,), favour="cost")
    assert engine.conclude(study, least_pleased=True, seed=0).settings["x0"] > 0.55


def test_a_scorers_edges_keep_their_keys_when_another_judge_answers():
    marks = [engine.Mark(k, score=k + 1.0, judge="scorer") for k in range(3)]
    before = PanelLikelihood.of([], marks).edges.keys.tolist()
    after = PanelLikelihood.of([Choice((0, 1), (0,), "new")], marks).edges.keys.tolist()
    assert set(before) < set(after)
