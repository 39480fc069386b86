"""Which part of the study the PLC makes next.

A part that is pending is still to be made, and a line in its note says that the PLC was given it.
"""

import re
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import choicebo
from choicebo_server.bridge.moves import towards
from choicebo_server.bridge.plc import Held

_GIVEN = re.compile(r" ?\[At the PLC: request (\S+)\]")
# The source ids of the parts that the bridge adds begin with one of these.
_PRODUCTION, _STEP = "plc-production-", "plc-step-"


@dataclass(frozen=True)
class Request:
    """What the PLC asks for. `last` is the part whose id the PLC holds, and may not be made yet."""

    number: int
    batch: str
    context: choicebo.Settings
    last: choicebo.Candidate | None


def note(part: choicebo.Candidate, line: str) -> str:
    """What people wrote about the part, and this line in place of the bridge's last."""
    return f"{_GIVEN.sub('', part.note)} {line}".strip()


class Parts:
    """Answers one request. Each method gives the same part when it is repeated."""

    def __init__(
        self,
        study: choicebo.Study,
        info: choicebo.StudyInfo,
        request: Request,
        say: Callable[[str], None],
    ) -> None:
        self._study = study
        self._info = info
        self._request = request
        self._say = say
        self._settings = [each for each in info.parameters if not each.context]

    def trial(self) -> choicebo.Candidate:
        """The oldest pending part that may be run now, or else a new proposal."""
        if self._info.paused:
            raise Held("the study is paused")
        context = self._request.context
        for part in self._pending():
            if _is_added(part):
                self._abandon(part, "Production stopped before it was made.")
            elif fault := self._fault(self._recipe(part.settings)):
                self._abandon(part, f"It is {fault}.")
            else:
                return self._in_this_batch(part)
        asked = self._study.ask(1, context=context or None, batch=self._request.batch)
        if not asked.candidates:
            raise Held("the study has no untried settings left")
        if asked.held:
            self._say("Answers are overdue, so the best known recipe is repeated")
        return self._in_this_batch(asked.candidates[0])

    def production(self, watch: choicebo.Watch, *, correct: bool) -> choicebo.Candidate:
        """A part of the recipe in force. Pending trials stay as they are."""
        wanted = self._in_force(watch, correct=correct)
        # Watch keeps a correction within the limits, and a check would cost a fit for each part.
        is_correction = watch.drifted and wanted == self._recipe(watch.settings)
        recipe = self._next_step(wanted, checked=is_correction)
        self._keep_the_batch(recipe)
        for part in filter(_is_added, self._pending()):
            if self._recipe(part.settings) == recipe:
                return part
            self._abandon(part, "The recipe changed before it was made.")
        new = choicebo.NewCandidate(
            recipe | self._request.context,
            status="pending",
            batch=self._request.batch,
            source_id=(_PRODUCTION if recipe == wanted else _STEP) + uuid.uuid4().hex,
        )
        return self._study.add([new])[0]

    def hand_over(self, part: choicebo.Candidate) -> None:
        """Records that the PLC has the part, and the batch in which it will be made."""
        batch = self._request.batch if self._request.batch not in ("", part.batch) else None
        if batch or not _GIVEN.search(part.note):
            line = f"[At the PLC: request {self._request.number}]"
            self._study.report(part, note=note(part, line), batch=batch)

    def _in_force(self, watch: choicebo.Watch, *, correct: bool) -> choicebo.Settings:
        """After a drift, production keeps its recipe until a correction is allowed."""
        advised, last = self._recipe(watch.settings), self._request.last
        if not watch.drifted or (correct and not self._changed_within_the_batch(advised)):
            return advised
        if last and last.source_id.startswith(_PRODUCTION):
            return self._as_given(last)
        [reference] = self._study.candidates(ids=[self._info.reference_id])
        return self._recipe(reference.settings)

    def _next_step(self, wanted: choicebo.Settings, *, checked: bool) -> choicebo.Settings:
        """The wanted recipe, or the nearest that one move from the last part's reaches."""
        last = self._request.last
        start = self._as_given(last) if last else wanted
        step = towards(self._settings, start, wanted)
        if step == wanted and (checked or (last and start == wanted)):
            return step
        if not (fault := self._fault(step)):
            return step
        # If the last part was never run, moves still start from the one before it.
        if last and last.status in ("pending", "abandoned") and not self._fault(start):
            return start
        raise Held(f"the recipe for production is {fault}")

    def _pending(self) -> Iterator[choicebo.Candidate]:
        """Oldest first. It abandons those that the PLC has lost, or that suit another context."""
        request = self._request
        in_hand = request.last and request.last.id, str(request.number)
        # A context that is a real number may drift between an Ask and the run.
        fixed = [
            each.name
            for each in self._info.parameters
            if each.context and not isinstance(each, choicebo.Float)
        ]
        for part in self._study.candidates("pending"):
            given = _GIVEN.search(part.note)
            if given and (part.id, given[1]) != in_hand:
                self._abandon(part, "The PLC was given it, and never reported it.")
            elif any(part.settings.get(name) != request.context.get(name) for name in fixed):
                self._abandon(part, "The context changed before it was made.")
            else:
                yield part

    def _fault(self, recipe: choicebo.Settings) -> str | None:
        [forecast] = self._study.predict([[recipe | self._request.context]])[0].forecasts
        if not forecast.allowed:
            return "outside the study's limits"
        return "more than a largest move from the last run" if forecast.out_of_reach else None

    def _in_this_batch(self, part: choicebo.Candidate) -> choicebo.Candidate:
        self._keep_the_batch(part.settings)
        return part

    def _keep_the_batch(self, recipe: choicebo.Settings) -> None:
        if names := self._changed_within_the_batch(recipe):
            raise Held(f"the next part needs a new batch, with another {' and '.join(names)}")

    def _changed_within_the_batch(self, recipe: choicebo.Settings) -> list[str]:
        """The settings that the batch must share, and that this recipe would change."""
        batch, last = self._request.batch, self._request.last
        if not (batch and last and last.batch == batch):
            return []
        shared = [each.name for each in self._settings if each.per_batch]
        given, run = self._as_given(last), last.settings
        return [
            name
            for name in shared
            if name in recipe and name in run and recipe[name] not in (given.get(name), run[name])
        ]

    def _as_given(self, part: choicebo.Candidate) -> choicebo.Settings:
        """What the bridge wrote, since an operator's override would be applied a second time."""
        return self._recipe(part.proposed_settings or part.settings)

    def _recipe(self, settings: choicebo.Settings) -> choicebo.Settings:
        return {each.name: settings[each.name] for each in self._settings if each.name in settings}

    def _abandon(self, part: choicebo.Candidate, reason: str) -> None:
        self._study.report(part, "abandoned", note=note(part, reason))
        self._say(f"Part {part.label} is abandoned. {reason}")


def _is_added(part: choicebo.Candidate) -> bool:
    return part.source_id.startswith((_PRODUCTION, _STEP))
