// The form's lists of settings, traits, limits and gauges, and the fields that follow from them.

import { all, copyOf, element, onClick, one, unfold } from "../shared/dom.js";
import { fieldsIn, named, textIn } from "../shared/fields.js";

export const form = element("#study");

/** @type {(list: string) => HTMLElement[]} */
export const rows = (list) => all(`[data-list=${list}] > *`, HTMLElement, form);

/** @param {HTMLElement} setting */
export const isNumeric = (setting) => textIn(setting, "kind") !== "categories";

/**
 * The values that a stored setting lists. They cannot be removed, only withdrawn.
 * @type {WeakMap<Element, (string | number)[]>}
 */
export const storedValues = new WeakMap();

/** @param {HTMLElement} setting */
export const linesIn = (setting) => textIn(setting, "values").split(/\s*\n\s*/);

/**
 * What one row has made for another: a limit's weight for a setting, or the option that favours a
 * gauge. Keyed by row, so that a rename keeps what was entered.
 * @type {WeakMap<Element, WeakMap<Element, HTMLElement>>}
 */
const made = new WeakMap();

/** @type {(owner: Element, row: Element, make: () => HTMLElement) => HTMLElement} */
function madeFor(owner, row, make) {
  const known = made.get(owner) ?? new WeakMap();
  const found = known.get(row) ?? make();
  made.set(owner, known.set(row, found));
  return found;
}

/**
 * The name of each setting that `suits`, with the place of its field in `owner`, and its row.
 * @type {(owner: HTMLElement, template: string, suits?: typeof isNumeric) => [string, HTMLElement, HTMLElement][]}
 */
function bySetting(owner, template, suits = isNumeric) {
  return rows("parameters")
    .filter(suits)
    .map((row) => [textIn(row, "name"), madeFor(owner, row, () => copyOf(template)), row]);
}

/** @param {HTMLElement} limit */
export const weightsOf = (limit) => bySetting(limit, "weight");

/** @param {HTMLElement} trait */
export const directionsOf = (trait) => bySetting(trait, "direction");

/** @param {HTMLElement} limit */
export const ingredientsOf = (limit) => bySetting(limit, "ingredient");

/** @param {HTMLElement} setting */
export const conditionsOf = (setting) =>
  bySetting(setting, "condition", (other) => other !== setting && !isNumeric(other));

/** @param {HTMLElement} condition */
export const tickedIn = (condition) => fieldsIn(condition, ":checked").map(({ value }) => value);

/** @param {string} list */
export function addRow(list) {
  const row = copyOf(list);
  element(`[data-list=${list}]`, form).append(row);
  unfold(row.parentElement ?? row);
  syncFields();
  return row;
}

export function syncFields() {
  for (const row of rows("parameters")) {
    for (const group of all("[data-kinds]", HTMLFieldSetElement, row)) {
      group.disabled = !group.dataset.kinds?.split(" ").includes(textIn(row, "kind"));
    }
    const values = named(row, "values");
    values.setAttribute(
      "rows",
      String(Math.min(Math.max(values.value.split("\n").length + 1, 3), 8)),
    );
    const conditions = conditionsOf(row);
    for (const [, condition, category] of conditions) offerValues(condition, category);
    syncBySetting(row, conditions, (name) => `It exists only if ${name} is`);
  }
  for (const row of rows("objectives")) {
    one("[data-target]", HTMLFieldSetElement, row).disabled =
      textIn(row, "goal") !== "GOAL_UNSPECIFIED";
  }
  for (const trait of rows("traits")) {
    one("[data-sides]", HTMLFieldSetElement, trait).disabled = textIn(trait, "sides") === "fault";
    syncBySetting(trait, directionsOf(trait), (name) => `With more ${name}`);
  }
  for (const limit of rows("constraints")) {
    syncBySetting(limit, weightsOf(limit), (name) => `Weight of ${name}`);
  }
  for (const limit of rows("atMost")) syncBySetting(limit, ingredientsOf(limit), (name) => name);
  syncFavour();
}

/**
 * A box for each of a category's values. One that is ticked stays when its value goes, so that the
 * server refuses it and no condition is dropped unseen.
 * @type {(condition: HTMLElement, category: HTMLElement) => void}
 */
function offerValues(condition, category) {
  const ticked = tickedIn(condition);
  const listed = [...(storedValues.get(category) ?? []), ...linesIn(category), ...ticked];
  const values = [...new Set(listed.map(String))].filter(Boolean);
  const offered = fieldsIn(condition).map(({ value }) => value);
  if (JSON.stringify(offered) === JSON.stringify(values)) return;
  const boxes = values.map((value) => {
    const box = copyOf("tick");
    Object.assign(element("input", box), { value, checked: ticked.includes(value) });
    element("span", box).textContent = value;
    return box;
  });
  element("div", condition).replaceChildren(...boxes);
}

/** @type {(owner: HTMLElement, places: ReturnType<typeof bySetting>, words: (name: string) => string) => void} */
function syncBySetting(owner, places, words) {
  const fields = places.map(([name, field]) => {
    element("span", field).textContent = words(name || "…");
    return field;
  });
  const group = element("[data-by-setting]", owner);
  const same = fields.every((field, at) => field === group.children[at]);
  // Putting the same fields back would take the focus from them.
  if (!same || fields.length !== group.children.length) group.replaceChildren(...fields);
}

function syncFavour() {
  const favour = one("[name=favour]", HTMLSelectElement, form);
  const [chosen] = favour.selectedOptions;
  const options = rows("objectives")
    .filter((row) => textIn(row, "name"))
    .filter((row) => textIn(row, "goal") !== "GOAL_UNSPECIFIED" || textIn(row, "target"))
    .map((row) => {
      const name = textIn(row, "name");
      const option = madeFor(favour, row, () => new Option());
      return Object.assign(option, { text: name, value: name });
    });
  favour.replaceChildren(favour.options[0], ...options);
  favour.selectedIndex = chosen?.isConnected ? chosen.index : 0;
}

onClick("[data-add]", ({ dataset }) => element("[name]", addRow(dataset.add ?? "")).focus());
onClick("[data-remove]", (button) => {
  const list = button.closest("[data-list]")?.getAttribute("data-list");
  const row = button.closest(".row");
  row?.remove();
  syncFields();
  form.dispatchEvent(new CustomEvent("row-removed", { detail: row }));
  element(`[data-add=${list}]`, form).focus();
});
// One line such as "ABS, PLA, PETG" is a list. A comma between digits is a decimal comma.
form.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLTextAreaElement) || target.name !== "values") return;
  if (target.value.trim().includes("\n")) return;
  target.value = target.value.trim().replace(/\s*;\s*|\s*,\s+|\s*,(?!\d)/g, "\n");
  syncFields();
});
for (const list of ["parameters", "objectives", "traits"]) {
  element(`[data-list=${list}]`).addEventListener("input", syncFields);
}
