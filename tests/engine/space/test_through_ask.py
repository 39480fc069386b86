"""Whatever the optimiser does with a region, its proposals must stay in it."""

from dataclasses import replace

import numpy as np
import pytest

from choicebo_engine import (
    AtMost,
    Candidate,
    Category,
    Choice,
    Float,
    Linear,
    Options,
    Ranking,
    Space,
    Study,
    ask,
    conclude,
    diagnose,
)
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


@pytest.mark.parametrize("seed", range(4))
def test_no_candidate_is_off_its_grid_bounds_or_limits(seed):
    check_a_study(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4, 24))
def test_no_candidate_is_off_its_grid_bounds_or_limits_in_more_spaces(seed):
    check_a_study(seed)


@pytest.mark.slow
def test_a_search_finds_the_category_and_the_ingredients_and_keeps_the_others_out():
    dose = Float("dose", 1, 9, log=True, only_if={"cure": ["uv"]})
    dry = Float("dry", 1, 9, log=True, only_if={"cure": ["air"]})
    space = Space(
        [Category("cure", ["air", "uv"]), dose, dry, *(Float(name, 0, 1) for name in "abcde")],
        [Linear(dict.fromkeys("abcde", 1), equals=1), AtMost(2, [*"abcde"])],
    )
    today = Candidate({"cure": "air", "dry": 3.0, **dict.fromkeys("abc", 0.0), "d": 0.5, "e": 0.5})
    study, checkpoint = Study(space, (today,), options=Options(aim="one"), reference=0), b""

    def liking(part):
        recipe = study.candidates[part].settings
        return recipe.get("dose", 0) ** 0.2 + recipe["a"] ** 0.5 + recipe["b"] ** 0.5

    for turn, count in enumerate([9, 4, 4, 4]):
        proposal = ask(study, count=count, seed=turn, checkpoint=checkpoint)
        assert all(space.clean(each) == each and space.allows(each) for each in proposal.settings)
        study = replace(study, candidates=(*study.candidates, *map(Candidate, proposal.settings)))
        orders = (sorted(shown, key=liking, reverse=True) for shown in proposal.comparisons)
        answers = (Ranking(tuple(order), tuple((part,) for part in order)) for order in orders)
        study, checkpoint = replace(study, choices=(*study.choices, *answers)), proposal.checkpoint
    end = conclude(study, seed=0, checkpoint=checkpoint)
    assert {name for name, value in end.settings.items() if value} == {"cure", "dose", "a", "b"}
    assert end.window.keys() == {"dose", "a", "b"}
    [effect] = (
        e for e in diagnose(study, seed=0, checkpoint=checkpoint).effects if e.parameter == "dose"
    )
    assert effect.importance > 0
