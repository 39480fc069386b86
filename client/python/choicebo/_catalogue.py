"""The operations that make, find and remove studies."""

from collections.abc import Iterable

from choicebo import _decoding, _encoding
from choicebo._fields import build
from choicebo._steps import Rpc, Steps, all_pages
from choicebo.definition import Linear, Objective, Parameter
from choicebo.results import StudyInfo
from choicebo.v1 import service_pb2 as pb


def create_study(
    name: str,
    parameters: Iterable[Parameter],
    *,
    constraints: Iterable[Linear] = (),
    objectives: Iterable[Objective] = (),
    note: str = "",
    utilities: int | None = None,
    set_size: int | None = None,
    seed: int | None = None,
    initial_candidates: int | None = None,
    max_questions: int | None = None,
    acquisition: str | None = None,
    kernel: str | None = None,
    bench_size: int | None = None,
    judges_per_comparison: int | None = None,
    request_id: str | None = None,
) -> Steps[StudyInfo]:
    """Makes a study. An option that is left out has the default stated in `study.proto`."""
    study = {
        "name": name,
        "parameters": _encoding.every(_encoding.parameter, parameters, "study.parameters"),
        "constraints": _encoding.every(_encoding.constraint, constraints, "study.constraints"),
        "objectives": _encoding.every(_encoding.objective, objectives, "study.objectives"),
        "note": note,
        "options": {
            "utilities": utilities,
            "set_size": set_size,
            "seed": seed,
            "initial_candidates": initial_candidates,
            "max_questions": max_questions,
            "acquisition": acquisition,
            "kernel": kernel,
            "bench_size": bench_size,
            "judges_per_comparison": judges_per_comparison,
        },
    }
    reply = yield Rpc(build(pb.CreateStudyRequest, study=study, request_id=request_id))
    return _decoding.study(reply.study)


def study(name: str) -> Steps[StudyInfo]:
    """Opens a study that exists."""
    reply = yield Rpc(build(pb.GetStudyRequest, study=name))
    return _decoding.study(reply.study)


def studies() -> Steps[list[StudyInfo]]:
    """The studies that the caller may see, by name."""
    found = yield from all_pages(pb.ListStudiesRequest(), "studies")
    return [_decoding.study(message) for message in found]


def unreadable_studies() -> Steps[list[str]]:
    """The names that `studies` leaves out because their logs cannot be read."""
    return (yield from all_pages(pb.ListStudiesRequest(), "unreadable"))


def delete_study(name: str, *, etag: str = "", request_id: str | None = None) -> Steps[None]:
    """Removes a study with its history and photos, for good."""
    yield Rpc(build(pb.DeleteStudyRequest, study=name, etag=etag, request_id=request_id))
