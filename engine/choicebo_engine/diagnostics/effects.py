"""How each parameter moves each utility, on average over recipes that were made."""

import torch

from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.results import Effect, Interval
from choicebo_engine.study import Study

# Values along a range, and the most recipes that they are tried in. Cost: the product, squared.
_VALUES = 15
RECIPES = 12
_MOST_POINTS = 400


def effects(study: Study, restart: Posterior) -> tuple[Effect, ...]:
    """A parameter's importance counts its interactions too, which its average curve may hide."""
    judged = restart.edges.parts.tolist()
    curves, variations = [], []
    for parameter in study.space.parameters:
        values = parameter.sweep(_VALUES)
        count = max(1, min(RECIPES, len(judged), _MOST_POINTS // len(values)))
        recipes = [
            study.candidates[judged[k * len(judged) // count]].settings for k in range(count)
        ]
        varied = [study.space.varied(r, parameter.name, value) for r in recipes for value in values]
        mean, covariance = restart.at(torch.from_numpy(study.space.encode(varied))[None])
        mean, covariance = mean[0, :, 0], covariance[0, :, 0]
        centring = torch.eye(len(values), dtype=torch.float64) - 1 / len(values)
        averaging = centring.repeat(1, count) / count
        deviation = ((averaging @ covariance) * averaging).sum(-1).clamp(min=0).sqrt()
        curves.append((values, (mean @ averaging.T).tolist(), deviation.tolist()))
        variations.append(mean.unflatten(1, (count, -1)).var(-1, correction=0).mean(-1) + 1e-12)
    importance = torch.stack(variations) / torch.stack(variations).sum(0)
    return tuple(
        Effect(
            utility,
            parameter.name,
            float(importance[i, utility]),
            tuple(
                zip(values, map(Interval.around, means[utility], deviations[utility]), strict=True)
            ),
        )
        for utility in range(restart.state.outputs)
        for i, (parameter, (values, means, deviations)) in enumerate(
            zip(study.space.parameters, curves, strict=True)
        )
    )
