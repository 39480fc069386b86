"""Limits hold on every value that the engine returns, in random spaces."""

from dataclasses import replace

import numpy as np
import pytest

from choicebo_engine import Candidate, Levels, Options, Ranking, Status, Study, ask, conclude
from tests.support.spaces import (
    assert_proposable,
    assert_within_moves,
    context_of,
    keeps_formulas,
    levels,
    random_machine,
)


def check_a_study(seed):
    rng = np.random.default_rng(seed)
    space, today = random_machine(rng, small=seed % 4 == 3)
    context, options = context_of(space, today), Options(aim=("one", "front")[seed % 2])
    options = replace(options, utilities=1, initial_candidates=4)
    study = Study(space, (Candidate(today),), options=options, reference=0)
    # A judge who always wants more or less of each setting drives proposals onto the limits.
    taste, checkpoint = rng.normal(size=len(space.columns)), b""
    for turn, count in enumerate([2, 2, 1, 3]):
        proposal = ask(study, count=count, context=context, seed=turn, checkpoint=checkpoint)
        assert proposal.exhausted == (len(proposal.settings) < count)
        ends = rng.choice([Status.MADE, Status.FAILED], count, p=[0.75, 0.25])
        parts = (*study.candidates, *map(Candidate, proposal.settings, ends))
        liking = space.encode([part.settings for part in parts]) @ taste
        sets = ([i for i in s if parts[i].status is Status.MADE] for s in proposal.comparisons)
        orders = (sorted(shown, key=lambda i: -liking[i]) for shown in sets if len(shown) > 1)
        answers = [Ranking(tuple(order), tuple((i,) for i in order)) for order in orders]
        study = replace(study, candidates=parts, choices=(*study.choices, *answers))
        checkpoint = proposal.checkpoint

    runs = [part.settings for part in study.candidates]
    if study.choices:
        end = conclude(study, context=context, seed=0, checkpoint=checkpoint)
        assert_proposable(space, end.settings, context)
        assert_window_holds(space, end, rng)
        if end.settings != today:
            given = {"context": context, "seed": 0, "checkpoint": checkpoint}
            runs += ask(study, count=2, confirm=True, **given).settings
    for settings in runs:
        assert_proposable(space, settings, context)
    assert_within_moves(space, runs)


def assert_window_holds(space, end, rng):
    for p in space.parameters:
        if isinstance(p, Levels) and not p.context and end.window:
            assert set(end.window[p.name]) <= set(levels(p))
    for _ in range(200):
        drifted = {n: rng.choice([*ends, rng.uniform(*ends)]) for n, ends in end.window.items()}
        assert keeps_formulas(space, end.settings | {n: float(x) for n, x in drifted.items()})


@pytest.mark.parametrize("seed", range(4))
def test_no_design_proposal_conclusion_window_or_confirmation_breaks_a_limit(seed):
    check_a_study(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4, 28))
def test_no_limit_is_broken_in_more_spaces(seed):
    check_a_study(seed)
