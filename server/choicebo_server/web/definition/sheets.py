"""The routes that read an uploaded sheet for a page. They store nothing.

A reply holds the requests that would store the sheet. The page posts those to the JSON route like
any other caller.
"""

import json
from collections.abc import Callable
from functools import partial

from anyio import CapacityLimiter, from_thread, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from choicebo.v1.service_pb2 import CreateStudyRequest
from choicebo.v1.study_pb2 import Study
from choicebo_server.compute.sheet_worker import SHEETS_WAITING, SheetWorker
from choicebo_server.errors import Refusal
from choicebo_server.formats.files import BadFile
from choicebo_server.formats.sheets.identity import Records
from choicebo_server.gateway import Gateway
from choicebo_server.rules import definitions, requests
from choicebo_server.transports.http import json_codec
from choicebo_server.transports.http.caller import read_body
from choicebo_server.transports.http.connect import error_response
from choicebo_server.transports.paging import all_candidates, all_choices, all_marks
from choicebo_server.web.definition.reading import Json, read_recipes, read_sheet, worded
from choicebo_server.web.definition.uploads import MAX_SHEET_BYTES, Upload
from choicebo_server.web.visit import Visit

Job = Callable[[], Json]


def draft(visit: Visit, upload: Upload) -> Job:
    return partial(read_sheet, upload.file(), upload.dialect(), None, Records())


def for_new_study(visit: Visit, upload: Upload) -> Job:
    return partial(read_sheet, upload.file(), upload.dialect(), _unmade_study(upload), Records())


def for_stored_study(visit: Visit, upload: Upload) -> Job:
    study, call = visit.study(), visit.call
    # In this order, every part that an answer names is there, even while others are writing.
    choices, marks = all_choices(call, study.name), all_marks(call, study.name)
    held = Records(choices, marks, all_candidates(call, study.name))
    file, dialect = upload.file(), upload.dialect()
    return partial(read_sheet, file, dialect, study, held, by_label=upload.by_label)


def catalogue(visit: Visit, upload: Upload) -> Job:
    return partial(read_recipes, upload.file(), upload.dialect(), _unmade_study(upload))


def _unmade_study(upload: Upload) -> Study:
    message = json_codec.decode(json.dumps({"study": upload.study}).encode(), CreateStudyRequest)
    assert isinstance(message, CreateStudyRequest)
    requests.CreateStudy.parse(message)
    definitions.check(message.study)
    return message.study


READERS: dict[str, Callable[[Visit, Upload], Job]] = {
    "/sheets/draft": draft,
    "/sheets/runs": for_new_study,
    "/sheets/catalogue": catalogue,
    "/studies/{study}/sheets/runs": for_stored_study,
}


def sheet_routes(gateway: Gateway, worker: SheetWorker) -> list[Route]:
    turns = CapacityLimiter(SHEETS_WAITING)

    def route(path: str) -> Route:
        def read(visit: Visit, body: bytes) -> Response:
            upload = Upload.parse(body)
            gone = partial(from_thread.run, visit.request.is_disconnected)
            try:
                return JSONResponse(worker.run(upload.file(), READERS[path](visit, upload), gone))
            except BadFile as bad:
                return JSONResponse({"problems": worded(bad.problems, start="the file ")})

        async def handle(request: Request) -> Response:
            try:
                visit = Visit.of(request, gateway)
                visit.require("ImportHistory", "bring in sheets")  # before the body is read
                body = await read_body(request, 2 * MAX_SHEET_BYTES)  # base64 is a third longer
                return await to_thread.run_sync(read, visit, body, limiter=turns)
            except Refusal as refusal:
                return error_response(refusal)

        return Route(path, handle, methods=["POST"])

    return [route(path) for path in READERS]
