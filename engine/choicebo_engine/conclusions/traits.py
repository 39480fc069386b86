"""Where each trait stands in a recipe and in today's, and which settings make the difference."""

from choicebo_engine.belief.belief import Belief
from choicebo_engine.conclusions.figures import levels
from choicebo_engine.results import TraitChange
from choicebo_engine.space import Settings

# A setting is named as a cause if it makes this share of a trait's change.
CAUSE_SHARE = 0.3


def trait_changes(
    belief: Belief, recipe: Settings, today: Settings | None
) -> tuple[TraitChange, ...]:
    """A setting's part is the mean of changing it first and of changing it last.

    One that only one recipe has changes with the category that it depends on.
    """
    own = levels(belief.of_recipes(recipe))
    if today is None or not own:
        return tuple(TraitChange(name, level) for name, level in own.items())
    names = [name for name in recipe if name in today and recipe[name] != today[name]]
    firsts, lasts = (
        [{**b, **a, n: b[n]} for n in names] for a, b in [(today, recipe), (recipe, today)]
    )
    means = belief.of_recipes(today, recipe, *firsts, *lasts).traits.mean(-1)
    before, after, first, last = means.split([1, 1, len(names), len(names)], 1)
    shares = ((first - before + after - last) / 2 / (after - before)).tolist()
    usual = levels(belief.of_recipes(today))
    return tuple(
        TraitChange(
            trait,
            own[trait],
            usual[trait],
            tuple(
                n
                for share, n in sorted(zip(each, names, strict=True))[::-1]
                if share >= CAUSE_SHARE
            ),
        )
        for trait, each in zip(own, shares, strict=True)
    )
