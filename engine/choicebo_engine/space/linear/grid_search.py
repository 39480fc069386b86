"""Exact searches of a constrained grid, for when sampling finds nothing new."""

from collections.abc import Iterator

import numpy as np

from choicebo_engine.space.axes import Array
from choicebo_engine.space.linear.polytope import Polytope
from choicebo_engine.space.linear.subsets import Subsets

# Work after which a search gives up. Only puzzles, such as subset sums, come near these.
MAX_SOLVER_NODES = 5_000
MAX_SOLVER_SECONDS = 5
MAX_PREFIXES = 2_000_000
# Partial settings that are extended at once. More are faster, and take more memory.
BATCH = 2048


def solve(polytope: Polytope, subsets: Subsets) -> Array | None:
    """One row of values within the solver's tolerance, no rows if it gave up, `None` if empty."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    axes, span = polytope.axes, polytope.high - polytope.low
    ranges = np.setdiff1d(np.arange(len(span)), list(axes.levels))
    scale = np.where(axes.even, axes.step, np.where(span > 0, span, 1))[ranges]
    # A range has one variable, counted in steps. Each level has a binary one, and one is chosen.
    owner = np.concatenate([ranges, *([axis] * len(x) for axis, x in axes.levels.items())])
    rises = np.concatenate([scale, *(x - polytope.low[axis] for axis, x in axes.levels.items())])
    to_values = rises * (owner == np.arange(len(span))[:, None])
    most = np.r_[np.rint(span[ranges] / scale), np.ones(len(owner) - len(ranges))]
    weights = polytope.weights @ to_values * (most > 0)
    lengths = np.abs(weights).max(axis=1)
    lengths[lengths == 0] = 1
    offset, noise = polytope.weights @ polytope.low, polytope.noise(polytope.low[None])[0]
    # Each counted value has a binary switch as well, which must be on for it to be above zero.
    counted = np.flatnonzero(subsets.counted)
    tops = np.where(polytope.high > 0, polytope.high, 1)[counted]
    no_switches = [(0, 0), (0, len(counted))]
    limits = [
        LinearConstraint(
            np.pad(weights / lengths[:, None], no_switches),
            (polytope.lower - offset - noise) / lengths,
            (polytope.upper - offset + noise) / lengths,
        ),
        *(LinearConstraint(np.pad([owner == axis], no_switches), 1, 1) for axis in axes.levels),
    ]
    if subsets:
        switches = np.c_[to_values[counted] / tops[:, None], -np.eye(len(counted))]
        members = np.pad(subsets.members[:, counted], [(0, 0), (len(owner), 0)])
        limits.append(LinearConstraint(switches, ub=-polytope.low[counted] / tops))
        limits.append(LinearConstraint(members, ub=subsets.counts))
    result = milp(
        np.zeros(len(owner) + len(counted)),
        integrality=np.r_[axes.stepped[owner], np.ones(len(counted))],
        bounds=Bounds(0, np.r_[most, np.ones(len(counted))]),
        constraints=limits,
        options={"node_limit": MAX_SOLVER_NODES, "time_limit": MAX_SOLVER_SECONDS},
    )
    if result.x is not None:
        return axes.round(polytope.low + to_values @ result.x[: len(owner)])[None]
    return None if result.status == 2 else np.empty((0, len(span)))


def grid_points(polytope: Polytope, subsets: Subsets) -> Iterator[Array]:
    """Batches of values that cover every feasible choice of the stepped values, depth first.

    Each stepped value runs only over what the later values can still make up for, so the work
    follows the feasible points and not the size of the grid. Other values are left at mid-range.
    """
    axes, weights, low, high = polytope.axes, polytope.weights, polytope.low, polytope.high
    stepped = np.flatnonzero(axes.stepped)
    order = stepped[np.argsort((axes.steps_to(high) - axes.steps_to(low))[stepped], kind="stable")]
    least, most = np.sort([weights * low, weights * high], axis=0)
    blur = polytope.noise(np.maximum(np.abs(low), np.abs(high))[None])[0]

    def extend(values: Array, depth: int) -> Iterator[Array]:
        axis, decided = order[depth], order[:depth]
        later = np.setdiff1d(np.arange(len(low)), order[: depth + 1])
        used = weights[:, axis] != 0
        totals = values[:, decided] @ weights[:, decided].T
        # A value that a full `AtMost` counts has to stay at zero.
        taken = np.where(np.isin(np.arange(len(low)), decided), values, low) > 0
        allowed = subsets.open(taken) | (low != 0)
        floor = polytope.lower - blur - totals - allowed[:, later] @ most[:, later].T
        ceiling = polytope.upper + blur - totals - allowed[:, later] @ least[:, later].T
        ends = np.sort(np.stack([floor, ceiling])[..., used] / weights[used, axis], axis=0)
        start = ends[0].max(axis=1, initial=low[axis])
        stop = ends[1].min(axis=1, initial=high[axis])
        stop = np.where(allowed[:, axis], stop, np.minimum(stop, 0))
        grid = axes.only(axis)
        first = np.ceil(grid.steps_to(start[:, None])[:, 0] - 1e-3)
        last = np.floor(grid.steps_to(stop[:, None])[:, 0] + 1e-3)
        counts = (last - first + 1).clip(0).astype(np.int64)
        edges = counts.cumsum()
        for offset in range(0, edges[-1], BATCH):
            child = np.arange(offset, min(offset + BATCH, edges[-1]))
            parent = np.searchsorted(edges, child, side="right")
            batch = values[parent]
            batch[:, [axis]] = grid.at((last[parent] + child + 1 - edges[parent])[:, None])
            yield batch

    stack: list[Iterator[Array]] = [iter([(low + high)[None] / 2])]
    work = 0
    while stack and work < MAX_PREFIXES:
        batch = next(stack[-1], None)
        if batch is None:
            stack.pop()
            continue
        work += len(batch)
        if len(stack) > len(order):
            yield axes.round(batch)
        else:
            stack.append(extend(batch, len(stack) - 1))
