"""Every chance that a user sees along simulated studies, beside the truth."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.calibration.judges import ALL_PROCESSES, JUDGES, judge_for, typical_criteria
from benchmarks.calibration.reliability import Reliability
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import non_dominated
from benchmarks.recipe.process import columns
from benchmarks.recipe.simulation import Ranker, Simulation

# Each problem's aim. Those for a front have no gauge, so the judge's criteria are all the truth.
PROBLEMS = {
    "Laser": "one",
    "Biscuit": "one",
    "Moulding": "one",
    "Printing": "one",
    "Bowl": "front",
    "BraninCurrin": "front",
    "Ridge": "front",
}
CHECKED_AT = (12, 22, 32)  # parts
SETS = 24  # to predict at each check, each of three recipes that were made or are new
LOOKS = 20  # of the judge at each such set
DIRECTIONS = 256  # of a trade-off
FIGURES = {
    "predict": "Predict: is chosen",
    "recommend": "Recommend: is unbeaten",
    "share": "Conclude: share of pairs won",
    "forecast": "Predict: share of pairs won",
    "failure": "the run fails",
    "limits": "keeps the gauges' limits",
    "slip": "the answer was a slip",
    "regret": "advice: left to gain",
    "gain": "advice: the next part's gain",
}
AMOUNTS = ("regret", "gain")  # these are no chances, and have no log score

Pair = tuple[str, float, float]  # a figure's name, what was stated, and the truth


def measure(cell: Cell) -> Result:
    process, aim = ALL_PROCESSES[cell.problem], PROBLEMS[cell.problem]
    judge = judge_for(process, aim, cell.method)
    run, pairs = Simulation(process, seed=cell.seed, judge=judge, aim=aim), defaultdict(list)
    rng = np.random.default_rng([cell.seed, 1])
    for parts in CHECKED_AT:
        study = run.run(parts).study
        if not study.is_judged():
            continue
        fitted = engine.fit(study, seed=run.seed, checkpoint=run.checkpoint)
        diagnosis = engine.diagnose(study, seed=run.seed, checkpoint=fitted)
        found = [("slip", d.probability, float(judge.slipped[d.choice])) for d in diagnosis.doubts]
        found += [*_predicted(run, cell.method, fitted, rng), *_recommended(run, fitted)]
        if aim == "one":
            found += _concluded(run, cell.method, fitted)
        else:
            found.append(("gain", diagnosis.advice.expected_gain, _gain(run.run(parts + 1), rng)))
        for name, stated, truth in found:
            pairs[name].append((stated, truth))
    return pairs


def _predicted(
    run: Simulation, judged_by: str, fitted: bytes, rng: np.random.Generator
) -> Iterator[Pair]:
    study, process = run.study, run.process
    made = [study.candidates[part].settings for part in study.made()]
    new = process.space.decode(process.space.region().sample(3 * SETS, rng))
    forecasts = engine.predict(
        study, [[recipe] for recipe in new], seed=run.seed, checkpoint=fitted
    )
    for recipe, prediction in zip(new, forecasts, strict=True):
        [forecast], x = prediction.forecasts, columns([recipe])
        fails = bool(process.fails(x)[0])
        if study.seeks_one:
            yield "failure", forecast.failure_chance, float(fails)
        if not fails and any(objective.has_limits for objective in study.objectives):
            yield "limits", forecast.within_limits, float(process.within_limits(x)[0])
        if not fails and forecast.beats_reference:
            yield "forecast", forecast.beats_reference.mean, _share(run, judged_by, recipe)

    pool = made + [recipe for recipe in new if not process.fails(columns([recipe]))[0]][: len(made)]
    sets = [[pool[k] for k in rng.choice(len(pool), 3, replace=False)] for _ in range(SETS)]
    judge = judge_for(process, study.options.aim, judged_by)
    predictions = engine.predict(study, sets, seed=run.seed, checkpoint=fitted)
    for members, prediction in zip(sets, predictions, strict=True):
        answers = [judge.answer(process, (0, 1, 2), columns(members), rng) for _ in range(LOOKS)]
        for member, stated in enumerate(prediction.probabilities):
            yield "predict", stated, sum(member in answer.chosen for answer in answers) / LOOKS


def _recommended(run: Simulation, fitted: bytes) -> Iterator[Pair]:
    study, process, made = run.study, run.process, run.study.made()
    x = columns([study.candidates[part].settings for part in made])
    merits = process.worth(x)[:, None] if study.seeks_one else process.criteria(x)
    unbeaten = dict(zip(made, non_dominated(merits).tolist(), strict=True))
    for listed in engine.recommend(study, seed=run.seed, checkpoint=fitted):
        yield "recommend", listed.probability, float(unbeaten[listed.candidate])


def _concluded(run: Simulation, judged_by: str, fitted: bytes) -> Iterator[Pair]:
    try:
        end = engine.conclude(run.study, seed=run.seed, checkpoint=fitted)
    except engine.NoConclusionError:
        return
    fails = bool(run.process.fails(columns([end.settings]))[0])
    yield "failure", end.failure_chance, float(fails)
    yield "regret", end.advice.expected_gain, min(1.0, run.process.regret(end.settings))
    if end.beats_reference and not fails:
        yield "share", end.beats_reference.mean, _share(run, judged_by, end.settings)


def _share(run: Simulation, judged_by: str, recipe: engine.Settings) -> float:
    """Against today's recipe, for the judge when taking care."""
    (noise, _), today = JUDGES[judged_by], run.study.candidates[0].settings
    return float(Ranker(noise).share_won(run.process, columns([recipe]), columns([today]))[0])


def _gain(run: Simulation, rng: np.random.Generator) -> float:
    """Of the newest part, as a share of the way from the median recipe to the front."""
    typical = typical_criteria(run.process)
    made = run.process.criteria(columns([part.settings for part in run.study.candidates]))
    ideal = np.vstack([typical, made]).max(0)
    weights = rng.dirichlet(np.ones(len(ideal)), DIRECTIONS) / typical.std(0)
    usual, each = (((values[:, None] - ideal) * weights).min(-1) for values in (typical, made))
    start = np.median(usual, axis=0)
    before, after = (np.maximum(values.max(0), start) for values in (each[:-1], each))
    return float(np.mean((after - before) / (after - start).clip(min=1e-12)))


def _by_study(results: Results, figure: str, judges: list[str]) -> list[Reliability]:
    runs = (run for p in PROBLEMS for judge in judges for run in results.values(p, judge, figure))
    return [Reliability.of(pairs) for pairs in runs]


def _gap(studies: list[Reliability]) -> str:
    """With a standard error over the studies, since the chances of one study err together."""
    if len(studies) < 2:
        return figures.MISSING
    whole = Reliability.joined(studies)
    error = math.hypot(*(len(study) * (study.gap - whole.gap) for study in studies)) / len(whole)
    return f"{whole.gap:+.2f} ± {error:.2f}"


def tables(results: Results) -> list[str]:
    overall, by_judge = [], []
    for figure, name in FIGURES.items():
        if studies := _by_study(results, figure, list(JUDGES)):
            whole = Reliability.joined(studies)
            means = (f"{each.mean():.3f}" for each in (whole.stated, whole.happened))
            score = figures.MISSING if figure in AMOUNTS else f"{whole.log_score:.3f}"
            overall.append([name, len(whole), *means, f"{whole.calibration_error:.3f}", score])
            by_judge.append([name, *(_gap(_by_study(results, figure, [j])) for j in JUDGES)])
    return [
        figures.table(
            f"All judges together, over {len(results.finished(*JUDGES))} studies.",
            ["figure", "count", "stated", "true", "calibration error", "log score"],
            overall,
        ),
        figures.table(
            "Stated less true for each judge, ± a standard error over studies.",
            ["figure", *JUDGES],
            by_judge,
        ),
    ]


BENCHMARK = Benchmark(
    name="studies",
    problems=list(PROBLEMS),
    methods=list(JUDGES),
    seeds=1,
    measure=measure,
    tables=tables,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
