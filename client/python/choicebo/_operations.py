"""The operations on one study."""

from collections.abc import Iterable, Mapping
from functools import partial
from types import EllipsisType
from typing import Any

from choicebo import _catalogue, _decoding, _encoding
from choicebo._decoding import plain
from choicebo._encoding import every
from choicebo._fields import build
from choicebo._steps import Rpc, Steps, all_pages
from choicebo.definition import Linear, Objective, Parameter
from choicebo.entries import NewCandidate, NewChoice, Part, Parts, PastChoice, Recipe, Report, Shown
from choicebo.insight import Diagnosis, Prediction, Recommendation
from choicebo.results import (
    Asked,
    Candidate,
    CandidateStatus,
    Choice,
    ChoiceStatus,
    Comparison,
    ComparisonStatus,
    Imported,
    OpenWork,
    Photo,
    Reported,
    StudyInfo,
    Told,
)
from choicebo.v1 import service_pb2 as pb


class Operations:
    def __init__(self, info: StudyInfo) -> None:
        self.name = info.name
        # Read only for their names and kinds, which no update can change.
        self._parameters = info.parameters

    def ask(
        self,
        count: int | None = None,
        *,
        context: Recipe | None = None,
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> Steps[Asked]:
        """Returns `count` new candidates to make, and the comparisons to show.

        Left out, `count` is one, or on a new study enough for one comparison. Zero asks for
        comparisons only. `context` holds the present value of every context parameter.
        """
        request = self._build(pb.AskRequest, count=count, context=context, request_id=request_id)
        reply = yield Rpc(request, timeout)
        return Asked(self._candidates(reply.candidates), _comparisons(reply), reply.exhausted)

    def tell(
        self,
        shown: Shown,
        chosen: Parts,
        *,
        judge: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> Steps[Choice]:
        """Records the parts that nothing else shown clearly beats.

        `shown` is a comparison, or a set of candidates of the caller's own.
        """
        choice = NewChoice(shown, chosen, judge=judge, note=note)
        return (yield from self.tell_all([choice], request_id=request_id)).choices[0]

    def skip(
        self,
        comparison: Comparison | str,
        *,
        judge: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> Steps[Choice]:
        """Records that the judge cannot or will not answer a comparison."""
        choice = NewChoice(comparison, judge=judge, note=note, skip=True)
        return (yield from self.tell_all([choice], request_id=request_id)).choices[0]

    def report(
        self,
        candidate: Part,
        status: CandidateStatus | None = None,
        *,
        measurements: Mapping[str, float] | None = None,
        note: str | None = None,
        request_id: str | None = None,
    ) -> Steps[Reported]:
        """Records what became of a candidate, its gauge readings or a note."""
        report = Report(candidate, status, measurements=measurements, note=note)
        told = yield from self.tell_all(reports=[report], request_id=request_id)
        return Reported(told.candidates[0], told.comparisons)

    def tell_all(
        self,
        choices: Iterable[NewChoice | tuple[Shown, Parts]] = (),
        *,
        reports: Iterable[Report] = (),
        judge: str = "",
        request_id: str | None = None,
    ) -> Steps[Told]:
        """Records choices and reports, all or none. `judge` made the choices that name none."""
        reply = yield Rpc(
            self._build(
                pb.TellRequest,
                choices=every(partial(_encoding.new_choice, judge=judge), choices, "choices"),
                reports=every(_encoding.report, reports, "reports"),
                request_id=request_id,
            )
        )
        recorded = tuple(plain(Choice, choice) for choice in reply.choices)
        return Told(recorded, self._candidates(reply.candidates), _comparisons(reply))

    def retract(self, choice: Choice | str, *, request_id: str | None = None) -> Steps[Choice]:
        """Withdraws a choice or a skip. The history keeps it, and its comparison opens again."""
        choice_id = choice.id if isinstance(choice, Choice) else choice
        request = self._build(pb.RetractChoiceRequest, choice_id=choice_id, request_id=request_id)
        return plain(Choice, (yield Rpc(request)).choice)

    def add(
        self, candidates: Iterable[Recipe | NewCandidate], *, request_id: str | None = None
    ) -> Steps[list[Candidate]]:
        """Records parts that the service did not propose: today's recipe, or old runs."""
        new = every(_encoding.new_candidate, candidates, "candidates")
        request = self._build(pb.AddCandidatesRequest, candidates=new, request_id=request_id)
        return list(self._candidates((yield Rpc(request)).candidates))

    def import_history(
        self,
        candidates: Iterable[NewCandidate] = (),
        choices: Iterable[PastChoice] = (),
        *,
        request_id: str | None = None,
    ) -> Steps[Imported]:
        """Records past parts and choices, all or none. A repeated import adds nothing."""
        request = self._build(
            pb.ImportHistoryRequest,
            candidates=every(_encoding.new_candidate, candidates, "candidates"),
            choices=every(_encoding.past_choice, choices, "choices"),
            request_id=request_id,
        )
        return plain(Imported, (yield Rpc(request)))

    def candidates(
        self, status: CandidateStatus | None = None, *, ids: Parts | None = None
    ) -> Steps[list[Candidate]]:
        """The candidates, oldest first: all of them, or those with this status or these ids."""
        wanted = None if ids is None else _encoding.candidate_ids(ids, "ids")
        request = self._build(pb.ListCandidatesRequest, status=status, ids=wanted)
        if wanted == []:  # on the wire, no ids means no filter
            return []
        return list(self._candidates((yield from all_pages(request, "candidates"))))

    def comparisons(
        self, status: ComparisonStatus | None = None, *, for_judge: str | None = None
    ) -> Steps[list[Comparison]]:
        """The comparisons, oldest first, less those that `for_judge` has answered or skipped."""
        request = self._build(pb.ListComparisonsRequest, status=status, for_judge=for_judge)
        found = yield from all_pages(request, "comparisons")
        return [plain(Comparison, comparison) for comparison in found]

    def choices(self, status: ChoiceStatus | None = None) -> Steps[list[Choice]]:
        """The choices, oldest first, with skips and retracted ones unless `status` says not."""
        found = yield from all_pages(self._build(pb.ListChoicesRequest, status=status), "choices")
        return [plain(Choice, choice) for choice in found]

    def open_work(self, *, for_judge: str | None = None) -> Steps[OpenWork]:
        """What earlier Asks left to do. It is false when nothing is left."""
        # Comparisons first: an Ask that lands in between then adds no part that is missing here.
        comparisons = yield from self.comparisons("open", for_judge=for_judge)
        candidates = yield from self.candidates("pending")
        return OpenWork(tuple(candidates), tuple(comparisons))

    def recommend(
        self,
        *,
        context: Recipe | None = None,
        limit: int | None = None,
        timeout: float | None = None,
    ) -> Steps[list[Recommendation]]:
        """The best parts made so far, the surest first."""
        reply = yield Rpc(self._build(pb.RecommendRequest, context=context, limit=limit), timeout)
        return [
            Recommendation(_decoding.candidate(best.candidate, self._parameters), best.probability)
            for best in reply.recommendations
        ]

    def predict(
        self, sets: Iterable[Iterable[Recipe | Candidate]], *, timeout: float | None = None
    ) -> Steps[list[Prediction]]:
        """What a judge would choose from each set of settings. They need not have been made."""
        request = self._build(pb.PredictRequest, sets=every(_encoding.settings_set, sets, "sets"))
        reply = yield Rpc(request, timeout)
        return [_decoding.prediction(prediction) for prediction in reply.predictions]

    def diagnose(self, *, timeout: float | None = None) -> Steps[Diagnosis]:
        """What the study has learnt, how far to trust it, and whether to go on."""
        reply = yield Rpc(self._build(pb.DiagnoseRequest), timeout)
        return plain(Diagnosis, reply.diagnosis)

    def attach_photo(
        self, candidate: Part, image: bytes, *, request_id: str | None = None
    ) -> Steps[Candidate]:
        """Gives a candidate a JPEG, PNG or WebP photo, in place of any earlier one."""
        request = self._build(
            pb.AttachPhotoRequest,
            candidate_id=_encoding.candidate_id(candidate),
            image=image,
            request_id=request_id,
        )
        return _decoding.candidate((yield Rpc(request)).candidate, self._parameters)

    def photo(self, candidate: Part) -> Steps[Photo]:
        """A candidate's photo."""
        request = self._build(pb.GetPhotoRequest, candidate_id=_encoding.candidate_id(candidate))
        return plain(Photo, (yield Rpc(request)))

    def info(self) -> Steps[StudyInfo]:
        """The study's definition and counts as they are now."""
        return _catalogue.study(self.name)

    def update(
        self,
        *,
        parameters: Iterable[Parameter] | EllipsisType = ...,
        constraints: Iterable[Linear] | EllipsisType = ...,
        objectives: Iterable[Objective] | EllipsisType = ...,
        note: str | EllipsisType = ...,
        paused: bool | EllipsisType = ...,
        utilities: int | EllipsisType | None = ...,
        set_size: int | EllipsisType | None = ...,
        seed: int | EllipsisType | None = ...,
        initial_candidates: int | EllipsisType | None = ...,
        max_questions: int | EllipsisType | None = ...,
        acquisition: str | EllipsisType | None = ...,
        kernel: str | EllipsisType | None = ...,
        bench_size: int | EllipsisType | None = ...,
        judges_per_comparison: int | EllipsisType | None = ...,
        etag: str = "",
        request_id: str | None = None,
    ) -> Steps[StudyInfo]:
        """Changes what is given. A list is replaced whole, and None restores an option's default.

        With an `etag` from `info`, the change is refused if somebody else made one since.
        """
        study = _given(note=note, paused=paused)
        for name, values, encode in (
            ("parameters", parameters, _encoding.parameter),
            ("constraints", constraints, _encoding.constraint),
            ("objectives", objectives, _encoding.objective),
        ):
            if values is not ...:
                study[name] = every(encode, values, f"study.{name}")
        options = _given(
            utilities=utilities,
            set_size=set_size,
            seed=seed,
            initial_candidates=initial_candidates,
            max_questions=max_questions,
            acquisition=acquisition,
            kernel=kernel,
            bench_size=bench_size,
            judges_per_comparison=judges_per_comparison,
        )
        request = build(
            pb.UpdateStudyRequest,
            study={"name": self.name, "etag": etag, "options": options, **study},
            update_mask={"paths": [*study, *(f"options.{name}" for name in options)]},
            request_id=request_id,
        )
        return _decoding.study((yield Rpc(request)).study)

    def pause(self, *, request_id: str | None = None) -> Steps[StudyInfo]:
        """Has `ask` refused until `resume`. Everything else goes on."""
        return self.update(paused=True, request_id=request_id)

    def resume(self, *, request_id: str | None = None) -> Steps[StudyInfo]:
        """Ends a pause."""
        return self.update(paused=False, request_id=request_id)

    def delete(self, *, etag: str = "", request_id: str | None = None) -> Steps[None]:
        """Removes the study with its history and photos, for good."""
        return _catalogue.delete_study(self.name, etag=etag, request_id=request_id)

    def _build(self, kind: Any, /, **values: object) -> Any:
        return build(kind, study=self.name, **values)

    def _candidates(self, messages: Iterable[Any]) -> tuple[Candidate, ...]:
        return tuple(_decoding.candidate(message, self._parameters) for message in messages)


def _comparisons(reply: pb.AskResponse | pb.TellResponse) -> tuple[Comparison, ...]:
    return tuple(plain(Comparison, comparison) for comparison in reply.comparisons)


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not ...}
