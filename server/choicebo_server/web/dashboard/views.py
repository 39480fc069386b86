"""The views of one study. The dashboard fetches each by itself, and the HTML page joins them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from google.protobuf.json_format import MessageToDict
from markupsafe import Markup

from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_PENDING, Candidate
from choicebo.v1.choice_pb2 import COMPARISON_STATUS_OPEN
from choicebo.v1.insight_pb2 import CONCLUSION_STATUS_CONFIRMED, Conclusion, NextStep, Notice
from choicebo.v1.study_pb2 import Parameter, Study
from choicebo_server.formats import blind_test, panel, verdict, wording
from choicebo_server.formats.parameters import kind_of
from choicebo_server.transports.paging import Call, all_candidates, whole_catalogue
from choicebo_server.web.dashboard import traits, window
from choicebo_server.web.dashboard.findings import Findings
from choicebo_server.web.dashboard.plane import Plane, completed
from choicebo_server.web.dashboard.plots import model, style
from choicebo_server.web.dashboard.plots.control import control_chart
from choicebo_server.web.dashboard.plots.front import front
from choicebo_server.web.dashboard.plots.map import Map
from choicebo_server.web.dashboard.viewpoint import Viewpoint
from choicebo_server.web.rendering import render, setting

# Longer lists show more at a glance, and cost more each time that the dashboard polls.
OPEN_WORK_SHOWN = 24
PARTS_PER_PAGE = 15
PARTS_IN_A_FILE = 1000
DOUBTS_SHOWN = 10
RECIPES_SHOWN = 4  # the others are one click away


class Photo(Protocol):
    def __call__(self, part: Candidate, *, small: bool = False) -> str:
        """An address for the part's photo, or an empty one if it cannot be shown."""


@dataclass(frozen=True)
class Views:
    """`may` says which calls get a button. Without it, views are for reading only: no controls."""

    call: Call
    study: Study
    photo: Photo
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    may: Callable[[str], bool] | None = None
    revision: str = ""

    @cached_property
    def found(self) -> Findings:
        return Findings(self.call, self.study, self.viewpoint)

    def heading(self) -> Markup:
        return self.render("views/heading")

    def work(self) -> Markup:
        pending = api.ListCandidatesRequest(
            study=self.study.name, status=CANDIDATE_STATUS_PENDING, page_size=OPEN_WORK_SHOWN
        )
        unanswered = api.ListComparisonsRequest(
            study=self.study.name, status=COMPARISON_STATUS_OPEN, page_size=OPEN_WORK_SHOWN
        )
        return self.render(
            "views/work",
            revision=self.revision,
            pending=self.call("ListCandidates", pending),
            unanswered=self.call("ListComparisons", unanswered),
        )

    def parts(self, *, page: int = 0, label: str = "") -> Markup:
        """The newest first: one page counted from zero, or the one with a label."""
        newest = all_candidates(self.call, self.study.name)[::-1]
        found = [each for each in newest if label in ("", each.label)]
        size = PARTS_PER_PAGE if self.may else PARTS_IN_A_FILE
        start = page * size
        return self.render(
            "views/parts",
            parts=found[start : start + size],
            marks=self.found.marks,
            start=start,
            total=len(found),
            page=page,
            label=label,
        )

    def definition(self) -> Markup:
        return self.render("views/definition")

    def step(self) -> Markup:
        end = self.found.conclusion
        if isinstance(end, str):
            end = Conclusion(advice=self.found.diagnosis.advice)
        return self.render(
            "views/step",
            end=end,
            advice=end.advice,
            step=NextStep.Name(end.advice.step).removeprefix("NEXT_STEP_").lower(),
            to_adopt=self._to_adopt(end),
        )

    def production(self) -> Markup:
        """Empty until some has been recorded."""
        watch, key = self.found.watch, self.study.reference_id
        if not watch.charts:
            return Markup()
        today = self.found.some_parts(key)[key]
        tuned = [each for each in self.study.parameters if not each.context]
        return self.render(
            "views/production",
            watch=watch,
            today=today,
            corrected=any(setting(watch, each) != setting(today, each) for each in tuned),
            charts=[control_chart(self.study, watch, chart) for chart in watch.charts],
        )

    def cost(self) -> Markup:
        cost = self.found.diagnosis.trial_cost
        return self.render("views/cost", cost=cost) if cost.trials else Markup()

    def verdict(self) -> Markup:
        end = self.found.conclusion
        if isinstance(end, str):
            return self.render("views/no_verdict", reason=end)
        name = blind_test.recipe_name(end)
        parts = {name.capitalize(): end.candidate, "Today’s": end.reference}
        if end.is_reference or end.candidate.id == end.reference.id:
            del parts[name.capitalize()]
        end = verdict.as_shown(end)
        view = self.viewpoint
        words = verdict.verdict(self.study, end, judge=view.judge, least_pleased=view.least_pleased)
        return self.render(
            "views/verdict",
            conclusion=end,
            recipe_name=name,
            confirmed=end.status == CONCLUSION_STATUS_CONFIRMED
            and not end.confirmation.contradicted,
            verdict=words,
            sections={each.topic: each for each in words.sections},
            tracks=[window.track(each, end) for each in self.study.parameters],
            parts={name: part for name, part in parts.items() if part.id},
        )

    def flags(self) -> Markup:
        """Suspect values and warnings about recipes, for `flags.js` to put by their parts."""
        about = [(best.candidate, best.notices) for best in self.found.best.recommendations]
        if not isinstance(end := self.found.conclusion, str) and end.HasField("candidate"):
            about.append((end.candidate, end.notices))
        notices = {
            (part.id, _key(each)): each
            for part, own in about
            for each in own
            if each.subject == "recipe"
        }
        suspects = self.found.diagnosis.suspects
        parts = self.found.some_parts(*(each.candidate_id for each in suspects))
        return self.render("views/flags", notices=notices, suspects=suspects, parts=parts)

    def best(self) -> Markup:
        return self.render("views/best", reply=self.found.best, shown=RECIPES_SHOWN)

    def panel(self) -> Markup:
        """Empty unless the judges disagree."""
        judges, end = self.found.diagnosis.judges, self.found.conclusion
        if len(judges) < 2 or isinstance(end, str):
            return Markup()
        if not (end.splits or panel.dissenters(end) or any(each.differs_on for each in judges)):
            return Markup()
        # The recipe for the least pleased is a search of its own, so a page waits to be asked.
        wanted = (False, True) if self.may is None or self.viewpoint.least_pleased else (False,)
        ends = [self.found.conclude(self.viewpoint.whose(least_pleased=each)) for each in wanted]
        if any(isinstance(each, str) for each in ends):
            return Markup()
        return self.render("views/panel", judges=judges, ends=ends, panel=panel)

    def traits(self) -> Markup:
        return self.render("views/traits", analyses=traits.analyses(self.found))

    def map(self, across: str = "", up: str = "") -> Markup:
        """The axes are parameters' names. For any left out, it takes those that matter most."""
        if len(self.study.parameters) < 2:
            return Markup()
        end = (
            None
            if isinstance(self.found.conclusion, str)
            else verdict.as_shown(self.found.conclusion)
        )
        if not (parts := list(self.found.parts.values())):
            return self.render("views/map", map=None)
        centre = end or self.found.parts.get(self.study.reference_id, parts[-1])
        held = {**MessageToDict(centre.settings), **self.viewpoint.context}
        ranked = sorted(
            self.study.parameters,
            key=lambda each: (each.name in held, *self._interest(each)),
            reverse=True,
        )
        x, y, *_ = sorted(ranked, key=lambda each: (each.name != across, each.name != up))
        plane = Plane(
            self.study, x, y, completed(self.study, held, x, y), len(self.found.diagnosis.judges)
        )
        forecasts = plane.forecasts(self.call, self.viewpoint.judge)
        drawn = Map(plane, forecasts, parts, end, whole_catalogue(self.call, self.study.name))
        return self.render("views/map", map=drawn)

    def learnt(self) -> Markup:
        diagnosis = self.found.diagnosis
        return self.render(
            "views/learnt",
            diagnosis=diagnosis,
            candidates=self.found.parts,
            doubts=self.found.doubts[:DOUBTS_SHOWN],
            doubts_in_all=len(self.found.doubts),
            spreads=model.spreads(diagnosis),
            progress=model.progress(diagnosis, self.found.parts),
            front=front(self.study, diagnosis, self.found.parts),
            effects=model.effects(self.study, diagnosis),
            evidence=model.evidence(diagnosis),
            criterion_name=style.criterion_name,
        )

    def render(self, template: str, **values: object) -> Markup:
        html = render(
            f"dashboard/{template}.html",
            study=self.study,
            photo=self.photo,
            viewpoint=self.viewpoint,
            on_dashboard=self.may is not None,
            may=self.may or (lambda method: False),
            wording=wording,
            key_of=_key,
            **values,
        )
        return Markup(html.strip())

    def _to_adopt(self, end: Conclusion) -> str:
        """The id of the part that the advice says to make today's recipe, if there is one."""
        notice = end.advice.notice
        if notice.code == "CORRECTED":
            label = notice.arguments["newest"]
            return next(part.id for part in self.found.parts.values() if part.label == label)
        return end.candidate.id if notice.code == "CONFIRMED" else ""

    def _interest(self, parameter: Parameter) -> tuple[bool, bool, float]:
        """Of an axis: numbers that can be set come first, by their effect."""
        effects = (e for e in self.found.diagnosis.effects if e.parameter == parameter.name)
        importance = sum(each.importance for each in effects)
        return not parameter.context, kind_of(parameter).numeric, importance


def _key(notice: Notice) -> str:
    """Equal for two notices that say the same."""
    return f"{notice.code} {json.dumps(MessageToDict(notice.arguments), sort_keys=True)}"
