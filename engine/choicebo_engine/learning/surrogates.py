"""A study's surrogate models: the utilities, the traits, each gauge, and where runs fail."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.inference.interface import Likelihood
from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.inference.variational import Problem, elbo, fit
from choicebo_engine.learning.checkpoint import Checkpoint, WarmStart, digest
from choicebo_engine.learning.earlier import Trends, translated
from choicebo_engine.learning.priors import problem_for
from choicebo_engine.learning.restarts import COLD_RESTARTS, COLD_STEPS
from choicebo_engine.learning.traits import Costs
from choicebo_engine.learning.utilities import fit_utilities, restarts_kept, roster_of
from choicebo_engine.likelihood.failure import FailureLikelihood
from choicebo_engine.likelihood.gauge import GaugeLikelihood
from choicebo_engine.likelihood.remark import RemarkLikelihood
from choicebo_engine.model import ChoiceGP
from choicebo_engine.outliers.readings import wild_readings
from choicebo_engine.space import Settings, Space
from choicebo_engine.study import Objective, Status, Study

# A fit of readings, remarks or failures starts cold again once this share of them is new.
# The first few often lead to a kernel that later ones cannot pull out of its mode.
_FEW = 0.3
# Until then it takes this many steps from the last fit. More follow new data sooner, and cost more.
_WARM_STEPS = 6
# The model's chance of failure counts as much as this many runs of the recipe itself.
PRIOR_RUNS = 10
# A formula's scale is taken from its values at this many settings.
_FORMULA_POINTS = 64


@dataclass(frozen=True)
class Gauge:
    """A formula has no posterior. Its likelihood only gives it a scale."""

    objective: Objective
    likelihood: GaugeLikelihood
    posterior: Posterior | None

    def on_scale(self, reading: float) -> float:
        """As its likelihood has it, within what single precision holds."""
        scaled = self.likelihood.scaled(torch.tensor(reading, dtype=torch.float64))
        return float(scaled.clamp(-1e9, 1e9))

    @property
    def limits(self) -> tuple[float, float]:
        """On that scale. One that is missing lies far away."""
        low, high = self.objective.at_least, self.objective.at_most
        return (
            -1e9 if low is None else self.on_scale(low),
            1e9 if high is None else self.on_scale(high),
        )


@dataclass(frozen=True)
class Surrogates:
    """`judge` is missing until a part is judged, and `runs` unless settings explain failures."""

    study: Study
    points: Tensor
    judge: ChoiceGP | None
    gauges: tuple[Gauge, ...]
    runs: Posterior | None
    traits: Posterior | None  # its outputs are `study.remarked_traits()`
    checkpoint: Checkpoint
    earlier: tuple["Surrogates", ...] = ()

    @classmethod
    def of(cls, study: Study, *, seed: int, checkpoint: bytes) -> "Surrogates":
        return cls._from(study, Checkpoint.read(checkpoint, study), seed)

    @classmethod
    def _from(cls, study: Study, before: Checkpoint, seed: int) -> "Surrogates":
        points, generator = torch.from_numpy(study.points()), torch.Generator().manual_seed(seed)
        earlier = tuple(
            cls._from(translated(other, study), before.of_earlier(k), seed)
            for k, other in enumerate(study.earlier)
        )
        judge, fits = None, dict[str, WarmStart]()

        def fitted(
            name: str,
            likelihood: Likelihood,
            observed: object,
            trends: Trends | None,
            outputs: int = 1,
        ) -> Posterior:
            problem = problem_for(study, points, likelihood, earlier=trends)
            count, evidence = len(likelihood.edges), digest(problem, observed)
            draws = restarts_kept(problem, 1)
            draws = draws if outputs == 1 else min(draws, COLD_RESTARTS)
            if (saved := before.fits.get(name)) and abs(count - saved.reviewed) <= _FEW * count:
                state, count = saved.resume(problem).select(slice(draws)), saved.reviewed
                steps = 0 if saved.evidence == evidence else _WARM_STEPS
            else:
                state, steps = problem.cold_state(draws, outputs, generator), COLD_STEPS
            posterior = fit(problem, state, steps=steps, generator=generator, samples=True)
            fits[name] = WarmStart.of(posterior.state, likelihood, count, evidence)
            return posterior

        traits = costs = None
        if named := study.remarked_traits():
            marks = [mark for mark in study.training_marks() if mark.remarks]
            remarks = RemarkLikelihood.of(marks, named, roster_of(points, (), marks).groups)
            traits = fitted(f"traits {named}", remarks, marks, None, len(named))
            costs = Costs.of(named, traits)
        if study.is_judged():
            judge, own = fit_utilities(
                study, points, before, seed, earlier=likings_in(earlier), costs=costs
            )
            fits |= own
        gauges = []
        for objective in study.objectives:
            if objective.formula:
                gauges.append(Gauge(objective, _scale_of(study.space, objective.formula), None))
            elif readings := study.readings(objective):
                limits = (x for x in (objective.at_least, objective.at_most) if x is not None)
                room = min((abs(x - min(readings.values())) for x in limits), default=0)
                gauge = GaugeLikelihood.of(readings, wild_readings(readings, points.numpy()), room)
                # The name holds the scale, because a fit on another one is a bad start. A corrected
                # typo can change the scale by orders of magnitude.
                name = f"gauge {objective.name} at 2^{math.frexp(gauge.unit)[1]} less {gauge.wild}"
                alike = (g.posterior for e in earlier for g in e.gauges if g.objective == objective)
                posterior = fitted(name, gauge, readings, Trends.of(alike))
                gauges.append(Gauge(objective, gauge, posterior))
        runs, failed = None, study.having(Status.FAILED)
        known = Trends.of((each.runs for each in earlier), keeps_zero=True)
        outcomes = dict.fromkeys(study.made(), True) | dict.fromkeys(failed, False)
        if failed or (known and outcomes):
            likelihood = FailureLikelihood.of(dict(sorted(outcomes.items())))
            runs = fitted("runs", likelihood, outcomes, known)
            by_settings = elbo(Problem(likelihood, runs.basis), runs, generator.manual_seed(0))
            by_settings = (
                by_settings - runs.basis.kernel.log_prior(runs.state.parameters)[:, 0]
            ).mean()
            if failed and by_settings < likelihood.log_evidence_of_constant_rate():
                runs = None
        checkpoint = Checkpoint(fits).with_earlier([each.checkpoint for each in earlier])
        return cls(study, points, judge, tuple(gauges), runs, traits, checkpoint, earlier)

    def seen_by(self, judge: str | None) -> "Surrogates":
        """With the utilities of one judge, in place of the panel's."""
        return replace(self, judge=self.judge.seen_by(judge)) if self.judge else self

    def encode(self, *recipes: Settings) -> Tensor:
        return torch.from_numpy(self.study.space.encode(recipes))

    def success(self, points: Tensor) -> Tensor:
        """The chance that a run gives a part: the model's, updated by that very recipe's runs."""
        made, failed = self._outcomes
        if self.runs is None:
            # One rate for all settings, under Jeffreys' prior.
            chance = torch.full((len(points),), (len(made) + 0.5) / (len(made) + len(failed) + 1))
        else:
            (mean, variance), own = self.runs.at(points[:, None]), self.runs.variances
            variance = variance.flatten(1) + own.luck + own.batch
            chance = torch.special.ndtr(mean.flatten(1) / (1 + variance).sqrt()).mean(0)
        good, bad = (
            (torch.cdist(points.detach(), runs, p=torch.inf) == 0).sum(1) for runs in (made, failed)
        )
        updated: Tensor = (PRIOR_RUNS * chance + good) / (PRIOR_RUNS + good + bad)
        return updated.float()

    @cached_property
    def _outcomes(self) -> tuple[Tensor, Tensor]:
        return self.points[self.study.made()], self.points[self.study.having(Status.FAILED)]


def likings_in(earlier: Sequence[Surrogates]) -> Trends | None:
    return Trends.of(each.judge.best_restart for each in earlier if each.judge)


def _scale_of(space: Space, formula: str) -> GaugeLikelihood:
    points = space.region().sample(_FORMULA_POINTS, np.random.default_rng(0))
    values = np.nan_to_num(space.evaluate(space.parse(formula), points))
    return GaugeLikelihood.of(dict(enumerate(values.tolist())))
