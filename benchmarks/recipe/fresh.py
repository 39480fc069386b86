"""Four more real-shaped processes on which nothing is tuned. Three have narrow ridges."""

import numpy as np

from benchmarks.pareto import Array
from benchmarks.recipe.faults import above, below, free_of, hedonic, off
from benchmarks.recipe.process import Process, Recipes
from choicebo_engine import Float, Space


def _extraction(x: Recipes) -> Array:
    """The share of the coffee that dissolves, in percent."""
    rate = (x["yield"] / x["dose"]) ** 0.6 * (300 / x["grind"]) ** 0.7
    return np.asarray(28 * (1 - np.exp(-0.8 * rate * np.exp((x["water"] - 93) / 40))))


def _espresso(x: Recipes) -> Array:
    extraction = _extraction(x)
    channels = above(x["pressure"] * 300 / x["grind"], 10, 3)
    flavour = off(extraction, 21, 2.2) + above(x["water"], 94, 3) + channels
    body = off(extraction * x["dose"] / x["yield"], 12, 3) + off(x["pressure"], 9.5, 3)
    return free_of(flavour, body)


def _soldering(x: Recipes) -> Array:
    heat = (x["peak"] - 240) / 14 + np.log(x["liquid"] / 60)
    spent_flux = np.log(x["soak"] / 80) + heat / 3
    wetting = off(heat, 0.5, 1.1) + above(spent_flux, 0.3, 0.4) + off(x["paste"], 140, 55)
    voids = off(np.log(x["soak"]), np.log(105), 0.7) + above(x["paste"], 115, 45)
    damage = above(heat, -0.2, 1.2) + above(x["ramp"], 1.4, 0.8) + below(x["ramp"], 0.9, 0.5)
    return free_of(wetting, voids, damage)


def _anodising(x: Recipes) -> Array:
    film = np.log(0.3 * x["current"] * x["minutes"] / 18)
    attack = (x["bath"] - 20) / 6 + np.log(x["acid"] / 180) + np.log(x["minutes"] / 40) / 2
    depth = film + attack / 3 + np.log(x["dye"] / 4) / 3
    colour = off(depth, 0.5, 0.5) + above(x["dye"], 7, 5)
    lustre = off(film, -0.2, 0.8) + above(attack, -0.3, 0.8) + above(x["current"], 1.9, 0.4)
    return free_of(colour, lustre)


def _rise(x: Recipes) -> Array:
    """The logarithm of the gas that the yeast has made, over what the dough holds well."""
    return np.asarray(
        np.log(x["yeast"] * x["proof"] / 90) + (x["warmth"] - 28) / 12 - (x["salt"] - 2) / 3
    )


def _bread(x: Recipes) -> Array:
    crumb = off(_rise(x), 0.2, 0.55) + off(x["water"], 76, 10)
    shape = off(_rise(x), -0.2, 0.8) + above(x["water"], 64, 9) + off(x["oven"], 238, 35)
    taste = off(x["salt"], 2.1, 0.7) + above(x["yeast"], 0.7, 1.2) + above(x["warmth"], 26, 9)
    return free_of(crumb, shape, taste)


FRESH = (
    Process(
        "FreshA",
        Space(
            [
                Float("grind", 180, 500),
                Float("dose", 14, 22),
                Float("yield", 22, 60),
                Float("water", 86, 98),
                Float("pressure", 5, 11),
            ]
        ),
        _espresso,
        hedonic(1, 0.6),
        fails=lambda x: x["grind"] / x["dose"] < 10.5,  # the puck chokes the machine
        today={"grind": 330, "dose": 18, "yield": 38, "water": 92, "pressure": 8.5},
        held_out=True,
    ),
    Process(
        "FreshB",
        Space(
            [
                Float("peak", 222, 262),
                Float("liquid", 25, 120),
                Float("soak", 30, 150),
                Float("ramp", 0.5, 3),
                Float("paste", 80, 180),
                Float("squeegee", 20, 80),
            ]
        ),
        _soldering,
        hedonic(1, 0.6, 0.8),
        today={"peak": 245, "liquid": 70, "soak": 70, "ramp": 1.8, "paste": 130, "squeegee": 45},
        held_out=True,
    ),
    Process(
        "FreshC",
        Space(
            [
                Float("current", 0.6, 2.6),
                Float("minutes", 15, 75),
                Float("bath", 14, 28),
                Float("acid", 130, 240),
                Float("dye", 0.5, 15, log=True),
            ]
        ),
        _anodising,
        hedonic(1, 0.8),
        today={"current": 1.4, "minutes": 45, "bath": 21, "acid": 180, "dye": 4},
        held_out=True,
    ),
    Process(
        "FreshD",
        Space(
            [
                Float("yeast", 0.2, 3, log=True),
                Float("proof", 30, 180),
                Float("warmth", 20, 36),
                Float("water", 55, 85),
                Float("salt", 0.8, 3),
                Float("oven", 190, 260),
                Float("rest", 5, 30),
            ]
        ),
        _bread,
        hedonic(1, 0.6, 0.9),
        fails=lambda x: _rise(x) > 1.0,  # the loaf collapses
        today={
            "yeast": 1.3,
            "proof": 60,
            "warmth": 29,
            "water": 65,
            "salt": 1.8,
            "oven": 220,
            "rest": 15,
        },
        held_out=True,
    ),
)
