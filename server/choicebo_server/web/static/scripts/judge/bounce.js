// Keeps a double tap from setting something and taking it back.

// A second tap this soon after the first is a bounce of the finger, not a change of mind.
export const BOUNCE_MS = 400;
const TOGGLES = ".face, .level, .reject, .levels button, .whole-set button";

/** @type {{toggle: Element | null, time: number}} */
let last = { toggle: null, time: 0 };

document.addEventListener(
  "click",
  (event) => {
    const { target, timeStamp: time } = event;
    // A tap on a card comes again as a click on its checkbox.
    if (!(target instanceof Element) || target instanceof HTMLInputElement) return;
    const toggle = target.closest(TOGGLES);
    if (toggle && toggle === last.toggle && time - last.time < BOUNCE_MS) {
      event.preventDefault();
      event.stopPropagation();
    }
    last = { toggle, time };
  },
  { capture: true },
);
