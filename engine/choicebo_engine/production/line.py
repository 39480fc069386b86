"""Which parts are production, and how its charts stand after each change of settings.

Production is the reference's recipe, and whatever the line is switched to after an alarm. A
corrected recipe is held to the standard of the one that drifted, even once it is the reference.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from choicebo_engine.production.chart import Chart
from choicebo_engine.production.sample import NEWEST, SHORT_RUN
from choicebo_engine.production.series import series_of
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Role, Status, Study

# Settings within this share of each range are one recipe, as a PLC rounds it or reads it back.
SAME_RECIPE = 0.02
# Settings were changed if they moved by this many times their usual change from part to part.
_CHANGE = 6
# So many recipes in a row, with one part each, are a search.
_SEARCH = 3
# A controller changes the settings at the first alarm, when the evidence is just enough. Later it
# may seem a little less, and far less once the old run is only a sample. These shares of it show
# that a change was a correction: at once, and when it is that old.
_PROMPTED, _BORNE_OUT = 0.85, 0.5


@dataclass(frozen=True)
class Line:
    """`runs` hold the parts of each recipe in turn, and `charts` stand as after the last.

    `drifted` holds the charts as they stood when the line left the reference's recipe, if it has.
    """

    study: Study
    runs: tuple[list[int], ...]
    earlier: tuple[Chart, ...]  # as they stood before the last run
    drifted: tuple[Chart, ...] = ()

    @classmethod
    def of(cls, study: Study) -> "Line":
        assert study.reference is not None
        points, reference = _recipe_points(study), study.reference
        parts = _eligible(study, points, reference)
        blank = Chart.blanks([*series_of(study, parts)])
        tolerance, newest = _tolerance(points[parts]), parts[-NEWEST:][0]
        first, *others = _runs(parts, points, reference, tolerance)
        line = cls(study, (first,), blank)
        for run in others:
            start, is_adopted = run[0], run[0] > reference
            moves = np.abs(points[start] - points[line.runs[-1][-1]])
            is_old = is_adopted and moves.max() > SAME_RECIPE and start < newest
            enough = _BORNE_OUT if is_old else _PROMPTED
            if (moves <= tolerance).all():
                # A reference that was made after the alarm accepts the new level.
                accepts = start == reference and line._alarmed(1)
                line = cls(study, (run,), blank) if accepts else line._extended(run)
            elif line.drifted:  # only the newest correction bears on what to run now
                is_back = np.array_equal(points[start], points[reference])
                line = cls(study, (*line.runs, run), line.earlier, () if is_back else line.drifted)
            elif study.candidates[start].added and (charts := line._alarmed(enough)):
                line = cls(study, (*line.runs, run), charts, charts if is_adopted else ())
            elif moves.max() <= SAME_RECIPE:
                line = line._extended(run)
            elif not is_adopted:
                line = cls(study, (run,), blank)
        return line

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        return tuple(chart.following(self.runs[-1]) for chart in self.earlier)

    @property
    def parts(self) -> list[int]:
        return [part for run in self.runs for part in run]

    def _alarmed(self, enough: float) -> tuple[Chart, ...]:
        """All the charts if any has that much evidence, and otherwise none."""
        if len(self.parts) < SHORT_RUN:
            return ()
        charts = tuple(chart.following(self.runs[-1], enough) for chart in self.earlier)
        return charts if any(chart.since is not None for chart in charts) else ()

    def _extended(self, parts: list[int]) -> "Line":
        return replace(self, runs=(*self.runs[:-1], self.runs[-1] + parts))


def _recipe_points(study: Study) -> Array:
    """Each part's encoded settings, without its context."""
    space = study.space
    return study.points()[:, [not space.parameters[at].context for at in space.columns]]


def _eligible(study: Study, points: Array, reference: int) -> list[int]:
    """The reference, other runs of its recipe, and added runs. An open blind pair stays unseen."""
    hidden = {part for pair in study.pairs or () if pair.is_open for part in pair.parts}
    near = np.abs(points - points[reference]).max(1) <= SAME_RECIPE
    same = (points == points[reference]).all(1)
    parts = {reference}
    for at in study.having(Status.MADE, Status.DISCARDED, Status.FAILED):
        part = study.candidates[at]
        is_own = part.added and part.role is Role.SEARCH
        if at not in hidden and (same[at] or is_own or (near[at] and part.overridden)):
            parts.add(at)
    return sorted(parts)


def _tolerance(points: Array) -> Array:
    """For each column, the most by which settings move in a row of parts without being changed."""
    steps = np.abs(np.diff(points, axis=0))
    small = steps[steps.max(1, initial=0) <= SAME_RECIPE]
    jitter = small.sum(0) / max(len(small), 1)
    return np.asarray(np.minimum(_CHANGE * jitter + 1e-6, SAME_RECIPE))


def _runs(parts: list[int], points: Array, reference: int, tolerance: Array) -> Iterator[list[int]]:
    """Stretches of parts with unchanged settings. The reference begins one.

    Several recipes in a row with one part each are a search by hand, and so are no correction.
    """
    runs = [parts[:1]]
    for part in parts[1:]:
        if part == reference or (np.abs(points[part] - points[runs[-1][0]]) > tolerance).any():
            runs.append([])
        runs[-1].append(part)

    def is_trial(run: list[int]) -> bool:
        is_other = np.abs(points[run[0]] - points[reference]).max() > SAME_RECIPE
        return len(run) == 1 and run[0] > reference and bool(is_other)

    for are_trials, row in groupby(runs, is_trial):
        if len(found := list(row)) < _SEARCH or not are_trials:
            yield from found
