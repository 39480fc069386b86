"""Readings and settings that look mistyped."""

import math
from collections.abc import Iterator

from choicebo_engine.notices import Notice
from choicebo_engine.outliers.readings import Expected, wild_readings
from choicebo_engine.outliers.settings import far_out
from choicebo_engine.results import Suspect
from choicebo_engine.study import Status, Study

# A list of warnings names this many values, and counts the rest.
NAMED = 3


def suspects(study: Study) -> tuple[Suspect, ...]:
    """Settings come first, since a wrong one is far less often true."""
    return (*_settings(study), *_readings(study))


def warnings(found: tuple[Suspect, ...]) -> tuple[Notice, ...]:
    named = tuple(suspect.reason for suspect in found[:NAMED])
    if len(found) <= NAMED:
        return named
    return (*named, Notice("MANY_SUSPECTS", count=len(found)))


def _settings(study: Study) -> Iterator[Suspect]:
    parts = [i for i, part in enumerate(study.candidates) if part.status is not Status.ABANDONED]
    points = study.points()[parts]
    far = zip(*(far_out(points) & ~study.space.absent(points)).nonzero(), strict=True)
    for row, column in sorted(far, key=lambda at: -abs(points[at] - 0.5)):
        part, name = parts[row], study.space.parameters[study.space.columns[column]].name
        value = float(study.candidates[part].settings[name])
        reason = Notice("SUSPECT_SETTING", part=study.label(part), setting=name, value=value)
        yield Suspect(part, name, False, value, reason)


def _readings(study: Study) -> Iterator[Suspect]:
    for objective in study.objectives:
        readings = {} if objective.formula else study.readings(objective)
        for part, expected in wild_readings(readings, study.points()).items():
            reason = Notice(
                "SUSPECT_READING",
                part=study.label(part),
                gauge=objective.name,
                value=readings[part],
                expected=_rounded(expected),
            )
            yield Suspect(part, objective.name, True, readings[part], reason)


def _rounded(expected: Expected) -> float:
    """To the first digit that is unsure."""
    if not 0 < expected.deviation < math.inf:
        return expected.mean
    return round(expected.mean, -math.floor(math.log10(expected.deviation))) + 0.0
