"""Which of the parts made compete for the front."""

import torch
from torch import Tensor

from choicebo_engine.hypervolume import Front
from choicebo_engine.space import Category, Settings, Space
from choicebo_engine.study import Status, Study

# Only this many parts compete for the front. The rest are too far behind to matter.
CONTENDERS = 192


def standing_parts(study: Study, context: Settings) -> tuple[list[int], Tensor]:
    """The parts made that speak for a context, and their recipes as they would run in it.

    Those that the space no longer allows are left out, and so are those made with another category
    of context, as long as any others remain.
    """
    made = study.made()
    recipes = _recipes(study, _alike(study, made, context) or made, context)
    recipes = {
        i: recipe for i, recipe in recipes.items() if _allowed(study.space, recipe)
    } or recipes
    return list(recipes), torch.from_numpy(study.space.encode(list(recipes.values())))


def pending_recipes(study: Study, context: Settings) -> Tensor:
    """Of the parts still to come that will speak for a context."""
    recipes = _recipes(study, _alike(study, study.having(Status.PENDING), context), context)
    allowed = [recipe for recipe in recipes.values() if _allowed(study.space, recipe)]
    return torch.from_numpy(study.space.encode(allowed))


def contenders(front: Front, generator: torch.Generator) -> Tensor:
    """The rows of the parts that come nearest to leading in some direction, in their order."""
    objectives, parts, samples = front.values.shape
    if parts <= CONTENDERS:
        return torch.arange(parts)
    low, high = front.values.aminmax(dim=1, keepdim=True)
    scaled = (front.values - low) / (high - low + 1e-6) + 0.1
    nearness = torch.zeros(parts)
    for _ in range(8):
        slopes = torch.randn(objectives, 1, samples, generator=generator).abs().reciprocal()
        reach = (scaled * slopes).amin(0) * (0.01 + front.within)
        nearness += (reach / reach.amax(0)).pow(100).sum(1)
    return nearness.topk(CONTENDERS).indices.sort().values


def _alike(study: Study, parts: list[int], context: Settings) -> list[int]:
    fixed = [
        p.name for p in study.space.parameters if isinstance(p, Category) and p.name in context
    ]
    return [i for i in parts if all(study.candidates[i].settings[n] == context[n] for n in fixed)]


def _recipes(study: Study, parts: list[int], context: Settings) -> dict[int, Settings]:
    return {i: {**study.candidates[i].settings, **context} for i in parts}


def _allowed(space: Space, recipe: Settings) -> bool:
    """Within the bounds and the constraints, but for rounding. The grid does not matter."""
    ranges = [
        (p.low, float(recipe[p.name]), p.high)
        for p in space.parameters
        if not isinstance(p, Category) and not p.context
    ] + [
        (c.lower, sum(w * float(recipe[name]) for name, w in c.coefficients.items()), c.upper)
        for c in space.constraints
    ]
    return all(max(low - value, value - high) <= 1e-9 * abs(value) for low, value, high in ranges)
