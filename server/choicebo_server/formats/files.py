"""A file that a user names or uploads, and the faults found in it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

# Up to this many lines with one cause are listed one by one. More would bury the other causes.
LINES_LISTED = 3


@dataclass(frozen=True)
class File:
    name: str
    data: bytes

    def text(self, encoding: str | None = None) -> str:
        """A caller passes `encoding` if its user has a way to name another."""
        try:
            return self.data.decode(encoding or "utf-8").removeprefix("\ufeff")
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            message = f"is not {encoding or 'utf-8'} text: save the file as UTF-8"
            remedy = "or name its encoding, as in --encoding cp1252 or --encoding utf-16"
            raise self.refusal(message, line, remedy if encoding else "") from None

    def refusal(self, message: str, line: int = 0, remedy: str = "") -> "BadFile":
        return BadFile([Problem(self.name, line, message, remedy)])

    def require_size(self, max_bytes: int) -> None:
        if len(self.data) > max_bytes:
            raise self.refusal(f"is larger than the limit of {max_bytes:,} bytes")


@dataclass(frozen=True, order=True)
class Problem:
    file: str
    line: int  # zero where no one line is at fault
    message: str
    remedy: str = ""  # in the command line's options, so a page leaves it out
    code: str = ""  # of a question, or of a fault whose message holds a value
    about: tuple[str, ...] = ()  # the headings or the fields concerned

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        joint = " " if self.message.endswith("?") else "; "
        return f"{place}: {self.message}{joint + self.remedy if self.remedy else ''}"


class BadFile(Exception):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def by_cause(problems: Iterable[Problem]) -> list[Problem]:
    """The problems, with many of one code and subject, or of one message, told once and counted."""
    causes: dict[object, list[Problem]] = defaultdict(list)
    files: dict[str, int] = {}
    for problem in problems:
        files.setdefault(problem.file, len(files))
        causes[problem.file, problem.code or problem.message, problem.about].append(problem)
    told: list[Problem] = []
    for first, *others in causes.values():
        if len(others) < LINES_LISTED:
            told += [first, *others]
        else:
            count = f"and {len(others):,} more like it, up to line {others[-1].line}"
            told.append(replace(first, message=f"{first.message} ({count})"))
    return sorted(told, key=lambda problem: (files[problem.file], problem.line))


def read_file(path: Path, max_bytes: int) -> File:
    with path.open("rb") as stream:
        file = File(str(path), stream.read(max_bytes + 1))
    file.require_size(max_bytes)
    return file


def read_bytes(path: Path, max_bytes: int) -> bytes:
    return read_file(path, max_bytes).data


def read_text(path: Path, max_bytes: int) -> str:
    return read_file(path, max_bytes).text()
