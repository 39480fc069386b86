from pathlib import Path
from types import SimpleNamespace

from choicebo_server.cli.failures import Exit
from choicebo_server.rules import catalogues
from tests.support.terminal import STUDY, write

RECIPES = [(200 + n, 4 + n, ("abs", "pla")[n % 2]) for n in range(12)]
SHEET = "melt_temp,cooling,resin\n" + "".join("{},{},{}\n".format(*each) for each in RECIPES)


def size(terminal, study="moulding"):
    return terminal.json(f"status {study}")["study"]["counts"]["catalogue"]


def test_only_the_sheets_recipes_are_proposed_until_the_catalogue_is_lifted(moulding):
    write("recipes.csv", SHEET + "200.0,4,ABS\n")
    assert moulding.json("catalogue moulding recipes.csv --dry-run")["recipes"] == 12
    assert size(moulding) == 0
    assert "only from 12 recipes" in moulding.out("catalogue moulding recipes.csv")
    moulding.run("update")
    proposed = [part["settings"] for part in moulding.json("ask moulding -n 5")["candidates"]]
    assert len({(s["melt_temp"], s["cooling"], s["resin"]) for s in proposed} & {*RECIPES}) == 5
    moulding.run("catalogue moulding --none")
    assert size(moulding) == 0


def test_a_bad_line_leaves_the_catalogue_as_it_was(moulding):
    write("recipes.csv", SHEET)
    moulding.run("catalogue moulding recipes.csv")
    write("recipes.csv", SHEET + "220,4.5,abs\n220,4,wood\n")
    whole, known, _ = moulding.errors("catalogue moulding recipes.csv", Exit.INVALID)
    assert "line 14: cooling: " in whole
    assert "line 15: resin: 'wood'" in known
    assert size(moulding) == 12


def test_a_study_file_names_its_catalogue_and_an_export_keeps_all_its_pages(terminal, monkeypatch):
    write("recipes.csv", SHEET)
    terminal.create(f"catalogue = 'recipes.csv'\n{STUDY}")
    assert "nothing has changed" in terminal.out("update")
    monkeypatch.setattr(catalogues, "limits", SimpleNamespace(MAX_REPLY_BYTES=110))
    terminal.run("export moulding out --decimal comma")
    terminal.run("create out/study.toml --study copy")
    terminal.run("export copy again")
    written = Path("again/catalogue.csv").read_text(encoding="utf-8-sig").replace('"', "")
    assert written.splitlines()[1:] == SHEET.splitlines()[1:]
