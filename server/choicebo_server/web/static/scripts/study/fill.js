// Puts the JSON of a Study into the form.

import { all, element } from "../shared/dom.js";
import { fieldsIn, named, setField } from "../shared/fields.js";
import { formatValue } from "../shared/numbers.js";
import { storedValues } from "./read.js";
import { addRow, directionsOf, form, rows, syncFields, weightsOf } from "./rows.js";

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
  for (const objective of study.objectives) addFilled("objectives", objective);
  for (const row of [...rows("parameters"), ...rows("objectives")]) lock(row);

  for (const trait of study.traits) addTrait(trait);
  for (const formula of study.formulas) addFilled("formulas", formula);
  for (const earlier of study.learnFrom) addFilled("learnFrom", { earlier });
  for (const constraint of study.constraints) addConstraint(constraint);
  fill(form, { note: study.note, favour: study.favour });
  fill(form, study.scale ?? {}, "scale.");
  fill(form, study.options, "options.");
  element("#earlier").toggleAttribute("open", study.learnFrom.length > 0);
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
