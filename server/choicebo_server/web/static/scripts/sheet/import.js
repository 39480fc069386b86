// Adds a sheet's runs and answers to a study that exists.

import { study, write } from "../shared/calls.js";
import { element } from "../shared/dom.js";
import { fieldsIn, named, numberIn, textIn } from "../shared/fields.js";
import { onSubmit } from "../shared/forms.js";
import { notify } from "../shared/notices.js";
import { counted } from "../shared/numbers.js";
import { previewing } from "./preview.js";
import { read, requireSettled, watch } from "./said.js";

const PATH = `/studies/${study}/sheets/runs`;
const form = element("#study");
const fillFields = fieldsIn(form, "[name=fill]");

const { current, refresh } = previewing(async () => {
  const fills = fillFields
    .filter((field) => field.value.trim())
    .map((field) => [
      field.dataset.name,
      "numeric" in field.dataset ? String(numberIn(field)) : field.value.trim(),
    ]);
  const byLabel = Boolean(textIn(form, "byLabel"));
  const reading = await read(PATH, { byLabel, fills: Object.fromEntries(fills) });
  const [table] = reading?.tables ?? [];
  element("#naming").hidden = table?.holds !== "answers";
  element("#fills").hidden = table?.holds !== "recipes";
  for (const field of fillFields) {
    const held = table?.columns.some((each) => each.name === field.dataset.name && !each.filled);
    field.closest("label")?.toggleAttribute("hidden", Boolean(held));
  }
  return reading;
});

watch(PATH, refresh);
onSubmit(
  form,
  async (stamp) => {
    const reading = await current();
    requireSettled(reading);
    const added = await write("ImportHistory", stamp({ ...reading?.history, study }));
    const [runs, answers, marks] = [
      counted(added.addedCandidates, "run"),
      counted(added.addedChoices, "answer"),
      counted(added.addedMarks, "mark"),
    ];
    notify("added", `New to the study: ${runs}, ${answers} and ${marks}.`, {
      label: "See the study",
      run: () => location.assign(`/studies/${study}`),
    }).classList.add("good");
  },
  (path) => named(form, path),
);
