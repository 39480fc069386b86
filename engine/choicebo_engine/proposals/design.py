"""The first candidates, which no model of this study guides."""

from typing import TYPE_CHECKING

import numpy as np

from choicebo_engine.proposals.failures import Failures
from choicebo_engine.proposals.moves import Walk
from choicebo_engine.space.axes import Array
from choicebo_engine.space.regions.design import fill
from choicebo_engine.space.regions.region import MIN_POOL
from choicebo_engine.study import Study
from choicebo_engine.summit import expected_best

if TYPE_CHECKING:
    from choicebo_engine.proposals.head_start import HeadStart

# For one recipe, the design fills this share of each range, around the expected best. A small
# design over the whole ranges is mostly scrap, which a judge cannot rank. The model widens it.
CENTRAL_SHARE = 0.5
# With a head start, or where few points are clear of the failed runs, the design fills this share
# of the region: the most promising, or the clearest. Less trusts them more, and fills less evenly.
BEST_SHARE = 0.1


def design(
    walk: Walk, count: int, rng: np.random.Generator, head_start: "HeadStart | None" = None
) -> Array:
    """New points that fill the gaps between those tried. Fewer only if the region runs out."""
    study = walk.study
    tried, failures = study.tried(), Failures.of(study)
    central = len(study.space.parameters) + 1 - len(tried) if study.seeks_one else 0
    points = tried[:0]
    while (missing := count - len(points)) > 0:
        region, taken = walk.region, np.concatenate([tried, points])
        is_central = len(points) < central and not head_start
        wanted = min(missing, central - len(points)) if is_central else missing
        wanted = 1 if study.space.limits_moves or walk.unset or head_start else wanted
        to_fill = region.sample(max(MIN_POOL, 4 * wanted), rng)
        if is_central:
            inner = region.snap(_around_the_expected_best(study, to_fill))
            to_fill = inner if len(region.untaken(inner, taken)) >= wanted else to_fill
        if head_start:
            first = not len(points) and all(part.added for part in study.candidates)
            if first:
                to_fill = np.concatenate([to_fill, region.snap(head_start.made)])
            share = 0 if first else BEST_SHARE
            to_fill = _most_promising(head_start, to_fill, share)
        pool = walk.reach.pool(_in_reach(walk, to_fill, rng), wanted, taken)
        if walk.retreat is not None:
            pool = best_rows(pool, -walk.detour(pool, walk.retreat), 1)
        # Were the failing side still to be filled, the design would press against its edge.
        pool, to_fill = clear_of(failures, pool, wanted), clear_of(failures, to_fill, 1)
        if head_start and walk.here is not None:
            pool = _most_promising(head_start, pool, BEST_SHARE)
        picked = walk.settle(fill(pool, wanted, taken, to_fill), taken, rng)
        if not len(picked):
            break
        points = np.concatenate([points, picked])
        walk = walk.to(region.decode(picked[-1:])[0])
    return points


def _around_the_expected_best(study: Study, points: Array) -> Array:
    ordered = np.array([study.space.parameters[at].ordered for at in study.space.columns])
    centre = points.mean(0)
    if study.reference is not None:
        centre = np.where(ordered, expected_best(study), centre)
    return np.asarray(centre + CENTRAL_SHARE * (points - points.mean(0)))


def _in_reach(walk: Walk, to_fill: Array, rng: np.random.Generator) -> Array:
    if walk.here is None:
        return to_fill
    near = walk.reach.sample(MIN_POOL, rng)
    if walk.retreat is None:
        return near
    return walk.reach.snap(near - near.mean(0) + walk.retreat)


def clear_of(failures: Failures, points: Array, least: int) -> Array:
    clearance = failures.clearance(points)
    return best_rows(points, clearance, max(least, int(BEST_SHARE * len(points))))


def _most_promising(head_start: "HeadStart", points: Array, share: float) -> Array:
    if not len(points):
        return points
    return best_rows(points, head_start.promise(points), max(1, int(share * len(points))))


def best_rows(pool: Array, merits: Array, count: int) -> Array:
    """The `count` best rows, and all that are as good as the last of those."""
    return pool if len(pool) <= count else pool[merits >= np.sort(merits)[-count]]
