"""The client's classes and methods cover the proto files."""

import dataclasses
import inspect
from typing import get_args

import pytest

import choicebo
from choicebo._wire import decoding, encoding
from choicebo._wire.fields import build
from choicebo._wire.options import Options
from choicebo._wire.reading import plain
from choicebo._wire.retries import METHODS
from choicebo.definition import PARAMETER_KINDS
from choicebo.v1 import choice_pb2, study_pb2

# A message is held by the class of its own name, or by the one here.
CLASSES = {
    "AskResponse": choicebo.Asked,
    "TellResponse": choicebo.Told,
    "ImportHistoryResponse": choicebo.Imported,
    "GetPhotoResponse": choicebo.Photo,
    "Study": choicebo.StudyInfo,
    "LinearConstraint": choicebo.Linear,
} | {
    study_pb2.Parameter.DESCRIPTOR.fields_by_name[kind._FIELD].message_type.name: kind
    for kind in PARAMETER_KINDS
}
# Fields that the client reads, and hands on in another shape.
RESHAPED = {
    "Parameter": {
        "name",
        "unit",
        "context",
        "max_move",
        "per_batch",
        "only_if",
        *(kind._FIELD for kind in PARAMETER_KINDS),
    },
    "Prediction": {"members"},
    "Study": {"formulas", "at_most"},
    "GetStudyResponse": {"study", "revision"},  # the revision is for the pages
    "Column": {"numbers", "categories"},
    "RecommendResponse": {"recommendations", "warnings", "notices"},
    "Range": {"low", "high"},
    "Scale": {"low", "high"},
    "ListStudiesResponse": {"studies", "unreadable"},
}
PAGING = {"next_page_token", "total_size"}


def messages_in(message):
    if message.name == "SheetLayout":  # it is handed on in its JSON form
        return
    if message.file.package == "choicebo.v1" and not message.GetOptions().map_entry:
        yield message
        for field in message.fields:
            if field.message_type:
                yield from messages_in(field.message_type)


REPLIES = {m.name: m for method in METHODS.values() for m in messages_in(method.output_type)}
ENUMS = {f.enum_type.name: f.enum_type for m in REPLIES.values() for f in m.fields if f.enum_type}


def field_names(kind):
    return [field.name for field in dataclasses.fields(kind)]


@pytest.mark.parametrize("name", sorted(REPLIES))
def test_every_field_of_a_reply_reaches_the_caller(name):
    fields = set(REPLIES[name].fields_by_name) - PAGING - RESHAPED.get(name, set())
    kind = CLASSES.get(name) or getattr(choicebo, name, None)
    if dataclasses.is_dataclass(kind):
        assert fields <= set(field_names(kind))
    elif name in RESHAPED:
        assert fields == set()
    else:
        assert len(fields) <= 1, "only a message of one field can be unwrapped: give it a class"


def test_the_options_are_those_of_the_contract():
    contract = [field.name for field in study_pb2.StudyOptions.DESCRIPTOR.fields]
    assert field_names(choicebo.StudyOptions) == list(Options.__annotations__) == contract


@pytest.mark.parametrize("name", sorted(ENUMS.keys() - {"Goal"}))
def test_the_names_of_an_enum_are_those_of_the_contract(name):
    unspecified, *values = (value.name.lower() for value in ENUMS[name].values)
    contract = [value.removeprefix(unspecified.removesuffix("unspecified")) for value in values]
    assert list(get_args(getattr(choicebo, name))) == contract


def test_what_an_older_server_leaves_unset_reads_as_it_behaves():
    study = decoding.study(study_pb2.Study(options={}))
    assert (study.options.aim, study.scale, study.reference_id) == ("front", (1, 9), "")
    assert plain(choicebo.Comparison, choice_pb2.Comparison()).question == "choose"


def test_a_definition_reads_back_as_it_was_written():
    written = {
        "parameters": (
            choicebo.Float("oven", 160, 220, per_batch=True),
            choicebo.Category("cure", ["air", "uv"], per_batch=True),
            choicebo.Int("lamps", 0, 4, only_if={"cure": ["uv"]}),
            choicebo.Levels("dose", [0, 3], only_if={"cure": ["uv", "air"]}),
        ),
        "constraints": (
            choicebo.Linear({"oven": 1}, at_most=200),
            choicebo.Formula("oven * 2", at_most=400),
            choicebo.AtMost(1, ["lamps", "dose"]),
        ),
    }
    info = decoding.study(build(study_pb2.Study, **encoding.study(**written)))
    assert {name: getattr(info, name) for name in written} == written


def test_every_call_is_made_by_a_method():
    source = "".join(map(inspect.getsource, [choicebo.Study, choicebo.Client.__base__]))
    assert [name for name in METHODS if f"pb.{name}Request" not in source] == []


def test_a_study_with_a_kind_of_parameter_from_a_newer_server_opens():
    message = study_pb2.Study(parameters=[study_pb2.Parameter(name="nozzle", unit="mm")])
    assert decoding.study(message).parameters == (choicebo.Category("nozzle", [], unit="mm"),)
