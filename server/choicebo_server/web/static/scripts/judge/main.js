// The judge's page: what each control does.

import { sleep } from "../shared/calls.js";
import { element, onClick, one } from "../shared/dom.js";
import { fieldsIn, Mistake } from "../shared/fields.js";
import { notify, withdraw } from "../shared/notices.js";
import { deliverLeftovers } from "../shared/outbox.js";
import { enlarge } from "../shared/viewer.js";
import { prepareAnswer, prepareUndo } from "./answers.js";
import "./camera.js";
import { aliasAt, cards, nameOf } from "./cards.js";
import * as drafts from "./draft.js";
import { lacksName, moveOn, redraw, refresh, sendAndGoOn } from "./flow.js";
import "./keys.js";
import { remarkOf } from "./remarks.js";
import { scoreIn } from "./scores.js";
import { aliases } from "./screen.js";
import { isOwn, remember, rename, tab } from "./tab.js";

// A shorter interval shows new work sooner, but costs the server more calls.
const POLL_MS = 1500;
// They travel in the address of every poll, which a proxy may limit.
const MOST_PUT_OFF = 50;

const name = one("#judge", HTMLInputElement);

/** @param {EventTarget | null} target */
const isScore = (target) => target instanceof Element && target.matches("[name=score]");

/** @param {import("./draft.js").Draft} draft */
function edit(draft) {
  if (cards.ariaDisabled !== "true") remember({ draft });
  redraw();
}

/** Takes the scores into the draft, and returns a mistake for each that is not on the scale. */
function readScores() {
  /** @type {Mistake[]} */
  const mistakes = [];
  const scores = fieldsIn(cards, "[name=score]").flatMap((field) => {
    try {
      return [[aliasAt(field), scoreIn(field)]];
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      mistakes.push(error);
      return [];
    }
  });
  edit({ ...tab.draft, scores: Object.fromEntries(scores) });
  return mistakes;
}

// A tap on a button leaves the focus where it was in Safari, so the field may not have reported.
const readName = () => rename(name.value.trim());

/** @type {(choice: object | undefined, said: import("./draft.js").Draft) => void} */
function answer(choice, said) {
  if (!choice) return;
  readName();
  if (lacksName()) {
    notify("name", "Type your name first, so that each judge’s answer counts once.");
    name.focus();
    return;
  }
  const traits = tab.shown?.traits?.map((trait) => trait.name) ?? [];
  prepareAnswer(choice, drafts.marksOf(said, aliases(), traits));
  sendAndGoOn();
}

onClick(".face input", (box) => edit(drafts.place(tab.draft, aliasAt(box), !tab.shown?.rank)));
onClick(".ranking .level", (button) => edit(drafts.place(tab.draft, aliasAt(button), true)));
onClick(".reject", (button) => edit(drafts.toggleRejected(tab.draft, aliasAt(button))));
onClick(".levels button", (button) => {
  edit(drafts.toggleRemark(tab.draft, remarkOf(button)));
  // After a click, Enter is meant to confirm, and not to press this button again.
  if (!button.matches(":focus-visible")) cards.focus({ preventScroll: true });
});
onClick("#level", () => edit(drafts.levelTheRest(tab.draft, aliases())));
onClick("#none", () => edit(drafts.rejectJust(tab.draft, aliases())));
onClick("#all", () => edit(drafts.rejectJust(tab.draft, [])));
cards.addEventListener("input", ({ target }) => isScore(target) && readScores());
cards.addEventListener("change", ({ target }) => isScore(target) && readScores()[0]?.show());

onClick("#confirm", () => {
  const [mistake] = readScores();
  if (mistake) return mistake.show();
  const { draft, shown } = tab;
  answer(drafts.choiceOf(draft, aliases(), Boolean(shown?.rank)), draft);
});
// A remark is about one part, so it holds even if the judge cannot compare them.
onClick("#skip", () => answer({ skip: true }, { ...drafts.EMPTY, remarks: tab.draft.remarks }));
onClick("#undo", () => {
  prepareUndo();
  sendAndGoOn();
});
onClick("#later", () => {
  remember({ putOff: [...tab.putOff, tab.shown?.id ?? ""].slice(-MOST_PUT_OFF) });
  moveOn();
});
onClick("#enlarge", () => {
  const parts = tab.shown?.parts ?? [];
  enlarge(
    parts.flatMap((part, at) =>
      part.photo ? { source: part.photo, caption: nameOf(part, at) } : [],
    ),
  );
});
onClick("#give-name", () => name.focus());

element("#labels").addEventListener("change", () => {
  remember({ labels: !tab.labels });
  refresh();
});
name.value = tab.judge;
name.addEventListener("change", () => {
  const takesOver = tab.judge && !isOwn(name.value.trim()) && drafts.isEmpty(tab.draft);
  readName();
  withdraw("name");
  // Each judge has a queue and a serving order of their own.
  if (takesOver) moveOn();
  else refresh();
});

if (tab.sending) await sendAndGoOn();
else if (drafts.isEmpty(tab.draft)) remember({ shown: null });
deliverLeftovers();
for (; ; await sleep(POLL_MS)) {
  if (!document.hidden) await refresh();
}
