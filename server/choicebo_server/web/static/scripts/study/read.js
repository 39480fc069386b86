// What the form says, as the JSON of a Study.

import { one } from "../shared/dom.js";
import { fieldsIn, Mistake, named, numberIn, numberOf, textIn, ticked } from "../shared/fields.js";
import {
  conditionsOf,
  directionsOf,
  form,
  ingredientsOf,
  isNumeric,
  linesIn,
  rows,
  storedValues,
  tickedIn,
  weightsOf,
} from "./rows.js";

/** @import { Field } from "../shared/fields.js" */

/** Each part of the definition, by its path in an update mask. */
export function readDefinition() {
  const options = fieldsIn(form, "[name^='options.']").map((each) => [each.name, optionIn(each)]);
  return /** @type {Record<string, unknown>} */ ({
    note: textIn(form, "note"),
    parameters: rows("parameters").map(parameterIn),
    constraints: rows("constraints").map(constraintIn),
    formulas: rows("formulas").map(formulaIn),
    atMost: rows("atMost").map(atMostIn),
    objectives: rows("objectives").map(objectiveIn),
    traits: rows("traits").map(traitIn),
    learnFrom: rows("learnFrom").map((row) => textIn(row, "earlier")),
    favour: textIn(form, "favour"),
    scale: readScale(),
    ...Object.fromEntries(options),
  });
}

/** @param {Record<string, unknown>} parts Some or all of those of `readDefinition`. */
export function asStudy(parts) {
  /** @type {Record<string, any>} */
  const study = { options: {} };
  for (const [path, value] of Object.entries(parts)) {
    const [name, option] = path.split(".");
    if (option) study.options[option] = value;
    else study[name] = value;
  }
  return study;
}

/**
 * What these settings or gauges have as "Today" or "Value so far", by name. Empty ones are left out.
 * @param {HTMLElement[]} some
 */
export function todayIn(some) {
  const filled = some.filter((row) => named(row, "today") && textIn(row, "today"));
  const value = (/** @type {HTMLElement} */ row) =>
    named(row, "kind") && !isNumeric(row) ? textIn(row, "today") : numberIn(named(row, "today"));
  return Object.fromEntries(filled.map((row) => [textIn(row, "name"), value(row)]));
}

/** @type {(parent: ParentNode, ...names: string[]) => Record<string, number | undefined>} */
const numbers = (parent, ...names) =>
  Object.fromEntries(names.map((name) => [name, numberIn(named(parent, name))]));

/** @param {HTMLElement} row */
function parameterIn(row) {
  const kind = textIn(row, "kind");
  const listed = !named(row, "values").matches(":disabled");
  const values = listed ? valuesIn(row) : numbers(row, "low", "high", "step");
  const common = {
    name: textIn(row, "name"),
    context: ticked(row, "context"),
    perBatch: ticked(row, "perBatch"),
    onlyIf: onlyIfIn(row),
  };
  if (!isNumeric(row)) return { ...common, [kind]: values };
  return {
    ...common,
    ...numbers(row, "maxMove"),
    unit: textIn(row, "unit"),
    [kind]: { ...values, log: ticked(row, "log") },
  };
}

/** @param {HTMLElement} row */
function onlyIfIn(row) {
  const stated = conditionsOf(row).filter(([, condition]) => tickedIn(condition).length);
  return Object.fromEntries(stated.map(([name, each]) => [name, { values: tickedIn(each) }]));
}

/** Each setting that needs a value today and has none. The server checks those with a condition. */
export const lackingToday = () =>
  rows("parameters").filter(
    (row) => named(row, "today") && !textIn(row, "today") && !Object.keys(onlyIfIn(row)).length,
  );

/** @param {HTMLElement} row */
function valuesIn(row) {
  const field = named(row, "values");
  const lines = linesIn(row);
  /** @type {(string | number)[]} */
  const typed = isNumeric(row) ? lines.map((line) => numberOf(line, field)) : lines;
  const stored = storedValues.get(row) ?? [];
  const values = [...stored, ...typed.filter((value) => !stored.includes(value))];
  if (isNumeric(row)) values.sort((a, b) => Number(a) - Number(b));
  return { values, withdrawn: stored.filter((value) => !typed.includes(value)) };
}

/** @param {HTMLElement} row */
function constraintIn(row) {
  const weights = weightsOf(row).map(([name, place]) => [
    name,
    numberIn(named(place, "coefficients")) || undefined,
  ]);
  return {
    coefficients: Object.fromEntries(weights),
    ...numbers(row, "atLeast", "atMost", "equals"),
  };
}

/** @param {HTMLElement} row */
function formulaIn(row) {
  return { expression: textIn(row, "expression"), ...numbers(row, "atLeast", "atMost") };
}

/** @param {HTMLElement} row */
function atMostIn(row) {
  const chosen = ingredientsOf(row).filter(([, place]) => ticked(place, "parameters"));
  return { ...numbers(row, "count"), parameters: chosen.map(([name]) => name) };
}

/** @param {HTMLElement} row */
function objectiveIn(row) {
  const words = ["name", "goal", "unit", "formula"].map((name) => [name, textIn(row, name)]);
  const target = named(row, "target").matches(":disabled") ? {} : numbers(row, "target");
  return { ...Object.fromEntries(words), ...numbers(row, "atLeast", "atMost"), ...target };
}

/** @param {HTMLElement} row */
function traitIn(row) {
  const sides = textIn(row, "sides") === "quality" ? ["tooLittle", "tooMuch"] : [];
  const words = ["name", ...sides].map((name) => [name, textIn(row, name)]);
  const moving = (/** @type {string} */ way) =>
    directionsOf(row).flatMap(([name, place]) => (textIn(place, "direction") === way ? name : []));
  return {
    ...Object.fromEntries(words),
    risesWith: moving("risesWith"),
    fallsWith: moving("fallsWith"),
  };
}

function readScale() {
  const ends = [named(form, "scale.low"), named(form, "scale.high")];
  const [low, high] = ends.map(numberIn);
  if (low === undefined && high === undefined) return undefined;
  const empty = ends.find((end) => !end.value.trim());
  if (empty) throw new Mistake(empty, "A scale needs both its ends.");
  return { low, high };
}

/** @param {Field} field */
function optionIn(field) {
  switch (field.type) {
    case "text":
      return numberIn(field);
    case "checkbox":
      return field.matches(":checked") || undefined;
    case "radio":
      return one(`[name="${field.name}"]:checked`, HTMLInputElement, form).value;
    default:
      return field.value;
  }
}
