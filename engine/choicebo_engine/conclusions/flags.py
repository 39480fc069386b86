"""Reasons to read a result with care, as far as they follow from the study without a fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from choicebo_engine.conclusions import suspects
from choicebo_engine.results import Suspect
from choicebo_engine.space import Settings, Space
from choicebo_engine.study import Objective, Status, Study

# A number of the context is new if no part was made within this share of its range.
NEW_CONTEXT = 0.25


def of_recommendation(study: Study, context: Settings) -> tuple[str, ...]:
    """Of the list as a whole. If it is empty, the first says why."""
    return (*of_standings(study, context), *suspects.warnings(suspects.suspects(study)))


def of_standings(study: Study, context: Settings) -> tuple[str, ...]:
    if not study.made():
        failed = study.having(Status.FAILED)
        return ("Every run so far has failed." if failed else "No part has been made yet.",)
    from choicebo_engine.goals.baseline import baseline  # it imports torch

    parts, _ = baseline(study, context)
    warnings = [*broken_limits(study, parts), *_unjudged(study), *all_outside(study, context)]
    verdicts = {mark.acceptable for mark in study.training_marks()}
    if False in verdicts and True not in verdicts:
        warnings.append("No part has been marked as acceptable yet.")
    return (*warnings, *_new_context(study, context))


def of_conclusion(study: Study, settings: Settings, context: Settings) -> tuple[str, ...]:
    [of_recipe] = of_recipes(study, [settings])
    return (*all_outside(study, context), *of_recipe, *suspects.warnings(suspects.suspects(study)))


def of_part(
    study: Study, part: int, context: Settings, found: Sequence[Suspect]
) -> tuple[str, ...]:
    """Of a part that is recommended for `context`. `found` are the study's suspects."""
    settings = study.candidates[part].settings
    warnings = [*_breaches(study.space.without_catalogue, {**settings, **context})]
    warnings += [
        f"It was made with {name} at {_shown(settings[name])}, not {_shown(context[name])}."
        for name in _apart(study, context, [part])
    ]
    warnings += [suspect.reason for suspect in found if suspect.candidate == part]
    marks = [mark for mark in study.training_marks() if mark.candidate == part]
    if not study.is_judged():
        warnings.append("It has not been judged, so its quality is unknown.")
    elif not marks and not any(part in answer.shown for answer in study.training_choices()):
        warnings.append("It has not been judged. Its place rests on parts with similar settings.")
    verdicts = [mark.acceptable for mark in marks]
    if verdicts.count(False) > verdicts.count(True):
        warnings.append("It was marked as not acceptable.")
    warnings += [
        f"It has no reading of {objective.name}, which must be {_limits(objective)}."
        for objective in study.objectives
        if objective.has_limits and not objective.formula and part not in study.readings(objective)
    ]
    return tuple(warnings)


def of_recipes(study: Study, recipes: Sequence[Settings]) -> list[tuple[str, ...]]:
    """Of settings that need not have been made."""
    failed = study.having(Status.FAILED)
    names = [parameter.name for parameter in study.space.parameters if parameter.context]
    contexts = [tuple((name, recipe[name]) for name in names) for recipe in recipes]
    new = {context: [*_new_context(study, dict(context))] for context in set(contexts)}
    return [
        (
            *_breaches(study.space, recipe),
            *_failures([study.label(i) for i in failed if study.candidates[i].settings == recipe]),
            *new[context],
        )
        for recipe, context in zip(recipes, contexts, strict=True)
    ]


def broken_limits(study: Study, parts: Sequence[int]) -> Iterator[str]:
    """Nothing, unless every one of `parts` that has been measured breaks a gauge's limit."""
    measured, breaking = set[int](), {}
    for objective in study.objectives:
        readings = study.readings(objective) if objective.has_limits else {}
        measured |= readings.keys() & set(parts)
        if broken := {i for i in parts if i in readings and not objective.allows(readings[i])}:
            breaking[objective] = broken
    if measured and measured == set().union(*breaking.values()):
        every = "Every part" if len(measured) == len(parts) else "Every part that was measured"
        limits = ", and ".join(f"{o.name} must be {_limits(o)}" for o in breaking)
        yield f"{every} breaks a gauge's limit: {limits}."


def all_outside(study: Study, context: Settings) -> Iterator[str]:
    recipes = ({**study.candidates[i].settings, **context} for i in study.made())
    if not any(map(study.space.without_catalogue.allows, recipes)):
        yield "No part that was made keeps the study's present bounds and constraints."


def _unjudged(study: Study) -> Iterator[str]:
    if not study.is_judged():
        goals = [o.name for o in study.objectives if o.goal and study.readings(o)]
        yield "No part has been judged yet, so quality is unknown." + (
            f" Parts are ranked by {' and '.join(goals)} alone." if goals else ""
        )


def _breaches(space: Space, settings: Settings) -> Iterator[str]:
    if breaches := space.breaches(settings):
        yield f"The study does not allow these settings: {'; '.join(breaches)}."


def _failures(parts: list[str]) -> Iterator[str]:
    if len(parts) == 1:
        yield f"A run with these settings failed: part {parts[0]}."
    elif parts:
        yield f"{len(parts)} runs with these settings failed, most recently part {parts[-1]}."


def _new_context(study: Study, context: Settings) -> Iterator[str]:
    for name in _apart(study, context, study.made()):
        near = "at" if isinstance(context[name], str) else "near"
        yield (
            f"No part has been made with {name} {near} {_shown(context[name])}, so this rests on"
            " parts made under other conditions."
        )


def _apart(study: Study, context: Settings, parts: list[int]) -> list[str]:
    """The names in `context` at whose values none of `parts` was made."""
    if not context or not parts:
        return []
    space, made = study.space, [study.candidates[i].settings for i in parts]
    gaps = np.abs(space.encode(made) - space.encode([{**made[0], **context}]))
    return [
        parameter.name
        for position, parameter in enumerate(space.parameters)
        if parameter.name in context
        and gaps[:, np.equal(space.columns, position)].max(1).min() > NEW_CONTEXT
    ]


def _limits(objective: Objective) -> str:
    if objective.at_least is None:
        return f"at most {objective.at_most:.12g}"
    if objective.at_most is None:
        return f"at least {objective.at_least:.12g}"
    return f"from {objective.at_least:.12g} to {objective.at_most:.12g}"


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
