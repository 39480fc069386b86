"""The TOML file that says which node of the PLC stands for what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from asyncua import ua
from pydantic import AfterValidator, Field, PlainValidator, model_validator

from choicebo_server.formats.files import BadFile, Problem
from choicebo_server.formats.toml import Table, read_toml

_OWN_SIGNALS = ("ready", "label", "part_id", "stored", "message", "alarm")


def _node_id(text: str) -> str:
    try:
        ua.NodeId.from_string(text).to_binary()
    except Exception:  # asyncua raises its own errors, struct's and KeyError
        raise ValueError(f"{text!r} is no node id, such as ns=2;s=Speed or ns=2;i=17") from None
    return text


def _url(text: str) -> str:
    url = urlsplit(text)
    if url.username is not None:
        raise ValueError("must hold no user: give `user`, and CHOICEBO_PLC_PASSWORD")
    if url.scheme != "opc.tcp" or not url.hostname or not url.port:
        raise ValueError("must be like opc.tcp://HOST:4840")
    return text


def _value(value: object) -> float | str:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("must be a number, or a category in quotes")
    return value


NodeId = Annotated[str, AfterValidator(_node_id)]


class Endpoint(Table):
    url: Annotated[str, AfterValidator(_url)]
    security: Literal["encrypt", "sign", "none"] = "encrypt"
    policy: Literal["Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss"] = (
        "Basic256Sha256"
    )
    plc_certificate: str = ""
    certificate: str = ""
    key: str = ""
    user: str = ""

    @model_validator(mode="after")
    def _suits_its_security(self) -> Self:
        if self.security == "none" and self.user:
            raise ValueError('a password needs security = "encrypt" or "sign"')
        for key in ("plc_certificate", "certificate", "key"):
            if bool(getattr(self, key)) == (self.security == "none"):
                verb = "takes no" if self.security == "none" else "needs the key"
                raise ValueError(f'security = "{self.security}" {verb} {key}')
        return self


class _Handshake(Table):
    request: NodeId
    ready: NodeId
    label: NodeId
    part_id: NodeId
    done: NodeId
    outcome: NodeId
    stored: NodeId
    message: NodeId | None = None
    batch: NodeId | None = None
    mode: NodeId | None = None
    alarm: NodeId | None = None

    @model_validator(mode="after")
    def _production_shows_its_alarm(self) -> Self:
        if bool(self.mode) != bool(self.alarm):
            raise ValueError("production needs both mode and alarm")
        return self


class _Context(Table):
    node: NodeId
    codes: dict[str, int] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _node_alone(cls, entry: object) -> object:
        return {"node": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _codes_differ(self) -> Self:
        if len(set(self.codes.values())) < len(self.codes):
            raise ValueError("two categories have the same code")
        return self


class _Parameter(_Context):
    actual: NodeId | None = None
    absent: Annotated[float | str, PlainValidator(_value)] | None = None


class _File(Table):
    study: str
    plc: Endpoint
    handshake: _Handshake
    parameters: dict[str, _Parameter]
    context: dict[str, _Context] = Field(default_factory=dict)
    gauges: dict[str, NodeId] = Field(default_factory=dict)


@dataclass(frozen=True)
class Tag:
    """A node under its key in the file.

    `codes` are the numbers that stand for categories. `absent` is written for a part that lacks
    the setting.
    """

    key: str
    node: str
    codes: Mapping[str, int] = field(default_factory=dict, compare=False)
    written: bool = False
    absent: float | str | None = None


class TagMap:
    """The file's tags, by the names that the study and the handshake use."""

    def __init__(self, path: Path) -> None:
        file = read_toml(path, _File)
        self.path = path
        self.study = file.study
        self.endpoint = file.plc
        self.signals = {
            name: Tag(f"handshake.{name}", node, written=name in _OWN_SIGNALS)
            for name, node in file.handshake
            if node
        }
        self.settings = {
            name: Tag(
                f"parameters.{name}", entry.node, entry.codes, written=True, absent=entry.absent
            )
            for name, entry in file.parameters.items()
        }
        self.actuals = self.settings | {
            name: Tag(f"parameters.{name}.actual", entry.actual, entry.codes)
            for name, entry in file.parameters.items()
            if entry.actual
        }
        self.context = {
            name: Tag(f"context.{name}", entry.node, entry.codes)
            for name, entry in file.context.items()
        }
        self.gauges = {name: Tag(f"gauges.{name}", node) for name, node in file.gauges.items()}

    @property
    def tags(self) -> list[Tag]:
        groups = self.signals, self.settings, self.actuals, self.context, self.gauges
        return list(dict.fromkeys(tag for group in groups for tag in group.values()))

    def refuse(self, faults: Iterable[str]) -> None:
        """Raises `BadFile` if there are any."""
        if problems := [Problem(str(self.path), 0, fault) for fault in faults]:
            raise BadFile(problems)
