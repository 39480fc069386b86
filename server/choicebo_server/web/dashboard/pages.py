"""The dashboard, and the views, dialogs and printouts behind it. They only read.

What the dashboard writes, it posts to the JSON route like any other caller.
"""

import hashlib
import threading
from collections.abc import Callable, Mapping

from cachetools import LRUCache, cached
from starlette.responses import HTMLResponse, RedirectResponse, Response

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_PENDING, Candidate
from choicebo.v1.service_pb2 import GetStudyRequest
from choicebo_server.errors import Reason, Refusal
from choicebo_server.transports.http.guard import PLOTTING_POLICY
from choicebo_server.transports.paging import all_candidates
from choicebo_server.web.dashboard import downloads, printing
from choicebo_server.web.dashboard.viewpoint import Viewpoint
from choicebo_server.web.dashboard.views import Views
from choicebo_server.web.visit import Page, Visit

# Memory for rendered views. More keeps more studies' dashboards ready.
RENDERED_BYTES = 16 * 2**20
ENTRY_BYTES = 500

Query = Mapping[str, str]


def dashboard(visit: Visit) -> Response:
    if not visit.caller.may("Conclude"):
        return RedirectResponse(f"/studies/{visit.study().name}/judge", 303)
    views = _views(visit)
    response = visit.page("dashboard/page.html", study=views.study, views=views)
    response.headers["Content-Security-Policy"] = PLOTTING_POLICY
    return response


def verdict_page(visit: Visit) -> Response:
    views = _views(visit, controls=False)
    return visit.page(
        "dashboard/print/verdict.html", study=views.study, views=views, now=printing.now()
    )


def run_sheet(visit: Visit) -> Response:
    views = _views(visit)
    pending = all_candidates(visit.call, visit.name, status=CANDIDATE_STATUS_PENDING)
    wanted = visit.request.query_params.get("batch")
    parts = [part for part in pending if wanted in (None, part.batch)]
    return visit.page(
        "dashboard/print/run_sheet.html",
        study=views.study,
        batches=printing.batches(pending),
        wanted=wanted,
        parts=parts,
        pairs=printing.blind_pairs(visit.call, visit.name, parts),
        address=printing.judge_address(visit),
        now=printing.now(),
    )


def address_dialog(visit: Visit) -> Response:
    return HTMLResponse(
        _views(visit).render("dialogs/address", address=printing.judge_address(visit))
    )


def photo(visit: Visit) -> Response:
    return visit.photo(visit.request.path_params["candidate"])


def _parts(views: Views, query: Query) -> str:
    page = query.get("page", "0")
    if not page.isdecimal() or len(page) > 9:
        raise Refusal(Reason.INVALID_FIELD, "must be a number", "page")
    return views.parts(page=int(page), label=query.get("label", "").strip())


def _part_dialog(views: Views, query: Query) -> str:
    found = all_candidates(views.call, views.study.name, ids=[query.get("id") or "none"])
    if not found:
        raise Refusal(Reason.CANDIDATE_NOT_FOUND, "the study has no such part")
    [part] = found
    return views.render(
        "dialogs/part",
        part=part,
        marks=views.found.marks[part.id],
        settled=part.role
        and any(part.id in each.shown_ids for each in views.found.choices.values()),
    )


def _recipe_dialog(views: Views, query: Query) -> str:
    return views.render("dialogs/recipe", todays="todays" in query)


def _fragment(render: Callable[[Views, Query], str]) -> Page:
    """A study's revision and the caller's role settle all of a view, so it is rendered once."""

    def page(visit: Visit) -> Response:
        views, url = _views(visit), visit.request.url
        key = (views.revision, visit.caller.role, url.path, url.query)
        return HTMLResponse(_rendered(key, lambda: render(views, visit.request.query_params)))

    return page


@cached(
    LRUCache(RENDERED_BYTES, getsizeof=lambda html: len(html) + ENTRY_BYTES),
    key=lambda key, render: hashlib.sha256(repr(key).encode()).digest(),
    lock=threading.Lock(),
)
def _rendered(key: object, render: Callable[[], str]) -> bytes:
    return render().encode()


def _views(visit: Visit, *, controls: bool = True) -> Views:
    def address(part: Candidate, *, small: bool = False) -> str:
        return f"/studies/{visit.name}/photos/{part.id}?v={part.photo_id}"

    reply = visit.call("GetStudy", GetStudyRequest(study=visit.name))
    viewpoint = Viewpoint.of(reply.study, visit.request.query_params)
    may = visit.caller.may if controls else None
    return Views(visit.call, reply.study, address, viewpoint, may, reply.revision)


def _not_for_judges(page: Page) -> Page:
    """They would tell a judge which parts are today's."""

    def guarded(visit: Visit) -> Response:
        visit.require("Conclude", "see the results, so that the comparisons stay blind")
        return page(visit)

    return guarded


FRAGMENTS: dict[str, Callable[[Views, Query], str]] = {
    "views/heading": lambda views, query: views.heading(),
    "views/work": lambda views, query: views.work(),
    "views/parts": _parts,
    "views/definition": lambda views, query: views.definition(),
    "views/step": lambda views, query: views.step(),
    "views/production": lambda views, query: views.production(),
    "views/cost": lambda views, query: views.cost(),
    "views/verdict": lambda views, query: views.verdict(),
    "views/best": lambda views, query: views.best(),
    "views/flags": lambda views, query: views.flags(),
    "views/panel": lambda views, query: views.panel(),
    "views/traits": lambda views, query: views.traits(),
    "views/map": lambda views, query: views.map(query.get("across", ""), query.get("up", "")),
    "views/learnt": lambda views, query: views.learnt(),
    "dialogs/ask": lambda views, query: views.render(
        "dialogs/ask",
        confirm="confirm" in query,
        extend="extend" in query,
        count=query.get("count", ""),
    ),
    "dialogs/part": _part_dialog,
    "dialogs/recipe": _recipe_dialog,
    "dialogs/production": lambda views, query: views.render(
        "dialogs/production", settings=views.found.watch.settings
    ),
    "dialogs/delete": lambda views, query: views.render("dialogs/delete"),
}
_BELOW_A_STUDY = {
    "verdict": verdict_page,
    "run-sheet": run_sheet,
    "dialogs/address": address_dialog,
    "photos/{candidate}": photo,
    **{path: _fragment(render) for path, render in FRAGMENTS.items()},
    **downloads.FILES,
}
PAGES = {"/studies/{study}": dashboard} | {
    f"/studies/{{study}}/{path}": _not_for_judges(page) for path, page in _BELOW_A_STUDY.items()
}
