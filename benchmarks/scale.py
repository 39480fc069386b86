"""Time and peak memory of an Ask in large studies, and what the sparse model costs in accuracy."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.answers import Answers, chances, random_sets
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.problems import PROBLEMS
from benchmarks.simulation import Simulation, settings_of
from choicebo_engine.learning import learn
from choicebo_engine.study import Options

PROBLEM = PROBLEMS["VehicleSafety"]
SIZES = ("300", "3000", "10000")
ANSWERS_FOR_EACH_PART = 5
TEST_SETS = 2000
ASKS = {"stated": "utilities stated", "learnt": "utilities learnt"}
MODELS = ("dense", "sparse")
MAXRSS_IN_A_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024


def measure(cell: Cell) -> Result:
    """In a new process, since a process's peak memory never falls."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_ask if cell.method in ASKS else _accuracy, cell).result()


def _history(cell: Cell) -> Simulation:
    parts, rng = int(cell.problem), np.random.default_rng(cell.seed)
    options = Options() if cell.method == "learnt" else Options(utilities=PROBLEM.utilities)
    run = Simulation(PROBLEM, seed=cell.seed, options=options, initial=0)
    run.make([settings_of(point) for point in rng.random((parts, PROBLEM.inputs))])
    run.answer(random_sets(parts, 3, ANSWERS_FOR_EACH_PART * parts, rng).tolist())
    return run


def _ask(cell: Cell) -> Result:
    _history(cell._replace(problem="20")).run(21)  # torch loads much of itself at first use
    cold, warm = _history(cell).run(int(cell.problem) + 2).seconds
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_IN_A_GB
    return {"cold": cold, "warm": warm, "gigabytes": peak}


def _accuracy(cell: Cell) -> Result:
    model = learn(_history(cell).study, seed=cell.seed, sparse=cell.method == "sparse")
    points = np.random.default_rng([cell.seed, 1]).random((3 * TEST_SETS, PROBLEM.inputs))
    test = Answers.judged(np.arange(len(points)).reshape(-1, 3), PROBLEM.objectives(points))
    return {
        "accuracy": test.part_accuracy(chances(model.predict(test.recipes(points))) > 0.5),
        "commonest": test.part_accuracy(test.commonest_fate()),
    }


def tables(results: Results) -> list[str]:
    costs = [
        [
            f"{int(size):,}",
            name,
            *(
                figures.median(results.values(size, method, key), ".2f")
                for key in ("cold", "warm", "gigabytes")
            ),
        ]
        for size in SIZES
        for method, name in ASKS.items()
    ]
    accuracies = [
        [
            "commonest fate",
            figures.median_and_range(results.values(SIZES[0], "dense", "commonest")),
        ],
        *(
            [model, figures.median_and_range(results.values(SIZES[0], model, "accuracy"))]
            for model in MODELS
        ),
    ]
    return [
        figures.table(
            "CPU seconds of an Ask with no checkpoint and of the next one, and the peak memory.",
            ["parts", "options", "first Ask", "next Ask", "GB"],
            costs,
        ),
        figures.table(
            f"Accuracy for each part on sets of new parts, after {SIZES[0]} parts: "
            "the median, and the range over seeds.",
            ["model", "accuracy"],
            accuracies,
        ),
    ]


def plot(results: Results) -> Figure:
    titles = {
        "cold": "first Ask, CPU seconds",
        "warm": "next Ask, CPU seconds",
        "gigabytes": "peak memory, GB",
    }
    figure, axes = figures.panels(list(titles.values()))
    for key, panel in zip(titles, axes, strict=True):
        for method, name in ASKS.items():
            done = {
                int(size): values for size in SIZES if (values := results.values(size, method, key))
            }
            panel.plot(
                list(done), [np.median(values) for values in done.values()], "o-", label=name
            )
        panel.set(xlim=0, ylim=(0, 1.1 * panel.get_ylim()[1]))
    axes[0].legend(frameon=False)
    figure.supxlabel("parts", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="scale",
    problems=SIZES,
    methods=[*ASKS, *MODELS],
    seeds=3,
    measure=measure,
    tables=tables,
    plot=plot,
    applies=lambda cell: cell.method in ASKS or cell.problem == SIZES[0],
    routine=lambda cell: cell.method in MODELS or cell.seed == 0,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
