"""Parts needed to conclude a good recipe, alone and with an earlier study to learn from."""

from dataclasses import replace

import numpy as np

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array
from benchmarks.recipe.process import Process, Recipes, count
from benchmarks.recipe.processes import PROCESSES, UNSEEN
from benchmarks.recipe.simulation import Simulation
from choicebo_engine import Float, NoConclusionError, Status

METHODS = ("alone", "related", "unrelated")
GOOD = 0.05  # regret
EARLIER_PARTS = 25
MOST_PARTS = 35  # a study that is not good by then counts as this many
SHIFT = 0.05  # of each range, up or down, between related processes
TILT = 0.3  # their likings also differ by about this many standard deviations along each range


def earlier_process(process: Process, kinship: str, rng: np.random.Generator) -> Process:
    floats = [p for p in process.space.parameters if isinstance(p, Float)]
    shifts = {p.name: SHIFT * (p.high - p.low) * rng.choice([-1, 1]) for p in floats}
    peak = {p.name: rng.uniform(p.low, p.high) for p in floats}
    tilt = rng.normal(0, TILT * process.deviation, len(floats))

    def shifted(x: Recipes) -> Recipes:
        return {**x, **{p.name: np.clip(x[p.name] + shifts[p.name], p.low, p.high) for p in floats}}

    def elsewhere(x: Recipes) -> Array:
        return np.stack([(x[p.name] - peak[p.name]) / (p.high - p.low) for p in floats], 1)

    if kinship == "related":
        return replace(
            process,
            criteria=lambda x: np.c_[process.criteria(shifted(x)), elsewhere(x) @ tilt],
            overall=lambda values: process.overall(values[:, :-1]) + values[:, -1],
            fails=lambda x: process.fails(shifted(x)),
        )
    return replace(
        process,
        criteria=elsewhere,
        overall=lambda gaps: -np.linalg.norm(gaps, axis=1),
        fails=lambda x: np.zeros(count(x), bool),
    )


def measure(cell: Cell) -> Result:
    process = PROCESSES[cell.problem]
    run = Simulation(process, seed=cell.seed)
    if cell.method != "alone":
        other = earlier_process(process, cell.method, np.random.default_rng(cell.seed))
        earlier = Simulation(other, seed=1000 + cell.seed).run(EARLIER_PARTS).study
        run.study = replace(run.study, earlier=(earlier,))
    while run.run(run.parts + 1).parts < MOST_PARTS and not _is_good(run):
        pass
    return {"parts": run.parts, "failed": len(run.study.having(Status.FAILED))}


def _is_good(run: Simulation) -> bool:
    try:
        return run.regret() <= GOOD
    except NoConclusionError:
        return False


def tables(results: Results) -> list[str]:
    alone = np.mean(results.pooled("alone", "parts") or np.nan)
    return [
        figures.table(
            f"Parts until the concluded recipe's regret is first {GOOD} or less: the mean, ± its "
            "standard error.",
            ["earlier study", "parts", "÷ alone", "failed runs", "studies"],
            (
                [
                    "none" if method == "alone" else method,
                    figures.mean_and_error(parts, ".1f"),
                    f"{np.mean(parts) / alone:.2f}×",
                    figures.mean(results.pooled(method, "failed"), ".2f"),
                    len(parts),
                ]
                for method in METHODS
                if (parts := results.pooled(method, "parts"))
            ),
        )
    ]


BENCHMARK = Benchmark(
    name="head-start",
    problems=PROCESSES,
    methods=METHODS,
    seeds=1,
    measure=measure,
    tables=tables,
    held_out=UNSEEN,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
