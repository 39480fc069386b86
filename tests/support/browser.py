"""Real Chromium, and pages that fail their test on a script error or a breach of their policy."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

import choicebo
from tests.support.server import PATIENCE

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True},
    "phone on its side": {"viewport": {"width": 760, "height": 360}, "has_touch": True},
}
AXE = Path(__file__).parents[2] / "server/node_modules/axe-core/axe.min.js"
# The shell is the quickest, because the others start a window's own pages for every test.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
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
    path = next(filter(None, map(shutil.which, PROGRAMS)), None)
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
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", note_breach)
        context.on("request", note_outsider)
        yield context.new_page()
    assert not faults, faults


class Bench:
    """The judge's page, as its user meets it."""

    def __init__(self, page):
        self.page = page
        self.cards = page.locator(".card .face")
        self.picked = page.locator("#cards").get_by_role("checkbox", checked=True)
        self.places = page.locator(".place")
        self.notice = page.locator("#notices")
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

    def on_card(self, position, name):
        return self.page.locator(".card").nth(position).get_by_role("button", name=name)

    def settle(self):
        """Waits until the page takes taps, which it does not just after the cards change."""
        expect(self.button("Skip")).to_be_enabled()

    def tap(self, *positions):
        self.settle()
        for position in positions:
            self.cards.nth(position).click()

    def answer(self, *positions):
        self.tap(*positions)
        self.button("Confirm").click()

    def photograph(self, position, upload):
        with self.page.expect_file_chooser() as chooser:
            self.on_card(position, "Add a photo").click()
        chooser.value.set_files(upload)

    def give_name(self, name):
        self.page.get_by_label("Judge", exact=True).fill(name)
        self.page.keyboard.press("Enter")


class StudyForm:
    """The form that makes or changes a study. A keyword is the start of a field's label."""

    def __init__(self, page):
        self.page = page
        self.mistake = page.locator(".mistake")

    def fill(self, parent=None, /, **fields):
        for label, value in fields.items():
            start = re.compile(rf"^\s*{label.strip('_').replace('_', '.')}\b", re.I)
            field = (
                (parent or self.page).get_by_label(start).and_(self.page.locator("[name]")).first
            )
            unfold(field)
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(str(value))
        return parent

    def rows(self, kind):
        return self.page.get_by_role("group", name=kind.capitalize(), exact=True)

    def add(self, kind, /, **fields):
        name = re.compile(f"^Add an? {kind}$")
        unfold(self.page.get_by_role("button", name=name, include_hidden=True)).click()
        return self.fill(self.rows(kind).nth(self.rows(kind).count() - 1), **fields)

    def submit(self):
        self.page.locator("#study .primary").click()

    def save(self, name):
        self.submit()
        expect(self.page).to_have_url(re.compile(f"/studies/{name}$"))


def unfold(inner):
    """Opens every disclosure around an element."""
    inner.evaluate("""inner => {
        for (const each of document.querySelectorAll("details")) each.open ||= each.contains(inner);
    }""")
    return inner


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in", exact=True).click()


def axe_violations(page):
    """What axe-core finds, in light and in dark."""
    assert AXE.exists(), "axe-core is missing; `make test-browser` installs it"
    page.evaluate(AXE.read_text(encoding="utf-8") + ";0")
    found = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        # Its preloading fetches the style sheets again, which the pages' policy may refuse.
        for rule in page.evaluate("axe.run({preload: false})")["violations"]:
            found += [(scheme, rule["id"], node["html"]) for node in rule["nodes"]]
    return found


def fits_the_screen(page):
    width = page.viewport_size["width"]
    return page.evaluate("document.documentElement.scrollWidth") <= width


def pages_of(page):
    """On A4 or on Letter, whichever takes more."""
    return max(len(re.findall(rb"/Type /Page\b", page.pdf(format=f))) for f in ("A4", "Letter"))


def with_work(client, name, parts=9, **options):
    """A study with open comparisons, which need no fit."""
    parameters = [choicebo.Int("secret_setting", 771_000, 771_999)]
    study = client.create_study(name, parameters, initial_candidates=100, seed=1, **options)
    study.ask(count=parts)
    return study
