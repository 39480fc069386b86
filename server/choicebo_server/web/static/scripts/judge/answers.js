// Sends an answer or its undoing, and loses or doubles nothing on the way.

import { complain, withdraw } from "../shared/notices.js";
import { deliver, newWrite } from "../shared/outbox.js";
import { asRefusal } from "../shared/refusals.js";
import { EMPTY } from "./draft.js";
import { judgePath } from "./queue.js";
import { ownAnswers, remember, show, tab } from "./tab.js";

/**
 * @param {object} choice The fields of a NewChoice.
 * @param {object[]} marks Those of each NewMark.
 */
export function prepareAnswer(choice, marks) {
  const { judge, shown, draft } = tab;
  if (!shown) return;
  const write = newWrite("answer", judgePath("Tell"), {
    choices: [{ comparisonId: shown.id, judge, ...choice }],
    marks: marks.map((mark) => ({ judge, ...mark })),
  });
  remember({ sending: { write, answer: { judge, shown, draft } } });
}

export function prepareUndo() {
  const last = ownAnswers().at(-1);
  if (!last) return;
  const write = newWrite("undo", judgePath("Tell"), { retractedIds: [last.choice, ...last.marks] });
  remember({ sending: { write, answer: last, undoes: last.choice } });
}

/** Sends what was prepared, and returns a word on how it went. */
export async function send() {
  if (!tab.sending) return "";
  const { write, answer, undoes } = tab.sending;
  withdraw("refused");
  try {
    const [reply] = await deliver(write);
    const given = tab.given.filter(({ choice }) => choice !== (undoes ?? reply.choice));
    if (undoes) {
      show(answer.shown, answer.draft);
      remember({ sending: null, given });
      return "Undone.";
    }
    const done = [...given, { ...answer, ...reply }];
    remember({ sending: null, given: done, shown: null, draft: EMPTY });
    return "Saved.";
  } catch (error) {
    const { reason, message } = asRefusal(error);
    // The queue tells of the answer that came first, and of what the judge can do.
    if (reason !== "ALREADY_ANSWERED") {
      complain("refused", `${undoes ? "Not undone" : "Not saved"}. ${message}`);
    }
    remember({ sending: null });
    return "";
  }
}
