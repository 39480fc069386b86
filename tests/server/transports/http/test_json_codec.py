import json

import pytest
from google.protobuf import json_format

from choicebo.v1.service_pb2 import AskRequest, CreateStudyRequest, TellRequest
from choicebo_server.errors import Reason, Refusal
from choicebo_server.gateway import METHODS
from choicebo_server.rules import requests
from choicebo_server.transports.http.json_codec import MAX_ITEMS, decode


def refusal_of(document, request_class):
    with pytest.raises(Refusal) as refused:
        decode(json.dumps(document).encode(), request_class)
    return refused.value


def spoilt_documents(descriptor):
    """For every field at any depth, its path and a document in which it alone is wrong."""
    for field in descriptor.fields:
        inner, cases = field.message_type, [("", [[1]])]
        if inner and inner.GetOptions().map_entry:
            sound = {} if inner.fields_by_name["value"].message_type else 1
            yield f"{field.name}[b]", {field.json_name: {"a": sound, "b": [1]}}
            continue
        if inner and inner.file.package == "choicebo.v1":
            cases += [(f".{path}", document) for path, document in spoilt_documents(inner)]
        for path, value in cases:
            if field.is_repeated:
                yield f"{field.name}[0]{path}", {field.json_name: [value]}
            else:
                yield f"{field.name}{path}", {field.json_name: value}


@pytest.mark.parametrize("method", METHODS)
def test_a_wrong_value_is_named_in_every_field_of_the_contract(method):
    request_class, _ = METHODS[method]
    for path, document in spoilt_documents(request_class.DESCRIPTOR):
        refusal = refusal_of(document, request_class)
        assert (refusal.reason, refusal.field) == (Reason.INVALID_FIELD, path)


@pytest.mark.parametrize("first", range(7))
def test_the_first_wrong_item_of_a_list_is_named(first):
    ids = ["a"] * first + [5] + ["a"] * (6 - first) + [5]
    refusal = refusal_of({"choices": [{}, {"chosenIds": ids}]}, TellRequest)
    assert refusal.field == f"choices[1].chosen_ids[{first}]"


def test_two_members_of_a_oneof_are_named():
    study = {"parameters": [{"floatRange": {}, "intRange": {}}]}
    refusal = refusal_of({"study": study}, CreateStudyRequest)
    assert refusal.field == "study.parameters[0]"
    assert "floatRange and intRange" in refusal.message


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        ("dry filmWeight", "thick", "dry filmWeight"),
        ("cost", "Max recursion depth is 16", "cost"),
        ("\ud800", 1, "\\ud800"),
    ],
)
def test_a_map_entry_is_named_by_its_key_as_given(key, value, shown):
    refusal = refusal_of({"reports": [{"measurements": {key: value}}]}, TellRequest)
    assert refusal.reason is Reason.INVALID_FIELD
    assert refusal.field == f"reports[0].measurements[{shown}]"


@pytest.mark.parametrize("context", [{"a": 10**400}, {"a": "\ud800"}, {"\ud800": 1}])
def test_settings_that_protobuf_cannot_hold_are_named(context):
    assert refusal_of({"context": context}, AskRequest).field == "context"


@pytest.fixture
def parsed(monkeypatch):
    """The size of each document that reaches protobuf's parser, which takes nearly all the time."""
    sizes, parse = [], json_format.ParseDict

    def watched(document, *arguments, **options):
        sizes.append(len(json.dumps(document)))
        return parse(document, *arguments, **options)

    monkeypatch.setattr(json_format, "ParseDict", watched)
    return sizes


HUGE = [0] * (MAX_ITEMS + 1)


@pytest.mark.parametrize(
    ("document", "field"),
    [
        ({"study": HUGE}, "study"),
        ({"reports": [{"measurements": {"cost": HUGE}}]}, "reports[0].measurements[cost]"),
        ({"choices": [{"chosenIds": ["a", HUGE]}]}, "choices[0].chosen_ids[1]"),
        ({"choices": [{}] * len(HUGE)}, "choices"),
    ],
)
def test_a_huge_list_in_the_wrong_place_never_reaches_the_parser(parsed, document, field):
    refusal = refusal_of(document, TellRequest)
    assert (refusal.field, parsed) == (field, [])
    assert len(refusal.message) < 200


def test_a_huge_list_as_a_setting_gets_the_refusal_of_a_small_one(parsed):
    refusals = []
    for value in [0], HUGE, {"a": HUGE}:
        request = decode(json.dumps({"study": "s", "context": {"x": value}}).encode(), AskRequest)
        with pytest.raises(Refusal, match=r"context.x.*must be a number") as refused:
            requests.Ask.parse(request)
        refusals.append(str(refused.value))
    assert len(set(refusals)) == 1
    assert max(parsed) < 100


def test_the_search_for_a_fault_parses_a_body_a_few_times_at_most(parsed):
    document = {"choices": [{"chosenIds": ["a"] * 5000 + [5]}] + [{}] * 1000}
    assert refusal_of(document, TellRequest).field == "choices[0].chosen_ids[5000]"
    assert sum(parsed) < 3 * len(json.dumps(document))


def test_a_map_of_messages_is_parsed_and_its_faults_are_named():
    columns = {"x": {"numbers": [1, 2]}}
    request = decode(json.dumps({"catalogue": {"columns": columns}}).encode(), CreateStudyRequest)
    assert request.catalogue.columns["x"].numbers == [1, 2]
    columns["x"]["numbers"].append("many")
    refusal = refusal_of({"catalogue": {"columns": columns}}, CreateStudyRequest)
    assert refusal.field == "catalogue.columns[x].numbers[2]"


def test_lists_that_cannot_fit_in_a_message_together_never_reach_the_parser(parsed):
    columns = {f"x{number}": {"numbers": [0] * MAX_ITEMS} for number in range(11)}
    refusal = refusal_of({"catalogue": {"columns": columns}}, CreateStudyRequest)
    assert refusal.reason is Reason.LIMIT_EXCEEDED
    assert max(parsed) < 100
