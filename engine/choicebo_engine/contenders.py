"""Which of the parts made compete for the front."""

import torch
from torch import Tensor

from choicebo_engine.hypervolume import Front
from choicebo_engine.space import Category, Settings, Space
from choicebo_engine.study import Study

# Only this many parts compete for the front. The rest are too far behind to matter.
CONTENDERS = 192


def standing_parts(study: Study, context: Settings) -> tuple[list[int], Tensor]:
    """The parts made that speak for a context, and their recipes as they would run in it.

    Those that the space no longer allows are left out, and so are those made with another category
    of context, as long as any others remain.
    """
    parts = study.made()
    fixed = [
        p.name for p in study.space.parameters if isinstance(p, Category) and p.name in context
    ]
    alike = [i for i in parts if all(study.candidates[i].settings[n] == context[n] for n in fixed)]
    recipes = {i: {**study.candidates[i].settings, **context} for i in alike or parts}
    recipes = {
        i: recipe for i, recipe in recipes.items() if _allowed(study.space, recipe)
    } or recipes
    return list(recipes), torch.from_numpy(study.space.encode(list(recipes.values())))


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
