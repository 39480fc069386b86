"""The dashboard as a whole: what it shows, to whom, and on which screens."""

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo_server.web.dashboard.plots.style import LONGEST_LABEL
from choicebo_server.web.report import render_report
from tests.support.browser import Bench, axe_violations, fits_the_screen, sign_in
from tests.support.dashboard import PHOTO, Dashboard, ranked_study

pytestmark = pytest.mark.browser

MARKUP = "<a href='/'>x</a><img src=x onerror=f()>\"'&lt;%{x}</script>"


@pytest.fixture
def marked_up(client, name):
    """Markup wherever a user can write, and one answer that all the others speak against."""
    study = client.create_study(
        name,
        [
            choicebo.Float(f"x {MARKUP}", 0, 1, unit=f"unit {MARKUP}"),
            choicebo.Category("resin", [f"resin {MARKUP}", "pla"]),
        ],
        objectives=[choicebo.Objective(f"gauge {MARKUP}", "maximize")],
        note=f"study {MARKUP}",
        utilities=1,
    )
    parts = study.add(
        choicebo.NewCandidate(
            {f"x {MARKUP}": rank / 5, "resin": ["pla", f"resin {MARKUP}"][rank % 2]},
            measurements={f"gauge {MARKUP}": rank},
            note=f"part {MARKUP}",
        )
        for rank in range(6)
    )
    study.attach_photo(parts[-1], PHOTO)
    in_order = [
        ([parts[low], parts[high]], [parts[high]]) for high in range(6) for low in range(high)
    ]
    study.tell_all(in_order * 2, judge=f"judge {MARKUP}")
    study.tell([parts[0], parts[-1]], [parts[0]], judge=f"judge {MARKUP}", note=f"slip {MARKUP}")
    return study


def assert_markup_is_text(page):
    Dashboard(page).unfold().settle()
    for where, what in [
        ("[data-view=heading]", "study"),
        ("#best", "x"),
        ("#best", "part"),
        ("#judges", "judge"),
        ("#doubts", "slip"),
        ("#parts", "resin"),
        ("#definition", "resin"),
        ("#definition", "gauge"),
    ]:
        expect(page.locator(where).get_by_text(f"{what} {MARKUP}").first).to_be_visible()
    for what in ("gauge", "unit", "resin"):
        cut = f"{what} {MARKUP}"[: LONGEST_LABEL // 2] + "…"
        expect(page.locator("svg").get_by_text(cut).first).to_be_visible()
    expect(page.locator("img[src=x], main a[href='/'], svg a")).to_have_count(0)
    page.locator(".recipe img").scroll_into_view_if_needed()
    expect(page.locator(".recipe img")).not_to_have_js_property("naturalWidth", 0)


def test_markup_stays_text_and_a_doubtful_answer_can_be_retracted(visit, marked_up):
    page = visit("/")
    page.route("**/plotly.min.js", lambda route: route.abort(), times=1)  # it is fetched again
    expect(page.get_by_text(f"study {MARKUP}").first).to_be_visible()
    page.get_by_role("link", name=marked_up.name, exact=True).click()
    assert_markup_is_text(page)
    Dashboard(page).click("Retract")
    expect(page.get_by_text("No doubtful answers")).to_be_visible()
    assert [choice.note for choice in marked_up.choices("retracted")] == [f"slip {MARKUP}"]

    first, second, *_ = marked_up.candidates()
    marked_up.tell([first, second], [second], judge="night shift")
    Dashboard(page).click("Update")
    expect(page.locator("#judges")).to_contain_text("night shift")


def test_the_html_page_shows_the_same_views_offline(visit, client, marked_up, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(render_report(client.call, marked_up.name), encoding="utf-8")
    page = visit(file.as_uri(), offline=True)
    assert_markup_is_text(page)
    expect(page.locator("button, form, [src^='/'], [href^='/'], [loading=lazy]")).to_have_count(0)
    expect(page.locator("#doubts")).not_to_contain_text("Retract")


def test_open_work_is_usable_at_1000_parts_while_the_fit_is_out(visit, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], utilities=1)
    study.add({"x": (number * 0.618) % 1} for number in range(970))
    study.import_history(
        choicebo.NewCandidate({"x": 0.5}, status="pending", source_id=f"run {number}")
        for number in range(30)
    )

    page, held = visit("/new"), []
    page.route("**/views/step?*", lambda route: held.append(route))
    page.goto(page.url.replace("/new", f"/studies/{name}"))
    expect(page.locator("#work")).to_contain_text("24 of 30")
    Dashboard(page).unfold("parts").click("Older")
    expect(page.locator("#parts")).to_contain_text("16 to 30 of 1,000")
    page.get_by_label("Find a part").fill("512")
    expect(page.locator("#parts tbody th b")).to_have_text(["512"])
    page.close()
    assert len(held) == 1


def test_a_view_that_fails_says_so_and_can_be_tried_again(visit, client, name):
    client.create_study(name, [choicebo.Float("x", 0, 1)])
    page = visit("/new")
    page.route("**/views/learnt?*", lambda route: route.abort(), times=1)
    busy = {"status": 429, "json": {"reason": "OVERLOADED"}}  # which is tried again by itself
    page.route("**/views/verdict?*", lambda route: route.fulfill(**busy), times=1)
    page.goto(page.url.replace("/new", f"/studies/{name}"))
    Dashboard(page).unfold("learnt")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_text("No verdict yet")).to_be_visible()
    Dashboard(page).click("Try again")
    expect(page.get_by_text("No standings yet")).to_be_visible()
    assert axe_violations(page) == []


def test_with_tokens_each_role_gets_its_own_buttons(visit, guarded, name):
    with choicebo.connect(guarded.address, token=guarded.tokens["admin"]) as client:
        study = client.create_study(name, [choicebo.Float("x", 0, 1)])
        study.ask()
        page = visit(f"{guarded.http_url}/studies/{name}")
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("does not know that token")

        sign_in(page, guarded.tokens["viewer"])
        expect(page.get_by_role("heading", name="Parts to make")).to_be_visible()
        expect(page.locator("main button:not([formaction])")).to_have_count(0)
        kept = "document.cookie + JSON.stringify([localStorage, sessionStorage, location])"
        assert guarded.tokens["viewer"] not in page.evaluate(kept)
        page.goto(page.url + "/judge")
        expect(page.get_by_role("heading", name="Not allowed")).to_be_visible()

        page.go_back()
        Dashboard(page).click("Sign out")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        page.goto(f"{guarded.http_url}/studies/{name}")
        sign_in(page, guarded.tokens["judge"])
        page.wait_for_url("**/judge")
        assert page.request.get(page.url.replace("/judge", "/views/parts")).status == 403

        # An answer that meets a lapsed sign-in waits for the next one.
        bench = Bench(page)
        bench.tap(0)
        page.route("**/Tell", lambda route: route.abort())
        bench.button("Confirm").click()
        expect(bench.notice).to_contain_text("Your answer is kept")
        page.context.clear_cookies()
        page.unroute("**/Tell")
        sign_in(page, guarded.tokens["judge"])
        bench.expect_done(1)
        assert len(study.choices()) == 1


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_it_passes_axe_and_nothing_is_cut_off(dashboard, client, name, screen):
    gauge = choicebo.Objective("cycle", "minimize", at_most=40, unit="s")
    study = ranked_study(client, name, "front", objectives=[gauge])
    for number, part in enumerate(study.candidates()):
        study.report(part, measurements={"cycle": 30 + 3 * number}, note="a little warped")
        study.attach_photo(part, PHOTO)
    study.ask(count=2)
    page = dashboard(screen).unfold().settle().page
    assert axe_violations(page) == []
    assert fits_the_screen(page)
    cut_off = """() => [...document.querySelectorAll(".scroll")]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.ariaLabel)"""
    assert page.evaluate(cut_off) == []


def test_the_downloads_are_the_study_file_and_its_tables(dashboard, client, name):
    ranked_study(client, name).mark(client.study(name).candidates()[1], score=7.5)
    board = dashboard().unfold("export")
    board.page.get_by_label("decimal comma").check()
    for button, words in [
        ("Study file", "[parameters.x]"),
        ("Parts (CSV)", '"0,2";"0,5"'),
        ("Answers (CSV)", "4 > 5 > 3"),
        ("Marks (CSV)", '"7,5"'),
    ]:
        with board.page.expect_download() as download:
            board.click(button)
        assert words in download.value.path().read_text(encoding="utf-8")
