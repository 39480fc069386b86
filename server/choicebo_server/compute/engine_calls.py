"""The calls that need the engine. Each works on a snapshot, so no write waits for it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Protocol, TypeVar, cast

from cachetools import LRUCache
from google.protobuf.message import Message

import choicebo_engine as engine
from choicebo.v1.service_pb2 import (
    AskResponse,
    ConcludeResponse,
    DiagnoseResponse,
    PredictResponse,
    RecommendResponse,
    WatchResponse,
)
from choicebo_engine.results import Conclusion, NoConclusionError, Proposal
from choicebo_engine.space import Settings
from choicebo_server import conversion
from choicebo_server.compute import jobs, verbs
from choicebo_server.compute.fits import Fits
from choicebo_server.compute.patience import Patience
from choicebo_server.compute.turns import Turns
from choicebo_server.compute.work_queue import Work
from choicebo_server.compute.worker_process import Job
from choicebo_server.compute.workers import Runner
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.journal import Journal
from choicebo_server.log.state import Snapshot
from choicebo_server.rules import batches, lists, proposals, requests, tastes, widening
from choicebo_server.stores.base import Store

# Kept back from a call's deadline, to store the result and reply.
REPLY_SECONDS = 0.2
# How often an Ask fits again because a part was lost during the fit. After that, its comparisons
# leave the part out.
REFITS_FOR_LOST_PARTS = 2
# Memory for replies of Recommend, Conclude and Diagnose, which a dashboard keeps asking for.
REPLY_CACHE_BYTES = 8 * 2**20
CACHE_ENTRY_OVERHEAD = 500

T = TypeVar("T")
M = TypeVar("M", bound=Message)


class Call(Protocol):
    @property
    def deadline(self) -> float | None: ...

    @property
    def cancelled(self) -> Callable[[], bool]: ...

    @property
    def blind(self) -> bool: ...


class EngineCalls:
    """Each public method is a call of the same name, which may wait for a worker."""

    def __init__(self, store: Store, journal: Journal, runner: Runner, *, seconds: float) -> None:
        self._journal = journal
        self._runner = runner
        self._seconds = seconds
        self._turns = Turns(store)
        self._fits = Fits(store)
        self._replies: LRUCache[tuple[str, str], bytes] = LRUCache(
            REPLY_CACHE_BYTES, getsizeof=lambda reply: len(reply) + CACHE_ENTRY_OVERHEAD
        )
        self._replies_lock = threading.Lock()

    def ask(self, request: requests.Ask, call: Call) -> AskResponse:
        name, receipt, deadline = request.study, request.receipt(), call.deadline
        if (first := self._journal.first_reply(name, receipt, deadline)) is not None:
            return cast(AskResponse, first)  # without waiting in line
        with self._turns.take(name, receipt, self._patience(call)) as patience:
            attempt = 0
            while (first := self._journal.first_reply(name, receipt, deadline)) is None:
                with self._journal.read(name, deadline) as state:
                    batches.checked(state, request.batch, "batch")
                    snapshot = self._journal.snapshot(name, state)
                record = partial(
                    proposals.record,
                    snapshot=snapshot,
                    proposal=self._propose(snapshot, request, patience),
                    batch=request.batch,
                    allow_lost_parts=attempt >= REFITS_FOR_LOST_PARTS,
                )
                patience.require_caller()
                try:
                    reply = self._journal.write(name, receipt, record, deadline)
                except proposals.Outdated:
                    attempt += 1
                else:
                    self._fits.forget(name)
                    return reply
            return cast(AskResponse, first)

    def recommend(self, request: requests.Recommend, call: Call) -> RecommendResponse:
        def compute(snapshot: Snapshot) -> RecommendResponse:
            context = _context(snapshot, request.context, complete=False)
            taste = tastes.keywords(snapshot, request)
            verb = partial(verbs.recommend, context=context, limit=request.limit, **taste)
            found, warnings = self._read(verb, snapshot, request, call)
            best = conversion.recommendations(found, snapshot)
            return RecommendResponse(
                recommendations=lists.within_reply_limit(best), **conversion.warnings(warnings)
            )

        return self._cached(RecommendResponse, request, compute, call)

    def conclude(self, request: requests.Conclude, call: Call) -> ConcludeResponse:
        def compute(snapshot: Snapshot) -> ConcludeResponse:
            context = _context(snapshot, request.context, complete=False)
            verb = partial(engine.conclude, context=context, **tastes.keywords(snapshot, request))
            with conversion.settings_faults("context"):
                found = self._confirmed_before_widening(verb, snapshot, request, call)
                found = found or self._read(verb, snapshot, request, call)
            return ConcludeResponse(conclusion=conversion.conclusion(found, snapshot))

        return self._cached(ConcludeResponse, request, compute, call)

    def predict(self, request: requests.Predict, call: Call) -> PredictResponse:
        with self._journal.read(request.study, call.deadline) as state:
            snapshot = self._journal.snapshot(request.study, state)
        space = conversion.space(snapshot.definition)
        sets = []
        for index, members in enumerate(request.sets):
            cleaned = []
            for member, settings in enumerate(members.settings):
                with conversion.settings_faults(f"sets[{index}].settings[{member}]"):
                    cleaned.append(space.clean(settings))
            sets.append(cleaned)
        verb = partial(verbs.predict, sets=sets, **tastes.keywords(snapshot, request))
        found = self._read(verb, snapshot, request, call)
        return PredictResponse(predictions=starmap(conversion.prediction, found))

    def diagnose(self, request: requests.Read, call: Call) -> DiagnoseResponse:
        def compute(snapshot: Snapshot) -> DiagnoseResponse:
            found = self._read(verbs.diagnose, snapshot, request, call)
            return DiagnoseResponse(diagnosis=conversion.diagnosis(found, snapshot))

        return self._cached(DiagnoseResponse, request, compute, call)

    def watch(self, request: requests.Watch, call: Call) -> WatchResponse:
        def compute(snapshot: Snapshot) -> WatchResponse:
            verb = partial(
                engine.watch, context=_context(snapshot, request.context, complete=False)
            )
            found = self._read(verb, snapshot, request, call)
            return WatchResponse(watch=conversion.watch(found, snapshot))

        return self._cached(WatchResponse, request, compute, call)

    def _confirmed_before_widening(
        self,
        verb: Callable[..., Conclusion],
        snapshot: Snapshot,
        request: requests.Conclude,
        call: Call,
    ) -> Conclusion | None:
        definition, stored = snapshot.before_updates
        if not widening.is_only_wider(definition, snapshot.definition):
            return None
        if not any(part.role for part in snapshot.candidates):
            return None
        checkpoint = self._journal.checkpoint(request.study, stored)
        # An id of its own, since work with the same id and request is done only once.
        last_id = f"before {snapshot.last_id}"
        before = replace(snapshot, definition=definition, checkpoint=checkpoint, last_id=last_id)
        found = self._read(verb, before, request, call)
        return found if found.status == "confirmed" else None

    def _propose(self, snapshot: Snapshot, request: requests.Ask, patience: Patience) -> Proposal:
        if snapshot.definition.paused:
            raise Refusal.of("STUDY_PAUSED", "study", study=request.study)
        proposals.require_room(snapshot, request)
        # Comparisons among parts that exist need no context.
        context = _context(snapshot, request.context, complete=request.count != 0)
        verb = partial(engine.ask, count=request.count, context=context, confirm=request.confirm)
        verb = partial(verb, batch=request.batch, **tastes.keywords(snapshot, request))
        new_parts = 0 if request.confirm else 1 if request.count is None else request.count
        with conversion.settings_faults("context"):
            return self._run(verb, snapshot, request, patience, new_parts=new_parts)

    def _cached(
        self,
        kind: type[M],
        request: requests.Read,
        compute: Callable[[Snapshot], M],
        call: Call,
    ) -> M:
        """The reply that this request got at the study's last event, or else a new one."""
        with self._journal.read(request.study, call.deadline) as state:
            key = (state.last_id, repr((request, call.blind)))
            with self._replies_lock:
                if (known := self._replies.get(key)) is not None:
                    return kind.FromString(known)
            snapshot = self._journal.snapshot(request.study, state)
        reply = compute(snapshot)
        with self._replies_lock, suppress(ValueError):  # one larger than the cache is not kept
            self._replies[key] = reply.SerializeToString()
        return reply

    def _read(
        self, verb: Callable[..., T], snapshot: Snapshot, request: requests.Read, call: Call
    ) -> T:
        if call.blind:
            verb = partial(verbs.without_blind_parts, verb)
            # An id of its own, since work with the same id and request is done only once.
            snapshot = replace(snapshot, last_id=f"blind {snapshot.last_id}")
        return self._run(verb, snapshot, request, self._patience(call))

    def _run(
        self,
        verb: Callable[..., T],
        snapshot: Snapshot,
        request: requests.Read | requests.Ask,
        patience: Patience,
        *,
        new_parts: int = 0,
    ) -> T:
        name, shared = request.study, self._fits.shared(request.study)

        def prepare() -> Job[T]:
            if isinstance(request, requests.Watch):
                return partial(jobs.without_fit, snapshot, verb)
            known = [*self._fits.own(name), *shared]
            return partial(jobs.answer, snapshot, verb, known, new_parts=new_parts)

        work = Work(
            prepare,
            key=(snapshot.last_id, repr(request)),
            urgent=isinstance(request, requests.Ask),
            group=snapshot.last_id,
            on_step=partial(self._fits.keep, name),
        )
        try:
            return self._runner.run(work, patience)
        except NoConclusionError as error:
            arguments = {"code": error.notice.code}
            raise Refusal(Reason.NO_CONCLUSION, str(error), "study", arguments) from None

    def _patience(self, call: Call) -> Patience:
        seconds = self._seconds
        if call.deadline is not None:
            seconds = min(seconds, call.deadline - time.monotonic() - REPLY_SECONDS)
        if seconds <= 0:
            raise Refusal(Reason.FIT_TIMED_OUT, "the call's deadline leaves no time for a fit")
        return Patience(seconds, call.cancelled)


def _context(snapshot: Snapshot, given: Settings, *, complete: bool) -> Settings | None:
    with conversion.settings_faults("context"):
        return conversion.space(snapshot.definition).clean_context(given, complete=complete) or None
