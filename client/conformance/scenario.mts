import { once } from "node:events";
import { readFileSync } from "node:fs";

import * as choicebo from "choicebo";

const env = process.env as Record<string, string>;
const say = (...words: unknown[]) => console.log(words.join(" "));
const short = (name: string) => name.replace(/.*(QUESTION|ROLE|STATUS|STEP)_/, "").toLowerCase();
const recipe = (temp: number, resin = "abs") => ({ temp, speed: 50.5, cooling: 10, résine: resin });

function connect(address: string, token: string, patience: choicebo.ConnectOptions = {}) {
  const [ca, cert, key] = [env.CA, env.CERT, env.KEY].map((path) => readFileSync(path));
  return choicebo.connect(address, { token, tls: { ca, cert, key }, ...patience });
}

async function all<T>(items: AsyncIterable<T>) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

async function refused(step: string, call: Promise<unknown>) {
  try {
    await call;
    say(step, "accepted");
  } catch (error) {
    if (!(error instanceof choicebo.ChoiceboError)) throw error;
    const reason = error.reason === choicebo.Code[error.code] ? "" : error.reason;
    say(step, error.code, reason, error.field);
  }
}

async function rankBySugar(study: choicebo.Study, asked: choicebo.Response<"ask">) {
  const parts = await all(study.candidates());
  const sugar = Object.fromEntries(parts.map(({ id, settings }) => [id, settings?.sugar]));
  for (const { label, settings, role, pairing } of asked.candidates) {
    say("part", label, settings?.sugar, settings?.bake, short(role), pairing?.test ?? "none");
  }
  for (const comparison of asked.comparisons) {
    say("question", short(comparison.question), ...comparison.labels);
    const ranked = [...comparison.candidateIds].sort((a, b) => sugar[b] - sugar[a]);
    await study.tellRanked(comparison, ranked, { judge: "panel" });
  }
}

async function conclude(study: choicebo.Study) {
  const end = await study.conclude();
  const window = end.window.sugar; // there is none unless the data support one
  const sugar = [end.settings?.sugar, window?.low ?? 0, window?.high ?? 0];
  const shares = [end.beatsReference?.mean ?? 0, end.byJudge.panel?.mean ?? 0];
  say("concluded", short(end.status), +end.isReference, ...sugar, ...shares);
  say("advised", short(end.advice!.step), end.advice?.notice?.code);
  if (end.confirmation) {
    const { status, wins, losses, share, margin } = end.confirmation;
    say("tally", short(status), wins, losses, share, margin);
  }
}

async function oneRecipe(client: choicebo.Client) {
  const study = await client.createStudy(
    {
      name: env.STUDY,
      parameters: [choicebo.int("sugar", 10, 40), choicebo.float("bake", 8, 20)],
      objectives: [{ name: "cost", goal: choicebo.Goal.MINIMIZE }],
      scale: { low: 0, high: 10 },
      options: { aim: "one", budget: 5, seed: 7 },
    },
    { reference: { settings: { sugar: 10, bake: 12.5 } } },
  );
  await refused("too-early", study.conclude());
  await rankBySugar(study, await study.ask({ count: 4 }));

  const [today, b, c] = await all(study.candidates());
  const tied = await study.tellRanked([today, b, c], [[b, c], today]);
  say("tied", ...tied.ranked.map(({ ids }) => ids.length));
  await refused("not-ranked", study.tellRanked([today, b], [c]));

  await study.mark(today, { acceptable: false, score: 0, judge: "panel" });
  const slip = await study.retractMark(await study.mark(b, { score: 1 }));
  const [kept] = await all(study.marks({ status: choicebo.ChoiceStatus.ACTIVE }));
  const verdict = [Number(kept.acceptable === false), Number(kept.score === 0), kept.judge];
  say("marked", (await all(study.marks())).length, short(slip.status), ...verdict);
  await refused("off-scale", study.mark(b, { score: 11 }));

  await forOneJudge(study);
  await conclude(study);
  await rankBySugar(study, await study.ask({ count: 8, confirm: true }));
  await conclude(study);
  say("ended", (await study.ask({ confirm: true })).candidates.length);

  const info = await study.update({ referenceId: b.id, favour: "cost" });
  const terms = [info.options?.aim, info.options?.budget, info.favour];
  say("terms", ...terms, info.scale?.low, info.scale?.high, Number(info.referenceId === b.id));
}

async function forOneJudge(study: choicebo.Study) {
  const own = await study.conclude({ judge: "panel" });
  const fairest = await study.conclude({ leastPleased: true });
  const best = await study.recommend({ judge: "panel" });
  say("tastes", own.settings?.sugar, fairest.settings?.sugar, best.length);
  say("cautions", best.warnings?.length, best.notices?.length);
  await refused("no-such-judge", study.recommend({ judge: "nobody" }));
}

function biscuit(row: number) {
  return { sugar: 10 + (row % 5), bake: 8 + row / 16384, tin: 20, flour: "wholegrain" };
}

async function withinLimits(client: choicebo.Client) {
  const bake = choicebo.float("bake", 8, 20);
  const tins = [18, 20, 26];
  const study = await client.createStudy(
    {
      name: `${env.STUDY}-tins`,
      parameters: [
        choicebo.int("sugar", 10, 40, { maxMove: 5 }),
        bake,
        choicebo.levels("tin", tins),
      ],
      formulas: [{ expression: "sugar * bake / tin", atMost: 15 }],
      objectives: [
        { name: "cost", goal: choicebo.Goal.MINIMIZE, formula: "sugar / 4" },
        { name: "moisture", atMost: 5 },
      ],
      learnFrom: [env.STUDY],
      options: { sameBatch: true, questionsPerAsk: 1, seed: 7 },
    },
    { reference: { settings: { sugar: 10, bake: 12.5, tin: 20 } } },
  );
  await refused("bad-formula", study.update({ formulas: [{ expression: "salt", atLeast: 1 }] }));
  const asked = await study.ask({ count: 3 });
  for (const { settings } of asked.candidates) {
    say("move", settings?.sugar, settings?.bake, settings?.tin);
  }
  say("capped", asked.comparisons.length);

  const [first] = asked.candidates;
  await study.report(first, { settings: { bake: 13.25 }, measurements: { moisture: 3 } });
  await study.report(first, { removedMeasurements: ["moisture"] });
  await study.attachPhoto(first, readFileSync(env.PHOTO));
  const part = await study.removePhoto(first);
  const left = [Number("moisture" in part.measurements), part.photoId.length];
  say("overridden", part.settings?.bake, part.proposedSettings?.bake, ...left);

  const [{ forecasts }] = await study.predict([
    [12, 40].map((sugar) => ({ sugar, bake: 20, tin: 20 })),
  ]);
  for (const { allowed, readings, notices } of forecasts) {
    say("forecast", +allowed, readings.cost.mean);
    for (const notice of notices) {
      say("notice", notice.code, notice.subject, Number("breaches" in (notice.arguments ?? {})));
    }
  }

  const parameters = [
    choicebo.int("sugar", 10, 40),
    bake,
    choicebo.levels("tin", tins, { withdrawn: [26] }),
    choicebo.category("flour", ["wheat", "wholegrain"], { withdrawn: ["wheat"] }),
  ];
  const catalogue = choicebo.catalogue(Array.from({ length: 100_000 }, (_, row) => biscuit(row)));
  const earlierSettings = { flour: "wheat" };
  const info = await study.update({ parameters, catalogue }, { earlierSettings });
  const listed = await study.catalogue();
  const [, , tin, flour] = info.parameters;
  const [today] = await all(study.candidates());
  say("widened", today.settings?.flour, tin.levels?.withdrawn, flour.categories?.withdrawn);
  const last = listed[listed.length - 1];
  say("catalogue", info.counts?.catalogue, listed.length, last.bake, last.flour);
  const [{ settings }] = (await study.ask({ count: 1 })).candidates;
  say("picked", settings?.sugar, settings?.bake, settings?.tin, settings?.flour);
  await study.update({ catalogue: null });
  const kept = [info.learnFrom.length, Number(info.options?.sameBatch)];
  say("uncatalogued", (await study.catalogue()).length, ...kept);
}

async function inAPlant(client: choicebo.Client) {
  const colour = { name: "colour", tooLittle: "pale", tooMuch: "dark", risesWith: ["oven"] };
  const study = await client.createStudy(
    {
      name: `${env.STUDY}-lids`,
      parameters: [choicebo.float("oven", 160, 220)],
      objectives: [{ name: "bore", target: 12, atLeast: 11.9, atMost: 12.1 }],
      traits: [colour],
      options: { aim: "one", maxScrap: 0.05, margin: 0.3, seed: 7 },
    },
    { reference: { settings: { oven: 200 } } },
  );
  const info = await study.update({ traits: [colour, { name: "flash" }] });
  const terms = [info.options?.maxScrap, info.options?.margin, info.objectives[0].target];
  say("plant", ...terms, info.traits[0].tooMuch, info.traits[1].name);

  const asked = await study.ask({ count: 4, batch: "tuesday early" });
  await study.report(asked.candidates[3], { batch: "tuesday late" });
  for (const part of await all(study.candidates())) {
    const heat = part.settings?.oven - 190;
    await study.report(part, { measurements: { bore: 12 + heat / 400 } });
    const mark = await study.mark(part, { remarks: { colour: heat > 0 ? 1 : -1, flash: 0 } });
    say("remarked", heat, mark.remarks.colour, mark.remarks.flash, part.batch);
  }
  await refused("bad-remark", study.mark(asked.candidates[0], { remarks: { "c+d": 1 } }));

  const [comparison] = asked.comparisons;
  const [a, b] = comparison.candidateIds;
  const judge = "Zoë & Al=1+1%";
  const choice = await study.tell(comparison, [a], { judge });
  await study.tell(comparison, [b], { judge }).catch((error: choicebo.ChoiceboError) => {
    const said = error.arguments;
    say("arguments", said.code, Number(said.choice === choice.id), said.judge);
  });

  const end = await study.conclude();
  say("scrap", end.scrap?.mean, end.referenceScrap?.mean, end.cpk.bore.mean);
  for (const { name, level, referenceLevel } of end.traits) {
    say("trait", name, level?.mean, referenceLevel?.mean);
  }
  const { traits, trialCost } = await study.diagnose();
  for (const { name, remarks, slopes } of traits) say("slope", name, remarks, slopes.oven.mean);
  say("cost", trialCost?.trials, trialCost?.worse?.mean);
  await inProduction(study);
}

function bore(row: number) {
  return (12015 + ((row * 7) % 5) * 5 + (row >= 32 ? 100 : 0)) / 1000;
}

async function inProduction(study: choicebo.Study) {
  let seen!: choicebo.Watch;
  for (const first of [0, 20]) {
    const { settings } = await study.watch();
    const rows = Array.from({ length: 20 }, (_, row) => first + row);
    await study.add(rows.map((row) => ({ settings, measurements: { bore: bore(row) } })));
    seen = await study.watch();
    say("watched", +seen.drifted, seen.since?.label ?? 0, seen.settings?.oven, ...seen.names);
  }
  say("charted", seen.charts[0].name, seen.charts[0].points.at(-1)?.value, seen.advice?.code);
  const end = await study.conclude();
  say("drift", end.drift?.since?.label, short(end.advice!.step));
}

async function onALiveLine(client: choicebo.Client) {
  const today = { oven: 200, cure: "air", wax: 1, talc: 0 };
  const study = await client.createStudy(
    {
      name: `${env.STUDY}-line`,
      parameters: [
        choicebo.float("oven", 160, 220, { perBatch: true }),
        choicebo.category("cure", ["air", "uv"]),
        choicebo.float("dose", 1, 9, { onlyIf: { cure: ["uv"] } }),
        choicebo.float("wax", 0, 2),
        choicebo.float("talc", 0, 2),
      ],
      atMost: [{ count: 1, parameters: ["wax", "talc"] }],
      options: { live: true, seed: 7 },
    },
    { reference: { settings: today } },
  );
  const { options, parameters, atMost } = await study.info();
  const [oven, , dose] = parameters;
  say("rules", Number(options?.live), +oven.perBatch, ...dose.onlyIf.cure.values, atMost[0].count);
  const asked = await study.ask({ count: 3 });
  for (const { settings = {} } of asked.candidates) {
    const { oven, cure, wax, talc } = settings;
    say("trial", oven, cure, wax, talc, Number("dose" in settings));
  }
  say("held", asked.held);
  await study.update({ catalogue: choicebo.catalogue([today, { ...today, cure: "uv", dose: 3 }]) });
  say("gaps", ...(await study.catalogue()).map((recipe) => Object.keys(recipe).length));
}

const client = connect(env.ADDRESS, env.TOKEN);
const study = await client.createStudy({
  name: env.STUDY,
  parameters: [
    choicebo.float("temp", 200, 260, { step: 1 }),
    choicebo.float("speed", 5, 500, { log: true }),
    choicebo.int("cooling", 4, 30),
    choicebo.category("résine", ["abs", "pla"]),
  ],
  constraints: [{ coefficients: { temp: 1, cooling: 2 }, atMost: 290 }],
  options: { utilities: 1, seed: 7, initialCandidates: 4 },
});

const speeds: Record<string, number> = {};
for (let round = 0; round < 4; round++) {
  const asked = await study.ask();
  for (const { id, label, settings = {} } of asked.candidates) {
    speeds[id] = settings.speed;
    say("candidate", label, settings.temp, settings.speed, settings.cooling, settings.résine);
  }
  for (const comparison of asked.comparisons) {
    say("comparison", ...comparison.labels);
    const fastest = comparison.candidateIds.reduce((a, b) => (speeds[b] > speeds[a] ? b : a));
    await study.tell(comparison, [fastest], { judge: "day shift" });
  }
}
for (const best of await study.recommend()) {
  say("recommended", best.candidate?.label, best.probability);
}
const [prediction] = await study.predict([[recipe(210), recipe(250)]]);
say("predicted", ...prediction.probabilities);
const diagnosis = await study.diagnose();
say("diagnosed", diagnosis.utilities, diagnosis.judges[0].name);

const [a, b, c] = await all(study.candidates());
await refused("not-shown", study.tell([a, b], [c]));
await refused("unknown-category", study.add([{ settings: recipe(210, "wood") }]));

const first = await study.ask({ count: 1, requestId: "once" });
const again = await study.ask({ count: 1, requestId: "once" });
say("repeated", first.candidates[0].label, again.candidates[0].label);
await refused("reused", study.ask({ count: 2, requestId: "once" }));

const work = await study.openWork();
say("open", work.candidates[0].label, work.comparisons.length - first.comparisons.length);
await study.retract(await study.skip(work.comparisons[0]));
say("retracted", (await all(study.choices({ status: choicebo.ChoiceStatus.RETRACTED }))).length);
await study.report(work.candidates[0], { status: choicebo.CandidateStatus.FAILED });
say("failed", (await all(study.candidates({ status: choicebo.CandidateStatus.FAILED })))[0].label);
await study.attachPhoto(a, readFileSync(env.PHOTO));
const photo = await study.photo(a);
say("photo", photo.mediaType, photo.image.length);

say("lose-next-reply");
await once(process.stdin, "data");
process.stdin.destroy();
const [added] = await study.add([{ settings: recipe(220) }]);
say("lost-reply", added.label, (await study.info()).counts?.candidates);

await study.add(Array(1100).fill({ settings: recipe(230) }));
const paged = await all(study.candidates());
say("paged", paged.length, paged[0].label, paged.at(-1)?.label);

say("updated", (await study.update({ paused: true, options: { setSize: 2 } })).options?.setSize);
await refused("paused", study.ask());

await refused("bad-token", all(connect(env.ADDRESS, "wrong").studies()));
await refused("viewer", connect(env.ADDRESS, env.VIEWER).study(env.STUDY).delete());
await refused("silent", all(connect(env.SILENT, env.TOKEN, { timeoutMs: 300 }).studies()));
await refused("nobody", all(connect(env.NOBODY, env.TOKEN, { retryForMs: 300 }).studies()));

say("listed", (await all(client.studies())).filter(({ name }) => name === env.STUDY).length);
await study.delete();
await refused("deleted", study.info());

await oneRecipe(client);
await withinLimits(client);
await inAPlant(client);
await onALiveLine(client);
process.exit();
