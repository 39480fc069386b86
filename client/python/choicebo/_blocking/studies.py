# Generated from _aio/studies.py by `make stubs`. Do not edit.
"""The methods that make, find and remove studies."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from choicebo._blocking.caller import Caller
from choicebo._blocking.study import Study
from choicebo._wire import decoding, encoding
from choicebo._wire.fields import build
from choicebo._wire.options import Options
from choicebo.definition import Constraint, Objective, Parameter, Trait
from choicebo.entries import NewCandidate, Recipe
from choicebo.results import StudyInfo
from choicebo.v1 import service_pb2 as pb


class Studies(Caller):
    def create_study(
        self,
        name: str,
        parameters: Iterable[Parameter],
        *,
        constraints: Iterable[Constraint] = (),
        objectives: Iterable[Objective] = (),
        traits: Iterable[Trait] = (),
        reference: Recipe | NewCandidate | None = None,
        favour: str | None = None,
        scale: tuple[float, float] | None = None,
        catalogue: Iterable[Recipe] | None = None,
        learn_from: Iterable[str] = (),
        layout: Mapping[str, Any] | None = None,
        note: str = "",
        request_id: str | None = None,
        **options: Unpack[Options],
    ) -> Study:
        """Makes a study. The options are the fields of `StudyOptions`, and each has a default.

        `reference` is today's recipe, which becomes the first part. `favour` names the objective
        that a conclusion is to be best on, among the recipes that are no worse than that one.
        `scale` holds the worst and the best score of a mark. With a `catalogue`, only its recipes
        are proposed. `learn_from` names earlier studies with some of the same parameters.
        `traits` are what a judge may remark on.
        `layout` says how its sheets are read, as the JSON form of `layout.proto`.
        """
        study = encoding.study(
            name=name,
            parameters=parameters,
            constraints=constraints,
            objectives=objectives,
            traits=traits,
            favour=favour,
            scale=scale,
            learn_from=learn_from,
            layout=layout,
            note=note,
            options=encoding.options(options),
        )
        today = None if reference is None else encoding.new_candidate(reference, "reference")
        request = build(
            pb.CreateStudyRequest,
            study=study,
            reference=today,
            catalogue=encoding.catalogue(catalogue),
            request_id=request_id,
        )
        reply = self._send(request)
        return Study(self, decoding.study(reply.study))

    def study(self, name: str) -> Study:
        """Opens a study that exists."""
        reply = self._send(build(pb.GetStudyRequest, study=name))
        return Study(self, decoding.study(reply.study))

    def studies(self) -> list[StudyInfo]:
        """The studies that the caller may see, by name."""
        found = self._all_pages(pb.ListStudiesRequest(), "studies")
        return [decoding.study(message) for message in found]

    def unreadable_studies(self) -> list[str]:
        """The names that `studies` leaves out because their logs cannot be read."""
        return self._all_pages(pb.ListStudiesRequest(), "unreadable")

    def delete_study(self, name: str, *, etag: str = "", request_id: str | None = None) -> None:
        """Removes a study with its history and photos, for good."""
        self._send(build(pb.DeleteStudyRequest, study=name, etag=etag, request_id=request_id))
