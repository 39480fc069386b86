// Attaches a photo to a card's part.

import { element, onClick, one } from "../shared/dom.js";
import { openDialog } from "../shared/forms.js";
import { complain, notify } from "../shared/notices.js";
import { deliver, newWrite } from "../shared/outbox.js";
import { shrink } from "../shared/photos.js";
import { asRefusal } from "../shared/refusals.js";
import { aliasAt } from "./cards.js";
import { judgePath } from "./queue.js";
import { remember, tab } from "./tab.js";

const input = one("#camera", HTMLInputElement);
/** The parts whose photo was taken here. Their cards may not show it yet. */
const taken = new Set();
let tapped = "";

onClick(".camera", (button) => {
  tapped = aliasAt(button);
  input.click();
});

input.addEventListener("change", async () => {
  const [file] = input.files ?? [];
  const candidateId = tapped;
  input.value = "";
  if (!file) return;
  remember({ labels: true }); // whoever takes a photo has the parts in hand
  try {
    const image = await shrink(file);
    const part = tab.shown?.parts.find(({ alias }) => alias === candidateId);
    if ((part?.photo || taken.has(candidateId)) && !(await mayReplace())) return;
    taken.add(candidateId);
    notify("photo", "Sending the photo…");
    await deliver(newWrite("photo", judgePath("AttachPhoto"), { candidateId, image }));
  } catch (error) {
    complain("photo", `The photo was not saved. ${asRefusal(error).message}`);
  }
});

/** @returns {Promise<boolean>} */
function mayReplace() {
  const dialog = openDialog("replace");
  element(".primary", dialog).addEventListener("click", () => dialog.close("replace"));
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "replace")),
  );
}
