// Whether a paused study has ended, or only rests. That takes a fit, which the queue never waits for.

import { fetchJson } from "../shared/calls.js";
import { asRefusal } from "../shared/refusals.js";
import { judgePath } from "./queue.js";

let known = { revision: "", done: false };

/**
 * False until the server has said so.
 * @param {import("./queue.js").Queue} queue
 * @param {() => void} onNews
 */
export function isDone({ paused, left, revision }, onNews) {
  if (!paused || left) return false;
  if (known.revision !== revision) {
    const asked = { revision, done: false };
    known = asked;
    fetchJson(judgePath("ending")).then(
      ({ done }) => {
        asked.done = done;
        onNews();
      },
      (error) => {
        if (asRefusal(error).passing) asked.revision = "";
      },
    );
  }
  return known.done;
}
