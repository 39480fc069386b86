"""The regret of a line that is left alone, corrected by Watch, or run by an EWMA controller."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

import choicebo_engine as engine
from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array
from benchmarks.plant.simulation import NOISES, PARTS_A_DAY, tuned
from benchmarks.recipe.process import Process, columns
from benchmarks.recipe.processes import PROCESSES, UNSEEN
from benchmarks.remarks.judge import NOISE
from benchmarks.remarks.traits import TRAITS
from benchmarks.watch import ewma
from choicebo_engine import Candidate, Mark, Objective, Options, Settings, Status, Study

TODAYS_REGRET, DRIFTED_REGRET = 0.08, 0.6
SEARCH_PARTS, SEARCH_WIDTH = 24, 0.15
STEADY_DAYS, LATER_DAYS = 10, 20
# A drift is in one setting, and moves some trait by at least so many levels.
VISIBLE = 0.7
# In levels: how parts and days differ in each trait. Their ratio is the plant benchmark's.
PART, DAY = NOISES["days"].part / 2, NOISES["days"].day / 2
# How much of the whole drift has come, after a share of the later days.
COURSES: dict[str, Callable[[float], float]] = {
    "steady": lambda share: 0.0,
    "new lot": lambda share: 1.0,
    "wear": lambda share: share,
}


@cache
def _tuned(name: str, seed: int) -> Process:
    return tuned(PROCESSES[name], TODAYS_REGRET, seed=seed)


class Line:
    """One setting acts as if it were set otherwise, as when a heater ages or a lot is stiffer.

    Each trait of the remarks benchmark is remarked on by a simulated judge, or read by a gauge.
    """

    def __init__(self, name: str, record: str, seed: int) -> None:
        self.process = process = _tuned(name, seed)
        assert process.today is not None
        self.today, self.traits, self.record = process.today, TRAITS[name], record
        self.rng, space = np.random.default_rng(seed), process.space
        self.drifting, self.size = self._drift()
        gauges = (Objective(each.trait.name) for each in self.traits)
        self.study = Study(
            space,
            options=Options(aim="one"),
            objectives=tuple(gauges) if record == "gauges" else (),
            traits=tuple(each.trait for each in self.traits) if record == "remarks" else (),
        )
        self.seen: list[Array] = []  # of each part, and NaN for a failed run
        offsets = self.rng.normal(0, SEARCH_WIDTH, (SEARCH_PARTS, len(space.columns)))
        trials = space.decode(space.region().snap(space.encode([self.today]) + offsets))
        for first in range(0, len(trials), PARTS_A_DAY):
            self.day(trials[first : first + PARTS_A_DAY], 0, added=False)

    def acting(self, recipe: Settings, share: float) -> Settings:
        """With so much of the drift. Its effect ends at the setting's bounds."""
        p = self.drifting
        return {
            **recipe,
            p.name: min(max(float(recipe[p.name]) + share * self.size, p.low), p.high),
        }

    def day(self, recipes: list[Settings], share: float, *, added: bool = True) -> None:
        x, study = columns([self.acting(recipe, share) for recipe in recipes]), self.study
        levels = np.array([each.level(x) for each in self.traits]).T
        levels += self.rng.normal(0, DAY, len(self.traits)) + self.rng.normal(0, PART, levels.shape)
        if self.record == "remarks":
            lowest = [each.trait.levels[0] for each in self.traits]
            levels = self.rng.normal(levels, NOISE).round().clip(lowest, 2)
        parts, marks, names = [], [], [each.trait.name for each in self.traits]
        for recipe, row, fails in zip(recipes, levels, self.process.fails(x), strict=True):
            found = {} if fails else dict(zip(names, row.tolist(), strict=True))
            if found and self.record == "remarks":
                at = len(study.candidates) + len(parts)
                marks.append(Mark(at, remarks={name: int(found.pop(name)) for name in names}))
            status, batch = Status.FAILED if fails else Status.MADE, str(len(study.candidates))
            parts.append(Candidate(recipe, status, found, added=added, batch=batch))
            self.seen.append(row + (np.nan if fails else 0))
        self.study = replace(
            study, candidates=(*study.candidates, *parts), marks=(*study.marks, *marks)
        )

    def _drift(self) -> tuple[engine.Float, float]:
        """A setting outside any mixture, and the least offset that costs `DRIFTED_REGRET`."""
        space, found = self.process.space, []
        tied = {name for constraint in space.constraints for name in constraint.names}
        free = [p for p in space.parameters if isinstance(p, engine.Float) and p.name not in tied]
        for p, end in [(each, end) for each in free for end in (each.low, each.high)]:
            values = np.linspace(float(self.today[p.name]), end, 60).tolist()
            recipes = [{**self.today, p.name: value} for value in values]
            worse = [r for r in recipes if self.process.regret(r) >= DRIFTED_REGRET][:1]
            x = columns([self.today, *worse])
            moves = [np.ptp(each.level(x).clip(each.trait.levels[0], 2)) for each in self.traits]
            if max(moves) >= VISIBLE and self.process.feasible(x).all():
                found.append((p, float(np.diff(x[p.name])[0])))
        return found[self.rng.integers(len(found))]


def by_watch(line: Line) -> Callable[[], Settings]:
    return lambda: engine.watch(line.study).settings


def by_ewma(line: Line) -> Callable[[], Settings]:
    space = line.process.space
    controller = ewma.Controller(
        line.study.points(), np.array(line.seen), STEADY_DAYS * PARTS_A_DAY
    )

    def settings() -> Settings:
        move = controller.move(line.study.points(), np.array(line.seen))
        return space.decode(space.region().snap(space.encode([line.today]) + move))[0]

    return settings


CONTROLLERS = {"alone": lambda line: lambda: line.today, "watch": by_watch, "ewma": by_ewma}
METHODS = [f"{name}-{record}" for record in ("gauges", "remarks") for name in CONTROLLERS]


def measure(cell: Cell) -> Result:
    """The mean regret of the later days. The settings may change once a day."""
    name, record = cell.method.split("-")
    found = {}
    for course, progress in COURSES.items():
        line = Line(cell.problem, record, cell.seed)
        for _ in range(STEADY_DAYS):
            line.day([line.today] * PARTS_A_DAY, 0)
        line.study = replace(line.study, reference=len(line.seen) - STEADY_DAYS * PARTS_A_DAY)
        controller, regrets, recipes = CONTROLLERS[name](line), [], [line.today]
        for day in range(LATER_DAYS):
            share = progress((day + 1) / LATER_DAYS)
            recipes.append(controller())
            line.day(recipes[-1:] * PARTS_A_DAY, share)
            regrets.append(line.process.regret(line.acting(recipes[-1], share)))
        found[course] = float(np.mean(regrets))
        found[f"{course} changes"] = sum(a != b for a, b in pairwise(recipes))
    return found


def tables(results: Results) -> list[str]:
    def entry(method: str, course: str) -> str:
        own = results.pooled(method, course)
        alone = results.pooled(f"alone-{method.split('-')[1]}", course)
        share = f"{np.mean(own) / np.mean(alone):.2f}×" if own and alone else figures.MISSING
        changes = figures.mean(results.pooled(method, f"{course} changes"), ".1f")
        return f"{figures.mean_and_error(own, '.2f')} ({share}; {changes})"

    rows = [[method, *(entry(method, course) for course in COURSES)] for method in METHODS]
    caption = "Mean regret. In brackets: against the line left alone, and the changes of settings."
    return [figures.table(caption, ["method", *COURSES], rows)]


BENCHMARK = Benchmark(
    name="control",
    problems=PROCESSES,
    methods=METHODS,
    seeds=2,
    measure=measure,
    tables=tables,
    held_out=UNSEEN,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
