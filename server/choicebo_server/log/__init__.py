"""One append-only log for each study is the only truth, and a study is a fold over it."""

from collections.abc import Sequence

from choicebo_server.log.deletions import DELETIONS
from choicebo_server.log.events import unseal
from choicebo_server.stores.base import Store

__all__ = ["study_names", "verify"]


def study_names(store: Store) -> list[str]:
    """The names of the store's studies, sorted."""
    return [name for name in store.studies() if name != DELETIONS]


def verify(events: Sequence[bytes]) -> None:
    """Raise a `Refusal` unless these events are a whole, readable log."""
    previous_id = ""
    for position, sealed in enumerate(events or [b""]):
        previous_id = unseal(sealed, position=position, previous_id=previous_id).id
