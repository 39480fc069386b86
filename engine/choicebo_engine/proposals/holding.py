"""When a live study makes no trials, and repeats its best known recipe in their place."""

from collections import Counter

from choicebo_engine.study import Role, Status, Study

# Trials stop while this many parts wait for their first answer. More keep a slow judge busier, and
# send out more parts that nobody has looked at.
MAX_WAITING = 8


def is_due(study: Study) -> bool:
    """Whether the answers lag, or the trials have spent the budget."""
    if sum(_was_asked_for(study, part) for part in waiting_parts(study)) >= MAX_WAITING:
        return True
    budget = study.options.budget
    return budget is not None and len(searched(study, Status.PENDING)) >= budget


def held_parts(study: Study) -> set[int]:
    """The repeats that a live study made in place of trials. No comparison holds them."""
    if not study.options.live:
        return set()
    asked = (*study.open_comparisons, *study.skipped_comparisons, *(a.shown for a in study.choices))
    compared = {part for members in asked for part in members}
    recipes = [frozenset(study.tuned(part.settings).items()) for part in study.candidates]
    times = Counter(recipes)
    return {
        part
        for part, recipe in enumerate(recipes)
        if times[recipe] > 1 and part not in compared and _was_asked_for(study, part)
    }


def searched(study: Study, *also: Status) -> list[int]:
    """The runs that count against the budget."""
    runs = study.having(Status.MADE, Status.DISCARDED, Status.FAILED, *also)
    routine = held_parts(study) | study.production()
    return [i for i in runs if study.candidates[i].role is Role.SEARCH and i not in routine]


def waiting_parts(study: Study) -> set[int]:
    """Those that wait in an open comparison for their first answer or mark."""
    shown = {part for answer in study.choices for part in answer.shown}
    judged = shown | {mark.candidate for mark in study.marks}
    return {part for members in study.open_comparisons for part in members} - judged


def _was_asked_for(study: Study, part: int) -> bool:
    return not study.candidates[part].added and study.candidates[part].role is Role.SEARCH
