"""Predict's chances on choices that people made, beside three simple models.

Every choice is predicted once, from the other folds. The seed shuffles the folds.
"""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.calibration.answers import Answers
from benchmarks.calibration.logit import FEATURES, Logit
from benchmarks.calibration.reliability import Reliability, diagonal, log_scores
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import DATA, Benchmark
from benchmarks.pareto import Array, Mask

FOLDS = 5
# The folder of each, and whether the engine is told who made each choice.
PROBLEMS = {
    "ellipses": ("ellipses", False),
    "springall": ("springall", False),
    "electricity": ("electricity", False),
    "households": ("electricity", True),
}
METHODS = {
    "choicebo": "choicebo",
    "linear": "linear logit",
    "quadratic": "quadratic logit",
    "bradley-terry": "Bradley-Terry",
}


@dataclass(frozen=True)
class Survey:
    names: list[str]
    points: Array
    answers: Answers
    judges: list[str]

    @classmethod
    def read(cls, folder: Path, *, named: bool) -> "Survey":
        """Less the rows that choose a part which was not shown."""
        parts = _rows(folder / "candidates.csv")
        place = {part.pop("id"): k for k, part in enumerate(parts)}
        rows = [
            (row["shown"].split(), row["chosen"].split(), row["judge"] if named else "")
            for row in _rows(folder / "choices.csv")
        ]
        rows = [row for row in rows if set(row[1]) <= set(row[0])]
        answers = Answers(
            np.array([[place[part] for part in shown] for shown, _, _ in rows]),
            np.array([np.isin(shown, chosen) for shown, chosen, _ in rows]),
        )
        points = np.array([list(part.values()) for part in parts], dtype=float)
        return cls(list(parts[0]), points, answers, [judge for *_, judge in rows])

    def predicted(self, held_out: Mask, seed: int) -> Array:
        """By the engine at its defaults, with each setting ranging over its values."""
        ranges = zip(self.names, self.points.min(0), self.points.max(0), strict=True)
        recipes = [dict(zip(self.names, row, strict=True)) for row in self.points.tolist()]
        rows = zip(self.answers.shown, self.answers.chosen, self.judges, held_out, strict=True)
        study = engine.Study(
            engine.Space([engine.Float(*each) for each in ranges]),
            tuple(map(engine.Candidate, recipes)),
            tuple(
                engine.Choice(tuple(shown.tolist()), tuple(shown[chosen].tolist()), judge)
                for shown, chosen, judge, unseen in rows
                if not unseen
            ),
        )
        checkpoint, stated = engine.fit(study, seed=seed), np.zeros(self.answers.shown.shape)
        for judge in set(self.judges):
            own = held_out & np.equal(self.judges, judge)
            sets = [[recipes[part] for part in shown] for shown in self.answers.shown[own]]
            if sets:
                predictions = engine.predict(
                    study, sets, judge=judge or None, seed=seed, checkpoint=checkpoint
                )
                stated[own] = [prediction.probabilities for prediction in predictions]
        return np.asarray(stated[held_out])


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def measure(cell: Cell, *, data: Path) -> Result:
    folder, named = PROBLEMS[cell.problem]
    survey = Survey.read(data / folder, named=named)
    answers = survey.answers
    folds = np.random.default_rng(cell.seed).permutation(len(answers)) % FOLDS
    stated = np.zeros(answers.shown.shape)
    for held_out in (folds == fold for fold in range(FOLDS)):
        if cell.method == "choicebo":
            stated[held_out] = survey.predicted(held_out, cell.seed)
        else:
            logit = Logit.tuned(FEATURES[cell.method](survey.points), answers[~held_out])
            stated[held_out] = logit.chances(answers[held_out])
    return {"stated": stated.tolist(), "chosen": answers.chosen.tolist()}


@dataclass(frozen=True)
class HeldOut:
    """Both are (seeds, choices, parts shown)."""

    stated: Array
    chosen: Array

    @classmethod
    def by_method(cls, results: Results, problem: str) -> dict[str, "HeldOut"]:
        return {
            method: cls(np.array(stated), np.array(results.values(problem, method, "chosen")))
            for method in METHODS
            if (stated := results.values(problem, method, "stated"))
        }

    @property
    def scores(self) -> Array:
        """For each choice, the mean over its parts and over the seeds."""
        return np.asarray(log_scores(self.stated, self.chosen).mean((0, 2)))

    @property
    def favourites(self) -> Reliability:
        favourite = self.stated.argmax(-1)[..., None]
        both = (np.take_along_axis(each, favourite, -1) for each in (self.stated, self.chosen))
        return Reliability(*(each.ravel() for each in both))


def tables(results: Results) -> list[str]:
    rows = []
    for problem in PROBLEMS:
        methods = HeldOut.by_method(results, problem)
        rivals = [held.scores for method, held in methods.items() if method != "choicebo"]
        for method, held in methods.items():
            lead = figures.MISSING
            if rivals and method == "choicebo":
                gains = held.scores - max(rivals, key=np.mean)
                lead = f"{gains.mean():+.3f} ± {gains.std(ddof=1) / math.sqrt(len(gains)):.3f}"
            favourites = held.favourites
            rows.append(
                [
                    problem,
                    METHODS[method],
                    figures.mean_and_error(held.scores.tolist()),
                    lead,
                    f"{favourites.stated.mean():.3f}",
                    f"{favourites.happened.mean():.3f}",
                    f"{held.stated.sum(-1).mean():.2f} / {held.chosen.sum(-1).mean():.2f}",
                ]
            )
    caption = "Held-out choices. Higher log scores are better, and ± is a standard error."
    header = ["data", "model", "log score", "lead over the best rival", "favourite: stated"]
    return [figures.table(caption, [*header, "observed", "parts chosen: stated / observed"], rows)]


def plot(results: Results) -> Figure:
    figure, axes = figures.panels(list(PROBLEMS))
    for problem, panel in zip(PROBLEMS, axes, strict=True):
        diagonal(panel)
        for method, held in HeldOut.by_method(results, problem).items():
            Reliability(held.stated.ravel(), held.chosen.ravel()).draw(panel, METHODS[method])
    drawn = max(axes, key=lambda panel: len(panel.lines))
    drawn.legend(fontsize="small", frameon=False)
    figure.supxlabel("stated chance that a part is chosen", fontsize="medium")
    figure.supylabel("observed rate", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="people",
    problems=list(PROBLEMS),
    methods=list(METHODS),
    seeds=1,
    measure=measure,
    tables=tables,
    plot=plot,
    options=[DATA],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
