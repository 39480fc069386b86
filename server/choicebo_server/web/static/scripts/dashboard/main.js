// One study's dashboard: its start, and the controls that write.

import { sleep, study, write } from "../shared/calls.js";
import { onClick } from "../shared/dom.js";
import { Mistake, named } from "../shared/fields.js";
import { announce, complain } from "../shared/notices.js";
import { deliverLeftovers } from "../shared/outbox.js";
import { asRefusal } from "../shared/refusals.js";
import { ask, askAsTyped } from "./ask.js";
import { deleteStudy } from "./delete.js";
import { localiseNumbers, openFetched } from "./dialogs.js";
import { savePart } from "./part.js";
import { recordProduction } from "./production.js";
import { addRecipe } from "./recipe.js";
import { refit, refresh } from "./views.js";
import "./looking.js";

// A shorter interval shows a controller's work sooner, but costs the server more calls.
const POLL_MS = 3000;
const SAVES = {
  ask: askAsTyped,
  part: savePart,
  recipe: addRecipe,
  production: recordProduction,
  delete: deleteStudy,
};

/**
 * A button that calls the server. It takes no second press meanwhile, and a refusal is shown.
 * @param {string} selector
 * @param {(data: DOMStringMap) => Promise<unknown>} act
 */
function onPress(selector, act) {
  onClick(selector, async (button) => {
    button.ariaDisabled = "true";
    await act(button.dataset).catch((error) => complain(selector, asRefusal(error).message));
    button.ariaDisabled = null;
  });
}

onPress("[data-dialog]", async ({ dialog = "", field }) => {
  const form = await openFetched(dialog, SAVES);
  if (field) new Mistake(named(form, field), "This looks mistyped.").show();
});
// Until the step is drawn again, its button would repeat what has just been done.
onPress("[aria-busy=false] [data-ask]", async ({ ask: own }) => {
  announce(await ask(new URLSearchParams(`${location.search}&${own}`)));
  await refresh({ fit: "always" });
});
onPress("[data-adopt]", async ({ adopt }) => {
  const changed = { name: study, referenceId: adopt };
  await write("UpdateStudy", { study: changed, updateMask: "referenceId" });
  announce("It is now today’s recipe. Record production, and the study says when it drifts.");
  await refresh({ fit: "always" });
});
onPress("[data-retract]", async ({ retract }) => {
  await write("RetractChoice", { study, choiceId: retract });
  announce("The answer is retracted.");
  await refresh({ fit: "always" });
});
onPress("[data-pause]", async ({ pause }) => {
  const changed = { name: study, paused: pause === "true" };
  await write("UpdateStudy", { study: changed, updateMask: "paused" });
  await refresh({ fit: "always" });
});
onClick("[data-retry]", refit);

// Coming back from the judge's page, a reader expects to see what the answers changed.
document.addEventListener(
  "visibilitychange",
  () => document.hidden || refresh({ fit: "if stale" }),
);
document.addEventListener("viewshown", localiseNumbers);

localiseNumbers();
deliverLeftovers();
refit();
for (;;) {
  await sleep(POLL_MS);
  if (!document.hidden) await refresh();
}
