// Reads a form's fields, and puts the words for a mistake beside its field.

import { newRequestId } from "./calls.js";
import { unfold } from "./dom.js";
import { formatValue, parseNumber } from "./numbers.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

export class Mistake extends Error {
  /**
   * @param {Field} field
   * @param {string} message
   */
  constructor(field, message) {
    super(message);
    this.field = field;
  }

  /** It stays until the field is edited. */
  show() {
    const { field } = this;
    const place = field.closest("label") ?? field.parentElement;
    place?.querySelector(".mistake")?.remove();
    const words = document.createElement("small");
    Object.assign(words, { id: newRequestId(), className: "mistake", textContent: this.message });
    place?.append(words);
    field.ariaInvalid = "true";
    field.setAttribute("aria-describedby", words.id);
    field.addEventListener("input", () => clearMistakes(place ?? field), { once: true });
    unfold(field);
    field.focus({ preventScroll: true });
    field.scrollIntoView({ block: "center" });
  }
}

/** @param {ParentNode} parent */
export function clearMistakes(parent) {
  for (const words of parent.querySelectorAll(".mistake")) words.remove();
  for (const field of parent.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

/** @type {(parent: ParentNode, selector?: string) => Field[]} */
export function fieldsIn(parent, selector = "*") {
  const found = parent.querySelectorAll(`:is(input, select, textarea):is(${selector})`);
  return /** @type {Field[]} */ ([...found]);
}

/** @type {(parent: ParentNode, name: string) => Field} */
export const named = (parent, name) => fieldsIn(parent, `[name="${CSS.escape(name)}"]`)[0];

/** @type {(parent: ParentNode, name: string) => string} */
export const textIn = (parent, name) => named(parent, name).value.trim();

/** @type {(parent: ParentNode, name: string) => boolean} */
export const ticked = (parent, name) => named(parent, name).matches(":checked");

/**
 * Nothing for an empty field.
 * @param {Field} field
 */
export const numberIn = (field) => (field.value.trim() ? numberOf(field.value, field) : undefined);

/** @type {(text: string, field: Field) => number} */
export function numberOf(text, field) {
  try {
    return parseNumber(text);
  } catch (error) {
    throw error instanceof RangeError ? new Mistake(field, error.message) : error;
  }
}

/** @type {(field: Field, value: string | number | boolean | undefined) => void} */
export function setField(field, value = "") {
  if (field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type)) {
    field.checked = field.type === "radio" ? field.value === value : Boolean(value);
  } else {
    field.value = formatValue(value);
  }
}

/**
 * The browser's own bubble is in the browser's language, and gone in seconds.
 * @param {ParentNode} form
 * @throws {Mistake} For the first field that breaks its attributes, such as `required`.
 */
export function requireValid(form) {
  const [field] = fieldsIn(form, ":invalid");
  if (!field) return;
  if (field.validity.valueMissing) throw new Mistake(field, "This is needed.");
  throw new Mistake(field, field.dataset.mistake ?? field.validationMessage);
}

/**
 * Whether it differs from what the form was given, as `defaultValue` and the like. A form sends
 * only such fields, so that it never writes back a value that has since changed elsewhere.
 * @param {Field} field
 */
export function isChanged(field) {
  if (field instanceof HTMLSelectElement) {
    const given = [...field.options].findIndex((option) => option.defaultSelected);
    return field.selectedIndex !== Math.max(given, 0);
  }
  if (field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type)) {
    return field.checked !== field.defaultChecked;
  }
  return field.value !== field.defaultValue.replace(/\r\n?/g, "\n");
}
