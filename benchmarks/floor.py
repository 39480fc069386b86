"""The shop floor: a gauge, runs that fail, a careless judge, look-alike parts, and when to stop."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array
from benchmarks.problems import PROBLEMS, Problem
from benchmarks.simulation import PARTS, Judge, Simulation

EDGE_HEAT = 0.6
LATE_RUNS = 20
MISHAP_RATE = 0.2
TOLERANCE = 0.3
LOOK_ALIKE_PARTS = 40
ADVICE_AT = (25, 40, 60)


def _heat(x: Array) -> Array:
    return np.asarray(0.7 * x[:, 1] + 0.3 * x[:, 2])


def _quality(x: Array) -> Array:
    """Both objectives rise with the heat. The best front is a quarter circle, at the edge."""
    radius, angle = _heat(x) * (1 - (x[:, 3] - 0.4) ** 2), np.pi / 2 * x[:, 0]
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1)


EDGE = Problem(
    "Edge", 4, _quality, (0.0, 0.0), np.pi / 4 * EDGE_HEAT**2, fails=lambda x: _heat(x) > EDGE_HEAT
)
NAMED = {name: PROBLEMS[name] for name in ("BraninCurrin", "VehicleSafety", "Ridge")} | {
    "Edge": EDGE
}


def _gauge(problem: Problem, seed: int, *, used: bool) -> Result:
    """The judge cannot see the first objective, and a gauge can."""
    judge = Judge(criteria=tuple(range(1, problem.utilities)))
    run = Simulation(problem, seed=seed, judges=[judge], gauges=[0] if used else []).run()
    return {"regret": run.regret(), "recommended_regret": run.regret(run.recommended())}


def _edge(problem: Problem, seed: int) -> Result:
    run = Simulation(problem, seed=seed).run()
    late = run.points[-LATE_RUNS:]
    return {
        "regret": run.regret(),
        "failed": float(problem.fails(late).mean()),
        "gap": float(np.median(1 - _heat(run.points[run.recommended()]) / EDGE_HEAT)),
    }


def _mishaps(problem: Problem, seed: int) -> Result:
    run = Simulation(problem, seed=seed, mishaps=MISHAP_RATE).run()
    undisturbed = Simulation(problem, seed=seed).run(len(run.study.made()))
    return {"regret": run.regret(), "undisturbed": undisturbed.regret()}


def _judges(problem: Problem, seed: int, *, careless: bool) -> Result:
    judges = [Judge("judge-a"), Judge("judge-b")]
    if not careless:
        return {"regret": Simulation(problem, seed=seed, judges=judges).run().regret()}
    run = Simulation(problem, seed=seed, judges=[*judges, Judge("careless", slip_rate=1)]).run()
    verdicts = {judge.name: judge for judge in run.diagnose().judges}
    return {
        "regret": run.regret(),
        "found_out": [name for name, judge in verdicts.items() if judge.unreliable] == ["careless"],
        "careless": verdicts["careless"].reliability,
        "good": min(verdicts[judge.name].reliability for judge in judges),
    }


def _one_criterion(problem: Problem, seed: int) -> Result:
    judge = Judge(tolerance=TOLERANCE, criteria=(0,))
    run = Simulation(problem, seed=seed, judges=[judge]).run(LOOK_ALIKE_PARTS)
    return {
        "utilities": run.diagnose().utilities,
        "several": float(np.mean([len(choice.chosen) > 1 for choice in run.study.choices])),
    }


def _advice(problem: Problem, seed: int) -> Result:
    run = Simulation(problem, seed=seed)
    checks = []
    for parts in ADVICE_AT:
        advice = run.run(parts).diagnose().advice
        checks.append({"go_on": advice.go_on, "gain": advice.expected_gain, "regret": run.regret()})
    return {"checks": checks}


PAIRED = ("VehicleSafety", "Ridge")
TWO_OBJECTIVES = ("BraninCurrin", "Ridge")
GAUGED = ("BraninCurrin", *PAIRED)
TRIALS: dict[str, tuple[Callable[[Problem, int], Result], tuple[str, ...]]] = {
    "gauge-used": (partial(_gauge, used=True), GAUGED),
    "gauge-ignored": (partial(_gauge, used=False), GAUGED),
    "edge": (_edge, ("Edge",)),
    "mishaps": (_mishaps, TWO_OBJECTIVES),
    "two-judges": (partial(_judges, careless=False), PAIRED),
    "three-judges": (partial(_judges, careless=True), PAIRED),
    "one-criterion": (_one_criterion, PAIRED),
    "advice": (_advice, TWO_OBJECTIVES),
}


def measure(cell: Cell) -> Result:
    trial, _ = TRIALS[cell.method]
    return trial(NAMED[cell.problem], cell.seed)


def _checks(results: Results, *, go_on: bool, key: str) -> list[float]:
    runs = [run for problem in NAMED for run in results.values(problem, "advice", "checks")]
    return [check[key] for run in runs for check in run if check["go_on"] == go_on]


def tables(results: Results) -> list[str]:
    def spread(problem: str, method: str, key: str = "regret", form: str = ".3f") -> str:
        return figures.median_and_range(results.values(problem, method, key), form)

    def each(problem: str, method: str, key: str) -> str:
        return ", ".join(map(str, results.values(problem, method, key))) or figures.MISSING

    def judges_row(problem: str) -> list[str]:
        three, two = (results.values(problem, m, "regret") for m in ("three-judges", "two-judges"))
        found_out = results.values(problem, "three-judges", "found_out")
        return [
            problem,
            spread(problem, "two-judges"),
            spread(problem, "three-judges"),
            figures.ratio(three, two),
            f"{sum(found_out)} of {len(found_out)}",
            *(
                figures.median(results.values(problem, "three-judges", key), ".2f")
                for key in ("careless", "good")
            ),
        ]

    gauge_columns = [
        (m, key)
        for key in ("regret", "recommended_regret")
        for m in ("gauge-ignored", "gauge-used")
    ]
    return [
        figures.table(
            f"**A gauge.** Regret after {PARTS} parts, of all parts and of the recommended ones.",
            ["problem", "ignored", "used", "ignored, recommended", "used, recommended"],
            [[p, *(spread(p, *column) for column in gauge_columns)] for p in GAUGED],
        ),
        figures.table(
            "**A failing edge.**",
            [
                "regret",
                f"share of the last {LATE_RUNS} runs that fail",
                "recommended parts' gap to the edge",
            ],
            [
                [
                    spread("Edge", "edge"),
                    spread("Edge", "edge", "failed", ".0%"),
                    spread("Edge", "edge", "gap", ".1%"),
                ]
            ],
        ),
        figures.table(
            "**Mishaps.** Regret, beside a study that makes as many parts with no failed run.",
            ["problem", "with mishaps", "without"],
            [
                [p, spread(p, "mishaps"), spread(p, "mishaps", "undisturbed")]
                for p in TWO_OBJECTIVES
            ],
        ),
        figures.table(
            "**A careless judge.** Regret with the two good judges alone, and with all three.",
            [
                "problem",
                "two",
                "three",
                "ratio",
                "found out",
                "reliability, careless",
                "reliability, good",
            ],
            [judges_row(problem) for problem in PAIRED],
        ),
        figures.table(
            "**One criterion, and parts that look the same.**",
            ["problem", "answers that choose several parts", "utilities found"],
            [
                [
                    p,
                    spread(p, "one-criterion", "several", ".0%"),
                    each(p, "one-criterion", "utilities"),
                ]
                for p in PAIRED
            ],
        ),
        figures.table(
            "**Advice,** beside the true regret when it was given.",
            ["advice", "times given", "expected gain", "true regret"],
            [
                [
                    name,
                    len(_checks(results, go_on=go_on, key="gain")),
                    *(
                        figures.median_and_range(_checks(results, go_on=go_on, key=key))
                        for key in ("gain", "regret")
                    ),
                ]
                for name, go_on in (("go on", True), ("stop", False))
            ],
        ),
    ]


def plot(results: Results) -> Figure:
    figure, (gauge, judges, advice) = figures.panels(["a gauge", "a careless judge", "advice"])
    figure.set_figwidth(13)
    for panel, problems, methods in (
        (gauge, GAUGED, ("gauge-ignored", "gauge-used")),
        (judges, PAIRED, ("two-judges", "three-judges")),
    ):
        figures.dots(
            panel, {f"{p}, {m}": results.values(p, m, "regret") for p in problems for m in methods}
        )
        panel.set(xlabel="regret", xlim=(0, 1.1 * panel.get_xlim()[1]))
    for name, go_on in (("go on", True), ("stop", False)):
        advice.plot(
            *(_checks(results, go_on=go_on, key=key) for key in ("gain", "regret")), "o", label=name
        )
    advice.set(xlabel="expected gain", ylabel="true regret")
    advice.legend(frameon=False)
    return figure


BENCHMARK = Benchmark(
    name="floor",
    problems=list(NAMED),
    methods=list(TRIALS),
    seeds=5,
    measure=measure,
    tables=tables,
    plot=plot,
    applies=lambda cell: cell.problem in TRIALS[cell.method][1],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
