"""Finding a name as people retype it, and as spreadsheets rewrite it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

_PLAIN_NUMBER = re.compile(r"0*([0-9]{1,20})(?:[.,]0+|[.,]([0-9]{1,20}))?")


def fold(name: str) -> str:
    """A name without letter case and spacing. 007, 7 and 7,0 are all 7, but 1.10 is not 1.1."""
    name = unicodedata.normalize("NFKC", name).strip().casefold()
    if number := _PLAIN_NUMBER.fullmatch(name):
        return ".".join(filter(None, number.groups()))
    return re.sub(r"[\s_]+", " ", name)


def spellings(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each name, by its folded form."""
    return {fold(name): name for name, _ in reversed(Counter(names).most_common())}


class Names:
    """A set of names. A loose spelling finds one only if it fits no other."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._alike: dict[str, list[str]] = defaultdict(list)
        for name in self._exact:
            self._alike[fold(name)].append(name)

    def find(self, spelling: str) -> str | None:
        if spelling in self._exact:
            return spelling
        alike = self._alike.get(fold(spelling), ())
        return alike[0] if len(alike) == 1 else None
