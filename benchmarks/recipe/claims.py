"""How far what a conclusion says of its window and of the reference is true."""

import numpy as np

from benchmarks.cells import Result
from benchmarks.front.problems import sobol
from benchmarks.pareto import Array, Mask
from benchmarks.recipe.process import ROUNDING, Process, Recipes, columns
from benchmarks.recipe.simulation import Ranker
from choicebo_engine import Conclusion

LEVEL = 0.9  # the share of a window's points that must meet its claims
NOTICEABLE = 0.25  # the share of pairs that a just noticeably worse recipe wins
POINTS = 2048
SCALES = np.geomspace(1, 256, 97)  # in steps of 6%
HALF_A_PERCENT = 0.005  # a share is shown as a whole percentage


def checked(process: Process, judge: Ranker, end: Conclusion) -> Result:
    """`met` is there if there is a window, `width` if it holds, and `covered` with a reference."""
    figures = {}
    if end.window:
        box = Box(process, judge, end)
        figures["met"] = box.share_met()
        if figures["met"] >= LEVEL:
            figures["width"] = box.width()
    if (stated := end.beats_reference) and process.today:
        [truth] = judge.share_won(process, columns([end.settings]), columns([process.today]))
        figures["covered"] = float(
            stated.low - HALF_A_PERCENT <= truth <= stated.high + HALF_A_PERCENT
        )
        figures["stated"], figures["truth"] = stated.mean, float(truth)
        figures["interval"] = stated.high - stated.low
    return figures


class Box:
    """A window that can be scaled about its recipe. A setting on a log scale is held as its log."""

    def __init__(self, process: Process, judge: Ranker, end: Conclusion) -> None:
        self._process, self._judge, self._end = process, judge, end
        numbers = [p for p in process.space.parameters if p.name in end.window]
        self._names = [p.name for p in numbers]
        self._log = np.array([p.log for p in numbers])
        rows = np.array(
            [[end.settings[p.name], *end.window[p.name], p.low, p.high] for p in numbers], float
        ).T
        rows[:, self._log] = np.log(rows[:, self._log])
        self._centre, self._corners, self._bounds = rows[0], rows[1:3], rows[3:]
        self._uniform = sobol(len(numbers), POINTS, seed=0)

    def share_met(self, scale: float = 1.0) -> float:
        return float(self._meets(self.points(scale)).mean())

    def width(self) -> float:
        """Over that of the largest true window of this shape: a geometric mean over settings."""
        widths = np.ptp(self._corners, axis=0)
        if not widths.any():
            return 0.0
        largest = 1.0
        for scale in SCALES:
            if self.share_met(scale) < LEVEL:
                break
            largest = scale
        shares = widths[widths > 0] / np.ptp(self._scaled(largest), axis=0)[widths > 0]
        return float(np.exp(np.log(shares).mean()))

    def points(self, scale: float = 1.0) -> Recipes:
        """Evenly spread over the part of the box that keeps the constraints."""
        low, high = self._scaled(scale)
        values = np.vstack([self._centre, low + self._uniform * (high - low), low, high])
        values[:, self._log] = np.exp(values[:, self._log])
        values, (low, high) = values[:-2], values[-2:]
        for constraint in self._process.space.constraints:
            if constraint.equals is not None:  # the widest ingredient makes up the total
                weights = np.array([constraint.coefficients.get(name, 0) for name in self._names])
                k = np.where(weights != 0, np.abs(weights) * (high - low), -1).argmax()
                values[:, k] += (constraint.equals - values @ weights) / weights[k]
        x = {
            **columns([self._end.settings] * len(values)),
            **dict(zip(self._names, values.T, strict=True)),
        }
        inside = ((values >= low - ROUNDING) & (values <= high + ROUNDING)).all(1)
        kept = inside & self._process.keeps_constraints(x)
        return {name: column[kept] for name, column in x.items()}

    def _scaled(self, scale: float) -> Array:
        return np.clip(self._centre + scale * (self._corners - self._centre), *self._bounds)

    def _meets(self, x: Recipes) -> Mask:
        """A run that fails gives no part, and so meets no claim."""
        process, own = self._process, columns([self._end.settings])
        tests = {
            "no_worse": lambda: process.liking(x) >= process.liking(columns([process.today])),
            "alike": lambda: self._judge.share_won(process, x, own) >= NOTICEABLE,
            "within_limits": lambda: process.within_limits(x),
            "runs": lambda: ~process.fails(x),
        }
        return np.all([tests[claim]() for claim in ("runs", *self._end.window_claims)], axis=0)
