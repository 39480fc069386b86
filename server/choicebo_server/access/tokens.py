"""Bearer tokens. Their file holds only hashes, so reading it lets nobody in."""

import hashlib
import secrets
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import tomli_w
from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from choicebo_server.access.reloading import Reloading
from choicebo_server.access.roles import Caller, Role
from choicebo_server.errors import Reason, Refusal

# The prefix lets logs and secret scanners recognise a token.
_PREFIX = "choicebo_"
TOKEN_PATTERN = _PREFIX + "[0-9a-f]{64}"

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128)]


class _Entry(BaseModel, extra="forbid"):  # a misspelt "studies" must not open them all
    name: _Name
    role: Annotated[Role, BeforeValidator(lambda role: str(role).strip().lower())]
    studies: Annotated[list[_Name], Field(min_length=1)] | None = None
    sha256: Annotated[
        str, StringConstraints(strip_whitespace=True, to_lower=True, pattern="^[0-9a-fA-F]{64}$")
    ]


class _File(BaseModel, extra="forbid"):
    token: list[_Entry] = []


class Tokens:
    """The callers in a token file, as it stands now."""

    def __init__(self, path: Path) -> None:
        self.file = Reloading([path], lambda contents: _parse(contents[0], path))

    def identify(self, token: str | None) -> Caller:
        if not token:
            raise Refusal(Reason.BAD_TOKEN, "this server needs a token")
        caller = self.file.current().get(_digest(token))
        if caller is None:
            raise Refusal(Reason.BAD_TOKEN, "this token is unknown or was revoked")
        return caller


def issue(path: Path, name: str, role: Role, studies: Sequence[str] = ()) -> str:
    """Make a token and add its hash to the file at `path`, which need not exist yet."""
    token = _PREFIX + secrets.token_hex(32)
    entry = {"name": name, "role": role.value, "studies": list(studies), "sha256": _digest(token)}
    fields = tomli_w.dumps({key: value for key, value in entry.items() if value != []})
    before = path.read_bytes() if path.exists() else b""
    addition = (b"\n" if before else b"") + f"[[token]]\n{fields}".encode()
    _parse(before + addition, path)
    with path.open("ab") as file:
        file.write(addition)
    return token


def _digest(token: str) -> str:
    # 256 random bits cannot be guessed, so a salt or a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _parse(contents: bytes, path: Path) -> dict[str, Caller]:
    try:
        entries = _File.model_validate(tomllib.loads(contents.decode("utf-8-sig"))).token
    except UnicodeDecodeError:
        raise ValueError(f"{path}: save this file as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from None
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a token pasted in by mistake.
        first = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        raise ValueError(f"{path}: {place}: {first['msg']}") from None
    callers: dict[str, Caller] = {}
    for number, entry in enumerate(entries, start=1):
        if entry.sha256 in callers:
            raise ValueError(f"{path}: token {number} sha256: an earlier token has the same hash")
        studies = None if entry.studies is None else tuple(entry.studies)
        callers[entry.sha256] = Caller(entry.name, entry.role, studies)
    return callers
