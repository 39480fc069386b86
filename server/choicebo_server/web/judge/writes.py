"""The judge's writes: the service's own calls, with aliases going in and no part coming out."""

from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from choicebo.v1 import service_pb2 as api
from choicebo_server.errors import Reason, Refusal
from choicebo_server.gateway import METHODS, Gateway
from choicebo_server.transports.http import json_codec
from choicebo_server.transports.http.caller import Lanes, calls_of, identify, read_body
from choicebo_server.transports.http.connect import MAX_BODY_BYTES, error_response
from choicebo_server.transports.paging import Call
from choicebo_server.web.judge.aliases import part_in

# The service's own words for these name a part, or an id that a judge cannot act on.
WORDS = {
    Reason.CANDIDATE_STATUS: "one of these parts was withdrawn.",
    Reason.ALREADY_ANSWERED: "it has another answer under this name. Give each judge a name.",
}


def tell(call: Call, request: api.TellRequest) -> dict[str, object]:
    """One answer with its marks, or the undoing of one."""
    if len(request.choices) > 1 or request.reports or request.HasField("reference_id"):
        raise Refusal(Reason.INVALID_FIELD, "must hold one answer, and no reports", "choices")
    for choice in request.choices:
        for aliases in (choice.chosen_ids, *(tier.ids for tier in choice.ranked)):
            aliases[:] = [part_in(alias) for alias in aliases]
    for mark in request.marks:
        mark.candidate_id = part_in(mark.candidate_id)
    reply = call("Tell", request)
    choice_id = reply.choices[0].id if reply.choices else ""
    return {"choice": choice_id, "marks": [mark.id for mark in reply.marks]}


def attach_photo(call: Call, request: api.AttachPhotoRequest) -> None:
    request.candidate_id = part_in(request.candidate_id)
    call("AttachPhoto", request)


WRITES: dict[str, Callable[[Call, Any], dict[str, object] | None]] = {
    "Tell": tell,
    "AttachPhoto": attach_photo,
}


def write_routes(gateway: Gateway, lanes: Lanes) -> list[Route]:
    def write(request: Request, method: str, body: bytes) -> Response:
        message: Any = json_codec.decode(body, METHODS[method][0])
        message.study = request.path_params["study"]
        return JSONResponse(WRITES[method](calls_of(request, gateway), message) or {})

    async def handle(request: Request) -> Response:
        method = request.path_params["method"]
        try:
            if method not in WRITES:  # a page takes a bare 404 for an outage, and tries for ever
                raise Refusal(Reason.NOT_ALLOWED, "the judge's page has no such call; reload it")
            identify(request, gateway, method)  # first, so that no unauthorised body is read
            body = await read_body(request, MAX_BODY_BYTES)
            return await lanes.run(method, lambda: write(request, method, body))
        except Refusal as refusal:
            words = WORDS.get(refusal.reason)
            return error_response(Refusal(refusal.reason, words) if words else refusal)

    return [Route("/studies/{study}/judge/{method}", handle, methods=["POST"])]
