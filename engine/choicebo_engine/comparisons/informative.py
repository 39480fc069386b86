"""Picks the comparisons whose answers teach the most about the front.

An answer teaches much if samples from the posterior disagree on it, while one sample, looked at
twice by a noisy judge, agrees with itself. The log of the ratio of those two chances is the mutual
information between answer and utilities, in Rényi's order two. Pairs of samples that an earlier
pick already tells apart count for little, so the picks do not repeat one another.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from choicebo_engine.comparisons.backlog import MAX_BACKLOG, Members
from choicebo_engine.comparisons.linking import available_parts, barred_sets
from choicebo_engine.goals.baseline import MAX_UNSEEN, prune
from choicebo_engine.goals.goal import Goal
from choicebo_engine.likelihood.judge import answers, perceived, rankings
from choicebo_engine.study import Status, Study

# Sets that are scored for each new part, and among old parts. More find better ones, slowly.
SETS_FOR_A_NEW_PART = 128
SETS_AMONG_OLD_PARTS = 96
# A question must be worth this many nats. Higher spares the judge, and lower spares parts. For one
# recipe it is a ranking, which takes the judge longer.
LEAST_INFORMATION = {"front": 0.2, "one": 0.35}
# A part is a likely winner if its chance is at least this share of the surest part's. Lower shows
# the reference more often.
LIKELY_WINNER = 0.5
# The weight left to a pair of samples that an earlier pick tells apart. The judge may yet slip.
_TOLD_APART = 0.2
# Each sample is paired with this many others.
_PAIRINGS = 16
# In a large batch, each new part still gets this many sets scored.
_LEAST_SETS = 16
# Added to each chance of agreement, so that its log is finite when no pair of samples agrees.
_AGREEMENT_FLOOR = 0.01
# The relevance of a part that is on the front in no sample.
_LEAST_RELEVANCE = 1e-3
# Partners are drawn by how unsure their result against the anchor is, in this many samples, plus a
# floor that leaves every part a chance.
_PARTNER_SAMPLES = 32
_PARTNER_FLOOR = 0.02


def informative_sets(study: Study, goal: Goal, new: int, *, limit: int, seed: int) -> list[Members]:
    """Up to `limit` sets, with at least one for each of the study's last `new` candidates.

    If the limit is tight, new parts share sets. After those come sets for parts that are still
    unshown, and sets in which the reference meets the likely winners that it has not met.
    """
    generator, rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    first_new, hand = len(study.candidates) - new, available_parts(study, new)
    unshown = {*study.unshown(), *range(first_new, len(study.candidates))}
    parts = [i for i in hand if i in unshown or study.candidates[i].status is Status.MADE]
    if len(parts) < 2:
        parts = hand
    size = min(study.options.set_size, len(parts))
    if size < 2:
        return []
    values, threshold, relevance = _part_samples(study, goal, parts, generator)
    fresh, meetings = range(len(parts) - new, len(parts)), _meetings(study, parts, relevance)
    newcomers = [tuple(fresh[k::limit][:size]) for k in range(min(new, limit))]
    missed = [row for row, part in enumerate(parts) if part in unshown and part < first_new]
    owed = [*newcomers, *((row,) for row in reversed(missed)), *meetings][:limit]
    relevance[fresh] = 1.0

    share = max(_LEAST_SETS, SETS_FOR_A_NEW_PART // max(new, 1))
    anchors = [rows for rows in newcomers for _ in range(share)]
    anchors += [rows for rows in owed[len(newcomers) :] for _ in range(_LEAST_SETS)]
    old = rng.choice(len(parts), SETS_AMONG_OLD_PARTS, p=relevance / relevance.sum())
    anchors += [(row,) for row in old.tolist()]
    sets = np.unique(np.sort(_with_partners(anchors, values, size, rng)), axis=0)
    named = [tuple(parts[row] for row in members) for members in sets.tolist()]
    asked = barred_sets(study) | {frozenset(choice.shown) for choice in study.choices}
    available = np.array([frozenset(members) not in asked for members in named])

    questions = _Questions.of(study, values, threshold, relevance, sets, generator)

    picked: list[Members] = []
    while len(picked) < limit and available.any():
        worth = questions.worth()
        holding = (available & (np.isin(sets, rows).sum(1) == len(rows)) for rows in owed)
        wanted = next((rows for rows in holding if rows.any()), None)
        best = int(np.where(available if wanted is None else wanted, worth, -np.inf).argmax())
        if picked and wanted is None and worth[best] < LEAST_INFORMATION[study.options.aim]:
            break
        picked.append(named[best])
        owed = [rows for rows in owed if not set(rows) <= set(sets[best].tolist())]
        available[best], questions = False, questions.after(best)
    return picked


def by_worth(study: Study, goal: Goal, asked: list[Members], *, seed: int) -> list[Members]:
    """These sets, each worth the most once those before it are answered.

    A part that nobody has judged is paid for and unknown, so it counts as a likely winner.
    """
    generator, parts = torch.Generator().manual_seed(seed), sorted(set().union(*asked))
    values, threshold, relevance = _part_samples(study, goal, parts, generator)
    relevance[~np.isin(parts, goal.belief.judge.restarts.edges.parts)] = 1.0
    size = max(map(len, asked))  # a part that is shown twice ties with itself, and so adds nothing
    sets = np.searchsorted(parts, [(members * size)[:size] for members in asked])
    questions = _Questions.of(study, values, threshold, relevance, sets, generator)
    order: list[int] = []
    for _ in asked[:MAX_BACKLOG]:
        worth = questions.worth()
        worth[order] = -np.inf
        order.append(int(worth.argmax()))
        questions = questions.after(order[-1])
    return [asked[row] for row in dict.fromkeys([*order, *np.argsort(-questions.worth())])]


@dataclass(frozen=True)
class _Questions:
    """Sets that could be asked about, one in each row."""

    stakes: NDArray[np.float64]
    self_agreement: NDArray[np.float64]  # the log chance that a sample agrees with itself
    agreement: NDArray[np.float32]  # whether each pair of samples agrees
    weights: NDArray[np.float32]  # of those pairs

    @classmethod
    def of(
        cls,
        study: Study,
        values: Tensor,
        threshold: Tensor,
        relevance: NDArray[np.float64],
        sets: NDArray[np.int64],
        generator: torch.Generator,
    ) -> "_Questions":
        judge = rankings if study.seeks_one else answers
        looks = (perceived(values, generator).numpy().take(sets.T, 1) for _ in range(2))
        first, second = (judge(torch.from_numpy(look), threshold).numpy() for look in looks)
        shifts = torch.randperm(values.shape[-1] - 1, generator=generator)[:_PAIRINGS] + 1
        others = np.stack([np.roll(second, -shift, 1) for shift in shifts.tolist()], 1)
        agreement = (first[:, None] == others).reshape(len(sets), -1).astype(np.float32)
        return cls(
            np.sqrt(relevance[sets].max(1)),
            np.log((first == second).mean(1) + _AGREEMENT_FLOOR),
            agreement,
            np.ones(agreement.shape[1], np.float32),
        )

    def worth(self) -> NDArray[np.float64]:
        alike = self.agreement @ self.weights / self.weights.sum()
        return np.asarray(self.stakes * (self.self_agreement - np.log(alike + _AGREEMENT_FLOOR)))

    def after(self, row: int) -> "_Questions":
        kept = self.agreement[row].clip(_TOLD_APART)
        return replace(self, weights=self.weights / self.weights.max() * kept)


def _meetings(study: Study, parts: list[int], chances: NDArray[np.float64]) -> list[Members]:
    """Pairs of rows: a likely winner that has not met the reference, and the reference."""
    if study.reference not in parts:
        return []
    sets = (*(answer.shown for answer in study.choices), *study.open_comparisons)
    met = {study.reference, *(part for shown in sets if study.reference in shown for part in shown)}
    likely = [row for row in np.argsort(-chances) if chances[row] >= LIKELY_WINNER * chances.max()]
    return [(row, parts.index(study.reference)) for row in likely if parts[row] not in met]


def _part_samples(
    study: Study, goal: Goal, parts: list[int], generator: torch.Generator
) -> tuple[Tensor, Tensor, NDArray[np.float64]]:
    """Samples of these very parts' utilities and of τ, and each one's chance to be unbeaten."""
    model = goal.belief.judge
    points = goal.belief.surrogates.encode(*(study.candidates[i].settings for i in parts))
    judged = torch.isin(torch.tensor(parts), model.restarts.edges.parts)
    goal = goal.including(points[~judged][-MAX_UNSEEN:], generator)
    front, values = goal.front(points), goal.belief.of_parts(study, parts, generator)
    threshold = goal.belief.by_sample(model.habits.threshold)

    relevance = np.full(len(parts), _LEAST_RELEVANCE)
    leading = prune(front, generator)
    relevance[leading.numpy()] += front.rows(leading).members().double().mean(1).numpy()
    return values, threshold, relevance


def _with_partners(
    anchors: list[Members], values: Tensor, size: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Random sets that hold each row of `anchors`. Partners that may or may not beat its first
    part are favoured.
    """
    distinct, row = np.unique([rows[0] for rows in anchors], return_inverse=True)
    few = np.ascontiguousarray(values[..., :: max(1, values.shape[-1] // _PARTNER_SAMPLES)].numpy())
    doubt = []
    for anchor in few.swapaxes(0, 1)[distinct, :, None]:
        wins, loses = (few > anchor).all(0).mean(1), (few < anchor).all(0).mean(1)
        doubt.append(1 - wins**2 - loses**2 - (1 - wins - loses) ** 2)
    keys = np.log(np.stack(doubt) + _PARTNER_FLOOR)[row]
    keys = keys + rng.gumbel(size=keys.shape)
    for key, rows in zip(keys, anchors, strict=True):
        key[list(rows)] = np.inf
    return np.argpartition(-keys, size - 1, axis=1)[:, :size]
