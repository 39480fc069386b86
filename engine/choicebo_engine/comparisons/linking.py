"""Which parts can be shown, and comparisons that need no model: those that link all parts."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from choicebo_engine.study import Status, Study

# How many sets are looked through for one that was never asked.
_SETS_TRIED = 2000


def available_parts(study: Study, new: int) -> list[int]:
    """The parts that a comparison may hold, oldest first. The last `new` candidates always may.

    So may the reference. A confirmation's parts never may, because they must stay unfamiliar, and
    nor may those that a live study held.
    """
    parts = study.having(Status.PENDING, Status.MADE, Status.DISCARDED)
    parts = [i for i in parts if i == study.reference or study.candidates[i].is_searched]
    if study.options.same_batch:
        batch = range(len(study.candidates))[-new:] if new else study.last_batch
        parts = [i for i in parts if i in batch or i == study.reference]
    if size := study.options.bench_size:
        gone = parts[: -max(size, new)]
        parts = [i for i in gone if i == study.reference] + parts[len(gone) :]
    return [i for i in parts if study.candidates[i].status is not Status.DISCARDED]


def partners(study: Study) -> list[int]:
    """The parts that those of the next Ask may be shown with."""
    parts = available_parts(study, 0)
    return [i for i in parts if i == study.reference] if study.options.same_batch else parts


def barred_sets(study: Study) -> set[frozenset[int]]:
    return set(map(frozenset, (*study.open_comparisons, *study.skipped_comparisons)))


def linking_sets(study: Study, new: int, *, limit: int) -> list[tuple[int, ...]]:
    """The fewest sets that join the parts at hand to one another, directly or through others.

    New parts come first. Old ones that are still pending wait for their own comparison, if any.
    """
    from scipy.cluster.hierarchy import DisjointSet

    parts, first_new = available_parts(study, new), len(study.candidates) - new
    waiting = {i for i in study.having(Status.PENDING) if i < first_new} - set(study.unshown())
    groups, showings = DisjointSet(range(len(study.candidates))), Counter[int]()

    def link(members: tuple[int, ...]) -> None:
        showings.update(members)
        for part in members[1:]:
            groups.merge(members[0], part)

    def is_waiting(part: int) -> bool:
        return part in waiting

    def readiness(part: int) -> tuple[bool, int, int]:
        return is_waiting(part), showings[part], -part

    for members in (
        *(choice.shown for choice in study.training_choices()),
        *study.open_comparisons,
    ):
        link(members)
    barred, sets = barred_sets(study), list[tuple[int, ...]]()
    while len(sets) < limit:
        ranked = sorted(parts, key=readiness)
        representatives = list({groups[part]: part for part in reversed(ranked)}.values())
        if len(representatives) < 2:
            break
        # The largest group takes in the others, so each set is tied to what is known already.
        hub = max(
            representatives,
            key=lambda part: (not is_waiting(part), groups.subset_size(part), -part),
        )
        joining = sorted((p for p in representatives if p != hub), key=lambda p: (p < first_new, p))
        ready = [part for part in joining if not is_waiting(part)]
        if is_waiting(hub) or not (ready or hub >= first_new):
            break
        order = list(dict.fromkeys([hub, *(ready or joining), *ranked]))
        found = next((s for s in _sets(order, study) if frozenset(s) not in barred), None)
        if found is None or len({groups[part] for part in found}) < 2:
            break
        link(found)
        sets.append(found)
    return sets


def any_set(study: Study, new: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """One set that is not waiting for an answer, and if possible was never asked."""
    parts = rng.permutation(available_parts(study, new)).tolist()
    parts.sort(key=lambda part: study.candidates[part].status is Status.PENDING)
    barred, answered = barred_sets(study), {frozenset(choice.shown) for choice in study.choices}
    allowed = [s for s in _sets(parts, study) if len(s) > 1 and frozenset(s) not in barred]
    return sorted(allowed, key=lambda members: frozenset(members) in answered)[:1]


def _sets(parts: list[int], study: Study) -> Iterator[tuple[int, ...]]:
    return islice(combinations(parts, min(study.options.set_size, len(parts))), _SETS_TRIED)
