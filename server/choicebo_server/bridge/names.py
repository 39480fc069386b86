"""The names of the mapped variables, kept in a file beside the mapping.

A download may give a node id to another variable, also while no bridge runs. Only a record from
before the download can show that.
"""

from collections.abc import Mapping

import tomli_w
from asyncua import ua

from choicebo_server.bridge.mapping import Tag, TagMap
from choicebo_server.formats.toml import Table, read_toml

_HEADING = """\
# Written by `choicebo bridge`, which stops if a node leads to another variable than it does here.
# To accept another variable, delete its entry.

"""


class _Entry(Table):
    node: str
    name: str


class _File(Table):
    variables: dict[str, _Entry]


class Names:
    def __init__(self, tags: TagMap) -> None:
        self._tags = tags
        self.path = tags.path.with_suffix(".names.toml")
        self._entries = read_toml(self.path, _File).variables if self.path.exists() else {}

    def expected(self, tag: Tag) -> str | None:
        """The name that the tag's variable must have, or None if the tag is new.

        A number that was changed in the mapping must lead to the same variable, since a mistyped
        one looks as good as any. An id that is text says by itself which variable is meant.
        """
        entry = self._entries.get(tag.key)
        if entry and (entry.node == tag.node or not (_is_text(entry.node) or _is_text(tag.node))):
            return entry.name
        return None

    def keep(self, names: Mapping[Tag, str]) -> None:
        """Raises `BadFile` if an id that is no text would be left without a record."""
        entries = {tag.key: _Entry(node=tag.node, name=name) for tag, name in names.items()}
        if entries == self._entries:
            return
        self._entries = entries
        text = _HEADING + tomli_w.dumps(_File(variables=entries).model_dump())
        draft = self.path.with_suffix(".new")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(self.path)
        except OSError as error:
            if not all(_is_text(tag.node) for tag in names):
                self._tags.refuse(
                    [
                        f"its node ids need a record of their names in {self.path}: "
                        f"{error.strerror}. Run `choicebo bridge --check` where it can write that"
                    ]
                )


def _is_text(node: str) -> bool:
    return isinstance(ua.NodeId.from_string(node).Identifier, str)
