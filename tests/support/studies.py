"""Small studies for the engine's tests, with a simulated judge."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np

import choicebo_engine as engine
from choicebo_engine import Candidate, Choice, Float, Options, Ranking, Role, Space, Status, Study


def box(inputs):
    return Space([Float(f"x{i}", 0, 1) for i in range(inputs)])


def two_hills(settings):
    """The front is the segment of x0 from 0.3 to 0.7, at x1 = 0.4."""
    off = (settings["x1"] - 0.4) ** 2
    return [-((settings["x0"] - 0.3) ** 2) - off, -((settings["x0"] - 0.7) ** 2) - off]


def judged(candidates, shown, utilities, judge=""):
    values = np.array([np.atleast_1d(utilities(candidates[i].settings)) for i in shown])
    beaten = [any((w >= v).all() and (w > v).any() for w in values) for v in values]
    chosen = [part for part, lost in zip(shown, beaten, strict=True) if not lost]
    return Choice(tuple(shown), tuple(chosen), judge)


def ranked(candidates, shown, liking, judge=""):
    order = sorted(shown, key=lambda part: -liking(candidates[part].settings))
    return Ranking(tuple(shown), tuple((part,) for part in order), judge)


def random_study(
    utilities, /, *, inputs=2, parts=20, choices=60, size=3, seed=0, answer=judged, **options
):
    rng = np.random.default_rng(seed)
    candidates = tuple(
        Candidate({f"x{i}": value for i, value in enumerate(point)})
        for point in rng.random((parts, inputs)).tolist()
    )
    sets = [rng.choice(parts, size, replace=False).tolist() for _ in range(choices)]
    answers = tuple(answer(candidates, shown, utilities) for shown in sets)
    return Study(box(inputs), candidates, answers, Options(**options))


def parts_of(proposal, outcome=Candidate):
    made = zip_longest(map(outcome, proposal.settings), proposal.roles, fillvalue=Role.SEARCH)
    trials = len(proposal.settings) - proposal.held
    return tuple(replace(part, role=role, held=k >= trials) for k, (part, role) in enumerate(made))


def run(study, utilities, asks, *, outcome=Candidate, checkpoint=b"", answer=judged, **ask):
    """Ask and answer in a loop. `outcome` turns settings into the candidate as it came out."""
    for _ in range(asks):
        seed = len(study.candidates) + len(study.choices)
        proposal = engine.ask(study, seed=seed, checkpoint=checkpoint, **ask)
        candidates = study.candidates + parts_of(proposal, outcome)
        sets = [
            [i for i in members if candidates[i].status is Status.MADE]
            for members in proposal.comparisons
        ]
        answers = tuple(answer(candidates, shown, utilities) for shown in sets if len(shown) > 1)
        study = replace(study, candidates=candidates, choices=study.choices + answers)
        checkpoint = proposal.checkpoint
    return study, checkpoint
