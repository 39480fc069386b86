"""The guesses that need the user's word."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from choicebo_server.formats.files import Problem
from choicebo_server.formats.sheets.table import Table
from choicebo_server.formats.wording import listed

# More headings than this in one question are counted.
HEADINGS_LISTED = 6

_KEEP, _GAUGE = "--column {}=ignore, or what it is", "--column {}=maximize, =minimize or =setting"
_BEST, _PERCENT = "--read {}=lowest-best or =highest-best", "--read {}=percent or =fraction"
_ORDER = "--read {}=day-first or =month-first"
# By code: the question, and how to answer it at the terminal.
DOUBTS = {
    "left_out": ("Leave out the data in {}?", _KEEP),
    "constant": ("Leave out {}, where every row is the same?", _KEEP),
    "mirror": ("Leave out {}, where the text only mirrors another column?", _KEEP),
    "new": ("The sheet has gained {}. Read that as shown?", _KEEP),
    "scores": ("Are the numbers in {} a judge’s scores?", "--column {}=score or =setting"),
    "verdicts": ("Read {} as pass or fail?", "--column {}=acceptable or =category"),
    "traits": ("Read {} as a judge’s remarks on a trait?", "--column {}=trait or =category"),
    "names": ("Read {} as names, so that 1.1 and 1.10 differ?", "--column {}=category or =setting"),
    "only_if": ("Is {} a setting that exists only for some categories?", _GAUGE),
    "minimize": ("Are the numbers in {} readings, of which lower is better?", _GAUGE),
    "maximize": ("Are the numbers in {} readings, of which higher is better?", _GAUGE),
    "lowest-best": ("Is the lowest the best in {}?", _BEST),
    "highest-best": ("Is the highest the best in {}?", _BEST),
    "percent": ("Store 25% in {} as 25?", _PERCENT),
    "fraction": ("Store 25% in {} as 0.25?", _PERCENT),
    "day-first": ("Does the day come first in {}?", _ORDER),
    "month-first": ("Does the month come first in {}?", _ORDER),
    "places": ("Does {} give a part’s name, and not its column?", "--read {}=names or =places"),
    "tastings": ("Are the rows of one recipe tastings of one part?", "--shape tastings or runs"),
    "scale": ("The sheet states no scale. Is it {}?", "[scale] in the study file"),
}
# A drafted study file shows these, so to create the study from it is to answer them.
SHOWN_IN_FILE = ("left_out", "constant", "mirror", "scale")


def questions(tables: Iterable[Table]) -> list[Problem]:
    """One for each kind of doubt in each table."""
    asked = []
    for table in tables:
        doubts = defaultdict(list, table.doubts)
        for column in table.columns:
            for code in column.doubts:
                doubts[code].append(column.heading)
        for code, about in doubts.items():
            (words, answer), names = DOUBTS[code], [*map(repr, about or [""])]
            if len(names) > HEADINGS_LISTED:
                names[HEADINGS_LISTED - 1 :] = [f"{len(names) - HEADINGS_LISTED + 1} more"]
            remedy = f"Answer with {answer.format(shlex.quote(''.join(about[:1])))}"
            asked.append(
                Problem(table.title, 0, words.format(listed(names)), remedy, code, (*about,))
            )
    return asked
