// Writes that the server has not yet acknowledged. They outlast a reload and a closed browser,
// and each has a key of its own, so that two tabs never overwrite one another's.

import { insist, newRequestId, study } from "./api.js";

const PREFIX = `choicebo/${study}/outbox/`;

export function keep(method, request) {
  const write = { method, request: { study, requestId: newRequestId(), ...request } };
  localStorage.setItem(PREFIX + write.request.requestId, JSON.stringify(write));
  return write;
}

export function unsent() {
  return Object.entries(localStorage)
    .filter(([key]) => key.startsWith(PREFIX))
    .map(([, write]) => JSON.parse(write));
}

export async function deliver({ method, request }, onTrouble) {
  try {
    return await insist(method, request, { tries: Infinity, onTrouble });
  } finally {
    localStorage.removeItem(PREFIX + request.requestId);
  }
}
