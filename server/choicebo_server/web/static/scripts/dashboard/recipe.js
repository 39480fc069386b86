// Adds a recipe that the study did not propose, such as today's.

import { study, write } from "../shared/calls.js";
import { fieldsIn, Mistake, textIn } from "../shared/fields.js";
import { fieldsOf, valuesIn } from "./dialogs.js";

/** @type {import("./dialogs.js").Save} */
export async function addRecipe(form, { stamp }) {
  const [{ value: status }] = fieldsIn(form, "[name=status]:checked");
  const [todays] = fieldsIn(form, "[name=reference_id]:checked");
  if (todays && status.endsWith("FAILED")) {
    throw new Mistake(todays, "A run that failed cannot stand for today’s recipe.");
  }
  const candidate = {
    status,
    settings: valuesIn(fieldsOf(form, "settings")),
    measurements: valuesIn(fieldsOf(form, "measurements")),
    note: textIn(form, "note"),
    batch: textIn(form, "batch"),
  };
  const request = { study, candidates: [candidate], asReference: Boolean(todays) };
  const [{ label }] = (await write("AddCandidates", stamp(request))).candidates;
  return `${todays ? "Today’s" : "The"} recipe is added as part ${label}.`;
}
