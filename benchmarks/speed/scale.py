"""The time and the peak memory of an Ask in large studies."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks import figures
from benchmarks.calibration.answers import random_sets
from benchmarks.cells import Cell, Result, Results
from benchmarks.front.problems import PROBLEMS
from benchmarks.front.simulation import Simulation, settings_of
from benchmarks.harness import Benchmark

PROBLEM = PROBLEMS["VehicleSafety"]
SIZES = ("300", "3000", "10000")
ANSWERS_FOR_EACH_PART = 5
MAXRSS_IN_A_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024


def measure(cell: Cell) -> Result:
    """In a new process, since a process's peak memory never falls."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_ask, cell).result()


def _history(cell: Cell) -> Simulation:
    parts, rng = int(cell.problem), np.random.default_rng(cell.seed)
    run = Simulation(PROBLEM, seed=cell.seed, initial=0)
    run.make([settings_of(point) for point in rng.random((parts, PROBLEM.inputs))])
    run.answer(random_sets(parts, 3, ANSWERS_FOR_EACH_PART * parts, rng).tolist())
    return run


def _ask(cell: Cell) -> Result:
    _history(cell._replace(problem="20")).run(21)  # torch loads much of itself at first use
    cold, warm = _history(cell).run(int(cell.problem) + 2).seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_IN_A_GB
    return {"cold": cold, "warm": warm, "gigabytes": peak}


def tables(results: Results) -> list[str]:
    return [
        figures.table(
            "One run for each size. Times are in CPU seconds, and vary from run to run.",
            ["parts", "first Ask", "next Ask", "peak memory, GB"],
            (
                [
                    f"{int(size):,}",
                    *(
                        figures.median(results.values(size, "choicebo", key), ".1f")
                        for key in ("cold", "warm", "gigabytes")
                    ),
                ]
                for size in SIZES
            ),
        )
    ]


BENCHMARK = Benchmark(
    name="scale", problems=SIZES, methods=["choicebo"], seeds=1, measure=measure, tables=tables
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
