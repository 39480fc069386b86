"""A made-up moulding process whose parts are pictures, with flaws that anybody can see."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import choicebo

Field = NDArray[np.float32]

PARAMETERS = (
    choicebo.Float("melt_temp", 190, 270, step=1, unit="°C"),
    choicebo.Float("hold_pressure", 200, 900, step=10, unit="bar"),
    choicebo.Float("mould_temp", 20, 90, step=1, unit="°C"),
)
TRAITS = (
    choicebo.Trait("bend", too_little="arched", too_much="dished", rises_with=["mould_temp"]),
    choicebo.Trait("dents", falls_with=["hold_pressure"]),
    choicebo.Trait("streaks", rises_with=["melt_temp"]),
)
# It gives a bent cover with dents and streaks.
TODAY = {"melt_temp": 238, "hold_pressure": 460, "mould_temp": 84}
WIDTH, HEIGHT = 720, 540
BACKGROUND = (236, 238, 238)
PLASTIC = (36, 104, 190)
BOSSES = ((-0.42, -0.15), (0.42, -0.15), (-0.42, 0.17), (0.42, 0.17))


@dataclass(frozen=True)
class Flaws:
    """Each from 0, none, to 1. Warp has a sign too."""

    warp: float
    flash: float
    short_fill: float
    sink_marks: float
    streaks: float


def flaws_of(settings: Mapping[str, float | str]) -> Flaws:
    """The cure for each flaw causes another if it goes too far. A small region has none."""
    melt, hold, mould = (
        (float(settings[each.name]) - each.low) / (each.high - each.low) for each in PARAMETERS
    )
    shrinkage = 2.4 * (mould - 0.7) + 0.5 * (melt - 0.33)
    return Flaws(
        warp=float(np.clip(shrinkage - np.clip(shrinkage, -0.15, 0.15), -1, 1)),
        flash=float(np.clip(2.8 * (hold - 0.72) + 0.4 * (melt - 0.33), 0, 1)),
        short_fill=float(np.clip(3.5 * (0.26 - melt), 0, 1)),
        sink_marks=float(np.clip(2 * (0.6 - hold), 0, 1)),
        streaks=float(np.clip(2 * (melt - 0.4), 0, 1)),
    )


def draw(flaws: Flaws, seed: int) -> bytes:
    """A JPEG of a cover on a bench, seen from above. The seed shapes its flaws."""
    rng = np.random.default_rng(seed)
    x, y = np.meshgrid(
        np.linspace(-1, 1, WIDTH, dtype=np.float32),
        np.linspace(-0.75, 0.75, HEIGHT, dtype=np.float32),
    )
    y = y + 0.3 * flaws.warp * (x**2 - 0.25)

    # Signed distances to the outline, negative inside.
    cavity = np.hypot(np.maximum(abs(x) - 0.58, 0), np.maximum(abs(y) - 0.28, 0)) - 0.16
    flow_front = 0.75 * x - 0.66 * y - 0.8 + 0.42 * flaws.short_fill + 0.06 * _noise(rng, 9, 7)
    edge = np.maximum(cavity, flow_front) if flaws.short_fill else cavity
    fringe = np.maximum(
        cavity - 0.17 * flaws.flash * _noise(rng, 22, 16) ** 2, edge - cavity - 0.002
    )

    height = 0.035 * np.sqrt(np.clip(-edge / 0.06, 0, 1)) + 0.006 * _inside(cavity + 0.1, 0.012)
    dents = sum(np.exp(-((x - across) ** 2 + (y - down) ** 2) / 0.008) for across, down in BOSSES)
    slope_down, slope_across = np.gradient(height - 0.075 * flaws.sink_marks * dents, 2 / WIDTH)
    light = np.tanh(0.6 * slope_across + 0.9 * slope_down) - 0.15 * (x + y)

    angles = np.linspace(-np.pi / 2, np.pi / 2, 110)
    rays = np.interp(np.arctan2(y, x + 0.9), angles, rng.random(len(angles)) ** 3)
    streaks = np.clip(1.9 * flaws.streaks * rays * _noise(rng, 7, 12), 0, 0.85)

    image = np.broadcast_to(np.array(BACKGROUND, np.float32), (HEIGHT, WIDTH, 3))
    body = _inside(edge, 0.004)
    layers = (
        ((60, 70, 80), 0.35 * _inside(np.roll(edge, (12, 6), (0, 1)) - 0.02, 0.07)),
        (PLASTIC, 0.5 * _inside(fringe, 0.004)),
        (PLASTIC, body),
        ((255, 255, 255), body * np.clip(0.55 * light, 0, 1)),
        ((4, 18, 48), body * np.clip(-0.75 * light, 0, 1)),
        ((232, 238, 244), body * streaks),
    )
    for colour, cover in layers:
        image = image + cover[..., None] * (np.array(colour, np.float32) - image)
    file = io.BytesIO()
    Image.fromarray(image.astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue()


def _inside(distance: Field, softness: float) -> Field:
    cover: Field = np.clip(0.5 - distance / softness, 0, 1)
    return cover


def _noise(rng: np.random.Generator, columns: int, rows: int) -> Field:
    """Smooth, and about 0 to 1."""
    coarse = Image.fromarray(rng.random((rows, columns), dtype=np.float32))
    return np.asarray(coarse.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
