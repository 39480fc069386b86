"""Reasons to read a result with care, as far as they follow from the study without a fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from choicebo_engine.conclusions import suspects
from choicebo_engine.notices import Notice
from choicebo_engine.results import Suspect
from choicebo_engine.space import Settings, Space
from choicebo_engine.study import Objective, Status, Study

# A number of the context is new if no part was made within this share of its range.
NEW_CONTEXT = 0.25


def of_recommendation(study: Study, context: Settings) -> tuple[Notice, ...]:
    """Of the list as a whole. If it is empty, the first says why."""
    return (*of_standings(study, context), *suspects.warnings(suspects.suspects(study)))


def of_standings(study: Study, context: Settings) -> tuple[Notice, ...]:
    if not study.made():
        failed = study.having(Status.FAILED)
        return (Notice("ALL_RUNS_FAILED" if failed else "NO_PARTS"),)
    from choicebo_engine.goals.baseline import baseline  # it imports torch

    parts, _ = baseline(study, context)
    warnings = [*broken_limits(study, parts), *_unjudged(study), *all_outside(study, context)]
    verdicts = {mark.acceptable for mark in study.training_marks()}
    if False in verdicts and True not in verdicts:
        warnings.append(Notice("NOTHING_ACCEPTED"))
    return (*warnings, *_new_context(study, context))


def of_conclusion(study: Study, settings: Settings, context: Settings) -> tuple[Notice, ...]:
    [of_recipe] = of_recipes(study, [settings])
    return (*all_outside(study, context), *of_recipe, *suspects.warnings(suspects.suspects(study)))


def of_part(
    study: Study, part: int, context: Settings, found: Sequence[Suspect]
) -> tuple[Notice, ...]:
    """Of a part that is recommended for `context`. `found` are the study's suspects."""
    settings = study.candidates[part].settings
    warnings = [*_breaches(study.space.without_catalogue, {**settings, **context})]
    warnings += [
        Notice("OTHER_CONTEXT", setting=name, value=settings[name], wanted=context[name])
        for name in _apart(study, context, [part])
    ]
    warnings += [suspect.reason for suspect in found if suspect.candidate == part]
    marks = [mark for mark in study.training_marks() if mark.candidate == part]
    if not study.is_judged():
        warnings.append(Notice("QUALITY_UNKNOWN"))
    elif not marks and not any(part in answer.shown for answer in study.training_choices()):
        warnings.append(Notice("UNJUDGED"))
    if split := split_vote(study, [part]):
        warnings.append(split)
    elif {mark.acceptable for mark in marks} - {None} == {False}:
        warnings.append(Notice("REJECTED"))
    warnings += [
        Notice("NO_READING", gauge=objective.name, **_limits(objective))
        for objective in study.objectives
        if objective.has_limits and not objective.formula and part not in study.readings(objective)
    ]
    return tuple(warnings)


def split_vote(study: Study, parts: Sequence[int]) -> Notice | None:
    """If some marks accept these parts, and at least a third reject them."""
    verdicts = [mark.acceptable for mark in study.training_marks() if mark.candidate in parts]
    accepted, rejected = verdicts.count(True), verdicts.count(False)
    if 0 < accepted <= 2 * rejected:
        return Notice("SPLIT_VOTE", accepted=accepted, rejected=rejected)
    return None


def of_recipes(study: Study, recipes: Sequence[Settings]) -> list[tuple[Notice, ...]]:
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


def broken_limits(study: Study, parts: Sequence[int]) -> Iterator[Notice]:
    """Nothing, unless every one of `parts` that has been measured breaks a gauge's limit."""
    measured, breaking = set[int](), {}
    for objective in study.objectives:
        readings = study.readings(objective) if objective.has_limits else {}
        measured |= readings.keys() & set(parts)
        if broken := {i for i in parts if i in readings and not objective.allows(readings[i])}:
            breaking[objective] = broken
    if measured and measured == set().union(*breaking.values()):
        limits = {objective.name: _limits(objective) for objective in breaking}
        yield Notice("ALL_BREAK_LIMITS", limits=limits, unmeasured=len(parts) - len(measured))


def all_outside(study: Study, context: Settings) -> Iterator[Notice]:
    recipes = ({**study.candidates[i].settings, **context} for i in study.made())
    if not any(map(study.space.without_catalogue.allows, recipes)):
        yield Notice("ALL_OUTSIDE")


def _unjudged(study: Study) -> Iterator[Notice]:
    if not study.is_judged():
        goals = [o.name for o in study.objectives if o.goal and study.readings(o)]
        yield Notice("NOTHING_JUDGED", **({"ranked_by": goals} if goals else {}))


def _breaches(space: Space, settings: Settings) -> Iterator[Notice]:
    if breaches := space.breaches(settings):
        yield Notice("NOT_ALLOWED", breaches=breaches)


def _failures(parts: list[str]) -> Iterator[Notice]:
    if parts:
        yield Notice("RUN_FAILED", parts=parts)


def _new_context(study: Study, context: Settings) -> Iterator[Notice]:
    for name in _apart(study, context, study.made()):
        yield Notice("NEW_CONTEXT", setting=name, value=context[name])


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


def _limits(objective: Objective) -> dict[str, float]:
    ends = {"at_least": objective.at_least, "at_most": objective.at_most}
    return {name: end for name, end in ends.items() if end is not None}
