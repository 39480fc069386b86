"""What to expect of recipes that need not have been made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch

from choicebo_engine.belief.belief import Belief, Values
from choicebo_engine.conclusions import figures, flags
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.learning.utilities import learn
from choicebo_engine.notices import Notice
from choicebo_engine.results import Forecast, Interval, Prediction
from choicebo_engine.space import Settings

# A recipe's liking is taken against at most this many of the parts made, evenly spread in time.
_RIVALS = 32
_RECIPES_AT_ONCE = 64
# Points in a table of shares won. More follow the curve more closely, and cost in proportion.
_NODES = 16


def predictions(
    surrogates: Surrogates, sets: Sequence[Sequence[Settings]], *, seed: int
) -> tuple[Prediction, ...]:
    model = surrogates.judge or learn(surrogates.study, seed=seed)  # the prior, before any answer
    recipes = {_key(recipe): recipe for members in sets for recipe in members}
    known = dict(zip(recipes, forecasts(surrogates, [*recipes.values()], seed=seed), strict=True))
    return tuple(
        replace(prediction, forecasts=tuple(known[_key(recipe)] for recipe in members))
        for prediction, members in zip(model.predict(sets, seed=seed), sets, strict=True)
    )


def forecasts(surrogates: Surrogates, recipes: Sequence[Settings], *, seed: int) -> list[Forecast]:
    study, generator = surrogates.study, torch.Generator().manual_seed(seed)
    made = study.made()
    rivals = surrogates.points[made[:: -(-len(made) // _RIVALS) or 1]]
    belief = Belief.draw(surrogates, figures.FIGURE_SAMPLES, generator).including(rivals, generator)
    liking_of = _liking_against(belief.at(rivals))
    flagged, found = flags.of_recipes(study, recipes), []
    for start in range(0, len(recipes), _RECIPES_AT_ONCE):
        some = recipes[start : start + _RECIPES_AT_ONCE]
        values = belief.of_recipes(*some)
        against_today = _against_today(belief, some, generator)
        likings = liking_of(values)
        for k, recipe in enumerate(some):
            scrap, failing = figures.scrap(values, k), 1 - float(values.success[k])
            within = 1 - scrap.mean if scrap else 1.0
            found.append(
                Forecast(
                    failure_chance=failing,
                    allowed=study.space.allows(recipe),
                    beats_reference=against_today[k],
                    liking=likings[k],
                    readings=figures.readings(values, recipe, k),
                    within_limits=within,
                    scrap=scrap,
                    traits=figures.levels(values, k),
                    warnings=(*flagged[start + k], *_risks(surrogates, failing, within)),
                )
            )
    return found


def _against_today(
    belief: Belief, recipes: Sequence[Settings], generator: torch.Generator
) -> Sequence[Interval | None]:
    """Each recipe meets today's in its own context."""
    todays = (belief.study.reference_recipe(_context(belief.surrogates, r)) for r in recipes)
    rivals = [recipe for recipe in todays if recipe]
    if not rivals or belief.utilities is None:
        return [None] * len(recipes)
    points = belief.surrogates.encode(*rivals)
    belief = belief.including(points.unique(dim=0), generator)
    return figures.beats_reference(belief.of_recipes(*recipes), belief.at(points))


def _liking_against(rivals: Values) -> Callable[[Values], Sequence[Interval | None]]:
    """For one taste in one sample, the share won against the rivals is a smooth curve in a recipe's
    own liking. It is tabulated once, so that a recipe costs one look-up for all its rivals.
    """
    belief = rivals.belief
    if belief.utilities is None or not len(rivals.points):
        return lambda values: [None] * len(values.points)
    low = rivals.tastes.amin(1, keepdim=True) - 4 * belief.noticeable
    step = (rivals.tastes.amax(1, keepdim=True) + 4 * belief.noticeable - low) / (_NODES - 1)
    nodes = (belief.shares(low + node * step - rivals.tastes).mean(1) for node in range(_NODES))
    table = torch.stack([*nodes], 1)

    def liking(values: Values) -> Sequence[Interval | None]:
        at = ((values.tastes - low) / step).clamp(0, _NODES - 1)
        below = at.long().clamp(max=_NODES - 2)
        won = table.gather(1, below).lerp(table.gather(1, below + 1), at - below)
        return [*map(figures.interval, belief.over_panel(won))]

    return liking


def _risks(surrogates: Surrogates, failing: float, within: float) -> Iterator[Notice]:
    if surrogates.judge is None:
        yield Notice("NOTHING_JUDGED")
    if failing > 0.5:
        yield Notice("LIKELY_TO_FAIL", probability=failing)
    if within < 0.5:
        yield Notice("LIKELY_SCRAP", probability=1 - within)


def _context(surrogates: Surrogates, recipe: Settings) -> Settings:
    return {p.name: recipe[p.name] for p in surrogates.study.space.parameters if p.context}


def _key(recipe: Settings) -> frozenset[object]:
    return frozenset(recipe.items())
