"""The commands that need a fit, on parts of which a simulated judge prefers the glossier."""

import itertools
import math
import re
from pathlib import Path

import pytest

import choicebo
from choicebo_server.cli.failures import Exit
from tests.support.terminal import next_command, write

PARTS = "id,gloss,colour,lot\n" + "".join(
    f"p{n},{n / 2},{'red' if n % 2 else 'Blue'},7\n" for n in range(8)
)
CHOICES = "shown,chosen,judge\n" + "".join(
    f"p{worse} p{better},p{better},day shift\n"
    for worse, better in itertools.combinations(range(8), 2)
)
STUDY = """
name = "gloss"
options = { utilities = 1, seed = 1 }
parameters.gloss = { low = 0, high = 4, step = 0.1, unit = "GU" }
parameters.colour = { values = ["red", "blue"] }
"""


@pytest.fixture
def judged(terminal, server, name, monkeypatch):
    monkeypatch.setenv("CHOICEBO_SERVER", server.address)
    terminal.create(STUDY, f"--study {name}")
    write("parts.csv", PARTS)
    write("choices.csv", CHOICES)
    terminal.run(f"import {name} --candidates parts.csv --choices choices.csv --yes")
    return name


def test_a_study_without_answers_says_what_to_do(terminal, server, name, monkeypatch):
    monkeypatch.setenv("CHOICEBO_SERVER", server.address)
    terminal.create(STUDY.replace("utilities = 1, ", ""), f"--study {name}")
    terminal.errors(f"conclude {name}", Exit.CONFLICT)
    terminal.errors(f"ask {name} --confirm", Exit.CONFLICT)
    for command in ("recommend", "diagnose"):
        assert next_command(terminal.out(f"{command} {name}")) == f"ask {name}"

    terminal.run(f"ask {name} -n 3")
    terminal.run(f"tell {name} --shown 1,2,3 --chosen 2")
    shown = terminal.out(f"diagnose {name}")
    assert "Too early" in shown
    assert next_command(shown) == f"ask {name} --count 3"
    assert "Utilities" not in shown


def test_recommend_and_predict_favour_the_glossiest(terminal, judged):
    _, header, _, best = terminal.out(f"recommend {judged} --limit 1").splitlines()[:4]
    assert header.split()[:5] == ["part", "gloss", "(GU)", "colour", "chance"]
    assert best.split()[:3] == ["8", "3.5", "red"]
    predicted = terminal.out(f"predict {judged} 2 2,gloss=3,5 gloss=0,colour=red")
    assert int(re.search(r"^B +3\.5 +red +(?:over )?(\d+)%$", predicted, re.MULTILINE)[1]) > 50
    assert "The likeliest answer is B" in predicted
    assert "likeliest" not in terminal.out(f"predict {judged} 2")


def test_a_conclusion_is_confirmed_in_blind_pairs_against_the_reference(terminal, judged):
    write("study.toml", STUDY.replace("utilities = 1", 'aim = "one"'))
    terminal.run(f"update --study {judged}")
    terminal.run(f"reference {judged} 2")
    assert "wins against today's" in terminal.out(f"recommend {judged}")
    assert terminal.out(f"conclude {judged}").startswith("Keep")

    terminal.run(f"ask {judged} --confirm -n 8")
    assert next_command(terminal.out(f"ask {judged} --confirm")) == f"judge {judged}"
    gloss = {part["label"]: part["settings"]["gloss"] for part in terminal.parts(judged)}
    pairs = [c["labels"] for c in terminal.json(f"status {judged}")["open_comparisons"]]
    first, *rest = (f"{max(pair, key=gloss.get)}\n" for pair in pairs)
    assert next_command(terminal.out(f"judge {judged}", typed=first)) == f"judge {judged}"
    sitting = terminal.out(f"judge {judged}", typed="".join(rest))
    assert next_command(sitting) == f"conclude {judged}"
    assert "confirmed" not in sitting  # the judge stays blind

    shown = terminal.out(f"conclude {judged}")
    assert shown.startswith("Confirmed: run this recipe")
    assert re.search(r"^gloss \(GU\) +[\d.]+ +0\.5 ", shown, re.MULTILINE)
    end = terminal.json(f"conclude {judged}")["conclusion"]
    assert end["confirmation"]["wins"] == len(pairs)

    adopted = terminal.out(next_command(shown))
    assert next_command(adopted) == f"watch {judged}"
    assert terminal.json(f"watch {judged}")["watch"]["settings"] == end["settings"]


def test_diagnose_points_at_the_setting_that_matters_and_the_slip(terminal, judged):
    slip = terminal.json(f"tell {judged} --shown 1,8 --chosen 1 --judge 'day shift'")
    shown = terminal.out(f"diagnose {judged}")
    assert "Utilities: 1, as the study states" in shown
    assert "high Pareto k" in shown
    share, best_at = re.search(
        r"^gloss \(GU\) +(\d+)% +(\d(?:\.\d)?)$", shown, re.MULTILINE
    ).groups()
    assert int(share) > 50
    assert float(best_at) > 2.5
    assert re.search(r"commonest answer scores 50%", shown)
    assert re.search(rf"^{slip['choices'][0]['id'][:8]} +1 8 +1 +day shift", shown, re.MULTILINE)
    assert re.search(r"^day shift +29 ", shown, re.MULTILINE)


def test_html_writes_the_page(terminal, judged):
    terminal.run(f"html {judged} -o page.html")
    assert judged in Path("page.html").read_text(encoding="utf-8")


def test_fit_names_every_bad_line_and_can_go_on_without_them(terminal, monkeypatch):
    write("parts.csv", PARTS + "p8,high,red,7\n")
    write("choices.csv", CHOICES + "p1 p2 p3,p4 p3\np5 p6,p2\np7 p8,p8\n")
    *errors, _ = terminal.errors("fit parts.csv choices.csv", Exit.INVALID)
    assert [error.split(": ")[1] for error in errors] == [
        "parts.csv, line 10",
        "choices.csv, line 30",
        "choices.csv, line 31",
    ]
    monkeypatch.setattr("choicebo_server.compute.cross_validation.FOLDS", 2)
    fitted = terminal.json("fit parts.csv choices.csv --skip-invalid --utilities 1")
    assert [problem["line"] for problem in fitted["skipped"]] == [10, 30, 31, 32]
    assert (fitted["candidates"], fitted["choices"], fitted["utilities"]) == (8, 28, 1)
    best = fitted["recommendations"][0]
    assert (best["id"], best["settings"]) == ("p7", {"gloss": 3.5, "colour": "red", "lot": 7})
    assert fitted["accuracy"] >= 0.75
    assert fitted["baseline_accuracy"] == 0.5
    assert fitted["log_score"] > fitted["baseline_log_score"] == pytest.approx(math.log(0.5))


def test_fit_measures_accuracy_on_choices_that_it_has_not_seen(terminal):
    """Each pair is asked twice and answered both ways, so what was seen only misleads."""
    write("parts.csv", PARTS)
    write("choices.csv", "shown,chosen\np0 p7,p0\np0 p7,p7\n")
    shown = terminal.out("fit parts.csv choices.csv --utilities 1")
    assert "Settings: gloss, colour (2 values), lot." in shown
    assert float(re.search(r"log score.*\n(\S+) for the model", shown)[1]) < math.log(0.5)
    assert shown.splitlines()[-2:] == ["0.000 for the model", "0.500 for the commonest answer"]


def test_fit_needs_two_choices(terminal):
    write("parts.csv", PARTS)
    write("choices.csv", "shown,chosen\np0 p7,p0\n")
    assert "at least two" in terminal.errors("fit parts.csv choices.csv", Exit.INVALID)[0]


def test_fit_names_the_id_column_that_choices_need(terminal):
    write("parts.csv", "gloss,colour\n1,red\n2,red\n")
    write("choices.csv", "shown,chosen\n1 2,1\n1 2,1\n")
    [error] = terminal.errors("fit parts.csv choices.csv", Exit.INVALID)
    assert "parts.csv, line 1" in error
    assert "--column HEADING=id" in error


def test_fit_reads_numbers_with_a_unit_as_numbers(terminal):
    write("parts.csv", "id,gap\na,2mm\nb,3mm\nc,10mm\n")
    write("choices.csv", "shown,chosen\na b,b\nb c,c\n")
    [_, gap] = terminal.json("fit parts.csv choices.csv --dry-run")["columns"]["parts.csv"]
    assert (gap["read_as"], gap["examples"]) == ("setting gap (mm)", ["2", "3", "10"])


def test_a_part_that_the_study_no_longer_allows_is_flagged_wherever_it_is_shown(terminal, judged):
    write("study.toml", STUDY.replace("low = 0, high = 4", "low = 3.8, high = 4"))
    terminal.run(f"update --study {judged}")
    table, _, notes = terminal.out(f"recommend {judged} --limit 1").partition("Read with care")
    assert "see below" in table
    assert re.search(r"^Part 8: .*gloss", notes, re.MULTILINE)
    table, _, notes = terminal.out(f"predict {judged} 8 8,gloss=4").partition("Read with care")
    assert re.search(r"^8 +no .*\nB +yes ", table, re.MULTILINE)
    assert re.search(r"^Part 8: .*gloss", notes, re.MULTILINE)


def test_results_go_by_a_judges_taste_only_when_it_is_typed(terminal, judged):
    opposed = "".join(
        f"p{a} p{b},p{a},night shift\n" for a, b in itertools.combinations(range(8), 2)
    )
    write("choices.csv", f"shown,chosen,judge\n{opposed}")
    terminal.run(f"import {judged} --choices choices.csv")
    gloss = {
        shift: terminal.json(f"conclude {judged} --judge '{shift} shift'")["conclusion"][
            "settings"
        ]["gloss"]
        for shift in ("day", "night")
    }
    assert gloss["night"] < 1 < 3 < gloss["day"]
    assert re.search(r"^night shift .* gloss", terminal.out(f"diagnose {judged}"), re.MULTILINE)
    assert "pleases least" in terminal.out(f"conclude {judged} --least-pleased")
    for command in (f"recommend {judged}", f"predict {judged} 1 2", f"ask {judged} --confirm"):
        assert "'Zoe' has given no" in terminal.errors(f"{command} --judge Zoe", Exit.INVALID)[0]
    terminal.run(f"recommend {judged}", CHOICEBO_JUDGE="Zoe")


def test_diagnose_names_a_mistyped_setting_and_how_to_put_it_right(terminal, judged):
    terminal.run(f"report {judged} 6 gloss=250")
    shown = terminal.out(f"diagnose {judged}")
    assert "look mistyped: 1\nPart 6 has gloss at 250" in shown
    for page in (shown, terminal.out(f"recommend {judged} --limit 8")):
        assert page.count("has gloss at 250") == 1
    assert f"choicebo report {judged} PART NAME=VALUE" in shown


def test_fit_has_no_scale_of_its_own_to_hold_against_a_sheets(terminal):
    write("runs.csv", "Oven,Score (1-5)\n170,4\n180,2\n")
    assert terminal.run("fit runs.csv --dry-run").stderr == ""


def test_the_next_steps_can_be_typed_as_printed_under_context_and_moves(
    terminal, server, name, monkeypatch
):
    monkeypatch.setenv("CHOICEBO_SERVER", server.address)
    terminal.create(
        f'''name = "{name}"
        parameters.x = {{ low = 0, high = 9, step = 1, max_move = 3 }}
        parameters.lot = {{ values = ["a", "b c"], context = true }}
        options = {{ aim = "one", seed = 1 }}'''
    )
    for x, option in ((0, "--reference"), (5, ""), (9, "")):
        terminal.run(f"add {name} {option} x={x} 'lot=b c'")
    terminal.run(f"tell {name} --shown 1,2,3 --ranked 3,2,1")
    terminal.run(f"mark {name} 1 --unacceptable")

    ask = next_command(terminal.out(f"conclude {name}"))
    assert ask == f"ask {name} --context 'lot=b c'"
    terminal.run(ask)
    assert next_command(terminal.out(f"conclude {name}")) == f"judge {name}"

    asked = terminal.out(f"{ask} --confirm --count 1")
    [report] = re.findall("Once they are run: choicebo (.*)", asked)
    terminal.run(report)
    pending = [part for part in terminal.parts(name)[4:] if part["status"].endswith("PENDING")]
    assert sorted(part["role"] for part in pending) == [
        "CANDIDATE_ROLE_CHALLENGER",
        "CANDIDATE_ROLE_CONTROL",
    ]


def test_half_answered_pairs_wait_after_an_export_and_an_import_as_before(terminal, judged):
    write("study.toml", STUDY.replace("utilities = 1", 'aim = "one", judges_per_comparison = 3'))
    terminal.run(f"update --study {judged}")
    terminal.run(f"reference {judged} 2")
    asked = terminal.json(f"ask {judged} --confirm -n 8")
    ours = {part["label"] for part in asked["candidates"] if part["role"].endswith("CHALLENGER")}
    wins = (ours.intersection(pair["labels"]).pop() for pair in asked["comparisons"])
    terminal.run(f"judge {judged}", typed="".join(f"{label}\n" for label in wins))
    terminal.run(f"export {judged} out")
    write("study.toml", STUDY.replace("utilities = 1", 'aim = "one"'))
    terminal.run(f"create --study {judged}-2")
    terminal.run(f"import {judged}-2 --candidates out/candidates.csv --choices out/choices.csv")
    before, after = (
        terminal.json(f"conclude {each}")["conclusion"] for each in (judged, f"{judged}-2")
    )
    assert after["confirmation"] == before["confirmation"]
    assert (after["status"], after["confirmation"]["waiting"]) == (
        "CONCLUSION_STATUS_PROVISIONAL",
        8,
    )
    assert len(terminal.json(f"status {judged}-2")["open_comparisons"]) == 8


def test_diagnose_and_predict_show_the_traits(terminal, server, client, name, monkeypatch):
    monkeypatch.setenv("CHOICEBO_SERVER", server.address)
    colour = choicebo.Trait("colour", too_little="pale", too_much="dark", falls_with=["oven"])
    study = client.create_study(name, [choicebo.Float("oven", 0, 12)], aim="one", traits=[colour])
    parts = study.add({"oven": oven} for oven in range(13))
    for part in parts:
        study.mark(part, remarks={"colour": round((part.settings["oven"] - 6) / 3)})
    study.tell(parts[6::2], ranked=parts[6::2])
    shown = terminal.out(f"diagnose {name}")
    assert re.search(r"^oven +[345][.\d]* \(.*\) +rises$", shown, re.MULTILINE)
    assert re.search(r"^much too dark +(under )?[0-4]?\d%", shown, re.MULTILINE)
    [overruled] = (each for each in study.diagnose().notices if each.code == "DIRECTION_OVERRULED")
    assert overruled.text in " ".join(shown.split())
    assert "too pale" in terminal.out(f"predict {name} oven=2 oven=6")
