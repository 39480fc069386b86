// Records one part of production, with its readings and its mark.

import { study, write } from "../shared/calls.js";
import { textIn } from "../shared/fields.js";
import { fieldsOf, valuesIn } from "./dialogs.js";
import { markIn } from "./part.js";

/** @type {WeakMap<Element, {id: string, label: string}>} The part that a form has added so far. */
const added = new WeakMap();

/**
 * The mark needs the part's id, so it is a second write. If that is refused, the next try corrects
 * the part that is stored and adds no other.
 * @type {import("./dialogs.js").Save}
 */
export async function recordProduction(form, { stamp }) {
  const marks = markIn(form);
  const facts = {
    settings: valuesIn(fieldsOf(form, "settings")),
    measurements: valuesIn(fieldsOf(form, "measurements")),
    batch: textIn(form, "batch"),
  };
  const stored = added.get(form);
  const [part] = stored
    ? [stored]
    : (await write("AddCandidates", stamp({ study, candidates: [facts] }))).candidates;
  added.set(form, part);
  const about = (/** @type {object} */ news) => ({ ...news, candidateId: part.id });
  if (stored || marks.length) {
    const reports = stored ? [about(facts)] : [];
    await write("Tell", stamp({ study, reports, marks: marks.map(about) }));
  }
  return `Part ${part.label} is recorded.`;
}
