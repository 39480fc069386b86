"""A study's blind tests, and which of them speaks for a recipe."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from choicebo_engine.blind.course import Course
from choicebo_engine.blind.evidence import fails
from choicebo_engine.pairs import Fate, Pair, Response, Terms
from choicebo_engine.results import Confirmation, Outcome
from choicebo_engine.space import Settings
from choicebo_engine.study import Role, Status, Study

# A test holds where each number of the context lies within this share of its range from the test's.
# Wider needs fewer tests, and takes more on trust.
CONTEXT_REACH = 0.25


@dataclass(frozen=True)
class Trial:
    """All the pairs of one recipe against one reference, on the same terms."""

    pairs: tuple[Pair, ...]

    @property
    def terms(self) -> Terms:
        return self.pairs[0].terms

    @property
    def recipe(self) -> Settings:
        return self.pairs[0].recipe

    @property
    def reference(self) -> Settings:
        return self.pairs[0].reference

    @property
    def newest(self) -> int:
        """The position of its last part."""
        return max(self.pairs[-1].parts)

    @property
    def outcome(self) -> Outcome:
        return self._course.outcome

    def is_for(self, judge: str | None, least_pleased: bool) -> bool:
        """Whether any of its pairs was asked for to confirm the conclusion for this taste."""
        tastes = ((pair.terms.judge, pair.terms.least_pleased) for pair in self.pairs)
        return (judge, least_pleased) in tastes

    def pairs_to_ask(self, count: int | None = None) -> int:
        """Without a count, the fewest pairs that could end the test, minus those still open."""
        if self.outcome in ("confirmed", "no_better"):
            return 0
        if count is not None:
            return count
        fewest = min(map(self._course.pairs_to_end, (0.0, 1.0)))
        return max(0, fewest - sum(self._is_ahead()))

    def tally(self) -> Confirmation:
        course = self._course
        results = [ballot.result for ballot in course.ballots]
        seen = [result for result in results if result is not None]
        judged = [b for b in course.ballots if b.answers and b.pair.fate != "spoilt"]
        waiting = sum(ballot.waits for ballot in course.ballots)
        return Confirmation(
            self.terms.test,
            wins=sum(result > 0.5 for result in seen),
            ties=seen.count(0.5),
            losses=sum(result < 0.5 for result in seen),
            waiting=waiting,
            pairs_needed=course.wins_needed(),
            status=self.outcome,
            settings=self.recipe,
            reference_settings=self.reference,
            margin=self.terms.margin,
            share=fmean(seen or [0.5]),
            replaced=len(results) - len(seen) - waiting,
            forfeited=sum(p.fate == "forfeited" and not p.is_judged for p in self.pairs),
            corrected=sum(
                any(r.retracted and r.share is not None for r in b.pair.responses) for b in judged
            ),
            disputed=sum(ballot.pair.disputed for ballot in judged),
            cut_short=sum(ballot.unanswered > 0 and not ballot.waits for ballot in judged),
            late=len(course.late),
            contradicted=self.outcome == "confirmed"
            and (fmean(seen) <= self.terms.bar or bool(fails(seen, self.terms)[-1])),
        )

    @cached_property
    def _course(self) -> Course:
        return Course(self.pairs, self.terms)

    def _is_ahead(self) -> Iterator[bool]:
        """For each pair, whether it is open, or is judged and stands behind one that is open."""
        is_held_up = False
        for ballot in self._course.ballots:
            is_held_up |= ballot.waits
            yield ballot.waits or (is_held_up and ballot.result is not None)


def trials(study: Study) -> list[Trial]:
    """The one that was added to last comes last."""
    found: dict[object, list[Pair]] = {}
    for pair in _from_roles(study) if study.pairs is None else study.pairs:
        terms = pair.terms
        recipes = (study.tuned(pair.recipe), study.tuned(pair.reference), _context(study, pair))
        key = (*(frozenset(each.items()) for each in recipes), terms.test, terms.margin)
        found[key] = found.pop(key, [])
        found[key].append(pair)
    return [Trial(tuple(pairs)) for pairs in found.values()]


def applies(trial: Trial, study: Study, context: Settings) -> bool:
    """Whether the test is against today's recipe, and belongs to this context."""
    today = study.reference_recipe(context)
    if today is None or study.tuned(trial.reference) != study.tuned(today):
        return False
    own = _context(study, trial.pairs[0])
    if any(isinstance(value, str) and value != context[name] for name, value in own.items()):
        return False
    here, there = study.space.encode([today, {**today, **own}])
    return bool(np.abs(here - there).max() <= CONTEXT_REACH)


def in_force(study: Study, tests: list[Trial], recipe: Settings) -> Trial | None:
    """The one of `tests` that speaks for a recipe.

    One that ended unconfirmed gives way only when the study makes another claim, so that the same
    claim cannot be tried again until it passes.
    """
    own = [t for t in reversed(tests) if study.tuned(t.recipe) == study.tuned(recipe)]
    standing = (t for t in own if t.outcome in ("provisional", "confirmed"))
    of_this_claim = (t for t in own if t.terms.bar == present_terms(study, {}).bar)
    return next(standing, None) or next(of_this_claim, None)


def present_terms(study: Study, context: Settings) -> Terms:
    """Those of a test that would start now."""
    return Terms("no_worse" if study.favour else "better", study.options.margin, context)


def fewest_pairs(terms: Terms) -> tuple[int, int]:
    """The straight wins that confirm a new test, and the straight losses that end it."""
    course = Course((), terms)
    return course.pairs_to_end(1.0), course.pairs_to_end(0.0)


def _context(study: Study, pair: Pair) -> Settings:
    """Terms that leave out a category of the context hold only for the pair's own."""
    lots = (p.name for p in study.space.parameters if p.context and not p.ordered)
    return {**{name: pair.recipe[name] for name in lots}, **pair.terms.context}


def _from_roles(study: Study) -> Iterator[Pair]:
    """For a study that keeps no record of its pairs: from its parts and answers as they stand."""
    times = defaultdict[frozenset[int], list[int]](list)
    for time, answer in enumerate(study.choices):
        times[frozenset(answer.shown)].append(time)
    waiting = set(map(frozenset, study.open_comparisons))
    roles = (Role.CHALLENGER, Role.CONTROL)
    sides = ([i for i, part in enumerate(study.candidates) if part.role is role] for role in roles)
    for ours, theirs in zip(*sides, strict=False):
        shown, both = frozenset((ours, theirs)), (study.candidates[ours], study.candidates[theirs])
        answers = [(time, study.choices[time]) for time in times[shown]]
        fate: Fate | None = None
        if both[0].overridden or both[1].overridden:
            continue  # nothing says which recipes were asked for
        if not answers and both[0].status is Status.FAILED:
            fate = "forfeited"
        yield Pair(
            parts=(ours, theirs),
            recipe=both[0].settings,
            reference=both[1].settings,
            terms=present_terms(study, {}),
            judges=len({answer.judge for _, answer in answers}) + (shown in waiting),
            responses=tuple(
                Response(time, answer.judge, (ours in answer.chosen) / len(answer.chosen))
                for time, answer in answers
            ),
            is_open=shown in waiting,
            fate=fate,
            disputed=any(part.status in (Status.FAILED, Status.ABANDONED) for part in both),
        )
