// The keyboard. Every key presses something on the page, so it can do nothing that a tap cannot.

import { all, element } from "../shared/dom.js";
import { cards } from "./cards.js";

/**
 * What a card's digit presses after one of these keys. Alone, it presses the card.
 * @type {Record<string, string>}
 */
const PREFIXES = { "=": ".level", x: ".reject" };
let prefix = "";

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || key === "shift") return;
  if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (key === "enter" && target.matches("input")) {
      target.blur();
      cards.focus({ preventScroll: true });
    }
    return;
  }
  if (key === "enter" && target.closest("a, button, summary")) return;

  // On some layouts the row of digits gives other characters unless Shift is held.
  const [, digit] = /^(?:Digit)?(\d)$/.exec(/^[\d=]$/.test(key) ? key : event.code) ?? [];
  const card = digit && cards.querySelector(`[data-key="${digit}"]`);
  if (card) {
    element("input", card).focus(); // a screen reader says what changed, and Enter then confirms
    element(PREFIXES[prefix] ?? "input", card).click();
  } else {
    const buttons = all("button[aria-keyshortcuts]", HTMLElement);
    const button = buttons.find((each) => each.ariaKeyShortcuts?.toLowerCase() === key);
    if (button && !button.closest("[hidden]")) {
      event.preventDefault();
      button.click();
    }
  }
  prefix = key;
});
