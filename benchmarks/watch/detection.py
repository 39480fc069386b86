"""False alarms on a steady line, and how soon a shift is seen, beside an EWMA chart."""

from dataclasses import dataclass
from itertools import chain, product, starmap

import numpy as np

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array, Mask
from benchmarks.plant.simulation import NOISES, PARTS_A_DAY
from benchmarks.watch import ewma
from choicebo_engine import Candidate, Float, Mark, Objective, Space, Study, Trait
from choicebo_engine.production.chart import standing
from choicebo_engine.production.line import Line

RUNS = 20  # in each cell
STEADY_PARTS = 200
BEFORE, AFTER, SHIFT, SOON = 40, 40, 1.5, 10
# In levels: the standard deviation of a trait as the judge sees it, and where a fault stands.
REMARK_SCATTER, FAULT_LEVEL = 0.6, -0.2
# Parts of one day share this much of their variance, as in the plant's benchmark.
DAYS = NOISES["days"].day ** 2 / (NOISES["days"].day ** 2 + NOISES["days"].part ** 2)


@dataclass(frozen=True)
class Record:
    """What production writes down. The shift is in the first column."""

    columns: tuple[Objective | Trait, ...]
    shared: float = 0.0
    named: bool = False  # whether the parts name their day as their batch


GAUGE, COLOUR = Objective("a"), Trait("colour", "pale", "dark")
FIVE = (GAUGE, Objective("b"), Objective("c"), COLOUR, Trait("flash"))
RECORDS = {
    "gauge": Record((GAUGE,)),
    "five": Record(FIVE),
    "remarks": Record((COLOUR,)),
    "gauge-mild-days": Record((GAUGE,), 0.2, named=True),
    "gauge-days": Record((GAUGE,), DAYS, named=True),
    "five-days": Record(FIVE, DAYS, named=True),
    "five-days-unnamed": Record(FIVE, DAYS),
}


def production(record: Record, shifts: Array, rng: np.random.Generator) -> Array:
    """(parts, columns). Shifts are in standard deviations of a part, its day's included."""
    shape = len(shifts), len(record.columns)
    days = rng.normal(size=shape)[np.arange(len(shifts)) // PARTS_A_DAY]
    values = np.sqrt(record.shared) * days + np.sqrt(1 - record.shared) * rng.normal(size=shape)
    values[:, 0] += shifts
    for column, subject in zip(values.T, record.columns, strict=True):
        if isinstance(subject, Trait):
            seen = REMARK_SCATTER * column + (0 if subject.is_quality else FAULT_LEVEL)
            column[:] = seen.round().clip(subject.levels[0], subject.levels[-1])
    return values


def by_watch(record: Record, values: Array) -> Mask:
    """For each part, whether an alarm stands. One pass gives the evidence as of every part."""
    gauges = {k: c for k, c in enumerate(record.columns) if isinstance(c, Objective)}
    traits = {k: c for k, c in enumerate(record.columns) if isinstance(c, Trait)}
    parts = (
        Candidate(
            {"x": 0.5},
            measurements={gauge.name: row[k] for k, gauge in gauges.items()},
            added=True,
            batch=f"day {at // PARTS_A_DAY}" if record.named else "",
        )
        for at, row in enumerate(values.tolist())
    )
    marks = (
        Mark(at, remarks={trait.name: int(row[k]) for k, trait in traits.items()})
        for at, row in enumerate(values if traits else ())
    )
    study = Study(
        Space([Float("x", 0, 1)]),
        tuple(parts),
        objectives=tuple(gauges.values()),
        marks=tuple(marks),
        traits=tuple(traits.values()),
        reference=0,
    )
    return np.any([standing(chart.evidence) for chart in Line.of(study).charts], axis=0)


def by_ewma(record: Record, values: Array) -> Mask:
    return np.any([ewma.signals(column, charts=len(values.T)) for column in values.T], axis=0)


METHODS = {"watch": by_watch, "ewma": by_ewma}


def measure(cell: Cell) -> Result:
    record, alarms = RECORDS[cell.problem], METHODS[cell.method]
    rng = np.random.default_rng(cell.seed)
    steady = [alarms(record, production(record, np.zeros(STEADY_PARTS), rng)) for _ in range(RUNS)]
    shifts = SHIFT * (np.arange(BEFORE + AFTER) >= BEFORE)
    shifted = [alarms(record, production(record, shifts, rng))[BEFORE:] for _ in range(RUNS)]
    return {
        "false_alarms": [int((each[1:] & ~each[:-1]).sum()) for each in steady],
        "alarmed_parts": [int(each.sum()) for each in steady],
        "delay": [int(np.append(each, True).argmax()) + 1 for each in shifted],
    }


def tables(results: Results) -> list[str]:
    def row(problem: str, method: str) -> list[str]:
        false, alarmed, delays = (
            [*chain(*results.values(problem, method, key))]
            for key in ("false_alarms", "alarmed_parts", "delay")
        )
        rates = ([500 * n / STEADY_PARTS for n in counts] for counts in (false, alarmed))
        delay = figures.median(delays, ".0f").replace(str(AFTER + 1), f"over {AFTER}")
        soon = figures.share([each <= SOON for each in delays])
        return [problem, method, *(figures.mean_and_error(r, ".2f") for r in rates), delay, soon]

    header = ["record", "method", "false alarms", "parts under alarm", "median delay", "within 10"]
    caption = "The first two figures are for each 500 steady parts. The delay is in parts."
    return [figures.table(caption, header, starmap(row, product(RECORDS, METHODS)))]


BENCHMARK = Benchmark(
    name="detection", problems=RECORDS, methods=METHODS, seeds=6, measure=measure, tables=tables
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
