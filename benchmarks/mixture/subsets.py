"""Whether the search finds the best three ingredients of a mixture, beside random recipes."""

from dataclasses import replace

import numpy as np

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from choicebo_engine import AtMost, Candidate, Float, Linear, Options, Ranking, Space, Study

# How many ingredients there are, and how many parts a study makes.
PROBLEMS = {"Ten": (10, 32), "Thirty": (30, 64)}
METHODS = {"search": "the search's conclusion", "random": "the truly best of random recipes"}
COUNT = 3
BATCH = 4
NOISE = 0.3  # of the judge, in standard deviations of the liking


def measure(cell: Cell) -> Result:
    size, parts = PROBLEMS[cell.problem]
    rng, names = np.random.default_rng(cell.seed), [f"i{n}" for n in range(size)]
    limits = [Linear(dict.fromkeys(names, 1), equals=100), AtMost(COUNT, names)]
    space = Space([Float(name, 0, 100) for name in names], limits)
    gains = rng.permutation(np.r_[1.0, 0.85, 0.7, rng.uniform(-0.5, 0.4, size - COUNT)])

    def liking(shares: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(shares) @ gains)

    random = np.zeros((4096, size))
    for row in random:
        row[rng.choice(size, COUNT, replace=False)] = rng.dirichlet(np.ones(COUNT))
    found = random[liking(random[:parts]).argmax()]
    if cell.method == "search":
        study, checkpoint = Study(space, options=Options(aim="one")), b""
        for turn in range(parts // BATCH):
            asked = engine.ask(
                study, count=BATCH, seed=1000 * cell.seed + turn, checkpoint=checkpoint
            )
            study = replace(study, candidates=(*study.candidates, *map(Candidate, asked.settings)))
            checkpoint, truth = asked.checkpoint, liking(study.points())
            for shown in asked.comparisons:
                seen = rng.normal(truth[[*shown]], NOISE * liking(random).std())
                ranking = Ranking(shown, tuple((shown[at],) for at in np.argsort(-seen)))
                study = replace(study, choices=(*study.choices, ranking))
        end = engine.conclude(study, seed=cell.seed, checkpoint=checkpoint)
        [found] = space.encode([end.settings])
    wanted = np.argsort(-gains)[:COUNT]
    best = np.linalg.norm(gains[wanted])  # by the Cauchy-Schwarz inequality
    return {
        "regret": float((best - liking(found)) / (best - np.median(liking(random)))),
        "right": int((found[wanted] > 0).sum()),
    }


def tables(results: Results) -> list[str]:
    rows = (
        [
            *PROBLEMS[problem],
            words,
            figures.mean_and_error(results.values(problem, method, "regret"), ".2f"),
            figures.mean(right, ".1f"),
            figures.share([each == COUNT for each in right]),
        ]
        for problem in PROBLEMS
        for method, words in METHODS.items()
        if (right := results.values(problem, method, "right"))
    )
    caption = "The mean regret ± its standard error, and how many of the best three were found."
    header = ["ingredients", "parts", "recipe", "regret", "found", "all three"]
    return [figures.table(caption, header, rows)]


BENCHMARK = Benchmark(
    name="mixture",
    problems=PROBLEMS,
    methods=METHODS,
    seeds={"search": 6, "random": 100},
    measure=measure,
    tables=tables,
)
