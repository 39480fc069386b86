"""Settings that bring a drifted line back: run-to-run control, with the study's model for gains.

The drift is an offset on each chart, and the model says what a move adds to it. The expected loss
is taken over the model's samples, so a setting whose effect is in doubt is moved less.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.belief.belief import Belief, Values
from choicebo_engine.conclusions.recipe import rounded
from choicebo_engine.goals.aims import RUNS
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.observations import Trait
from choicebo_engine.production.aims import tolerated, within_limits
from choicebo_engine.production.chart import Chart
from choicebo_engine.production.line import Line
from choicebo_engine.proposals.maximiser import maximise
from choicebo_engine.space import EmptySpaceError, Region, Settings
from choicebo_engine.study import Status, Study

_SAMPLES = 256
# The model is given so many parts of the standard. More add little on what the settings do.
_STANDARD_PARTS = 8
# Losses are in a chart's variances. These are the losses of a move across one whole range, of a
# noticeable fall in liking, and of each squared standard deviation past the room for a limit. The
# first two only choose among settings that correct alike, and more would correct less fully.
MOVE_LOSS = 1.0
LIKING_LOSS = 0.3
LIMIT_LOSS = 100.0
# A chart is brought back if at most this share of its loss is left.
LEFT_OVER = 0.5
# A move must lower the loss by this share, and so must moving more settings rather than fewer. Less
# corrects more of what can only be eased, and more often follows a slope that the model imagines.
LEAST_GAIN = 0.2

Loss = Callable[[Tensor], Tensor]


def corrected(
    line: Line, running: Settings, context: Settings, *, seed: int, checkpoint: bytes
) -> tuple[Settings, set[str]]:
    """The next settings after `running`, and the charts that they lead back to the standard."""
    study = line.study
    here = study.space.present({**running, **context})
    generator, rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    surrogates = Surrogates.of(_before_the_drift(line), seed=seed, checkpoint=checkpoint)
    belief = Belief.draw(surrogates, _SAMPLES, generator)
    belief = belief.including(surrogates.encode(running), generator)
    now, known = (
        belief.of_recipes(running),
        (*belief.traited, *(g.objective for g in surrogates.gauges)),
    )
    charts = [chart for chart in line.charts if chart.scatter and chart.series.subject in known]
    if not charts:
        return here, set()

    def miss(values: Values, chart: Chart, ends: tuple[float, float]) -> Tensor:
        level = chart.level + _modelled(values, chart) - _modelled(now, chart)
        return ((level - level.clamp(*ends)) / chart.scatter).square().mean(1)

    origin, is_liked = surrogates.encode(here), surrogates.study.is_compared()

    def loss(points: Tensor) -> Tensor:
        values = belief.at(points)
        total = MOVE_LOSS * (points - origin).norm(dim=1)
        for chart in charts:
            total = total + miss(values, chart, tolerated(chart))
            total = total + LIMIT_LOSS * miss(values, chart, within_limits(chart, study))
        if is_liked:
            fall = (now.liking - values.liking) / belief.noticeable
            total = total + LIKING_LOSS * fall.mean(1).relu()
        return total - RUNS.penalty(values) if surrogates.runs else total

    try:
        region = study.space.region(context)
        best = step = _least(loss, region, study, here, None, rng)
        if study.space.limits_moves and (last := study.last_run()) and best != here:
            step = _least(loss, region.after(last.settings), study, here, last.settings, rng)
    except EmptySpaceError:
        return here, set()
    values = belief.of_recipes(here, best)
    before, after = loss(values.points).tolist()
    if before - after < LEAST_GAIN * before:
        return here, set()
    left = {chart.series.name: miss(values, chart, tolerated(chart)) for chart in charts}
    return step, {name for name, (old, new) in left.items() if new <= LEFT_OVER * old}


def _before_the_drift(line: Line) -> Study:
    """The search and the start of production. Later parts would blame the drift on their recipe."""
    study = line.study
    onset = min((c.since for c in (*line.drifted, *line.charts) if c.since), default=math.inf)
    standard = {part for part in line.runs[0][:_STANDARD_PARTS] if part < onset}
    judged = {part for answer in study.choices for part in answer.shown}
    left_out = set(line.parts) - standard - {part for part in judged if part < onset}
    parts = (
        replace(part, status=Status.ABANDONED) if at in left_out else part
        for at, part in enumerate(study.candidates)
    )
    return replace(study, candidates=tuple(parts))


def _modelled(values: Values, chart: Chart) -> Tensor:
    """The model's samples of what the chart shows: (points, samples)."""
    subject, gauges = chart.series.subject, values.belief.surrogates.gauges
    if isinstance(subject, Trait):
        return values.traits[values.belief.traited.index(subject)]
    at = next(at for at, gauge in enumerate(gauges) if gauge.objective == subject)
    return gauges[at].likelihood.unscaled(values.readings[at].double())


def _least(
    loss: Loss,
    region: Region,
    study: Study,
    here: Settings,
    after: Settings | None,
    rng: np.random.Generator,
) -> Settings:
    """The settings with the least loss, with those put back that hardly bear on it."""

    def loss_of(recipe: Settings) -> float:
        return float(loss(torch.from_numpy(study.space.encode([recipe]))))

    def search(within: Region, start: Settings) -> Settings:
        near = within.snap(study.space.encode([start]))
        found = maximise(lambda at: -loss(at), within, promising=near, taken=near[:0], rng=rng)
        return min(within.decode(np.concatenate([found, near])), key=loss_of)

    best = search(region, here)
    enough = loss_of(best) * (1 + LEAST_GAIN)
    for name in study.tuned(here):
        try:
            within = region.holding({name: here[name]})
        except EmptySpaceError:
            continue
        trial = search(within, best)
        if study.space.allows(trial) and loss_of(trial) <= enough:
            best, region = trial, within
    return rounded(study.space, region, best, after)
