"""What the service says of one study. Each call is made at most once, and only if it is needed."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from choicebo import Error
from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, Choice, Mark
from choicebo.v1.insight_pb2 import Conclusion, Diagnosis, Doubt, Watch
from choicebo.v1.study_pb2 import Study
from choicebo_server.errors import Reason, Refusal
from choicebo_server.transports.paging import Call, all_candidates, all_choices, all_marks
from choicebo_server.web.dashboard.viewpoint import Viewpoint


@dataclass(frozen=True)
class Findings:
    call: Call
    study: Study
    viewpoint: Viewpoint

    @cached_property
    def marks(self) -> dict[str, list[Mark]]:
        """Those that count, by part."""
        found = defaultdict(list)
        if self.study.counts.marks:
            for mark in all_marks(self.call, self.study.name, status=CHOICE_STATUS_ACTIVE):
                found[mark.candidate_id].append(mark)
        return found

    @cached_property
    def diagnosis(self) -> Diagnosis:
        reply: api.DiagnoseResponse = self.call(
            "Diagnose", api.DiagnoseRequest(study=self.study.name)
        )
        return reply.diagnosis

    @cached_property
    def parts(self) -> dict[str, Candidate]:
        """Read it after the diagnosis, so that every part which that names is there."""
        return {each.id: each for each in all_candidates(self.call, self.study.name)}

    def some_parts(self, *ids: str) -> dict[str, Candidate]:
        found = all_candidates(self.call, self.study.name, ids=ids) if ids else []
        return {each.id: each for each in found}

    @cached_property
    def choices(self) -> dict[str, Choice]:
        """Those that count."""
        listed = all_choices(self.call, self.study.name, status=CHOICE_STATUS_ACTIVE)
        return {each.id: each for each in listed}

    @cached_property
    def doubts(self) -> list[tuple[Doubt, Choice]]:
        """None is of a blind pair: a test that drops the pairs which surprise it proves nothing."""
        return [
            (doubt, choice)
            for doubt in self.diagnosis.doubts
            if (choice := self.choices.get(doubt.choice_id))
            and not all(self.parts[each].role for each in choice.shown_ids)
        ]

    @cached_property
    def best(self) -> api.RecommendResponse:
        if self.study.options.aim == "one":
            return api.RecommendResponse()
        reply: api.RecommendResponse = self.call(
            "Recommend", self.viewpoint.recommend(self.study.name)
        )
        return reply

    @cached_property
    def watch(self) -> Watch:
        """Empty without today's recipe."""
        if not self.study.reference_id:
            return Watch()
        reply: api.WatchResponse = self.call("Watch", self.viewpoint.watch(self.study.name))
        return reply.watch

    @cached_property
    def conclusion(self) -> Conclusion | str:
        return self.conclude(self.viewpoint)

    def conclude(self, viewpoint: Viewpoint) -> Conclusion | str:
        """The conclusion, or why there is none."""
        try:
            reply: api.ConcludeResponse = self.call("Conclude", viewpoint.conclude(self.study.name))
        except (Refusal, Error) as refusal:  # a page calls the gateway, and a command may use gRPC
            if refusal.reason not in (Reason.NO_CONCLUSION, Reason.NO_CONCLUSION.name):
                raise
            return refusal.message
        return reply.conclusion
