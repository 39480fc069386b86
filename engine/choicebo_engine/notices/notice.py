"""A sentence that carries the data from which it was worded."""

from typing import Any, Self

from choicebo_engine.notices import advice, cautions, production
from choicebo_engine.notices.phrases import Subject, Words

WORDING: dict[str, tuple[Subject, Words]] = {
    code: (subject, words)
    for module in (cautions, advice, production)
    for subject, table in module.BY_SUBJECT.items()
    for code, words in table.items()
}


class Notice(str):
    """Print it as it is, and act on its `code`: the words may change from release to release.

    `arguments` hold numbers, text, and lists and dicts of them. Parts are named by their labels.
    """

    code: str
    subject: Subject
    arguments: dict[str, Any]

    def __new__(cls, code: str, /, **arguments: Any) -> Self:
        subject, words = WORDING[code]
        text = words.format(**arguments) if isinstance(words, str) else words(**arguments)
        notice = super().__new__(cls, text)
        notice.code, notice.subject, notice.arguments = code, subject, arguments
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.arguments
