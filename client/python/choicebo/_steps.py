"""How the blocking and the asyncio client share their logic.

Each operation is written once, as a generator that yields the calls it needs and is sent their
replies. It does no I/O itself, so either client can run it.
"""

import inspect
from collections.abc import Callable, Generator
from typing import Any, NamedTuple, TypeVar, get_args

from google.protobuf.message import Message

T = TypeVar("T")

# The largest page that the server gives, for the fewest round trips.
PAGE_SIZE = 1000


class Rpc(NamedTuple):
    request: Message
    timeout: float | None = None

    @property
    def method(self) -> str:
        return self.request.DESCRIPTOR.name.removesuffix("Request")


Steps = Generator[Rpc, Any, T]


def all_pages(request: Any, field: str) -> Steps[list[Any]]:
    """The items in `field` of every page of a list."""
    request.page_size = PAGE_SIZE
    items = []
    while True:
        page = yield Rpc(request)
        items += getattr(page, field)
        if not page.next_page_token:
            return items
        request.page_token = page.next_page_token


def describe(method: T, operation: Callable[..., Steps[Any]], returns: str = "") -> T:
    """Gives a client's method its operation's name, docstring and arguments, for `help`."""
    signature = inspect.signature(operation)
    arguments = [argument for name, argument in signature.parameters.items() if name != "self"]
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    result = returns or get_args(signature.return_annotation)[-1]
    shown: Any = method
    shown.__name__ = shown.__qualname__ = operation.__name__
    shown.__doc__ = operation.__doc__
    shown.__signature__ = inspect.Signature([own, *arguments], return_annotation=result)
    return method
