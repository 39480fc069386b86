// Submits forms, and opens dialogs.

import { newRequestId } from "./calls.js";
import { copyOf, element } from "./dom.js";
import { clearMistakes, Mistake, requireValid } from "./fields.js";
import { bringNoticesToFront, complain } from "./notices.js";
import { asRefusal, Refusal } from "./refusals.js";

/** @import { Field } from "./fields.js" */
/** @typedef {(request: object) => object} Stamp */

/**
 * Runs `submit` once at a time, and shows why it failed: beside the field if there is one.
 * @param {HTMLElement} form
 * @param {(stamp: Stamp) => Promise<unknown>} submit `stamp` gives a request its id, the same for
 *   the same content, so that pressing the button again after a lost reply writes nothing twice.
 * @param {(path: string) => Field | undefined} [locate] The field for a path in a refusal.
 */
export function onSubmit(form, submit, locate = () => undefined) {
  const problem = element("[role=alert]", form);
  const button = element(".primary", form);
  const label = button.textContent;
  /** @type {Map<string, string>} */
  const ids = new Map();

  /** @type {Stamp} */
  function stamp(request) {
    const content = JSON.stringify(request);
    ids.set(content, ids.get(content) ?? newRequestId());
    return { ...request, requestId: ids.get(content) };
  }

  /** @param {unknown} error */
  function show(error) {
    const { message, field } = error instanceof Mistake ? error : asRefusal(error);
    const atFault = typeof field === "string" ? locate(field) : field;
    if (!form.isConnected) {
      const title = element("h2", form).textContent;
      complain(title, `${title}: not done. ${message}`);
    } else if (atFault) {
      new Mistake(atFault, message).show();
    } else {
      Object.assign(problem, { textContent: message, hidden: false });
      problem.scrollIntoView({ block: "center" });
    }
  }

  form.toggleAttribute("novalidate", true);
  form.addEventListener("input", () => form.toggleAttribute("data-edited", true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    clearMistakes(form);
    problem.hidden = true;
    Object.assign(button, { ariaDisabled: "true", textContent: "Working…" });
    try {
      requireValid(form);
      await submit(stamp);
      ids.clear();
    } catch (error) {
      if (error instanceof Refusal && !error.passing) ids.clear();
      show(error);
    } finally {
      Object.assign(button, { ariaDisabled: "false", textContent: label });
    }
  });
}

/** @param {HTMLElement} form One that fills its page. */
export function warnBeforeLeaving(form) {
  addEventListener("beforeunload", (event) => {
    if (form.hasAttribute("data-edited")) event.preventDefault();
  });
}

/**
 * Goes on from a form that is saved. It never settles, so the button stays busy meanwhile.
 * @type {(form: HTMLElement, address: string) => Promise<never>}
 */
export function leave(form, address) {
  form.removeAttribute("data-edited");
  location.assign(address);
  return new Promise(() => {});
}

/**
 * Each opening is a new copy of the template, so that a late reply cannot reach a later dialog.
 * @param {string} template
 */
export function openDialog(template) {
  const dialog = /** @type {HTMLDialogElement} */ (copyOf(template));
  element("[data-close]", dialog).addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => {
    bringNoticesToFront();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  bringNoticesToFront();
  return dialog;
}
