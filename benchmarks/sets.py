"""Choices from sets of ten under five utilities, beside a Pareto-embedding network."""

import numpy as np
from matplotlib.figure import Figure

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.answers import Answers, chances, random_sets
from benchmarks.cells import Cell, Result, Results
from benchmarks.dtlz import dtlz
from benchmarks.harness import Benchmark
from benchmarks.peers.embedding import train_embedding

PROBLEMS = {f"DTLZ{number}": number for number in range(1, 8)}
METHODS = {"network": "network", "choicebo": "choicebo"}
INPUTS, UTILITIES, SET_SIZE = 6, 5, 10
PARTS = 150
TRAINING_SETS = 180
TEST_SETS = 200  # few parts are rejected, so a tenth of the sets would be too few to score on


def measure(cell: Cell) -> Result:
    rng = np.random.default_rng(cell.seed)
    points = rng.random((2 * PARTS, INPUTS))
    values = dtlz(PROBLEMS[cell.problem], points, UTILITIES)
    train = Answers.judged(random_sets(PARTS, SET_SIZE, TRAINING_SETS, rng), values)
    known, new = (random_sets(PARTS, SET_SIZE, TEST_SETS, rng) + first for first in (0, PARTS))
    test = Answers.judged(np.vstack([known, new]), values)

    if cell.method == "network":
        predicted = train_embedding(points, train, UTILITIES).predict(points, test)
    else:
        study = train.study(points[:PARTS], UTILITIES)
        # For calibrated chances, the A-mean is highest with the threshold at the share chosen.
        predictions = engine.predict(study, test.recipes(points), seed=cell.seed)
        predicted = chances(predictions) > train.chosen.mean()
    return {
        "known": test[:TEST_SETS].a_mean(predicted[:TEST_SETS]),
        "new": test[TEST_SETS:].a_mean(predicted[TEST_SETS:]),
        "chosen": float(test.chosen.mean()),
    }


def tables(results: Results) -> list[str]:
    columns = [(method, parts) for parts in ("known", "new") for method in METHODS]
    rows = [
        [
            problem,
            figures.median(results.values(problem, "network", "chosen"), ".0%"),
            *(figures.mean_and_deviation(results.values(problem, *column)) for column in columns),
        ]
        for problem in PROBLEMS
    ]
    return [
        figures.table(
            "A-mean on new sets of known parts and of new parts: the mean and standard deviation "
            "over splits. Any constant answer scores 0.5.",
            ["problem", "parts chosen", *(f"{method}, {parts}" for method, parts in columns)],
            rows,
        )
    ]


def plot(results: Results) -> Figure:
    figure, axes = figures.panels(list(PROBLEMS), height=1.8)
    for problem, panel in zip(PROBLEMS, axes, strict=True):
        rows = [(method, parts) for parts in ("known", "new") for method in METHODS]
        figures.dots(panel, {", ".join(row): results.values(problem, *row) for row in rows})
    figures.label_first_column(axes)
    figure.supxlabel("A-mean on sets of known parts and of new ones", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="sets",
    problems=list(PROBLEMS),
    methods=list(METHODS),
    seeds=5,
    measure=measure,
    tables=tables,
    plot=plot,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
