// Asks for parts, or for blind pairs.

import { study, write } from "../shared/calls.js";
import { named, numberIn, textIn } from "../shared/fields.js";
import { notify, withdraw } from "../shared/notices.js";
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
  withdraw("held");
  if (held) {
    const words = `The best known recipe is held for ${counted(held, "part")}, in place of trials. A live study does that while answers lag, once its budget is spent, or if no trial is safe.`;
    notify("held", words, { label: "OK", run: () => {} });
  }
  const parts = counted(candidates.length, "part");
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
