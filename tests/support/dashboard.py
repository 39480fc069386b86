"""The dashboard as its user meets it, and small studies to show on it."""

from playwright.sync_api import expect

import choicebo
from choicebo.v1.service_pb2 import GetStudyRequest
from choicebo_server.demo.drawn_parts import Flaws, draw
from choicebo_server.web.dashboard.views import Views

PHOTO = draw(Flaws(0, 0, 0, 0, 0), seed=0)
UPLOAD = {"name": "part.jpg", "mimeType": "image/jpeg", "buffer": PHOTO}


class Dashboard:
    def __init__(self, page):
        self.page = page
        self.dialog = page.get_by_role("dialog")
        self.notice = page.locator("#notices")
        self.verdict = page.locator("#verdict")

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def fill(self, **fields):
        """In the dialog. A keyword is part of a field's label."""
        for label, value in fields.items():
            self.dialog.get_by_role("textbox", name=label.replace("_", " ")).first.fill(str(value))

    def row(self, label):
        number = self.page.locator("th b").get_by_text(str(label), exact=True)
        return self.page.locator("#parts tbody").filter(has=number)

    def report(self, label, unfold=None, **fields):
        self.click(f"Report part {label}", self.row(label))
        if unfold:
            self.dialog.locator("summary").filter(has_text=unfold).click()
        self.fill(**fields)

    def save(self, button="Save"):
        self.click(button, self.dialog)
        expect(self.dialog).to_be_hidden()

    def settle(self):
        """Waits until every view has come and every plot is drawn."""
        expect(self.page.locator("[aria-busy=true], [data-figure]")).to_have_count(0)
        expect(self.page.get_by_text("This could not be shown")).to_have_count(0)
        return self


def ranked_study(client, name, aim="one", **definition):
    """Its budget is spent. The judge likes x = 0.6, where today's is 0, and y does nothing."""
    parameters = [choicebo.Float("x", 0, 1), choicebo.Float("y", 0, 1)]
    study = client.create_study(name, parameters, aim=aim, budget=6, utilities=1, **definition)
    parts = study.add({"x": step / 5, "y": 0.5} for step in range(6))
    study.update(reference=parts[0])
    order = sorted(parts, key=lambda part: abs(part.settings["x"] - 0.61))
    for _ in range(3):
        study.tell(parts, ranked=order)
    return study


def altered(client, **changes):
    """The client's calls. A keyword names one, and changes its reply in place."""

    def call(method, request):
        reply = client.call(method, request)
        changes.get(method, lambda reply: None)(reply)
        return reply

    return call


def views_of(call, name):
    """With every button."""
    study = call("GetStudy", GetStudyRequest(study=name)).study
    return Views(call, study, lambda part, small=False: "", may=lambda method: True)


def run_blind_test(study, *results):
    """Judges a pair for each result, which says whether the new recipe wins it."""
    asked = study.ask(confirm=True, count=len(results))
    new = {part.id for part in asked.candidates if part.role == "challenger"}
    for pair, wins in zip(asked.comparisons, results, strict=True):
        study.tell(pair, ranked=sorted(pair.candidate_ids, key=new.__contains__, reverse=wins))
