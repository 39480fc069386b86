"""Where the best recipe is expected before any part is made. This needs no torch."""

import numpy as np

from choicebo_engine.space.axes import Array
from choicebo_engine.study import Study

# People have tuned today's recipe, so the best is expected this share of the way to it from the
# middle of the ranges.
TRUST_IN_TODAY = 0.7


def expected_best(study: Study) -> Array:
    """Encoded, and not always a recipe that the study allows."""
    middle = np.full(len(study.space.columns), 0.5)
    if study.reference is None:
        return middle
    [today] = study.space.encode([study.candidates[study.reference].settings]).clip(0, 1)
    return np.asarray(middle + TRUST_IN_TODAY * (today - middle))
