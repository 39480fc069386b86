"""The bridge's side of the handshake.

It keeps no state. The PLC's nodes say which step is due, and the study holds the parts: one that is
pending is still to be made, and a line in its note says that the PLC was given it. Every step can
be repeated, and writes its signal last, so it may be cut off anywhere.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import choicebo
from choicebo_server.bridge.checks import in_bounds, mismatches
from choicebo_server.bridge.mapping import Tag, TagMap
from choicebo_server.bridge.plc import Held, Plc, Value
from choicebo_server.bridge.tolerance import on_grid, same

OUTCOMES: dict[int, choicebo.CandidateStatus] = {1: "made", 2: "failed", 3: "abandoned"}

_GIVEN = re.compile(r" ?\[At the PLC: request (\S+)\]")


@dataclass(frozen=True)
class _Signals:
    request: int
    ready: int
    part_id: str
    done: int
    outcome: int
    stored: int


class Handshake:
    def __init__(
        self, study: choicebo.Study, tags: TagMap, plc: Plc, say: Callable[[str], None]
    ) -> None:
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
        info = self._study.info()
        self._tags.refuse(mismatches(info, self._tags, self._plc))
        if info.paused:
            raise Held("the study is paused")
        parameters = {each.name: each for each in info.parameters}
        context = self._settings(self._tags.context, parameters)
        self._plc.verify()
        part = self._waiting_part(info, seen, context) or self._new_part(context)
        for parameter in info.parameters:
            if not parameter.context and not in_bounds(parameter, part.settings[parameter.name]):
                raise Held(f"part {part.label} has {parameter.name} out of bounds")

        signals = self._tags.signals
        # A `stored` from before a restart of the PLC could pass for the receipt of this part.
        self._plc.write({signals["ready"]: 0, signals["stored"]: seen.done})
        identity: dict[Tag, Value] = {
            signals["label"]: int(part.label),
            signals["part_id"]: part.id,
        }
        values = {tag: part.settings[name] for name, tag in self._tags.settings.items()} | identity
        self._plc.write(values)
        if not _GIVEN.search(part.note):
            self._study.report(part, note=_note(part, f"[At the PLC: request {seen.request}]"))
        found = self._plc.read({tag.key: tag for tag in (*values, signals["request"])})
        if found[signals["request"].key] != seen.request:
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

    def _waiting_part(
        self, info: choicebo.StudyInfo, seen: _Signals, context: choicebo.Settings
    ) -> choicebo.Candidate | None:
        """The oldest pending part that may be run now. Those before it are abandoned."""
        # A context that is a real number may drift between an Ask and the run.
        fixed = [p.name for p in info.parameters if p.context and not isinstance(p, choicebo.Float)]
        for part in self._study.candidates("pending"):
            given = _GIVEN.search(part.note)
            if given and (part.id, given[1]) != (seen.part_id, str(seen.request)):
                reason = "The PLC was given it, and never reported it."
            elif any(part.settings[name] != context[name] for name in fixed):
                reason = "The context changed before it was made."
            elif not (forecast := self._forecast(part.settings | context)).allowed:
                reason = "The study's limits do not allow it."
            elif forecast.out_of_reach:
                reason = "It is more than a largest move from the last run."
            else:
                return part
            self._study.report(part, "abandoned", note=_note(part, reason))
            self._say(f"Part {part.label} is abandoned. {reason}")
        return None

    def _forecast(self, settings: choicebo.Settings) -> choicebo.Forecast:
        return self._study.predict([[settings]])[0].forecasts[0]

    def _new_part(self, context: choicebo.Settings) -> choicebo.Candidate:
        if parts := self._study.ask(1, context=context or None).candidates:
            return parts[0]
        raise Held("the study has no untried settings left")

    def _store(self, seen: _Signals) -> None:
        if seen.done != seen.ready:
            raise Held(f"done is {seen.done}, but no part is ready under that number")
        if seen.outcome not in OUTCOMES:
            raise Held(f"outcome is {seen.outcome}, and must be 1, 2 or 3")
        status = OUTCOMES[seen.outcome]
        if not (parts := self._study.candidates(ids=[seen.part_id])):
            raise Held(f"the study has no part with the id {seen.part_id!r}")
        [part] = parts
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
            if not same(parameters[name], value, part.settings[name])
        }
        try:
            self._study.report(
                part,
                None if (part.status, status) == ("discarded", "made") else status,
                settings=changed or None,
                measurements={name: float(value) for name, value in readings.items()},
                note=_note(part, ""),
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
        found = self._plc.read(tags)
        return {name: on_grid(parameters[name], value) for name, value in found.items()}

    def _signals(self) -> _Signals:
        """The PLC's side, as at one moment: a read need not take all nodes from one scan."""
        tags = {name: self._tags.signals[name] for name in _Signals.__annotations__}
        before, now = None, self._plc.read(tags)
        while now != before:
            before, now = now, self._plc.read(tags)
        return _Signals(**now)  # type: ignore[arg-type]


def _note(part: choicebo.Candidate, line: str) -> str:
    """What people wrote about the part, and this line in place of the bridge's last."""
    return f"{_GIVEN.sub('', part.note)} {line}".strip()
