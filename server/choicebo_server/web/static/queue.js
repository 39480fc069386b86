// Which open comparison a judge gets next.

import { call, study } from "./api.js";

// A longer view of the queue finds parts that are ready further back, and makes each poll dearer.
const LOOKAHEAD = 30;

export class Queue {
  comparisons = [];
  candidates = new Map();
  size = 0;
  #putOff = [];
  #fromTheBack = false;

  // Reads only lists, so it never waits for a fit. `shown` may have left the queue by now.
  static async read(judge, shown) {
    const { comparisons, totalSize } = await call("ListComparisons", {
      study,
      status: "COMPARISON_STATUS_OPEN",
      forJudge: judge,
      pageSize: LOOKAHEAD,
    });
    const ids = [...new Set([...comparisons, shown].flatMap((each) => each?.candidateIds ?? []))];
    const candidates = new Map();
    let pageToken = "";
    while (ids.length) {
      const page = await call("ListCandidates", { study, ids, pageSize: ids.length, pageToken });
      for (const candidate of page.candidates) candidates.set(candidate.id, candidate);
      if (!(pageToken = page.nextPageToken)) break;
    }
    return { comparisons, candidates, size: totalSize };
  }

  find(id) {
    return this.comparisons.find((each) => each.id === id);
  }

  next() {
    const ordered = this.#fromTheBack ? this.comparisons.toReversed() : this.comparisons;
    const rank = (each) => 2 * (this.#putOff.lastIndexOf(each.id) + 1) + this.mayBeUnmade(each);
    return ordered.toSorted((a, b) => rank(a) - rank(b))[0];
  }

  putOff(comparison) {
    this.#putOff.push(comparison.id);
  }

  // Two judges who meet at one comparison go on from opposite ends, and so share the work.
  turnRound() {
    this.#fromTheBack = !this.#fromTheBack;
  }

  // Controllers need not report a part as made, so a pending one may well be on the bench.
  mayBeUnmade(comparison) {
    return this.#parts(comparison).some((part) => part.status.endsWith("PENDING") && !part.photoId);
  }

  hasLostAPart(comparison) {
    return this.#parts(comparison).some((part) => !/(PENDING|MADE)$/.test(part?.status));
  }

  #parts(comparison) {
    return comparison.candidateIds.map((id) => this.candidates.get(id));
  }
}
