// Shows a reading: the user's own rows as they will be stored, under what each column is read as.

import { all, copyOf, element, one, setText } from "../shared/dom.js";
import { clearMistakes, Mistake, named } from "../shared/fields.js";
import { asRefusal, inPageTerms } from "../shared/refusals.js";
import { accept, input, isOpen } from "./said.js";

/**
 * The server's definition/reading.py makes these.
 * @typedef {{code: string, about: string[], words: string}} Question
 * @typedef {{line: number, sourceId: string, name: string, values: string[], note: string, reference: boolean}} Run
 * @typedef {{key: string, about: string, heading: string, role: string, word: string, name: string, shortName: string, filled: boolean, way: string, ways: string[][]}} Column
 * @typedef {{line: number, bad: boolean, notRun: boolean, cells: [string, string | null][]}} Row
 * @typedef {{sheet: string, holds: string, shape: string, shapeWords: string, options: string[][], columns: Column[], rows: Row[], more: number}} Table
 * @typedef {object} Reading A file that cannot be read at all has only `problems`.
 * @property {string[]} problems
 * @property {string[]} [notices]
 * @property {Question[]} [questions]
 * @property {string} [summary]
 * @property {string[]} [sheets]
 * @property {Table[]} [tables]
 * @property {Run[]} [runs]
 * @property {any} [history] An ImportHistoryRequest.
 * @property {any} [study]
 * @property {any} [catalogue]
 */

const preview = element("#preview");
/** @type {File | undefined} */
let tablesOf;

/**
 * Makes a function that derives a reading and shows it. Its calls take turns, so that each sees what
 * the last one left, and the page ends on the newest.
 * @param {() => Promise<Reading | undefined>} derive
 */
export function previewing(derive) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  let waiting = 0;

  async function turn() {
    try {
      clearMistakes(preview.parentElement ?? preview);
      const reading = await derive();
      show(reading);
      return reading;
    } finally {
      preview.setAttribute("aria-busy", String(--waiting > 0));
    }
  }

  /** For a form that is being sent. */
  function current() {
    waiting++;
    preview.hidden = !input.files?.length;
    preview.setAttribute("aria-busy", "true");
    if (input.files?.[0] !== tablesOf) setText(element("#summary"), "Reading…");
    const reading = last.then(turn);
    last = reading.catch(() => {});
    return reading;
  }

  /** @param {unknown} error */
  function complain(error) {
    const { message, field } = error instanceof Mistake ? error : asRefusal(error);
    setText(element("#summary"), "");
    new Mistake((typeof field === "string" && named(preview, field)) || input, message).show();
  }

  return { current, refresh: () => current().catch(complain) };
}

/** @type {(tag: string, textContent: string, className?: string) => HTMLElement} */
const made = (tag, textContent, className = "") =>
  Object.assign(document.createElement(tag), { textContent, className });

/** @param {Reading | undefined} reading */
function show(reading) {
  const { problems = [], notices = [], tables = [], sheets = [] } = reading ?? {};
  const items = (/** @type {string[]} */ lines) =>
    lines.map((line) => made("li", inPageTerms(line)));
  setText(element("#summary"), reading?.summary ?? "");
  element("#problems").hidden = !problems.length;
  element("#problems ul").replaceChildren(...items(problems));
  element("#remarks").replaceChildren(...items(notices));
  if (problems.length) element("#dialect").toggleAttribute("open", true);
  // Where a correction made the file unreadable, its table stays so that it can be taken back.
  if (tables.length || input.files?.[0] !== tablesOf) {
    tablesOf = input.files?.[0];
    showSheets(sheets, tables);
    const figures = keep(element("#tables"), "figure", "table", tables.length);
    for (const [at, table] of tables.entries()) showTable(figures[at], table);
    const shape = named(preview, "shape");
    shape.value = tables[0]?.holds === "recipes" ? tables[0].shape : "answers";
    shape.closest("label")?.toggleAttribute("hidden", !tables.length);
  }
  showQuestions(reading?.questions ?? []);
}

/**
 * So many copies of a template. Those that are there already stay, and so does the focus.
 * @type {(parent: Element, selector: string, template: string, count: number) => HTMLElement[]}
 */
function keep(parent, selector, template, count) {
  const held = all(selector, HTMLElement, parent);
  for (const extra of held.slice(count)) extra.remove();
  return Array.from({ length: count }, (_, at) => held[at] ?? parent.appendChild(copyOf(template)));
}

/** @param {Question[]} questions */
function showQuestions(questions) {
  const open = questions.filter(isOpen);
  element("#questions").hidden = !open.length;
  const items = keep(element("#questions ul"), "li", "question", open.length);
  for (const [at, question] of open.entries()) {
    setText(element("span", items[at]), inPageTerms(question.words));
    element("button", items[at]).onclick = () => {
      accept(question);
      showQuestions(questions);
    };
  }
  const doubted = open.flatMap(({ about }) => about);
  for (const head of all("#tables [data-about]", HTMLElement)) {
    head.classList.toggle("doubted", doubted.includes(head.dataset.about ?? ""));
  }
}

/** @type {(sheets: string[], tables: Table[]) => void} */
function showSheets(sheets, tables) {
  element("#worksheets").hidden = sheets.length < 2;
  const labels = keep(element("#worksheets div"), "label", "worksheet", sheets.length);
  for (const [at, value] of sheets.entries()) {
    const checked = tables.some(({ sheet }) => sheet === value);
    Object.assign(one("input", HTMLInputElement, labels[at]), { value, checked });
    setText(element("span", labels[at]), value);
  }
}

/** @type {(figure: HTMLElement, table: Table) => void} */
function showTable(figure, { sheet, holds, shapeWords, options, columns, rows, more }) {
  const rest = more ? ` ${more} more rows are read in the same way.` : "";
  const title = `${sheet ? `The sheet “${sheet}”: ` : ""}${shapeWords}`;
  setText(
    element("figcaption", figure),
    `${title}, with the values as they will be stored.${rest}`,
  );
  element(".rows", figure).setAttribute("aria-label", title);
  figure.dataset.holds = holds;
  const heads = keep(element("thead tr", figure), "[data-about]", "column", columns.length);
  for (const [at, column] of columns.entries()) {
    const { key, about, heading, role, name } = column;
    const [what, way] = all("select", HTMLSelectElement, heads[at]);
    Object.assign(heads[at].dataset, { about, role, name });
    setText(element("b", heads[at]), column.filled ? "(no column)" : heading);
    setText(element("small", heads[at]), name && `${role === "score" ? "by" : "as"} ${name}`);
    offer(what, column.filled ? [] : options, column.word, key, heading);
    offer(way, column.ways, column.way, key, `How to read ${heading}`);
  }
  element("tbody", figure).replaceChildren(...rows.map((row) => rowOf(row, columns)));
}

/** @type {(select: HTMLSelectElement, options: string[][], value: string, key: string, label: string) => void} */
function offer(select, options, value, key, label) {
  Object.assign(select, { hidden: !options.length }).setAttribute("aria-label", label);
  const listed = JSON.stringify(options);
  if (select.dataset.listed !== listed) {
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map([["", select]]);
    select.replaceChildren();
    for (const [word, text, group = ""] of options) {
      if (!groups.has(group)) {
        const optgroup = Object.assign(document.createElement("optgroup"), { label: group });
        groups.set(group, select.appendChild(optgroup));
      }
      groups.get(group)?.append(new Option(text, word));
    }
  }
  Object.assign(select.dataset, { listed, key });
  select.value = value || options[0]?.[0];
}

/** @type {(row: Row, columns: Column[]) => HTMLElement} */
function rowOf({ line, bad, notRun, cells }, columns) {
  const row = made("tr", "", bad ? "bad" : "");
  row.append(made("th", notRun ? `${line}, not run` : String(line)));
  for (const [at, [text, stored]] of cells.entries()) {
    const cell = made("td", "", stored === null && !notRun ? "bad" : "");
    if (stored && stored !== text) cell.append(made("small", `${text} → `));
    cell.append(
      stored ? made("span", stored) : made(columns[at].role === "ignore" ? "s" : "i", text),
    );
    row.append(cell);
  }
  return row;
}
