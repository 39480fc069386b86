"""The judges that a study has heard of, even by a skip or a retracted answer."""

import unicodedata


def folded(name: str) -> str:
    """The same for names that differ only in letter case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Judges:
    def __init__(self) -> None:
        self._seats: dict[str, int] = {}
        self._spellings: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._seats)

    def note(self, name: str) -> None:
        if name not in self._seats:
            self._seats[name] = len(self._seats)
            self._spellings.setdefault(folded(name), name)

    def spelling(self, name: str) -> str | None:
        """The name as the study holds it."""
        return name if name in self._seats else self._spellings.get(folded(name))

    def seat(self, name: str) -> int:
        """From zero, by their first answer. A new judge has the seat that they will get."""
        return self._seats.get(name, len(self._seats))
