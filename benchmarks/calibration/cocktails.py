"""Shares of pairs that are stated from half of a panel's scores, against the other half's."""

from pathlib import Path

import numpy as np

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import DATA, Benchmark

JUICES = 4
TOP = 3  # the blends with the highest stated shares


def measure(cell: Cell, *, data: Path) -> Result:
    """The seed picks the half that is heard, and the blend that stands for today's recipe."""
    table = np.loadtxt(data / "tables" / "cocktail.csv", delimiter=",", skiprows=1)
    blends, scores = table[:, 1 : 1 + JUICES], table[:, 1 + JUICES :]
    rng = np.random.default_rng(cell.seed)
    heard, others = np.split(rng.permutation(scores.shape[1]), 2)
    today = int(rng.integers(len(blends)))
    ranges = enumerate(zip(blends.min(0), blends.max(0), strict=True))
    space = engine.Space([engine.Float(f"juice{k}", *ends) for k, ends in ranges])
    recipes = [{f"juice{k}": share for k, share in enumerate(row)} for row in blends.tolist()]
    marks = (
        engine.Mark(part, score=float(scores[part, judge]), judge=str(judge))
        for judge in heard
        for part in range(len(blends))
    )
    study = engine.Study(
        space,
        tuple(map(engine.Candidate, recipes)),
        options=engine.Options(aim="one"),
        marks=tuple(marks),
        scale=(0, 10),
        reference=today,
    )
    rivals = [part for part, recipe in enumerate(recipes) if recipe != recipes[today]]
    predictions = engine.predict(study, [[recipes[part]] for part in rivals], seed=cell.seed)
    stated = [prediction.forecasts[0].beats_reference for prediction in predictions]
    won = (1 + np.sign(scores[rivals][:, others] - scores[today, others]).mean(1)) / 2
    return {"stated": [share.mean for share in stated], "won": won.tolist()}


def _pairs(results: Results) -> list[tuple[np.ndarray, np.ndarray]]:
    splits = results.by_seed("cocktail", "choicebo").values()
    return [(np.array(split["stated"]), np.array(split["won"])) for split in splits]


def tables(results: Results) -> list[str]:
    pairs = _pairs(results)
    tops = [(stated - won)[np.argsort(-stated)[:TOP]].mean() for stated, won in pairs]
    header = ["splits", f"stated less observed, for the top {TOP}", "for all", "mean absolute gap"]
    row = [
        len(pairs),
        figures.mean_and_error(tops),
        figures.mean_and_error([(stated - won).mean() for stated, won in pairs]),
        figures.mean([np.abs(stated - won).mean() for stated, won in pairs]),
    ]
    return [
        figures.table(
            "Each blend's share of pairs against today's, ± a standard error.", header, [row]
        )
    ]


BENCHMARK = Benchmark(
    name="cocktails",
    problems=["cocktail"],
    methods=["choicebo"],
    seeds=8,
    measure=measure,
    tables=tables,
    options=[DATA],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
