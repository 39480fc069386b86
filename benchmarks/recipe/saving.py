"""A study that favours a lower cost, among the recipes that are no worse than today's."""

from functools import cache

import numpy as np

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array, Mask
from benchmarks.recipe.claims import NOTICEABLE
from benchmarks.recipe.process import Process, Recipes, columns, highest
from benchmarks.recipe.processes import PROCESSES
from benchmarks.recipe.simulation import CAREFUL, NOISY, Ranker, Simulation
from choicebo_engine import NoConclusionError, Settings

PARTS = 30
COST = "cost"
JUDGES = {"careful": CAREFUL, "noisy": NOISY}


def measure(cell: Cell) -> Result:
    process, judge = PROCESSES[cell.problem], JUDGES[cell.method]
    run = Simulation(process, seed=cell.seed, judge=judge, favour=COST).run(PARTS)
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


def tables(results: Results) -> list[str]:
    return [
        figures.table(
            f"Studies after {PARTS} parts. The saving is a mean, ± its standard error.",
            ["judge", "no worse", "not noticeably worse", "share of the possible saving"],
            (
                [
                    judge,
                    figures.share(results.pooled(judge, "no_worse")),
                    figures.share(results.pooled(judge, "unnoticed")),
                    figures.mean_and_error(results.pooled(judge, "saving"), ".0%"),
                ]
                for judge in JUDGES
            ),
        )
    ]


BENCHMARK = Benchmark(
    name="saving",
    problems=["Biscuit", "Moulding", "Printing"],
    methods=JUDGES,
    seeds=2,
    measure=measure,
    tables=tables,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
