"""How a space refuses a definition or settings."""

from collections.abc import Iterator
from contextlib import contextmanager


class SpaceError(ValueError):
    """`field` is a path such as `parameters[2].low`, or for settings a parameter's name."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class EmptySpaceError(SpaceError):
    """No settings keep the bounds, the steps and the constraints at once."""


@contextmanager
def inside(path: str) -> Iterator[None]:
    """Puts `path` before the field of any refusal."""
    try:
        yield
    except SpaceError as error:
        raise SpaceError(f"{path}.{error.field}", error.message) from None
