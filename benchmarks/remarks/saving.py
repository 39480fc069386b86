"""The regret with and without a judge's remarks, by the number of parts and of the judge's taps."""

from collections.abc import Sequence
from typing import Any

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.recipe.processes import PROCESSES, UNSEEN
from benchmarks.recipe.simulation import Simulation
from benchmarks.remarks.judge import Remarker, with_directions
from benchmarks.remarks.traits import TRAITS

STAGES = (12, 16, 20)
METHODS = {
    "rankings": "rankings alone",
    "remarks": "rankings and remarks",
    "directions": "the same, with true directions",
}


def measure(cell: Cell, stages: Sequence[int] = STAGES) -> Result:
    process, traits = PROCESSES[cell.problem], TRAITS[cell.problem]
    named = {
        "rankings": list,
        "remarks": lambda: traits,
        "directions": lambda: with_directions(process, traits, cell.seed),
    }[cell.method]()
    run = Simulation(process, seed=cell.seed, remarker=Remarker(named, cell.seed))
    result: dict[str, Any] = {}
    for parts in stages:
        result |= {f"regret{parts}": run.run(parts).regret(), f"taps{parts}": _taps(run)}
    return result


def _taps(run: Simulation) -> int:
    """One for each remark, and one for each part of a ranking but its last."""
    ranked = sum(len(answer.shown) - 1 for answer in run.study.choices)
    return ranked + sum(len(mark.remarks) for mark in run.study.marks)


def tables(results: Results) -> list[str]:
    last = STAGES[-1]
    alone = {(c.problem, c.seed): found for c, found in results.finished("rankings").items()}

    def gains(method: str) -> list[float]:
        return [
            rival[f"regret{last}"] - found[f"regret{last}"]
            for cell, found in results.finished(method).items()
            if method != "rankings" and (rival := alone.get((cell.problem, cell.seed)))
        ]

    table = figures.table(
        f"**Regret:** the mean, ± its standard error. The gain is over rankings alone at {last} "
        "parts, on the same processes and seeds.",
        ["the judge gives", *(f"{parts} parts" for parts in STAGES), "gain", "taps", "studies"],
        (
            [
                label,
                *(figures.mean_and_error(results.pooled(method, f"regret{n}")) for n in STAGES),
                figures.mean_and_error(gains(method)),
                figures.mean(taps, ".0f"),
                len(taps),
            ]
            for method, label in METHODS.items()
            if (taps := results.pooled(method, f"taps{last}"))
        ),
    )
    return [table]


BENCHMARK = Benchmark(
    name="remarks",
    problems=list(TRAITS),
    methods=METHODS,
    seeds=3,
    measure=measure,
    tables=tables,
    held_out=UNSEEN,
)
