from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, unquote

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from choicebo_server.errors import Reason, Refusal
from choicebo_server.transports.grpc.status import abort


def received(refusal):
    """The error as a client gets it, if it holds strictly to the usual limit on trailers."""
    handler = grpc.unary_unary_rpc_method_handler(lambda _, context: abort(context, refusal))
    handlers = [grpc.method_handlers_generic_handler("test", {"Refuse": handler})]
    server = grpc.server(ThreadPoolExecutor(1), handlers, options=[("grpc.so_reuseport", 0)])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        with (
            grpc.insecure_channel(address, [("grpc.absolute_max_metadata_size", 8192)]) as channel,
            pytest.raises(grpc.RpcError) as raised,
        ):
            channel.unary_unary("/test/Refuse")(b"")
    finally:
        server.stop(0)
    return raised.value


@pytest.mark.parametrize("letter", ["a", "é", "🙂", "%", "\r\n", "\0", " "])
def test_any_text_of_any_length_leaves_the_refusal_readable(letter):
    long = letter * 100_000
    error = received(Refusal(Reason.REPEATED_CANDIDATE, long, long, {"part": "p" * 490}))
    trailers = dict(error.trailing_metadata())
    assert error.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert trailers["choicebo-reason"] == "REPEATED_CANDIDATE"
    assert unquote(trailers["choicebo-field"]).startswith(letter * 40)
    assert error.details().endswith("...")


@pytest.mark.parametrize(("study", "is_sent"), [("é & a=b", True), ("é" * 200, False)])
def test_arguments_are_in_the_details_and_in_a_trailer_if_they_fit(study, is_sent):
    error, info = received(Refusal.of("STUDY_NOT_FOUND", "study", study=study)), ErrorInfo()
    rpc_status.from_call(error).details[0].Unpack(info)
    sent = {"code": "STUDY_NOT_FOUND", "study": study} if is_sent else {}
    assert dict(info.metadata) == sent | {"field": "study"}
    assert dict(parse_qsl(dict(error.trailing_metadata()).get("choicebo-arguments", ""))) == sent


def test_half_a_surrogate_pair_is_replaced():
    assert received(Refusal(Reason.INVALID_FIELD, "bad \ud800")).details() == "bad ?"


def test_a_refusal_without_a_field_names_none():
    error = received(Refusal(Reason.OVERLOADED, "the queue is full"))
    assert "choicebo-field" not in dict(error.trailing_metadata())
    assert len(rpc_status.from_call(error).details) == 1
