from dataclasses import replace

import pytest

from choicebo_engine import Candidate, Category, Float, Linear, Options, Space, Study, ask, conclude
from tests.support.studies import ranked, run

ONE = Options(aim="one")
TRAYS = Space([Float("oven", 160, 220, per_batch=True), Float("dose", 1, 9)])


def liking(settings):
    return -(((settings["oven"] - 205) / 60) ** 2) - ((settings["dose"] - 4) / 8) ** 2


def test_a_tray_shares_its_oven_whose_best_value_is_found_across_trays():
    study, checkpoint = run(Study(TRAYS, options=ONE), liking, 6, answer=ranked, count=4)
    trays = [[part.settings for part in study.candidates[k : k + 4]] for k in range(0, 24, 4)]
    assert all(len({part["oven"] for part in tray}) == 1 for tray in trays)
    assert all(len({part["dose"] for part in tray}) > 1 for tray in trays)
    best = conclude(study, seed=0, checkpoint=checkpoint).settings
    assert best == {"oven": pytest.approx(205, abs=8), "dose": pytest.approx(4, abs=1)}


def test_a_named_batch_that_has_begun_keeps_its_value_within_the_constraints():
    space = replace(TRAYS, constraints=[Linear({"oven": 1, "dose": 10}, at_most=230)])
    study = Study(space, (Candidate({"oven": 201.5, "dose": 2}, batch="tray 7"),), options=ONE)
    runs = ask(study, count=3, batch="tray 7", seed=0).settings
    assert [(run["oven"], space.allows(run)) for run in runs] == [(201.5, True)] * 3
    assert ask(study, count=1, batch="tray 8", seed=0).settings[0]["oven"] != 201.5


def test_a_tray_with_few_recipes_is_filled_with_repeats_until_the_space_runs_out():
    space = Space([Category("oven", ["gas", "coil"], per_batch=True), Category("tin", ["a", "b"])])
    first = ask(Study(space), count=4, seed=0)
    assert sorted(run["tin"] for run in first.settings) == ["a", "a", "b", "b"]
    assert not first.exhausted
    second = ask(Study(space, tuple(map(Candidate, first.settings))), count=4, seed=0)
    assert len({run["oven"] for run in first.settings + second.settings}) == 2
    assert (len(second.settings), second.exhausted) == (2, True)
