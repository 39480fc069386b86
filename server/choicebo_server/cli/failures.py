"""How a command fails: one line for each mistake, and an exit code that says of what kind."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import IO, Any

import click
from grpc import StatusCode

import choicebo
from choicebo_server.errors import Refusal
from choicebo_server.formats.files import BadFile

_JOINERS = "\u200c\u200d"  # unseen, but part of the spelling in some scripts


class Exit(IntEnum):
    FAULT = 1
    USAGE = 2
    INVALID = 3
    NOT_FOUND = 4
    CONFLICT = 5
    TRY_AGAIN = 6
    NOT_ALLOWED = 7
    DRIFTED = 8
    INTERRUPTED = 130


EXITS = {
    StatusCode.INVALID_ARGUMENT: Exit.INVALID,
    StatusCode.NOT_FOUND: Exit.NOT_FOUND,
    StatusCode.ALREADY_EXISTS: Exit.CONFLICT,
    StatusCode.FAILED_PRECONDITION: Exit.CONFLICT,
    StatusCode.ABORTED: Exit.CONFLICT,
    StatusCode.UNAVAILABLE: Exit.TRY_AGAIN,
    StatusCode.DEADLINE_EXCEEDED: Exit.TRY_AGAIN,
    StatusCode.RESOURCE_EXHAUSTED: Exit.TRY_AGAIN,
    StatusCode.UNAUTHENTICATED: Exit.NOT_ALLOWED,
    StatusCode.PERMISSION_DENIED: Exit.NOT_ALLOWED,
}


_NEXT_STEPS = {
    "STUDY_NOT_FOUND": "'choicebo studies' lists them",
    "STUDY_EXISTS": "'choicebo update' applies an edited file",
}


class Failure(click.ClickException):
    def __init__(self, code: Exit, *lines: str) -> None:
        super().__init__("\n".join(lines))
        self.exit_code = code  # type: ignore[misc]
        self.lines = lines

    def show(self, file: IO[Any] | None = None) -> None:
        for line in self.lines:
            click.echo(f"Error: {printable(line)}", file, err=True)


def refused(error: choicebo.Error | Refusal, message: str) -> Failure:
    """A refusal in these words, with the command that helps if there is one."""
    if isinstance(error, Refusal):
        code, reason = error.reason.code, error.reason.name
    else:
        code, reason = error.code, error.reason
    if step := _NEXT_STEPS.get(reason):
        message = f"{message} ({step})"
    # A full study shares its status code with a busy server, but waiting will not help it.
    is_full = reason == "QUOTA_EXCEEDED"
    return Failure(Exit.CONFLICT if is_full else EXITS.get(code, Exit.FAULT), message)


def printable(text: str) -> str:
    """The text on one line, with anything that a terminal would act on spelt out."""
    line = " ".join(text.split())
    return "".join(c if c.isprintable() or c in _JOINERS else ascii(c)[1:-1] for c in line)


@contextmanager
def explained() -> Iterator[None]:
    """Turns every error that a user can cause into a `Failure`."""
    try:
        yield
    except click.UsageError as error:
        hint = f" (see '{error.ctx.command_path} --help')" if error.ctx else ""
        raise Failure(Exit.USAGE, error.format_message().rstrip(".") + hint) from error
    except BadFile as error:
        raise Failure(Exit.INVALID, *map(str, error.problems)) from error
    except UnicodeEncodeError as error:
        message = f"{error.object[:80]!r} cannot be written as {error.encoding}"
        raise Failure(Exit.INVALID, message) from error
    except (choicebo.Error, Refusal) as error:
        raise refused(error, str(error)) from error
    except OSError as error:
        if error.errno == errno.EPIPE:  # as under `| head`, which click ends quietly
            raise
        code = Exit.NOT_FOUND if isinstance(error, FileNotFoundError) else Exit.FAULT
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise Failure(code, message) from error
    except (KeyboardInterrupt, click.Abort) as error:
        raise Failure(Exit.INTERRUPTED, "interrupted") from error
