"""The traits that a sheet implies, for a study that does not exist yet."""

import re
from collections.abc import Sequence

from choicebo.v1.study_pb2 import Trait
from choicebo_server.formats.sheets.names import fold
from choicebo_server.formats.sheets.table import Column, Table
from choicebo_server.formats.sheets.units import stated_scale
from choicebo_server.rules import levels

_SIDE = re.compile(r"(?:much |far )?too (.+)")
# The model treats both sides alike, so these only put a quality's words in their usual order.
_LOW = re.compile("little|few|low|pale|light|soft|thin|weak|dull|dry|small|short|cold|bland")
_RIGHT, _FAULT = "just right", Trait(name="fault")


def guess_columns(table: Table) -> None:
    """Most cells decide, so that a typo is a bad line."""
    for column in table.having(""):
        cells = [*map(fold, column.filled)]
        sided = sum(bool(_SIDE.fullmatch(cell)) or cell == _RIGHT for cell in cells)
        graded = sum(cell in levels.words(_FAULT).values() for cell in cells)
        if 2 * max(sided, graded if {*cells} & {"slight"} else 0) > len(cells):
            column.take("trait", doubt="traits")


def implied_trait(name: str, columns: Sequence[Column]) -> Trait:
    """A side that no cell names is called low or high."""
    cells = [fold(cell) for column in columns for cell in column.filled]
    sides = dict.fromkeys(found[1] for cell in cells if (found := _SIDE.fullmatch(cell)))
    numbers = [n for c in columns for n in (*c.numbers, *(stated_scale(c.heading) or ()))]
    if not sides and _RIGHT not in cells and all(0 <= number <= 3 for number in numbers):
        return Trait(name=name)
    words = sorted([*sides][:2], key=lambda word: not _LOW.fullmatch(word))
    if len(words) < 2:
        is_low = words and _LOW.fullmatch(words[0])
        words = [*words, "high"] if is_low else ["low", *(words or ["high"])]
    return Trait(name=name, too_little=words[0], too_much=words[1])
