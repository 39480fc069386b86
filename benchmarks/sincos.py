"""The evidence and the plot of examples/sincos.py, kept and published like the others."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from examples import sincos

SIZES = {f"sets-of-{size}": size for size in sincos.SET_SIZES}


def measure(cell: Cell) -> Result:
    study = sincos.simulate(SIZES[cell.problem], cell.seed)
    return {
        "curves": sincos.learn_curves(study, cell.seed).tolist(),
        "rows": sincos.weigh_counts(study, cell.seed),
    }


def _first_seed(results: Results) -> dict[int, Result]:
    runs = {size: results.by_seed(name, "choicebo") for name, size in SIZES.items()}
    return {size: by_seed[min(by_seed)] for size, by_seed in runs.items() if by_seed}


def tables(results: Results) -> list[str]:
    rows = [row for result in _first_seed(results).values() for row in result["rows"]]
    caption = "The evidence for each number of utilities. Higher is better.\n"
    return ["\n".join([caption, sincos.HEADER, *rows])]


def plot(results: Results) -> Figure:
    return sincos.draw({size: np.array(r["curves"]) for size, r in _first_seed(results).items()})


BENCHMARK = Benchmark(
    name="sincos",
    problems=list(SIZES),
    methods=["choicebo"],
    seeds=1,
    measure=measure,
    tables=tables,
    plot=plot,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
