"""A simulated injection-moulding machine that makes a thin ABS cover, and a simulated judge.

The formulas follow a troubleshooting chart in direction, not in measured size. Every setting does
harm at both ends of its range. Heat and pressure give a good surface but a poor shape, so the best
recipe is a compromise. As in a plant, no two parts are alike, and no two days.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

import choicebo

Array = NDArray[np.float64]

PARAMETERS = (
    choicebo.Float("melt", 200, 280, step=5, unit="°C"),
    choicebo.Float("mould", 20, 90, step=5, unit="°C"),
    choicebo.Float("speed", 10, 200, step=10, unit="mm/s"),
    choicebo.Float("hold", 200, 900, step=50, unit="bar"),
    choicebo.Float("cooling", 6, 40, step=2, unit="s"),
)
# What the judge remarks on, and what a moulder expects. The other faults go unnamed.
TRAITS = (
    choicebo.Trait("flow marks", falls_with=["melt", "speed"]),
    choicebo.Trait("sink marks", falls_with=["hold"]),
    choicebo.Trait("burns", rises_with=["melt"]),
    choicebo.Trait("flash", rises_with=["hold"]),
)
# Too cold and packed too little: its parts show flow marks and sink marks.
TODAYS_RECIPE = {"melt": 230, "mould": 45, "speed": 60, "hold": 400, "cooling": 18}
# The judge misreads a part's quality by about this many points, so close calls go either way.
JUDGE_NOISE = 2.0
# Parts of one recipe and one day differ by about this many points, and whole days by this many.
SCATTER = 2.5
DAY_SHIFT = 4.0
# The judge accepts a part that looks at least this good.
ACCEPTABLE = 65
# A fault of this size is slight, and one twice as large is bad.
SLIGHT = 0.16
# A remark is off by about this many levels, and the judge leaves out this share of them.
REMARK_NOISE = 0.35
UNSAID = 0.2


def scores(recipes: Sequence[Mapping[str, float | int | str]]) -> Array:
    """The surface and the shape of each recipe's part, (n, 2). A flawless part has 100."""
    return mould_parts(*_columns(recipes))


def faults_of(
    melt: Array, mould: Array, speed: Array, hold: Array, cooling: Array
) -> dict[str, Array]:
    """The size of each fault, for settings that broadcast against each other."""
    fluidity = (melt - 240) / 30 + (mould - 55) / 45 + 0.7 * np.log(speed / 70)
    peak_temperature = melt + 0.18 * speed  # shear heats the melt at the gate
    ejection_temperature = mould + (melt - mould) * np.exp(-cooling / 9)
    return {
        "flow marks": 0.30 * _beyond(0.1 - fluidity),
        "burns": 0.50 * _beyond((peak_temperature - 275) / 15),
        "sink marks": 0.35 * _beyond((520 - hold) / 150),
        "dull patches": 0.20 * _beyond(np.abs(mould - 72) / 18 - 0.6),
        "jetting": 0.30 * _beyond((speed - 150) / 30),
        "scuffs": 0.25 * _beyond((cooling - 28) / 6),  # the part shrinks onto the core
        "warp": 0.35 * _beyond((ejection_temperature - 78) / 16),
        "flash": 0.35 * _beyond((hold - 620) / 150 + 0.6 * fluidity),
        "short fill": 0.45 * _beyond(-1.2 - 1.3 * fluidity),
        "shrinkage": 0.30 * _beyond((330 - hold) / 90),
    }


def mould_parts(*settings: Array) -> Array:
    """Like `scores`, for the arguments of `faults_of`."""
    sizes = faults_of(*settings)
    shape = sum(sizes.pop(name) for name in ("warp", "flash", "short fill", "shrinkage"))
    surface = sum(sizes.values())
    faults = np.stack(np.broadcast_arrays(surface, shape), axis=-1)
    # A gross fault of one kind spoils the other: a soft part takes ejector marks, deep sinks bend.
    points: Array = 100 * np.exp(-faults - 0.5 * faults[..., ::-1] ** 2)
    return points


def quality(points: Array) -> Array:
    """One overall score from surface and shape. A part that is poor in either is poor."""
    overall: Array = np.sqrt(points.prod(axis=-1))
    return overall


class Shop:
    """The machine and its judge."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._qualities: dict[str, float] = {}

    def run_a_day(self, parts: Sequence[choicebo.Candidate]) -> None:
        shift = self._rng.normal(0, DAY_SHIFT)
        made = self._rng.normal(quality(scores([p.settings for p in parts])) + shift, SCATTER)
        self._qualities.update(zip((part.id for part in parts), made.tolist(), strict=True))

    def look_at(self, part_id: str) -> float:
        """The part's quality, as the judge sees it this time."""
        return self._rng.normal(self._qualities[part_id], JUDGE_NOISE)

    def remark_on(self, part: choicebo.Candidate) -> dict[str, int]:
        sizes = faults_of(*_columns([part.settings]))
        named = [trait.name for trait in TRAITS if self._rng.random() >= UNSAID]
        seen = {name: self._rng.normal(sizes[name][0] / SLIGHT, REMARK_NOISE) for name in named}
        return {name: int(np.clip(round(level), 0, 2)) for name, level in seen.items()}

    def rank(self, part_ids: Sequence[str]) -> list[str]:
        return sorted(part_ids, key=self.look_at, reverse=True)


def _columns(recipes: Sequence[Mapping[str, float | int | str]]) -> Array:
    return np.array([[recipe[p.name] for recipe in recipes] for p in PARAMETERS], dtype=float)


def _beyond(excess: ArrayLike) -> Array:
    """Near zero below a threshold and rising steadily above it, as a defect does."""
    severity: Array = np.logaddexp(0, 2.5 * np.asarray(excess)) / 2.5
    return severity
