"""The wording of what Watch says about production."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from choicebo_engine.notices.phrases import Subject, Words, counted, listed

Shifts = Sequence[Mapping[str, Any]]  # each holds the arguments of `_shift`

# The codes of a drift that does harm, and that no correction is yet running against.
CALLS_FOR_ACTION = ("DRIFT", "DRIFT_UNCORRECTABLE")


def _moved(part: str, shifts: Shifts) -> str:
    return f"Production has drifted since part {part}: {listed([_shift(**s) for s in shifts])}."


def _shift(name: str, centre: float, level: float, kind: str, towards: str = "") -> str:
    """A reading or a score is given to two digits of its change."""
    if kind == "share":
        what = "acceptable parts" if name == "acceptable" else name
        usual, present = (f"{min(max(share, 0), 1):.0%}" for share in (centre, level))
        return f"the share of {what} went from {usual} to {present}"
    if kind == "trait":
        change = f"{name} has moved towards {towards}" if towards else f"there is more {name}"
        return f"{change} (the average remark went from {centre:z.1f} to {level:z.1f})"
    places = max(0, 1 - math.floor(math.log10(abs(level - centre) or 1)))
    return f"the average {name} went from {centre:z.{places}f} to {level:z.{places}f}"


def _drift(part: str, shifts: Shifts, uncorrectable: Sequence[str]) -> str:
    action = f"{_moved(part, shifts)} Run the corrected settings, and check their first parts."
    if not uncorrectable:
        return action
    return f"{action} They cannot bring back {listed(uncorrectable)}, so look for the cause too."


_WATCH: dict[str, Words] = {
    "NO_PRODUCTION": (
        "No production has been recorded yet. Add parts of today's recipe as they are made, with"
        " their readings or marks."
    ),
    "OTHER_RECIPE_RUNS": (
        "The newest parts were not made with today's recipe, so they are not watched. To watch"
        " them, adopt part {part} as today's recipe."
    ),
    "LEARNING_THE_LINE": lambda parts: (
        f"Keep running today's recipe. With only {counted(parts, 'part')} on record, it is too"
        " early to tell a drift from the usual scatter."
    ),
    "STEADY": "Production shows no drift. Keep running today's recipe.",
    "STEADY_OUT_OF_LIMITS": lambda gauges: (
        f"Production shows no drift, but the average of {listed(gauges)} has been outside the"
        " limits from the start. Search for a better recipe."
    ),
    "DRIFT": _drift,
    "DRIFT_UNCORRECTABLE": lambda part, shifts: (
        f"{_moved(part, shifts)} No allowed setting is known to make up for it. Look for the cause,"
        " or ask for trial parts to find a new recipe."
    ),
    "DRIFT_HARMLESS": lambda part, shifts: (
        f"{_moved(part, shifts)} That is no change for the worse, so keep running today's recipe."
        " To make this the usual level, adopt the newest part."
    ),
    "CHECKING_CORRECTION": lambda part, parts: (
        f"Today's recipe has drifted since part {part}. Keep running the corrected settings."
        f" After {counted(parts, 'part')}, it is not yet sure that they work."
    ),
    "CORRECTED": (
        "Today's recipe has drifted since part {part}, and the corrected settings have brought"
        " production back. Keep running them, and adopt part {newest} as today's recipe."
    ),
}

BY_SUBJECT: dict[Subject, dict[str, Words]] = {"study": _WATCH}
