import type { FloatRange, IntRange, Parameter } from "./generated/choicebo/v1/study.js";

/** `unit` is shown beside values. With `context`, the plant sets the value and `ask` is told it. */
type Common = Partial<Pick<Parameter, "unit" | "context">>;
/** With `step`, proposals are `low` plus whole steps. With `log`, ratios matter. */
type Scale = Partial<Pick<FloatRange & IntRange, "step" | "log">>;

/** A real number from `low` to `high`, both included. */
export function float(name: string, low: number, high: number, options: Common & Scale = {}) {
  const { step, log = false, unit = "", context = false } = options;
  return { name, unit, context, floatRange: { low, high, step, log } } satisfies Parameter;
}

/** A whole number from `low` to `high`, both included. */
export function int(name: string, low: number, high: number, options: Common & Scale = {}) {
  const { step, log = false, unit = "", context = false } = options;
  return { name, unit, context, intRange: { low, high, step, log } } satisfies Parameter;
}

/** One of some named values, which have no order. */
export function category(name: string, values: readonly string[], options: Common = {}) {
  const { unit = "", context = false } = options;
  return { name, unit, context, categories: { values: [...values] } } satisfies Parameter;
}
