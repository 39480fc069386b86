// The form of a new study, with a sheet. Its state is what the user has typed and said. The sheet's
// draft fills every other field, and the preview, the runs and the request follow from the form.

import { element, one } from "../shared/dom.js";
import { fieldsIn, Mistake, named, setField, textIn } from "../shared/fields.js";
import { Refusal } from "../shared/refusals.js";
import { previewing } from "../sheet/preview.js";
import { input, read, requireSettled, said, sayColumn, watch } from "../sheet/said.js";
import { addFilled, parameterFields, tick, traitFields } from "./fill.js";
import { readDefinition, todayIn } from "./read.js";
import { addRow, conditionsOf, form, rows, syncFields, weightsOf } from "./rows.js";

/** @import { Column, Reading, Run } from "../sheet/preview.js" */
/** @typedef {Record<string, any>} Json */

const DRAFT = "/sheets/draft";
// The key of the one setting that a sheet with no recipes gives: the name of the sample.
const SAMPLES = "samples";
/** @type {Record<string, string>} What a row's kind or goal says that its column is. */
const WORDS = {
  floatRange: "setting",
  intRange: "setting",
  levels: "levels",
  categories: "category",
  GOAL_MINIMIZE: "minimize",
  GOAL_MAXIMIZE: "maximize",
  GOAL_UNSPECIFIED: "gauge",
};
const LISTS = ["parameters", "objectives", "traits"];
const SCALE_HINT = " If not, type the worst and the best score under “More options”.";
const todaysRun = one("[name=todaysRun]", HTMLSelectElement);

/** @type {WeakSet<EventTarget>} The fields that the user has typed in, and their rows. */
const typed = new WeakSet();
/** @type {Map<string, HTMLElement>} The limit that each mixture gave, which may have been removed. */
const mixtures = new Map();
/** @type {number | undefined} The line of today's run, once the user has picked one, or 0 for none. */
let todaysLine;
/** @type {Run | undefined} */
let today;
/** @type {unknown} Why the sheet could not be read against the form. */
let obstacle;
/** @type {File | undefined} */
let suggestedFor;

/** A row that stands for a column has its key in `data-column`. */
const holders = () => LISTS.flatMap(rows);
/** @param {string} key */
const rowOf = (key) => holders().find((row) => row.dataset.column === key);
/** @param {HTMLElement} row */
const wordOf = (row) => WORDS[(named(row, "kind") ?? named(row, "goal"))?.value] ?? "trait";
/** The settings that the sheet lacks. Their value today fills its runs. */
const lacking = () => rows("parameters").filter((row) => !row.dataset.column);
/** @type {(name: string) => string} */
const folded = (name) => name.toLowerCase().replace(/[\s_]+/g, " ");

const { current, refresh } = previewing(async () => {
  let draft = await read(DRAFT);
  if (adopt(draft)) draft = await read(DRAFT);
  if (!draft || draft.study) suggest(draft);
  const reading = draft?.study ? await readAgainstForm(draft) : draft;
  listRuns(reading);
  return reading;
});

/**
 * A row that the user added takes the column of its name, if no other row of theirs has it.
 * @param {Reading | undefined} draft
 */
function adopt(draft) {
  const [table] = draft?.tables ?? [];
  const free = (/** @type {Column} */ { key, role }) => {
    const row = rowOf(key);
    return row ? !typed.has(row) : ["ignore", "setting", "gauge", "trait"].includes(role);
  };
  let adopted = false;
  for (const row of holders().filter((each) => !each.dataset.column)) {
    const name = folded(textIn(row, "name"));
    const column = table?.columns.find(
      (each) => [each.shortName, each.heading].map(folded).includes(name) && free(each),
    );
    if (!column || table.holds !== "recipes") continue;
    rowOf(column.key)?.remove();
    row.dataset.column = column.key;
    sayColumn(column.key, wordOf(row));
    adopted = true;
  }
  return adopted;
}

/**
 * Puts the draft into every field that the user has not typed in.
 * @param {Reading | undefined} draft
 */
function suggest(draft) {
  const { name, scale, constraints = [], ...lists } = draft?.study ?? {};
  const { parameters = [], objectives = [], traits = [] } = lists;
  const columns = draft?.tables?.flatMap((table) => table.columns) ?? [];
  /** @type {(list: string, role: string) => (each: Json) => [string, string, Json]} */
  const wanted = (list, role) => (each) => [
    columns.find((column) => column.role === role && column.name === each.name)?.key ?? SAMPLES,
    list,
    each,
  ];
  const entries = [
    ...parameters.map(parameterFields).map(wanted("parameters", "setting")),
    ...objectives.map(wanted("objectives", "gauge")),
    ...traits.map(traitFields).map(wanted("traits", "trait")),
  ];
  for (const list of LISTS) {
    for (const row of rows(list)) {
      const stays = entries.some(([key, own]) => key === row.dataset.column && own === list);
      const blank = draft && !typed.has(row) && !row.contains(document.activeElement);
      if (row.dataset.column ? !stays : blank && input.files?.[0] !== suggestedFor) row.remove();
    }
  }
  /** @type {Map<string, HTMLElement>} */
  const byName = new Map();
  /** @type {HTMLElement | undefined} */
  let before;
  for (const [key, list, values] of entries) {
    let row = rowOf(key);
    if (!row) {
      row = addRow(list);
      row.dataset.column = key;
      if (before?.parentElement === row.parentElement) before.after(row);
      else row.parentElement?.prepend(row);
    }
    offerTo(row, values, ["name", "kind", "low", "high", "step", "values", "unit", "goal"]);
    offerTo(row, values, ["sides", "tooLittle", "tooMuch"]);
    byName.set(values.name, row);
    before = row;
  }
  const top = { name, "scale.low": scale?.low, "scale.high": scale?.high };
  const outside = (/** @type {string} */ path) => fieldsIn(form, `[name="${path}"]:not(.row *)`)[0];
  for (const [path, value] of Object.entries(top)) {
    if (!typed.has(outside(path))) setField(outside(path), value);
  }
  suggestedFor = input.files?.[0];
  syncFields();
  suggestMixtures(constraints, byName);
  suggestConditions(parameters, byName);
}

/** @type {(parameters: Json[], byName: Map<string, HTMLElement>) => void} */
function suggestConditions(parameters, byName) {
  for (const { name, onlyIf = {} } of parameters) {
    const given = new Map(
      Object.keys(onlyIf).map((each) => [byName.get(each), onlyIf[each].values]),
    );
    for (const [, condition, category] of conditionsOf(
      /** @type {HTMLElement} */ (byName.get(name)),
    )) {
      if (!typed.has(condition)) tick(condition, given.get(category));
    }
  }
}

/** @type {(row: HTMLElement, values: Json, names: string[]) => void} */
function offerTo(row, values, names) {
  for (const field of names.map((name) => named(row, name))) {
    if (field && !typed.has(field)) setField(field, values[field.name]);
  }
}

/** @type {(constraints: Json[], byName: Map<string, HTMLElement>) => void} */
function suggestMixtures(constraints, byName) {
  const wanted = new Map(
    constraints.map(({ coefficients, equals }) => {
      const members = Object.keys(coefficients).map((name) => byName.get(name));
      return [String(members.map((row) => row?.dataset.column).sort()), { members, equals }];
    }),
  );
  for (const [key, limit] of mixtures) {
    if (wanted.has(key) || typed.has(limit) || !limit.isConnected) continue;
    limit.remove();
    mixtures.delete(key);
  }
  for (const [key, { members, equals }] of wanted) {
    const limit = mixtures.get(key) ?? addFilled("constraints", {});
    mixtures.set(key, limit);
    offerTo(limit, { equals }, ["equals"]);
    for (const [, place, row] of weightsOf(limit)) {
      offerTo(place, { coefficients: members.includes(row) ? 1 : undefined }, ["coefficients"]);
    }
  }
}

/**
 * The sheet is read strictly by the draft's layout, under the form's names and bounds. While the
 * form has a mistake nothing can be stored, and the draft stands in.
 * @param {Reading} draft
 * @returns {Promise<Reading>}
 */
async function readAgainstForm(draft) {
  obstacle = undefined;
  try {
    const layout = structuredClone(draft.study.layout);
    for (const { sheet, columns } of layout.tables) {
      for (const column of columns) {
        const row = rowOf(`${sheet}!${column.heading}`);
        if (row) column.name = textIn(row, "name");
      }
    }
    const unfilled = lacking().find((row) => !textIn(row, "today"));
    const { parameters, objectives, traits, scale } = readDefinition();
    if (unfilled) {
      const words = "The sheet has no column for this setting. Its value today fills every run.";
      throw new Mistake(named(unfilled, "today"), words);
    }
    const fills = Object.entries(todayIn(lacking())).map(([name, value]) => [name, String(value)]);
    const study = { name: "draft", parameters, objectives, traits, scale, layout };
    const more = { study, columns: {}, fills: Object.fromEntries(fills) };
    const reading = /** @type {Reading} */ (await read("/sheets/runs", more));
    const tables = reading.tables?.map((table, at) => {
      const { options, columns } = draft.tables?.[at] ?? table;
      const worded = table.columns.map((each, n) => ({ ...each, word: columns[n]?.word }));
      return { ...table, options, columns: worded };
    });
    const scaled = ["scale.low", "scale.high"].some((path) => typed.has(named(form, path)));
    const asked = (draft.questions ?? [])
      .filter(({ code }) => !(scaled && code === "scale"))
      .map((each) => (each.code === "scale" ? { ...each, words: each.words + SCALE_HINT } : each));
    const notices = [...new Set([...(draft.notices ?? []), ...(reading.notices ?? [])])];
    const history = reading.history && { layout, ...reading.history };
    return {
      ...reading,
      tables,
      notices,
      history,
      questions: [...asked, ...(reading.questions ?? [])],
    };
  } catch (error) {
    if (!(error instanceof Mistake || error instanceof Refusal)) throw error;
    obstacle = error;
    return draft;
  }
}

/** @param {Reading | undefined} reading */
function listRuns(reading) {
  const runs = reading?.runs ?? [];
  today = runs.find((run) => (todaysLine === undefined ? run.reference : run.line === todaysLine));
  const options = runs.map((run) => {
    const words = `${run.name}: ${run.values.join(" · ")}${run.note && ` (${run.note})`}`;
    return new Option(words, String(run.line), false, run === today);
  });
  todaysRun.replaceChildren(todaysRun.options[0], ...options);
  todaysRun.value = String(today?.line ?? 0);
  element("#todays-run").hidden = !runs.length;
  form.classList.toggle("has-todays-run", Boolean(today));
}

/**
 * The parts of old runs are gone, so no judge is asked about them. Today's can be had from the line.
 * @param {Json} part
 */
function asOldRun(part) {
  const isMade = (part.status ?? "CANDIDATE_STATUS_MADE") === "CANDIDATE_STATUS_MADE";
  const isGone = isMade && part.sourceId !== today?.sourceId;
  return isGone ? { ...part, status: "CANDIDATE_STATUS_DISCARDED" } : part;
}

/** What the sheet adds to the request that makes the study, once the preview shows all of it. */
export async function fromSheet() {
  const reading = await current();
  if (!reading) return undefined;
  if (!reading.problems.length && !reading.history) throw obstacle;
  requireSettled(reading);
  const { layout, candidates = [], ...history } = reading.history;
  const areRuns = reading.tables?.[0].holds === "recipes";
  return {
    layout,
    history: {
      ...history,
      candidates: areRuns ? candidates.map(asOldRun) : candidates,
      reference: today?.sourceId,
    },
    catalogue: reading.catalogue,
    // A value that only fills the runs is no recipe of today.
    mayTypeToday:
      !today &&
      Object.keys(todayIn(holders().filter((row) => !lacking().includes(row)))).length > 0,
  };
}

form.addEventListener("input", (event) => {
  for (const each of event.composedPath()) typed.add(each);
});
// A row's kind or goal and its column's role are one fact, whichever of them the user changes.
form.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  if (target === todaysRun) todaysLine = Number(todaysRun.value);
  const own = target.closest("[data-column]");
  if (own instanceof HTMLElement && own.dataset.column !== SAMPLES) {
    said.columns.set(own.dataset.column ?? "", wordOf(own));
  }
  const other = target.dataset.says === "columns" && rowOf(target.dataset.key ?? "");
  for (const field of other ? fieldsIn(other, "select") : []) typed.delete(field);
});
form.addEventListener("row-removed", (event) => {
  const { column } = /** @type {CustomEvent<HTMLElement>} */ (event).detail.dataset;
  if (column && column !== SAMPLES) sayColumn(column, "ignore");
  refresh();
});
watch(DRAFT, refresh, () => {
  todaysLine = undefined;
  for (const [key, limit] of mixtures) if (!limit.isConnected) mixtures.delete(key);
});
