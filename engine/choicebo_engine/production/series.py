"""What production has recorded, as one series for each gauge, trait and kind of mark."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.observations import Trait
from choicebo_engine.production.evidence import Rows
from choicebo_engine.production.sample import FEW_PARTS
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Objective, Status, Study

# The names of the series that are neither a gauge's nor a trait's.
SCORE, ACCEPTABLE, FAILED = "score", "acceptable", "failed runs"
# A reading this many standard deviations from both of its neighbours is taken for a typing slip.
# Lower sets more slips aside, and with them more true readings.
LONE_READING = 3.5
# A judge's strictness is learnt from their first so many marks. More measure it better, and take
# more of a drift that begins among them for strictness.
FIRST_MARKS = 20
# A judge who takes over from the others may differ from them by this share of the scale, or by half
# a level in a remark. The rest is put down to the line, since new lots often come with new shifts.
MOST_STRICTNESS = 0.25


@dataclass(frozen=True)
class Series:
    """One value for each of some parts, in run order."""

    name: str
    subject: Objective | Trait | None
    parts: Rows
    batches: Rows
    values: Array
    resolution: float
    side: int  # 1 if only a rise is a drift, -1 if only a fall is, and 0 if either is
    trusted: Rows  # the rows that count

    def rows_of(self, parts: Sequence[int]) -> Rows:
        return self.trusted[np.isin(self.parts[self.trusted], parts)]


def series_of(study: Study, parts: Sequence[int]) -> Iterator[Series]:
    """A verdict of the judges that only gets better is no drift. A gauge's change always is."""
    runs = {part: study.candidates[part] for part in parts}
    made = {part: run for part, run in runs.items() if run.status is not Status.FAILED}

    def series(
        name: str, subject: Objective | Trait | None, found: dict[int, float], side: int
    ) -> Iterator[Series]:
        if not found:
            return
        held, values = np.array(sorted(found)), np.array([found[p] for p in sorted(found)], float)
        firsts: dict[str | int, int] = {}
        batches = np.array([firsts.setdefault(runs[p].batch or p, p) for p in sorted(found)])
        step, is_lone = 1.0, np.zeros(len(held), bool)
        if isinstance(subject, Objective):
            step = _resolution(values)
            is_lone = _lone(values, step)
        elif name == SCORE:
            step = _resolution(np.array([m.score for m in marks if m.score is not None]))
        yield Series(name, subject, held, batches, values, step, side, np.flatnonzero(~is_lone))

    marks = [mark for mark in study.marks if mark.candidate in runs]
    for gauge in study.objectives:
        read = {
            p: r.measurements[gauge.name] for p, r in made.items() if gauge.name in r.measurements
        }
        yield from series(gauge.name, gauge, read, 0)
    for trait in study.traits:
        said = [(m.candidate, m.judge, m.remarks.get(trait.name)) for m in marks]
        yield from series(trait.name, trait, _panel(said, 0.5), 0 if trait.is_quality else 1)
    scores, (low, high) = [(m.candidate, m.judge, m.score) for m in marks], study.scale
    yield from series(SCORE, None, _panel(scores, MOST_STRICTNESS * (high - low)), -1)
    verdicts = [(m.candidate, m.judge, m.acceptable) for m in marks]
    yield from series(ACCEPTABLE, None, _panel(verdicts, MOST_STRICTNESS), -1)
    if len(made) < len(runs):
        yield from series(FAILED, None, {part: part not in made for part in runs}, 1)


def _resolution(values: Array) -> float:
    return float(min(np.diff(np.unique(values)), default=0))


def _lone(values: Array, resolution: float) -> NDArray[np.bool_]:
    """A jump in the newest reading counts once the next bears it out."""
    if len(values) < FEW_PARTS:
        return np.zeros(len(values), bool)
    padded = np.pad(values, 1, "reflect")
    usual = np.median([padded[:-2], values, padded[2:]], axis=0)
    # The median of moving ranges is 0.954 standard deviations, and a shift hardly changes it.
    scatter = np.median(np.abs(np.diff(values))) / 0.954
    return np.asarray(np.abs(values - usual) > LONE_READING * max(scatter, resolution / 2))


def _panel(said: Sequence[tuple[int, str, float | None]], most: float) -> dict[int, float]:
    """The mean of each part's marks, with each judge as strict as those who came before."""
    given = sorted((each for each in said if each[2] is not None), key=lambda each: each[0])
    values, by_judge = np.array([value for _, _, value in given], float), defaultdict(list)
    for row, (_, judge, _) in enumerate(given):
        by_judge[judge].append(row)
    settled = np.zeros(len(values), bool)
    for rows in by_judge.values():
        own = rows[:FIRST_MARKS]
        if len(others := np.flatnonzero(settled[: own[-1]])[-FIRST_MARKS:]):
            # Shrunk, so that tasters who each mark one part still show a drift.
            offset = (values[own] - values[others].mean()).sum() / (len(own) + 2)
            is_alongside = given[others[-1]][0] >= given[own[0]][0]
            values[rows] -= offset if is_alongside else np.clip(offset, -most, most)
        settled[rows] = True
    by_part = defaultdict(list)
    for (part, _, _), value in zip(given, values.tolist(), strict=True):
        by_part[part].append(value)
    return {part: sum(each) / len(each) for part, each in by_part.items()}
