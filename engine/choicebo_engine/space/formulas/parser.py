"""The language of formulas. Text is parsed by this grammar, and never run as code.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = ("+" | "-") signed | atom [("^" | "**") signed]
atom    = number | name | `any name` | function "(" sum {"," sum} ")" | "(" sum ")"
"""

import math
import re
from typing import NamedTuple

import numpy as np

from choicebo_engine.space.errors import SpaceError
from choicebo_engine.space.formulas.expression import Expression, Name, refusal
from choicebo_engine.space.parameters import brief

# Characters, and levels of brackets, signs and powers. They bound the time and the recursion.
MAX_LENGTH = 1000
MAX_DEPTH = 32

FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "min": np.minimum,
    "max": np.maximum,
}

_TOKEN = re.compile(
    r"""(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)
    | (?P<name>[^\W\d]\w*)
    | (?P<quoted>`([^`]|``)+`)
    | (?P<symbol>\*\*|\S)""",
    re.VERBOSE,
)


def parse(text: str) -> Expression:
    """Refuses bad syntax with its position. `Expression.check` refuses unknown names."""
    if not isinstance(text, str) or not text.strip():
        raise SpaceError("expression", f"must be a formula, not {brief(text)}")
    if len(text) > MAX_LENGTH:
        raise SpaceError("expression", f"has {len(text)} characters, and the most is {MAX_LENGTH}")
    return _Parser(text).expression()


class _Token(NamedTuple):
    kind: str | None
    text: str
    position: int


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [_Token(m.lastgroup, m.group(), m.start()) for m in _TOKEN.finditer(text)]
        self._ahead = [_Token("end", "", len(text)), *reversed(tokens)]
        self._steps: list[float | Name | np.ufunc] = []

    def expression(self) -> Expression:
        self._sum(0)
        if self._ahead[-1].kind != "end":
            raise self._expected("an operator")
        return Expression(self._text, tuple(self._steps))

    def _sum(self, depth: int) -> None:
        self._product(depth)
        while symbol := self._take("+", "-"):
            self._product(depth)
            self._steps.append(np.add if symbol == "+" else np.subtract)

    def _product(self, depth: int) -> None:
        self._signed(depth)
        while symbol := self._take("*", "/"):
            self._signed(depth)
            self._steps.append(np.multiply if symbol == "*" else np.divide)

    def _signed(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise refusal(self._ahead[-1].position, f"it is nested more than {MAX_DEPTH} deep")
        if sign := self._take("+", "-"):
            self._signed(depth + 1)
            self._steps.append(np.positive if sign == "+" else np.negative)
            return
        self._atom(depth)
        if self._take("^", "**"):
            self._signed(depth + 1)
            self._steps.append(np.power)

    def _atom(self, depth: int) -> None:
        if self._take("("):
            self._sum(depth + 1)
            self._close()
            return
        if self._ahead[-1].kind in ("symbol", "end"):
            raise self._expected("a number, a name or '('")
        kind, text, position = self._ahead.pop()
        if kind == "number":
            if math.isinf(float(text)):
                raise refusal(position, f"{brief(text)} is too large")
            self._steps.append(float(text))
        elif kind == "quoted":
            self._steps.append(Name(text[1:-1].replace("``", "`"), position))
        elif self._take("("):
            self._call(text, position, depth)
        else:
            self._steps.append(Name(text, position))

    def _call(self, name: str, position: int, depth: int) -> None:
        if name not in FUNCTIONS:
            known = ", ".join(FUNCTIONS)
            raise refusal(position, f"there is no function {brief(name)}: there are {known}")
        function, count = FUNCTIONS[name], 1
        self._sum(depth + 1)
        while self._take(","):
            self._sum(depth + 1)
            count += 1
        self._close()
        if (count == 1) != (function.nin == 1):
            needed = "one value" if function.nin == 1 else "two or more values"
            raise refusal(position, f"{name} takes {needed}")
        self._steps += [function] * max(count - 1, 1)

    def _close(self) -> None:
        if not self._take(")"):
            raise self._expected("an operator or ')'")

    def _take(self, *symbols: str) -> str | None:
        return self._ahead.pop().text if self._ahead[-1].text in symbols else None

    def _expected(self, wanted: str) -> SpaceError:
        kind, text, position = self._ahead[-1]
        problem = f"expected {wanted}, not {'the end' if kind == 'end' else brief(text)}"
        if text in ("<", ">", "="):
            problem += ": give a limit as a number of its own, outside the formula"
        elif kind == "name" or text == "`":
            problem += ": put a name with spaces or signs between two backticks"
        return refusal(position, problem)
