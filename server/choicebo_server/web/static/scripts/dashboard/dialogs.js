// Dialogs that the server renders as they are opened, so that they show the study as it is now.

import { fetchText, study } from "../shared/calls.js";
import { all, element } from "../shared/dom.js";
import { fieldsIn, numberIn } from "../shared/fields.js";
import { onSubmit, openDialog } from "../shared/forms.js";
import { announce } from "../shared/notices.js";
import { formatNumber } from "../shared/numbers.js";
import { refresh } from "./views.js";

/** @import { Field } from "../shared/fields.js" */
/** @import { Stamp } from "../shared/forms.js" */
/**
 * @callback Save Writes what a form holds, and gives the words that say so.
 * @param {HTMLElement} form
 * @param {{query: URLSearchParams, stamp: Stamp}} opened
 * @returns {Promise<string>}
 */

/**
 * @param {string} address Such as "part?id=p1". The page's own query is added.
 * @param {Record<string, Save>} saves By the name of the dialog.
 */
export async function openFetched(address, saves) {
  const [name, own = ""] = address.split("?");
  const query = new URLSearchParams(`${location.search}&${own}`);
  const holder = document.createElement("div");
  holder.innerHTML = await fetchText(`/studies/${study}/dialogs/${name}?${query}`);
  document.body.append(holder);
  const dialog = openDialog("fetched");
  holder.remove();
  document.dispatchEvent(new Event("viewshown"));

  const form = element("form", dialog);
  applyConditions(form);
  form.addEventListener("change", () => applyConditions(form));
  if (!saves[name] || !form.querySelector(".primary")) return form;
  onSubmit(
    form,
    async (stamp) => {
      const news = await saves[name](form, { query, stamp });
      await refresh({ fit: "always" });
      dialog.close();
      announce(news);
    },
    (path) => fieldsIn(form).find((field) => `.${path}`.endsWith(`.${field.name}`)),
  );
  return form;
}

/**
 * Disables each setting whose condition is not met. One may be the condition of another.
 * @type {(form: HTMLElement) => void}
 */
function applyConditions(form) {
  const chosen = fieldsOf(form, "settings").map((field) => [keyOf(field), field.value]);
  const values = Object.fromEntries(chosen);
  for (const setting of all("[data-only-if]", HTMLFieldSetElement, form)) {
    const conditions = Object.entries(JSON.parse(setting.dataset.onlyIf ?? ""));
    const absent = !conditions.every(([name, allowed]) => allowed.includes(values[name]));
    if (absent === setting.disabled) continue;
    setting.disabled = absent;
    return applyConditions(form);
  }
}

/** @type {(form: ParentNode, group: string) => Field[]} */
export const fieldsOf = (form, group) => fieldsIn(form, `[name^="${group}."]:enabled`);

/** @param {Field} field One such as "settings.speed". */
export const keyOf = (field) => field.name.slice(field.name.indexOf(".") + 1);

/** @param {Field[]} fields Empty ones are left out. */
export function valuesIn(fields) {
  const filled = fields.filter((field) => field.value.trim());
  return Object.fromEntries(
    filled.map((field) => [keyOf(field), field.matches("select") ? field.value : numberIn(field)]),
  );
}

// The server writes numbers with a point, which a German reader would take for a thousands mark.
export function localiseNumbers() {
  for (const field of all("[data-number]", HTMLInputElement)) {
    field.removeAttribute("data-number");
    if (field.defaultValue) field.defaultValue = formatNumber(Number(field.defaultValue));
  }
}
