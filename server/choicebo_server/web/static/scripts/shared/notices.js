// Messages that stay in view however the page is scrolled. Each topic has at most one, so news of
// one thing never wipes out news of another.

import { all, copyOf, element, setText } from "./dom.js";

// Good news goes by itself. A longer time is harder to miss, and covers the page for longer.
const NEWS_MS = 6000;

/** @typedef {{label: string, run: () => unknown}} Action */
/** @type {Map<string, HTMLElement>} */
const notices = new Map();

/**
 * A state of affairs. It stays until `withdraw`, or until its action is taken.
 * @param {string} topic
 * @param {string} text
 * @param {Action} [action]
 */
export function notify(topic, text, action) {
  const notice = notices.get(topic) ?? copyOf("notice");
  notices.set(topic, notice);
  notice.className = "notice";
  setText(element("span", notice), text);
  const button = element("button", notice);
  button.hidden = !action;
  setText(button, action?.label ?? "");
  button.onclick = () => {
    withdraw(topic);
    action?.run();
  };
  if (!notice.isConnected) element("#notices").append(notice);
  return notice;
}

/**
 * A failure. It stays until it is acknowledged.
 * @param {string} topic
 * @param {string} text
 */
export function complain(topic, text) {
  notify(topic, text, { label: "OK", run: () => {} }).classList.add("bad");
}

/** @param {string} text Of something that went well. */
export function announce(text) {
  notify(text, text).classList.add("good");
  setTimeout(withdraw, NEWS_MS, text);
}

/** A modal dialog covers the rest of the page and takes all its taps, so the notices move into it. */
export function bringNoticesToFront() {
  const front = all("dialog[open]", HTMLElement).at(-1);
  if (front) front.append(element("#notices"));
  else element(".dock").prepend(element("#notices"));
}

/** @param {string} topic */
export function withdraw(topic) {
  notices.get(topic)?.remove();
  notices.delete(topic);
}
