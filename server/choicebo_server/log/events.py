"""Events to bytes and back. `proto/choicebo_server/log/v1/log.proto` describes the format."""

import secrets
import zlib
from typing import NamedTuple

from google.protobuf.message import DecodeError

from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.v1.log_pb2 import Envelope, Event
from choicebo_server.log.versions import FORMAT, fill_implied


class Receipt(NamedTuple):
    """What tells a repeated request from a new one. `request_id` may be empty."""

    request_id: str
    digest: bytes

    def require_same(self, event: Event) -> None:
        if event.request_digest != self.digest:
            raise Refusal.of("REQUEST_ID_REUSED", "request_id", request_id=self.request_id)


def new_id(letter: str) -> str:
    """A random id. The letter in front keeps a spreadsheet from taking it for a number."""
    return letter + secrets.token_hex(8)


def new_event(previous_id: str, receipt: Receipt) -> Event:
    return Event(
        id=new_id("e"),
        previous_id=previous_id,
        request_id=receipt.request_id,
        request_digest=receipt.digest,
    )


def seal(event: Event) -> bytes:
    payload = event.SerializeToString()
    envelope = Envelope(format=FORMAT, payload=payload, checksum=_checksum(FORMAT, payload))
    return envelope.SerializeToString()


def unseal(sealed: bytes, *, position: int, previous_id: str | None = None) -> Event:
    """The event at `position`. If `previous_id` is given, it must follow that event."""
    try:
        envelope = Envelope.FromString(sealed)
        payload = envelope.payload
        if envelope.checksum != _checksum(envelope.format, payload):
            raise _damaged(position, "fails its checksum")
        if envelope.format > FORMAT:
            raise _newer(position, f"is in format {envelope.format}, not {FORMAT}")
        event = Event.FromString(payload)
    except DecodeError:
        raise _damaged(position, "cannot be parsed") from None
    if event.WhichOneof("reply") is None:
        raise _newer(position, "is of an unknown kind")
    if previous_id is not None and event.previous_id != previous_id:
        raise _damaged(position, "is out of place: events are missing or in another order")
    fill_implied(event)
    return event


def _checksum(version: int, payload: bytes) -> int:
    return zlib.crc32(payload, zlib.crc32(version.to_bytes(4, "big")))


def _damaged(position: int, fault: str) -> Refusal:
    message = f"event {position} of the study's log {fault}; restore the study from a backup"
    return Refusal(Reason.STUDY_DAMAGED, message)


def _newer(position: int, fault: str) -> Refusal:
    message = f"event {position} of the study's log {fault}; it needs a newer release of choicebo"
    return Refusal(Reason.NEWER_FORMAT, message)
