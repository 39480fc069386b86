// Changes a study. Only the parts that the user changed are sent.

import { call, study as name, write } from "../shared/calls.js";
import { element } from "../shared/dom.js";
import { Mistake, named } from "../shared/fields.js";
import { leave, onSubmit, warnBeforeLeaving } from "../shared/forms.js";
import { asRefusal } from "../shared/refusals.js";
import { readCatalogue } from "./catalogue.js";
import { showStored } from "./fill.js";
import { fieldAt } from "./locate.js";
import { asStudy, lackingToday, readDefinition, todayIn } from "./read.js";
import { form, rows } from "./rows.js";

/** @import { Stamp } from "../shared/forms.js" */

let stored = JSON.parse(element("[data-definition]").dataset.definition ?? "");
showStored(stored);
const atFirst = readDefinition();

/**
 * By content, since two replies may give the entries of a map in different orders.
 * @type {(a: any, b: any) => boolean}
 */
function differ(a, b) {
  if (typeof a !== "object" || typeof b !== "object") return a !== b;
  return Object.keys({ ...a, ...b }).some((key) => differ(a[key], b[key]));
}

/** @type {(study: any, path: string) => unknown} */
const partOf = (study, path) => path.split(".").reduce((inner, step) => inner?.[step], study);

/**
 * A change made elsewhere meanwhile stops this one only if it is to the same part.
 * @param {Record<string, unknown>} changes
 * @param {Stamp} stamp
 */
async function save(changes, stamp) {
  const paths = Object.keys(changes);
  const { catalogue, ...parts } = changes;
  const request = {
    study: { ...asStudy(parts), name, etag: stored.etag },
    catalogue,
    updateMask: paths.join(","),
    earlierSettings: todayIn(rows("parameters")),
  };
  try {
    await write("UpdateStudy", stamp(request));
  } catch (error) {
    if (asRefusal(error).reason !== "ETAG_MISMATCH") throw error;
    const { study } = await call("GetStudy", { study: name });
    if (paths.some((path) => differ(partOf(study, path), partOf(stored, path)))) throw error;
    stored = { ...stored, etag: study.etag };
    await save(changes, stamp);
  }
}

onSubmit(
  form,
  async (stamp) => {
    const parts = readDefinition();
    const [lacking] = lackingToday();
    if (lacking) throw new Mistake(named(lacking, "today"), "This is needed.");
    const changes = Object.entries(parts).filter(([path, value]) => differ(value, atFirst[path]));
    const catalogue = await readCatalogue({ ...asStudy(parts), name });
    if (catalogue || form.querySelector("[name=noCatalogue]:checked")) {
      changes.push(["catalogue", catalogue]);
    }
    if (changes.length) await save(Object.fromEntries(changes), stamp);
    await leave(form, `/studies/${name}`);
  },
  fieldAt,
);
warnBeforeLeaving(form);
