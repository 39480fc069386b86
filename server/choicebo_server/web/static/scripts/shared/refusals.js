// Why a request failed, in words for a page.

const PASSING = [
  "NO_CONNECTION",
  "RATE_LIMITED",
  "OVERLOADED",
  "STORE_UNAVAILABLE",
  "WORKER_UNAVAILABLE",
];
/** @type {Record<string, string>} */
const WORDS = {
  NO_CONNECTION: "The server cannot be reached.",
  BAD_TOKEN: "Your sign-in has ended.",
  STUDY_NOT_FOUND: "This study has been deleted.",
  STUDY_PAUSED: "The study is paused.",
  ETAG_MISMATCH: "Somebody else has changed this meanwhile. Reload the page to see how.",
};

/**
 * A message as a sentence, with the quotes around a user's own text curled.
 * @param {string} message
 */
export function inPageTerms(message) {
  const text = message.replace(/\B(?:'[^']*'|"[^"]*")/g, (quoted) => `“${quoted.slice(1, -1)}”`);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");
}

export class Refusal extends Error {
  /**
   * The server's `message` starts with the path of the field, and its `description` does not.
   * @param {{reason: string, message?: string, description?: string, field?: string}} body
   */
  constructor({ reason, message = "", description = message, field = "" }) {
    super(WORDS[reason] ?? inPageTerms(description));
    this.reason = reason;
    this.field = field;
    /** Whether the same request, sent again later, may well succeed. */
    this.passing = PASSING.includes(reason);
  }
}

/**
 * A reply without a reason comes from something in between, such as a proxy.
 * @param {number} status
 * @param {string} text
 */
export function refusalIn(status, text) {
  const body = parsed(text);
  if (typeof body?.reason === "string" && /^[A-Z_]+$/.test(body.reason)) return new Refusal(body);
  if (status >= 500 || [404, 408, 429].includes(status)) {
    return new Refusal({ reason: "NO_CONNECTION" });
  }
  return new Refusal({ reason: "REFUSED", message: `the request was refused (HTTP ${status}).` });
}

/** @param {string} text */
export function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * For a `catch`. Anything else is a fault of the script, and is thrown on.
 * @param {unknown} error
 */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}
