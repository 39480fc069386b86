// Asks for parts, or for blind pairs.

import { study, write } from "../shared/calls.js";
import { named, numberIn, textIn } from "../shared/fields.js";
import { counted } from "../shared/numbers.js";
import { fieldsOf, valuesIn } from "./dialogs.js";

/**
 * Returns the words that say what came of it.
 * @param {URLSearchParams} query How many, whether to confirm, and whose verdict.
 * @param {(request: object) => object} [complete]
 */
export async function ask(query, complete = (request) => request) {
  const whose = { judge: query.get("judge"), leastPleased: query.has("least_pleased") };
  const request = {
    study,
    count: query.get("count"),
    ...(query.has("confirm") && { confirm: true, ...whose }),
  };
  const { candidates, comparisons, exhausted, held } = await write("Ask", complete(request));
  const parts = counted(candidates.length, "part") + (held ? ` (${held} held)` : "");
  const end = exhausted ? " Every possible recipe has now been tried." : "";
  return `${parts} to make, ${counted(comparisons.length, "comparison")} to judge.${end}`;
}

/** @type {import("./dialogs.js").Save} */
export function askAsTyped(form, { query, stamp }) {
  const typed = {
    count: numberIn(named(form, "count")),
    batch: textIn(form, "batch"),
    context: valuesIn(fieldsOf(form, "context")),
  };
  return ask(query, (request) => stamp({ ...request, ...typed }));
}
