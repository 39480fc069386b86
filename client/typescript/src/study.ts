import type { CallOptions, Connection, Method, Request, Response } from "./connection.js";
import { type Candidate, CandidateStatus } from "./generated/choicebo/v1/candidate.js";
import { type Choice, type Comparison, ComparisonStatus } from "./generated/choicebo/v1/choice.js";
import type { Diagnosis, Prediction, Recommendation } from "./generated/choicebo/v1/insight.js";
import type { Study as StudyInfo } from "./generated/choicebo/v1/study.js";

export type Settings = Record<string, number | string>;
export type Definition = NonNullable<Request<"createStudy">["study"]>;
export type WriteOptions = CallOptions & { requestId?: string };

/** A candidate, a comparison or a choice, or its id. */
type Ref = string | { id: string };
type Options<M extends Method> = Omit<Request<M>, "study"> & CallOptions;
type Filter<M extends Method> = Omit<Options<M>, "pageSize" | "pageToken">;
type Answer = WriteOptions & { judge?: string; note?: string };
type News = Omit<NonNullable<Request<"tell">["reports"]>[number], "candidateId">;
type Changes = Pick<
  Definition,
  "parameters" | "constraints" | "objectives" | "options" | "note" | "paused"
>;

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

  /** New candidates to make, and comparisons to show. */
  ask(options: Options<"ask"> = {}): Promise<Response<"ask">> {
    return this.#call("ask", options);
  }

  /** Records the parts that nothing else shown clearly beats, in a comparison or any set. */
  tell(shown: Ref | readonly Ref[], chosen: readonly Ref[], options: Answer = {}): Promise<Choice> {
    const set = isList(shown) ? { shownIds: shown.map(id) } : { comparisonId: id(shown) };
    return this.#answer({ ...set, chosenIds: chosen.map(id) }, options);
  }

  /** Records that the judge cannot or will not answer. */
  skip(comparison: Ref, options: Answer = {}): Promise<Choice> {
    return this.#answer({ comparisonId: id(comparison), skip: true }, options);
  }

  /** Records what became of a candidate, its gauge readings or a note. */
  report(candidate: Ref, news: News, options: WriteOptions = {}): Promise<Response<"tell">> {
    return this.tellAll({ ...options, reports: [{ ...news, candidateId: id(candidate) }] });
  }

  /** Records choices and reports, all or none. */
  tellAll(options: Options<"tell">): Promise<Response<"tell">> {
    return this.#call("tell", options);
  }

  async retract(choice: Ref, options: WriteOptions = {}): Promise<Choice> {
    return (await this.#call("retractChoice", { ...options, choiceId: id(choice) })).choice!;
  }

  /** Records parts that the service did not propose. */
  async add(
    candidates: Request<"addCandidates">["candidates"],
    options: WriteOptions = {},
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

  /** What earlier Asks left to do: pending candidates and open comparisons. */
  async openWork(): Promise<{ candidates: Candidate[]; comparisons: Comparison[] }> {
    // Comparisons first: an Ask that lands in between then adds no part that is missing here.
    const comparisons = await collect(this.comparisons({ status: ComparisonStatus.OPEN }));
    const candidates = await collect(this.candidates({ status: CandidateStatus.PENDING }));
    return { candidates, comparisons };
  }

  /** The best parts made so far, the surest first. */
  async recommend(options: Options<"recommend"> = {}): Promise<Recommendation[]> {
    return (await this.#call("recommend", options)).recommendations;
  }

  async predict(sets: Settings[][], options: CallOptions = {}): Promise<Prediction[]> {
    const request = { ...options, sets: sets.map((settings) => ({ settings })) };
    return (await this.#call("predict", request)).predictions;
  }

  async diagnose(options: CallOptions = {}): Promise<Diagnosis> {
    return (await this.#call("diagnose", options)).diagnosis!;
  }

  async attachPhoto(
    candidate: Ref,
    image: Uint8Array,
    options: WriteOptions = {},
  ): Promise<Candidate> {
    const request = { ...options, candidateId: id(candidate), image };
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
    { etag, requestId, ...call }: WriteOptions & { etag?: string } = {},
  ): Promise<StudyInfo> {
    const { options = {}, ...rest } = changes;
    const updateMask = [
      ...Object.entries(rest).flatMap(([key, value]) => (value === undefined ? [] : [key])),
      ...Object.keys(options).map((key) => `options.${snakeCase(key)}`),
    ];
    const request = { study: { ...changes, name: this.name, etag }, updateMask, requestId };
    return (await this.#connection.call("updateStudy", request, call)).study!;
  }

  /** Removes the study with its history and photos, for good. */
  async delete(options: Options<"deleteStudy"> = {}): Promise<void> {
    await this.#call("deleteStudy", options);
  }

  async #answer(choice: object, { judge, note, ...options }: Answer): Promise<Choice> {
    return (await this.tellAll({ ...options, choices: [{ ...choice, judge, note }] })).choices[0];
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

function isList(shown: Ref | readonly Ref[]): shown is readonly Ref[] {
  return Array.isArray(shown);
}

function id(ref: Ref): string {
  return typeof ref === "string" ? ref : ref.id;
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
