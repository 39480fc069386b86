"""Real Chromium, and pages that fail their test on a script error or a breach of their policy."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.support.server import PATIENCE

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True},
}
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def start_chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "chromium is not on PATH; `make test-browser` installs it"
    expect.set_options(timeout=PATIENCE * 1000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET) as browser,
    ):
        yield browser


@contextmanager
def new_page(browser, screen="desktop", **options):
    """A page with cookies and storage of its own."""
    faults = []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def note_outsider(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            faults.append(f"loaded {request.url}")

    with browser.new_context(**SCREENS[screen] | options) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", note_breach)
        page.on("request", note_outsider)
        yield page
    assert not faults, faults


class Bench:
    """The judge's page, as its user meets it."""

    def __init__(self, page):
        self.page = page
        self.cards = page.locator(".card label")
        self.picked = page.get_by_role("checkbox", checked=True)
        self.notice = page.get_by_role("alert")
        self.idle = page.get_by_text("The next comparison will appear here by itself")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def labels(self):
        self.cards.first.wait_for()
        return tuple(text.split()[1] for text in self.page.locator(".name").all_inner_texts())

    def expect_labels(self, labels):
        expect(self.page.locator(".name")).to_have_text([f"Part {label}" for label in labels])

    def expect_done(self, count):
        expect(self.page.locator("#left")).to_contain_text(f"· {count} done")

    def answer(self, *positions):
        for position in positions:
            self.cards.nth(position).click()
        self.button("Confirm").click()

    def give_name(self, name):
        self.page.get_by_label("Judge", exact=True).fill(name)
        self.page.keyboard.press("Enter")


def fits_the_screen(page):
    width = page.viewport_size["width"]
    return page.evaluate("document.documentElement.scrollWidth") <= width
