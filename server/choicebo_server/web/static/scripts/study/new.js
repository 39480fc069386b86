// Makes a study. The server checks it, and the form points at the field that it names.

import { write } from "../shared/calls.js";
import { Mistake, named, textIn } from "../shared/fields.js";
import { leave, onSubmit, warnBeforeLeaving } from "../shared/forms.js";
import { readCatalogue } from "./catalogue.js";
import { fromSheet } from "./drafted.js";
import { fieldAt } from "./locate.js";
import { asStudy, lackingToday, readDefinition, todayIn } from "./read.js";
import { addRow, form, rows } from "./rows.js";

function readReference() {
  const [settings, measurements] = ["parameters", "objectives"].map((list) => todayIn(rows(list)));
  if (!Object.keys({ ...settings, ...measurements }).length) return undefined;
  const [lacking] = lackingToday();
  if (lacking) {
    throw new Mistake(named(lacking, "today"), "Today’s recipe needs a value for every setting.");
  }
  return { settings, measurements };
}

onSubmit(
  form,
  async (stamp) => {
    const sheet = await fromSheet();
    const name = textIn(form, "name");
    const study = { ...asStudy(readDefinition()), name, layout: sheet?.layout };
    const reference = !sheet || sheet.mayTypeToday ? readReference() : undefined;
    const catalogue = (await readCatalogue(study)) ?? sheet?.catalogue;
    await write("CreateStudy", stamp({ study, reference, catalogue, history: sheet?.history }));
    await leave(form, `/studies/${study.name}`);
  },
  fieldAt,
);
warnBeforeLeaving(form);
addRow("parameters");
