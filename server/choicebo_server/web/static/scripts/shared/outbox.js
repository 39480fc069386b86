// Writes that the server has not yet acknowledged. They outlast a reload and a closed browser, and
// go out in the order in which they were made. Any tab may send any of them, since a request id is
// stored once.

import { insist, newRequestId, study, user } from "./calls.js";
import { complain, notify, withdraw } from "./notices.js";
import { asRefusal } from "./refusals.js";

/**
 * @typedef {object} Write
 * @property {string} id
 * @property {number} time
 * @property {string} what Its name in a notice, such as "answer".
 * @property {string} path
 * @property {object} request
 */
/** @typedef {{id: string, time: number, user: string, writes: Write[]}} Entry */

// IndexedDB, because a few photos would fill localStorage.
const opening = indexedDB.open(`choicebo/${study}`);
opening.onupgradeneeded = () => opening.result.createObjectStore("outbox", { keyPath: "id" });
const database = resultOf(opening);

/** @type {Set<Entry>} Those that this tab is sending, or that wait for their turn in it. */
const waiting = new Set();
/** @type {Promise<unknown>} */
let lastTurn = Promise.resolve();
let lastTime = 0;

/** @type {(what: string, path: string, request: object) => Write} */
export function newWrite(what, path, request) {
  const id = newRequestId();
  lastTime = Math.max(Date.now(), lastTime + 1);
  return { id, time: lastTime, what, path, request: { study, requestId: id, ...request } };
}

/**
 * Keeps them all. After every earlier write, it sends them in order until each is stored or one is
 * refused for good.
 * @param {Write[]} writes
 * @returns {Promise<any[]>} Their replies.
 */
export async function deliver(...writes) {
  if (!writes.length) return [];
  const entry = { id: writes[0].id, time: writes[0].time, user, writes };
  const kept = inStore((store) => store.put(entry));
  waiting.add(entry);
  return inTurn(async () => {
    try {
      await kept;
      await sendOthersBefore(entry.time);
      return await send(entry);
    } finally {
      await forget(entry);
    }
  });
}

/** Sends what a closed tab has left behind. */
export function deliverLeftovers() {
  const now = Date.now();
  inTurn(() => sendOthersBefore(now)).catch(asRefusal);
}

/** @type {<T>(act: () => Promise<T>) => Promise<T>} */
function inTurn(act) {
  const turn = lastTurn.then(act);
  lastTurn = turn.catch(() => {});
  return turn;
}

/** @param {number} time */
async function sendOthersBefore(time) {
  /** @type {Entry[]} */
  const kept = (await inStore((store) => store.getAll())) ?? [];
  for (const entry of kept.filter((each) => each.time < time).sort((a, b) => a.time - b.time)) {
    waiting.add(entry);
    const refusal = await send(entry).then(() => undefined, asRefusal);
    waiting.delete(entry);
    // These two refuse the sender and not the write, which stays for one who may send it.
    if (refusal?.reason === "BAD_TOKEN") throw refusal;
    if (refusal?.reason === "NOT_ALLOWED" && entry.user !== user) continue;
    const { what } = entry.writes[0];
    if (refusal) complain(entry.id, `An earlier ${what} was not saved. ${refusal.message}`);
    await forget(entry);
  }
}

/** @param {Entry} entry */
async function send({ writes }) {
  const replies = [];
  for (const { path, request } of writes) {
    replies.push(await insist(path, request, { tries: Infinity, onTrouble }));
  }
  return replies;
}

function onTrouble() {
  for (const { what } of [...waiting].flatMap(({ writes }) => writes)) {
    notify(what, `No connection. Your ${what} is kept, and will be sent by itself.`);
  }
}

/** @param {Entry} entry */
function forget(entry) {
  waiting.delete(entry);
  for (const { what } of entry.writes) withdraw(what);
  return inStore((store) => store.delete(entry.id));
}

/**
 * A browser that stores nothing must still send, so a failure here is passed over.
 * @template T
 * @param {(store: IDBObjectStore) => IDBRequest<T>} act
 */
function inStore(act) {
  return database
    .then((open) => resultOf(act(open.transaction("outbox", "readwrite").objectStore("outbox"))))
    .catch(console.warn);
}

/** @type {<T>(request: IDBRequest<T>) => Promise<T>} */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
