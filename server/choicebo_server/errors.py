"""The one kind of error that reaches a caller, whatever the transport."""

from collections.abc import Mapping
from enum import Enum

from grpc import StatusCode


class Reason(Enum):
    """The reasons of `errors.proto`, each with its status code."""

    INVALID_FIELD = StatusCode.INVALID_ARGUMENT
    LIMIT_EXCEEDED = StatusCode.INVALID_ARGUMENT
    EMPTY_SPACE = StatusCode.INVALID_ARGUMENT
    CHOSEN_NOT_SHOWN = StatusCode.INVALID_ARGUMENT
    EMPTY_CHOICE = StatusCode.INVALID_ARGUMENT
    REPEATED_CANDIDATE = StatusCode.INVALID_ARGUMENT
    REQUEST_ID_REUSED = StatusCode.INVALID_ARGUMENT
    STUDY_NOT_FOUND = StatusCode.NOT_FOUND
    CANDIDATE_NOT_FOUND = StatusCode.NOT_FOUND
    COMPARISON_NOT_FOUND = StatusCode.NOT_FOUND
    CHOICE_NOT_FOUND = StatusCode.NOT_FOUND
    MARK_NOT_FOUND = StatusCode.NOT_FOUND
    PHOTO_NOT_FOUND = StatusCode.NOT_FOUND
    STUDY_EXISTS = StatusCode.ALREADY_EXISTS
    ALREADY_ANSWERED = StatusCode.ALREADY_EXISTS
    STUDY_PAUSED = StatusCode.FAILED_PRECONDITION
    CANDIDATE_STATUS = StatusCode.FAILED_PRECONDITION
    NO_CONCLUSION = StatusCode.FAILED_PRECONDITION
    NEWER_FORMAT = StatusCode.FAILED_PRECONDITION
    ETAG_MISMATCH = StatusCode.ABORTED
    QUOTA_EXCEEDED = StatusCode.RESOURCE_EXHAUSTED
    RATE_LIMITED = StatusCode.RESOURCE_EXHAUSTED
    OVERLOADED = StatusCode.RESOURCE_EXHAUSTED
    STORE_UNAVAILABLE = StatusCode.UNAVAILABLE
    WORKER_UNAVAILABLE = StatusCode.UNAVAILABLE
    FIT_TIMED_OUT = StatusCode.DEADLINE_EXCEEDED
    STUDY_DAMAGED = StatusCode.DATA_LOSS
    BAD_TOKEN = StatusCode.UNAUTHENTICATED
    NOT_ALLOWED = StatusCode.PERMISSION_DENIED
    CALL_CANCELLED = StatusCode.CANCELLED
    INTERNAL = StatusCode.INTERNAL

    code: StatusCode

    def __new__(cls, code: StatusCode) -> "Reason":
        # Numbered, because members with equal values would be aliases of one another.
        reason = object.__new__(cls)
        reason._value_ = len(cls.__members__) + 1
        reason.code = code
        return reason


# Refusals by their code. The argument "part" is an id, and "shown" has one on each line.
WORDING = {
    "STUDY_NOT_FOUND": (Reason.STUDY_NOT_FOUND, "there is no study named {study!r}"),
    "STUDY_EXISTS": (Reason.STUDY_EXISTS, "there is already a study named {study!r}"),
    "STUDY_PAUSED": (Reason.STUDY_PAUSED, "{study!r} is paused; resume it to ask for more"),
    "REQUEST_ID_REUSED": (
        Reason.REQUEST_ID_REUSED,
        "{request_id!r} was already used for a request with other content",
    ),
    "CANDIDATE_NOT_FOUND": (Reason.CANDIDATE_NOT_FOUND, "the study has no part {part}"),
    "COMPARISON_NOT_FOUND": (Reason.COMPARISON_NOT_FOUND, "the study has no comparison {id!r}"),
    "CHOICE_NOT_FOUND": (Reason.CHOICE_NOT_FOUND, "the study has no choice {id!r}"),
    "MARK_NOT_FOUND": (Reason.MARK_NOT_FOUND, "the study has no mark {id!r}"),
    "CHOSEN_NOT_SHOWN": (Reason.CHOSEN_NOT_SHOWN, "{part} is not among the parts shown ({shown})"),
    "SHOWN_TWICE": (Reason.REPEATED_CANDIDATE, "{part} stands twice in the set"),
    "MARKED_TWICE": (Reason.REPEATED_CANDIDATE, "the same judge marks {part} in {earlier} too"),
    "OTHER_ANSWER": (
        Reason.ALREADY_ANSWERED,
        "{judge} gave this comparison another answer; retract {choice} first",
    ),
    "PAIR_JUDGED": (
        Reason.ALREADY_ANSWERED,
        "these parts are a blind pair that has been judged; answer its comparison",
    ),
    "NEVER_MADE": (
        Reason.CANDIDATE_STATUS,
        "part {label} was reported as {status}, so {consequence}; if that was a mistake, report it "
        "as made first",
    ),
    "PENDING_WITH_READINGS": (
        Reason.CANDIDATE_STATUS,
        "part {label} cannot be pending, since it has readings; remove them first",
    ),
    "PENDING_WITH_ANSWERS": (
        Reason.CANDIDATE_STATUS,
        "part {label} cannot be pending, since it has been judged; retract those answers first",
    ),
    "PART_IS_REFERENCE": (
        Reason.CANDIDATE_STATUS,
        "this part is the study's reference; first name another one, or none",
    ),
    "PAIR_UNANSWERED": (
        Reason.CANDIDATE_STATUS,
        "part {label} is in a blind pair, so it takes remarks only once this judge has answered "
        "that pair",
    ),
}


def worded(arguments: Mapping[str, str], labels: Mapping[str, str] | None = None) -> str:
    """The message for `arguments["code"]`. Parts whose ids are in `labels` are named by those."""
    names, part = labels or {}, arguments.get("part", "")
    shown = ", ".join(names.get(each, each) for each in arguments.get("shown", "").split("\n"))
    judge = repr(arguments["judge"]) if arguments.get("judge") else "the judge"
    named = {"part": names.get(part, repr(part)), "shown": shown, "judge": judge}
    return WORDING[arguments["code"]][1].format_map({**arguments, **named})


class Refusal(Exception):
    """A call that was not carried out. `field` is the path of the request's field at fault."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        field: str = "",
        arguments: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(reason, message, field)
        self.reason = reason
        self.message = message
        self.field = field
        self.arguments = dict(arguments or {})

    @classmethod
    def of(cls, code: str, field: str, /, **arguments: str) -> "Refusal":
        arguments = {"code": code, **arguments}
        return cls(WORDING[code][0], worded(arguments), field, arguments)

    def at(self, field: str) -> "Refusal":
        return Refusal(self.reason, self.message, field, self.arguments)

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message
