// Requests to the server. Every failure is a Refusal.

import { notify, withdraw } from "./notices.js";
import { asRefusal, parsed, Refusal, refusalIn } from "./refusals.js";

// A shorter timeout frees a dead connection sooner, but drops slow calls that would succeed.
const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 60_000;
const UPLOADS = /\/(AttachPhoto|CreateStudy|UpdateStudy|ImportHistory|sheets\/\w+)$/;
export const FIT_TIMEOUT_MS = 600_000;
// A frozen server refuses nothing, so a reply this late already counts as trouble.
const OVERDUE_MS = 3000;
const RETRY_MS = 1000;

export const study = document.body.dataset.study ?? "";
/** The name of the token that is signed in, if the server has tokens. */
export const user = document.body.dataset.user ?? "";

/** @type {(ms: number) => Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// crypto.randomUUID is missing on plain HTTP, which is what a tablet on a shop floor may get.
export const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {string} method */
export const pathOf = (method) => `/choicebo.v1.ChoiceService/${method}`;

/**
 * Posts `body` if there is one, and otherwise gets.
 * @param {string} path
 * @param {{body?: object, timeout?: number, signal?: AbortSignal}} [options]
 */
export async function fetchText(path, { body, timeout = timeoutOf(path), signal } = {}) {
  let response, text;
  // Safari lacks AbortSignal.timeout before 16, and AbortSignal.any before 17.4.
  const fetching = new AbortController();
  const abort = () => fetching.abort();
  const timer = setTimeout(abort, timeout);
  signal?.addEventListener("abort", abort);
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", Accept: "application/json, */*" },
      body: JSON.stringify(body),
      signal: fetching.signal,
    });
    text = await response.text();
  } catch {
    throw new Refusal({ reason: "NO_CONNECTION" });
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) {
    withdraw("sign-in");
    return text;
  }
  const refusal = refusalIn(response.status, text);
  if (refusal.reason === "BAD_TOKEN") await signInAgain();
  throw refusal;
}

/**
 * @param {string} path
 * @param {object} [body]
 */
export async function fetchJson(path, body) {
  const reply = parsed(await fetchText(path, { body }));
  if (!reply) throw new Refusal({ reason: "NO_CONNECTION" }); // a network's own sign-in page
  return reply;
}

/** @type {(method: string, request: object) => Promise<any>} */
export const call = (method, request) => fetchJson(pathOf(method), request);

/**
 * Sends a write until it is stored or refused for good. Its request id makes that safe.
 * @param {string} path
 * @param {object} request
 * @param {{tries?: number, onTrouble?: () => void}} [options]
 */
export async function insist(path, request, { tries = 5, onTrouble = () => {} } = {}) {
  const fixed = { requestId: newRequestId(), ...request };
  for (let tried = 1; ; tried++) {
    try {
      return await watch(fetchJson(path, fixed), onTrouble);
    } catch (error) {
      if (!asRefusal(error).passing || tried >= tries) throw error;
      onTrouble();
      await sleep(RETRY_MS);
    }
  }
}

/** @type {(method: string, request: object) => Promise<any>} */
export const write = (method, request) => insist(pathOf(method), request);

/**
 * Waits for a quick read, and says so for as long as the page is out of touch.
 * @template T
 * @param {Promise<T>} reading
 * @returns {Promise<T | undefined>} Nothing if it failed.
 */
export async function inTouch(reading) {
  const lost = () => notify("connection", "No connection. Trying again…");
  try {
    const reply = await watch(reading, lost);
    withdraw("connection");
    return reply;
  } catch (error) {
    const refusal = asRefusal(error);
    if (refusal.passing) lost();
    else if (refusal.reason !== "BAD_TOKEN") notify("connection", refusal.message);
  }
}

/**
 * @template T
 * @param {Promise<T>} reply
 * @param {() => void} onOverdue
 */
function watch(reply, onOverdue) {
  const timer = setTimeout(onOverdue, OVERDUE_MS);
  return reply.finally(() => clearTimeout(timer));
}

/** @param {string} path */
function timeoutOf(path) {
  if (path.endsWith("/Ask")) return FIT_TIMEOUT_MS;
  return UPLOADS.test(path) ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS;
}

// Leaving the page would lose what is typed in a form, so then the sign-in gets another tab.
async function signInAgain() {
  if (document.querySelector("form[data-edited]")) {
    const run = () => open("/sign-in");
    notify("sign-in", "Sign in again in another tab, and then go on here.", {
      label: "Sign in",
      run,
    });
    return;
  }
  location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname })}`);
  await new Promise(() => {}); // never settles, so the caller keeps what it has not sent
}
