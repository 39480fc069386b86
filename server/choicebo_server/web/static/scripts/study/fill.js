// Puts the JSON of a Study into the form.

import { all, element, unfold } from "../shared/dom.js";
import { fieldsIn, named, setField } from "../shared/fields.js";
import { formatValue } from "../shared/numbers.js";
import {
  addRow,
  conditionsOf,
  directionsOf,
  form,
  ingredientsOf,
  rows,
  storedValues,
  syncFields,
  weightsOf,
} from "./rows.js";

/** @typedef {Record<string, any>} Json */

const KINDS = ["floatRange", "intRange", "levels", "categories"];

/** @param {Json} study One that is stored: what cannot change any more is locked. */
export function showStored(study) {
  for (const parameter of study.parameters) {
    const row = addFilled("parameters", parameterFields(parameter));
    const { values, withdrawn } = parameter[named(row, "kind").value];
    if (!values) continue;
    storedValues.set(row, values);
    element("[data-withdrawn]", row).textContent = withdrawn.length
      ? `Withdrawn: ${withdrawn.map(formatValue).join("; ")}. Type one again to offer it again.`
      : "Take a line out to withdraw it.";
  }
  syncFields();
  for (const [at, row] of rows("parameters").entries()) showRules(row, study.parameters[at]);
  for (const objective of study.objectives) addFilled("objectives", objective);
  for (const row of [...rows("parameters"), ...rows("objectives")]) lock(row);

  for (const trait of study.traits) addTrait(trait);
  for (const formula of study.formulas) addFilled("formulas", formula);
  for (const earlier of study.learnFrom) addFilled("learnFrom", { earlier });
  for (const constraint of study.constraints) addConstraint(constraint);
  for (const limit of study.atMost) addAtMost(limit);
  fill(form, { note: study.note, favour: study.favour });
  fill(form, study.scale ?? {}, "scale.");
  fill(form, study.options, "options.");
  for (const box of fieldsIn(form, "[name=noCatalogue]")) unfold(box);
}

/** @type {(condition: HTMLElement, values?: string[]) => void} */
export function tick(condition, values = []) {
  for (const box of fieldsIn(condition)) setField(box, values.includes(box.value));
  if (values.length) unfold(condition);
}

/** @type {(row: HTMLElement, parameter: Json) => void} Those in use are unfolded. */
function showRules(row, { onlyIf, maxMove }) {
  const given = new Map(Object.entries(onlyIf));
  for (const [name, condition] of conditionsOf(row)) tick(condition, given.get(name)?.values);
  const more = element("details", row);
  if (maxMove || more.querySelector(":checked")) unfold(more);
}

/**
 * What each field of a setting's row holds.
 * @param {Json} parameter
 */
export function parameterFields(parameter) {
  const kind = KINDS.find((each) => each in parameter) ?? KINDS[0];
  const { values = [], withdrawn = [], ...range } = parameter[kind];
  const offered = values.filter((/** @type {unknown} */ value) => !withdrawn.includes(value));
  return { ...parameter, ...range, kind, values: offered.map(formatValue).join("\n") };
}

/** @param {Json} trait */
export const traitFields = (trait) => ({ ...trait, sides: trait.tooLittle ? "quality" : "fault" });

/** @param {Json} trait */
function addTrait(trait) {
  for (const [name, place] of directionsOf(addFilled("traits", traitFields(trait)))) {
    const direction = ["risesWith", "fallsWith"].find((way) => trait[way].includes(name));
    fill(place, { direction: direction ?? "" });
  }
}

/** @param {Json} constraint */
function addConstraint({ coefficients, ...ends }) {
  const row = addFilled("constraints", ends);
  const given = new Map(Object.entries(coefficients));
  for (const [name, place] of weightsOf(row)) fill(place, { coefficients: given.get(name) });
  return row;
}

/** @param {Json} limit */
function addAtMost({ count, parameters }) {
  for (const [name, place] of ingredientsOf(addFilled("atMost", { count }))) {
    fill(place, { parameters: parameters.includes(name) });
  }
}

/** @type {(list: string, values: Json) => HTMLElement} */
export function addFilled(list, values) {
  const row = addRow(list);
  fill(row, values);
  syncFields();
  return row;
}

/** @type {(parent: ParentNode, values: Json, prefix?: string) => void} */
function fill(parent, values, prefix = "") {
  for (const [name, value] of Object.entries(values)) {
    for (const field of fieldsIn(parent, `[name="${prefix}${name}"]`)) setField(field, value);
  }
}

/** @param {HTMLElement} row */
function lock(row) {
  for (const field of fieldsIn(row, "[data-fixed]")) field.disabled = true;
  for (const gone of all("[data-remove], .today", HTMLElement, row)) gone.remove();
}
