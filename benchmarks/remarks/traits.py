"""What a judge would name on each process. One level is the size of fault that halves a criterion.

On every process, some of the faults that the liking counts have no name.
"""

import numpy as np

from benchmarks.recipe import fresh, held_out, processes
from benchmarks.recipe.process import Recipes
from benchmarks.remarks.judge import Named, fault, quality


def _attack(x: Recipes) -> np.ndarray:
    return (x["bath"] - 20) / 6 + np.log(x["acid"] / 180) + np.log(x["minutes"] / 40) / 2


def _depth(x: Recipes) -> np.ndarray:
    return (
        np.log(0.3 * x["current"] * x["minutes"] / 18) + _attack(x) / 3 + np.log(x["dye"] / 4) / 3
    )


def _heat(x: Recipes) -> np.ndarray:
    return (x["peak"] - 240) / 14 + np.log(x["liquid"] / 60)


def _bake(x: Recipes) -> np.ndarray:
    return np.log(x["minutes"] / 13) + (x["oven"] - 180) / 45 + (x["sugar"] - 20) / 40


def _droplets(x: Recipes) -> np.ndarray:
    return np.log(x["flow"] / 220) / 2 - np.log(x["air"] / 2.4) - (x["thinner"] - 15) / 30


TRAITS: dict[str, list[Named]] = {
    "Laser": [
        quality("kerf", lambda x: (processes._line_energy(x) - 0.05) / 0.3),
        fault("dross", lambda x: (9 + x["speed"] / 16 - x["gas"]) / 3),
        quality("taper", lambda x: (x["focus"] + 1.9) / 1.1),
    ],
    "Biscuit": [
        quality("sweetness", lambda x: (x["sugar"] - 23) / 7),
        quality("shortness", lambda x: np.log(x["butter"] / x["flour"] / 0.64) / 0.5),
        quality("colour", lambda x: (_bake(x) - 0.1) / 0.4),
        fault("doughy", lambda x: (7 + 0.9 * x["egg"] - x["minutes"]) / 4),
    ],
    "Moulding": [
        fault("flash", lambda x: (x["hold"] - 640 + 110 * processes._fluidity(x)) / 90),
        fault("sink", lambda x: (560 + 2 * (x["melt"] - 230) - x["hold"]) / 140),
        fault("burns", lambda x: (x["injection"] - 85 + 0.7 * (x["melt"] - 230)) / 22),
        fault("flow marks", lambda x: (0.35 - processes._fluidity(x)) / 0.7),
    ],
    "Printing": [
        fault("strings", lambda x: (2.5 + (x["nozzle"] - 190) / 14 - x["retraction"]) / 1.6),
        fault("gaps", lambda x: (x["retraction"] - 5) / 1.2),
        fault("droop", lambda x: (110 - x["fan"]) / 65),
    ],
    "Plating": [
        quality("shine", lambda x: np.log(x["brightener"] / 0.2 / x["current"] ** 0.7) / 0.8),
        fault("burning", lambda x: processes._load(x) / 0.2),
    ],
    "HeldOutA": [
        quality("arc", lambda x: (held_out._arc(x) - 0.3) / 2.4),
        quality("bead", lambda x: np.log(x["wire"] / x["travel"] / 0.2) / 0.45),
        fault("undercut", lambda x: (x["travel"] - 52) / 14),
    ],
    "HeldOutB": [
        fault("peel", lambda x: (_droplets(x) + 0.25) / 0.4),
        quality("cover", lambda x: (held_out._film(x) - 0.15) / 0.7),
        fault("runs", lambda x: (held_out._film(x) + (x["thinner"] - 15) / 35 - 0.25) / 0.3),
        fault("dry spray", lambda x: (x["distance"] * x["air"] - 58) / 28),
    ],
    "FreshA": [
        quality("bitterness", lambda x: (fresh._extraction(x) - 21) / 2.2),
        quality("body", lambda x: (fresh._extraction(x) * x["dose"] / x["yield"] - 12) / 3),
        fault("channels", lambda x: (x["pressure"] * 300 / x["grind"] - 10) / 3),
    ],
    "FreshB": [
        quality("wetting", lambda x: (_heat(x) - 0.5) / 1.1),
        fault("grainy", lambda x: (np.log(x["soak"] / 80) + _heat(x) / 3 - 0.3) / 0.4),
        quality("fillet", lambda x: (x["paste"] - 140) / 55),
        fault("cracks", lambda x: (x["ramp"] - 1.4) / 0.8),
    ],
    "FreshC": [
        quality("colour", lambda x: (_depth(x) - 0.5) / 0.5),
        fault("chalky", lambda x: (_attack(x) + 0.3) / 0.8),
        fault("burning", lambda x: (x["current"] - 1.9) / 0.4),
    ],
    "FreshD": [
        quality("crumb", lambda x: (fresh._rise(x) - 0.2) / 0.55),
        quality("moistness", lambda x: (x["water"] - 76) / 10),
        quality("salt", lambda x: (x["salt"] - 2.1) / 0.7),
        quality("crust", lambda x: (x["oven"] - 238) / 35),
    ],
}
