import { recipesOf, type Settings } from "./catalogue.js";
import type { CallOptions, Connection, Method, Request, Response } from "./connection.js";
import { type Candidate, CandidateStatus } from "./generated/choicebo/v1/candidate.js";
import {
  type Choice,
  type Comparison,
  ComparisonStatus,
  type Mark,
} from "./generated/choicebo/v1/choice.js";
import type {
  Conclusion,
  Diagnosis,
  Notice,
  Prediction,
  Recommendation,
  Watch,
} from "./generated/choicebo/v1/insight.js";
import type { Study as StudyInfo } from "./generated/choicebo/v1/study.js";

export type Definition = NonNullable<Request<"createStudy">["study"]>;
export type WriteOptions = CallOptions & { requestId?: string };
export type Options<M extends Method> = Omit<Request<M>, "study"> & CallOptions;
/** The best part first: `[b, a, c]`, with a tie `[[b, a], c]`, or only the favourite `[b]`. */
export type Ranking = readonly (Ref | readonly Ref[])[];

/** A candidate, a comparison, a choice or a mark, or its id. */
type Ref = string | { id: string };
type Filter<M extends Method> = Omit<Options<M>, "pageSize" | "pageToken">;
type Answer = WriteOptions & { judge?: string; note?: string };
type News = Omit<NonNullable<Request<"tell">["reports"]>[number], "candidateId">;
type Verdict = Omit<NonNullable<Request<"tell">["marks"]>[number], "candidateId">;
type Changes = Omit<Definition, "name" | "createTime" | "etag" | "counts"> & {
  /** `null` removes it. */
  catalogue?: Request<"updateStudy">["catalogue"] | null;
};
/** `earlierSettings` gives each new parameter the value that it had for the parts so far. */
type UpdateOptions = WriteOptions & { etag?: string; earlierSettings?: Settings };

// The largest page that the server gives, for the fewest round trips.
const PAGE_SIZE = 1_000;

/** One study on a server. `service.proto` states what each call does, and how it can fail. */
export class Study {
  readonly #connection: Connection;

  constructor(
    connection: Connection,
    readonly name: string,
  ) {
    this.#connection = connection;
  }

  /** New candidates to make, and comparisons to show. With `confirm`, a confirmation's pairs. */
  ask(options: Options<"ask"> = {}): Promise<Response<"ask">> {
    return this.#call("ask", options);
  }

  /** Records the parts that nothing else shown clearly beats, in a comparison or any set. */
  tell(shown: Ref | readonly Ref[], chosen: readonly Ref[], options: Answer = {}): Promise<Choice> {
    return this.#answer(shown, { chosenIds: chosen.map(id) }, options);
  }

  /** Records the parts' order by overall liking, in a comparison or any set. */
  tellRanked(shown: Ref | readonly Ref[], ranked: Ranking, options: Answer = {}): Promise<Choice> {
    const tiers = ranked.map((tier) => ({ ids: isList(tier) ? tier.map(id) : [id(tier)] }));
    return this.#answer(shown, { ranked: tiers }, options);
  }

  /** Records that the judge cannot or will not answer. */
  skip(comparison: Ref, options: Answer = {}): Promise<Choice> {
    return this.#answer(comparison, { skip: true }, options);
  }

  /** Records whether one part will do, its score on the study's scale, or remarks on it. */
  async mark(candidate: Ref, verdict: Verdict, options: WriteOptions = {}): Promise<Mark> {
    const marks = [{ ...verdict, candidateId: id(candidate) }];
    return (await this.tellAll({ ...options, marks })).marks[0];
  }

  /** Records what became of a candidate, the settings really run, readings, its batch or a note. */
  report(candidate: Ref, news: News, options: WriteOptions = {}): Promise<Response<"tell">> {
    return this.tellAll({ ...options, reports: [{ ...news, candidateId: id(candidate) }] });
  }

  /** Records choices, marks and reports, all or none. */
  tellAll(options: Options<"tell">): Promise<Response<"tell">> {
    return this.#call("tell", options);
  }

  async retract(choice: Ref, options: WriteOptions = {}): Promise<Choice> {
    return (await this.#call("retractChoice", { ...options, choiceId: id(choice) })).choice!;
  }

  async retractMark(mark: Ref, options: WriteOptions = {}): Promise<Mark> {
    return (await this.#call("retractMark", { ...options, markId: id(mark) })).mark!;
  }

  /** Records parts that the service did not propose, such as old runs or production. */
  async add(
    candidates: Request<"addCandidates">["candidates"],
    options: Omit<Options<"addCandidates">, "candidates"> = {},
  ): Promise<Candidate[]> {
    return (await this.#call("addCandidates", { ...options, candidates })).candidates;
  }

  importHistory(options: Options<"importHistory">): Promise<Response<"importHistory">> {
    return this.#call("importHistory", options);
  }

  async *candidates(filter: Filter<"listCandidates"> = {}): AsyncGenerator<Candidate> {
    const list = pages((at) => this.#call("listCandidates", { ...filter, ...at }));
    for await (const page of list) yield* page.candidates;
  }

  async *comparisons(filter: Filter<"listComparisons"> = {}): AsyncGenerator<Comparison> {
    const list = pages((at) => this.#call("listComparisons", { ...filter, ...at }));
    for await (const page of list) yield* page.comparisons;
  }

  async *choices(filter: Filter<"listChoices"> = {}): AsyncGenerator<Choice> {
    const list = pages((at) => this.#call("listChoices", { ...filter, ...at }));
    for await (const page of list) yield* page.choices;
  }

  async *marks(filter: Filter<"listMarks"> = {}): AsyncGenerator<Mark> {
    const list = pages((at) => this.#call("listMarks", { ...filter, ...at }));
    for await (const page of list) yield* page.marks;
  }

  /** The only recipes that may be proposed. It is empty if the study has no catalogue. */
  async catalogue(options: CallOptions = {}): Promise<Settings[]> {
    const list = pages(({ pageToken }) => this.#call("getCatalogue", { ...options, pageToken }));
    return (await collect(list)).flatMap((page) => recipesOf(page.catalogue));
  }

  /** What earlier Asks left to do: pending candidates and open comparisons. */
  async openWork(): Promise<{ candidates: Candidate[]; comparisons: Comparison[] }> {
    // Comparisons first: an Ask that lands in between then adds no part that is missing here.
    const comparisons = await collect(this.comparisons({ status: ComparisonStatus.OPEN }));
    const candidates = await collect(this.candidates({ status: CandidateStatus.PENDING }));
    return { candidates, comparisons };
  }

  /** The one recipe to run, with its window and the evidence for it. */
  async conclude(options: Options<"conclude"> = {}): Promise<Conclusion> {
    return (await this.#call("conclude", options)).conclusion!;
  }

  /** The best parts made so far, the surest first. `warnings` and `notices` are the list's own. */
  async recommend(
    options: Options<"recommend"> = {},
  ): Promise<Recommendation[] & { warnings?: string[]; notices?: Notice[] }> {
    const { recommendations, warnings, notices } = await this.#call("recommend", options);
    return Object.defineProperties(recommendations, {
      warnings: { value: warnings },
      notices: { value: notices },
    });
  }

  async predict(
    sets: Settings[][],
    options: Omit<Options<"predict">, "sets"> = {},
  ): Promise<Prediction[]> {
    const request = { ...options, sets: sets.map((settings) => ({ settings })) };
    return (await this.#call("predict", request)).predictions;
  }

  async diagnose(options: Options<"diagnose"> = {}): Promise<Diagnosis> {
    return (await this.#call("diagnose", options)).diagnosis!;
  }

  /** Whether the reference's recipe has drifted in production, and the settings to run now. */
  async watch(options: Options<"watch"> = {}): Promise<Watch> {
    return (await this.#call("watch", options)).watch!;
  }

  async attachPhoto(
    candidate: Ref,
    image: Uint8Array,
    options: WriteOptions = {},
  ): Promise<Candidate> {
    const request = { ...options, candidateId: id(candidate), image };
    return (await this.#call("attachPhoto", request)).candidate!;
  }

  async removePhoto(candidate: Ref, options: WriteOptions = {}): Promise<Candidate> {
    const request = { ...options, candidateId: id(candidate), remove: true };
    return (await this.#call("attachPhoto", request)).candidate!;
  }

  photo(candidate: Ref, options: CallOptions = {}): Promise<Response<"getPhoto">> {
    return this.#call("getPhoto", { ...options, candidateId: id(candidate) });
  }

  /** The study's definition and counts as they are now. */
  async info(options: CallOptions = {}): Promise<StudyInfo> {
    return (await this.#call("getStudy", options)).study!;
  }

  /** Changes what is given. A list is replaced whole; an undefined option gets its default. */
  async update(
    changes: Changes,
    { etag, earlierSettings, requestId, ...call }: UpdateOptions = {},
  ): Promise<StudyInfo> {
    const { options = {}, ...rest } = changes;
    const updateMask = [
      ...Object.entries(rest).flatMap(([key, value]) => (value === undefined ? [] : [key])),
      ...Object.keys(options).map((key) => `options.${key}`),
    ].map(snakeCase);
    const study = { ...changes, name: this.name, etag };
    const catalogue = changes.catalogue ?? undefined;
    const request = { study, updateMask, catalogue, earlierSettings, requestId };
    return (await this.#connection.call("updateStudy", request, call)).study!;
  }

  /** Removes the study with its history and photos, for good. */
  async delete(options: Options<"deleteStudy"> = {}): Promise<void> {
    await this.#call("deleteStudy", options);
  }

  async #answer(
    shown: Ref | readonly Ref[],
    answer: object,
    { judge, note, ...options }: Answer,
  ): Promise<Choice> {
    const set = isList(shown) ? { shownIds: shown.map(id) } : { comparisonId: id(shown) };
    const choices = [{ ...set, ...answer, judge, note }];
    return (await this.tellAll({ ...options, choices })).choices[0];
  }

  #call<M extends Method>(method: M, options: Options<M>): Promise<Response<M>> {
    return this.#connection.call(method, { ...options, study: this.name } as Request<M>, options);
  }
}

export async function* pages<Page extends { nextPageToken: string }>(
  fetch: (at: { pageSize: number; pageToken: string }) => Promise<Page>,
): AsyncGenerator<Page> {
  let pageToken = "";
  do {
    const page = await fetch({ pageSize: PAGE_SIZE, pageToken });
    yield page;
    pageToken = page.nextPageToken;
  } while (pageToken);
}

async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

function isList(refs: Ref | readonly Ref[]): refs is readonly Ref[] {
  return Array.isArray(refs);
}

function id(ref: Ref): string {
  return typeof ref === "string" ? ref : ref.id;
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
