"""The asyncio client. It has the methods of the blocking one, to be awaited."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import grpc
from google.protobuf.message import Message

from choicebo import _catalogue
from choicebo._channel import Channel, Tls
from choicebo._operations import Operations
from choicebo._retries import RETRY_FOR, TIMEOUT, Attempts, Policy
from choicebo._steps import Steps, describe
from choicebo.results import StudyInfo

__all__ = ["Client", "Study", "connect"]

P = ParamSpec("P")
T = TypeVar("T")
Later = Coroutine[Any, Any, T]


def connect(
    address: str = "localhost:50051",
    *,
    token: str | None = None,
    tls: Tls | bool | None = False,
    timeout: float = TIMEOUT,
    retry_for: float = RETRY_FOR,
) -> "Client":
    """Like `choicebo.connect`. Call it inside the event loop that will use the client."""
    policy = Policy(timeout, retry_for)
    return Client(Channel(grpc.aio, address, token, tls), policy)


def _on_client(operation: Callable[P, Steps[T]]) -> Callable[Concatenate["Client", P], Later[T]]:
    async def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(operation(*args, **kwargs))

    return describe(method, operation)


def _opening(
    operation: Callable[P, Steps[StudyInfo]],
) -> Callable[Concatenate["Client", P], Later["Study"]]:
    async def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> "Study":
        return Study(self, await self._run(operation(*args, **kwargs)))

    return describe(method, operation, returns="Study")


def _on_study(
    operation: Callable[Concatenate[Operations, P], Steps[T]],
) -> Callable[Concatenate["Study", P], Later[T]]:
    async def method(self: "Study", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._client._run(operation(self._operations, *args, **kwargs))

    return describe(method, operation)


class Client:
    """A connection to a server, from `connect`. Close it, or use it in an `async with` block."""

    def __init__(self, channel: Channel, policy: Policy) -> None:
        self._channel = channel
        self._policy = policy

    create_study = _opening(_catalogue.create_study)
    study = _opening(_catalogue.study)
    studies = _on_client(_catalogue.studies)
    unreadable_studies = _on_client(_catalogue.unreadable_studies)
    delete_study = _on_client(_catalogue.delete_study)

    async def call(self, method: str, request: Message, *, timeout: float | None = None) -> Any:
        """Makes a call with the messages of `choicebo.v1`, a request id, a deadline and retries."""
        attempts = Attempts(self._policy, method, request, timeout)
        while True:
            try:
                reply = await self._channel.start(method, attempts.request, attempts.seconds_left())
            except grpc.RpcError as failure:
                error = self._channel.error(failure)
            except asyncio.CancelledError:
                # Closing a channel cancels its calls, which must not pass for a cancelled task.
                if (task := asyncio.current_task()) and not task.cancelling():
                    attempts.require_open()
                raise
            else:
                attempts.succeeded()
                return reply
            await asyncio.sleep(attempts.pause_after(error))

    async def close(self) -> None:
        self._policy.closed = True
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, steps: Steps[T]) -> T:
        reply = None
        while True:
            try:
                rpc = steps.send(reply)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            reply = await self.call(rpc.method, rpc.request, timeout=rpc.timeout)


class Study:
    """One study on a server. Get it from `Client.create_study` or `Client.study`."""

    def __init__(self, client: Client, info: StudyInfo) -> None:
        self.name = info.name
        self._client = client
        self._operations = Operations(info)

    def __repr__(self) -> str:
        return f"<choicebo.aio.Study {self.name!r}>"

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
