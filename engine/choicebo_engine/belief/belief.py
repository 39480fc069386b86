"""Joint samples of every value of a part: of recipes, of parts made, and of fresh parts."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from choicebo_engine.belief.exact import ExactPaths
from choicebo_engine.inference.paths import Paths, in_a_row
from choicebo_engine.learning.priors import runs_of
from choicebo_engine.learning.surrogates import Gauge, Surrogates
from choicebo_engine.likelihood.remark import LEVEL
from choicebo_engine.likelihood.terms import LOGISTIC_SLOPE, liking
from choicebo_engine.model import ChoiceGP
from choicebo_engine.observations import Trait
from choicebo_engine.space import Settings
from choicebo_engine.study import Study

# A reading is at most this many standard deviations from a limit, so that log odds stay finite.
_FURTHEST = 1e4


@dataclass(frozen=True)
class Belief:
    """Each sample is one function of the settings, so samples from two calls are jointly drawn.

    They are exact for one new recipe at a time. To compare new recipes, use `including` first.
    """

    surrogates: Surrogates
    utilities: Paths | None
    gauges: tuple[Paths | ExactPaths, ...]
    samples: int

    @classmethod
    def draw(cls, surrogates: Surrogates, samples: int, generator: torch.Generator) -> "Belief":
        judge, space = surrogates.judge, surrogates.study.space
        utilities = Paths.draw(judge.restarts, samples, generator) if judge else None
        gauges = tuple(
            Paths.draw(gauge.posterior, samples, generator)
            if gauge.posterior
            else ExactPaths(
                space, space.parse(gauge.objective.formula or ""), gauge.likelihood, samples
            )
            for gauge in surrogates.gauges
        )
        return cls(surrogates, utilities, gauges, samples)

    def including(self, points: Tensor, generator: torch.Generator) -> "Belief":
        return replace(
            self,
            utilities=self.utilities.including(points, generator) if self.utilities else None,
            gauges=tuple(paths.including(points, generator) for paths in self.gauges),
        )

    @property
    def study(self) -> Study:
        return self.surrogates.study

    @property
    def judge(self) -> ChoiceGP:
        assert self.surrogates.judge is not None
        return self.surrogates.judge

    @cached_property
    def traits(self) -> Paths | None:
        """Drawn on first use, because an Ask reads traits only through the liking's prior."""
        posterior, generator = self.surrogates.traits, torch.Generator().manual_seed(0)
        return Paths.draw(posterior, self.samples, generator) if posterior else None

    @cached_property
    def traited(self) -> tuple[Trait, ...]:
        return self.study.remarked_traits()

    def at(self, points: Tensor) -> "Values":
        return Values(self, points)

    def of_recipes(self, *recipes: Settings) -> "Values":
        return self.at(self.surrogates.encode(*recipes))

    def of_parts(self, study: Study, parts: list[int], generator: torch.Generator) -> Tensor:
        """The utilities of these very parts, which `study` may have gained since the fit."""
        assert self.utilities is not None
        posterior, recipes = self.judge.restarts, [study.candidates[i].settings for i in parts]
        rows = {part: row for row, part in enumerate(posterior.edges.parts.tolist())}
        values = self.of_recipes(*recipes).utilities + self.luck(
            runs_of(study, parts).batches, generator
        )
        weights = self.utilities.weights[:, :, : posterior.features.shape[-1]]
        judged = torch.tensor([rows[part] for part in parts if part in rows], dtype=torch.long)
        values[:, [part in rows for part in parts]] = in_a_row(posterior.values(weights, judged))
        return values

    def luck(self, batches: Tensor, generator: torch.Generator) -> Tensor:
        """How far fresh parts of these batches differ from their recipes, in each utility."""
        variances, (distinct, rows) = (
            self.judge.restarts.variances,
            batches.unique(return_inverse=True),
        )

        def drawn(variance: Tensor, count: int) -> Tensor:
            noise = torch.randn(variance.shape[1], count, self.samples, generator=generator)
            return self.by_sample(variance).T.sqrt()[:, None] * noise

        return drawn(variances.luck, len(rows)) + drawn(variances.batch, len(distinct))[:, rows]

    def by_sample(self, by_restart: Tensor) -> Tensor:
        return by_restart.float().repeat_interleave(self.samples // len(by_restart), 0)

    def shares(self, leads: Tensor) -> Tensor:
        """The share of blind pairs that these leads in liking win: (tastes, any, samples).

        A tie counts as half, and so does a slip.
        """
        threshold, sharpness = self.by_sample(self.judge.habits.threshold), self._sharpness[:, None]
        low, high = (
            torch.addcmul(side * sharpness, leads, sharpness) for side in (-threshold, threshold)
        )
        return 0.5 + self._care[:, None] / 2 * (low.sigmoid() + high.sigmoid() - 1)

    def panel_share(self, leads: Tensor) -> Tensor:
        """The same for the whole panel, each taste by its weight: (any, samples)."""
        return self.over_panel(self.shares(leads))

    def over_panel(self, by_taste: Tensor) -> Tensor:
        return torch.einsum("t,tps->ps", self.judge.restarts.shares.float(), by_taste)

    @cached_property
    def noticeable(self) -> Tensor:
        """The just-noticeable difference: the lead in liking that wins three pairs in four."""
        sharpness = (self.judge.restarts.shares.float() @ self._sharpness).clamp(min=1e-3)
        return self.by_sample(self.judge.habits.threshold) + math.log(3) / sharpness

    def scatter(self, gauge: Gauge) -> Tensor:
        """The standard deviation of fresh parts' readings, in each sample.

        It is over the batches of a stretch as long as the study, in which the drift goes on.
        """
        assert gauge.posterior is not None
        variances, noise = gauge.posterior.variances, gauge.posterior.state.nuisance
        total = variances.luck + variances.batch + variances.drift / 2 + noise
        return self.by_sample(total)[:, 0].sqrt()

    @cached_property
    def _care(self) -> Tensor:
        return self.by_sample(1 - self.judge.roster.by_taste(self.judge.habits.slip_rates)).T

    @cached_property
    def _sharpness(self) -> Tensor:
        """The log odds of winning a pair, for each unit of lead: (tastes, samples)."""
        luck = self.judge.restarts.variances.luck.mean(1, keepdim=True)
        return self.by_sample(LOGISTIC_SLOPE * (self.judge.pair_variances + 2 * luck).rsqrt()).T


@dataclass(frozen=True)
class Values:
    """Samples at some recipes, each computed on first use. Shapes end with (points, samples)."""

    belief: Belief
    points: Tensor

    @cached_property
    def utilities(self) -> Tensor:
        assert self.belief.utilities is not None
        return self.belief.utilities(self.points)

    @cached_property
    def liking(self) -> Tensor:
        """The panel's. Zero is the border of what is acceptable."""
        return liking(self.utilities)

    @cached_property
    def tastes(self) -> Tensor:
        """The liking of each taste."""
        assert self.belief.utilities is not None
        return liking(self.belief.utilities.by_group(self.points))

    @cached_property
    def traits(self) -> Tensor:
        """Of each trait that has been remarked on, in levels."""
        assert self.belief.traits is not None
        return self.belief.traits(self.points) / LEVEL

    @cached_property
    def readings(self) -> list[Tensor]:
        """The mean of fresh parts for each gauge, on its likelihood's scale."""
        return [paths(self.points)[0] for paths in self.belief.gauges]

    @cached_property
    def headroom(self) -> dict[str, Tensor]:
        """For each gauge with limits, how many standard deviations lie below and above: (2, ...).

        A formula's limits are constraints of the space, and so are not here.
        """
        found = {}
        for gauge, values in zip(self.belief.surrogates.gauges, self.readings, strict=True):
            if gauge.posterior and gauge.objective.has_limits:
                low, high = gauge.limits
                room = torch.stack([values - low, high - values]) / self.belief.scatter(gauge)
                found[gauge.objective.name] = room.clamp(-_FURTHEST, _FURTHEST)
        return found

    @cached_property
    def within_limits(self) -> Tensor:
        """The log odds that a fresh part keeps every gauge's limits. Scrap is the rest."""
        room = torch.stack([*self.headroom.values()]).double()
        nearer, further = room.aminmax(dim=1)
        kept, beyond = torch.special.log_ndtr(nearer), torch.special.log_ndtr(-further)
        kept = kept + (-(beyond - kept).clamp(max=-1e-12).expm1()).log()
        # A part is scrap by the first gauge whose limit it breaks.
        broken = torch.special.log_ndtr(-room).logsumexp(1) + kept.cumsum(0) - kept
        log_odds: Tensor = kept.sum(0) - broken.logsumexp(0)
        return log_odds.float()

    @cached_property
    def success(self) -> Tensor:
        """The chance that a run gives a part, over all samples together: (points,)."""
        return self.belief.surrogates.success(self.points)
