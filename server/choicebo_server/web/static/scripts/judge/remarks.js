// A row of buttons for each part and trait, so that a remark is one tap.

import { all, copyOf, element, one, setText } from "../shared/dom.js";
import { nameOf } from "./cards.js";
import { hasRemark } from "./draft.js";

/** @import { Draft, Remark } from "./draft.js" */
/** @import { Comparison, Trait } from "./queue.js" */

const section = element("#remarks");
const list = element("div", section);
let madeFor = "";

/** @type {(button: HTMLElement) => Remark} */
export const remarkOf = ({ dataset: { part = "", trait = "", level } }) => ({
  part,
  trait,
  level: Number(level),
});

/** @type {(shown: Comparison | null, draft: Draft) => void} */
export function showRemarks(shown, draft) {
  const traits = shown?.traits ?? [];
  const parts = shown && traits.length ? shown.parts : [];
  const key = JSON.stringify([shown?.id, traits]);
  section.hidden = !parts.length;
  if (key !== madeFor) list.replaceChildren(...parts.map(({ alias }) => newGroup(alias, traits)));
  madeFor = key;
  for (const [at, group] of all(".remarked", HTMLElement, list).entries()) {
    const { photo } = parts[at];
    const image = one("img", HTMLImageElement, group);
    group.ariaLabel = `Remarks on ${nameOf(parts[at], at)}`;
    setText(element("h3 span", group), nameOf(parts[at], at));
    if (photo && image.getAttribute("src") !== photo) image.src = photo;
    image.hidden = !photo;
  }
  for (const button of all("button", HTMLElement, list)) {
    button.ariaPressed = String(hasRemark(draft, remarkOf(button)));
  }
}

/** @type {(part: string, traits: Trait[]) => HTMLElement} */
function newGroup(part, traits) {
  const group = copyOf("remarked");
  for (const { name, levels } of traits) {
    const row = group.appendChild(copyOf("trait"));
    row.ariaLabel = name;
    setText(element("span", row), name);
    for (const [level, words] of levels) {
      const button = element(".levels", row).appendChild(document.createElement("button"));
      setText(button, words);
      Object.assign(button.dataset, { part, trait: name, level });
    }
  }
  return group;
}
