from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.front.problems import PROBLEMS
from benchmarks.front.simulation import Judge, Simulation, linked_sets
from benchmarks.speed.served import ServedSimulation
from choicebo_engine import Options, Status


def test_twenty_parts_are_linked_in_a_ring_of_ten_sets():
    sets = linked_sets(range(20))
    assert (len(sets), sets[0], sets[1], sets[-1]) == (10, (0, 1, 2), (2, 3, 4), (18, 19, 0))


def test_a_slip_is_any_of_the_possible_answers():
    rng = np.random.default_rng(0)
    answers = Counter(tuple(Judge(slip_rate=1).choose(np.eye(3), rng)) for _ in range(700))
    assert len(answers) == 7
    assert () not in answers
    assert min(answers.values()) > 70


def test_failed_parts_are_reported_and_never_shown():
    problem = replace(PROBLEMS["ZDT1"], fails=lambda x: x[:, 0] > 0.5)
    run = Simulation(problem, seed=0, gauges=[1])
    run.answer([(0, 1, 2), (3, 4, 5)])
    parts = run.study.candidates
    assert [p.status is Status.FAILED for p in parts] == [p.settings["x0"] > 0.5 for p in parts]
    assert all(parts[i].measurements for choice in run.study.choices for i in choice.shown)


@pytest.mark.slow
def test_a_served_study_holds_what_was_simulated(client):
    before = {study.name for study in client.studies()}
    run = ServedSimulation(client, PROBLEMS["ZDT1"], seed=0, options=Options(utilities=2)).run(23)
    assert run.regret(run.recommended()) < 1
    [info] = [study for study in client.studies() if study.name not in before]
    assert (info.counts.candidates, info.counts.open_comparisons) == (23, 0)
    assert info.counts.choices == len(run.study.choices)
