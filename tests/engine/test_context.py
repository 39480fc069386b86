"""Inputs that the plant sets: a numeric one that moves the best recipe, and lots."""

from dataclasses import replace

import pytest

import choicebo_engine as engine
from choicebo_engine import Candidate, Category, Float, Objective, Options, Space, Status, Study
from tests.support.studies import run

HUMID = Space([Float("x0", 0, 1), Float("x1", 0, 1, context=True)])


def test_proposals_and_the_recommendation_follow_a_numeric_context():
    def quality(settings):
        return -abs(settings["x0"] - settings["x1"])

    study, checkpoint = Study(HUMID, options=Options(utilities=1)), b""
    for humidity in (0.15, 0.85, 0.5, 0.25, 0.75) * 6:
        study, checkpoint = run(study, quality, 1, checkpoint=checkpoint, context={"x1": humidity})
    for humidity in (0.2, 0.8):
        given = {"context": {"x1": humidity}, "seed": 0, "checkpoint": checkpoint}
        best = study.candidates[engine.recommend(study, **given)[0].candidate]
        assert best.settings["x0"] == pytest.approx(humidity, abs=0.12)
        [settings] = engine.ask(study, **given).settings
        assert settings == {"x0": pytest.approx(humidity, abs=0.2), "x1": humidity}


def test_a_reading_from_another_context_does_not_speak_for_this_one():
    def weighed(settings):
        weight = (settings["x0"] - 0.5) ** 2 + 3 * settings["x1"]
        return Candidate(settings, measurements={"weight": weight})

    parts = tuple(
        weighed({"x0": a / 4, "x1": (a + 5 * b) / 20}) for a in range(5) for b in range(4)
    )
    study = Study(HUMID, parts, objectives=(Objective("weight", "minimize"),))
    best = engine.recommend(study, context={"x1": 0.9}, seed=0)[0]
    assert parts[best.candidate].settings["x0"] == pytest.approx(0.5, abs=0.1)


def test_a_part_to_come_from_another_lot_changes_no_proposal():
    def weighed(x, lot):
        weight = (x - 0.5) ** 2 + (lot == "A")
        return Candidate({"x": x, "lot": lot}, measurements={"weight": weight})

    space = Space([Float("x", 0, 1), Category("lot", ["A", "B"], context=True)])
    parts = tuple(weighed(x, lot) for x in (0.0, 0.1, 0.25, 0.8, 1.0) for lot in "AB")
    study = Study(space, parts, objectives=(Objective("weight", "minimize"),))
    waiting = replace(study, candidates=(*parts, Candidate({"x": 0.5, "lot": "B"}, Status.PENDING)))
    plain, beside = (engine.ask(s, context={"lot": "A"}, seed=0) for s in (study, waiting))
    assert beside.settings == plain.settings
