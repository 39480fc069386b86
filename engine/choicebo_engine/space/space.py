"""The definition of a search space."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from choicebo_engine.space.axes import Array, Mask
from choicebo_engine.space.catalogue import Catalogue
from choicebo_engine.space.conditions import Conditions, check_known
from choicebo_engine.space.constraints import AtMost, Constraint, Formula, Linear, applies
from choicebo_engine.space.encoding import Encoding
from choicebo_engine.space.errors import EmptySpaceError, SpaceError, inside
from choicebo_engine.space.formulas.expression import Expression
from choicebo_engine.space.formulas.parser import parse
from choicebo_engine.space.parameters import Parameter, Settings, brief
from choicebo_engine.space.regions.catalogue import CatalogueRegion
from choicebo_engine.space.regions.region import Region

# The most combinations of categories that decide which limited settings exist. Each is searched
# on its own, so time grows in proportion.
MAX_CASES = 256


@dataclass(frozen=True)
class Space:
    """Parameters and the constraints between them. A bad definition raises `SpaceError`.

    `catalogue` lists the only recipes that may be proposed: as settings without their context, or
    as an array like `Catalogue.values`. `objectives` is set by a `Study`, to its objectives that
    are formulas. They hold as constraints do, and those without limits must still be defined.

    An absent number counts as zero in sums and formulas. A constraint that names only absent
    settings does not apply.
    """

    parameters: Sequence[Parameter]
    constraints: Sequence[Constraint] = ()
    _: KW_ONLY
    catalogue: Sequence[Settings] | Array | None = None
    objectives: tuple[Formula, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", tuple(self.parameters))
        object.__setattr__(self, "constraints", tuple(self.constraints))
        by_name: dict[str, Parameter] = {}
        for position, parameter in enumerate(self.parameters):
            with inside(f"parameters[{position}]"):
                if not isinstance(parameter.name, str) or not parameter.name.strip():
                    raise SpaceError("name", "every setting needs a name")
                if parameter.name in by_name:
                    raise SpaceError("name", f"two settings are named {brief(parameter.name)}")
                for rule in ("max_move", "per_batch", "only_if"):
                    if parameter.context and getattr(parameter, rule):
                        raise SpaceError(rule, "cannot be set on context, which is observed")
                parameter.check()
            by_name[parameter.name] = parameter
        if all(parameter.context for parameter in self.parameters):
            raise SpaceError("parameters", "needs at least one setting that is not context")
        for position, constraint in enumerate(self.constraints):
            with inside(f"constraints[{position}]"):
                constraint.check(by_name)
        limited = {name for limit in self._limits for name in limit.names}
        if any(islice(self.conditions.cases(limited, {}), MAX_CASES, None)):
            message = f"more than {MAX_CASES} combinations of categories decide which of the"
            raise SpaceError("parameters", f"{message} settings in limits and formulas exist")
        if self.catalogue is not None:
            object.__setattr__(self, "catalogue", Catalogue(self.parameters, self.catalogue))

    @property
    def conditions(self) -> Conditions:
        return self._encoding.conditions

    @property
    def recipes(self) -> Catalogue | None:
        """The catalogue, in the one form that it takes however it was given."""
        return self.catalogue if isinstance(self.catalogue, Catalogue) else None

    @cached_property
    def without_catalogue(self) -> "Space":
        """For parts that exist already. A catalogue often lists only recipes not yet run."""
        return self if self.catalogue is None else replace(self, catalogue=None)

    @cached_property
    def linear(self) -> tuple[Linear, ...]:
        return tuple(c for c in self.constraints if isinstance(c, Linear))

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        return (*(c for c in self.constraints if isinstance(c, Formula)), *self.objectives)

    @property
    def limits_moves(self) -> bool:
        return any(parameter.max_move for parameter in self.parameters)

    @property
    def columns(self) -> tuple[int, ...]:
        """The position in `parameters` of each encoded column. A category is one-hot."""
        return self._encoding.columns

    def require_feasible(self) -> None:
        """Raises `EmptySpaceError` if nothing can be proposed, or nothing with some category.

        This may take a solver.
        """
        try:
            region = self.region()
        except EmptySpaceError:
            if (count := self._count_at_fault()) is None:
                raise
            message = "is too few: no recipe with so few of them above zero keeps the other limits"
            raise EmptySpaceError(f"constraints[{count}].count", message) from None
        region.require_every_category()

    def exists(self, name: str, settings: Settings) -> bool:
        """Whether a setting's conditions hold."""
        return self.conditions.exists(name, settings)

    def present(self, settings: Settings) -> Settings:
        """Without the settings whose conditions do not hold."""
        return self.conditions.present(settings)

    def varied(self, recipe: Settings, name: str, value: float | str) -> Settings:
        """A recipe to encode that has this value, and so the categories that the setting needs."""
        return {**self.conditions.meeting(name, recipe), name: value}

    def absent(self, points: Array) -> Mask:
        """Which columns of points belong to absent settings."""
        return self._encoding.absent(self._encoding.rows(points))

    def left_out(self, recipe: Settings) -> dict[str, float]:
        """The numbers that stay at zero near a recipe: absent ones, and unused ingredients."""
        recipe = self.present(recipe)
        counted = {name for c in self.constraints if isinstance(c, AtMost) for name in c.names}
        names = (p.name for p in self.parameters if p.ordered)
        return {n: 0.0 for n in names if n not in recipe or (n in counted and not recipe[n])}

    def limits_on(self, recipe: Settings) -> list[Constraint]:
        """The constraints, and the limits of formula gauges, that apply to a recipe."""
        present = dict.fromkeys(self.present(recipe), True)
        return [limit for limit in self._limits if applies(limit, present)]

    def allows(self, settings: Settings) -> bool:
        """Whether clean settings keep the bounds, withdrawals, constraints and catalogue.

        They may be off a grid of steps, but not between levels.
        """
        return not self.breaches(settings)

    def breaches(self, settings: Settings) -> list[str]:
        """Each limit that clean settings break, as a clause: "a + b is 107 and must equal 100"."""
        settings = self.present(settings)
        tuned = [p for p in self.parameters if not p.context and self.exists(p.name, settings)]
        # A recipe that was made in another context may lack a setting that this one calls for.
        if missing := [p.name for p in tuned if p.name not in settings]:
            return [f"{name} has no value" for name in missing]
        clauses = [p.breach(settings[p.name]) for p in tuned if not p.contains(settings[p.name])]
        amounts = {**self.left_out(settings), **settings}
        clauses += [c.breach(amounts) for c in self.limits_on(settings) if not c.holds(amounts)]
        if self.recipes is not None and settings not in self.recipes:
            clauses.append("it is not in the catalogue")
        return list(dict.fromkeys(clauses))

    def parse(self, text: str) -> Expression:
        """A formula of this space's numbers. A refusal's field is `expression`."""
        expression = parse(text)
        expression.check(self._by_name)
        return expression

    def evaluate(self, expression: Expression, points: Array) -> Array:
        """The value at each of any points, (n,), on the grid or not. NaN where it is undefined."""
        amounts = np.nan_to_num(self._numbers(points))
        return expression(self._encoding.axes.named(amounts))

    def moves(self, points: Array, others: Array) -> Array:
        """How many largest moves, with a fraction, lie between two sets of points: (n, others).

        A setting that is absent from either point takes no move.
        """
        here, there = self._numbers(points), self._numbers(others)
        moves = np.zeros((len(here), len(there)))
        for axis, parameter in enumerate(self._encoding.axes.parameters):
            if size := parameter.max_move:
                moves = np.fmax(moves, np.abs(here[:, [axis]] / size - there[:, axis] / size))
        return moves

    def between(self, start: Settings, end: Settings, shares: Array) -> Array:
        """Points at shares of the way, on a line that is straight in the settings' own units.

        They have the categories of `end`, and its values for the settings that `start` lacks.
        """
        ends = self.encode([start, end])
        points, (first, last) = np.repeat(ends[1:], len(shares), 0), self._numbers(ends)
        units = self._encoding.axes.encode(first + shares[:, None] * (last - first))
        numbers = self._encoding.numbers
        points[:, numbers] = np.where(np.isnan(units), points[:, numbers], units)
        return points

    def clean(self, settings: Mapping[str, object]) -> dict[str, float | int | str]:
        """Checks settings from outside, and gives each value its parameter's type.

        Numbers may break the grid, the bounds and the constraints, because past runs may have.
        A value for an absent setting is dropped.
        """
        return self.conditions.clean(settings, [*self._by_name], "setting", complete=True)

    def clean_each(self, values: Mapping[str, object], names: Sequence[str], kind: str) -> Settings:
        """Like `clean`, for values of some of `names` that stand in no one recipe."""
        check_known(values, names, kind)
        return {name: self._by_name[name].clean(value) for name, value in values.items()}

    def clean_context(
        self, context: Mapping[str, object] | None, *, complete: bool
    ) -> dict[str, float | int | str]:
        """Like `clean`, for the context parameters. Unless `complete`, some may be left out."""
        names = [p.name for p in self.parameters if p.context]
        return self.conditions.clean(context or {}, names, "context setting", complete=complete)

    def encode(self, settings: Sequence[Settings]) -> Array:
        """Clean settings as points, (n, columns). The bounds map to 0 and 1.

        A value whose conditions do not hold is ignored.
        """
        return self._encoding.encode(settings)

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        """The settings of points that a `Region` returned.

        A context value comes back to thirteen digits. `Region.decode` has it exactly.
        """
        return self._encoding.decode(points)

    def region(
        self, context: Mapping[str, object] | None = None, *, after: Settings | None = None
    ) -> Region:
        """What may be proposed under `context`, within a largest move of the run `after`.

        Context parameters left out of `context` are free. Raises `EmptySpaceError`.
        """
        given = self.clean_context(context, complete=False)
        if self.recipes is None:
            return Region(self._encoding, self._limits, given, after)
        return CatalogueRegion(self._encoding, self._limits, given, after, _catalogue=self.recipes)

    def _count_at_fault(self) -> int | None:
        """The position of the first `AtMost` that leaves nothing, if the other limits leave any."""
        counts = [at for at, c in enumerate(self.constraints) if isinstance(c, AtMost)]

        def is_empty(taken: int) -> bool:
            kept = [c for at, c in enumerate(self.constraints) if at not in counts[taken:]]
            try:
                replace(self, constraints=kept).region()
            except EmptySpaceError:
                return True
            return False

        first = bisect_left(range(len(counts)), True, key=is_empty)
        return counts[first - 1] if first else None

    def _numbers(self, points: Array) -> Array:
        """In their own units, and NaN where they are absent."""
        encoding = self._encoding
        values = encoding.axes.unclipped(encoding.rows(points)[:, encoding.numbers])
        return np.where(self.absent(points)[:, encoding.numbers], np.nan, values)

    @cached_property
    def _limits(self) -> tuple[Constraint, ...]:
        return (*self.constraints, *(replace(each, is_gauge=True) for each in self.objectives))

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(self.parameters)

    @cached_property
    def _by_name(self) -> Mapping[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}
