"""The processes on which a single recipe is sought.

They follow the usual account of each trade's faults. They are not fitted to data.
"""

import numpy as np

from benchmarks.pareto import Array
from benchmarks.recipe.faults import above, below, free_of, hedonic, lookup, off
from benchmarks.recipe.fresh import FRESH
from benchmarks.recipe.held_out import HELD_OUT
from benchmarks.recipe.process import Process, Recipes
from choicebo_engine import Category, Float, Linear, Objective, Space


def _line_energy(x: Recipes) -> Array:
    """The logarithm of the joules on each millimetre, over what the sheet needs at this focus."""
    return np.asarray(np.log(x["power"] / x["speed"] / (34 * (1 + off(x["focus"], -1.6, 4)))))


def _laser(x: Recipes) -> Array:
    energy = _line_energy(x)
    dross = off(energy, 0.05, 0.3) + below(x["gas"], 9 + x["speed"] / 16, 3)
    striations = off(x["focus"], -1.9, 1.1) + off(x["speed"], 82, 55) + above(x["gas"], 17, 3)
    tint = above(energy, 0.15, 0.35) + below(x["gas"], 11, 5)
    return free_of(dross, striations, tint)


LASER = Process(
    "Laser",
    Space(
        [
            Float("power", 1000, 4000),
            Float("speed", 25, 120),
            Float("gas", 6, 20),
            Float("focus", -3, 1),
            Float("pierce_time", 0.1, 1.0),
        ]
    ),
    _laser,
    hedonic(1, 0.7, 0.5),
    fails=lambda x: _line_energy(x) < -0.3,  # the beam does not cut through
    today={"power": 2400, "speed": 55, "gas": 11.5, "focus": -0.9, "pierce_time": 0.5},
)


def _biscuit(x: Recipes) -> Array:
    bake = np.log(x["minutes"] / 13) + (x["oven"] - 180) / 45
    taste = off(x["sugar"], 23, 7) + off(x["butter"], 31, 13)
    texture = (
        off(np.log(x["butter"] / x["flour"]), np.log(0.64), 0.5)
        + off(x["egg"], 5, 5)
        + below(x["minutes"], 7 + 0.9 * x["egg"], 4)
    )
    colour = off(bake + (x["sugar"] - 20) / 40, 0.1, 0.4) + above(x["oven"], 195, 15)
    return free_of(taste, texture, colour)


def _ingredients(x: Recipes) -> Array:
    """The cost of a kilogram of dough."""
    return np.asarray((0.6 * x["flour"] + 7 * x["butter"] + x["sugar"] + 3 * x["egg"]) / 100)


BISCUIT = Process(
    "Biscuit",
    Space(
        [
            Float("flour", 35, 65),
            Float("butter", 10, 35),
            Float("sugar", 10, 32),
            Float("egg", 2, 14),
            Float("oven", 150, 210),
            Float("minutes", 8, 20),
        ],
        [Linear({"flour": 1, "butter": 1, "sugar": 1, "egg": 1}, equals=100)],
    ),
    _biscuit,
    hedonic(1, 0.8, 0.6),
    gauges=[(Objective("cost", "minimize"), _ingredients)],
    today={"flour": 47, "butter": 26, "sugar": 18, "egg": 9, "oven": 175, "minutes": 13},
)


def _fluidity(x: Recipes) -> Array:
    return np.asarray((x["melt"] - 230) / 30 + (x["mould"] - 50) / 70 + np.log(x["injection"] / 60))


def _moulding(x: Recipes) -> Array:
    fluidity = _fluidity(x)
    flash = above(x["hold"], 640 - 110 * fluidity, 90)
    sink = below(x["hold"], 560 + 2 * (x["melt"] - 230), 140)
    warp = below(x["cooling"], 11 + 0.16 * (x["mould"] - 30) + 0.06 * (x["melt"] - 230), 5)
    burns = above(x["injection"], 85 - 0.7 * (x["melt"] - 230), 22)
    flow_marks = below(fluidity, 0.35, 0.7) + off(x["mould"], 66, 45)
    return free_of(flash + sink, warp, burns + flow_marks)


MOULDING = Process(
    "Moulding",
    Space(
        [
            Float("melt", 200, 260),
            Float("mould", 20, 80),
            Float("injection", 20, 140),
            Float("hold", 250, 850),
            Float("cooling", 6, 26),
            Float("back_pressure", 30, 120),
            Float("screw_speed", 60, 200),
        ]
    ),
    _moulding,
    hedonic(1, 0.6, 0.9),
    fails=lambda x: _fluidity(x) < -1.1,  # a short shot
    gauges=[
        (  # seconds of the machine for each part
            Objective("cost", "minimize", at_most=30),
            lambda x: 6 + x["cooling"] + 120 / x["injection"],
        )
    ],
    today={
        "melt": 228,
        "mould": 42,
        "injection": 52,
        "hold": 470,
        "cooling": 18,
        "back_pressure": 70,
        "screw_speed": 120,
    },
)


def _printing(x: Recipes) -> Array:
    flow = 0.45 * x["layer"] * x["speed"]  # mm³/s
    melts = 5 + 0.22 * (x["nozzle"] - 190)
    surface = (
        off(x["layer"], 0.08, 0.2)
        + above(flow, melts, 3)
        + above(x["speed"], 65, 60)
        + lookup(x["seam"], aligned=0.25, random=0.7, rear=0.0)
    )
    strings = below(x["retraction"], 2.5 + (x["nozzle"] - 190) / 14, 1.6)
    gaps = above(x["retraction"], 5, 1.2) + below(x["nozzle"], 203, 10)
    overhangs = off(x["fan"], 110, 65) + above(x["nozzle"], 208, 20) + below(x["speed"], 28, 20)
    return free_of(surface, strings + gaps, overhangs)


PRINTING = Process(
    "Printing",
    Space(
        [
            Float("nozzle", 185, 235),
            Float("speed", 15, 150, log=True),
            Float("layer", 0.1, 0.32),
            Float("retraction", 0.5, 7),
            Float("fan", 0, 100),
            Category("seam", ["aligned", "random", "rear"]),
        ]
    ),
    _printing,
    hedonic(1, 0.9, 0.7),
    gauges=[  # minutes of the printer for each part
        (Objective("cost", "minimize"), lambda x: 12 + 400 / (x["layer"] * x["speed"]))
    ],
    today={
        "nozzle": 212,
        "speed": 45,
        "layer": 0.2,
        "retraction": 3.2,
        "fan": 70,
        "seam": "aligned",
    },
)


def _load(x: Recipes) -> Array:
    """The logarithm of the current density, over the one at which a nickel deposit burns."""
    return np.asarray(np.log(x["current"] / 5.5) - (x["bath"] - 55) / 28 + (x["ph"] - 4.2) / 2.5)


def _plating(x: Recipes) -> Array:
    dose = np.log(x["brightener"] / 0.2 / x["current"] ** 0.7)
    haze = off(dose, 0, 0.8) + off(_load(x), -0.1, 1.1) + above(x["bath"], 61, 7)
    blemishes = above(_load(x), 0, 0.2) + off(x["ph"], 4.0, 0.8) + above(x["brightener"], 1, 0.8)
    return free_of(haze, blemishes)


PLATING = Process(
    "Plating",
    Space(
        [
            Float("current", 0.5, 10, log=True),
            Float("brightener", 0.05, 3, log=True),
            Float("bath", 40, 68),
            Float("ph", 3, 5.2),
        ]
    ),
    _plating,
    hedonic(1, 0.8),
    fails=lambda x: _load(x) > 0.3,  # the deposit is powder
    today={"current": 3, "brightener": 0.25, "bath": 54, "ph": 4.5},
)

REAL_SHAPED = (LASER, BISCUIT, MOULDING, PRINTING, PLATING)
PROCESSES = {process.name: process for process in (*REAL_SHAPED, *HELD_OUT, *FRESH)}
UNSEEN = [name for name, process in PROCESSES.items() if process.held_out]
