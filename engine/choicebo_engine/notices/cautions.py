"""The wording of every warning, by its subject and its code."""

from collections.abc import Mapping, Sequence
from typing import Any

from choicebo_engine.notices.phrases import Subject, Words, chance, counted, listed, shown

# More labels would make a warning too long to read.
PARTS_NAMED = 10


def _limits(at_least: float | None = None, at_most: float | None = None) -> str:
    if at_least is None:
        return f"at most {at_most:.12g}"
    if at_most is None:
        return f"at least {at_least:.12g}"
    return f"from {at_least:.12g} to {at_most:.12g}"


def _recipe(is_reference: bool) -> str:
    return "Today's recipe" if is_reference else "The new recipe"


def _criteria(count: int) -> str:
    return "one criterion" if count == 1 else f"{count} separate criteria"


def _all_break_limits(limits: Mapping[str, Mapping[str, Any]], unmeasured: int) -> str:
    every = "Every part that was measured" if unmeasured else "Every part"
    rules = ", and ".join(f"{gauge} must be {_limits(**ends)}" for gauge, ends in limits.items())
    return f"{every} breaks a gauge's limit: {rules}."


def _left_the_bench(parts: Sequence[str]) -> str:
    noun, them = ("Parts", "them") if parts[1:] else ("Part", "it")
    return (
        f"{noun} {listed(parts, PARTS_NAMED)} left the bench unjudged, after being skipped. Mark "
        f"{them}, or report {them} as discarded or, if never made, as abandoned."
    )


def _direction_overruled(trait: str, setting: str, stated: str) -> str:
    seen = "falls" if stated == "rises" else "rises"
    return (
        f"The study says that {trait} {stated} with {setting}, but the remarks show that it {seen}."
        " The model follows the remarks. Check the study, and how the judges use the words."
    )


_STUDY: dict[str, Words] = {
    "NO_PARTS": "No part has been made yet.",
    "ALL_RUNS_FAILED": "Every run so far has failed.",
    "NOTHING_JUDGED": lambda ranked_by=(): (
        "No part has been judged yet, so quality is unknown."
        + (f" Parts are ranked by {listed(ranked_by)} alone." if ranked_by else "")
    ),
    "NOTHING_ACCEPTED": "No part has been marked as acceptable yet.",
    "ALL_BREAK_LIMITS": _all_break_limits,
    "ALL_OUTSIDE": "No part that was made keeps the study's present bounds and constraints.",
    "NEW_CONTEXT": lambda setting, value: (
        f"No part has been made with {setting} {'at' if isinstance(value, str) else 'near'}"
        f" {shown(value)}, so this rests on parts made under other conditions."
    ),
    "GAUGE_UNREAD": "No part has a reading of {gauge} yet, so the recipe takes no account of it.",
    "TOO_EARLY_TO_CONCLUDE": lambda answers: (
        f"With only {counted(answers, 'answer')}, it is too early to say what is best."
    ),
    "TOO_EARLY_TO_DIAGNOSE": lambda answers: (
        f"With only {counted(answers, 'answer')}, it is too early to say how well the model"
        " predicts."
    ),
    "MANY_SUSPECTS": "In all, {count} values look mistyped. The diagnosis lists them.",
    "POOR_PREDICTIONS": "The model predicts the judges' answers no better than a fixed guess does.",
    "OTHER_UTILITIES": lambda utilities: (
        f"The answers are explained better if judges weigh {_criteria(utilities)}. You can set that"
        " with the option utilities."
    ),
    "SHAKY_CROSS_CHECK": lambda utilities, share: (
        f"Cross-validation suggests that judges weigh {_criteria(utilities)}, but it is unreliable"
        f" for {share:.0%} of the answers."
    ),
    "EVIDENCE_SAMPLED": (
        "The number of criteria was checked on {weighed} of the {choices:,} answers."
    ),
    "DIRECTION_OVERRULED": _direction_overruled,
    "REFERENCE_DISCARDED": (
        "The part of today's recipe was discarded, so no new part can be compared with it. Make"
        " another, and name that as today's recipe."
    ),
    "NO_SAFE_TRIAL": (
        "Every untried recipe within reach is too likely to be worse than today's, so the best"
        " known one is repeated. Add a trial part yourself, or turn off the option live."
    ),
    "LEFT_THE_BENCH": _left_the_bench,
}

_RECIPE: dict[str, Words] = {
    "NOT_ALLOWED": lambda breaches: (
        f"The study does not allow these settings: {'; '.join(breaches)}."
    ),
    "RUN_FAILED": lambda parts: (
        f"{len(parts)} runs with these settings failed, most recently part {parts[-1]}."
        if parts[1:]
        else f"A run with these settings failed: part {parts[0]}."
    ),
    "LIKELY_TO_FAIL": lambda probability: (
        f"A run is likely to fail: the chance is {chance(probability)}."
    ),
    "LIKELY_SCRAP": lambda probability: (
        f"It is likely to break a gauge's limit: the chance is {chance(probability)}."
    ),
    "TOO_MUCH_SCRAP": lambda max_scrap: (
        f"No recipe is known that keeps scrap within {100 * max_scrap:g}%. The one below is"
        " expected to make the least."
    ),
    "SCRAP_ABOVE_LIMIT": lambda max_scrap, is_reference: (
        f"{_recipe(is_reference)} is expected to make more scrap than the {100 * max_scrap:g}% that"
        " the study allows."
    ),
    "UNACCEPTABLE": lambda accepted: (
        f"No acceptable recipe is known yet: judges would accept {chance(accepted)} of the best"
        " one's parts."
    ),
    "LIKELY_REJECTED": lambda accepted, is_reference: (
        f"{_recipe(is_reference)} may not be acceptable: judges would accept {chance(accepted)} of"
        " its parts."
    ),
    "CONTRADICTED": "The pairs that were judged after the blind test had ended contradict it.",
    "MAY_BE_WORSE": "It is not yet sure that the new recipe is no worse than today's.",
    "OTHER_CONTEXT": lambda setting, value, wanted: (
        f"It was made with {setting} at {shown(value)}, not {shown(wanted)}."
    ),
    "QUALITY_UNKNOWN": "It has not been judged, so its quality is unknown.",
    "UNJUDGED": "It has not been judged. Its place rests on parts with similar settings.",
    "REJECTED": "It was marked as not acceptable.",
    "SPLIT_VOTE": lambda accepted, rejected: (
        f"Opinion is split on whether its parts are acceptable: {counted(accepted, 'mark')} for,"
        f" and {rejected:,} against."
    ),
    "NO_READING": lambda gauge, **ends: (
        f"It has no reading of {gauge}, which must be {_limits(**ends)}."
    ),
    "LUCKY": (
        "It won {wins} of its {pairs} pairs, far more than its settings explain. It may have been"
        " lucky, or its settings mistyped: it is worth making again."
    ),
}

_PART: dict[str, Words] = {
    "SUSPECT_SETTING": (
        "Part {part} has {setting} at {value:.12g}, far from its range and from the other parts."
        " Check it for a typing slip."
    ),
    "SUSPECT_READING": (
        "Part {part} reads {value:.12g} for {gauge}, where the other parts suggest about"
        " {expected:.12g}. Check the reading and the part's settings. The model gives it little"
        " weight unless a similar part reads alike."
    ),
}

BY_SUBJECT: dict[Subject, dict[str, Words]] = {"study": _STUDY, "recipe": _RECIPE, "part": _PART}
