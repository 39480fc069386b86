"""The manual stays short enough to read, and does not get there by longer lines."""

import pytest

from tests.support.docs import MARKDOWN, ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MAX_LINES = 2_500
MAX_COLUMNS = 100


def test_the_manual_keeps_its_budget_of_lines():
    assert sum(len(page.read_text().splitlines()) for page in MANUAL) <= MAX_LINES


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_prose_is_wrapped(page):
    """Tables, code and images are exempt, because Markdown cannot wrap them."""
    text = page.read_text()
    lines = text.splitlines()
    spans = (token.map for token in MARKDOWN.parse(text) if token.type == "paragraph_open")
    prose = (line for start, end in spans for line in lines[start:end] if not line.startswith("!["))
    assert [line for line in prose if len(line) > MAX_COLUMNS] == []
