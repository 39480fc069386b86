// What one tab knows of its judge. A reload brings it back. No other tab sees it, and nor does
// somebody else who signs in. Only the name outlasts the tab, for the next one that is opened.

import { study, user } from "../shared/calls.js";
import { EMPTY, isEmpty } from "./draft.js";
import { outline } from "./queue.js";

/** @import { Write } from "../shared/outbox.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Comparison } from "./queue.js" */
/**
 * @typedef {{judge: string, shown: Comparison, draft: Draft}} Answer
 * @typedef {Answer & {choice: string, marks: string[]}} Given
 * @typedef {object} Tab
 * @property {string} judge
 * @property {Comparison | null} shown
 * @property {Draft} draft What is said of `shown` so far.
 * @property {Record<string, Draft>} setAside Drafts of comparisons that left the screen unanswered.
 * @property {Given[]} given Answers and skips, for undo.
 * @property {{write: Write, answer: Answer, undoes?: string} | null} sending
 * @property {string[]} putOff
 * @property {boolean} fromTheBack Two judges who meet go on from opposite ends of the queue.
 * @property {boolean} labels Whether parts with photos show their labels too.
 */

const KEY = `choicebo/${study}/judge/${user}`;

/** @type {Tab} */
export const tab = {
  // A panel may share one token, so there its name stands for nobody.
  judge: localStorage.getItem(KEY) ?? (outline.needs_name ? "" : user),
  shown: null,
  draft: EMPTY,
  setAside: {},
  given: [],
  sending: null,
  putOff: [],
  fromTheBack: false,
  labels: false,
  ...JSON.parse(sessionStorage.getItem(KEY) ?? "{}"),
};

/** @param {Partial<Tab>} changes */
export function remember(changes) {
  sessionStorage.setItem(KEY, JSON.stringify(Object.assign(tab, changes)));
}

/** @param {string} judge */
export function rename(judge) {
  if (judge === tab.judge) return;
  remember({ judge, setAside: isOwn(judge) ? tab.setAside : {} });
  localStorage.setItem(KEY, judge);
}

/**
 * Puts a comparison on the screen, or none. A draft waits until its own comparison is back.
 * @param {Comparison | null} shown
 * @param {Draft} [draft]
 */
export function show(shown, draft) {
  const leaving = tab.shown && !isEmpty(tab.draft) ? { [tab.shown.id]: tab.draft } : {};
  const { [shown?.id ?? ""]: own, ...setAside } = { ...tab.setAside, ...leaving };
  remember({ shown, draft: draft ?? own ?? EMPTY, setAside });
}

export const ownAnswers = () => tab.given.filter(({ judge }) => isOwn(judge));

/** @param {string} judge In any letter case, as the study takes it. */
export const isOwn = (judge) => judge.toLowerCase() === tab.judge.toLowerCase();
