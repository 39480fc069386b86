"""The preview of a sheet in the browser, as its user meets it."""

from playwright.sync_api import expect

# What the first table says will be stored: for each row, its line and each column's value.
_SHOWN = """table => {
  const heads = [...table.querySelectorAll("thead [data-role]")].map((head) => head.dataset);
  return [...table.tBodies[0].rows].map((row) => ({
    line: parseInt(row.cells[0].textContent),
    cells: heads.map(({ role, name }, at) =>
      [role, name, row.cells[at + 1].querySelector("span")?.textContent ?? ""]),
  }));
}"""


def choose(page, label, name, content):
    buffer = content.encode() if isinstance(content, str) else content
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "", "buffer": buffer})


def column(page, heading):
    return page.locator("#tables").get_by_label(heading, exact=True)


def settle(page):
    page.evaluate("document.activeElement.blur()")
    expect(page.locator("#preview")).to_have_attribute("aria-busy", "false")


def questions(page):
    return page.get_by_role("list", name="Questions").get_by_role("listitem")


def say_yes(page):
    settle(page)
    while questions(page).count():
        questions(page).first.get_by_role("button").click()


def shown(page):
    settle(page)
    return page.locator("#tables table").first.evaluate(_SHOWN)


def names(form, kind):
    settle(form.page)
    return [row.locator("[name=name]").input_value() for row in form.rows(kind).all()]
