// Keeps the dashboard's views fresh.

import { element } from "../shared/dom.js";
import { notify, withdraw } from "../shared/notices.js";
import { View } from "./view.js";

const work = new View("work");
export const parts = new View("parts");
export const map = new View("map");
const verdict = new View("verdict");
const records = [new View("heading"), parts, new View("definition")];
const fitted = [
  verdict,
  new View("best"),
  new View("flags", { minor: true }),
  new View("panel", { minor: true }),
  new View("traits"),
  map,
  new View("learnt"),
];

const revision = () => element("[data-revision]", work.root).dataset.revision;
/** The study's revision when each kind of view was last asked for. */
const seen = { records: revision(), fitted: revision() };
let refits = 0;
let reachable = true;

// One after the other, so that a dashboard never takes more than one worker from the Asks.
export async function refit() {
  const turn = ++refits;
  seen.fitted = revision();
  withdraw("stale");
  for (const view of fitted) {
    view.cancel();
    view.root.ariaBusy = "true";
  }
  for (const view of fitted) if (turn === refits) await view.load();
}

/**
 * Another client's write offers a refit and does not start one, so plots stay still while read.
 * @param {{fit?: "always" | "if stale"}} [options]
 */
export async function refresh({ fit } = {}) {
  const wasReachable = reachable;
  reachable = await work.poll();
  // Only after an outage: a fit that fails by itself would otherwise be tried at every poll.
  const recovered = reachable && !wasReachable && fitted.some((view) => view.failed);
  const now = revision();
  if (now !== seen.records) {
    const arrived = await Promise.all(records.map((view) => view.poll()));
    if (arrived.every(Boolean)) seen.records = now;
  }
  const stale = revision() !== seen.fitted;
  const blank = verdict.root.matches("[aria-busy=false]:has(> .empty)");
  if (fit === "always" || recovered || (stale && (fit || blank))) refit();
  else if (stale) {
    const update = { label: "Update", run: refit };
    notify("stale", "The study has changed: these results are out of date.", update);
  }
}
