"""From an empty server to a confirmed recipe, with no call but those that the pages make."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import Bench, StudyForm, fits_the_screen
from tests.support.dashboard import Dashboard

pytestmark = pytest.mark.browser

BEST_HEAT, TODAYS_HEAT = 236, 201.5
MOST_ROUNDS = 12


def from_the_form(page, name, number):
    form = StudyForm(page)
    form.fill(study_name=name, budget=7, most_questions=2)
    heat = {"from_": number(200.5), "to": 260, "today": number(TODAYS_HEAT)}
    form.fill(form.rows("setting"), name="heat", **heat)
    form.add("setting", name="speed", from_=1, to=number(2.5), today=number(1.75))
    form.save(name)


def from_a_sheet(page, name, number):
    runs = [(TODAYS_HEAT, 1.75, 1), (212, 1.1, 4), (228, 2.4, 7), (247, 1.4, 6), (259, 2.1, 3)]
    lines = ["Run;Heat;Speed;Score (1-9)"]
    lines += (";".join([f"R{n}", *map(number, run)]) for n, run in enumerate(runs))
    sheet = {"name": "runs.csv", "mimeType": "text/csv", "buffer": "\n".join(lines).encode()}
    page.get_by_label("Start from a sheet").set_input_files(sheet)
    expect(page.get_by_role("status")).to_contain_text("5 runs and 5 marks")
    form = StudyForm(page)
    form.fill(study_name=name, budget=8, most_questions=2)
    page.get_by_label("Which run").select_option(index=1)
    form.save(name)


class Plant:
    """Makes what the dashboard lists. Its simulated judge likes parts by their heat."""

    def __init__(self, page):
        self.page, self.board, self.bench = page, Dashboard(page), Bench(page)
        self.done = 0

    def ask(self, count):
        self.page.locator("#next-step").click()
        self.board.fill(how_many=count)
        self.board.save("Ask")

    def read_the_parts(self):
        rows = self.page.locator("#parts tbody tr:first-child, #work tbody tr:first-child").all()
        return {
            row.locator("th b").inner_text(): float(row.locator("[data-name=heat]").text_content())
            for row in rows
        }

    def judge(self, heats):
        waiting = int(self.page.locator(".figures dd").last.inner_text())
        self.page.locator("#next-step").click()
        for _ in range(waiting):
            self.bench.settle()
            faults = [abs(heats[label] - BEST_HEAT) for label in self.bench.labels()]
            self.bench.answer(*sorted(range(len(faults)), key=faults.__getitem__)[:-1])
            self.done += 1
            self.bench.expect_done(self.done)
        self.page.goto(self.page.url.removesuffix("/judge"))


@pytest.mark.parametrize(
    ("start", "screen", "locale"),
    [(from_the_form, "phone", "de-DE"), (from_a_sheet, "desktop", "en-GB")],
)
def test_the_verdicts_button_leads_to_a_confirmed_recipe(visit, name, start, screen, locale):
    page = visit("/", screen, locale=locale)
    page.get_by_role("link", name="New study").click()
    expect(StudyForm(page).rows("setting")).to_have_count(1)  # its script has started
    start(page, name, lambda value: str(value).replace(".", "," if locale == "de-DE" else "."))

    plant, heats = Plant(page), {}
    verdict = plant.board.verdict
    for _ in range(MOST_ROUNDS):
        plant.board.settle()
        assert fits_the_screen(page)
        heats |= plant.read_the_parts()
        if not (step := verdict.locator("#next-step").all_inner_texts()):
            break
        if step[0].startswith("Judge"):
            plant.judge(heats)
        else:
            plant.ask(3 if "parts" in step[0] else 8)

    expect(verdict.get_by_role("heading", level=2)).to_contain_text("Confirmed")
    recipe, todays, _ = verdict.get_by_role("row", name="heat").locator("td").all_inner_texts()
    assert float(todays) == TODAYS_HEAT
    assert abs(float(recipe) - BEST_HEAT) < 15
    page.get_by_role("link", name="Print the verdict").click()
    expect(page.locator("main")).to_contain_text(
        re.compile(r"this recipe won \d+, tied 0 and lost 0")
    )
