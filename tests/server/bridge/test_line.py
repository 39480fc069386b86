"""The story of docs/controller.md."""

import json
import re
from statistics import mean

import pytest

from tests.support.docs import ROOT, run_page
from tests.support.press import free_port

pytestmark = pytest.mark.bridge

GUIDE = ROOT / "docs/controller.md"
# A reader takes the part's number from their own verdict.
ADOPTION = """choicebo conclude housings --json >verdict.json
choicebo reference housings $(node -p "require('./verdict.json').conclusion.candidate.label")"""


def weights(parts):
    return [part.measurements["weight"] for part in parts]


def test_a_line_is_improved_confirmed_and_held_through_a_new_lot(server, client, tmp_path):
    port = str(free_port())
    [adoption] = re.findall(r"^choicebo reference housings \d+$", GUIDE.read_text(), re.MULTILINE)
    replacements = {
        "localhost:50051": server.address,
        "$PWD": str(ROOT),
        "4840": port,
        "choicebo create": f"sed -i s/4840/{port}/ bridge.toml && choicebo create",
        adoption: ADOPTION,
    }
    run_page(GUIDE, tmp_path, replacements)

    folder, study = tmp_path / "housings", client.study("housings")
    verdict = json.loads((folder / "verdict.json").read_text())["conclusion"]
    assert verdict["status"] == "CONCLUSION_STATUS_CONFIRMED"
    recipe = verdict["settings"]
    assert recipe["melt_temp"] > 225  # today's parts are dull
    assert recipe["cooling"] > 12  # and they warp

    _, *parts, _ = study.candidates()  # the last was recorded without the PLC
    trials, steady, new_lot, corrected = parts[:20], parts[40:60], parts[60:64], parts[64:]
    assert sum(abs(weight - 50) > 0.25 for weight in weights(trials)) <= 2
    assert all(part.settings == recipe for part in steady + new_lot)
    assert all(part.settings != recipe for part in corrected)
    assert mean(weights(new_lot)) < mean(weights(steady)) - 0.15
    assert mean(weights(corrected)) == pytest.approx(mean(weights(steady)), abs=0.1)

    seen = study.watch()
    assert (seen.since, seen.names) == (new_lot[0], ("weight",))
    assert seen.advice.code in ("CHECKING_CORRECTION", "CORRECTED")
    log = (folder / "bridge.log").read_text()
    assert log.index("Alarm 2") > log.index(f"Part {new_lot[0].label}: made")
