"""An OPC UA session with the PLC, which reaches the mapped nodes and no others."""

import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from anyio.from_thread import BlockingPortal, start_blocking_portal
from asyncua import ua
from asyncua.client.client import Client
from asyncua.ua.attribute_ids import AttributeIds

from choicebo_server.bridge.mapping import Tag, TagMap
from choicebo_server.bridge.security import secure
from choicebo_server.bridge.variables import WHOLE, Variable, max_string_bytes, survey

Value = float | int | str
T = TypeVar("T")

# How long the PLC may take to answer. Less would drop a session whenever the PLC is busy.
PATIENCE_SECONDS = 10
# A PLC has few sessions to give, and keeps that of a killed bridge for this long.
SESSION_SECONDS = 30
# The default length of a STRING on many PLCs, for a `message` that declares none.
MESSAGE_BYTES = 80

# These say that a node is no longer what it was when the session began.
_OUTDATED = {
    "BadNodeIdInvalid",
    "BadNodeIdUnknown",
    "BadNotReadable",
    "BadNotWritable",
    "BadTypeMismatch",
    "BadUserAccessDenied",
}


class Disconnected(Exception):
    """There is no session, and a new one may help."""


class Held(Exception):
    """The handshake cannot go on for now, for this reason."""


@contextmanager
def connect(tags: TagMap, password: str | None = None) -> Iterator["Plc"]:
    """Opens a session and finds every node. It never reconnects, so a restart cannot go unseen."""
    client = Client(tags.endpoint.url, PATIENCE_SECONDS, watchdog_intervall=PATIENCE_SECONDS)
    client.name = client.description = "choicebo bridge"
    client.session_timeout = SESSION_SECONDS * 1000
    if tags.endpoint.user:
        client.set_user(tags.endpoint.user)
        client.set_password(password or "")
    secure(client, tags)
    with start_blocking_portal() as portal:
        try:
            yield Plc(portal, client, tags)
        finally:
            portal.call(client.disconnect)


class Plc:
    """A download can change the nodes within a session, so each write looks at them first."""

    def __init__(self, portal: BlockingPortal, client: Client, tags: TagMap) -> None:
        self._portal = portal
        self._client = client
        self._message = tags.signals.get("message")
        self._call(client.connect)
        found = self._call(survey, client, tags.tags)
        self.faults = {tag: each for tag, each in found.items() if isinstance(each, str)}
        self.variables = {tag: each for tag, each in found.items() if isinstance(each, Variable)}
        self.types = {tag: each.type for tag, each in self.variables.items()}
        self._max_bytes = {
            tag: self._call(max_string_bytes, client, each)
            for tag, each in self.variables.items()
            if each.type == "String"
        }

    def verify(self, *tags: Tag) -> None:
        """Raises `Disconnected` unless these nodes, or all, are as when the session began."""
        for tag, now in self._call(survey, self._client, tags or list(self.variables)).items():
            if now != self.variables[tag]:
                change = now if isinstance(now, str) else f"it is now {now.name}, a {now.type}"
                raise Disconnected(f"{tag.key} has changed: {change}")

    def read(self, tags: Mapping[str, Tag], *, optional: bool = False) -> dict[str, Value]:
        """The tags' values. With `optional`, it leaves out those that are NaN or of bad quality."""
        ids = [self.variables[tag].node_id for tag in tags.values()]
        read = self._client.uaclient.read_attributes
        results = self._call(read, ids, AttributeIds.Value) if ids else []
        values = {}
        for (name, tag), result in zip(tags.items(), results, strict=True):
            try:
                values[name] = self._decoded(tag, result)
            except Held:
                if not optional:
                    raise
        return values

    def write(self, values: Mapping[Tag, Value]) -> None:
        self.verify()
        for tag, status in zip(values, self._write(values), strict=True):
            if not status.is_good():
                raise _fault(status, f"{tag.key}: the PLC refused {values[tag]!r} with")

    def show(self, text: str) -> None:
        """Writes to `message` as much of the text as the PLC takes, which may be none."""
        if self._message not in self._max_bytes:
            return
        self.verify(self._message)
        encoded = text.encode()[: self._max_bytes[self._message] or MESSAGE_BYTES]
        while True:
            [status] = self._write({self._message: encoded.decode(errors="ignore")})
            if status.is_good() or not encoded:
                return
            encoded = encoded[: len(encoded) * 9 // 10]

    def _write(self, values: Mapping[Tag, Value]) -> list[ua.StatusCode]:
        assert all(tag.written for tag in values)
        ids = [self.variables[tag].node_id for tag in values]
        # No timestamp goes with a value, since many PLCs refuse a write that has one.
        data = [ua.DataValue(self._encoded(tag, value)) for tag, value in values.items()]
        return self._call(self._client.uaclient.write_attributes, ids, data)

    def rounded(self, tag: Tag, value: Value) -> Value:
        """What the node gives back for this value. Raises `Held` if it cannot take it."""
        return self._decoded(tag, ua.DataValue(self._encoded(tag, value)))

    def _encoded(self, tag: Tag, value: Value) -> ua.Variant:
        kind = self.types[tag]
        if tag.codes and value not in tag.codes:
            raise Held(f"{tag.key}: {value!r} has no code")
        raw = tag.codes[str(value)] if tag.codes else value
        if isinstance(raw, str):
            if (limit := self._max_bytes.get(tag)) and len(raw.encode()) > limit:
                raise Held(f"{tag.key}: a String of {limit} bytes cannot hold {raw!r}")
            fits = kind == "String"
        elif kind in WHOLE:
            fits = float(raw).is_integer() and int(raw) in WHOLE[kind]
        else:
            fits = kind == "Double" or (kind == "Float" and abs(raw) <= np.finfo("f").max.item())
        if not fits:
            raise Held(f"{tag.key}: a node of type {kind} cannot hold {raw!r}")
        return ua.Variant(int(raw) if kind in WHOLE else raw, ua.VariantType[kind])

    def _decoded(self, tag: Tag, result: ua.DataValue) -> Value:
        if result.StatusCode and not result.StatusCode.is_good():
            raise _fault(result.StatusCode, f"{tag.key}: its quality is")
        raw: Any = result.Value and result.Value.Value
        expected = (str,) if self.types[tag] == "String" else (int, bool, float)
        if raw is not None and type(raw) not in expected:
            raise Disconnected(f"{tag.key} has changed: it gives {raw!r}")
        if self.types[tag] == "String":
            return str(raw or "")
        if raw is None or not math.isfinite(raw):
            raise Held(f"{tag.key}: {raw} is no number")
        if tag.codes:
            names = {code: name for name, code in tag.codes.items()}
            if raw not in names:
                raise Held(f"{tag.key}: {raw} is the code of no category")
            return names[raw]
        if self.types[tag] in WHOLE:
            return int(raw)
        # A single-precision 0.1 is 0.10000000149 as a double, and NumPy prints it as 0.1.
        return float(str(np.float32(raw)) if self.types[tag] == "Float" else raw)

    def _call(self, function: Callable[..., Awaitable[T]], *arguments: object) -> T:
        try:
            return self._portal.call(function, *arguments)
        except Exception as error:  # a refused certificate fails an assertion in asyncua
            reason = str(error) or "it is silent, or one side does not trust the other"
            url = self._client.server_url.geturl()
            raise Disconnected(f"no session with the PLC at {url}: {reason}") from error


def _fault(status: ua.StatusCode, words: str) -> Exception:
    return (Disconnected if status.name in _OUTDATED else Held)(f"{words} {status.name}")
