"""Where each part made stands, and the few that cover the front."""

from dataclasses import dataclass

import torch
from torch import Tensor

from choicebo_engine.conclusions import flags
from choicebo_engine.conclusions.figures import beats_reference
from choicebo_engine.conclusions.record import Record, records
from choicebo_engine.conclusions.suspects import suspects
from choicebo_engine.goals.aims import goal_of, sought
from choicebo_engine.goals.baseline import baseline, prune
from choicebo_engine.goals.goal import Goal
from choicebo_engine.goals.hypervolume import Front, Hypervolume
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.results import Recommendation
from choicebo_engine.space import Settings

# Samples behind each probability. Its standard error is at most 0.03.
STANDING_SAMPLES = 256
# A part is believed unbeaten if its chance is at least this share of the surest part's.
BELIEVED = 0.4
# The default recommendation stops once it holds this share of what all believed parts hold, or at
# this length. More of either comes nearer to the whole front, and is longer to read.
COVERAGE = 0.999
READABLE = 20
# A part that wins this share of its pairs, and beats the recommended parts, is listed with them.
LUCKY = 0.9


@dataclass(frozen=True)
class Standings:
    """The parts that contend for the front, oldest first. Each stands for its recipe."""

    goal: Goal
    context: Settings
    parts: list[int]
    recipes: Tensor
    front: Front
    probabilities: Tensor
    volumes: Tensor  # (parts, directions)

    @classmethod
    def of(cls, surrogates: Surrogates, context: Settings, *, seed: int) -> "Standings":
        generator = torch.Generator().manual_seed(seed)
        parts, recipes = baseline(surrogates.study, context)
        goal = goal_of(surrogates, context, STANDING_SAMPLES, generator)
        leading = prune(goal.front(recipes, parts), generator)
        parts, recipes = [parts[row] for row in leading], recipes[leading]
        goal = goal.including(recipes, generator)
        front = goal.front(recipes, parts)
        chances = front.members().double().mean(1)
        volumes = Hypervolume.of(front, generator).volumes(front).flatten(1)
        return cls(goal, context, parts, recipes, front, chances, volumes)

    def recommendation(self, limit: int | None) -> tuple[Recommendation, ...]:
        study, picked = self.goal.belief.study, self._picked(limit)
        if not picked:
            return ()
        leaders, found = self._leaders(picked), suspects(study)
        lucky = self._lucky(picked)
        picked += [row for row in lucky if row not in picked][: (limit or READABLE) - len(picked)]
        first = picked[:1] if study.seeks_one else []
        picked.sort(key=lambda row: (row not in first, -float(self.probabilities[row])))
        return tuple(
            Recommendation(
                self.parts[row],
                float(self.probabilities[row]),
                beats_reference(self.goal.belief.at(self.recipes[row, None]), self.goal.today)[0],
                tuple(name for name, leader in leaders.items() if leader == row),
                flags.of_part(study, self.parts[row], self.context, found)
                + ((lucky[row].as_warning(),) if row in lucky else ()),
            )
            for row in picked
        )

    def progress(self) -> Tensor:
        """The share of today's volume that was held once each part had been made."""
        held = self.volumes.cummax(0).values.sum(1)
        return held / held[-1].clamp(min=1e-12)

    def _picked(self, limit: int | None) -> list[int]:
        """Greedy by the volume that each part adds, so that the list spans the front."""
        chance = self.probabilities
        believed = (chance >= BELIEVED * chance.max()) & (chance > 0)
        if not believed.any():
            return []
        first = [self._best()] if self.goal.belief.study.seeks_one else []
        rows = [row for row in believed.nonzero()[:, 0].tolist() if row not in first]
        enough = COVERAGE * self.volumes[first + rows].amax(0).sum() if limit is None else torch.inf
        held, picked = self.volumes[first].sum(0), list(first)
        while rows and len(picked) < (limit or READABLE) and (not picked or held.sum() < enough):
            picked.append(rows.pop(int(torch.maximum(self.volumes[rows], held).sum(1).argmax())))
            held = torch.maximum(held, self.volumes[picked[-1]])
        return picked

    def _best(self) -> int:
        """As a conclusion is picked. The likeliest to be best may be only the least known."""
        scores = self.goal.score(self.recipes)
        return int(scores.masked_fill(~self.front.within.any(1), -torch.inf).argmax())

    def _lucky(self, picked: list[int]) -> dict[int, Record]:
        """The rows of parts that the judges put above the picks, against the model's belief."""
        answers = self.goal.belief.study.training_choices()
        overall, direct = records(answers), records(answers, [self.parts[row] for row in picked])
        doubted = self.probabilities < BELIEVED * self.probabilities.max()
        keeps = self.front.within.double().mean(1) >= 0.5
        return {
            row: overall[part]
            for row, part in enumerate(self.parts)
            if overall[part].share >= LUCKY and direct[part].share > 0.5
            if doubted[row] and keeps[row]
        }

    def _leaders(self, rows: list[int]) -> dict[str, int]:
        """For each thing that a part can be best at, the row that is."""
        surrogates, recipes, merits = self.goal.belief.surrogates, self.recipes[rows], {}
        values = self.goal.belief.at(recipes)
        if surrogates.judge:
            merits["overall liking"] = values.liking.mean(1)
            if len(utilities := surrogates.judge.best_restart.relative(recipes)[0][0]) > 1:
                merits |= {f"criterion {k}": each for k, each in enumerate(utilities, 1)}
        merits |= {name: samples.mean(1) for name, samples in sought(values).items()}
        return {name: rows[int(merit.argmax())] for name, merit in merits.items()}
