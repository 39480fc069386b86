"""The one table of who may do what."""

from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase


class Role(StrEnum):
    """Each role may do all that the ones before it may, but for `KEPT_FROM_JUDGES`."""

    VIEWER = "viewer"
    JUDGE = "judge"
    CONTROLLER = "controller"
    ADMIN = "admin"


# A report says what the machine did. It steers later settings and, unlike a choice, cannot be
# retracted, so a Tell that holds one needs more than a judge's role.
REPORTS = "Tell.reports"

LEAST_ROLE = {
    "GetStudy": Role.VIEWER,
    "GetCatalogue": Role.VIEWER,
    "ListStudies": Role.VIEWER,
    "ListCandidates": Role.VIEWER,
    "ListComparisons": Role.VIEWER,
    "ListChoices": Role.VIEWER,
    "ListMarks": Role.VIEWER,
    "GetPhoto": Role.VIEWER,
    "Recommend": Role.VIEWER,
    "Conclude": Role.VIEWER,
    "Predict": Role.VIEWER,
    "Diagnose": Role.VIEWER,
    "Watch": Role.VIEWER,
    "Tell": Role.JUDGE,
    "RetractChoice": Role.JUDGE,
    "RetractMark": Role.JUDGE,
    "AttachPhoto": Role.JUDGE,
    REPORTS: Role.CONTROLLER,
    "Ask": Role.CONTROLLER,
    "AddCandidates": Role.CONTROLLER,
    "ImportHistory": Role.CONTROLLER,
    "CreateStudy": Role.CONTROLLER,
    "UpdateStudy": Role.ADMIN,
    "DeleteStudy": Role.ADMIN,
}

# These give away recipes, and so which part of a blind pair is which.
KEPT_FROM_JUDGES = frozenset({"Conclude", "GetCatalogue", "Watch"})

_RANK = {role: rank for rank, role in enumerate(Role)}


@dataclass(frozen=True)
class Caller:
    """The holder of a token. `studies` are names or shell patterns, and None means all."""

    name: str
    role: Role
    studies: tuple[str, ...] | None = None

    def may(self, action: str) -> bool:
        """Whether the role allows a call, or `REPORTS`. What the table leaves out, nobody may."""
        if self.role is Role.JUDGE and action in KEPT_FROM_JUDGES:
            return False
        return action in LEAST_ROLE and _RANK[self.role] >= _RANK[LEAST_ROLE[action]]

    def may_see(self, study: str) -> bool:
        return self.studies is None or any(fnmatchcase(study, each) for each in self.studies)


ANYONE = Caller("", Role.ADMIN)
