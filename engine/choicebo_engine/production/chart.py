"""A control chart: one series, held against the standard that its first parts set."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.production.evidence import LEAST_PARTS, Evidence, Rows, of_a_shift
from choicebo_engine.production.sample import WHOLE_RUN, sampled
from choicebo_engine.production.series import Series
from choicebo_engine.space.axes import Array

# A steady line raises at most one false alarm in so many parts, over all its charts. More make a
# true alarm later.
PARTS_PER_FALSE_ALARM = 500
# An alarm stands until the evidence falls below this share, so that it does not flicker.
STANDING = 0.7
# A shift is as likely to begin with a change of settings as anywhere in so many other parts.
CHANGE_WEIGHT = 20
# The centre is the mean of the standard's first half, and of at least so many parts, since a slow
# drift begins before it shows. The present level is the mean of at most so many.
LEVEL_PARTS = 30
# The onset is placed with the help of so many parts after the alarm, and then stays.
HINDSIGHT = 5

_NO_ROWS: Rows = np.zeros(0, np.intp)


@dataclass(frozen=True)
class Chart:
    """Rows are those of `series`. The evidence is a share of what raises the alarm."""

    series: Series
    threshold: float
    standard: Rows
    shifted: Rows  # the rows at the present level, if that is off the standard
    since: int | None  # the first part that shows the present shift
    evidence: Array

    @classmethod
    def empty(cls, series: Series, *, charts: int) -> "Chart":
        threshold = math.log(PARTS_PER_FALSE_ALARM * charts)
        return cls(series, threshold, _NO_ROWS, _NO_ROWS, None, np.zeros(len(series.parts)))

    @property
    def centre(self) -> float:
        values = self.series.values[self.standard] if len(self.standard) else self.series.values
        return float(values[: max(LEVEL_PARTS, len(values) // 2)].mean())

    @property
    def scatter(self) -> float:
        """Zero while it is not known."""
        if len(self.standard) < LEAST_PARTS:
            return 0.0
        spread = float(self.series.values[self.standard].std(ddof=1))
        return max(spread, self.series.resolution / math.sqrt(12))

    @property
    def level(self) -> float:
        if not len(self.shifted):
            return self.centre
        return float(self.series.values[self.shifted[-LEVEL_PARTS:]].mean())

    def following(self, parts: list[int]) -> "Chart":
        """After these parts of one recipe. The first recipe to have a record sets the standard.

        A level that has since given way to another is left out, so the alarm is about the present.
        """
        series, steady, since = self.series, self.standard, self.since
        rows = series.trusted[np.isin(series.parts[series.trusted], parts)]
        if len(rows) > 2 * WHOLE_RUN:  # and so was not sampled already
            rows = np.array(sampled(rows.tolist()))
        shares, shifted = self.evidence.copy(), _NO_ROWS
        while len(rows):
            known, joined = len(steady), np.concatenate([steady, rows])
            onsets = np.concatenate([np.zeros(known), np.ones(len(rows))])
            onsets[known] = CHANGE_WEIGHT
            found = self._evidence(joined, series.side, onsets)
            shares[rows] = found.log_ratio[known:] / self.threshold
            if not (alarms := standing(shares[rows]))[-1]:
                steady = joined
                break
            alarm = len(rows) - int(np.append(alarms[::-1], False).argmin())
            onset = int(found.onset[min(known + alarm + HINDSIGHT, len(joined) - 1)])
            if since is None or onset >= known + LEAST_PARTS:
                since = int(series.parts[joined[onset]])
            steady, after = joined[:onset], joined[onset:]
            further = self._evidence(after, 0, None)
            if further.log_ratio[-1] < STANDING * self.threshold:
                shifted = after
                break
            rows = after[further.onset[-1] :]
        return replace(
            self,
            standard=self.standard if len(self.standard) > LEAST_PARTS else steady,
            shifted=shifted,
            since=since if len(shifted) else None,
            evidence=shares,
        )

    def _evidence(self, rows: Rows, side: int, onsets: Array | None) -> Evidence:
        values, batches = self.series.values[rows], self.series.batches[rows]
        resolution = self.series.resolution
        return of_a_shift(values, batches, resolution=resolution, side=side, onsets=onsets)


def standing(shares: Array) -> NDArray[np.bool_]:
    """For each row, whether an alarm stands."""
    rows = np.arange(1, len(shares) + 1)
    raised, cleared = np.maximum.accumulate([rows * (shares >= 1), rows * (shares < STANDING)], 1)
    return np.asarray(raised > cleared)
