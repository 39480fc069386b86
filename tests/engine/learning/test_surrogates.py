from dataclasses import replace

import numpy as np
import pytest
import torch

import choicebo_engine as engine
from choicebo_engine import Candidate, Choice, Objective, Options, Ranking, Status, Study
from choicebo_engine.inference import variational
from choicebo_engine.learning import learn
from tests.support.studies import box, random_study, ranked, run, two_hills

ONE = Options(aim="one")


def hill(settings):
    return -((settings["x0"] - 0.3) ** 2) - (settings["x1"] - 0.6) ** 2


def test_a_checkpoint_that_is_up_to_date_is_fitted_no_further():
    study = random_study(two_hills, parts=10, choices=15)
    parts = [replace(part, measurements={"g": part.settings["x0"]}) for part in study.candidates]
    failed = Candidate({"x0": 1.0, "x1": 1.0}, Status.FAILED)
    study = replace(study, candidates=(*parts, failed), objectives=(Objective("g", "minimize"),))
    checkpoint = engine.fit(study, seed=0)
    waiting = replace(study, candidates=(*study.candidates, replace(failed, status=Status.PENDING)))
    assert engine.fit(waiting, seed=1, checkpoint=checkpoint) == checkpoint

    overridden = replace(parts[0], settings={"x0": 0.0, "x1": 0.0})
    changed = replace(study, candidates=(overridden, *study.candidates[1:]))
    assert engine.fit(changed, seed=1, checkpoint=checkpoint) != checkpoint


def test_samples_taken_in_small_batches_give_the_same_fit(monkeypatch):
    study = replace(random_study(hill, parts=12, choices=30), options=Options(utilities=1))
    sets = [[a.settings, b.settings] for a, b in zip(*[iter(study.candidates)] * 2, strict=True)]
    whole = [p.probabilities[0] for p in engine.predict(study, sets, seed=0)]
    monkeypatch.setattr(variational, "MOST_NUMBERS", 800)
    batched = [p.probabilities[0] for p in engine.predict(study, sets, seed=0)]
    assert batched == pytest.approx(whole, abs=0.1)


def test_a_formula_is_favoured_without_readings_or_uncertainty():
    cost = Objective("cost", "minimize", formula="2 + x0 + x1")
    today = Candidate({"x0": 0.5, "x1": 0.8})
    study = Study(box(2), (today,), options=ONE, objectives=(cost,), reference=0, favour="cost")
    study, checkpoint = run(study, hill, 16, answer=ranked)
    end = engine.conclude(study, seed=0, checkpoint=checkpoint)
    reading = end.readings["cost"]
    assert [reading.low, reading.high] == pytest.approx([2 + sum(end.settings.values())] * 2)
    assert reading.mean < 2.75  # today's costs 3.3, and the cheapest that is no worse 2.5
    assert hill(end.settings) >= 1.05 * hill(today.settings)


def test_one_mistyped_setting_leaves_the_accuracy_as_it_was():
    study = random_study(hill, parts=40, choices=80)
    mistyped = replace(study.candidates[7], settings={**study.candidates[7].settings, "x0": 36.0})
    dirty = replace(study, candidates=(*study.candidates[:7], mistyped, *study.candidates[8:]))
    pairs = [
        [{"x0": a, "x1": b} for a, b in pair]
        for pair in np.random.default_rng(1).random((200, 2, 2)).tolist()
    ]
    right = [
        (prediction.probabilities[0] > 0.5) == (hill(a) > hill(b))
        for prediction, (a, b) in zip(engine.predict(dirty, pairs, seed=0), pairs, strict=True)
    ]
    assert np.mean(right) > 0.92


@pytest.mark.parametrize("seed", range(2))
def test_many_noisy_answers_with_ties_about_one_attribute_are_one_utility(seed):
    rng = np.random.default_rng(seed)
    grid = [{"x0": a, "x1": b} for a in (0, 0.5, 1) for b in (0, 0.5, 1)]
    choices = []
    for _ in range(800):
        a, b = rng.choice(len(grid), 2, replace=False).tolist()
        lead = grid[a]["x0"] - grid[b]["x0"] + grid[a]["x1"] - grid[b]["x1"] + rng.logistic(0, 0.6)
        choices.append(Choice((a, b), (a, b) if abs(lead) < 0.4 else (a if lead > 0 else b,)))
    study = Study(box(2), tuple(map(Candidate, grid)), tuple(choices))
    assert learn(study, seed=seed).num_outputs == 1


@pytest.mark.slow
@pytest.mark.parametrize("aim", ["front", "one"])
def test_the_fit_to_a_faultless_judge_holds_as_the_parts_close_in(aim):
    def answer(parts, shown, liking):
        order = sorted(shown, key=lambda i: -liking(parts[i].settings))
        return Choice(shown, (order[0],)) if aim == "front" else Ranking(shown, tuple(zip(order)))

    study, checkpoint = run(Study(box(2), options=Options(aim=aim)), hill, 55, answer=answer)
    model = learn(study, seed=0, checkpoint=checkpoint)
    assert torch.all(model.habits.slip_rates < 0.03)
    best = engine.recommend(study, seed=0, checkpoint=checkpoint)[0]
    assert hill(study.candidates[best.candidate].settings) > -0.005


def test_todays_recipe_is_kept_if_it_beats_a_catalogue_that_lacks_it():
    study = random_study(hill, parts=8, choices=20, answer=ranked, aim="one")
    best = max(range(8), key=lambda part: hill(study.candidates[part].settings))
    space = replace(study.space, catalogue=[{"x0": 1.0, "x1": 0.0}, {"x0": 1.0, "x1": 0.1}])
    assert engine.conclude(replace(study, space=space, reference=best), seed=0).candidate == best


def test_predict_works_under_favour_once_every_judged_part_has_failed():
    study = random_study(hill, parts=3, choices=2)
    failed = tuple(replace(part, status=Status.FAILED) for part in study.candidates)
    cost = Objective("cost", "minimize", formula="x0")
    study = replace(study, candidates=failed, objectives=(cost,), favour="cost")
    [prediction] = engine.predict(study, [[failed[0].settings]], seed=0)
    assert prediction.forecasts[0].failure_chance > 0.5


def test_a_gauge_that_grew_one_reading_at_a_time_forgets_its_first_fit():
    parts = tuple(Candidate({"x0": x}, measurements={"cost": x}) for x in np.arange(15) * 0.618 % 1)
    checkpoint = b""
    for count in range(10, 16):
        study = Study(box(1), parts[:count], objectives=(Objective("cost", "minimize"),))
        checkpoint = engine.fit(study, seed=0, checkpoint=checkpoint)
    warm, cold = (
        engine.predict(study, [[{"x0": 1.0}]], seed=0, checkpoint=start)[0].forecasts[0]
        for start in (checkpoint, engine.fit(study, seed=0))
    )
    assert warm.readings == cold.readings
