// The cards of the comparison on the judge's page. They show a label and a photo, never settings.

import { study } from "./api.js";

// A second tap this soon after the first is a bounce of the finger, not a change of mind.
export const BOUNCE_MS = 400;

const cards = document.getElementById("cards");
const boxes = () => [...cards.querySelectorAll("input")];

function makeCard(id, label, position, picked) {
  const card = document.getElementById("card").content.firstElementChild.cloneNode(true);
  const key = String((position + 1) % 10);
  const box = card.querySelector("input");
  box.value = card.querySelector("button").value = id;
  box.checked = picked;
  box.setAttribute("aria-keyshortcuts", key);
  card.querySelector(".name").textContent = `Part ${label}`;
  card.querySelector("kbd").textContent = `key ${key}`;
  card.querySelector("button").title = `Add a photo of part ${label}`;

  let tapped = -Infinity;
  card.querySelector("label").addEventListener("click", (event) => {
    if (event.target === box) return;
    if (event.timeStamp - tapped < BOUNCE_MS) event.preventDefault();
    tapped = event.timeStamp;
  });
  return card;
}

export function showCards(comparison, picked) {
  const hadFocus = cards.contains(document.activeElement);
  const { candidateIds = [], labels } = comparison ?? {};
  cards.replaceChildren(...candidateIds.map((id, at) => makeCard(id, labels[at], at, picked.includes(id))));
  cards.hidden = !comparison;
  if (hadFocus) focusCards();
  scrollTo(0, 0);
}

export function showPhotos(candidates) {
  for (const box of boxes()) {
    const { photoId } = candidates.get(box.value);
    const image = box.nextElementSibling;
    const failed = image.complete && !image.naturalWidth;
    if (photoId && (failed || image.dataset.id !== photoId)) {
      image.src = `/studies/${study}/photos/${box.value}?v=${photoId}`;
      image.dataset.id = photoId;
      image.hidden = false;
    }
  }
}

export const focusCards = () => cards.focus({ preventScroll: true });

export const pickedIds = () => boxes().filter((box) => box.checked).map((box) => box.value);

// Focus follows, so that a screen reader says what changed and Enter then confirms.
export function toggleByKey(digit) {
  const box = boxes()[(digit + 9) % 10];
  box?.focus();
  box?.click();
}
