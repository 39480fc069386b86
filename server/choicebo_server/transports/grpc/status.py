"""A refusal in the form that `errors.proto` describes."""

import string
from typing import NoReturn
from urllib.parse import quote, urlencode

import grpc
from google.rpc import error_details_pb2, status_pb2

from choicebo_server.errors import Refusal

# Clients drop a reply whose trailers exceed 8 kB, and so lose its reason. The trailers repeat the
# message and the field several times, and percent-encoding can triple a copy's size.
MAX_STATUS_MESSAGE_BYTES = 800
MAX_STATUS_FIELD_BYTES = 200
MAX_STATUS_ARGUMENT_BYTES = 500  # once encoded. Longer ones are left out

_PLAIN = string.punctuation.replace("%", "")


def abort(context: grpc.ServicerContext, refusal: Refusal) -> NoReturn:
    reason = refusal.reason
    message = _shortened(refusal.message, MAX_STATUS_MESSAGE_BYTES)
    field = _shortened(refusal.field, MAX_STATUS_FIELD_BYTES)
    text = str(Refusal(reason, message, field))

    status = status_pb2.Status(code=reason.code.value[0], message=text)
    info = error_details_pb2.ErrorInfo(domain="choicebo", reason=reason.name)
    trailers: list[tuple[str, str | bytes]] = [("choicebo-reason", reason.name)]
    query = urlencode(refusal.arguments, quote_via=quote)
    if 0 < len(query) <= MAX_STATUS_ARGUMENT_BYTES:
        info.metadata.update(refusal.arguments)
        trailers.append(("choicebo-arguments", query))
    if field:
        info.metadata["field"] = field
    status.details.add().Pack(info)
    if field:
        bad_request = error_details_pb2.BadRequest()
        bad_request.field_violations.add(field=field, description=message)
        status.details.add().Pack(bad_request)
        # A path can hold a parameter's name, and a plain trailer only printable ASCII.
        trailers.append(("choicebo-field", quote(field, safe=_PLAIN)))
    trailers.append(("grpc-status-details-bin", status.SerializeToString()))
    context.set_trailing_metadata(tuple(trailers))
    context.abort(reason.code, text)


def _shortened(text: str, limit: int) -> str:
    encoded = text.encode(errors="replace")
    if len(encoded) <= limit:
        return encoded.decode()
    return encoded[: limit - 3].decode(errors="ignore") + "..."
