"""How many pairs a test is likely to take, from tests with simulated judges."""

import math
from collections import Counter
from statistics import NormalDist, median_low

import numpy as np

from choicebo_engine.blind.evidence import MAX_PAIRS, confirms, fails, first
from choicebo_engine.pairs import Terms
from choicebo_engine.study import Study

# The advice says what a panel of this size would save.
PANEL = 10
# The part of the variance in what a judge sees that lies in the parts, and so is the same for all
# judges. Higher expects less of a panel.
IN_THE_PARTS = 0.3
_TESTS = 400


def likely_pairs(share: float, judges: int, terms: Terms) -> int:
    """The median for a recipe that truly wins `share`. Zero if most tests would not confirm it."""
    rng, lead = np.random.default_rng(0), NormalDist().inv_cdf(min(max(share, 0.001), 0.999))
    in_parts = rng.normal(lead, math.sqrt(IN_THE_PARTS), (_TESTS, MAX_PAIRS, 1))
    seen = rng.normal(in_parts, math.sqrt(1 - IN_THE_PARTS), (_TESTS, MAX_PAIRS, judges))
    results = (seen > 0).mean(-1)
    taken = first(confirms(results, terms))
    middle = median_low(np.where(taken <= first(fails(results, terms)), taken, np.inf))
    return int(middle) if middle <= MAX_PAIRS else 0


def usual_judges(study: Study) -> int:
    """How many judges have commonly looked at one set, or marked one part."""
    looks = {(frozenset(answer.shown), answer.judge) for answer in study.choices}
    looks |= {(frozenset([mark.candidate]), mark.judge) for mark in study.marks}
    return median_low(Counter(shown for shown, _ in looks).values() or [1])
