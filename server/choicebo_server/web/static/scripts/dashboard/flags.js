// Repeats each warning about a part wherever that part is shown. The lists of parts need no fit,
// so they cannot wait for the warnings. It imports nothing, because the HTML page holds it inline.

/** @param {Element} notice */
const keyOf = (notice) => notice.getAttribute("data-notice");

function spread() {
  const flags = [...document.querySelectorAll("[data-flag]")];
  for (const slot of document.querySelectorAll("[data-flags-of]")) {
    slot.replaceChildren();
    const shown = [...(slot.parentElement?.querySelectorAll("[data-notice]") ?? [])].map(keyOf);
    for (const flag of flags) {
      if (flag.getAttribute("data-flag") !== slot.getAttribute("data-flags-of")) continue;
      if (shown.includes(keyOf(flag))) continue;
      const copy = /** @type {Element} */ (slot.appendChild(flag.cloneNode(true)));
      for (const name of ["data-flag", "hidden"]) copy.removeAttribute(name);
      if (slot.closest("dialog")) copy.querySelector("button")?.remove();
    }
  }
  // A view's own warning of a mistyped value gets the button that corrects it.
  for (const warning of document.querySelectorAll("[data-warning]:not(:has(button))")) {
    const same = flags.find((flag) => keyOf(flag) === keyOf(warning));
    const button = same?.querySelector("button");
    if (button) warning.append(button.cloneNode(true));
  }
}

document.addEventListener("viewshown", spread);
spread();
