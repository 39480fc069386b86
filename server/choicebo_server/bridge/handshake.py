"""The bridge's side of the handshake.

The PLC's nodes say which step is due, and the study holds the parts, so a new bridge can take over.
Every step can be repeated, and writes its signal last, so it may be cut off anywhere.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import choicebo
from choicebo_server.bridge.checks import in_bounds, mismatches
from choicebo_server.bridge.mapping import Tag, TagMap
from choicebo_server.bridge.parts import Parts, Request, note
from choicebo_server.bridge.plc import Held, Plc, Value
from choicebo_server.bridge.tolerance import on_grid, same

OUTCOMES: dict[int, choicebo.CandidateStatus] = {1: "made", 2: "failed", 3: "abandoned"}
# Zero is no mode, so a PLC that has lost its memory gets neither trials nor corrections.
TRIALS, PRODUCTION, CORRECTED_PRODUCTION = MODES = 1, 2, 3
# By the code of Watch's advice. 1 is a note, 2 needs the corrected settings, and 3 a person.
ALARMS = {"OTHER_RECIPE_RUNS": 1, "DRIFT": 2, "DRIFT_UNCORRECTABLE": 3, "STEADY_OUT_OF_LIMITS": 3}


@dataclass(frozen=True)
class _Signals:
    request: int
    ready: int
    part_id: str
    done: int
    outcome: int
    stored: int
    mode: int = TRIALS
    batch: Value = ""

    @property
    def order(self) -> object:
        return self.request, self.mode, self.batch


class Handshake:
    """`alarm` is Watch's warning, as of the newest request for production."""

    def __init__(
        self, study: choicebo.Study, tags: TagMap, plc: Plc, say: Callable[[str], None]
    ) -> None:
        self.alarm = self._advised = ""
        self._study = study
        self._tags = tags
        self._plc = plc
        self._say = say

    def step(self) -> None:
        """Does what the PLC waits for, if anything. A report goes before a request."""
        seen = self._signals()
        if seen.done not in (0, seen.stored):
            self._store(seen)
        # A `ready` without a part arrived just after the PLC had cleared its memory.
        elif seen.request and not (seen.ready == seen.request and seen.part_id):
            self._give(seen)

    def _give(self, seen: _Signals) -> None:
        if seen.mode not in MODES:
            raise Held(f"mode is {seen.mode}, and must be 1, 2 or 3")
        info = self._study.info()
        self._tags.refuse(mismatches(info, self._tags, self._plc))
        parameters = {each.name: each for each in info.parameters}
        context = self._settings(self._tags.context, parameters)
        self._plc.verify()
        request = Request(seen.request, str(seen.batch), context, self._part(seen))
        parts = Parts(self._study, info, request, self._say)
        if seen.mode == TRIALS:
            part = parts.trial()
        else:
            watch = self._study.watch(context=context or None)
            self._show(watch)
            part = parts.production(watch, correct=seen.mode == CORRECTED_PRODUCTION)
        settings = self._to_write(part, parameters)

        signals = self._tags.signals
        # A `stored` from before a restart of the PLC could pass for the receipt of this part.
        self._plc.write({signals["ready"]: 0, signals["stored"]: seen.done})
        identity: dict[Tag, Value] = {
            signals["label"]: int(part.label),
            signals["part_id"]: part.id,
        }
        values = settings | identity
        self._plc.write(values)
        parts.hand_over(part)
        found = self._plc.read({tag.key: tag for tag in values})
        if self._signals().order != seen.order:
            return
        changed = [tag for tag, value in identity.items() if found[tag.key] != value]
        changed += [
            tag
            for name, tag in self._tags.settings.items()
            if not same(parameters[name], found[tag.key], values[tag])
        ]
        if changed:
            tag = changed[0]
            raise Held(f"{tag.key}: wrote {values[tag]!r}, but read back {found[tag.key]!r}")
        self._plc.write({signals["ready"]: seen.request})
        self._say(f"Part {part.label} is ready")

    def _to_write(
        self, part: choicebo.Candidate, parameters: Mapping[str, choicebo.Parameter]
    ) -> dict[Tag, Value]:
        """A setting that the part lacks is written too, or the last part's would stay in force."""
        values = {}
        for name, tag in self._tags.settings.items():
            value = part.settings.get(name, tag.absent)
            if value is None or (name in part.settings and not in_bounds(parameters[name], value)):
                raise Held(f"part {part.label} has {name} out of bounds")
            values[tag] = value
        return values

    def _show(self, watch: choicebo.Watch) -> None:
        level = ALARMS.get(watch.advice.code, int(watch.drifted))
        self._plc.write({self._tags.signals["alarm"]: level})
        alarm = watch.advice.text if level else ""
        if alarm != self.alarm and (not level or watch.advice.code != self._advised):
            self._say(f"Alarm {level}: {alarm}" if level else "The alarm has ended")
        self.alarm, self._advised = alarm, watch.advice.code

    def _part(self, seen: _Signals) -> choicebo.Candidate | None:
        found = self._study.candidates(ids=[seen.part_id]) if seen.part_id else []
        return found[0] if found else None

    def _store(self, seen: _Signals) -> None:
        if seen.done != seen.ready:
            raise Held(f"done is {seen.done}, but no part is ready under that number")
        if seen.outcome not in OUTCOMES:
            raise Held(f"outcome is {seen.outcome}, and must be 1, 2 or 3")
        status = OUTCOMES[seen.outcome]
        if not (part := self._part(seen)):
            raise Held(f"the study has no part with the id {seen.part_id!r}")
        tags = self._tags
        parameters = {each.name: each for each in self._study.info().parameters}
        settings = tags.actuals | tags.context if status != "abandoned" else {}
        gauges = tags.gauges if status == "made" else {}
        run = self._settings(settings, parameters)
        readings = self._plc.read(gauges, optional=True)
        self._plc.verify()
        if self._signals() != seen:  # the values may be another part's
            return
        changed = {
            name: value
            for name, value in run.items()
            if name not in part.settings or not same(parameters[name], value, part.settings[name])
        }
        try:
            self._study.report(
                part,
                None if (part.status, status) == ("discarded", "made") else status,
                settings=changed or None,
                measurements={name: float(value) for name, value in readings.items()},
                note=note(part, ""),
                request_id=f"bridge-{part.id}-{seen.done}",
            )
        except choicebo.Error as error:
            # A repeat differs from the report that was stored, since that one changed the part.
            if error.reason != "REQUEST_ID_REUSED":
                raise
        self._plc.write({tags.signals["stored"]: seen.done})
        details = [f"{name} = {value}" for name, value in (changed | readings).items()]
        details += [f"no reading of {name}" for name in gauges if name not in readings]
        self._say(", ".join([f"Part {part.label}: {status}", *details]))

    def _settings(
        self, tags: Mapping[str, Tag], parameters: Mapping[str, choicebo.Parameter]
    ) -> dict[str, Value]:
        """Those that exist for the categories that are read, since the others may hold anything."""
        values: dict[str, Value] = {}
        while due := {
            name: tag
            for name, tag in tags.items()
            if name not in values and _exists(parameters[name], values)
        }:
            found = self._plc.read(due)
            values |= {name: on_grid(parameters[name], value) for name, value in found.items()}
        return values

    def _signals(self) -> _Signals:
        """The PLC's side, as at one moment: a read need not take all nodes from one scan."""
        tags = {k: tag for k, tag in self._tags.signals.items() if k in _Signals.__annotations__}
        before, now = None, self._plc.read(tags)
        while now != before:
            before, now = now, self._plc.read(tags)
        return _Signals(**now)  # type: ignore[arg-type]


def _exists(parameter: choicebo.Parameter, settings: Mapping[str, Value]) -> bool:
    conditions = parameter.only_if or {}
    return all(settings.get(category) in values for category, values in conditions.items())
