"""Holds the checked requests, and the other tables of the server, to the proto."""

import re
from typing import get_args

import pytest

from choicebo.v1.study_pb2 import Parameter, StudyOptions
from choicebo_engine.options import ALLOWED
from choicebo_server.conversion.parameters import KINDS
from choicebo_server.errors import Refusal
from choicebo_server.gateway import METHODS
from choicebo_server.log.draft import REPLY_FIELDS
from choicebo_server.rules.fields import Checked

# The server sets these, and ignores them so that a study can be read, changed and sent back.
OUTPUT_ONLY = {"choicebo.v1.Study.create_time", "choicebo.v1.Study.counts"}


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Checked):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def assert_mirrors(model, message):
    fields = [field for field in message.fields if field.full_name not in OUTPUT_ONLY]
    assert set(model.model_fields) == {field.name for field in fields}, message.full_name
    for field in fields:
        for inner in models_in(model.model_fields[field.name].annotation):
            held = field.message_type
            is_map = held.GetOptions().map_entry
            assert_mirrors(inner, held.fields_by_name["value"].message_type if is_map else held)


@pytest.mark.parametrize("method", METHODS)
def test_every_field_of_a_request_is_checked(replica, monkeypatch, method):
    parsed = []

    def parse(model, message):
        parsed.append(model)
        raise Refusal(None, "seen")

    monkeypatch.setattr(Checked, "parse", classmethod(parse))
    handler = getattr(replica.service, re.sub(r"\B([A-Z])", r"_\1", method).lower())
    request, _ = METHODS[method]
    with pytest.raises(Refusal, match="seen"):
        handler(request(), None)
    assert_mirrors(parsed[0], request.DESCRIPTOR)


def test_the_log_can_hold_the_reply_of_every_write():
    replies = {
        reply.DESCRIPTOR.name
        for request, reply in METHODS.values()
        if "request_id" in request.DESCRIPTOR.fields_by_name
    }
    assert replies - set(REPLY_FIELDS) == {"DeleteStudyResponse"}  # its log is gone by then


def test_every_option_reaches_the_engine_or_is_the_servers_own():
    assert set(StudyOptions.DESCRIPTOR.fields_by_name) == {
        *ALLOWED,
        "seed",
        "judges_per_comparison",
    }


def test_every_kind_of_parameter_has_a_conversion():
    assert {kind.name for kind in KINDS} == {
        kind.name for kind in Parameter.DESCRIPTOR.oneofs_by_name["kind"].fields
    }
