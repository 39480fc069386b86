"""Accuracy and CPU time of one cold fit, on four fixed splits."""

import json
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.answers import Answers, chances, to_unit_cube
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import DATA, Benchmark
from choicebo_engine.learning import learn

TASKS = ("am", "ellipses", "sincos", "dtlz1")
METHODS = {"commonest": "commonest fate", "choicebo": "choicebo"}


def measure(cell: Cell, *, data: Path) -> Result:
    task = json.loads((data / "tasks" / f"{cell.problem}.json").read_bytes())
    train, test = _answers(task["train"]), _answers(task["test"])
    if cell.method == "commonest":
        return {"accuracy": test.part_accuracy(train.commonest_fate())}
    points = to_unit_cube(np.array(task["features"]))
    made, shown = np.unique(train.shown, return_inverse=True)
    study = Answers(shown, train.chosen).study(points[made], task["utilities"])
    learn(train[:3].study(points, 1), seed=0)  # torch loads much of itself at first use
    start = time.process_time()
    model = learn(study, seed=cell.seed)
    seconds = time.process_time() - start
    predicted = chances(model.predict(test.recipes(points))) > 0.5
    return {"accuracy": test.part_accuracy(predicted), "seconds": seconds}


def _answers(rows: list[dict[str, list[int]]]) -> Answers:
    chosen = [np.isin(row["shown"], row["chosen"]) for row in rows]
    return Answers(np.array([row["shown"] for row in rows]), np.array(chosen))


def tables(results: Results) -> list[str]:
    rows = [
        [
            task,
            figures.median(results.values(task, "commonest", "accuracy")),
            figures.median_and_range(results.values(task, "choicebo", "accuracy")),
            figures.median_and_range(results.values(task, "choicebo", "seconds"), ".1f"),
        ]
        for task in TASKS
    ]
    caption = "Accuracy for each part of each test set: the median, and the range over seeds."
    return [figures.table(caption, ["task", *METHODS.values(), "CPU seconds to fit"], rows)]


def plot(results: Results) -> Figure:
    return figures.dot_plot(results, TASKS, METHODS, "accuracy", "accuracy for each part")


BENCHMARK = Benchmark(
    name="tasks",
    problems=TASKS,
    methods=list(METHODS),
    seeds=3,
    measure=measure,
    tables=tables,
    plot=plot,
    options=[DATA],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
