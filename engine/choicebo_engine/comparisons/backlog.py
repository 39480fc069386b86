"""The comparisons that wait for a judge, and how many of them may."""

from collections.abc import Sequence

from choicebo_engine.study import Role, Study

# About what a judge answers in one sitting. More spare the parts of a long absence from being asked
# about again later, and keep more questions that later answers have made needless.
MAX_BACKLOG = 30

Members = tuple[int, ...]


def backlog(study: Study) -> list[Members]:
    """Oldest first. Blind pairs are not among them, since a test needs every one of its pairs."""
    searching = {at for at, part in enumerate(study.candidates) if part.role is Role.SEARCH}
    return [shown for shown in study.open_comparisons if not searching.isdisjoint(shown)]


def most_questions(study: Study, new: int) -> int:
    """For an Ask of `new` parts. A full backlog leaves room for one question on each."""
    most = study.options.max_questions * max(new, 1)
    if waiting := len(backlog(study)):
        most = min(most, max(new, 1, MAX_BACKLOG - waiting))
    return min(most, study.options.questions_per_ask or most)


def stale(best_first: Sequence[Members], new: Sequence[Members]) -> list[Members]:
    """The older comparisons for which the new ones leave no room."""
    own = set(map(frozenset, new))
    older = [members for members in best_first if frozenset(members) not in own]
    return older[max(0, MAX_BACKLOG - len(new)) :] if new else []
