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
 * The API's terms, as the pages have them.
 * @type {[RegExp, string][]}
 */
const TERMS = [
  [/ \([a-z][0-9a-f]{6,}\)/g, ""], // an id, after a label
  [/(above|below|equal) low\b/g, "$1 the lower end"],
  [/(above|below|equal) high\b/g, "$1 the upper end"],
  [/ from \S+ to [\d,]{13}(?=, not -?\d+\.\d+$)/, ""], // the range of 32 bits, told of a fraction
  [/\bat_(least|most)\b/g, "“at $1”"],
  [/and equals\b/g, "and “exactly”"],
  [/\bset_size\b/g, "the parts in a comparison"],
  [/\bmax_move\b/g, "the largest move"],
  [/\blearn_from\b/g, "the earlier studies"],
  [
    /use the ids of an imported file, or labels with --labels/,
    "check the field “The sheet calls parts by”",
  ],
  [/\b(a)n(?= objective)/gi, "$1"],
  [/\bobjective(?=s?\b)/g, "gauge"],
  [/\bparameter(?=s?\b)/g, "setting"],
  [/\bconstraint(?=s?\b)/g, "limit"],
  [/\bcandidate(?=s?\b)/g, "part"],
];

/**
 * The server puts a user's own text in quotes, and that stays as it is.
 * @param {string} message
 */
export function inPageTerms(message) {
  const pieces = message.split(/\B('[^']*'|"[^"]*")/).map((piece, at) => {
    if (at % 2) return `“${piece.slice(1, -1)}”`;
    return TERMS.reduce((text, [term, words]) => text.replace(term, words), piece);
  });
  const text = pieces.join("");
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");
}

export class Refusal extends Error {
  /** @param {{reason: string, message?: string, field?: string}} body */
  constructor({ reason, message = "", field = "" }) {
    // The server's message starts with the path of the field, which only a program can read.
    const words = field ? message.replace(`${field}: `, "") : message;
    super(WORDS[reason] ?? inPageTerms(words));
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
