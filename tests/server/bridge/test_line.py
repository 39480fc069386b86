"""The story of docs/controller.md."""

import json
import re

import pytest

from tests.support.docs import ROOT, run_page
from tests.support.press import free_port

pytestmark = pytest.mark.bridge

GUIDE = ROOT / "docs/controller.md"
# A reader takes the part's number from their own verdict.
CONCLUDED = """$(python -c "import choicebo
print(choicebo.connect('$CHOICEBO_SERVER').study('housings').conclude().candidate.label)")"""


def test_a_line_is_improved_confirmed_and_held_through_a_new_lot(server, client, tmp_path):
    port = str(free_port())
    [adoption] = re.findall(r"^choicebo reference housings \d+$", GUIDE.read_text(), re.MULTILINE)
    replacements = {
        "localhost:50051": server.address,
        "$PWD": str(ROOT),
        "4840": port,
        "choicebo create": f"sed -i s/4840/{port}/ bridge.toml && choicebo create",
        adoption: "choicebo conclude housings --json >verdict.json\n"
        f"choicebo reference housings {CONCLUDED}",
    }
    run_page(GUIDE, tmp_path, replacements)

    folder, study = tmp_path / "housings", client.study("housings")
    verdict = json.loads((folder / "verdict.json").read_text())["conclusion"]
    assert verdict["status"] == "CONCLUSION_STATUS_CONFIRMED"
