"""The definition of a search space."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from choicebo_engine.space.axes import Array
from choicebo_engine.space.catalogue import Catalogue
from choicebo_engine.space.constraints import Constraint, Formula, Linear
from choicebo_engine.space.encoding import Encoding
from choicebo_engine.space.errors import SpaceError, inside
from choicebo_engine.space.formulas.expression import Expression
from choicebo_engine.space.formulas.parser import parse
from choicebo_engine.space.parameters import Parameter, Settings, brief, clean
from choicebo_engine.space.regions.catalogue import CatalogueRegion
from choicebo_engine.space.regions.region import Region


@dataclass(frozen=True)
class Space:
    """Parameters and the constraints between them. A bad definition raises `SpaceError`.

    `catalogue` lists the only recipes that may be proposed: as settings without their context, or
    as an array like `Catalogue.values`. `objectives` is set by a `Study`, to its objectives that
    are formulas. They hold as constraints do, and those without limits must still be defined.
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
                parameter.check()
            by_name[parameter.name] = parameter
        if all(parameter.context for parameter in self.parameters):
            raise SpaceError("parameters", "needs at least one setting that is not context")
        for position, constraint in enumerate(self.constraints):
            with inside(f"constraints[{position}]"):
                constraint.check(by_name)
        if self.catalogue is not None:
            object.__setattr__(self, "catalogue", Catalogue(self.parameters, self.catalogue))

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
        """Raises `EmptySpaceError` if nothing can be proposed. This may take a solver."""
        self.region()

    def allows(self, settings: Settings) -> bool:
        """Whether clean settings keep the bounds, withdrawals, constraints and catalogue.

        They may be off a grid of steps, but not between levels.
        """
        return not self.breaches(settings)

    def breaches(self, settings: Settings) -> list[str]:
        """Each limit that clean settings break, as a clause: "a + b is 107 and must equal 100"."""
        tuned = ((p, settings[p.name]) for p in self.parameters if not p.context)
        clauses = [p.breach(value) for p, value in tuned if not p.contains(value)]
        clauses += [c.breach(settings) for c in self._limits if not c.holds(settings)]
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
        return expression(self._encoding.axes.named(self._numbers(points)))

    def moves(self, points: Array, others: Array) -> Array:
        """How many largest moves, with a fraction, lie between two sets of points: (n, others)."""
        from scipy.spatial.distance import cdist

        sizes = np.array([p.max_move or np.inf for p in self._encoding.axes.parameters])
        moves: Array = cdist(
            self._numbers(points) / sizes, self._numbers(others) / sizes, "chebyshev"
        )
        return moves

    def between(self, start: Settings, end: Settings, shares: Array) -> Array:
        """Points at shares of the way, on a line that is straight in the settings' own units."""
        ends = self.encode([start, end])
        points, (first, last) = np.repeat(ends[1:], len(shares), 0), self._numbers(ends)
        values = first + shares[:, None] * (last - first)
        points[:, self._encoding.numbers] = self._encoding.axes.encode(values)
        return points

    def clean(self, settings: Mapping[str, object]) -> dict[str, float | int | str]:
        """Checks settings from outside, and gives each value its parameter's type.

        Numbers may break the grid, the bounds and the constraints, because past runs may have.
        """
        return clean(settings, self._by_name, "setting", complete=True)

    def clean_context(
        self, context: Mapping[str, object] | None, *, complete: bool
    ) -> dict[str, float | int | str]:
        """Like `clean`, for the context parameters. Unless `complete`, some may be left out."""
        parameters = {p.name: p for p in self.parameters if p.context}
        return clean(context or {}, parameters, "context setting", complete=complete)

    def encode(self, settings: Sequence[Settings]) -> Array:
        """Clean settings as points, (n, columns). The bounds map to 0 and 1."""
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

    def _numbers(self, points: Array) -> Array:
        encoding = self._encoding
        return encoding.axes.unclipped(encoding.rows(points)[:, encoding.numbers])

    @cached_property
    def _limits(self) -> tuple[Constraint, ...]:
        return (*self.linear, *self.formulas)

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(self.parameters)

    @cached_property
    def _by_name(self) -> Mapping[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}
