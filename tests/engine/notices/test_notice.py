import pickle
import re
from pathlib import Path

import pytest

from choicebo_engine import NoConclusionError, Notice
from choicebo_engine.notices.notice import WORDING

ROOT = Path(__file__).parents[3]
SCALE = "On a scale from 0 for a typical recipe to 100 for the best possible, the model puts"


@pytest.mark.parametrize(
    ("code", "arguments", "text"),
    [
        ("RUN_FAILED", {"parts": ["13"]}, "A run with these settings failed: part 13."),
        (
            "ALL_BREAK_LIMITS",
            {"limits": {"gap": {"at_least": 1, "at_most": 2}}, "unmeasured": 3},
            "Every part that was measured breaks a gauge's limit: gap must be from 1 to 2.",
        ),
        (
            "OTHER_CONTEXT",
            {"setting": "{lot}", "value": "abs", "wanted": "pla"},
            "It was made with {lot} at abs, not pla.",
        ),
        (
            "GO_ON",
            {"why": "more_to_find", "standing": 0.86, "today": 0.4},
            f"Go on: a better recipe may yet be found. {SCALE} the best recipe found at about 86,"
            " and today's at about 40.",
        ),
        (
            "FAILED_GO_ON",
            {"why": "more_to_find", "standing": 0, "is_reference": True},
            "Keep today's recipe, and go on with the search: a better recipe may yet be found."
            f" {SCALE} today's recipe at 0 or below.",
        ),
        (
            "CONFIRM_NOW",
            {
                "why": "budget_spent",
                "budget": 8,
                "pairs": 0,
                "most": 40,
                "panel": 10,
                "panel_pairs": 21,
            },
            "Confirm now: the budget of 8 parts is spent. The blind test is likely to need more"
            " than 40 pairs, or about 21 with 10 judges for each.",
        ),
    ],
)
def test_a_notice_is_the_sentence_that_its_code_and_arguments_give(code, arguments, text):
    notice = pickle.loads(pickle.dumps(NoConclusionError(Notice(code, **arguments)))).notice
    assert (notice, notice.code, notice.arguments) == (text, code, arguments)


def test_the_docs_list_every_code_and_the_source_uses_each():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(WORDING) <= set(re.findall(r"`([A-Z_]+)`", page))
    files = [*ROOT.glob("engine/choicebo_engine/**/*.py"), *ROOT.glob("server/*/compute/*.py")]
    calls = re.findall(r"Notice\(\s*(.*)", "".join(f.read_text(encoding="utf-8") for f in files))
    assert set(re.findall(r'"([A-Z_]+)"', "".join(calls))) == set(WORDING)
