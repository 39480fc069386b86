"""Whether a recipe that was made before teaches more, if made again, than a new one.

What a part teaches is its knowledge gradient (Frazier, Powell and Dayanik, 2009): by how much the
best expected merit is expected to rise once the part has been judged. A part shows its recipe only
through its own luck and its batch's. So a known recipe is worth making again where parts scatter,
and where it tells the batch's shift from the merits of the batch's other parts.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.goals.aims import ASSURANCE, alike
from choicebo_engine.goals.goal import Goal
from choicebo_engine.likelihood.judge import perceived
from choicebo_engine.likelihood.terms import liking
from choicebo_engine.proposals.holding import waiting_parts
from choicebo_engine.space import Region
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Status, Study

# Samples behind the covariances. Each is known to about a sixteenth of its scale.
REPEAT_SAMPLES = 256
# The newest parts of a batch that the next one is weighed beside.
_BATCH_MATES = 16
_OUTCOMES = torch.special.ndtri((torch.arange(64) + 0.5) / 64)


@dataclass(frozen=True)
class Repeats:
    goal: Goal
    made: Tensor  # the recipes that a conclusion would choose among
    mates: Tensor  # those of the batch so far
    coming: Tensor  # those of the parts of any batch that have yet to be judged

    @classmethod
    def of(
        cls, goal: Goal, made: Tensor, study: Study, batch: str, generator: torch.Generator
    ) -> "Repeats":
        """Parts of the batch that have been judged are part of the belief, and so are no mates."""
        unjudged = sorted(waiting_parts(study).union(study.having(Status.PENDING)))
        points = goal.belief.surrogates.encode(*(study.candidates[i].settings for i in unjudged))
        mates = points[[study.candidates[i].batch == batch for i in unjudged]]
        return cls(goal, made, made[:0], points).beside(mates, generator)

    def beside(self, points: Tensor, generator: torch.Generator) -> "Repeats":
        goal = self.goal.including(points[-_BATCH_MATES:], generator)
        return replace(self, goal=goal, mates=torch.cat([self.mates, points])[-_BATCH_MATES:])

    def most_teaching(self, new: Array, region: Region, generator: torch.Generator) -> Array:
        """`new`, or the leader's or the reference's recipe if the region has it: (1, columns).

        The reference's is no option once it is surely worse, nor is one with a part to be judged.
        """
        goal = self.goal
        known = [self.made[goal.score(self.made).argmax(0, keepdim=True)]]
        if goal.today and alike(goal, goal.belief.at(known[0])).chance(goal.today) > 1 - ASSURANCE:
            known.append(goal.today.points)
        coming = torch.cat([self.coming, self.mates])
        known = [point for point in known if not (coming == point).all(1).any()]
        snapped = (region.snap(point.numpy()) for point in known)
        allowed = [
            a for a, b in zip(snapped, known, strict=True) if len(a) and np.allclose(a, b, 0, 1e-9)
        ]
        options = torch.from_numpy(np.concatenate([new, *allowed]))
        worth = self.teaching(options, generator)
        return options[worth.argmax(0, keepdim=True)].numpy()

    def teaching(self, options: Tensor, generator: torch.Generator) -> Tensor:
        """For a part of each of these recipes, as the next of the batch."""
        goal, parts = self.goal, torch.cat([self.mates, options])
        rivals = goal.belief.at(torch.cat([self.made, parts]))
        luck = goal.belief.luck(torch.zeros(len(parts)), generator)
        seen = liking(perceived(rivals.utilities[:, len(self.made) :] + luck, generator))
        seen = seen - rivals.liking[: len(self.made)].mean(0)  # a judge sees only differences
        news = torch.linalg.qr((seen - seen.mean(1, keepdim=True))[: len(self.mates)].T).Q
        seen = (seen - seen.mean(1, keepdim=True))[len(self.mates) :]
        seen = seen - seen @ news @ news.T
        merits = goal.merit(rivals)[0]
        within = goal.within(rivals)
        merits = merits.mean(1).min().lerp(merits, within)
        slopes = (seen / seen.norm(dim=1, keepdim=True)) @ merits.T / merits.shape[1] ** 0.5
        # What the batch's other parts will show moves the means too, so the gain is over that.
        shown = torch.randn(len(self.mates), len(_OUTCOMES) // 2, generator=generator)
        moved = (merits @ news / merits.shape[1] ** 0.5) @ torch.cat([shown, -shown], 1)
        means: Tensor = merits.mean(1, keepdim=True) + moved
        after: Tensor = (means[..., None] + slopes[..., None, None] * _OUTCOMES).amax(1)
        return (after - means.amax(0)[:, None]).mean((1, 2))
