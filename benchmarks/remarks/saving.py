"""The regret with and without a judge's remarks, by the number of parts and of the judge's taps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import PAGE, Benchmark
from benchmarks.plant import honesty
from benchmarks.plant.simulation import NOISES, Plant, tuned
from benchmarks.recipe.simulation import Simulation
from benchmarks.remarks.judge import Remarker, idle, with_directions
from benchmarks.remarks.traits import TRAITS

STAGES = (10, 12, 16, 20, 22)
METHODS = {
    "rankings": "rankings alone",
    "remarks": "rankings and remarks",
    "directions": "the same, with true directions",
    "wrong": "the same, with a third of them wrong",
    "idle": "remarks on traits that do not matter",
}
IN_A_PLANT = [f"days-{100 * regret:.0f}" for regret in honesty.REGRETS]


def measure(cell: Cell, stages: Sequence[int] = STAGES) -> Result:
    process, traits = honesty.PROCESSES[cell.problem], TRAITS[cell.problem]
    if cell.method in IN_A_PLANT:
        process = tuned(process, int(cell.method.split("-")[1]) / 100, seed=cell.seed)
        plant = Plant(process, NOISES["days"], seed=cell.seed, remarker=Remarker(traits, cell.seed))
        return {str(parts): honesty.verdict(plant.run(parts)) for parts in honesty.STAGES}
    named = {
        "rankings": list,
        "remarks": lambda: traits,
        "directions": lambda: with_directions(process, traits, 0, cell.seed),
        "wrong": lambda: with_directions(process, traits, 1 / 3, cell.seed),
        "idle": lambda: idle(process, traits, cell.seed),
    }[cell.method]()
    run = Simulation(process, seed=cell.seed, remarker=Remarker(named, cell.seed))
    result: dict[str, Any] = {}
    for parts in stages:
        result |= {f"regret{parts}": run.run(parts).regret(), f"taps{parts}": _taps(run)}
    return {**result, "seconds": float(np.mean(run.seconds[-10:]))}


def _taps(run: Simulation) -> int:
    """One for each remark, and one for each part of a ranking but its last."""
    ranked = sum(len(answer.shown) - 1 for answer in run.study.choices)
    return ranked + sum(len(mark.remarks) for mark in run.study.marks)


def _pooled(results: Results, method: str, key: str) -> list[Any]:
    return [value for name in honesty.UNSEEN for value in results.values(name, method, key)]


def tables(results: Results) -> list[str]:
    header = [*(f"regret at {parts}" for parts in STAGES), "taps at 12", "taps at 20"]
    clean = figures.table(
        "Means over studies, with their standard errors.",
        ["the judge gives", *header, "seconds for an Ask", "studies"],
        (
            [
                label,
                *(figures.mean_and_error(_pooled(results, method, f"regret{n}")) for n in STAGES),
                *(figures.mean(_pooled(results, method, f"taps{n}"), ".0f") for n in (12, 20)),
                figures.median(seconds, ".2f"),
                len(seconds),
            ]
            for method, label in METHODS.items()
            if (seconds := _pooled(results, method, "seconds"))
        ),
    )
    return [clean, *honesty.tables(results)[:2]]


def plot(results: Results) -> Figure:
    figure, [panel] = figures.panels(["six held-out processes"], height=3.4)
    figure.set_figwidth(7)
    for method, label in METHODS.items():
        if _pooled(results, method, "seconds"):
            regrets = [np.mean(_pooled(results, method, f"regret{n}")) for n in STAGES]
            panel.plot(STAGES, regrets, "o-", label=label)
    panel.set(xlabel="parts", ylabel="mean regret", ylim=(0, None))
    if panel.lines:
        panel.legend(fontsize="small", frameon=False)
    return figure


BENCHMARK = Benchmark(
    name="remarks",
    problems=list(TRAITS),
    methods=[*METHODS, *IN_A_PLANT],
    seeds=4,
    measure=measure,
    tables=tables,
    plot=plot,
    held_out=honesty.UNSEEN,
    page=PAGE.with_name("benchmarks-remarks.md"),
)
