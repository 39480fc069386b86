"""Settings that bring a drifted line back: run-to-run control, with the study's model for gains.

The drift is an offset on each chart, and the model says what a move adds to it. The expected loss
is taken over the model's samples, so a setting whose effect is in doubt is moved less.
"""

import pickle
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from cachetools import LRUCache, cached
from torch import Tensor

from choicebo_engine.belief.belief import Belief, Values
from choicebo_engine.conclusions.recipe import rounded
from choicebo_engine.goals.aims import RUNS
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.observations import Trait
from choicebo_engine.production.aims import Correction, tolerated, within_limits
from choicebo_engine.production.chart import Chart
from choicebo_engine.production.evidence import LEAST_SHIFT
from choicebo_engine.production.line import Line
from choicebo_engine.proposals.maximiser import maximise
from choicebo_engine.space import EmptySpaceError, Region, Settings
from choicebo_engine.study import Study

# The samples in either tail are left out, since the squares of a few would rule the loss.
_SAMPLES, _TAIL = 256, 20
# The model is given so many parts of the standard. More add little on what the settings do.
_STANDARD_PARTS = 8
# Losses are in a chart's variances. A move across one whole range costs this, which only chooses
# among settings that correct alike.
MOVE_LOSS = 1.0
# So does each squared standard deviation by which an expected level comes too near to a limit.
LIMIT_LOSS = 100.0
# A fall in liking costs at most this share of the drift's own loss. The model knows the liking only
# as it was before the drift, so it may choose the settings but must not forbid a correction.
LIKING_SHARE = 0.3
# A move must lower the loss by this share. Less corrects more of what can only be eased, and more
# often follows a slope that the model imagines.
LEAST_GAIN = 0.2
# A setting stays where it is if that loses at most this share of the move's gain.
NEGLIGIBLE = 0.03
# A chart is brought back if the move is expected to undo this share of its shift.
UNDONE = 0.4


def corrected(line: Line, running: Settings, context: Settings) -> Correction:
    """The next settings after `running`.

    Only numbers move, unless there are none: another category is another process.
    """
    study = line.study
    here = study.space.present({**running, **context})
    loss = _Loss.of(line, running, here)
    kinds = {p.name: p.ordered for p in study.space.parameters if p.name in study.tuned(here)}
    held = {name: here[name] for name in kinds if not kinds[name] and any(kinds.values())}
    with suppress(EmptySpaceError):
        region = study.space.region(context).holding(held)
        best = _least(loss, region, here)
        gain = loss.of_recipe(here) - loss.of_recipe(best)
        if gain > max(LEAST_GAIN * loss.of_recipe(here), LEAST_SHIFT**2 / 2):
            last = (study.last_run() or study.candidates[-1]).settings
            points = study.space.encode([best, last])
            is_far = study.space.limits_moves and study.space.moves(points, points).max() > 1
            step = _least(loss, region, here, last) if is_far else best
            # A cautious move is followed by another. One that ends at a bound cannot be.
            is_stopped = ((points[0] != points[1]) & np.isin(points[0].round(6), (0, 1))).any()
            regained = loss.regained(best, within=bool(is_stopped))
            return Correction(step, regained, loss.is_liked_less(best))
    return Correction(here)


@dataclass(frozen=True)
class _Loss:
    """`levels` holds the charts that the model knows, each with its level at the recipe `now`."""

    study: Study
    now: Values
    origin: Tensor
    levels: list[tuple[Chart, float]]

    @classmethod
    def of(cls, line: Line, running: Settings, here: Settings) -> "_Loss":
        belief = _belief(_before_the_drift(line))
        point, gauges = belief.surrogates.encode(running), belief.surrogates.gauges
        now = belief.including(point, torch.Generator().manual_seed(0)).at(point)
        known = (*belief.traited, *(gauge.objective for gauge in gauges))
        # One cause moves several charts, though the others may not have raised their alarms yet.
        onsets = (int(c.series.parts[c.shifted[0]]) for c in line.charts if len(c.shifted))
        onset = min(onsets, default=0)
        shifted = [part for part in line.runs[-1] if part >= onset]
        charts = (c for c in line.charts if c.scatter and c.series.subject in known)
        levels = [(chart, chart.level_over(shifted)) for chart in charts]
        return cls(line.study, now, belief.surrogates.encode(here), levels)

    def __call__(self, points: Tensor) -> Tensor:
        belief = self.now.belief
        values = belief.at(points)
        total: Tensor = self._misses(values) + MOVE_LOSS * (points - self.origin).norm(dim=1)
        total = total + LIKING_SHARE * self._drift * (self._fall(values) / 2).tanh()
        return total - RUNS.penalty(values) if belief.surrogates.runs else total

    def of_recipe(self, recipe: Settings) -> float:
        return float(self(self.now.belief.surrogates.encode(recipe)))

    def regained(self, recipe: Settings, *, within: bool) -> set[str]:
        """The charts that it brings back, and if `within` is set, to within their limits too."""
        values, names = self.now.belief.of_recipes(recipe), set()
        for chart, level in self.levels:
            needed = np.clip(level, *tolerated(chart)) - level
            change, (low, high) = (
                self._change(values, chart).mean(),
                within_limits(chart, self.study),
            )
            if (
                needed
                and change / needed >= UNDONE
                and (not within or low <= level + change <= high)
            ):
                names.add(chart.series.name)
        return names

    def is_idle(self, best: Settings, without: Settings) -> bool:
        """Whether what `without` leaves out of the move does next to nothing for the charts."""
        full, less = self._misses(self.now.belief.of_recipes(best, without)).tolist()
        return bool(less - full <= NEGLIGIBLE**2 * self._drift)

    def is_liked_less(self, recipe: Settings) -> bool:
        return bool(self._fall(self.now.belief.of_recipes(recipe)) >= 1)

    @cached_property
    def _drift(self) -> float:
        return float(self._misses(self.now))

    def _misses(self, values: Values) -> Tensor:
        total = torch.zeros(len(values.points))
        for chart, level in self.levels:
            expected = level + self._change(values, chart).sort().values[:, _TAIL:-_TAIL]
            miss = (expected - expected.clamp(*tolerated(chart))) / chart.scatter
            mean, (low, high) = expected.mean(1), within_limits(chart, self.study)
            past = (mean - mean.clamp(min(low, level), max(high, level))) / chart.scatter
            total = total + miss.square().mean(1) + LIMIT_LOSS * past.square()
        return total

    def _fall(self, values: Values) -> Tensor:
        """Of the expected liking, in noticeable differences."""
        if not values.belief.study.is_compared():
            return torch.zeros(len(values.points))
        return ((self.now.liking - values.liking) / values.belief.noticeable).mean(1).relu()

    def _change(self, values: Values, chart: Chart) -> Tensor:
        """The model's samples of what a move does to the chart: (points, samples)."""
        subject, belief = chart.series.subject, values.belief
        if isinstance(subject, Trait):
            at = belief.traited.index(subject)
            return values.traits[at] - self.now.traits[at]
        at = [gauge.objective.name for gauge in belief.surrogates.gauges].index(chart.series.name)
        change = values.readings[at] - self.now.readings[at]
        return change.double() * belief.surrogates.gauges[at].likelihood.unit


def _before_the_drift(line: Line) -> Study:
    """The search and the start of production. Later parts would blame the drift on their recipe."""
    study, first = line.study, line.runs[0]
    onset = min(c.since for c in (*line.drifted, *line.charts) if c.since is not None)
    routine = {*line.parts, *study.production()}
    searched = set(range(len(study.candidates))) - routine
    judged = {part for answer in study.choices for part in answer.shown}
    early = {part for part in (*first[:_STANDARD_PARTS], *judged) if part < onset}
    return study.of_parts(sorted(searched | early | {first[0]}), reference=first[0])


@cached(LRUCache(2), key=pickle.dumps, lock=threading.Lock())
def _belief(study: Study) -> Belief:
    """Its data stay the same while a drift lasts, so one fit serves every call.

    It starts from no checkpoint and a fixed seed, so that the settings move only with the readings.
    """
    surrogates = Surrogates.of(study, seed=0, checkpoint=b"")
    return Belief.draw(surrogates, _SAMPLES, torch.Generator().manual_seed(0))


def _least(loss: _Loss, region: Region, here: Settings, after: Settings | None = None) -> Settings:
    """The settings with the least loss, with those put back that hardly bear on it."""
    space, rng = loss.study.space, np.random.default_rng(0)

    def search(within: Region, start: Settings) -> Settings:
        near = within.snap(space.encode([start]))
        found = maximise(lambda at: -loss(at), within, promising=near, taken=near[:0], rng=rng)
        return min(within.decode(np.concatenate([found, near])), key=loss.of_recipe)

    region = region.after(after) if after else region
    best = search(region, here)
    enough = (1 - NEGLIGIBLE) * loss.of_recipe(best) + NEGLIGIBLE * loss.of_recipe(here)
    for name in loss.study.tuned(here):
        with suppress(EmptySpaceError):
            trial = search(within := region.holding({name: here[name]}), best)
            back = {**best, name: here[name]}
            is_idle = space.allows(back) and loss.is_idle(best, back)
            if space.allows(trial) and (is_idle or loss.of_recipe(trial) <= enough):
                best, region = trial, within
    return rounded(space, region, best, after)
