// Asks for parts, or for blind pairs.

import { study, write } from "../shared/calls.js";
import { named, numberIn, textIn } from "../shared/fields.js";
import { counted } from "../shared/numbers.js";
import { fieldsOf, valuesIn } from "./dialogs.js";

/** @type {import("./dialogs.js").Save} */
export async function ask(form, { query, stamp }) {
  const whose = { judge: query.get("judge"), leastPleased: query.has("least_pleased") };
  const request = {
    study,
    count: numberIn(named(form, "count")),
    batch: textIn(form, "batch"),
    context: valuesIn(fieldsOf(form, "context")),
    ...(query.has("confirm") && { confirm: true, ...whose }),
  };
  const asked = await write("Ask", stamp(request));
  const parts = counted(asked.candidates.length, "part");
  const comparisons = counted(asked.comparisons.length, "comparison");
  const end = asked.exhausted ? " Every possible recipe has now been tried." : "";
  return `${parts} to make, ${comparisons} to judge.${end}`;
}
