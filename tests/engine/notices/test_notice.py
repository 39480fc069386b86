import pickle
import re
from pathlib import Path

import pytest

from choicebo_engine import NoConclusionError, Notice
from choicebo_engine.notices.notice import WORDING

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("code", "arguments", "shown"),
    [
        ("RUN_FAILED", {"parts": ["13"]}, ["part 13"]),
        (
            "ALL_BREAK_LIMITS",
            {"limits": {"gap": {"at_least": 1, "at_most": 2}}, "unmeasured": 3},
            ["measured", "gap", "1 to 2"],
        ),
        ("OTHER_CONTEXT", {"setting": "{lot}", "value": "a", "wanted": "pla"}, ["{lot}", "pla"]),
        ("GO_ON", {"why": "more_to_find", "standing": 0.86, "today": 0}, ["86", "at 0 or"]),
        (
            "CONFIRM_NOW",
            {"why": "all_tried", "pairs": 0, "most": 40, "panel": 10, "panel_pairs": 21},
            ["more than 40", "21 with 10"],
        ),
        (
            "DRIFT_HARMLESS",
            {"part": "9", "shifts": [{"name": "a", "centre": 12, "level": 12.0312, "kind": ""}]}
            | {"after_correction": False},
            ["part 9", "12.031 (12.000"],
        ),
    ],
)
def test_a_notice_shows_its_arguments_and_survives_a_worker(code, arguments, shown):
    notice = pickle.loads(pickle.dumps(NoConclusionError(Notice(code, **arguments)))).notice
    assert (notice.code, notice.arguments) == (code, arguments)
    assert [words for words in shown if words not in notice] == []


def test_the_docs_list_every_code_and_the_source_uses_each():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(WORDING) <= set(re.findall(r"`([A-Z_]+)`", page))
    files = [*ROOT.glob("engine/choicebo_engine/**/*.py"), *ROOT.glob("server/*/compute/*.py")]
    calls = re.findall(r"Notice\(\s*(.*)", "".join(f.read_text(encoding="utf-8") for f in files))
    assert set(re.findall(r'"([A-Z_]+)"', "".join(calls))) == set(WORDING)
