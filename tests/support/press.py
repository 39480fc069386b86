"""The simulated press of client/plc, and the files of examples/line."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import choicebo
from tests.support.docs import ROOT
from tests.support.server import CHOICEBO, eventually

EXAMPLE = ROOT / "examples/line"
PROGRAM = ROOT / "client/plc/press.mjs"
MAPPING = (
    (EXAMPLE / "bridge.toml").read_text()
    + """
[context]
resin = { node = "ns=2;s=Resin", codes = { abs = 1, pla = 2 } }
"""
)
PARAMETERS = [
    choicebo.Float("melt_temp", 200, 260, step=0.5),
    choicebo.Float("speed", 20, 120),
    choicebo.Int("cooling", 4, 30),
    choicebo.Category("resin", ["abs", "pla"], context=True),
]
SHARED_TEMP = [replace(PARAMETERS[0], per_batch=True), *PARAMETERS[1:]]
TODAY = {"melt_temp": 230, "speed": 80, "cooling": 12, "resin": "abs"}
FIRST_PROGRAM = {
    "Block": "Press",
    "FirstId": 0,
    "Swap": "",
    "Remove": "",
    "SpeedType": "Float",
    "Declare": 0,
}
VARIABLES = [
    *("Ready", "Label", "PartId", "Stored", "Message", "Alarm", "MeltTemp", "Speed", "Cooling"),
    *("Request", "Done", "Outcome", "Resin", "ActualSpeed", "Weight", "Mode", "Batch"),
]


def numbered(first):
    """The changes to the example's mapping for a press whose FirstId is this."""
    return {f's={name}"': f'i={first + place}"' for place, name in enumerate(VARIABLES)}


def create_study(client, name, parameters=PARAMETERS, **terms):
    """Its first design is long, so no Ask waits for a fit."""
    gauge = choicebo.Objective("weight", at_least=40, at_most=60)
    terms = {"objectives": [gauge], "initial_candidates": 100, "seed": 1} | terms
    return client.create_study(name, parameters, **terms)


def make_certificates(folder):
    subprocess.run(["sh", EXAMPLE / "certificates.sh"], cwd=folder, check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


class Press:
    def __init__(self, folder, env=None):
        self.folder = Path(folder)
        self.port = free_port()
        self._env = env
        self._log = self.folder / "press.log"
        self._log.touch()
        make_certificates(folder)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        started = self.log().count("Serving")
        with self._log.open("a") as log:
            command = ["node", PROGRAM, self.folder, f"Port={self.port}", "Trace=1"]
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, text=True, env=self._env
            )
        eventually(lambda: self.log().count("Serving") > started or self._process.poll())
        assert self._process.poll() is None, self.log()

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def __getitem__(self, name):
        return json.loads((self.folder / "memory.json").read_text())[name]

    def set(self, **values):
        """Returns once the press has taken the values in."""
        taken = self.log().count("Set: ")
        print(*(f"{name}={value}" for name, value in values.items()), file=self._process.stdin)
        self._process.stdin.flush()
        eventually(lambda: self.log().count("Set: ") > taken)

    def reset(self):
        self.set(Forget=1, Order=0, Hopper=1, Override=100, SpeedLimit=1000, ShotMs=0)
        self.set(Mode=1, Batch=1, Lot=1, ScalePpm=0, MessageBytes=80, **FIRST_PROGRAM)
        (self.folder / "bridge.names.toml").unlink(missing_ok=True)
        self._log.write_text("")

    def log(self):
        return self._log.read_text()

    def writes(self):
        return re.findall(r"^Written: (\w+)=(.*)$", self.log(), re.MULTILINE)

    def shots(self):
        """For each shot: the label, the settings, and the weight or None."""
        pattern = r"^Part (\d+): (\S+) C, (\S+) mm/s, (\d+) s: (?:(\S+) g|short shot)$"
        return [
            (label, [float(temp), float(speed), int(cooling)], float(weight) if weight else None)
            for label, temp, speed, cooling, weight in re.findall(pattern, self.log(), re.MULTILINE)
        ]

    def mapping(self, study, changes=None):
        """Writes the example's mapping with these replacements, and returns its path."""
        text = MAPPING.replace("housings", study).replace("4840", str(self.port))
        for old, new in (changes or {}).items():
            assert old in text
            text = text.replace(old, new)
        path = self.folder / "bridge.toml"
        path.write_text(text)
        return path


def finish_order(press, step):
    def finished():
        step()
        return press["Order"] == 0 and press["Step"] == "idle"

    eventually(finished)


def make(press, step, parts=1, **panel):
    press.set(Order=parts, **panel)
    finish_order(press, step)


@contextmanager
def running_bridge(mapping, address):
    log = mapping.with_name("bridge.log")
    with log.open("w") as output:
        command = [CHOICEBO, "bridge", mapping, "--server", address]
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        eventually(lambda: "suit the study" in log.read_text() or process.poll() is not None)
        yield log
        assert process.poll() is None, log.read_text()
    finally:
        process.kill()
        process.wait()


def assert_same_parts(press, study):
    """Each shot is one part of the study, with its own values. Returns the abandoned labels."""
    parts = {part.label: part for part in study.candidates()}
    labels = [label for label, *_ in press.shots()]
    assert len(set(labels)) == len(labels)
    abandoned = [label for label, part in parts.items() if part.status == "abandoned"]
    for label, settings, weight in press.shots():
        if label not in abandoned:
            part = parts[label]
            assert [*part.settings.values()][:3] == pytest.approx(settings, rel=1e-6)
            told = ("made", {"weight": weight}) if weight else ("failed", {})
            assert (part.status, part.measurements, part.note) == (*told, "")
    waiting = [label for label, part in parts.items() if part.status == "pending"]
    reference_id = study.info().reference_id
    today = [label for label, part in parts.items() if part.id == reference_id]
    assert {*labels, *abandoned, *waiting, *today} == set(parts)
    return abandoned
