"""Keeps the handshake going through outages of the PLC and of the server."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import choicebo
from choicebo_server.bridge.checks import mismatches, strangers
from choicebo_server.bridge.handshake import Handshake
from choicebo_server.bridge.mapping import TagMap
from choicebo_server.bridge.names import Names
from choicebo_server.bridge.plc import Disconnected, Held, Plc, connect
from choicebo_server.formats.files import BadFile

# A shorter pause answers the PLC sooner, and loads it more.
POLL_SECONDS = 0.1
RETRY_SECONDS = 2.0


class Bridge:
    def __init__(
        self, study: choicebo.Study, tags: TagMap, password: str | None, say: Callable[[str], None]
    ) -> None:
        self._study = study
        self._tags = tags
        self._names = Names(tags)
        self._password = password
        self._say = say
        self._trouble = ""

    def check(self) -> None:
        """Raises if the PLC is out of reach, or a node does not suit. Records new names."""
        with connect(self._tags, self._password) as plc:
            self._check(plc)
        names = {tag: variable.name for tag, variable in plc.variables.items()}
        new = [tag for tag in names if not self._names.expected(tag)]
        self._names.keep(names)
        for tag in new:
            self._say(f"{tag.key} is {names[tag]}")

    def run(self) -> NoReturn:
        while True:
            try:
                with connect(self._tags, self._password) as plc:
                    self._serve(plc)
            except (Disconnected, BadFile) as trouble:
                self._notice(trouble)
            time.sleep(RETRY_SECONDS)

    def _check(self, plc: Plc) -> None:
        faults = strangers(self._names, plc)
        lines = [f"{tag.key}: {fault}" for tag, fault in faults.items()]
        if faults.keys() - plc.faults.keys():
            lines.append(
                "Correct the node ids, and start the bridge again. If another variable is meant, "
                f"delete its entry in {self._names.path}"
            )
        self._tags.refuse(lines)
        self._tags.refuse(mismatches(self._study.info(), self._tags, plc))

    def _serve(self, plc: Plc) -> None:
        """Returns when it takes a new session to go on."""
        try:
            self._check(plc)
            self._poll(plc)
        except (Disconnected, BadFile, choicebo.Error) as trouble:
            self._notice(trouble)
            if self._tags.signals.get("message") not in strangers(self._names, plc):
                with suppress(Disconnected):
                    plc.show(self._trouble)

    def _poll(self, plc: Plc) -> NoReturn:
        handshake = Handshake(self._study, self._tags, plc, self._say)
        shown, verified = None, time.monotonic()
        while True:
            # After a download the bridge might watch the wrong `request`, and wait in silence.
            if time.monotonic() - verified >= RETRY_SECONDS:
                plc.verify()
                verified = time.monotonic()
            try:
                handshake.step()
                self._notice(None)
            except (Held, BadFile, choicebo.Error) as trouble:
                plc.verify()
                self._notice(trouble)
            if shown != (message := self._trouble or handshake.alarm):
                shown = message
                plc.show(shown)
            time.sleep(RETRY_SECONDS if self._trouble else POLL_SECONDS)

    def _notice(self, trouble: Exception | None) -> None:
        """Says what holds the bridge up, once."""
        text = str(trouble or "")
        if isinstance(trouble, BadFile):
            text = "; ".join(problem.message for problem in trouble.problems)
        if text != self._trouble:
            self._say(f"Waiting: {text}" if text else "Going on")
        self._trouble = text
