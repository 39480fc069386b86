"""Every transport calls the service through this, for the same tokens, roles, limits and logs."""

import logging
import re
import time
from collections.abc import Callable
from itertools import product
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from choicebo.v1 import service_pb2
from choicebo_engine.notices.production import CALLS_FOR_ACTION
from choicebo_server.access.blinding import blind
from choicebo_server.access.rate import RateLimit
from choicebo_server.access.roles import ANYONE, KEPT_FROM_JUDGES, LEAST_ROLE, REPORTS, Caller, Role
from choicebo_server.access.tokens import Tokens
from choicebo_server.errors import Reason, Refusal
from choicebo_server.service import Call, Service
from choicebo_server.telemetry.metrics import Metrics

log = logging.getLogger(__name__)

SERVICE = service_pb2.DESCRIPTOR.services_by_name["ChoiceService"]
METHODS: dict[str, tuple[type[Message], type[Message]]] = {
    method.name: (GetMessageClass(method.input_type), GetMessageClass(method.output_type))
    for method in SERVICE.methods
}
_HANDLERS = {method: re.sub("(?<!^)(?=[A-Z])", "_", method).lower() for method in METHODS}

# Refusals that point to a fault in the deployment, with their log levels.
_SERVER_FAULTS = {
    Reason.INTERNAL: logging.ERROR,
    Reason.STUDY_DAMAGED: logging.ERROR,
    Reason.NEWER_FORMAT: logging.WARNING,
    Reason.STORE_UNAVAILABLE: logging.WARNING,
    Reason.WORKER_UNAVAILABLE: logging.WARNING,
    Reason.FIT_TIMED_OUT: logging.WARNING,
    Reason.OVERLOADED: logging.WARNING,
}
# A rate-limited caller sends many calls, and a line for each would fill the log.
_LOG_LEVELS = {**_SERVER_FAULTS, Reason.RATE_LIMITED: logging.DEBUG}


class Gateway:
    """With no options it lets everybody do everything, and records nothing.

    With `metrics`, calls are counted and logged.
    """

    def __init__(
        self,
        service: Service,
        *,
        tokens: Tokens | None = None,
        rate: RateLimit | None = None,
        metrics: Metrics | None = None,
    ) -> None:
        self._service = service
        self._tokens = tokens
        self._rate = rate
        self._metrics = metrics
        self._running: set[object] = set()
        if metrics:
            metrics.calls_running.set_function(lambda: self.calls_running)
            # Alerts use increase(), which misses the step that brings a series into being.
            for method, reason in product(METHODS, _SERVER_FAULTS):
                metrics.calls.labels(method, reason.code.name, reason.name)

    @property
    def needs_token(self) -> bool:
        return self._tokens is not None

    @property
    def calls_running(self) -> int:
        return len(self._running)

    def identify(self, token: str | None, *, peer: str = "", method: str = "") -> Caller:
        """Who holds the token. A transport asks before it reads a request, which may be large."""
        if self._tokens is None:
            return ANYONE
        try:
            try:
                return self._tokens.identify(token)
            except Refusal:
                self._charge(peer)
                raise
        except Refusal as refusal:
            self._record(method, None, None, peer, refusal, 0)
            raise

    def call(
        self,
        method: str,
        request: Message,
        *,
        token: str | None = None,
        peer: str = "",
        deadline: float | None = None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Message:
        """Carry out a call, or raise a Refusal and nothing else.

        `peer` is the caller's host, without a port. `deadline` is on the `time.monotonic` clock.
        A call that waits for a fit keeps asking `cancelled` whether the caller has hung up.
        """
        started = time.perf_counter()
        caller = self.identify(token, peer=peer, method=method)
        refusal = None
        self._running.add(marker := object())
        try:
            self._charge(peer if caller is ANYONE else f"token {caller.name}")
            _authorise(caller, method, request)
            handler = getattr(self._service, _HANDLERS[method])
            call = Call(deadline, caller.may_see, cancelled, blind=caller.role is Role.JUDGE)
            response: Message = handler(request, call)
            if isinstance(response, service_pb2.WatchResponse):
                self._record_watch(request, response)
            if call.blind:
                blind(response)
            return response
        except Refusal as error:
            refusal = error
            raise
        except Exception as error:
            refusal = Refusal(Reason.INTERNAL, "a fault in the server; its log has the details")
            raise refusal from error
        finally:
            self._running.remove(marker)
            self._record(method, request, caller, peer, refusal, time.perf_counter() - started)

    def _charge(self, account: str) -> None:
        if self._rate:
            self._rate.charge(account)

    def _record_watch(self, request: Message, response: service_pb2.WatchResponse) -> None:
        """The metric has no label for the study, so the log says which one has drifted."""
        if self._metrics is None:
            return
        self._metrics.watches.labels(code := response.watch.advice.code).inc()
        if code in CALLS_FOR_ACTION:
            log.warning("production has drifted", extra={"study": _study_of(request), "code": code})

    def _record(
        self,
        method: str,
        request: Message | None,
        caller: Caller | None,
        peer: str,
        refusal: Refusal | None,
        seconds: float,
    ) -> None:
        if self._metrics is None:
            return
        code, reason = (refusal.reason.code.name, refusal.reason.name) if refusal else ("OK", "")
        self._metrics.calls.labels(method, code, reason).inc()
        self._metrics.call_seconds.labels(method).observe(seconds)

        request_id = getattr(request, "request_id", None)
        if refusal:
            level = _LOG_LEVELS.get(refusal.reason, logging.INFO)
        else:  # pages poll, so reads far outnumber writes
            level = logging.DEBUG if request_id is None else logging.INFO
        if not log.isEnabledFor(level):
            return
        fields = {
            "method": method,
            "study": _study_of(request),
            "request_id": request_id,
            "caller": caller and caller.name,
            "peer": peer,
            "code": code,
            "reason": reason,
            "why": refusal and str(refusal),
            "ms": round(seconds * 1000, 2),
        }
        cause = refusal.__cause__ if refusal and refusal.reason is Reason.INTERNAL else None
        log.log(level, "call", extra={k: v for k, v in fields.items() if v}, exc_info=cause)


def _authorise(caller: Caller, method: str, request: Any) -> None:
    action = REPORTS if method == "Tell" and request.reports else method
    if (method == "Tell" and request.HasField("reference_id")) or (
        method == "AddCandidates" and request.as_reference
    ):
        action = "UpdateStudy"
    if not caller.may(action):
        if action in KEPT_FROM_JUDGES:
            message = f"{method} is kept from a judge's token, so that judging stays blind"
            raise Refusal(Reason.NOT_ALLOWED, message)
        what, field = ("a report", "reports") if action == REPORTS else (method, "")
        if action not in (method, REPORTS):
            what = "naming the reference"
        raise Refusal(
            Reason.NOT_ALLOWED,
            f"{what} needs the {LEAST_ROLE[action]} role; this token's is {caller.role}",
            field,
        )
    study = _study_of(request)
    if study is not None and not caller.may_see(study):
        raise Refusal(Reason.NOT_ALLOWED, "this token is limited to other studies", "study")


def _study_of(request: Message | None) -> str | None:
    study = getattr(request, "study", None)
    return study if study is None or isinstance(study, str) else str(study.name)
