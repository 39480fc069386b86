"""How long a run must be, and which parts stand for a long one, so that no work grows with it."""

from bisect import bisect_left
from collections.abc import Sequence

# Fewer parts than this can neither raise an alarm nor show that the line runs another recipe.
SHORT_RUN = 5
# Fewer than this say too little of the scatter to tell a shift or a typing slip from it.
FEW_PARTS = 10
# A run of up to so many parts is kept whole.
WHOLE_RUN = 200
# Of a longer one, the first parts are kept, since they set the standard, and so are the newest.
FIRST, NEWEST = 25, 100
# In between, about so many are kept each time that their age doubles. More place an old drift's
# onset more exactly, and slow every call.
PER_DOUBLING = 6


def sampled(parts: Sequence[int]) -> list[int]:
    """`parts` are positions, in order. The same old parts stay in the sample as the run grows."""
    if len(parts) <= WHOLE_RUN:
        return list(parts)
    kept, position = {*parts[:FIRST], *parts[-NEWEST:]}, parts[-NEWEST]
    while position > parts[FIRST]:
        kept.add(parts[bisect_left(parts, position)])
        stride = 1 << (((parts[-1] - position) // PER_DOUBLING).bit_length() - 1)
        position = (position - 1) // stride * stride
    return sorted(kept)
