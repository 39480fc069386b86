import type * as v1 from "./generated/choicebo/v1/study.js";

/** The contract's message, in which `perBatch`, `onlyIf` and `withdrawn` may be left out. */
export type Parameter = Omit<v1.Parameter, "categories" | "perBatch" | "onlyIf"> &
  Partial<Pick<v1.Parameter, "perBatch" | "onlyIf">> & {
    categories?: { values: string[]; withdrawn?: string[] };
  };

type Common = {
  /** Shown beside values. */
  unit?: string;
  /** The plant sets the value, and `ask` is told it. */
  context?: boolean;
  /** All the parts of a batch share one value. */
  perBatch?: boolean;
  /** With `{ cure: ["uv"] }` it exists only for those values, and is otherwise absent. */
  onlyIf?: Record<string, readonly string[]>;
};
/** With `log`, ratios matter. `maxMove` is the most that it may change from one run to the next. */
type Numeric = Common & { log?: boolean; maxMove?: number };
/** With `step`, proposals are `low` plus whole steps. */
type Range = Numeric & { step?: number };
/** Values that are no longer proposed. Answers about them keep counting. */
type Withdrawn<T> = { withdrawn?: readonly T[] };

/** A real number from `low` to `high`, both included. */
export function float(name: string, low: number, high: number, options: Range = {}) {
  const { step, log = false } = options;
  return { ...named(name, options), floatRange: { low, high, step, log } } satisfies Parameter;
}

/** A whole number from `low` to `high`, both included. */
export function int(name: string, low: number, high: number, options: Range = {}) {
  const { step, log = false } = options;
  return { ...named(name, options), intRange: { low, high, step, log } } satisfies Parameter;
}

/** One of some numbers at any spacing, such as the sizes of nozzles. */
export function levels(
  name: string,
  values: readonly number[],
  options: Numeric & Withdrawn<number> = {},
) {
  const levels = { ...listed(values, options), log: options.log ?? false };
  return { ...named(name, options), levels } satisfies Parameter;
}

/** One of some named values, which have no order. */
export function category(
  name: string,
  values: readonly string[],
  options: Common & Withdrawn<string> = {},
) {
  return { ...named(name, options), categories: listed(values, options) } satisfies Parameter;
}

function named(name: string, options: Numeric) {
  const { unit = "", context = false, perBatch = false, onlyIf = {}, maxMove } = options;
  const conditions = Object.entries(onlyIf).map(([on, values]) => {
    // Spreading would take a lone string for a list of its letters.
    return [on, { values: [values].flat() }] as const;
  });
  return { name, unit, context, perBatch, onlyIf: Object.fromEntries(conditions), maxMove };
}

function listed<T>(values: readonly T[], { withdrawn = [] }: Withdrawn<T>) {
  return { values: [...values], withdrawn: [...withdrawn] };
}
