// The controls that change what is looked at, and write nothing.

import { all, onClick, one } from "../shared/dom.js";
import { clearMistakes, Mistake } from "../shared/fields.js";
import { enlarge } from "../shared/viewer.js";
import { fieldsOf, valuesIn } from "./dialogs.js";
import { view } from "./views.js";

const [parts, map] = [view("parts"), view("map")];

onClick("[data-page]", ({ dataset }) => {
  parts.query.page = dataset.page ?? "0";
  parts.load();
});
onClick("[data-enlarge]", (button) => {
  const photos = all(
    "[data-enlarge] img",
    HTMLImageElement,
    button.closest("[data-photos]") ?? button,
  );
  enlarge(
    photos.map(({ src, parentElement }) => ({
      source: src,
      caption: parentElement?.dataset.enlarge ?? "",
    })),
  );
});

const find = one("#find", HTMLInputElement);
find.addEventListener("input", () => {
  parts.query = { label: find.value };
  parts.load();
});

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement && target.form?.id === "axes")) return;
  const [across, up] = all("select", HTMLSelectElement, target.form);
  const other = target === across ? up : across;
  // Picking the other axis's setting swaps the two.
  if (other.value === target.value)
    other.value = one("[selected]", HTMLOptionElement, target).value;
  map.query = { across: across.value, up: up.value };
  map.load();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.id === "context")) return;
  event.preventDefault();
  clearMistakes(form);
  try {
    const context = Object.entries(valuesIn(fieldsOf(form, "context")));
    location.search = String(
      new URLSearchParams(context.map(([k, v]) => [`context.${k}`, `${v}`])),
    );
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    error.show();
  }
});
