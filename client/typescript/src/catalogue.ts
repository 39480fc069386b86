import { invalid } from "./error.js";
import type { Catalogue } from "./generated/choicebo/v1/study.js";

export type Settings = Record<string, number | string>;

/** The only recipes that may be proposed, as the contract's table. */
export function catalogue(recipes: readonly Settings[]): Catalogue {
  const names = new Set(recipes.flatMap((recipe) => Object.keys(recipe)));
  return { columns: Object.fromEntries([...names].map((name) => [name, column(recipes, name)])) };
}

export function recipesOf(table: Catalogue | undefined): Settings[] {
  const recipes: Settings[] = [];
  for (const [name, { numbers, categories }] of Object.entries(table?.columns ?? {})) {
    [...numbers, ...categories].forEach((value, row) => {
      recipes[row] ??= {};
      if (value !== "" && !Number.isNaN(value)) recipes[row][name] = value;
    });
  }
  return recipes;
}

/** The contract holds NaN or "" where a recipe lacks the setting. */
function column(recipes: readonly Settings[], name: string) {
  const absent = recipes.some((recipe) => typeof recipe[name] === "string") ? "" : NaN;
  const values = recipes.map((recipe) => recipe[name] ?? absent);
  const numbers = values.filter((value) => typeof value === "number");
  const categories = values.filter((value) => typeof value === "string");
  if (Math.max(numbers.length, categories.length) < recipes.length) {
    throw invalid(`catalogue.columns.${name}`, "expected only numbers, or only categories");
  }
  return { numbers, categories };
}
