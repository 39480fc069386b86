"""Regret on fresh problems with each of the engine's special cases taken out in turn."""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures, simulation
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.recipe.fresh import FRESH, FRESH_PROBLEMS
from benchmarks.recipe.held_out import HELD_OUT
from benchmarks.recipe.simulation import Simulation

PROCESSES = {process.name: process for process in (*FRESH, *HELD_OUT)}
PARTS = {"front": 45, "one": 20}
# For each aim and special case, the values that take it out.
WITHOUT: dict[str, dict[str, dict[str, object]]] = {
    "front": {
        "nothing": {},
        "REJECTIONS_PER_UTILITY": {"learning.selection.REJECTIONS_PER_UTILITY": 1},
        "MARGINS": {"goals.hypervolume.MARGINS": (8.0, 8.0)},
    },
    "one": {
        "nothing": {},
        "HILL": {"learning.utilities.HILL": 0.0, "learning.utilities.LENGTHSCALE_ON_A_HILL": 0.5},
        "LENGTHSCALE_ON_A_HILL": {"learning.utilities.LENGTHSCALE_ON_A_HILL": 0.5},
        "CENTRAL_SHARE": {"proposals.design.CENTRAL_SHARE": 1.0},
    },
}
METHODS = [f"{aim}-{case}" for aim, cases in WITHOUT.items() for case in cases]


def measure(cell: Cell) -> Result:
    aim, case = cell.method.split("-")
    with ExitStack() as patches:
        for name, value in WITHOUT[aim][case].items():
            patches.enter_context(patch(f"choicebo_engine.{name}", value))
        run = (
            Simulation(PROCESSES[cell.problem], seed=cell.seed)
            if aim == "one"
            else simulation.Simulation(FRESH_PROBLEMS[cell.problem], seed=cell.seed)
        )
        return {"regret": run.run(PARTS[aim]).regret(), "seconds": float(np.mean(run.seconds))}


def _values(results: Results, method: str, key: str = "regret") -> list[float]:
    return [value for name in PROCESSES for value in results.values(name, method, key)]


def _changes(results: Results, method: str) -> list[float]:
    """Against the whole engine, on the same problem and seed."""
    whole = f"{method.split('-')[0]}-nothing"
    return [
        result["regret"] - before[seed]["regret"]
        for name in PROCESSES
        for before in [results.by_seed(name, whole)]
        for seed, result in results.by_seed(name, method).items()
        if seed in before and method != whole
    ]


def tables(results: Results) -> list[str]:
    return [
        figures.table(
            "Means over studies, with their standard errors.",
            ["aim", "taken out", "regret", "change", "seconds for an Ask", "studies"],
            (
                [
                    *method.split("-"),
                    figures.mean(regrets),
                    figures.mean_and_error(_changes(results, method)),
                    figures.mean(_values(results, method, "seconds")),
                    len(regrets),
                ]
                for method in METHODS
                if (regrets := _values(results, method))
            ),
        )
    ]


def plot(results: Results) -> Figure:
    figure, axes = figures.panels(list(WITHOUT), height=2.2)
    for (aim, cases), panel in zip(WITHOUT.items(), axes, strict=True):
        figures.dots(panel, {case: _values(results, f"{aim}-{case}") for case in cases})
    figure.supxlabel("regret", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="ablation",
    problems=list(PROCESSES),
    methods=METHODS,
    seeds=4,
    measure=measure,
    tables=tables,
    plot=plot,
    applies=lambda cell: cell.method.startswith("one") or cell.problem in FRESH_PROBLEMS,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
