"""What a store must do. It sees bytes, and knows nothing of what they mean."""

from collections.abc import Mapping, Sequence
from typing import Protocol


class Store(Protocol):
    """One append-only log and a few named blobs for each study.

    A store is safe to share between threads. While it is down, every method raises a `Refusal`
    with the reason `STORE_UNAVAILABLE`.
    """

    def read(self, study: str, start: int = 0) -> list[bytes]:
        """The events from position `start` on. Empty past the end, and for an unknown study."""

    def append(
        self,
        study: str,
        event: bytes,
        *,
        length: int,
        after: bytes | None,
        blobs: Mapping[str, bytes | None] = {},
    ) -> bool:
        """Add `event` if the log still has `length` events and the last of them is `after`.

        `blobs` are written in the same atomic step, and `None` removes one. The result is also
        true if this very event already stands at that position, so that a retry is safe.
        Comparing `after` keeps a writer from building on a log that a failover cut short, or
        that was deleted and made again.
        """

    def confirm(self, study: str) -> None:
        """Return once all that the study holds is as durable as an append promises.

        A repeated request is answered from the log. Its first attempt may have been stored but
        never made durable, so call this before acknowledging it.
        """

    def studies(self) -> Sequence[str]:
        """The names of all studies, sorted."""

    def delete(self, study: str, *, length: int, after: bytes) -> bool:
        """Remove the log and its blobs, on the same condition as `append`."""

    def blob(self, study: str, name: str) -> bytes | None:
        """The blob of that name, if there is one."""

    def blob_names(self, study: str) -> Sequence[str]:
        """The names of the study's blobs, sorted."""

    def ping(self) -> None:
        """Return if the store answers."""

    def warnings(self) -> Sequence[str]:
        """The ways in which the store's present settings could lose studies, in plain words."""

    def close(self) -> None:
        """Let go of connections and files."""
