// The cards of the comparison on the screen. They show a label or a photo, never settings.

import { all, copyOf, element, one, setText } from "../shared/dom.js";
import { impliedTiers, tierOf } from "./draft.js";
import { scoreField } from "./scores.js";

/** @import { Draft } from "./draft.js" */
/** @import { Comparison, Part, Scale } from "./queue.js" */

const PLACES = ["1st", "2nd", "3rd", "4th", "5th", "6th", "7th", "8th", "9th", "10th"];

export const cards = element("#cards");

/** @type {(part: Part, position: number) => string} */
export const nameOf = ({ label }, position) =>
  `Part ${label ?? String.fromCharCode("A".charCodeAt(0) + position)}`;

/** @param {Element} inside */
export const aliasAt = (inside) => inside.closest(".card")?.getAttribute("data-alias") ?? "";

/**
 * Cards are made anew only for another comparison, so that focus and a finger keep their place.
 * @param {Comparison | null} shown
 * @param {Draft} draft
 * @param {Scale | null} scale
 */
export function showCards(shown, draft, scale) {
  cards.hidden = !shown;
  if (cards.dataset.comparison !== (shown?.id ?? "")) {
    const hadFocus = cards.contains(document.activeElement);
    cards.dataset.comparison = shown?.id ?? "";
    cards.replaceChildren(
      ...(shown?.parts ?? []).map((part, at) => newCard(part, at, draft, scale)),
    );
    if (hadFocus) cards.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (!shown) return;
  cards.classList.toggle("ranking", shown.rank);
  for (const [at, card] of all(".card", HTMLElement, cards).entries()) {
    showPart(card, shown.parts[at], at);
    showDraft(card, shown, draft);
  }
}

/** @type {(part: Part, position: number, draft: Draft, scale: Scale | null) => HTMLElement} */
function newCard({ alias }, position, draft, scale) {
  const card = copyOf("card");
  const key = String((position + 1) % 10);
  card.dataset.alias = alias;
  card.dataset.key = key;
  element("kbd", card).textContent = key;
  element("input", card).ariaKeyShortcuts = key;
  if (scale) element(".camera", card).before(scoreField(scale, draft.scores[alias]));
  return card;
}

/** @type {(card: HTMLElement, part: Part, position: number) => void} */
function showPart(card, part, position) {
  const name = nameOf(part, position);
  card.ariaLabel = name;
  setText(element(".name", card), name);
  setText(element(".bare", card), part.photo ? "" : (part.label ?? ""));
  const image = one("img", HTMLImageElement, card);
  const failed = image.complete && !image.naturalWidth;
  if (part.photo && (failed || image.getAttribute("src") !== part.photo)) image.src = part.photo;
  image.hidden = !part.photo;
}

/** @type {(card: HTMLElement, shown: Comparison, draft: Draft) => void} */
function showDraft(card, { parts, rank }, draft) {
  const part = aliasAt(card);
  const placed = tierOf(draft, part) >= 0;
  const tiers = impliedTiers(
    draft,
    parts.map(({ alias }) => alias),
    rank,
  );
  const tier = tierOf({ ...draft, tiers }, part);
  const place = `${tiers[tier]?.length > 1 ? "=" : ""}${PLACES[tier]}`;
  one("input", HTMLInputElement, card).checked = placed;
  card.classList.toggle("implied", tier >= 0 && !placed);
  setText(element(".place", card), rank && tier >= 0 ? place : "");

  const level = element(".level", card);
  level.hidden = !rank;
  level.ariaDisabled = String(placed || !draft.tiers.length);
  const last = PLACES[draft.tiers.length - 1];
  setText(level, last && !placed ? `Level with ${last}` : "Level");

  const rejected = Boolean(draft.rejected?.includes(part));
  element(".reject", card).ariaPressed = String(rejected);
  card.classList.toggle("rejected", rejected);
  setText(element(".stamp", card), draft.rejected ? (rejected ? "Will not do" : "Will do") : "");
}
