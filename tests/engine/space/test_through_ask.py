"""Whatever the optimiser does with a region, its proposals must stay in it."""

from dataclasses import replace

import numpy as np
import pytest

from choicebo_engine import Candidate, Choice, Options, Study, ask
from tests.support.spaces import assert_proposable, random_space

INITIAL = 4


def check_a_study(seed):
    rng = np.random.default_rng(seed)
    space, context = random_space(rng, small=seed % 4 == 3)
    study = Study(space, options=Options(utilities=2, initial_candidates=INITIAL))
    # A judge who always wants more or less of each setting drives proposals onto the limits.
    tastes = rng.normal(size=(len(space.columns), 2))
    checkpoint = b""
    for turn, count in enumerate([INITIAL, 2, 1, 2]):
        proposal = ask(study, count=count, context=context, seed=turn, checkpoint=checkpoint)
        for settings in proposal.settings:
            assert_proposable(space, settings, context)
        candidates = (*study.candidates, *map(Candidate, proposal.settings))
        recipes = [candidate.settings for candidate in candidates]
        assert len({tuple(recipe.values()) for recipe in recipes}) == len(recipes)
        if len(proposal.settings) < count:
            assert proposal.exhausted
            assert len(space.region(context).design(1, space.encode(recipes), rng)) == 0

        merits = space.encode(recipes) @ tastes
        choices = tuple(
            Choice(
                shown, tuple(i for i in shown if not (merits[[*shown]] > merits[i]).all(1).any())
            )
            for shown in proposal.comparisons
        )
        study = replace(study, candidates=candidates, choices=study.choices + choices)
        checkpoint = proposal.checkpoint


@pytest.mark.parametrize("seed", range(8))
def test_no_candidate_is_off_its_grid_bounds_or_limits(seed):
    check_a_study(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8, 40))
def test_no_candidate_is_off_its_grid_bounds_or_limits_in_more_spaces(seed):
    check_a_study(seed)
