"""The dashboard as its user meets it, and small studies to show on it."""

import random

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
        self.step = page.locator("#step")

    def unfold(self, *sections):
        """By their ids, or all of them."""
        selector = ", ".join(f"#{each}" for each in sections) or ".fold"
        self.verdict.wait_for(state="attached")
        self.page.locator(selector).evaluate_all("all => all.forEach((each) => each.open = true)")
        return self

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def fill(self, **fields):
        """In the dialog. A keyword is part of a field's label."""
        for label, value in fields.items():
            self.dialog.get_by_role("textbox", name=label.replace("_", " ")).first.fill(str(value))

    def row(self, label):
        self.unfold("parts")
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
        """Waits until every view in sight has come and every plot is drawn."""
        busy = "[aria-busy=true]:not(details:not([open]) *), .plot:not(:has(.main-svg))"
        expect(self.page.locator(busy)).to_have_count(0)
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


def line_study(client, name):
    """Its bore rises with heat, and today's recipe is on target. Thirty steady parts follow."""
    bore = choicebo.Objective("bore", target=12, at_least=11.5, at_most=12.5, unit="mm")
    study = client.create_study(
        name, [choicebo.Float("heat", 200, 260)], objectives=[bore], aim="one", utilities=1
    )
    parts = study.add(map(made_at, [200, 210, 220, 240, 250, 260, 230]))
    study.tell(parts, ranked=sorted(parts, key=lambda part: abs(part.settings["heat"] - 230)))
    study.update(reference=parts[-1])
    produce(study, 30)
    return study


def made_at(heat, error=0):
    bore = round(12 + (heat - 230) / 30 + error, 3)
    return choicebo.NewCandidate({"heat": heat}, measurements={"bore": bore})


def produce(study, count, heat=230, shift=0):
    draw = random.Random(count)
    return study.add(made_at(heat, draw.gauss(shift, 0.05)) for _ in range(count))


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
