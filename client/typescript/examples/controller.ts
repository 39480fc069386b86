// A controller that keeps no state: stop it at any moment, and it resumes the open work.
//   node build/controller.js HOST:PORT STUDY
import { createInterface } from "node:readline";

import * as choicebo from "choicebo";

const [address, name] = process.argv.slice(2);
const client = choicebo.connect(address, { token: process.env.CHOICEBO_TOKEN });
const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function openStudy(): Promise<choicebo.Study> {
  const parameters = [
    choicebo.float("melt_temp", 200, 260, { step: 1 }),
    choicebo.int("cooling_s", 4, 30),
    choicebo.category("resin", ["abs", "pla"]),
  ];
  try {
    return await client.createStudy({ name, parameters });
  } catch (error) {
    if (error instanceof choicebo.ChoiceboError && error.reason === "STUDY_EXISTS") {
      return client.study(name);
    }
    throw error;
  }
}

/** Returns false when the input ends. */
async function judge(study: choicebo.Study, comparison: choicebo.Comparison): Promise<boolean> {
  console.log(`Best of ${comparison.labels.join(" ")}?`);
  const answer = await answers.next();
  if (answer.done) return false;
  const typed = answer.value.trim().split(/\s+/);
  const chosen = comparison.candidateIds.filter((_, i) => typed.includes(comparison.labels[i]));
  // After a slip of the finger the comparison stays open, so it comes up again.
  if (chosen.length === typed.length) await study.tell(comparison, chosen);
  return true;
}

const study = await openStudy();
for (;;) {
  const { candidates, comparisons } = await study.openWork();
  for (const candidate of candidates) {
    console.log(`Make part ${candidate.label}: ${JSON.stringify(candidate.settings)}`);
    await study.report(candidate, { status: choicebo.CandidateStatus.MADE });
  }
  if (comparisons.length > 0) {
    if (!(await judge(study, comparisons[0]))) break;
  } else {
    const asked = await study.ask();
    if (asked.candidates.length + asked.comparisons.length === 0) break;
  }
}
for (const { candidate, probability } of await study.recommend()) {
  console.log(`Recommended: part ${candidate?.label} (${probability.toFixed(2)})`);
}
client.close();
process.stdin.destroy();
