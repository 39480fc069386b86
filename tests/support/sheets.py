"""Sheets as people keep them."""

import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook

from choicebo_server.formats.files import BadFile, File
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.draft import draft_study
from choicebo_server.formats.sheets.history import read_history
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.questions import questions
from choicebo_server.formats.sheets.workbook import open_book

SHEETS = Path(__file__).parents[1] / "fixtures" / "sheets"


def read(file, study, held=None, **said):
    return read_history(study, lay_out({"": open_book(file)}, study, Dialect(**said)), held)


def read_whole(file, study, **said):
    history = read(file, study, **said)
    if history.problems:
        raise BadFile(history.problems)
    return history


def drafted(file, **said):
    return draft_study(lay_out({"": open_book(file)}, None, Dialect(**said)))


def asked(history):
    """What each question is about, by its code."""
    return {question.code: [*question.about] for question in questions(history.tables)}


def roles(history):
    return [column.declared or column.role for column in history.tables[0].columns]


def scores(history):
    return [(mark.candidate, mark.judge, mark.score) for mark in history.marks]


def kept(name):
    return File(name, (SHEETS / name).read_bytes())


def sheet(text):
    return File("runs.csv", text.encode())


def workbook(edit=None, **sheets):
    """`edit` gets the workbook before it is saved."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    if edit:
        edit(book)
    book.save(stream := io.BytesIO())
    return File("runs.xlsx", stream.getvalue())


def rewritten(file, *replacements, part="xl/worksheets/sheet1.xml"):
    with ZipFile(io.BytesIO(file.data)) as old, ZipFile(data := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in replacements if name == part else ():
                assert before in content
                content = content.replace(before, after)
            new.writestr(name, content, ZIP_DEFLATED)
    return File(file.name, data.getvalue())


def one_long_string():
    """A workbook of a few kilobytes, whose 2,000 cells share a string of 1 MB."""
    cells = (f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(7, 2007))
    rows = b"</sheetData>", f"{''.join(cells)}</sheetData>".encode()
    file = rewritten(kept("unsaved-formulas.xlsx"), rows)
    return rewritten(file, (b">id<", b">" + b"a" * 10**6 + b"<"), part="xl/sharedStrings.xml")


def blends(judges=12):
    """Juices that add up to 3.9, but for rounding in one. Its tasters are headed by numbers."""
    recipes = ["0.78,1.17,1.95", "1.56,1.95,0.39", "1.755,1.17,0.975", "1.755,1.17,0.975"]
    recipes += ["1.8174,1.0374,1.0374", "1.95,1.95,0.0", "2.73,0.0,1.17", "2.73,0.78,0.39"]
    people = range(1, judges + 1)
    lines = [
        f"{blend},{recipe},{','.join(str((3 * blend + 2 * judge) % 11) for judge in people)}"
        for blend, recipe in enumerate(recipes, 1)
    ]
    header = f"Blend,orange,banana,mango,{','.join(map(str, people))}"
    return File("blends.csv", "\n".join([header, *lines]).encode())


def formulations():
    """A lab's workbook: groups above the header, columns that say nothing, and percentages."""

    def formats(book):
        book["Data"].merge_cells("A1:F1")
        book["Data"].merge_cells("G1:H1")
        for cell in (cell for row in book["Data"]["F3:G14"] for cell in row):
            cell.number_format = "0.00%"

    header = ["Drug", "Lipid", "Lipid_SMILES", "Solid_(µg/well)", "Liquid_(µg/well)"]
    header += ["Surfactant_input", "Drug_loading", "Diameter_(nm)"]
    rows = [
        [
            "CBD",
            f"L{n % 2}",
            f"CC{n % 2}",
            120 - 12 * (n % 4),
            12 * (n % 4),
            share,
            n / 100,
            800 - n,
        ]
        for n, share in enumerate([0, 0.0025, 0.01] * 4, 1)
    ]
    return workbook(formats, Data=[["Inputs", *[None] * 5, "Results"], header, *rows])
