"""A control chart: one series, held against the standard that its first parts set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.production.evidence import (
    LEAST_PARTS,
    LEAST_SCATTER,
    Evidence,
    Rows,
    of_a_shift,
)
from choicebo_engine.production.sample import SHORT_RUN, WHOLE_RUN, sampled
from choicebo_engine.production.series import Series
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Objective

# The evidence that raises the alarm, for each side that any chart watches. It keeps a steady line
# under one false alarm in 500 parts. More makes false alarms rarer, and true ones later.
THRESHOLD = 180
# An alarm stands until the evidence falls below this share, so that it does not flicker.
STANDING = 0.7
# A correction may miss, and a drift may go on. So a shift is this many times as likely to begin in
# each of the next so many parts. More follows wear more closely, and adjusts to noise more often.
AFTER_CORRECTION = 10
# The centre is the mean of the standard's first half, and of at least so many parts, since a slow
# drift begins before it shows.
CENTRE_PARTS = 30
# In the present level, each part of a shift counts for this share of the next. Less lags wear less,
# and follows noise more.
MEMORY = 0.9
# The onset is placed with the help of so many parts after the alarm, and then stays.
HINDSIGHT = 5
# A line keeps its limits if at most this share of its parts break them.
USUAL_SCRAP = 0.05
# In the count of scrap, each good part makes up for this much of a bad one. It suits a rise to a
# quarter of the parts. Less sees a smaller rise in the end, with more false alarms.
GOOD_PART = 0.12

_NO_ROWS: Rows = np.zeros(0, np.intp)


@dataclass(frozen=True)
class Chart:
    """Rows are those of `series`. The evidence is a share of what raises the alarm, in logs."""

    series: Series
    threshold: float
    standard: Rows
    shifted: Rows  # the rows at the present level, if that is off the standard
    since: int | None  # the first part that shows the present shift
    evidence: Array
    scrap: tuple[float, float] | None = None  # before and since, if only that shows the shift

    @classmethod
    def blanks(cls, recorded: Sequence[Series]) -> tuple["Chart", ...]:
        sides = sum(1 if series.side else 2 for series in recorded)
        threshold = math.log(THRESHOLD * max(sides, 2))
        return tuple(
            cls(series, threshold, _NO_ROWS, _NO_ROWS, None, np.zeros(len(series.parts)))
            for series in recorded
        )

    @property
    def centre(self) -> float:
        values = self.series.values[self.standard] if len(self.standard) else self.series.values
        return float(values[: max(CENTRE_PARTS, len(values) // 2)].mean())

    @property
    def scatter(self) -> float:
        """Zero while it is not known."""
        rows = self.standard if len(self.standard) >= SHORT_RUN else self.shifted
        if len(rows) < LEAST_PARTS:
            return 0.0
        spread = float(self.series.values[rows].std(ddof=1))
        return max(spread, LEAST_SCATTER * self.series.resolution)

    @property
    def level(self) -> float:
        if not len(self.shifted):
            return self.centre
        weights = MEMORY ** np.arange(len(self.shifted))[::-1]
        return float(np.average(self.series.values[self.shifted], weights=weights))

    def level_over(self, parts: list[int]) -> float:
        """Without an alarm it is drawn towards the centre, which counts as two of these parts."""
        if len(self.shifted):
            return self.level
        values = self.series.values[self.series.rows_of(parts)[-CENTRE_PARTS:]]
        return float((values.sum() + 2 * self.centre) / (len(values) + 2))

    def following(self, parts: list[int], enough: float = 1.0) -> "Chart":
        """After these parts of one recipe. The first recipe to have a record sets the standard.

        A level that has since given way to another is left out, so the alarm is about the present.
        `enough` is the share of evidence that raises it.
        """
        series, steady, since = self.series, self.standard, self.since
        rows = series.rows_of(parts)
        if len(rows) > 2 * WHOLE_RUN:  # and so was not sampled already
            rows = np.array(sampled(rows.tolist()))
        shares, shifted, has_standard = self.evidence.copy(), _NO_ROWS, len(steady) >= SHORT_RUN
        while len(rows):
            known, joined = len(steady), np.concatenate([steady, rows])
            onset, shares[rows] = self._alarm(joined, known, enough)
            if onset is None:
                steady = joined
                break
            if since is None or onset >= known + LEAST_PARTS:
                since = int(series.parts[joined[onset]])
            steady, after = joined[:onset], joined[onset:]
            further = self._evidence(after, 0, None)
            if further.log_ratio[-1] < STANDING * self.threshold:
                shifted = after
                break
            rows = after[further.onset[-1] :]
        chart = replace(self, shifted=shifted, since=since if len(shifted) else None, scrap=None)
        chart = replace(chart, standard=self.standard if has_standard else steady, evidence=shares)
        return chart if len(shifted) else chart._by_scrap(parts, has_standard)

    def _by_scrap(self, parts: list[int], has_standard: bool) -> "Chart":
        """A CUSUM of the readings that break a limit, lone ones included.

        It sees what a shift of the mean does not: a wider scatter, one bad cavity, and a run of
        scrap while there are too few batches to tell that from a bad day.
        """
        series, excess, onset, is_raised = self.series, 0.0, 0, False
        if not isinstance(gauge := series.subject, Objective):
            return self
        broken = np.array([not gauge.allows(value) for value in series.values.tolist()])
        rows = np.flatnonzero(np.isin(series.parts, parts))
        for row in rows.tolist():
            onset = onset if excess else row
            excess = min(max(excess + (1 if broken[row] else -GOOD_PART), 0), SHORT_RUN)
            is_raised = excess > SHORT_RUN - (1.5 if is_raised else 0.5)
        before, after = self.standard[self.standard < onset], rows[rows >= onset]
        earlier = broken[before if has_standard else rows[rows < onset]]
        if not (is_raised and len(before)) or earlier.mean() > USUAL_SCRAP:
            return self
        evidence, shifted = self.evidence.copy(), np.intersect1d(after, series.trusted)
        evidence[after[-1]] = 1
        return replace(
            self,
            standard=before,
            shifted=shifted if len(shifted) else after,
            since=int(series.parts[onset]),
            evidence=evidence,
            scrap=(float(earlier.mean()), float(broken[after].mean())),
        )

    def _alarm(self, rows: Rows, known: int, enough: float) -> tuple[int | None, Array]:
        """The onset of an alarm that stands, and the evidence at all but the `known` rows."""
        onsets = (np.arange(len(rows)) >= known).astype(float)
        if self.since is not None:
            onsets[: known + AFTER_CORRECTION] *= AFTER_CORRECTION
        found = self._evidence(rows, self.series.side, onsets)
        shares = found.log_ratio[known:] / self.threshold
        if lasted := int(np.append(standing(shares / enough)[::-1], False).argmin()):
            return int(found.onset[min(len(rows) - lasted + HINDSIGHT, len(rows) - 1)]), shares
        return None, shares

    def _evidence(self, rows: Rows, side: int, onsets: Array | None) -> Evidence:
        values, batches = self.series.values[rows], self.series.batches[rows]
        resolution = self.series.resolution
        return of_a_shift(values, batches, resolution=resolution, side=side, onsets=onsets)


def standing(shares: Array) -> NDArray[np.bool_]:
    """For each row, whether an alarm stands."""
    rows = np.arange(1, len(shares) + 1)
    raised, cleared = np.maximum.accumulate([rows * (shares >= 1), rows * (shares < STANDING)], 1)
    return np.asarray(raised > cleared)
