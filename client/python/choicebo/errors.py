"""The one exception that the client raises."""

from collections.abc import Mapping

from grpc import StatusCode


class Error(Exception):
    """A call that failed, on the server, on the way there or before it was sent.

    `reason` is a name from `errors.proto`, such as "CHOSEN_NOT_SHOWN". If the server gave none,
    it is the code's name, such as "UNAVAILABLE". `field` is the path of the field at fault.
    `arguments` are the values that the message speaks of, by name.
    `request_id` is the id that a write was sent under: send it again to learn how it ended.
    """

    def __init__(
        self,
        code: StatusCode,
        reason: str,
        message: str,
        field: str = "",
        arguments: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(code, reason, message, field)
        self.code = code
        self.reason = reason
        self.message = message
        self.field = field
        self.arguments = dict(arguments or {})
        self.request_id = ""

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


def invalid(field: str, message: str) -> Error:
    """The error that the server would give for this field, found without asking it."""
    return Error(StatusCode.INVALID_ARGUMENT, "INVALID_FIELD", message, field)
