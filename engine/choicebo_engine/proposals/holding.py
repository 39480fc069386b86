"""How many trials a live study may make now. In place of the others it holds its best recipe."""

from choicebo_engine.study import Status, Study

# Trials stop once this many have had no answer. More keep a slow judge busier, and send out more
# parts that nobody has looked at.
MAX_WAITING = 8


def trials_allowed(study: Study, count: int) -> int:
    if answers_lag(study):
        return 0
    budget = study.options.budget
    left = count if budget is None else budget - len(searched(study, Status.PENDING))
    return max(0, min(count, left))


def answers_lag(study: Study) -> bool:
    """A trial that was skipped or shipped unseen counts until a later part is judged."""
    newest = max(study.judged(), default=-1)
    since = (i for i in study.having(Status.PENDING, Status.MADE, Status.DISCARDED) if i > newest)
    parts = (study.candidates[i] for i in waiting_parts(study).union(since))
    return sum(part.is_searched and not part.added for part in parts) >= MAX_WAITING


def searched(study: Study, *also: Status) -> list[int]:
    """The runs that count against the budget."""
    parts, production = study.candidates, study.production()
    return [i for i in study.runs(*also) if parts[i].is_searched and i not in production]


def waiting_parts(study: Study) -> set[int]:
    """Those that wait in an open comparison for their first answer or mark."""
    return {part for members in study.open_comparisons for part in members} - study.judged()
