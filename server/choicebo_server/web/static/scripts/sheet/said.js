// The chosen file, and all that the user has said of it. Every reading is derived from this.

import { fetchJson } from "../shared/calls.js";
import { all, element, one } from "../shared/dom.js";
import { fieldsIn, Mistake } from "../shared/fields.js";
import { uploadIn } from "./upload.js";

/** @import { Question, Reading } from "./preview.js" */

export const input = one("[name=sheet]", HTMLInputElement);

export const said = {
  /** What each column is, and which way it reads, by the column's key. */
  columns: /** @type {Map<string, string>} */ (new Map()),
  ways: /** @type {Map<string, string>} */ (new Map()),
  /** The guesses that were accepted, as `keysOf` gives them. */
  accepted: /** @type {Set<string>} */ (new Set()),
  sheets: /** @type {string[]} */ ([]),
  shape: "",
};

/** @param {Question} question */
const keysOf = ({ code, about }) => about.map((each) => `${code} ${each}`);

/** @param {Question} question */
export const isOpen = (question) => keysOf(question).some((key) => !said.accepted.has(key));

/** @param {Question} question */
export function accept(question) {
  for (const key of keysOf(question)) said.accepted.add(key);
}

/** @type {(key: string, word: string) => void} */
export function sayColumn(key, word) {
  if (said.columns.get(key) !== word) said.ways.delete(key);
  said.columns.set(key, word);
}

/** @type {Map<string, {file: File, request: string, reply: Promise<Reading>}>} */
const latest = new Map();

/**
 * Nothing if no file is chosen. The same request gets the same reply, without being sent again.
 * @param {string} path
 * @param {object} [more] What the request holds beside, or in place of, what was said.
 */
export async function read(path, more = {}) {
  const [file] = input.files ?? [];
  const upload = await uploadIn(input);
  if (!upload) return undefined;
  const dialect = fieldsIn(element("#dialect")).map(({ name, value }) => [
    name.replace("sheet.", ""),
    value.trim(),
  ]);
  const { shape, sheets } = said;
  const [columns, ways] = [said.columns, said.ways].map(Object.fromEntries);
  const body = { ...Object.fromEntries(dialect), columns, ways, shape, sheets, ...more };
  const request = JSON.stringify(body);
  let last = latest.get(path);
  if (last?.file !== file || last.request !== request) {
    last = { file, request, reply: fetchJson(path, { ...upload, ...body }) };
    latest.set(path, last);
    last.reply.catch(() => latest.delete(path));
  }
  return last.reply;
}

/** @type {(reading: Reading | undefined) => void} For a form that is being sent. */
export function requireSettled(reading) {
  if (reading?.problems.length) throw new Mistake(input, "Nothing is stored while a line is bad.");
  if (reading?.questions?.some(isOpen))
    throw new Mistake(input, "Answer the questions below first.");
}

/**
 * Calls `refresh` after each change to the form, the file or what is said of it.
 * @param {string} path Where the file is read.
 * @param {() => Promise<unknown>} refresh
 * @param {() => void} [onFile]
 */
export function watch(path, refresh, onFile = () => {}) {
  // What was said carries over to a mended file, but for columns and sheets that it lacks.
  async function takeFile() {
    onFile();
    said.accepted.clear();
    if (said.columns.size || said.ways.size || said.sheets.length || said.shape) {
      const bare = { columns: {}, ways: {}, sheets: [], shape: "" };
      const fresh = await read(path, bare).catch(() => undefined);
      const keys = fresh?.tables?.flatMap((table) => table.columns.map(({ key }) => key)) ?? [];
      const spoken = [...said.columns.keys(), ...said.ways.keys()];
      for (const key of spoken.filter((each) => !keys.includes(each))) {
        said.columns.delete(key);
        said.ways.delete(key);
      }
      Object.assign(said, { sheets: [], shape: "" });
    }
    await refresh();
  }

  const form = element("#study");
  input.addEventListener("cancel", takeFile); // Chromium's event when the same file is chosen again
  form.addEventListener("change", ({ target }) => {
    if (target === input) return takeFile();
    if (target instanceof HTMLSelectElement) {
      const { says, key = "" } = target.dataset;
      if (says === "columns") sayColumn(key, target.value);
      if (says === "ways") said.ways.set(key, target.value);
      if (target.name === "shape") said.shape = target.value;
    } else if (target instanceof HTMLInputElement && target.name === "worksheet") {
      said.sheets = all("[name=worksheet]:checked", HTMLInputElement).map((box) => box.value);
    }
    // What was said of a column may not suit another shape of table, or another sheet.
    if (target instanceof Element && target.matches("[name=worksheet], [name=shape]")) {
      const answers = element("#tables figure").dataset.holds === "answers";
      if (target.matches("[name=worksheet]") || answers !== (said.shape === "answers")) {
        said.columns.clear();
        said.ways.clear();
      }
    }
    return refresh();
  });
  if (input.files?.length) takeFile(); // it was chosen before this script had loaded
}
