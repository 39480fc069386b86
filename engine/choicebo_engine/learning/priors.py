"""What is believed of a study's values before any part is made."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.inference.basis import Basis, Runs
from choicebo_engine.inference.interface import Likelihood
from choicebo_engine.inference.kernel import Hill, Kernel, Shape, Trend
from choicebo_engine.inference.variational import Problem
from choicebo_engine.learning.traits import Costs
from choicebo_engine.likelihood.gauge import GaugeLikelihood
from choicebo_engine.likelihood.panel import PanelLikelihood
from choicebo_engine.likelihood.remark import LEVEL, RemarkLikelihood
from choicebo_engine.study import Study
from choicebo_engine.summit import expected_best

# A criterion of a front, or the margin by which runs fail. Its best often lies at an edge.
PLAIN = Shape(
    {
        "linear": 4.5,
        "quadratic": 4.5,
        "rough": 4.5,
        "batch": 0.3,
        "drift": 0.3,
        "luck": 0.3,
        "traits": 2,
    },
    lengthscale=0.5,
)
# A gauge, on the scale of `likelihood.gauge`. Its luck starts large, because a fit that first
# explains the scatter by the rough term stays in that mode.
GAUGE = Shape(
    {"linear": 6, "quadratic": 3, "rough": 3, "batch": 1, "drift": 1.5, "luck": 1.5},
    lengthscale=0.5,
)
# A trait, on the scale of `likelihood.remark`. It mostly follows a few settings, linearly.
TRAIT = Shape(
    {"linear": 2.5, "quadratic": 0.5, "rough": 1, "batch": 0.5, "drift": 0.5, "luck": 0.5},
    lengthscale=0.5,
    doubt=0.8,
    sparse=True,
)
# A setting that a trait is said to rise with is expected to raise it by this many levels, from the
# middle of its range to the end.
STATED_SLOPE = 1.3
# Overall liking, when one recipe is sought. Most settings do harm at both ends, and a fault often
# depends on a ratio of settings, so it is a hill with ridges.
LIKING = Shape(
    {
        "hill": 4,
        "linear": 0.5,
        "quadratic": 0.5,
        "rough": 3,
        "batch": 0.7,
        "drift": 0.5,
        "luck": 0.5,
        "traits": 2,
        "tuning": 1.5,
    },
    lengthscale=0.25,
    doubt=0.6,
    ridges=3,
)
# The summit is expected within this share of each range from `expected_best`. Less wastes
# fewer parts on a good recipe, and leaves a poor one more slowly.
SUMMIT_DOUBT = 0.2


def kernel_for(study: Study, points: Tensor, likelihood: type[Likelihood]) -> Kernel:
    around = partial(
        Kernel.around, points, family=study.options.kernel, inputs=len(study.space.parameters)
    )
    if likelihood is RemarkLikelihood:
        names = [study.space.parameters[position].name for position in study.space.columns]
        signs = [
            [(n in t.rises_with) - (n in t.falls_with) for n in names]
            for t in study.remarked_traits()
        ]
        slopes = STATED_SLOPE * LEVEL * torch.tensor(signs, dtype=torch.float64)
        return replace(around(TRAIT), slopes=slopes[..., None])
    if likelihood is not PanelLikelihood or not study.seeks_one:
        return around(GAUGE if likelihood is GaugeLikelihood else PLAIN)
    parameters = (study.space.parameters[position] for position in study.space.columns)
    sloped = torch.tensor([p.ordered and not p.context for p in parameters])
    summit = torch.from_numpy(expected_best(study))
    today = study.reference_recipe({})
    tuned = torch.from_numpy(study.space.encode([today])) if today else None
    return around(LIKING, hill=Hill(summit, SUMMIT_DOUBT, sloped, tuned))


def problem_for(
    study: Study,
    points: Tensor,
    likelihood: Likelihood,
    *,
    sparse: bool | None = None,
    earlier: Trend | None = None,
    costs: Costs | None = None,
) -> Problem:
    """`points` are the encoded settings of all the study's candidates."""
    parts = likelihood.edges.parts
    kernel = kernel_for(study, points[parts], type(likelihood))
    runs = runs_of(study, parts.tolist())
    basis = Basis.over(
        replace(kernel, earlier=earlier, costs=costs, traits=len(costs.traits) if costs else 0),
        points[parts],
        runs,
        sparse=sparse,
    )
    return Problem(likelihood, basis)


def runs_of(study: Study, parts: list[int]) -> Runs:
    """Batches are in the order of their first parts. A part of no known batch is one by itself.

    Ages count only parts that have a batch, because the others may be in a sheet's row order. They
    count only `parts`, so that adding an unobserved part does not change the fit.
    """
    firsts: dict[str | int, int] = {}
    names = [study.candidates[part].batch for part in parts]
    batches = np.array([firsts.setdefault(n or i, i) for n, i in zip(names, parts, strict=True)])
    dated = np.sort(batches[[bool(name) for name in names]])
    ages = 1 - np.searchsorted(dated, batches, side="right") / len(dated) if len(dated) else 0.0
    return Runs(torch.from_numpy(batches), torch.from_numpy(ages + np.zeros(len(parts))))
