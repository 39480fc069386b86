"""The blocking client."""

import time
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

import grpc
from google.protobuf.message import Message

from choicebo import _catalogue
from choicebo._channel import Channel, Tls
from choicebo._operations import Operations
from choicebo._retries import RETRY_FOR, TIMEOUT, Attempts, Policy
from choicebo._steps import Steps, describe
from choicebo.errors import Error
from choicebo.results import StudyInfo

P = ParamSpec("P")
T = TypeVar("T")


class Transport(Protocol):
    """Carries one try of a call to the service."""

    def call(self, method: str, request: Any, timeout: float) -> Any:
        """Returns the response message, or raises `choicebo.Error`."""

    def close(self) -> None: ...


def connect(
    address: str = "localhost:50051",
    *,
    token: str | None = None,
    tls: Tls | bool | None = False,
    timeout: float = TIMEOUT,
    retry_for: float = RETRY_FOR,
) -> "Client":
    """Returns a client of the server at HOST:PORT. It connects at its first call.

    Each call may take `timeout` seconds in all. While the server is out of reach or busy, a call
    is tried again for `retry_for` seconds.
    """
    return Client(_Grpc(Channel(grpc, address, token, tls)), timeout=timeout, retry_for=retry_for)


class _Grpc:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def call(self, method: str, request: Any, timeout: float) -> Any:
        try:
            return self._channel.start(method, request, timeout)
        except grpc.RpcError as failure:
            raise self._channel.error(failure) from None

    def close(self) -> None:
        self._channel.close()


def _on_client(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(operation(*args, **kwargs))

    return describe(method, operation)


def _opening(
    operation: Callable[P, Steps[StudyInfo]],
) -> Callable[Concatenate["Client", P], "Study"]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> "Study":
        return Study(self, self._run(operation(*args, **kwargs)))

    return describe(method, operation, returns="Study")


def _on_study(
    operation: Callable[Concatenate[Operations, P], Steps[T]],
) -> Callable[Concatenate["Study", P], T]:
    def method(self: "Study", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._client._run(operation(self._operations, *args, **kwargs))

    return describe(method, operation)


class Client:
    """A connection to a server. Threads may share it. Close it, or use it in a `with` block."""

    def __init__(
        self, transport: Transport, *, timeout: float = TIMEOUT, retry_for: float = RETRY_FOR
    ) -> None:
        self._transport = transport
        self._policy = Policy(timeout, retry_for)

    create_study = _opening(_catalogue.create_study)
    study = _opening(_catalogue.study)
    studies = _on_client(_catalogue.studies)
    unreadable_studies = _on_client(_catalogue.unreadable_studies)
    delete_study = _on_client(_catalogue.delete_study)

    def call(self, method: str, request: Message, *, timeout: float | None = None) -> Any:
        """Makes a call with the messages of `choicebo.v1`, a request id, a deadline and retries."""
        attempts = Attempts(self._policy, method, request, timeout)
        while True:
            try:
                reply = self._transport.call(method, attempts.request, attempts.seconds_left())
            except Error as error:
                time.sleep(attempts.pause_after(error))
            else:
                attempts.succeeded()
                return reply

    def close(self) -> None:
        self._policy.closed = True
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, steps: Steps[T]) -> T:
        reply = None
        while True:
            try:
                rpc = steps.send(reply)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            reply = self.call(rpc.method, rpc.request, timeout=rpc.timeout)


class Study:
    """One study on a server. Get it from `Client.create_study` or `Client.study`."""

    def __init__(self, client: Client, info: StudyInfo) -> None:
        self.name = info.name
        self._client = client
        self._operations = Operations(info)

    def __repr__(self) -> str:
        return f"<choicebo.Study {self.name!r}>"

    ask = _on_study(Operations.ask)
    tell = _on_study(Operations.tell)
    skip = _on_study(Operations.skip)
    report = _on_study(Operations.report)
    tell_all = _on_study(Operations.tell_all)
    retract = _on_study(Operations.retract)
    add = _on_study(Operations.add)
    import_history = _on_study(Operations.import_history)
    candidates = _on_study(Operations.candidates)
    comparisons = _on_study(Operations.comparisons)
    choices = _on_study(Operations.choices)
    open_work = _on_study(Operations.open_work)
    recommend = _on_study(Operations.recommend)
    predict = _on_study(Operations.predict)
    diagnose = _on_study(Operations.diagnose)
    attach_photo = _on_study(Operations.attach_photo)
    photo = _on_study(Operations.photo)
    info = _on_study(Operations.info)
    update = _on_study(Operations.update)
    pause = _on_study(Operations.pause)
    resume = _on_study(Operations.resume)
    delete = _on_study(Operations.delete)
