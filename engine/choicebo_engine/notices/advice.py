"""The wording of every piece of advice, and of each reason for having no conclusion.

Advice on the search has the argument `why`, a key of `_WHY`, and that key's own arguments.
"""

from collections.abc import Callable
from typing import Any

from choicebo_engine.notices.phrases import Subject, Words, counted


def _standing(
    standing: float, today: float | None = None, today_fits: bool = True, is_reference: bool = False
) -> str:
    """`today` is left out if there is no reference, or if the recipe is today's own."""

    def points(share: float) -> str:
        return "0 or less" if share < 0.005 else f"about {min(100 * share, 99):.0f}"

    recipe = "today's recipe" if is_reference else "the best recipe so far"
    beside = "" if today is None else f", and today's at {points(today)}"
    scrap = "" if today_fits else ". Today's recipe may make too much scrap"
    return (
        "On a scale from 0 for a typical recipe to 100 for the best possible, the model rates"
        f" {recipe} at {points(standing)}{beside}{scrap}"
    )


def _gain(gain: float) -> str:
    amount = f"about {100 * gain:.2f}%" if gain >= 0.0001 else "less than 0.01%"
    return f"the next part is expected to add {amount} to what the search has gained so far"


_WHY: dict[str, Callable[..., str]] = {
    "nothing_judged": lambda: "no part has been judged yet, so quality is unknown",
    "too_early": lambda: "too few parts have been judged to say how much more is to gain",
    "all_outside": lambda: "no part has been made within the present bounds and constraints",
    "all_tried": lambda: "every setting that the study allows has been tried",
    "budget_spent": lambda budget: f"the budget of {counted(budget, 'part')} is spent",
    "more_to_find": lambda **scale: f"a better recipe may yet be found. {_standing(**scale)}",
    "little_left": lambda **scale: f"little is left to find. {_standing(**scale)}",
    "gain": _gain,
}


def _because(sentence: str) -> Words:
    return lambda why, **arguments: sentence.format(_WHY[why](**arguments))


def _confirm_now(
    why: str, pairs: int, most: int, panel: int, panel_pairs: int = 0, **arguments: Any
) -> str:
    """Zero pairs are more than the `most` that a test takes."""
    length = f"about {pairs} pairs" if pairs else f"more than {most} pairs"
    saves = panel_pairs and (not pairs or panel_pairs < pairs)
    saving = f", or about {panel_pairs} with {panel} judges for each" if saves else ""
    reason = _WHY[why](**arguments)
    return f"Start the blind test: {reason}. The test is likely to need {length}{saving}."


_ADVICE: dict[str, Words] = {
    "GO_ON": _because("Go on: {}."),
    "CHANGE_RANGES": "Go on, or change the ranges: every run so far has failed.",
    "CHANGE_LIMITS": "Go on, or change the limits: no part has kept them so far.",
    "STOP": _because("Stop: {}."),
    "MAY_STOP": _because("You can stop: {}."),
    "SET_REFERENCE": _because("Stop: {}. For a blind test, first name a part as today's recipe."),
    "KEEP_TODAYS": _because("Stop, and keep today's recipe, since no other has beaten it: {}."),
    "CONFIRM_NOW": _confirm_now,
    "GO_ON_CONFIRMING": lambda wins: (
        f"Go on with the blind test: to pass, the new recipe must win at least"
        f" {counted(wins, 'more blind pair')}."
    ),
    "FAILED_GO_ON": _because("Keep today's recipe, and go on with the search: {}."),
    "FAILED_MAY_STOP": _because("Keep today's recipe. You can stop the search: {}."),
    "UNPROVEN": (
        "Keep today's recipe for now. To settle it, ask for a stated number of further pairs,"
        " with more judges if you can. Asking for an ordinary part resumes the search instead."
    ),
    "OVERTURNED": "Keep today's recipe: the later blind pairs contradict the test.",
    "CONFIRMED": "The blind test has confirmed this recipe. Adopt it as today's, and run it.",
    "ADOPTED": "Record the parts that production makes, and watch them for drift.",
}

# These are clauses, since they become the messages of refusals.
_NO_CONCLUSION: dict[str, Words] = {
    "NOTHING_TO_CONCLUDE": _WHY["nothing_judged"],
    "NO_REFERENCE": "a blind test needs today's recipe, so name a part as that first",
    "NOTHING_TO_WATCH": "there is no production to watch until a part is named as today's recipe",
    "LIVE_NEEDS_REFERENCE": "a live study starts from today's recipe, so name that before you ask",
    "NOTHING_TO_CONFIRM": "today's recipe is still the best known, so there is none to test",
    "REFERENCE_NOT_ALLOWED": lambda breaches: (
        f"today's recipe cannot be made, since {'; '.join(breaches)}"
    ),
}

BY_SUBJECT: dict[Subject, dict[str, Words]] = {"study": _ADVICE | _NO_CONCLUSION}
