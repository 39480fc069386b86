"""The methods of one study."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import EllipsisType
from typing import Any, Unpack, overload

from choicebo._aio.caller import Caller
from choicebo._wire import decoding, encoding
from choicebo._wire.encoding import every
from choicebo._wire.fields import build
from choicebo._wire.options import Options
from choicebo._wire.reading import plain, read
from choicebo.definition import CONSTRAINT_LISTS, Constraint, Objective, Parameter, Trait
from choicebo.entries import (
    NewCandidate,
    NewChoice,
    NewMark,
    Part,
    Parts,
    PastChoice,
    PastMark,
    Ranked,
    Recipe,
    Report,
    Shown,
)
from choicebo.errors import Error
from choicebo.insight import Conclusion, Diagnosis, Notice, Prediction, Recommendations, Watch
from choicebo.results import (
    Asked,
    Candidate,
    CandidateStatus,
    Choice,
    ChoiceStatus,
    Comparison,
    ComparisonStatus,
    Imported,
    Mark,
    OpenWork,
    Photo,
    Reported,
    Settings,
    StudyInfo,
    Told,
)
from choicebo.v1 import service_pb2 as pb

_MODULE = "choicebo.aio"


class Study:
    """One study on a server. Get it from `Client.create_study` or `Client.study`."""

    def __init__(self, client: Caller, info: StudyInfo) -> None:
        self.name = info.name
        self._client = client
        # Read only for their names and kinds. An update can add to them, but change none.
        self._parameters = info.parameters
        self._constraint_lists: set[str] = set()  # those that the study was ever seen to use
        self._noted(info)

    def __repr__(self) -> str:
        return f"<{_MODULE}.Study {self.name!r}>"

    async def ask(
        self,
        count: int | None = None,
        *,
        context: Recipe | None = None,
        batch: str = "",
        confirm: bool = False,
        judge: str | None = None,
        least_pleased: bool = False,
        request_id: str | None = None,
        timeout: float | None = None,
    ) -> Asked:
        """Returns `count` new candidates to make, and the comparisons to show.

        Left out, `count` is one, or on a new study enough for one comparison. Zero asks for
        comparisons only. `context` holds the present value of every context parameter. The new
        parts are a batch of their own, unless `batch` names the one in which they will be made.

        With `confirm`, it returns fresh parts of the concluded recipe and of the reference's, in
        `count` blind pairs: by default the fewest that could end the test, and none once it has.
        An unproven test goes on only if `count` is given.
        `judge` and `least_pleased` then say whose conclusion it is, as in `conclude`.
        """
        request = self._build(
            pb.AskRequest,
            count=count,
            context=context,
            batch=batch,
            confirm=confirm,
            judge=judge,
            least_pleased=least_pleased,
            request_id=request_id,
        )
        reply = await self._client._send(request, timeout)
        parts = await self._candidates(reply.candidates)
        return Asked(parts, _comparisons(reply), reply.exhausted, reply.held)

    async def tell(
        self,
        shown: Shown,
        chosen: Parts = (),
        *,
        ranked: Ranked | None = None,
        judge: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> Choice:
        """Records the parts that nothing else shown clearly beats, or else a ranking.

        `shown` is a comparison, or a set of candidates of the caller's own. `ranked` goes from the
        best: `[b, a, c]`, with a tie `[[b, a], c]`, or only the favourite `[b]`.
        """
        choice = NewChoice(shown, chosen, ranked=ranked, judge=judge, note=note)
        return (await self.tell_all([choice], request_id=request_id)).choices[0]

    async def skip(
        self,
        comparison: Comparison | str,
        *,
        judge: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> Choice:
        """Records that the judge cannot or will not answer a comparison."""
        choice = NewChoice(comparison, judge=judge, note=note, skip=True)
        return (await self.tell_all([choice], request_id=request_id)).choices[0]

    async def mark(
        self,
        candidate: Part,
        *,
        acceptable: bool | None = None,
        score: float | None = None,
        remarks: Mapping[str, int] | None = None,
        judge: str = "",
        note: str = "",
        request_id: str | None = None,
    ) -> Mark:
        """Records whether one part will do, its score on the study's scale, or remarks on it.

        `remarks` holds a level for any of the study's traits. A failed run takes remarks only, and
        a part of a blind pair takes them only once this judge has answered the pair.
        """
        mark = NewMark(
            candidate, acceptable=acceptable, score=score, remarks=remarks, judge=judge, note=note
        )
        return (await self.tell_all(marks=[mark], request_id=request_id)).marks[0]

    async def report(
        self,
        candidate: Part,
        status: CandidateStatus | None = None,
        *,
        measurements: Mapping[str, float] | None = None,
        settings: Recipe | None = None,
        removed_measurements: Iterable[str] = (),
        batch: str | None = None,
        note: str | None = None,
        request_id: str | None = None,
    ) -> Reported:
        """Records what became of a candidate, its gauge readings, its batch or a note.

        `settings` are those that were really run, for some or all parameters. A part can go back
        to "pending" while no answer, mark or reading shows that it was made.
        """
        report = Report(
            candidate,
            status,
            measurements=measurements,
            note=note,
            settings=settings,
            removed_measurements=removed_measurements,
            batch=batch,
        )
        told = await self.tell_all(reports=[report], request_id=request_id)
        return Reported(told.candidates[0], told.comparisons)

    async def tell_all(
        self,
        choices: Iterable[NewChoice | tuple[Shown, Parts]] = (),
        *,
        marks: Iterable[NewMark] = (),
        reports: Iterable[Report] = (),
        judge: str = "",
        request_id: str | None = None,
    ) -> Told:
        """Records choices, marks and reports, all or none. `judge` gave those that name none."""
        request = self._build(
            pb.TellRequest,
            choices=every(partial(encoding.new_choice, judge=judge), choices, "choices"),
            marks=every(partial(encoding.new_mark, judge=judge), marks, "marks"),
            reports=every(encoding.report, reports, "reports"),
            request_id=request_id,
        )
        reply = await self._client._send(request)
        recorded = tuple(plain(Choice, choice) for choice in reply.choices)
        marked = tuple(plain(Mark, mark) for mark in reply.marks)
        return Told(recorded, await self._candidates(reply.candidates), _comparisons(reply), marked)

    @overload
    async def retract(self, choice: Choice | str, *, request_id: str | None = None) -> Choice: ...

    @overload
    async def retract(self, choice: Mark, *, request_id: str | None = None) -> Mark: ...

    async def retract(
        self, choice: Choice | Mark | str, *, request_id: str | None = None
    ) -> Choice | Mark:
        """Withdraws a choice, a skip or a mark. The history keeps it, and a comparison opens again.

        A bare id is a choice's. For a mark's, call `retract_mark`.
        """
        if isinstance(choice, Mark):
            return await self.retract_mark(choice, request_id=request_id)
        choice_id = choice.id if isinstance(choice, Choice) else choice
        request = self._build(pb.RetractChoiceRequest, choice_id=choice_id, request_id=request_id)
        reply = await self._client._send(request)
        return plain(Choice, reply.choice)

    async def retract_mark(self, mark: Mark | str, *, request_id: str | None = None) -> Mark:
        """Withdraws a mark. The history keeps it."""
        mark_id = mark.id if isinstance(mark, Mark) else mark
        request = self._build(pb.RetractMarkRequest, mark_id=mark_id, request_id=request_id)
        reply = await self._client._send(request)
        return plain(Mark, reply.mark)

    async def add(
        self, candidates: Iterable[Recipe | NewCandidate], *, request_id: str | None = None
    ) -> list[Candidate]:
        """Records parts that the service did not propose, such as old runs or production."""
        new = every(encoding.new_candidate, candidates, "candidates")
        request = self._build(pb.AddCandidatesRequest, candidates=new, request_id=request_id)
        reply = await self._client._send(request)
        return list(await self._candidates(reply.candidates))

    async def import_history(
        self,
        candidates: Iterable[NewCandidate] = (),
        choices: Iterable[PastChoice] = (),
        marks: Iterable[PastMark] = (),
        *,
        request_id: str | None = None,
    ) -> Imported:
        """Records past parts, choices and marks, all or none. A repeated import adds nothing."""
        request = self._build(
            pb.ImportHistoryRequest,
            candidates=every(encoding.new_candidate, candidates, "candidates"),
            choices=every(encoding.past_choice, choices, "choices"),
            marks=every(encoding.past_mark, marks, "marks"),
            request_id=request_id,
        )
        return plain(Imported, await self._client._send(request))

    async def candidates(
        self, status: CandidateStatus | None = None, *, ids: Parts | None = None
    ) -> list[Candidate]:
        """The candidates, oldest first: all of them, or those with this status or these ids."""
        wanted = None if ids is None else encoding.candidate_ids(ids, "ids")
        request = self._build(pb.ListCandidatesRequest, status=status, ids=wanted)
        if wanted == []:  # on the wire, no ids means no filter
            return []
        return list(await self._candidates(await self._client._all_pages(request, "candidates")))

    async def comparisons(
        self, status: ComparisonStatus | None = None, *, for_judge: str | None = None
    ) -> list[Comparison]:
        """The comparisons, less those that `for_judge` has answered or skipped.

        They come oldest first, but with the status "open" the most useful first.
        """
        request = self._build(pb.ListComparisonsRequest, status=status, for_judge=for_judge)
        found = await self._client._all_pages(request, "comparisons")
        return [plain(Comparison, comparison) for comparison in found]

    async def choices(self, status: ChoiceStatus | None = None) -> list[Choice]:
        """The choices, oldest first, with skips and retracted ones unless `status` says not."""
        found = await self._client._all_pages(
            self._build(pb.ListChoicesRequest, status=status), "choices"
        )
        return [plain(Choice, choice) for choice in found]

    async def marks(self, status: ChoiceStatus | None = None) -> list[Mark]:
        """The marks, oldest first, with retracted ones unless `status` says not."""
        request = self._build(pb.ListMarksRequest, status=status)
        return [plain(Mark, mark) for mark in await self._client._all_pages(request, "marks")]

    async def open_work(self, *, for_judge: str | None = None) -> OpenWork:
        """What earlier Asks left to do. It is false when nothing is left."""
        # Comparisons first: an Ask that lands in between then adds no part that is missing here.
        comparisons = await self.comparisons("open", for_judge=for_judge)
        candidates = await self.candidates("pending")
        return OpenWork(tuple(candidates), tuple(comparisons))

    async def recommend(
        self,
        *,
        context: Recipe | None = None,
        limit: int | None = None,
        judge: str | None = None,
        timeout: float | None = None,
    ) -> Recommendations:
        """The best parts made so far for the panel or for one `judge`, the surest first."""
        request = self._build(pb.RecommendRequest, context=context, limit=limit, judge=judge)
        reply = await self._client._send(request, timeout)
        await self._know(name for best in reply.recommendations for name in best.candidate.settings)
        found = (decoding.recommendation(best, self._parameters) for best in reply.recommendations)
        return Recommendations(found, reply.warnings, read(reply, "notices", Notice))

    async def conclude(
        self,
        *,
        context: Recipe | None = None,
        judge: str | None = None,
        least_pleased: bool = False,
        timeout: float | None = None,
    ) -> Conclusion:
        """The one recipe to run, with its window and the evidence for it.

        It is the best for the panel, for one `judge`, or for whichever judge is `least_pleased`.
        """
        request = self._build(
            pb.ConcludeRequest, context=context, judge=judge, least_pleased=least_pleased
        )
        reply = await self._client._send(request, timeout)
        await self._know(reply.conclusion.settings)
        return decoding.conclusion(reply.conclusion, self._parameters)

    async def predict(
        self,
        sets: Iterable[Iterable[Recipe | Candidate]],
        *,
        judge: str | None = None,
        timeout: float | None = None,
    ) -> list[Prediction]:
        """What a judge would choose from each set of settings. They need not have been made."""
        request = self._build(
            pb.PredictRequest, sets=every(encoding.settings_set, sets, "sets"), judge=judge
        )
        reply = await self._client._send(request, timeout)
        return [decoding.prediction(prediction) for prediction in reply.predictions]

    async def diagnose(self, *, timeout: float | None = None) -> Diagnosis:
        """What the study has learnt, how far to trust it, and whether to go on."""
        reply = await self._client._send(self._build(pb.DiagnoseRequest), timeout)
        return plain(Diagnosis, reply.diagnosis)

    async def watch(self, *, context: Recipe | None = None, timeout: float | None = None) -> Watch:
        """Whether the reference's recipe has drifted in production, and the settings to run now.

        Record production with `add`, `report` and `mark`. Context that is left out is the newest
        part's.
        """
        reply = await self._client._send(self._build(pb.WatchRequest, context=context), timeout)
        await self._know(reply.watch.settings)
        return decoding.watch(reply.watch, self._parameters)

    async def attach_photo(
        self, candidate: Part, image: bytes, *, request_id: str | None = None
    ) -> Candidate:
        """Gives a candidate a JPEG, PNG or WebP photo, in place of any earlier one."""
        request = self._build(
            pb.AttachPhotoRequest,
            candidate_id=encoding.candidate_id(candidate),
            image=image,
            request_id=request_id,
        )
        return (await self._candidates([(await self._client._send(request)).candidate]))[0]

    async def remove_photo(self, candidate: Part, *, request_id: str | None = None) -> Candidate:
        """Takes a candidate's photo away, if it has one."""
        request = self._build(
            pb.AttachPhotoRequest,
            candidate_id=encoding.candidate_id(candidate),
            remove=True,
            request_id=request_id,
        )
        return (await self._candidates([(await self._client._send(request)).candidate]))[0]

    async def photo(self, candidate: Part) -> Photo:
        """A candidate's photo."""
        request = self._build(pb.GetPhotoRequest, candidate_id=encoding.candidate_id(candidate))
        return plain(Photo, await self._client._send(request))

    async def info(self) -> StudyInfo:
        """The study's definition and counts as they are now."""
        reply = await self._client._send(self._build(pb.GetStudyRequest))
        return self._noted(decoding.study(reply.study))

    async def catalogue(self) -> list[Settings] | None:
        """The only recipes that may be proposed, or None if the study has no catalogue."""
        request, recipes = self._build(pb.GetCatalogueRequest), []
        while True:
            reply = await self._client._send(request)
            await self._know(reply.catalogue.columns)
            recipes += decoding.recipes(reply.catalogue, self._parameters)
            if not reply.next_page_token:
                return recipes or None
            request.page_token = reply.next_page_token

    async def update(
        self,
        *,
        parameters: Iterable[Parameter] | EllipsisType = ...,
        constraints: Iterable[Constraint] | EllipsisType = ...,
        objectives: Iterable[Objective] | EllipsisType = ...,
        traits: Iterable[Trait] | EllipsisType = ...,
        reference: Part | EllipsisType | None = ...,
        favour: str | EllipsisType | None = ...,
        scale: tuple[float, float] | EllipsisType | None = ...,
        catalogue: Iterable[Recipe] | EllipsisType | None = ...,
        learn_from: Iterable[str] | EllipsisType = ...,
        layout: Mapping[str, Any] | EllipsisType | None = ...,
        earlier_settings: Recipe | None = None,
        note: str | EllipsisType = ...,
        paused: bool | EllipsisType = ...,
        etag: str = "",
        request_id: str | None = None,
        **options: Unpack[Options],
    ) -> StudyInfo:
        """Changes what is given. A list is replaced whole, and None restores a default.

        `reference` is the part that stands for today's recipe. `earlier_settings` holds, for each
        new parameter, the value that it has had so far. The options are the fields of
        `StudyOptions`. With an `etag` from `info`, the change is refused if somebody else made one
        since.
        """
        # The order of the mask is part of a stored request's digest.
        changes = _given(
            note=note,
            paused=paused,
            parameters=parameters,
            constraints=constraints,
            objectives=objectives,
            reference_id=encoding.candidate_id(reference),
            favour=favour,
            scale=scale,
            learn_from=learn_from,
            layout=layout,
            traits=traits,
        )
        new_options = _given(**encoding.options(options))
        study = encoding.study(name=self.name, etag=etag, options=new_options, **changes)
        paths = [*changes, *(f"options.{name}" for name in new_options)]
        if "constraints" in changes:
            paths += await self._other_constraint_lists(study)
        request = build(
            pb.UpdateStudyRequest,
            study=study,
            update_mask={"paths": [*paths, *_given(catalogue=catalogue)]},
            catalogue=None if catalogue is ... else encoding.catalogue(catalogue),
            earlier_settings=earlier_settings,
            request_id=request_id,
        )
        reply = await self._client._send(request)
        return self._noted(decoding.study(reply.study))

    async def pause(self, *, request_id: str | None = None) -> StudyInfo:
        """Has `ask` refused until `resume`. Everything else goes on."""
        return await self.update(paused=True, request_id=request_id)

    async def resume(self, *, request_id: str | None = None) -> StudyInfo:
        """Ends a pause."""
        return await self.update(paused=False, request_id=request_id)

    async def delete(self, *, etag: str = "", request_id: str | None = None) -> None:
        """Removes the study with its history and photos, for good."""
        await self._client._send(
            self._build(pb.DeleteStudyRequest, etag=etag, request_id=request_id)
        )

    def _build(self, kind: Any, /, **values: object) -> Any:
        return build(kind, study=self.name, **values)

    def _noted(self, info: StudyInfo) -> StudyInfo:
        if len(info.parameters) > len(self._parameters):
            self._parameters = info.parameters
        for name, kind in CONSTRAINT_LISTS.items():
            if any(isinstance(each, kind) for each in info.constraints):
                self._constraint_lists.add(name)
        return info

    async def _other_constraint_lists(self, given: Mapping[str, object]) -> list[str]:
        """The other lists that new constraints replace.

        Only those in use are named, because the mask is part of a stored request's digest.
        """
        await self.info()
        others = (name for name in CONSTRAINT_LISTS if name != "constraints")
        return [name for name in others if given[name] or name in self._constraint_lists]

    async def _know(self, names: Iterable[str]) -> None:
        """Reads the parameters again if somebody has added one, to learn its kind."""
        if not {parameter.name for parameter in self._parameters}.issuperset(names):
            with suppress(Error):  # the reply in hand matters more, and its numbers stay floats
                await self.info()

    async def _candidates(self, messages: Sequence[Any]) -> tuple[Candidate, ...]:
        await self._know(name for message in messages for name in message.settings)
        return tuple(decoding.candidate(message, self._parameters) for message in messages)


def _comparisons(reply: pb.AskResponse | pb.TellResponse) -> tuple[Comparison, ...]:
    return tuple(plain(Comparison, comparison) for comparison in reply.comparisons)


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not ...}
