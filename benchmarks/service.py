"""Regret of whole studies through gRPC, with every option but the utilities at its default."""

from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.problems import PROBLEMS
from benchmarks.served import ServedSimulation, local_client
from benchmarks.simulation import INITIAL_PARTS, PARTS
from choicebo_engine.study import Options

NAMES = ("BraninCurrin", "ZDT1", "DTLZ2")
METHODS = {
    "sobol-start": f"choicebo, after {INITIAL_PARTS} Sobol parts",
    "own-start": "choicebo, from nothing",
}


def measure(cell: Cell) -> Result:
    problem = PROBLEMS[cell.problem]
    with local_client() as client:
        run = ServedSimulation(
            client,
            problem,
            seed=cell.seed,
            options=Options(utilities=problem.utilities),
            initial=INITIAL_PARTS if cell.method == "sobol-start" else 0,
        ).run()
        return {
            "regret": run.regret(range(PARTS)),
            "recommended_regret": run.regret(run.recommended()),
        }


def tables(results: Results) -> list[str]:
    rows = [
        [
            problem,
            name,
            figures.median_and_range(results.values(problem, method, "regret")),
            figures.median(results.values(problem, method, "recommended_regret")),
        ]
        for problem in NAMES
        for method, name in METHODS.items()
    ]
    caption = f"Regret after {PARTS} parts: the median, and the range over seeds."
    return [figures.table(caption, ["problem", "method", "all parts", "the recommended"], rows)]


def plot(results: Results) -> Figure:
    return figures.dot_plot(results, NAMES, METHODS, "regret", f"regret after {PARTS} parts")


BENCHMARK = Benchmark(
    name="service",
    problems=NAMES,
    methods=list(METHODS),
    seeds=3,
    measure=measure,
    tables=tables,
    plot=plot,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
