// Keeps the dashboard's views fresh.

import { all, element } from "../shared/dom.js";
import { notify, withdraw } from "../shared/notices.js";
import { View } from "./view.js";

// The views that need no fit, and so follow every change at once.
const RECORDS = ["heading", "work", "parts", "definition"];
const MINOR = ["verdict", "flags", "cost", "panel"];

/** In the order of the page. */
const views = new Map(
  all("[data-view]", HTMLElement).map(({ dataset: { view: name = "" } }) => [
    name,
    new View(name, { minor: MINOR.includes(name) }),
  ]),
);
export const view = (/** @type {string} */ name) => /** @type {View} */ (views.get(name));
const [work, production] = [view("work"), view("production")];
const records = RECORDS.map(view).filter((each) => each !== work);
const fitted = [...views].flatMap(([name, each]) => (RECORDS.includes(name) ? [] : each));

const revision = () => element("[data-revision]", work.root).dataset.revision;
const adviceShown = () =>
  production.root.querySelector("[data-advice]")?.getAttribute("data-advice");
/** The study's revision when each kind of view was last asked for. */
const seen = { records: revision(), production: revision(), fitted: revision() };
let fitting = false;
let reachable = true;

// One after the other, so that a dashboard never takes more than one worker from the Asks.
async function loadFitted() {
  if (fitting) return;
  fitting = true;
  const next = () => fitted.find((each) => each.due && !each.folded);
  for (let each = next(); each; each = next()) await each.load();
  fitting = false;
}

function loadInSight() {
  const wanted = records.filter((each) => (each.due || each.failed) && !each.folded);
  return Promise.all([...wanted.map((each) => each.load()), loadFitted()]);
}

export function refit() {
  seen.fitted = seen.production = revision();
  withdraw("stale");
  for (const each of fitted) each.expire();
  return loadInSight();
}

// An alarm must not wait for a click, so the control charts follow the line by themselves.
async function followProduction() {
  const was = adviceShown();
  if (!was || fitting || seen.production === revision()) return;
  seen.production = revision();
  production.due = true;
  await loadFitted();
  if (adviceShown() !== was) refit();
}

/**
 * Another client's write offers a refit and does not start one, so plots stay still while read.
 * @param {{fit?: "always" | "if stale"}} [options]
 */
export async function refresh({ fit } = {}) {
  const wasReachable = reachable;
  reachable = await work.poll();
  // Only after an outage: a fit that fails by itself would otherwise be tried at every poll.
  const recovered = reachable && !wasReachable && fitted.some((each) => each.failed);
  const now = revision();
  if (now !== seen.records) {
    const arrived = await Promise.all(records.map((each) => each.poll()));
    if (arrived.every(Boolean)) seen.records = now;
  }
  const stale = revision() !== seen.fitted;
  const blank = view("verdict").root.matches("[aria-busy=false]:has(> .empty)");
  if (fit === "always" || recovered || (stale && (fit || blank))) refit();
  else if (stale) {
    const update = { label: "Update", run: refit };
    notify("stale", "The study has changed: these results are out of date.", update);
    followProduction();
  }
}

document.addEventListener("toggle", loadInSight, { capture: true });
