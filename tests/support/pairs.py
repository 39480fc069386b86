"""Blind tests from bare results: 1 for the recipe, 0 for today's, a half for a tie."""

from itertools import count

from choicebo_engine.blind.trials import Trial
from choicebo_engine.pairs import Pair, Response, Terms

BETTER, NO_WORSE = Terms("better", 0.4), Terms("no_worse", 0.4)


def trial_of(*votes, terms=BETTER, judges=None):
    """Each pair's votes are one result, or a list with one for each judge. None is a skip."""
    clock, pairs = count(), []
    for k, given in enumerate(votes):
        shares = given if isinstance(given, list) else [given]
        responses = (Response(next(clock), f"judge {j}", share) for j, share in enumerate(shares))
        pairs.append(
            Pair(
                parts=(2 * k + 1, 2 * k + 2),
                recipe={"x": 1.0},
                reference={"x": 0.0},
                terms=terms,
                judges=judges or len(shares) or 1,
                responses=tuple(responses),
            )
        )
    return Trial(tuple(pairs))
