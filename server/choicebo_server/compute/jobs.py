"""What a worker does for a call: bring the fit up to date, and then answer from it.

The fit depends on the study and its stored checkpoint, and never on the call. So any call may use
the fit of another, and its result is the same as if it had made its own.
"""

import hashlib
import pickle
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import choicebo_engine as engine
from choicebo_server import conversion
from choicebo_server.log.state import Snapshot

T = TypeVar("T")

DIGEST_BYTES = hashlib.sha256().digest_size


@dataclass(frozen=True)
class Fit:
    """`inputs` is a digest of all that went into `checkpoint`, which took `seconds` to make.

    `rejected` means that the engine could not start from the stored checkpoint.
    """

    inputs: bytes
    checkpoint: bytes
    seconds: float = 0
    rejected: bool = False

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fit":
        return cls(data[:DIGEST_BYTES], data[DIGEST_BYTES:])

    def to_bytes(self) -> bytes:
        return self.inputs + self.checkpoint


def answer(
    snapshot: Snapshot, verb: Callable[..., T], known: Sequence[Fit], *, new_parts: int = 0
) -> Generator[Fit | None, None, T]:
    """Yields the fit if it is a new one. Converting a large study is slow, so it is done here.

    An Ask gives its `new_parts`, since it needs no fit while the design lasts.
    """
    study, checkpoint, new = conversion.study(snapshot), snapshot.checkpoint, None
    seed = _fit_seed(snapshot)
    inputs = digest(study, seed, checkpoint)
    if not new_parts or len(study.tried()) + new_parts > study.initial_candidates:
        fit = next((each for each in known if each.inputs == inputs), None)
        if fit is None:
            started = time.monotonic()
            fit = Fit(inputs, engine.fit(study, seed=seed, checkpoint=checkpoint))
            if fit.checkpoint != checkpoint:
                seconds = time.monotonic() - started
                new = replace(fit, seconds=seconds, rejected=_is_rejected(checkpoint, study))
        checkpoint = fit.checkpoint
    yield new
    return verb(study, seed=conversion.seed(snapshot), checkpoint=checkpoint)


def without_fit(snapshot: Snapshot, verb: Callable[..., T]) -> Generator[None, None, T]:
    """For a verb that seldom needs a model, and then fits its own."""
    yield None
    return verb(conversion.study(snapshot))


def digest(study: engine.Study, seed: int, checkpoint: bytes) -> bytes:
    """Take it before the study is used, which caches values that would be pickled with it."""
    return hashlib.sha256(pickle.dumps((study, seed, checkpoint))).digest()


def _is_rejected(checkpoint: bytes, study: engine.Study) -> bool:
    from choicebo_engine.learning.checkpoint import Checkpoint  # imports torch

    return bool(checkpoint) and not Checkpoint.read(checkpoint, study).fits


def _fit_seed(snapshot: Snapshot) -> int:
    text = f"{snapshot.definition.options.seed} {snapshot.answers}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")
