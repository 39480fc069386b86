"""The parts that new settings must improve on: what BoTorch calls the baseline."""

import torch
from torch import Tensor

from choicebo_engine.goals.hypervolume import Front
from choicebo_engine.space import Settings
from choicebo_engine.study import Status, Study

# Pruning keeps this many parts. More make the front surer, and cost in proportion.
MAX_BASELINE = 192
# The newest parts that have no answers yet are drawn jointly, up to this many.
MAX_UNSEEN = 128


def baseline(study: Study, context: Settings) -> tuple[list[int], Tensor]:
    """The parts made that count for a context, and their recipes as they would run in it.

    Those that the space no longer allows are left out, and so are those made with another category
    of context, as long as any others remain. A part need not be in the catalogue to count.
    """
    made = _without_repeats(study, study.made())
    recipes = _recipes(study, _alike(study, made, context) or made, context)
    allows = study.space.without_catalogue.allows
    recipes = {i: recipe for i, recipe in recipes.items() if allows(recipe)} or recipes
    return list(recipes), torch.from_numpy(study.space.encode(list(recipes.values())))


def explored(study: Study, context: Settings) -> Tensor:
    """The low and the high corner of the box that holds every recipe made, as run in `context`."""
    # A held recipe may lie just outside it, and would then move it with every Ask.
    made = [i for i in study.made() if not study.candidates[i].held] or study.made()
    points = study.space.encode(list(_recipes(study, made, context).values()))
    units, absent = (
        torch.from_numpy(points).clamp(0, 1),
        torch.from_numpy(study.space.absent(points)),
    )
    return torch.stack([units.masked_fill(absent, 1).amin(0), units.masked_fill(absent, 0).amax(0)])


def pending_recipes(study: Study, context: Settings) -> Tensor:
    """Of the parts still to come that will count for a context. A skipped one may never come."""
    skipped = {part for members in study.skipped_comparisons for part in members}
    coming = sorted(set(study.having(Status.PENDING)) - skipped.intersection(study.unshown()))
    recipes = _recipes(study, _alike(study, coming, context), context)
    allowed = [
        recipe for recipe in recipes.values() if study.space.without_catalogue.allows(recipe)
    ]
    return torch.from_numpy(study.space.encode(allowed))


def prune(front: Front, generator: torch.Generator) -> Tensor:
    """The rows of parts that come nearest to leading, in a random direction for each sample."""
    objectives, parts, samples = front.values.shape
    if parts <= MAX_BASELINE:
        return torch.arange(parts)
    low, high = front.values.aminmax(dim=1, keepdim=True)
    slopes = torch.randn(objectives, 1, samples, generator=generator).abs().reciprocal()
    reach = ((front.values - low) / (high - low + 1e-6) * slopes).amin(0)
    places = reach.where(front.within, -1 / (1 + reach)).argsort(0, descending=True).argsort(0)
    nearness = (1 / (1 + places)).sum(1)
    return nearness.topk(MAX_BASELINE).indices.sort().values


def _without_repeats(study: Study, parts: list[int]) -> list[int]:
    """One part for each recipe: the first whose readings keep the limits, if any does."""
    first: dict[frozenset[object], int] = {}
    for i in sorted(parts, key=study.is_scrap):
        first.setdefault(frozenset(study.candidates[i].settings.items()), i)
    return sorted(first.values())


def _alike(study: Study, parts: list[int], context: Settings) -> list[int]:
    fixed = [p.name for p in study.space.parameters if not p.ordered and p.name in context]
    return [i for i in parts if all(study.candidates[i].settings[n] == context[n] for n in fixed)]


def _recipes(study: Study, parts: list[int], context: Settings) -> dict[int, Settings]:
    return {i: {**study.candidates[i].settings, **context} for i in parts}
