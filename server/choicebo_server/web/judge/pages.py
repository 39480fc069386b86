"""The judge's page, and the queue and photos behind it. They only read."""

from starlette.responses import JSONResponse, Response

from choicebo.v1.insight_pb2 import NEXT_STEP_CONFIRM, NEXT_STEP_JUDGE, NEXT_STEP_SEARCH
from choicebo.v1.service_pb2 import GetStudyRequest
from choicebo_server.web.dashboard.findings import Findings
from choicebo_server.web.dashboard.viewpoint import Viewpoint
from choicebo_server.web.judge.aliases import part_in
from choicebo_server.web.judge.queue import Tab, outline, queue
from choicebo_server.web.visit import Visit

_MORE_TO_JUDGE = (NEXT_STEP_SEARCH, NEXT_STEP_JUDGE, NEXT_STEP_CONFIRM)


def judge(visit: Visit) -> Response:
    visit.require("Tell", "judge")
    study = visit.study()
    return visit.page("judge.html", study=study, queue=outline(study))


def judge_queue(visit: Visit) -> Response:
    query = visit.request.query_params
    tab = Tab(
        judge=query.get("judge", ""),
        shown=query.getlist("shown"),
        put_off=query.getlist("put_off"),
        from_the_back="from_the_back" in query,
        labels="labels" in query,
    )
    reply = visit.call("GetStudy", GetStudyRequest(study=visit.name))
    news = {"revision": reply.revision, "user": visit.caller.name}
    return JSONResponse(queue(visit.call, reply.study, tab) | news)


def judge_ending(visit: Visit) -> Response:
    """Whether the advice is to stop, with no judge's work left. A judge's token is not told."""
    study = visit.study()
    if study.counts.open_comparisons or not visit.caller.may("Conclude"):
        return JSONResponse({"done": False})
    end = Findings(visit.call, study, Viewpoint()).conclusion
    return JSONResponse(
        {"done": not isinstance(end, str) and end.advice.step not in _MORE_TO_JUDGE}
    )


def judge_photo(visit: Visit) -> Response:
    visit.study()  # so that a caller who may not see the study learns nothing else
    return visit.photo(part_in(visit.request.path_params["candidate"]))


PAGES = {
    "/studies/{study}/judge": judge,
    "/studies/{study}/judge/queue": judge_queue,
    "/studies/{study}/judge/ending": judge_ending,
    "/studies/{study}/judge/photos/{candidate}": judge_photo,
}
