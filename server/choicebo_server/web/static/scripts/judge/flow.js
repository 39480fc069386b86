// Which comparison is on the screen. Only the judge's own act takes one away, so that cards never
// change under a finger.

import { inTouch, sleep, user } from "../shared/calls.js";
import { notify, withdraw } from "../shared/notices.js";
import { send } from "./answers.js";
import { BOUNCE_MS } from "./bounce.js";
import { isDone } from "./ending.js";
import { outline, readQueue } from "./queue.js";
import { draw, speak } from "./screen.js";
import { remember, show, tab } from "./tab.js";

const OVERTAKEN = {
  answered: "This one has been answered elsewhere. Under your own name, yours counts too.",
  closed: "More useful comparisons have taken this one’s place. Your answer still counts.",
  yours: "You have already dealt with this one elsewhere, and that stands.",
  withdrawn: "One of these parts was withdrawn.",
};

/** @type {import("./queue.js").Queue} */
let queue = outline;
let reads = 0;
let locks = 0;

export const redraw = () => draw(queue, locks > 0, isDone(queue, redraw));

// Without a name, the server could not tell this answer from another judge's.
export const lacksName = () =>
  !tab.judge && (queue.needs_name || queue.shown?.state === "answered");

export async function refresh() {
  if (tab.sending) return;
  const read = ++reads;
  const fresh = await inTouch(readQueue(tab));
  if (read !== reads) return;
  if (fresh && fresh.user !== user) return location.reload(); // another tab has changed the sign-in
  if (fresh) take(fresh);
  redraw();
}

export const sendAndGoOn = () => change(send);

export function moveOn() {
  return change(async () => {
    show(null);
    return "";
  });
}

/** @param {() => Promise<string>} act Changes `tab.shown`, and returns news of it. */
async function change(act) {
  const before = tab.shown;
  locks++;
  reads++; // a reply that is on its way is out of date
  redraw();
  const news = await act();
  if (tab.shown !== before) {
    queue = { ...queue, shown: null };
    withdraw("overtaken");
  }
  await refresh();
  speak(news);
  await settle();
  locks--;
  redraw();
}

// For a moment after the cards change, a tap was meant for what was there before.
async function settle() {
  locks++;
  await sleep(BOUNCE_MS);
  locks--;
  redraw();
}

/** @param {import("./queue.js").Queue} fresh */
function take(fresh) {
  const was = queue.shown?.state;
  queue = fresh;
  if (tab.shown && fresh.shown) {
    const { state, ...cards } = fresh.shown;
    remember({ shown: { ...tab.shown, ...cards } });
    if (state === "answered" && was !== state) remember({ fromTheBack: !tab.fromTheBack });
    if (state === "open") withdraw("overtaken");
    else notify("overtaken", OVERTAKEN[state], { label: "Next", run: moveOn });
  } else if (fresh.next && !lacksName()) {
    show(fresh.next);
    speak("");
    settle();
  }
}
