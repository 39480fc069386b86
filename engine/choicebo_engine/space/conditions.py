"""Which settings exist in a recipe, given its categories."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import ArrayLike

from choicebo_engine.space.axes import Mask
from choicebo_engine.space.errors import SpaceError, inside
from choicebo_engine.space.parameters import Category, Parameter, Settings, brief

Needs = Mapping[str, tuple[str, ...]]


class Conditions:
    """Every `only_if` of a space. A bad one raises `SpaceError`.

    `needs` gives each conditional setting the values that each category must have. It includes what
    those categories need in turn, so a leftover value of an absent category switches nothing on.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self._parameters = {p.name: p for p in parameters}
        self._categories = {p.name: p for p in parameters if isinstance(p, Category)}
        fields = {p.name: f"parameters[{position}]" for position, p in enumerate(parameters)}
        for parameter in parameters:
            with inside(fields[parameter.name]):
                self._check(parameter)
        try:
            order = [*TopologicalSorter({p.name: p.only_if for p in parameters}).static_order()]
        except CycleError as error:
            circle = error.args[1][::-1]
            message = f"the conditions run in a circle: {' needs '.join(circle)}"
            raise SpaceError(f"{fields[circle[0]]}.only_if", message) from None
        self.needs: dict[str, Needs] = {}
        for name in order:
            if only_if := self._parameters[name].only_if:
                with inside(fields[name]):
                    self.needs[name] = self._with_inherited(only_if)

    def exists(self, name: str, settings: Mapping[str, object]) -> bool:
        return all(settings.get(c) in values for c, values in self.needs.get(name, {}).items())

    def present(self, settings: Settings) -> dict[str, float | int | str]:
        return {name: value for name, value in settings.items() if self.exists(name, settings)}

    def meeting(self, name: str, settings: Settings) -> Settings:
        """The settings, with those categories changed that keep `name` from existing."""
        needs = self.needs.get(name, {}).items()
        return {
            **settings,
            **{c: values[0] for c, values in needs if settings.get(c) not in values},
        }

    def absent(self, positions: Mapping[str, ArrayLike]) -> dict[str, Mask]:
        """Where each conditional setting is absent, given each category's positions in its values.

        A category that is not given counts as met.
        """
        found = {}
        for name, needs in self.needs.items():
            found[name] = np.zeros((), bool)
            for c in needs.keys() & positions.keys():
                met = [self._categories[c].positions[value] for value in needs[c]]
                found[name] = found[name] | ~np.isin(positions[c], met)
        return found

    def cases(self, names: Collection[str], given: Settings) -> Iterator[Settings]:
        """`given`, with each choice among the values on offer that decides which `names` exist."""
        deciding = {category for name in names for category in self.needs.get(name, {})}
        for name, category in self._categories.items():
            if name in deciding and name not in given and self.exists(name, given):
                for value in category.offered:
                    yield from self.cases(names, {**given, name: value})
                return
        yield given

    def clean(
        self, given: Mapping[str, object], names: Sequence[str], kind: str, *, complete: bool
    ) -> dict[str, float | int | str]:
        """Checks values from outside for these settings, and gives each its parameter's type.

        A value for an absent setting is dropped unread, since sheets and machines keep a zero or
        the last value there. A category that is not among `names` counts as met.
        """
        check_known(given, names, kind)
        if self.needs:
            unmet = {
                name
                for name, needs in self.needs.items()
                if any(c in names and given.get(c) not in values for c, values in needs.items())
            }
            names = [name for name in names if name not in unmet]
        if complete and (missing := [name for name in names if name not in given]):
            when = stated({c: given[c] for c in self._parameters[missing[0]].only_if if c in given})
            why = f"it needs a value when {when}" if when else f"every {kind} needs a value"
            raise SpaceError(missing[0], f"is missing: {why}")
        return {name: self._parameters[name].clean(given[name]) for name in names if name in given}

    def _check(self, parameter: Parameter) -> None:
        for name, values in parameter.only_if.items():
            field = f"only_if.{name}"
            if name not in self._categories:
                known = brief([other for other in self._categories if other != parameter.name])
                raise SpaceError(field, f"is no setting with categories: there are {known}")
            if isinstance(values, str) or not values:
                raise SpaceError(field, "needs a list of at least one category")
            for value in values:
                try:
                    self._categories[name].clean(value)
                except SpaceError as error:
                    raise SpaceError(field, error.message) from None

    def _with_inherited(self, only_if: Mapping[str, Sequence[str]]) -> Needs:
        needs = {name: tuple(values) for name, values in only_if.items()}
        for parent in only_if:
            for name, values in self.needs.get(parent, {}).items():
                needs[name] = tuple(value for value in needs.get(name, values) if value in values)
                if not needs[name]:
                    message = f"can never hold, since {parent} exists only for another {name}"
                    raise SpaceError("only_if", message)
        return needs


def check_known(given: Mapping[str, object], names: Sequence[str], kind: str) -> None:
    if unknown := given.keys() - set(names):
        known = f"there are {brief(list(names))}" if names else "there are none"
        raise SpaceError(min(map(str, unknown)), f"is not a {kind}: {known}")


def stated(settings: Mapping[str, object]) -> str:
    """Such as "cure is uv and lamp is led"."""
    return " and ".join(f"{name} is {value}" for name, value in settings.items())
