// An answer in the making: what each tap does to it, and what it then says. No function here
// changes its arguments or touches the page. Parts are named by their aliases.

/**
 * @typedef {{part: string, trait: string, level: number}} Remark
 * @typedef {object} Draft
 * @property {string[][]} tiers The best first. A choice has one tier.
 * @property {string[] | null} rejected Those that will not do, while the others will. Null if the
 *   judge has not said.
 * @property {Record<string, number | undefined>} scores
 * @property {Remark[]} [remarks]
 */

/** @type {Draft} */
export const EMPTY = { tiers: [], rejected: null, scores: {} };

/** @param {Draft} draft */
export const isEmpty = (draft) => JSON.stringify(draft) === JSON.stringify(EMPTY);

/** @type {(draft: Draft, part: string) => number} */
export const tierOf = ({ tiers }, part) => tiers.findIndex((tier) => tier.includes(part));

/** @type {(draft: Draft, parts: string[]) => string[]} */
export const unplaced = (draft, parts) => parts.filter((part) => tierOf(draft, part) < 0);

/**
 * Puts a part next in the order, or `level` with the last. One that has a place loses it.
 * @type {(draft: Draft, part: string, level: boolean) => Draft}
 */
export function place(draft, part, level) {
  const { tiers } = draft;
  if (tierOf(draft, part) >= 0) {
    const without = tiers.map((tier) => tier.filter((each) => each !== part));
    return { ...draft, tiers: without.filter((tier) => tier.length) };
  }
  const before = level ? tiers.slice(0, -1) : tiers;
  return { ...draft, tiers: [...before, [...(tiers[before.length] ?? []), part]] };
}

/** @type {(draft: Draft, parts: string[]) => Draft} */
export function levelTheRest(draft, parts) {
  const rest = nextInLine(draft, parts);
  return rest.length ? { ...draft, tiers: [...draft.tiers, rest] } : draft;
}

/** @type {(draft: Draft, part: string) => Draft} */
export function toggleRejected(draft, part) {
  const was = draft.rejected ?? [];
  const rejected = was.includes(part) ? was.filter((each) => each !== part) : [...was, part];
  return { ...draft, rejected: rejected.length ? rejected : null };
}

/**
 * A remark takes the place of another on its part and trait. Made twice, it is taken back.
 * @type {(draft: Draft, remark: Remark) => Draft}
 */
export function toggleRemark(draft, remark) {
  const { part, trait } = remark;
  const others = (draft.remarks ?? []).filter((each) => each.part !== part || each.trait !== trait);
  const remarks = hasRemark(draft, remark) ? others : [...others, remark];
  return { ...draft, remarks: remarks.length ? remarks : undefined };
}

/** @type {(draft: Draft, remark: Remark) => boolean} */
export const hasRemark = ({ remarks = [] }, { part, trait, level }) =>
  remarks.some((each) => each.part === part && each.trait === trait && each.level === level);

/**
 * Says that just these will not do: all or none. Said twice, it is taken back.
 * @type {(draft: Draft, parts: string[]) => Draft}
 */
export function rejectJust(draft, parts) {
  return { ...draft, rejected: draft.rejected?.length === parts.length ? null : parts };
}

/**
 * The tiers, and after them a part whose place follows: the last one left, or the last that will do.
 * @type {(draft: Draft, parts: string[], rank: boolean) => string[][]}
 */
export function impliedTiers(draft, parts, rank) {
  const rest = nextInLine(draft, parts);
  return rank && draft.tiers.length && rest.length === 1 ? [...draft.tiers, rest] : draft.tiers;
}

/**
 * The fields of a NewChoice, or nothing while the draft is no answer yet. Where no part is placed,
 * a score or a verdict for every part is the answer.
 * @type {(draft: Draft, parts: string[], rank: boolean) => object | undefined}
 */
export function choiceOf(draft, parts, rank) {
  const tiers = impliedTiers(draft, parts, rank);
  if (tiers.length)
    return rank ? { ranked: tiers.map((ids) => ({ ids })) } : { chosenIds: tiers[0] };
  return parts.every((part) => likingOf(draft, part)) ? { byMarks: true } : undefined;
}

/**
 * The fields of each NewMark. A trait that the study has dropped meanwhile is not among `traits`.
 * @type {(draft: Draft, parts: string[], traits: string[]) => object[]}
 */
export function marksOf(draft, parts, traits) {
  return parts.flatMap((part) => {
    const own = (draft.remarks ?? []).filter((r) => r.part === part && traits.includes(r.trait));
    const remarks = Object.fromEntries(own.map(({ trait, level }) => [trait, level]));
    const liking = likingOf(draft, part);
    return liking || own.length ? { candidateId: part, ...liking, remarks } : [];
  });
}

/** @type {(draft: Draft, part: string) => object | undefined} */
function likingOf({ rejected, scores }, part) {
  if (!rejected && scores[part] === undefined) return undefined;
  return { acceptable: rejected ? !rejected.includes(part) : undefined, score: scores[part] };
}

/**
 * Of the parts without a place, those that will do come before the others.
 * @type {(draft: Draft, parts: string[]) => string[]}
 */
function nextInLine(draft, parts) {
  const rest = unplaced(draft, parts);
  const willDo = rest.filter((part) => !draft.rejected?.includes(part));
  return willDo.length ? willDo : rest;
}
