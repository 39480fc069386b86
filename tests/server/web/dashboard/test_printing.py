import io
import re

import pytest
import segno
from playwright.sync_api import expect

import choicebo
from choicebo_server.web.report import render_report
from tests.support.browser import axe_violations, fits_the_screen, pages_of
from tests.support.dashboard import Dashboard, ranked_study


def test_a_run_sheet_holds_one_batch_or_all_that_wait(http, client, name):
    study = client.create_study(name, [choicebo.Int("x", 100, 999)], initial_candidates=9)
    first, second = study.ask(count=3).candidates, study.ask(count=2, batch="A&B").candidates
    study.report(first[1], "made")

    def runs(query=""):
        sheet = http.get(f"/studies/{name}/run-sheet{query}").text
        return re.findall(r"<h2>(\d+)</h2>.*?<dd>(\d+)</dd>", sheet, re.S)

    waiting = [(part.label, str(part.settings["x"])) for part in (*first[::2], *second)]
    assert runs() == waiting
    assert runs("?batch=A%26B") == waiting[2:]
    assert runs("?batch=9") == []


def test_the_labels_of_blind_pairs_differ_only_in_their_numbers(http, client, name):
    parts = ranked_study(client, name).ask(confirm=True, count=3).candidates
    sheet = http.get(f"/studies/{name}/run-sheet").text
    labels = re.findall(r"<li>.*?</li>", sheet.partition('class="labels"')[2])
    assert labels == [f"<li><b>{part.label}</b><small>{name}</small></li>" for part in parts]
    assert not re.search("today|control|challenger|reference", sheet, re.I)


def test_the_run_sheet_serves_each_part_of_a_blind_pair_first_to_half_the_judges(
    http, client, name
):
    pairs = ranked_study(client, name).ask(confirm=True, count=3).comparisons
    orders = re.findall(r"<td>(\d+), then (\d+)</td>", http.get(f"/studies/{name}/run-sheet").text)
    assert orders == [pair.labels[::way] for pair in pairs for way in (1, -1)]


@pytest.mark.parametrize(
    ("headers", "origin", "warned"),
    [
        ({"Host": "localhost:8080"}, "http://localhost:8080", True),
        ({"Host": "a.plant.example"}, "http://a.plant.example", False),
        (
            {"Host": "a.plant.example", "Referer": "https://a.plant.example/"},
            "https://a.plant.example",
            False,
        ),
    ],
)
def test_the_qr_code_is_of_the_judges_address(guarded, stranger, name, headers, origin, warned):
    token = guarded.tokens["admin"]
    with choicebo.connect(guarded.address, token=token) as client:
        client.create_study(name, [choicebo.Float("x", 0, 1)])
    headers = headers | {"Authorization": f"Bearer {token}"}
    dialog = stranger.get(f"/studies/{name}/dialogs/address", headers=headers).text
    drawn = io.BytesIO()
    segno.make_qr(f"{origin}/studies/{name}/judge", error="m").save(drawn, "svg")
    assert re.search(r' d="([^"]+)"', drawn.getvalue().decode())[1] in dialog
    assert ("works only on this computer" in dialog) == warned


@pytest.mark.browser
def test_the_run_sheet_and_its_labels_print_on_a_page_each(dashboard, client, name):
    study = client.create_study(name, [choicebo.Float(x, 0, 1) for x in "abcd"])
    study.ask(count=6)
    page = dashboard("phone").page
    page.get_by_role("link", name="Run sheet and labels").click()
    expect(page.locator(".labels li")).to_have_count(6)
    assert fits_the_screen(page)
    assert axe_violations(page) == []
    assert pages_of(page) == 2


@pytest.mark.browser
def test_the_reports_plots_shrink_to_the_paper(visit, client, name, tmp_path):
    ranked_study(client, name)
    file = tmp_path / "report.html"
    file.write_text(render_report(client.call, name), encoding="utf-8")
    page = Dashboard(visit(file.as_uri())).settle().page
    page.emulate_media(media="print")
    # In one task, as in printing, so that Plotly cannot draw again in between.
    past_the_edge = page.evaluate("""() => {
        dispatchEvent(new Event("beforeprint"));
        document.body.style.width = "182mm";
        return [...document.querySelectorAll(".plot")].map((plot) => {
            const labels = [...plot.querySelectorAll("text")].map((t) => t.getBoundingClientRect());
            return Math.max(...labels.map((box) => box.right)) - plot.getBoundingClientRect().right;
        });
    }""")
    assert len(past_the_edge) == 5
    assert max(past_the_edge) <= 1


@pytest.mark.browser
def test_what_is_folded_on_the_screen_is_open_on_paper(dashboard, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], utilities=2)
    parts = study.add({"x": step / 9} for step in range(10))
    for _ in range(3):
        study.tell(parts, chosen=parts)
    page = dashboard().settle().page
    folded = page.locator("#best details .recipe").first
    expect(folded).to_be_attached()
    expect(folded).to_be_hidden()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(folded).to_be_visible()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(folded).to_be_hidden()


@pytest.mark.browser
def test_parts_with_many_settings_fit_the_width_of_the_paper(dashboard, client, name):
    settings = [f"zone_temperature_{number}" for number in range(10)]
    study = client.create_study(name, [choicebo.Float(each, 0, 300) for each in settings])
    study.add([dict.fromkeys(settings, 200)])
    board = dashboard(viewport={"width": 688, "height": 1000}).settle()  # A4 within its margins
    expect(board.row(1).get_by_text("200")).to_have_count(len(settings))
    board.page.emulate_media(media="print")
    assert fits_the_screen(board.page)
