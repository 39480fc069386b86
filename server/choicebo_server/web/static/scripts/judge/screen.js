// Draws the whole page from the tab's state and the server's last word.

import { study } from "../shared/calls.js";
import { all, element, one, setText } from "../shared/dom.js";
import { cards, nameOf, showCards } from "./cards.js";
import { choiceOf, unplaced } from "./draft.js";
import { showRemarks } from "./remarks.js";
import { ownAnswers, tab } from "./tab.js";

/** @import { Queue } from "./queue.js" */

const cameFromDashboard =
  document.referrer.split(/[?#]/)[0] === `${location.origin}/studies/${study}`;

export const aliases = () => tab.shown?.parts.map(({ alias }) => alias) ?? [];

/**
 * @param {Queue} queue
 * @param {boolean} locked Whether taps are ignored for now.
 * @param {boolean} done Whether the study has ended.
 */
export function draw(queue, locked, done) {
  const { shown, draft } = tab;
  const parts = aliases();
  const closed = ["withdrawn", "yours"].includes(queue.shown?.state ?? "");
  const frozen = locked || !shown || closed;
  showCards(shown, draft, queue.scale);
  showRemarks(shown, draft);
  cards.ariaDisabled = String(frozen);
  cards.classList.toggle("faded", Boolean(tab.sending) || closed);

  const resting = done ? "done" : queue.paused ? "paused" : "idle";
  const waiting = queue.needs_name && !tab.judge && !done ? "name" : resting;
  const state = shown ? (shown.rank ? "rank" : "choose") : waiting;
  for (const each of all("[data-when]", HTMLElement)) {
    each.hidden = !each.dataset.when?.split(" ").includes(state);
  }
  setText(element("#note"), queue.note);
  setText(element("#left"), `${queue.left} left · ${ownAnswers().length} done`);
  const placedSome = draft.tiers.length && draft.tiers[0].length < parts.length;
  const level = shown?.rank && placedSome ? "The rest are level" : "I cannot tell them apart";
  setText(element("#level span"), level);
  // Until then, the dashboard's pages would show the settings of parts that are still to be judged.
  if (done) one("#verdict", HTMLAnchorElement).href = `/studies/${study}`;
  else element("#verdict").removeAttribute("href");
  // One who came from the dashboard has seen it already.
  const back = one("#back", HTMLAnchorElement);
  back.hidden = !cameFromDashboard || Boolean(shown) || done;
  if (cameFromDashboard) back.href = document.referrer;
  element("#none").ariaPressed = String(draft.rejected?.length === parts.length);
  element("#all").ariaPressed = String(draft.rejected?.length === 0);
  element("#unmade").hidden = !shown || shown.ready;
  element("#later").hidden = queue.left < 2;
  element("#in-hand").hidden = !shown?.by_photo;
  one("#labels", HTMLInputElement).checked = tab.labels;
  one("#judge", HTMLInputElement).readOnly = Boolean(tab.sending);

  const enabled = {
    confirm: !frozen && choiceOf(draft, parts, Boolean(shown?.rank)),
    skip: !frozen,
    later: !frozen,
    none: !frozen,
    all: !frozen,
    level: !frozen && unplaced(draft, parts).length > 1 && (shown?.rank || !draft.tiers.length),
    enlarge: shown?.parts.some(({ photo }) => photo),
    undo: !locked && ownAnswers().length,
  };
  for (const [id, on] of Object.entries(enabled)) element(`#${id}`).ariaDisabled = String(!on);
}

/**
 * Tells a screen reader what has just happened, and what is on the screen now.
 * @param {string} news
 */
export function speak(news) {
  const { shown } = tab;
  const task = shown
    ? `${shown.rank ? "Rank" : "Compare"} ${shown.parts.map(nameOf).join(", ")}.`
    : "Nothing to judge right now.";
  setText(element("#spoken"), `${news} ${task}`.trim());
}
