"""Which parts were made together. The parts of one Ask were, unless they name a batch."""

from collections.abc import Iterable

from choicebo.v1.candidate_pb2 import Candidate
from choicebo_server.log.state import UNNAMED_BATCH, State, unnamed_batch
from choicebo_server.rules.fields import invalid


def checked(study: State, name: str, field: str) -> str:
    """A name in the form of an unnamed batch's must be one, or a later Ask could be given it."""
    if UNNAMED_BATCH.fullmatch(name) and name not in study.batches:
        message = f"the study has no batch {name!r}, and only an Ask gives such names"
        raise invalid(field, message)
    return name


def renumber(added: Iterable[tuple[int, Candidate]], held: dict[str, str]) -> None:
    """Keeps another study's unnamed batches apart from this one's.

    `added` holds imported parts with their positions. `held` gives this study's batch for each one
    of the import that already has a part here.
    """
    for position, part in added:
        if UNNAMED_BATCH.fullmatch(part.batch):
            part.batch = held.setdefault(part.batch, unnamed_batch(position))
