// Asks the server what this tab's judge is to see. The replies are blind: see judge/queue.py.

import { fetchJson, study } from "../shared/calls.js";
import { element } from "../shared/dom.js";

/**
 * @typedef {{alias: string, label: string | null, photo: string | null}} Part
 * @typedef {{name: string, levels: [number, string][]}} Trait
 * @typedef {{parts: Part[], ready: boolean, by_photo: boolean, traits?: Trait[]}} Cards
 * @typedef {Cards & {id: string, rank: boolean}} Comparison
 * @typedef {{low: number, high: number}} Scale
 * @typedef {object} Queue
 * @property {number} left
 * @property {boolean} paused
 * @property {string} revision
 * @property {string} [user] Who is signed in by now.
 * @property {boolean} needs_name
 * @property {string} note
 * @property {Scale | null} scale
 * @property {Comparison | null} next Only if none is shown.
 * @property {Cards & {state: "open" | "answered" | "closed" | "yours" | "withdrawn"} | null} shown
 */

/** @type {Queue} What the page came with. */
export const outline = JSON.parse(element("main").dataset.queue ?? "");

/** @param {string} name */
export const judgePath = (name) => `/studies/${study}/judge/${name}`;

/**
 * @param {import("./tab.js").Tab} tab
 * @returns {Promise<Queue>}
 */
export function readQueue({ judge, shown, putOff, fromTheBack, labels }) {
  const query = new URLSearchParams({ judge });
  for (const { alias } of shown?.parts ?? []) query.append("shown", alias);
  for (const id of putOff) query.append("put_off", id);
  if (fromTheBack) query.set("from_the_back", "");
  if (labels) query.set("labels", "");
  return fetchJson(judgePath(`queue?${query}`));
}
