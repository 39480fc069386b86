"""Choices between two rows of a table, beside three Gaussian processes for preferences."""

import contextlib
import csv
import itertools
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.answers import Answers, chances, to_unit_cube
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import DATA, Benchmark
from benchmarks.pareto import Array, Mask, forced_winner
from benchmarks.peers import preferences

TRAINING_SHARE = 0.6
MATERIALS = {"abs": "0", "pla": "1"}
PEERS = {"pgp": preferences.pgp, "gpgp": preferences.gpgp, "pairgp": preferences.pair_gp}
METHODS = {
    "both": "always “both”",
    **{
        f"{name.lower()}-{rule}": f"{name}, {rule}"
        for name in ("PGP", "GPGP", "PairGP")
        for rule in ("majority", "random")
    },
    "choicebo": "choicebo",
}
METRICS = {
    "whole": "The whole answer is right: first, second or both.",
    "part": "One part's fate is right: chosen or not.",
    "winner": "The winner is ranked first, among the pairs that have one.",
}


@dataclass(frozen=True)
class Table:
    inputs: tuple[str, ...]
    outputs: dict[str, int]  # 1 where higher is better, and -1 where lower is
    rows: int | None = None

    def read(self, path: Path) -> tuple[Array, Array]:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            reader = csv.DictReader(file, restval="")
            names = [*self.inputs, *self.outputs]
            if missing := [name for name in names if name not in (reader.fieldnames or ())]:
                raise click.ClickException(
                    f"{path}: line 1 is not the published, comma-separated header: "
                    f"it lacks {missing[0]}."
                )
            rows = [
                [_number(row[name], f"{path}, line {reader.line_num}, {name}") for name in names]
                for row in reader
                if any(row.values())
            ]
        if len(rows) < 2:
            raise click.ClickException(f"{path} has too few rows to make a pair.")
        inputs, outputs = np.hsplit(np.array(rows[: self.rows]), [len(self.inputs)])
        return to_unit_cube(inputs), outputs * list(self.outputs.values())


def _number(text: str, place: str) -> float:
    with contextlib.suppress(ValueError):
        if np.isfinite(number := float(MATERIALS.get(text.strip().lower(), text))):
            return number
    raise click.ClickException(f"{place}: {text!r} is not a number.")


TABLES = {
    "am": Table(
        (
            "layer_height",
            "nozzle_temperature",
            "bed_temperature",
            "print_speed",
            "material",
            "fan_speed",
        ),
        {"roughness": -1, "tension_strenght": 1, "elongation": 1},
    ),
    "jura": Table(("Xloc", "Yloc", "Cr", "Ni", "Pb", "Zn"), {"Cd": 1, "Co": 1, "Cu": 1}, rows=100),
    "slump": Table(
        ("Cement", "Slag", "Fly_ash", "Water", "SP", "Coarse_Aggr", "Fine_Aggr"),
        {"SLUMP_cm": 1, "FLOW_cm": 1, "Compressive_Strength_Mpa": 1},
    ),
    "vehicle": Table(
        ("x1", "x2", "x3", "x4", "x5"), {"mass": -1, "acceleration": -1, "intrusion": -1}
    ),
}


def measure(cell: Cell, *, data: Path) -> Result:
    points, values = TABLES[cell.problem].read(data / "tables" / f"{cell.problem}.csv")
    rng = np.random.default_rng(cell.seed)
    pairs = rng.permutation(list(itertools.combinations(range(len(points)), 2)))
    answers = Answers.judged(rng.permuted(pairs, axis=1), values)
    split = round(TRAINING_SHARE * len(answers))
    train, test = answers[:split], answers[split:]

    if cell.method == "both":
        return {"whole": test.whole_accuracy(True), "part": test.part_accuracy(True)}
    if cell.method == "choicebo":
        study = train.study(points, values.shape[1])
        predictions = engine.predict(study, test.recipes(points), seed=cell.seed)
        predicted = np.array([np.isin([0, 1], p.likeliest_choice) for p in predictions])
        return _scores(test, predicted, chances(predictions) @ [1, -1])

    peer, rule = cell.method.split("-")
    winners = [
        forced_winner(values[pair], rng, majority=rule == "majority") for pair in train.shown
    ]
    duels = [(pair[w], pair[1 - w]) for pair, w in zip(train.shown.tolist(), winners, strict=True)]
    leads = PEERS[peer](points, duels)
    band = _best_band(train, leads[tuple(train.shown.T)])
    lead = leads[tuple(test.shown.T)]
    return _scores(test, _answer(lead, band), lead)


def _answer(lead: Array, band: float) -> Mask:
    """Both parts, if neither leads by more than `band`."""
    return np.stack([lead >= -band, lead <= band], 1)


def _best_band(train: Answers, lead: Array) -> float:
    bands = np.quantile(np.abs(lead), np.linspace(0, 1, 201))
    return float(max(bands, key=lambda band: train.whole_accuracy(_answer(lead, band))))


def _scores(test: Answers, predicted: Mask, lead: Array) -> Result:
    decided = ~test.chosen.all(1)
    return {
        "whole": test.whole_accuracy(predicted),
        "part": test.part_accuracy(predicted),
        "winner": float(np.mean((lead > 0)[decided] == test.chosen[decided, 0])),
    }


def tables(results: Results) -> list[str]:
    return [
        figures.table(
            f"{meaning} The mean and standard deviation over splits:",
            ["method", *TABLES],
            [
                [
                    name,
                    *(figures.mean_and_deviation(results.values(t, method, key)) for t in TABLES),
                ]
                for method, name in METHODS.items()
            ],
        )
        for key, meaning in METRICS.items()
    ]


def plot(results: Results) -> Figure:
    return figures.dot_plot(results, list(TABLES), METHODS, "whole", "share of whole answers right")


BENCHMARK = Benchmark(
    name="pairs",
    problems=list(TABLES),
    methods=list(METHODS),
    seeds=5,
    measure=measure,
    tables=tables,
    plot=plot,
    options=[DATA],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
