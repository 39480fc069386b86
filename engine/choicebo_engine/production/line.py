"""Which parts are production, and how its charts stand after each change of settings.

Production is the reference's recipe, and whatever the line is switched to after an alarm. A
corrected recipe is held to the standard of the one that drifted, even once it is the reference.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from choicebo_engine.production.chart import Chart
from choicebo_engine.production.sample import SHORT_RUN
from choicebo_engine.production.series import series_of
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Role, Status, Study

# Settings within this share of each range are one recipe, as a PLC rounds it or reads it back.
SAME_RECIPE = 0.02
# Settings were changed if they moved by this many times their usual change from part to part.
_CHANGE = 6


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
        points, reference = recipe_points(study), study.reference
        parts = _eligible(study, points)
        recorded = [*series_of(study, parts)]
        blank = tuple(Chart.empty(series, charts=len(recorded)) for series in recorded)
        line = cls(study, (), blank)
        for run in _runs(parts, points, reference):
            last, is_adopted = line.runs[-1] if line.runs else run, run[0] > reference
            moved = np.abs(points[run[0]] - points[last[-1]]).max()
            is_added = study.candidates[run[0]].added
            if line.runs and (not moved or (moved <= SAME_RECIPE and not line.is_alarmed)):
                # A reference that was made after the alarm accepts the new level.
                accepts = run[0] == reference and line.is_alarmed
                runs = (*line.runs[:-1], last + run)
                line = cls(study, (run,), blank) if accepts else replace(line, runs=runs)
            elif (line.is_alarmed or line.drifted) and (is_added or is_adopted):
                is_back = np.array_equal(points[run[0]], points[reference])
                drifted = (line.drifted or line.charts) if is_adopted and not is_back else ()
                # Only the newest correction bears on what to run now.
                before = line.earlier if line.drifted else line.charts
                line = cls(study, (*line.runs, run), before, drifted)
            elif not is_adopted:
                line = cls(study, (run,), blank)
        return line

    @cached_property
    def charts(self) -> tuple[Chart, ...]:
        return tuple(chart.following(self.runs[-1]) for chart in self.earlier)

    @property
    def is_alarmed(self) -> bool:
        if sum(map(len, self.runs)) < SHORT_RUN:
            return False
        return any(chart.since is not None for chart in self.charts)

    @property
    def parts(self) -> list[int]:
        return [part for run in self.runs for part in run]


def recipe_points(study: Study) -> Array:
    """Each part's encoded settings, without its context."""
    space = study.space
    return study.points()[:, [not space.parameters[at].context for at in space.columns]]


def _eligible(study: Study, points: Array) -> list[int]:
    """The reference, other runs of its recipe, and added runs. An open blind pair stays unseen."""
    hidden = {part for pair in study.pairs or () if pair.is_open for part in pair.parts}
    near = np.abs(points - points[study.reference]).max(1) <= SAME_RECIPE
    same = (points == points[study.reference]).all(1)
    parts = {study.reference or 0}
    for at in study.having(Status.MADE, Status.DISCARDED, Status.FAILED):
        part = study.candidates[at]
        is_own = part.added and part.role is Role.SEARCH
        if at not in hidden and (same[at] or is_own or (near[at] and part.overridden)):
            parts.add(at)
    return sorted(parts)


def _runs(parts: list[int], points: Array, reference: int) -> Iterator[list[int]]:
    """Stretches of parts with unchanged settings. The reference begins one."""
    steps = np.abs(np.diff(points[parts], axis=0))
    small = steps[steps.max(1, initial=0) <= SAME_RECIPE]
    jitter = small.sum(0) / max(len(small), 1)
    tolerance = np.minimum(_CHANGE * jitter + 1e-6, SAME_RECIPE)
    run = parts[:1]
    for part in parts[1:]:
        if part == reference or (np.abs(points[part] - points[run[0]]) > tolerance).any():
            yield run
            run = []
        run.append(part)
    yield run
