// Says what became of a part. It sends only what was changed.

import { pathOf } from "../shared/calls.js";
import { element, one } from "../shared/dom.js";
import { fieldsIn, isChanged, Mistake, named, numberIn, textIn } from "../shared/fields.js";
import { deliver, newWrite } from "../shared/outbox.js";
import { shrink } from "../shared/photos.js";
import { fieldsOf, keyOf, valuesIn } from "./dialogs.js";

/**
 * One Tell holds all but the photo, so that it is stored whole or not at all. The photo follows it,
 * and has by then been made into one that the server takes.
 * @type {import("./dialogs.js").Save}
 */
export async function savePart(form, { query }) {
  const candidateId = query.get("id") ?? "";
  const [reference] = fieldsIn(form, "[name=reference_id]").filter(isChanged);
  const news = {
    retractedIds: fieldsIn(form, "[name=retract]:checked").map(({ value }) => value),
    reports: reportIn(form, candidateId),
    marks: markIn(form).map((mark) => ({ candidateId, ...mark })),
  };
  const referenceId = reference && (reference.matches(":checked") ? candidateId : "");
  const photo = await photoIn(form);

  const writes = [];
  if (reference || Object.values(news).some((list) => list.length)) {
    writes.push(newWrite("report", pathOf("Tell"), { ...news, referenceId }));
  }
  if (photo) writes.push(newWrite("photo", pathOf("AttachPhoto"), { candidateId, ...photo }));
  await deliver(...writes);
  const part = `Part ${element("[data-label]", form).dataset.label}`;
  return writes.length ? `${part} is saved.` : `${part} is unchanged.`;
}

/** @type {(form: HTMLElement, candidateId: string) => object[]} */
function reportIn(form, candidateId) {
  const [status] = fieldsIn(form, "[name=status]:checked").filter(isChanged);
  const [note] = fieldsIn(form, "[name=note]").filter(isChanged);
  const [batch] = fieldsIn(form, "[name=batch]").filter(isChanged);
  const readings = fieldsOf(form, "measurements").filter(isChanged);
  const settings = fieldsOf(form, "settings").filter(isChanged);
  if (!(status || note || batch || readings.length || settings.length)) return [];
  const report = {
    candidateId,
    status: status?.value,
    note: note?.value,
    batch: batch?.value.trim(),
    measurements: valuesIn(readings),
    removedMeasurements: readings.filter((field) => !field.value.trim()).map(keyOf),
    settings: settings.length ? valuesIn(settings) : undefined,
  };
  return [report];
}

/** @type {(form: HTMLElement) => object[]} One mark, or none if nothing is said. */
export function markIn(form) {
  const [score, said, judge] = [
    numberIn(named(form, "score")),
    textIn(form, "acceptable"),
    textIn(form, "judge"),
  ];
  const chosen = fieldsIn(form, "[name=remarks]").filter(({ value }) => value);
  const remarks = Object.fromEntries(
    chosen.map((each) => [each.dataset.trait, Number(each.value)]),
  );
  if (score !== undefined || said || chosen.length) {
    return [{ score, acceptable: said ? said === "yes" : undefined, remarks, judge }];
  }
  if (judge) throw new Mistake(named(form, "score"), "Give a score, or say whether it will do.");
  return [];
}

/** @param {HTMLElement} form */
async function photoIn(form) {
  const [file] = one("[name=image]", HTMLInputElement, form).files ?? [];
  if (file) return { image: await shrink(file) };
  return form.querySelector("[name=remove]:checked") ? { remove: true } : undefined;
}
