"""Every call of the contract as JSON, in the Connect protocol's unary form.

The connectrpc library is not used, because its error body has no place for `reason` and `field`.
"""

import base64
import json
import re
import time

from google.protobuf.message import Message
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo
from grpc import StatusCode
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from choicebo_server.errors import Reason, Refusal
from choicebo_server.gateway import METHODS, Gateway
from choicebo_server.limits import MAX_MESSAGE_BYTES
from choicebo_server.transports.http import json_codec
from choicebo_server.transports.http.caller import Lanes, calls_of, identify, read_body

JSON = "application/json"
# A message's limit counts binary bytes, and the same message is longer as JSON.
MAX_BODY_BYTES = 2 * MAX_MESSAGE_BYTES

HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ALREADY_EXISTS: 409,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.INTERNAL: 500,
    StatusCode.DATA_LOSS: 500,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}


def connect_route(gateway: Gateway, lanes: Lanes) -> Route:
    async def handle(request: Request) -> Response:
        method = request.path_params["method"]
        if method not in METHODS:
            message = f"there is no such call; the calls are {', '.join(METHODS)}"
            return _json(404, {"code": "unimplemented", "message": message})
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
            refusal = Refusal(Reason.INVALID_FIELD, f"must be {JSON}", "Content-Type")
            return error_response(refusal, status=415)
        if request.headers.get("content-encoding", "identity") != "identity":
            message = "Content-Encoding: only identity is supported"
            return _json(501, {"code": "unimplemented", "message": message})

        def answer(body: bytes) -> str:
            request_class, _ = METHODS[method]
            return json_codec.encode(call(method, json_codec.decode(body, request_class)))

        try:
            identify(request, gateway, method)  # first, so that no unauthorised body is read
            call = calls_of(request, gateway, _deadline(request))
            body = await read_body(request, MAX_BODY_BYTES)
            return Response(await lanes.run(method, lambda: answer(body)), media_type=JSON)
        except Refusal as refusal:
            return error_response(refusal)

    return Route("/choicebo.v1.ChoiceService/{method}", handle, methods=["POST"])


def error_response(refusal: Refusal, *, status: int | None = None) -> Response:
    """Connect's error body, plus what its details hold, for callers that decode no protobuf."""
    info = ErrorInfo(domain="choicebo", reason=refusal.reason.name, metadata=refusal.arguments)
    details: list[Message] = [info]
    if refusal.field:
        info.metadata["field"] = refusal.field
        violation = BadRequest.FieldViolation(field=refusal.field, description=refusal.message)
        details.append(BadRequest(field_violations=[violation]))
    body = {
        "code": _connect_name(refusal.reason.code),
        "message": str(refusal),
        "reason": refusal.reason.name,
        "field": refusal.field,
        "description": refusal.message,
        "arguments": refusal.arguments,
        "details": [
            {
                "type": detail.DESCRIPTOR.full_name,
                "value": base64.b64encode(detail.SerializeToString()).decode().rstrip("="),
            }
            for detail in details
        ],
    }
    return _json(status or HTTP_STATUS[refusal.reason.code], body)


def _connect_name(code: StatusCode) -> str:
    """Connect has gRPC's codes, and spells one of them differently."""
    return "canceled" if code is StatusCode.CANCELLED else code.name.lower()


def _json(status: int, body: object) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps(body), status, challenge, JSON)


def _deadline(request: Request) -> float | None:
    timeout = request.headers.get("connect-timeout-ms")
    if timeout is None:
        return None
    if not re.fullmatch(r"[0-9]{1,10}", timeout):
        raise Refusal(
            Reason.INVALID_FIELD, "must be a whole number of milliseconds", "Connect-Timeout-Ms"
        )
    return time.monotonic() + int(timeout) / 1000
