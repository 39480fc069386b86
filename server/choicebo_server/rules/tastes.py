"""Whose taste a call goes by: the panel's, one judge's, or the least pleased judge's."""

from typing import Any

from choicebo_server.log.judges import folded
from choicebo_server.log.state import Snapshot
from choicebo_server.rules import requests
from choicebo_server.rules.fields import invalid

# More would make a refusal too long to read.
JUDGES_NAMED = 12

Request = requests.Ask | requests.Conclude | requests.Predict | requests.Recommend


def keywords(snapshot: Snapshot, request: Request) -> dict[str, Any]:
    """The arguments for the engine. The panel needs none."""
    given = request.model_dump(include={"judge", "least_pleased"}, exclude_defaults=True)
    if given and isinstance(request, requests.Ask) and not request.confirm:
        raise invalid(next(iter(given)), "goes only with confirm; the search serves the panel")
    if len(given) > 1:
        raise invalid("least_pleased", "set either judge or least_pleased")
    if request.judge is not None and request.judge not in snapshot.judges:
        if alike := [name for name in snapshot.judges if folded(name) == folded(request.judge)]:
            return {"judge": min(alike)}
        names = [*map(_named, sorted(snapshot.judges))]
        names[JUDGES_NAMED:] = ["..."] if names[JUDGES_NAMED:] else []
        known = f"these have: {', '.join(names)}" if names else "nobody has"
        raise invalid("judge", f"{_named(request.judge)} has given no answer that counts; {known}")
    return given


def _named(judge: str) -> str:
    return repr(judge) if judge else "the unnamed judge"
