"""A parsed formula, and its value on whole arrays of settings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from choicebo_engine.space.axes import Array
from choicebo_engine.space.errors import SpaceError
from choicebo_engine.space.parameters import Parameter, brief

# What a formula may mean by a name that no parameter has.
CONSTANTS = {"pi": math.pi}
# These are undefined below zero. So is a power, unless its exponent is whole.
_NEED_POSITIVE = (np.sqrt, np.log, np.log10)


@dataclass(frozen=True)
class Name:
    text: str
    position: int


@dataclass(frozen=True)
class Expression:
    """`steps` are in postfix order, so evaluating needs a stack and no recursion."""

    text: str
    steps: tuple[float | Name | np.ufunc, ...]

    @property
    def names(self) -> frozenset[str]:
        return frozenset(step.text for step in self.steps if isinstance(step, Name))

    def __call__(self, values: Mapping[str, ArrayLike]) -> Array:
        """The value for settings, or for an array of each. NaN where it is undefined.

        An absent setting counts as zero.
        """
        return self.trace(values)[0]

    def trace(self, values: Mapping[str, ArrayLike]) -> tuple[Array, list[Array]]:
        """The value, and the inner values that leave it undefined if they are negative."""
        stack: list[Array] = []
        guards = []
        with np.errstate(all="ignore"):
            for step in self.steps:
                if isinstance(step, Name):
                    value = values.get(step.text, CONSTANTS.get(step.text, 0.0))
                    stack.append(np.asarray(value, float))
                elif isinstance(step, float):
                    stack.append(np.asarray(step))
                else:
                    stack, operands = stack[: -step.nin], stack[-step.nin :]
                    result = step(*operands)
                    undefined = ~np.isfinite(result)
                    if step in _NEED_POSITIVE:
                        guards.append(operands[0])
                    elif step is np.power:
                        base, exponent = operands
                        guards.append(np.where(exponent % 1 == 0, np.nan, base))
                        undefined |= np.isnan(base + exponent)  # NaN ^ 0 would be 1
                    stack.append(np.where(undefined, np.nan, result))
        return stack[0], guards

    def check(self, parameters: Mapping[str, Parameter]) -> None:
        for name in (step for step in self.steps if isinstance(step, Name)):
            if name.text in parameters and not parameters[name.text].ordered:
                raise refusal(name.position, f"{brief(name.text)} is a category, not a number")
            if name.text not in parameters and name.text not in CONSTANTS:
                numbers = [p.name for p in parameters.values() if p.ordered]
                problem = f"there is no setting {brief(name.text)}: there are {brief(numbers)}"
                raise refusal(name.position, problem)
        if self.names.isdisjoint(parameters):
            raise SpaceError("expression", "needs at least one setting")


def refusal(position: int, problem: str) -> SpaceError:
    return SpaceError("expression", f"at character {position + 1}, {problem}")
