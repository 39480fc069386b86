"""A client that needs no server: its calls go through the same gateway, in this process."""

from google.protobuf.message import Message

import choicebo
from choicebo_server.compute.workers import InProcess
from choicebo_server.errors import Reason, Refusal
from choicebo_server.gateway import Gateway
from choicebo_server.service import Service
from choicebo_server.stores import Store, open_store


class LocalTransport:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._gateway = Gateway(Service(store, InProcess()))

    def call(self, method: str, request: Message, timeout: float) -> Message:
        """Ignores `timeout`, because a fit in this process cannot be interrupted."""
        try:
            return self._gateway.call(method, request)
        except Refusal as refusal:
            reason, message = refusal.reason, refusal.message
            if reason is Reason.INTERNAL:  # there is no server's log to look in
                message = f"a fault in choicebo itself: {refusal.__cause__!r}"
            raise choicebo.Error(
                reason.code, reason.name, message, refusal.field, refusal.arguments
            ) from refusal

    def close(self) -> None:
        self._store.close()


def open_local(url: str) -> choicebo.Client:
    """A client that works straight on the store at `url`."""
    return choicebo.Client(LocalTransport(open_store(url)))
