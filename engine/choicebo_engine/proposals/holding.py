"""How many trials a live study may make now. In place of the others it holds its best recipe."""

from choicebo_engine.study import Role, Status, Study

# Trials stop once this many have had no answer. More keep a slow judge busier, and send out more
# parts that nobody has looked at.
MAX_WAITING = 8

_RUN = (Status.MADE, Status.DISCARDED, Status.FAILED)


def trials_allowed(study: Study, count: int) -> int:
    if answers_lag(study):
        return 0
    budget = study.options.budget
    left = count if budget is None else budget - len(searched(study, Status.PENDING))
    return max(0, min(count, left))


def answers_lag(study: Study) -> bool:
    """A trial that was skipped or shipped unseen counts until a later part is judged."""
    newest = max(_judged(study), default=-1)
    since = (i for i in study.having(Status.PENDING, Status.MADE, Status.DISCARDED) if i > newest)
    parts = (study.candidates[i] for i in waiting_parts(study).union(since))
    return sum(not (p.added or p.held) and p.role is Role.SEARCH for p in parts) >= MAX_WAITING


def searched(study: Study, *also: Status) -> list[int]:
    """The runs that count against the budget."""
    parts, production = study.candidates, study.production()
    runs = (i for i in study.having(*_RUN, *also) if i not in production)
    return [i for i in runs if parts[i].role is Role.SEARCH and not parts[i].held]


def waiting_parts(study: Study) -> set[int]:
    """Those that wait in an open comparison for their first answer or mark."""
    return {part for members in study.open_comparisons for part in members} - _judged(study)


def _judged(study: Study) -> set[int]:
    shown = {part for answer in study.choices for part in answer.shown}
    return shown | {mark.candidate for mark in study.marks}
