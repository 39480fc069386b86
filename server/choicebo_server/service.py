"""The calls of `service.proto`. Each checks its request, applies a rule, and returns the reply
or raises a `Refusal`. Every transport ends here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from google.protobuf.message import Message

from choicebo.v1 import service_pb2 as api
from choicebo_server.compute.engine_calls import EngineCalls
from choicebo_server.compute.workers import Runner
from choicebo_server.errors import Reason, Refusal
from choicebo_server.limits import FIT_SECONDS
from choicebo_server.log import study_names
from choicebo_server.log.census import Census
from choicebo_server.log.draft import Draft
from choicebo_server.log.journal import Journal
from choicebo_server.log.state import Snapshot
from choicebo_server.rules import (
    catalogues,
    choices,
    history,
    lists,
    marks,
    photos,
    requests,
    studies,
)
from choicebo_server.rules.definitions import Revision
from choicebo_server.rules.fields import Write
from choicebo_server.rules.unlocked import Unlocked
from choicebo_server.stores.base import Store

W = TypeVar("W", bound=Write)
M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Call:
    """What the transport knows of a call. `deadline` is on the clock of `time.monotonic`."""

    deadline: float | None = None
    may_see: Callable[[str], bool] = lambda study: True
    cancelled: Callable[[], bool] = lambda: False
    blind: bool = False  # the caller judges, so no result may rest on the parts of a blind test


class Service:
    """Safe to share between threads. Any number of them may serve one store."""

    def __init__(self, store: Store, runner: Runner, *, fit_seconds: float = FIT_SECONDS) -> None:
        self._store = store
        self._journal = Journal(store)
        self._census = Census(store)
        self._engine = EngineCalls(store, self._journal, runner, seconds=fit_seconds)

    def create_study(self, request: api.CreateStudyRequest, call: Call) -> api.CreateStudyResponse:
        checked = requests.CreateStudy.parse(request)
        rule = partial(history.create_with_history, studies=self._census.before_creating())
        return self._define(rule, checked, call)

    def get_study(self, request: api.GetStudyRequest, call: Call) -> api.GetStudyResponse:
        with self._journal.read(requests.Read.parse(request).study, call.deadline) as state:
            return api.GetStudyResponse(study=state.study(), revision=state.last_id)

    def get_catalogue(
        self, request: api.GetCatalogueRequest, call: Call
    ) -> api.GetCatalogueResponse:
        checked = requests.GetCatalogue.parse(request)
        with self._journal.read(checked.study, call.deadline) as state:
            recipes = state.catalogue
        return catalogues.page(recipes, checked)

    def list_studies(self, request: api.ListStudiesRequest, call: Call) -> api.ListStudiesResponse:
        checked = requests.Paged.parse(request)
        names = [name for name in study_names(self._store) if call.may_see(name)]
        return lists.studies(names, checked, partial(self._journal.summary, deadline=call.deadline))

    def update_study(self, request: api.UpdateStudyRequest, call: Call) -> api.UpdateStudyResponse:
        return self._define(studies.update, requests.UpdateStudy.parse(request), call)

    def delete_study(self, request: api.DeleteStudyRequest, call: Call) -> api.DeleteStudyResponse:
        checked = requests.DeleteStudy.parse(request)
        check = partial(studies.require_etag, etag=checked.etag, field="etag")
        self._journal.delete(checked.study, checked.receipt(), check if checked.etag else None)
        return api.DeleteStudyResponse()

    def ask(self, request: api.AskRequest, call: Call) -> api.AskResponse:
        return self._engine.ask(requests.Ask.parse(request), call)

    def tell(self, request: api.TellRequest, call: Call) -> api.TellResponse:
        return self._write(request.study, choices.tell, requests.Tell.parse(request), call)

    def add_candidates(
        self, request: api.AddCandidatesRequest, call: Call
    ) -> api.AddCandidatesResponse:
        checked = requests.AddCandidates.parse(request)
        return self._write(checked.study, history.add_all, checked, call)

    def import_history(
        self, request: api.ImportHistoryRequest, call: Call
    ) -> api.ImportHistoryResponse:
        checked = requests.ImportHistory.parse(request)
        return self._write(checked.study, history.import_all, checked, call)

    def retract_choice(
        self, request: api.RetractChoiceRequest, call: Call
    ) -> api.RetractChoiceResponse:
        checked = requests.RetractChoice.parse(request)
        return self._write(checked.study, choices.retract, checked, call)

    def retract_mark(self, request: api.RetractMarkRequest, call: Call) -> api.RetractMarkResponse:
        checked = requests.RetractMark.parse(request)
        return self._write(checked.study, marks.retract, checked, call)

    def list_candidates(
        self, request: api.ListCandidatesRequest, call: Call
    ) -> api.ListCandidatesResponse:
        checked = requests.ListCandidates.parse(request)
        with self._journal.read(checked.study, call.deadline) as state:
            return lists.candidates(state, checked, blind=call.blind)

    def list_comparisons(
        self, request: api.ListComparisonsRequest, call: Call
    ) -> api.ListComparisonsResponse:
        checked = requests.ListComparisons.parse(request)
        with self._journal.read(checked.study, call.deadline) as state:
            return lists.comparisons(state, checked)

    def list_choices(self, request: api.ListChoicesRequest, call: Call) -> api.ListChoicesResponse:
        checked = requests.ListChoices.parse(request)
        with self._journal.read(checked.study, call.deadline) as state:
            return lists.choices(state, checked)

    def list_marks(self, request: api.ListMarksRequest, call: Call) -> api.ListMarksResponse:
        checked = requests.ListMarks.parse(request)
        with self._journal.read(checked.study, call.deadline) as state:
            return lists.marks(state, checked)

    def recommend(self, request: api.RecommendRequest, call: Call) -> api.RecommendResponse:
        return self._engine.recommend(requests.Recommend.parse(request), call)

    def conclude(self, request: api.ConcludeRequest, call: Call) -> api.ConcludeResponse:
        return self._engine.conclude(requests.Conclude.parse(request), call)

    def predict(self, request: api.PredictRequest, call: Call) -> api.PredictResponse:
        return self._engine.predict(requests.Predict.parse(request), call)

    def diagnose(self, request: api.DiagnoseRequest, call: Call) -> api.DiagnoseResponse:
        return self._engine.diagnose(requests.Read.parse(request), call)

    def watch(self, request: api.WatchRequest, call: Call) -> api.WatchResponse:
        return self._engine.watch(requests.Watch.parse(request), call)

    def attach_photo(self, request: api.AttachPhotoRequest, call: Call) -> api.AttachPhotoResponse:
        checked = requests.AttachPhoto.parse(request)
        photos.check_request(checked)
        return self._write(checked.study, photos.attach, checked, call)

    def get_photo(self, request: api.GetPhotoRequest, call: Call) -> api.GetPhotoResponse:
        checked = requests.GetPhoto.parse(request)

        def photo_id() -> str:
            with self._journal.read(checked.study, call.deadline) as state:
                return photos.id_of(state, checked.candidate_id)

        return photos.fetch(photo_id, partial(self._store.blob, checked.study))

    def _define(
        self,
        rule: Callable[..., M],
        request: requests.CreateStudy | requests.UpdateStudy,
        call: Call,
    ) -> M:
        """A write of a definition, which may need a solver and other studies."""

        def read(name: str) -> Snapshot:
            if not call.may_see(name):
                raise Refusal(Reason.NOT_ALLOWED, "this token is limited to other studies")
            with self._journal.read(name, call.deadline) as state:
                return self._journal.snapshot(name, state)

        unlocked = Unlocked[Revision]()
        write = partial(
            self._journal.write,
            request.study.name,
            request.receipt(),
            partial(rule, request=request, unlocked=unlocked, read=read),
            call.deadline,
            creating=isinstance(request, requests.CreateStudy),
        )
        return unlocked.run(write)

    def _write(self, name: str, rule: Callable[[Draft, W], M], request: W, call: Call) -> M:
        return self._journal.write(
            name, request.receipt(), lambda draft: rule(draft, request), call.deadline
        )
