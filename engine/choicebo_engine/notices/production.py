"""The wording of what Watch says about production."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from choicebo_engine.notices.phrases import Subject, Words, counted, listed

Shifts = Sequence[Mapping[str, Any]]  # each holds the arguments of `_shift`

# The codes of a drift that does harm, and that no correction is yet running against.
CALLS_FOR_ACTION = ("DRIFT", "DRIFT_UNCORRECTABLE")


def _moved(part: str, shifts: Shifts, after_correction: bool) -> str:
    what = listed([_shift(**shift) for shift in shifts])
    if after_correction:
        return f"Production has drifted since part {part}. With the corrected settings, {what}."
    return f"Production has drifted since part {part}: {what}."


def _shift(name: str, centre: float, level: float, kind: str, towards: str = "") -> str:
    """A reading or a score is given to two digits of its change."""
    if kind == "scrap":
        return f"{level:.0%} of the parts break a limit of {name} ({centre:.0%} when steady)"
    if kind == "share":
        what = "acceptable parts" if name == "acceptable" else name
        usual, present = (f"{min(max(share, 0), 1):.0%}" for share in (centre, level))
        return f"the share of {what} is {present} ({usual} when steady)"
    if kind == "trait":
        change = f"{name} has moved towards {towards}" if towards else f"there is more {name}"
        return f"{change} (the average remark is {level:z.1f}, and {centre:z.1f} when steady)"
    places = max(0, 1 - math.floor(math.log10(abs(level - centre) or 1)))
    return f"the average {name} is {level:z.{places}f} ({centre:z.{places}f} when steady)"


def _drift(uncorrectable: Sequence[str], liked_less: bool, **moved: Any) -> str:
    settings = "new" if moved["after_correction"] else "corrected"
    sentences = [_moved(**moved), f"Run the {settings} settings, and check their first parts."]
    if liked_less:
        sentences.append("Judges may like them less.")
    if uncorrectable:
        sentences.append(f"They cannot bring back {listed(uncorrectable)}, so look for its cause.")
    return " ".join(sentences)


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
        f"Production shows no drift, but too many parts break the limits of {listed(gauges)}. Look"
        " for the cause, or search for a better recipe."
    ),
    "DRIFT": _drift,
    "DRIFT_UNCORRECTABLE": lambda **moved: (
        f"{_moved(**moved)} No allowed setting is known to make up for it. Look for the cause,"
        " or ask for trial parts to find a new recipe."
    ),
    "DRIFT_HARMLESS": lambda **moved: (
        f"{_moved(**moved)} That is no change for the worse, so keep running today's recipe."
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
