"""Which parts are production, and how its charts stand after each change of settings.

Production is the reference's recipe, and whatever the line is switched to after an alarm. A
corrected recipe is held to the standard of the one that drifted, even once it is the reference.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from choicebo_engine.production.aims import is_harmful
from choicebo_engine.production.chart import Chart
from choicebo_engine.production.sample import FEW_PARTS, NEWEST, SHORT_RUN
from choicebo_engine.production.series import series_of
from choicebo_engine.space import EmptySpaceError, Settings
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Role, Status, Study

# Settings within this share of each range are one recipe, as a PLC rounds it or reads it back.
SAME_RECIPE = 0.02
# Settings were changed if they moved by this many times the lower quartile of their changes from
# part to part, which is zero unless the PLC reads them back with noise.
_CHANGE = 14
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
    def of(cls, study: Study, ignored: Collection[int] = ()) -> "Line":
        assert study.reference is not None
        points, reference = _recipe_points(study), study.reference
        parts = [part for part in _eligible(study, points, reference) if part not in ignored]
        blank = Chart.blanks([*series_of(study, parts)])
        tolerance, newest = _tolerance(points[parts]), parts[-NEWEST:][0]
        first, *others = _runs(parts, points, reference, tolerance)
        line = cls(study, (first,), blank)
        for run in others:
            start, is_adopted = run[0], run[0] > reference
            moves = np.abs(points[start] - points[line.runs[-1][-1]])
            is_old, is_small = start < newest, moves.max() <= SAME_RECIPE
            enough = _BORNE_OUT if is_old and is_adopted and not is_small else _PROMPTED
            is_added = study.candidates[start].added
            is_reference = np.array_equal(points[start], points[reference])
            if (moves <= tolerance).all():
                accepts = start == reference and line._extended([start])._needs_accepting()
                line = cls(study, (run,), blank) if accepts else line._extended(run)
            elif is_adopted and not (is_small or is_reference or _may_run(study, run)):
                continue
            elif line.drifted:  # only the newest correction bears on what to run now
                is_back = is_reference and len(run) >= SHORT_RUN
                line = cls(study, (*line.runs, run), line.earlier, () if is_back else line.drifted)
            elif is_added and (charts := line._alarmed(enough)):
                line = cls(study, (*line.runs, run), charts, charts if is_adopted else ())
            elif is_small:
                line = line._extended(run)
            elif not is_adopted:
                # The sample may have lost an old alarm, so the standard goes on if it still fits.
                fits = is_old and is_added and line._fits(run[:FEW_PARTS])
                line = (
                    cls(study, (*line.runs, run), line.charts)
                    if fits
                    else cls(study, (run,), blank)
                )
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

    def _needs_accepting(self) -> bool:
        """Adopting a part under an alarm accepts its level, unless a correction merely overshot."""
        charts = self._alarmed(1)
        return bool(charts) and (len(self.runs) == 1 or any(map(is_harmful, charts)))

    def _fits(self, parts: list[int]) -> bool:
        if max(map(len, self.runs)) < FEW_PARTS:
            return False
        return not Line(self.study, (*self.runs, parts), self.charts)._alarmed(1)

    def _extended(self, parts: list[int]) -> "Line":
        return replace(self, runs=(*self.runs[:-1], self.runs[-1] + parts))


def allowed(study: Study, recipe: Settings) -> Settings | None:
    """The recipe or, if only rounding breaks the study's rules, the nearest that keeps them."""
    space, context = study.space, {n: x for n, x in recipe.items() if n not in study.tuned(recipe)}
    if space.allows(recipe):
        return recipe
    with suppress(EmptySpaceError):
        region, point = space.region(context), space.encode([recipe])
        near = region.snap(point)
        return next(iter(region.decode(near[np.abs(near - point).max(1) <= SAME_RECIPE])), None)
    return None


def _may_run(study: Study, run: list[int]) -> bool:
    worked = any(study.candidates[part].status is not Status.FAILED for part in run)
    return worked and allowed(study, study.candidates[run[0]].settings) is not None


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
    for at in study.runs():
        part = study.candidates[at]
        is_own = part.added and part.role is Role.SEARCH
        if at not in hidden and (same[at] or is_own or (near[at] and part.overridden)):
            parts.add(at)
    return sorted(parts)


def _tolerance(points: Array) -> Array:
    """For each column, the most by which settings move in a row of parts without being changed."""
    steps = np.abs(np.diff(points, axis=0))
    small = steps[steps.max(1, initial=0) <= SAME_RECIPE]
    jitter = np.quantile(small, 0.25, axis=0) if len(small) >= FEW_PARTS else 0 * points[0]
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
