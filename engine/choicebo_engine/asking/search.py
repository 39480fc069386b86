"""New parts from the design while it lasts and then from the model, with their comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from choicebo_engine.asking.plan import Plan
from choicebo_engine.comparisons import backlog, linking
from choicebo_engine.comparisons.backlog import Members
from choicebo_engine.proposals.design import design
from choicebo_engine.proposals.small_steps import first_steps, small_steps
from choicebo_engine.results import Proposal
from choicebo_engine.study import Study

# Samples behind the pick of comparisons.
_COMPARISON_SAMPLES = 128


def search(plan: Plan, count: int, seed: int, checkpoint: bytes) -> Proposal:
    study, live, rng = plan.study, plan.study.options.live, np.random.default_rng(seed)
    to_design = count
    if study.is_judged() if live else study.has_evidence():
        size = first_steps(study, plan.region) if live else study.initial_candidates
        to_design = min(count, max(0, size - len(study.tried())))
    head_start = None
    if to_design and study.has_head_start() and not live:
        from choicebo_engine.learning.surrogates import Surrogates
        from choicebo_engine.proposals.head_start import HeadStart

        surrogates = Surrogates.of(study, seed=seed, checkpoint=checkpoint)
        head_start, checkpoint = HeadStart.of(surrogates), surrogates.checkpoint.write(study)
    start = small_steps if live else partial(design, head_start=head_start)
    ask = _Ask(plan.with_points(start(plan.walk, to_design, rng)), count, rng, checkpoint)
    if to_design < count or (not ask.plan.new and study.is_judged()):
        return ask.from_model(study, count - to_design)
    return ask.filled_up().linked()


@dataclass(frozen=True)
class _Ask:
    plan: Plan
    count: int
    rng: np.random.Generator
    checkpoint: bytes

    def from_model(self, before: Study, missing: int) -> Proposal:
        """`before` is the study without the plan's parts."""
        import torch

        from choicebo_engine.comparisons.informative import by_worth, informative_sets
        from choicebo_engine.goals.aims import goal_of
        from choicebo_engine.goals.live import guarded
        from choicebo_engine.learning.surrogates import Surrogates
        from choicebo_engine.proposals.batch import PROPOSAL_SAMPLES, propose

        fitting, sampling, searching, comparing = self.rng.integers(2**62, size=4).tolist()
        surrogates = Surrogates.of(before, seed=fitting, checkpoint=self.checkpoint)
        plan, generator = self.plan, torch.Generator().manual_seed(sampling)
        if missing:
            goal = goal_of(surrogates, plan.region.context, PROPOSAL_SAMPLES, generator)
            points = propose(
                plan.study,
                guarded(goal, plan.region),
                plan.region,
                missing,
                acquisition=before.options.acquisition,
                seed=searching,
                walk=plan.walk,
                batch=plan.batch,
            )
            plan = plan.with_points(points)
        ask = replace(self, plan=plan, checkpoint=surrogates.checkpoint.write(before)).filled_up()
        if not surrogates.judge:
            return ask.linked()
        study, new, waiting = ask.plan.study, len(ask.plan.new), backlog.backlog(before)
        goal = goal_of(surrogates, plan.region.context, _COMPARISON_SAMPLES, generator)
        limit = backlog.most_questions(study, new)
        sets = ask.at_least_one(informative_sets(study, goal, new, limit=limit, seed=comparing))
        order = by_worth(study, goal, [*sets, *waiting], seed=comparing) if waiting else sets
        return ask.proposal(sets, order, backlog.stale(order, sets))

    def filled_up(self) -> "_Ask":
        """A batch gets repeats if only its per-batch settings have cut it short."""
        plan = self.plan
        if len(plan.new) == self.count or not plan.walk.per_batch or plan.study.options.live:
            return self
        is_exhausted = not len(plan.region.design(1, plan.study.tried(), self.rng))
        return self if is_exhausted else replace(self, plan=plan.filled_up(self.count))

    def linked(self) -> Proposal:
        """Without a model all comparisons count alike, so the oldest come first and go stale."""
        study, new = self.plan.study, len(self.plan.new)
        sets = linking.linking_sets(study, new, limit=backlog.most_questions(study, new))
        sets, waiting = self.at_least_one(sets), backlog.backlog(study)
        return self.proposal(sets, [*waiting, *sets], backlog.stale(waiting[::-1], sets))

    def at_least_one(self, sets: list[Members]) -> list[Members]:
        """An Ask that gives no part was made for its comparisons."""
        return sets if sets or self.plan.new else linking.any_set(self.plan.study, 0, self.rng)

    def proposal(
        self, sets: Sequence[Members], order: Sequence[Members], stale: Sequence[Members]
    ) -> Proposal:
        return Proposal(
            self.plan.new,
            tuple(tuple(self.rng.permutation(members).tolist()) for members in sets),
            exhausted=len(self.plan.new) < self.count,
            checkpoint=self.checkpoint,
            order=tuple(order),
            stale=tuple(stale),
        )
