"""The bridge as a process, beside a PLC and a server that are killed too."""

import random
import time
from contextlib import ExitStack

import pytest

import choicebo
from tests.support.press import assert_same_parts, create_study, free_port, running_bridge
from tests.support.server import eventually, start_server

pytestmark = pytest.mark.bridge


def test_parts_survive_kills_of_the_bridge_the_plc_and_the_server(press, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    serve = "--listen", address, "--store", f"sqlite:///{tmp_path}/studies.db"
    chance = random.Random(0)
    with (
        ExitStack() as server,
        ExitStack() as bridge,
        choicebo.connect(address) as client,
    ):
        server.enter_context(start_server(*serve))
        study = create_study(client, "housings")
        mapping = press.mapping("housings")
        bridge.enter_context(running_bridge(mapping, address))
        press.set(Order=1000, Override=90, ShotMs=50)

        for victim in ["bridge", "plc", "server"]:
            shots = len(press.shots())
            eventually(lambda: len(press.shots()) > shots)  # noqa: B023
            time.sleep(chance.uniform(0, 0.4))
            if victim == "bridge":
                bridge.close()
                bridge.enter_context(running_bridge(mapping, address))
            elif victim == "server":
                server.close()
                server.enter_context(start_server(*serve))
            else:
                press.kill()
                press.start()

        press.set(Order=1)
        eventually(lambda: press["Order"] == 0 and press["Step"] == "idle")
        assert len(press.shots()) >= 4
        abandoned = assert_same_parts(press, study)
        # Only the press gave a part up, for a shot that its restart cut short.
        assert len(abandoned) <= 1
        assert {part.note for part in study.candidates()} == {""}
