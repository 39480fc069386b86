"""A simulated judge who remarks on each new part, with noise and a bias of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.recipe.process import Formula, Process, columns
from choicebo_engine import Mark, Study, Trait

# In levels: the standard deviation of the judge's bias on each trait, and of each look.
BIAS = 0.3
NOISE = 0.4
# The share of remarks that the judge leaves out.
LEFT_OUT = 0.1


@dataclass(frozen=True)
class Named:
    """A trait, with its true level at any recipes. Below zero, a fault is absent."""

    trait: Trait
    level: Formula


def quality(name: str, level: Formula) -> Named:
    return Named(Trait(name, "too little", "too much"), level)


def fault(name: str, level: Formula) -> Named:
    return Named(Trait(name), level)


def with_directions(process: Process, traits: Sequence[Named], seed: int) -> list[Named]:
    """Each trait gets its two steepest settings, or its only one."""
    space, rng = process.space, np.random.default_rng(seed)
    points = space.region().sample(512, rng)
    x, stated = columns(space.decode(points)), []
    for k, named in enumerate(traits):
        levels = named.level(x).clip(-3, 3)
        slopes = {
            p.name: np.corrcoef(x[p.name], levels)[0, 1] for p in space.parameters if p.ordered
        }
        steepest = sorted(slopes, key=lambda name: -abs(slopes[name]))[:2]
        stated += [(k, name, slopes[name] > 0) for name in steepest if abs(slopes[name]) > 0.15]
    found = list(traits)
    for k, name, rises in stated:
        side, trait = "rises_with" if rises else "falls_with", found[k].trait
        found[k] = replace(found[k], trait=replace(trait, **{side: (*getattr(trait, side), name)}))
    return found


class Remarker:
    def __init__(self, traits: Sequence[Named], seed: int) -> None:
        self._traits, self._rng = traits, np.random.default_rng([seed, 2])
        self._biases = self._rng.normal(0, BIAS, len(traits))

    def __call__(self, study: Study, parts: range) -> Study:
        """The study with this judge's remarks on these parts. A failed run gets none."""
        marks = []
        for part in sorted(set(parts).intersection(study.made())):
            x, remarks = columns([study.candidates[part].settings]), {}
            for named, bias in zip(self._traits, self._biases, strict=True):
                seen, levels = self._rng.normal(named.level(x)[0] + bias, NOISE), named.trait.levels
                if self._rng.random() > LEFT_OUT:
                    remarks[named.trait.name] = round(float(np.clip(seen, levels[0], levels[-1])))
            marks += [Mark(part, remarks=remarks)] if remarks else []
        traits = tuple(named.trait for named in self._traits)
        return replace(study, traits=traits, marks=(*study.marks, *marks))
