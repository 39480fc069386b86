"""A study that favours a lower cost, among the recipes that are no worse than today's."""

from functools import cache

import numpy as np

from benchmarks.cells import Result
from benchmarks.pareto import Array, Mask
from benchmarks.recipe.claims import NOTICEABLE
from benchmarks.recipe.process import Process, Recipes, columns, highest
from benchmarks.recipe.simulation import Ranker, Simulation
from choicebo_engine import NoConclusionError, Settings

PARTS = 30
COST = "cost"


def measure(process: Process, judge: Ranker, seed: int, parts: int = PARTS) -> Result:
    run = Simulation(process, seed=seed, judge=judge, favour=COST).run(parts)
    try:
        end = run.conclusion()
    except NoConclusionError:
        return {"no_worse": False, "unnoticed": False, "saving": 0.0}
    return scored(process, judge, end.settings)


def scored(process: Process, judge: Ranker, recipe: Settings) -> Result:
    """`saving` is a share of the possible one, and nothing for a recipe that is worse."""
    x = columns([recipe])
    won = judge.share_won(process, x, columns([process.today]))
    return {
        "no_worse": bool(_no_worse(process, x)[0]),
        "unnoticed": bool((process.feasible(x) & (won >= NOTICEABLE))[0]),
        "saving": float(np.where(_no_worse(process, x), _saving(process, x), 0)[0])
        / possible_saving(process),
    }


@cache
def possible_saving(process: Process) -> float:
    return highest(
        process.space, lambda x: np.where(_no_worse(process, x), _saving(process, x), -np.inf)
    )


def _no_worse(process: Process, x: Recipes) -> Mask:
    return process.feasible(x) & (process.liking(x) >= process.liking(columns([process.today])))


def _saving(process: Process, x: Recipes) -> Array:
    return process.readings(columns([process.today]))[COST] - process.readings(x)[COST]
