"""Runs the scenario of `client/conformance/` with every kind of client."""

import functools
from itertools import pairwise
from typing import get_args

import pytest
from grpc import StatusCode
from PIL import Image

import choicebo
from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import issue
from tests.support.certificates import Authority
from tests.support.lossy import Proxy, dead_address, silent_address
from tests.support.programs import SCENARIOS, converse
from tests.support.server import eventually, start_server

pytestmark = pytest.mark.conformance
every_client = pytest.mark.parametrize("kind", SCENARIOS)


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    authority = Authority(folder)
    cert, key = authority.issue("client")
    server_cert, server_key = authority.issue("server")
    tokens = folder / "tokens"
    Image.new("RGB", (8, 8), "teal").save(folder / "photo.png")
    variables = {"CA": authority.ca, "CERT": cert, "KEY": key, "PHOTO": folder / "photo.png"}
    variables["TOKEN"] = issue(tokens, "admin", Role.ADMIN, ())
    variables["VIEWER"] = issue(tokens, "viewer", Role.VIEWER, ())
    flags = ["--tokens", tokens, "--tls-client-ca", authority.ca]
    return variables, [*flags, "--tls-cert", server_cert, "--tls-key", server_key]


@pytest.fixture(scope="module")
def seen(secrets):
    """`seen(kind)` is what that client printed. Each runs once."""
    variables, flags = secrets
    tls = choicebo.Tls(ca=variables["CA"], cert=variables["CERT"], key=variables["KEY"])
    with (
        start_server("--http", "127.0.0.1:0", *flags) as server,
        choicebo.connect(server.address, token=variables["TOKEN"], tls=tls) as witness,
        silent_address() as silent,
        dead_address() as nobody,
    ):

        @functools.cache
        def run(kind):
            target = server.http_url.removeprefix("https://") if kind == "http" else server.address
            lines = []
            with Proxy(target) as proxy:
                places = {"ADDRESS": proxy.address, "SILENT": silent, "NOBODY": nobody}
                with converse(SCENARIOS[kind], STUDY=kind, **places, **variables) as program:
                    for line in program.stdout:
                        lines.append([word(text) for text in line.split()])
                        if lines[-1] == ["lose-next-reply"]:
                            lose_reply(program, proxy, witness.study(kind))
                    return program.wait(), lines

        def printed(kind):
            code, lines = run(kind)
            assert code == 0, f"it failed after {lines[-5:]}"
            return lines

        yield printed


def lose_reply(program, proxy, study):
    before = study.info().counts.candidates
    proxy.swallow_replies()
    program.stdin.write("\n")
    eventually(lambda: study.info().counts.candidates > before)
    proxy.cut()
    eventually(lambda: proxy.turned_away, 30)  # so that the first retry fails too
    proxy.mend()


def word(text):
    try:
        return float(text)
    except ValueError:
        return text


def every(lines, step):
    return [rest for first, *rest in lines if first == step]


def said(lines, step):
    [only] = every(lines, step)
    return only


def refusal(code, *details):
    return [StatusCode[code].value[0], *details]


@every_client
def test_the_loop_goes_past_the_initial_design_and_ends_in_a_recommendation(seen, kind):
    lines = seen(kind)
    candidates = every(lines, "candidate")
    assert [label for label, *_ in candidates] == [1, 2, 3, 4, 5, 6]
    for _, temp, speed, cooling, resin in candidates:
        assert temp in range(200, 261)
        assert 5 <= speed <= 500
        assert temp + 2 * cooling <= 290
        assert resin in ("abs", "pla")
    shown = {label for labels in every(lines, "comparison") for label in labels}
    assert shown == {1, 2, 3, 4, 5, 6}
    label, probability = every(lines, "recommended")[0]
    assert label in shown
    assert 0 < probability <= 1
    assert [0 < chance < 1 for chance in said(lines, "predicted")] == [True, True]
    assert said(lines, "diagnosed") == [1, "day", "shift"]


@every_client
def test_a_refusal_carries_its_code_its_reason_and_the_field(seen, kind):
    lines = seen(kind)
    assert said(lines, "not-shown") == refusal(
        "INVALID_ARGUMENT", "CHOSEN_NOT_SHOWN", "choices[0].chosen_ids"
    )
    assert said(lines, "unknown-category") == refusal(
        "INVALID_ARGUMENT", "INVALID_FIELD", "candidates[0].settings.résine"
    )
    assert said(lines, "paused")[:2] == refusal("FAILED_PRECONDITION", "STUDY_PAUSED")
    assert said(lines, "deleted")[:2] == refusal("NOT_FOUND", "STUDY_NOT_FOUND")


@every_client
def test_a_repeated_request_returns_the_first_reply(seen, kind):
    assert said(seen(kind), "repeated") == [7, 7]
    assert said(seen(kind), "reused")[:2] == refusal("INVALID_ARGUMENT", "REQUEST_ID_REUSED")


@every_client
def test_a_write_whose_reply_is_lost_is_stored_once(seen, kind):
    assert said(seen(kind), "lost-reply") == [8, 8]


@every_client
def test_a_list_longer_than_a_page_comes_whole(seen, kind):
    assert said(seen(kind), "paged") == [1108, 1, 1108]


@every_client
def test_the_token_decides_what_a_caller_may_do(seen, kind):
    assert said(seen(kind), "bad-token")[:2] == refusal("UNAUTHENTICATED", "BAD_TOKEN")
    assert said(seen(kind), "viewer")[:2] == refusal("PERMISSION_DENIED", "NOT_ALLOWED")


@every_client
def test_a_call_ends_when_no_server_answers(seen, kind):
    assert said(seen(kind), "silent") == refusal("DEADLINE_EXCEEDED")
    assert said(seen(kind), "nobody") == refusal("UNAVAILABLE")


@every_client
def test_open_work_retractions_reports_photos_and_updates_work(seen, kind, secrets):
    lines = seen(kind)
    assert said(lines, "open") == [7, 0]
    assert said(lines, "retracted") == [1]
    assert said(lines, "failed") == [7]
    assert said(lines, "photo") == ["image/png", secrets[0]["PHOTO"].stat().st_size]
    assert said(lines, "updated") == [2]
    assert said(lines, "listed") == [1]


@every_client
def test_rankings_with_ties_marks_and_the_terms_of_a_study_are_stored(seen, kind):
    lines = seen(kind)
    assert {question for question, *_ in every(lines, "question")} == {"rank"}
    assert said(lines, "tied") == [2, 1]
    # The two ones say that a mark's `false` and its zero arrived as values, and not as unset.
    assert said(lines, "marked") == [2, "retracted", 1, 1, "panel"]
    assert said(lines, "terms") == ["one", 5, "cost", 0, 10, 1]


@every_client
def test_a_bad_ranking_a_bad_mark_and_an_early_conclusion_are_refused(seen, kind):
    lines = seen(kind)
    code, _, field = said(lines, "not-ranked")
    assert [code, field.partition(".ranked")[:2]] == refusal(
        "INVALID_ARGUMENT", ("choices[0]", ".ranked")
    )
    assert said(lines, "off-scale") == refusal(
        "INVALID_ARGUMENT", "INVALID_FIELD", "marks[0].score"
    )
    assert said(lines, "too-early")[:2] == refusal("FAILED_PRECONDITION", "NO_CONCLUSION")


@every_client
def test_blind_pairs_test_the_conclusion_unless_todays_recipe_stays(seen, kind):
    lines = seen(kind)
    before, after = every(lines, "concluded")
    for _, is_reference, sugar, low, high, *shares in (before, after):
        assert sugar == 10 or not is_reference
        assert low <= sugar <= high or low == high == 0
        assert all(0 <= share <= 1 for share in shares)
    (step, _), (last_step, _) = every(lines, "advised")
    assert {step, last_step} <= set(get_args(choicebo.NextStep))

    status, is_reference, sugar, *_ = before
    made = sorted((role, amount, test) for _, amount, _, role, test in every(lines, "part")[4:])
    if is_reference:
        assert (made, every(lines, "tally"), after) == ([], [], before)
        assert said(lines, "ended") == [0]
        return
    assert status == "provisional"
    assert made == [("challenger", sugar, "better")] * 8 + [("control", 10, "better")] * 8
    outcome, wins, losses, share, margin = said(lines, "tally")
    assert (wins + losses, share, margin) == (8, wins / 8, 0.4)
    if sugar > 10:  # the simulated judge prefers the sweeter part
        assert (outcome, wins, after[:3]) == ("confirmed", 8, ["confirmed", 0, sugar])
        assert said(lines, "ended") == [0]


@every_client
def test_a_conclusion_can_be_one_judges_or_the_least_pleased_ones(seen, kind):
    lines = seen(kind)
    own, fairest, recommended = said(lines, "tastes")
    assert {own, fairest} <= set(range(10, 41))
    assert recommended >= 1
    warnings, notices = said(lines, "cautions")
    assert warnings == notices
    assert said(lines, "no-such-judge") == refusal("INVALID_ARGUMENT", "INVALID_FIELD", "judge")


@every_client
def test_proposals_keep_levels_formulas_and_the_largest_move(seen, kind):
    lines = seen(kind)
    moves = every(lines, "move")
    assert len(moves) == 3
    assert all(tin in (18, 20, 26) and sugar * bake / tin <= 15 for sugar, bake, tin in moves)
    assert all(abs(b - a) <= 5 for a, b in pairwise([10, *(sugar for sugar, *_ in moves)]))
    assert said(lines, "capped") == [1]
    assert every(lines, "forecast") == [[1, pytest.approx(3)], [0, pytest.approx(10)]]
    field = "study.formulas[0].expression"
    assert said(lines, "bad-formula") == refusal("INVALID_ARGUMENT", "INVALID_FIELD", field)


@every_client
def test_an_override_is_kept_beside_the_proposal_and_a_reading_and_a_photo_can_go(seen, kind):
    lines = seen(kind)
    assert said(lines, "overridden") == [13.25, every(lines, "move")[0][1], 0, 0]


@every_client
def test_a_study_gains_a_parameter_and_a_catalogue_that_comes_back_whole(seen, kind):
    lines = seen(kind)
    assert said(lines, "widened") == ["wheat", 26, "wheat"]
    assert said(lines, "catalogue") == [100_000, 100_000, 8 + 99_999 / 16384, "wholegrain"]
    sugar, bake, *rest = said(lines, "picked")
    assert [sugar, *rest] == [10 + (bake - 8) * 16384 % 5, 20, "wholegrain"]
    assert said(lines, "uncatalogued") == [0, 1, 1]


@every_client
def test_a_notice_and_a_refusal_carry_their_arguments(seen, kind):
    lines = seen(kind)
    assert ["NOT_ALLOWED", "recipe", 1] in every(lines, "notice")
    assert said(lines, "arguments") == ["OTHER_ANSWER", 1, "Zoë", "&", "Al=1+1%"]


@every_client
def test_parts_keep_their_batch_and_their_remarks(seen, kind):
    lines = seen(kind)
    assert said(lines, "plant") == [0.05, 0.3, 12, "dark", "flash"]
    parts = every(lines, "remarked")
    assert [part[3:] for part in parts] == [[], *[["tuesday", "early"]] * 3, ["tuesday", "late"]]
    assert all([colour, flash] == [1 if heat > 0 else -1, 0] for heat, colour, flash, *_ in parts)
    field = "marks[0].remarks.c+d"
    assert said(lines, "bad-remark") == refusal("INVALID_ARGUMENT", "INVALID_FIELD", field)


@every_client
def test_the_results_hold_the_scrap_and_the_traits(seen, kind):
    lines = seen(kind)
    scrap, todays_scrap, cpk = said(lines, "scrap")
    assert [0 <= share < 0.5 for share in (scrap, todays_scrap)] == [True, True]
    assert cpk > 0
    assert [name for name, *_ in every(lines, "trait")] == ["colour", "flash"]
    (*colour, slope), (*flash, _) = every(lines, "slope")
    assert (colour, flash) == (["colour", 5], ["flash", 5])
    assert slope > 0
    trials, worse = said(lines, "cost")
    assert 0 <= worse <= trials == 4


@every_client
def test_production_keeps_todays_recipe_until_it_has_drifted(seen, kind):
    lines = seen(kind)
    steady, (drifted, since, oven, *names) = every(lines, "watched")
    assert (steady, drifted, names) == ([0, 0, 200], 1, ["bore"])
    assert since == 5 + 33  # the search had five parts, and the bore jumps after 32 more
    assert oven < 200
    assert said(lines, "charted")[:2] == ["bore", 12.13]
    assert said(lines, "drift") == [since, "correct"]


@every_client
def test_live_trials_keep_the_plants_rules(seen, kind):
    lines = seen(kind)
    assert said(lines, "rules") == [1, 1, "uv", 1]
    trials = every(lines, "trial")
    assert (len(trials), len({oven for oven, *_ in trials}), said(lines, "held")) == (3, 1, [0])
    for _, cure, wax, talc, has_dose in trials:
        assert (min(wax, talc), has_dose) == (0, cure == "uv")
    assert said(lines, "gaps") == [4, 5]


@pytest.mark.parametrize("kind", [kind for kind in SCENARIOS if kind != "python"])
def test_with_one_seed_every_client_sees_the_same_to_the_last_bit(seen, kind):
    assert seen(kind) == seen("python")
