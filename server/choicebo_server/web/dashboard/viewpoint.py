"""Whose verdict a page shows, and for which context. It stands in the page's address."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlencode

from choicebo.v1.service_pb2 import ConcludeRequest, RecommendRequest, WatchRequest
from choicebo.v1.study_pb2 import Study
from choicebo_server.errors import Reason, Refusal
from choicebo_server.formats.parameters import kind_of

CONTEXT = "context."


@dataclass(frozen=True)
class Viewpoint:
    context: Mapping[str, float | str] = field(default_factory=dict)
    judge: str | None = None
    least_pleased: bool = False

    @classmethod
    def of(cls, study: Study, query: Mapping[str, str]) -> Self:
        context = {
            each.name: number_in(query, key) if kind_of(each).numeric else query[key]
            for each in study.parameters
            if each.context and query.get(key := CONTEXT + each.name)
        }
        return cls(context, query.get("judge"), "least_pleased" in query)

    @property
    def query(self) -> str:
        pairs = {CONTEXT + name: value for name, value in self.context.items()}
        pairs |= {} if self.judge is None else {"judge": self.judge}
        return "?" + urlencode(pairs | ({"least_pleased": "yes"} if self.least_pleased else {}))

    def whose(self, judge: str | None = None, *, least_pleased: bool = False) -> Self:
        """The same context, for the panel unless told otherwise."""
        return replace(self, judge=judge, least_pleased=least_pleased)

    def conclude(self, study: str) -> ConcludeRequest:
        request = ConcludeRequest(study=study, judge=self.judge, least_pleased=self.least_pleased)
        request.context.update(self.context)
        return request

    def recommend(self, study: str) -> RecommendRequest:
        request = RecommendRequest(study=study, judge=self.judge)
        request.context.update(self.context)
        return request

    def watch(self, study: str) -> WatchRequest:
        request = WatchRequest(study=study)
        request.context.update(self.context)
        return request


def number_in(query: Mapping[str, str], key: str) -> float:
    try:
        return float(query[key])
    except ValueError:
        raise Refusal(Reason.INVALID_FIELD, "must be a number", key) from None
