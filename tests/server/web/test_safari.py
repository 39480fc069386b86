"""The pages use nothing that Safari 15.4 lacks."""

import re

import pytest
from playwright.sync_api import expect

from choicebo_server.web.assets import STATIC
from tests.support import safari
from tests.support.browser import Bench, new_page
from tests.support.dashboard import UPLOAD, Dashboard, ranked_study

pytestmark = pytest.mark.browser


def lacking(features):
    """The names that stand for no feature that works."""
    return {path[-1] for path in features} - {path[-1] for path, ok in features.items() if ok}


def too_new_in_script(text):
    members, text = safari.members(), re.sub(r"^\s*//.*", "", text, flags=re.M)
    found = set(re.findall(r"\.(\w+)\(", text)) & lacking(members)
    statics = re.findall(r"\b([A-Z]\w+)\.(\w+)", text)
    found |= {name for owner, name in statics if not members.get((owner, name), True)}
    return found | set(re.findall(r"\(\?<[=!]|\bstatic \{", text))


def too_new_in_style(text):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    properties = safari.features("css", "properties")
    found = {
        name
        for name, value in re.findall(r"[{;]\s*([a-z][\w-]*): ([\w-]*)", text)
        if not (properties.get((name,), True) and properties.get((name, value), True))
        and f"-webkit-{name}:" not in text
    }
    uses = {"types": r"[ (]([a-z-]+)\(", "selectors": r"\S:([a-z-]+)", "at-rules": r"@([a-z-]+)"}
    for branch, pattern in uses.items():
        found |= set(re.findall(pattern, text)) & lacking(safari.features("css", branch))
    return found | ({"nesting"} if re.search(r"^[^@{}\n]+\{[^{}]*\{", text, re.M) else set())


def test_the_checks_notice_what_is_too_new():
    script = "AbortSignal.any([a.checkVisibility(), b.at(-1)]); /(?<=a)b/"
    assert too_new_in_script(script) >= {"any", "checkVisibility", "(?<="}
    style = "a:has(b) { color: light-dark(red, blue); user-select: none; c::details-content {} }"
    assert too_new_in_style(style) == {"light-dark", "user-select", "details-content", "nesting"}


def test_no_script_or_style_is_too_new():
    # Two that only tidy a printout, one for Firefox, and a name of the scripts' own.
    harmless = {"page", "break-after", "-moz-progress-bar", "run"}
    found = {
        file.name: new
        for suffix, check in (("js", too_new_in_script), ("css", too_new_in_style))
        for file in STATIC.rglob(f"*.{suffix}")
        if (new := check(file.read_text(encoding="utf-8")) - harmless)
    }
    assert found == {}


def test_a_study_is_run_and_judged_without_what_safari_lacks(chromium, server, client, name):
    study = ranked_study(client, name)
    with new_page(chromium, "phone") as page:
        page.add_init_script(safari.disguise())
        page.goto(f"{server.http_url}/studies/{name}")
        assert page.evaluate("[AbortSignal.any, AbortSignal.timeout]") == [None, None]
        board, bench = Dashboard(page).settle(), Bench(page)
        board.click("Ask for parts")
        board.save("Ask")
        page.get_by_role("link", name="Open the judge’s page").click()
        bench.photograph(0, UPLOAD)
        expect(bench.cards.first.locator("img")).to_be_visible()
        bench.tap(0)
        page.keyboard.press("Enter")
        bench.expect_done(1)
        assert study.choices()[-1].comparison_id
