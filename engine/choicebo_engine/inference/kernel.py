"""The prior over one value of a part, as a sum of named terms.

    value = hill + linear + quadratic + rough    of its recipe and context
          + batch + drift + luck                 of this very part, in `basis.py`

The hill is the prior's mean, and the rest are Gaussian processes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import pad

from choicebo_engine.outliers.settings import far_out

# The weight of what earlier studies expect, as (mean, standard deviation) in amplitudes of the
# linear trend. A higher mean gains more from a related study, and loses more to any other.
EARLIER_WEIGHT = (4.0, 2.5)
# A part's luck has Student's distribution with this many degrees of freedom. Fewer set an odd part
# aside sooner, and oftener take a narrow peak for one.
LUCK_FREEDOM = 4.0
# Added to the diagonal, as a share of it, so that twin recipes keep it positive definite.
JITTER = 1e-6
# Settings further than this many spans from the frame's centre count as that far, so that distances
# stay within what a double resolves.
_REACH = 10.0

Trend = Callable[[Tensor], Tensor]  # from (..., columns) to (..., any)
Each = TypeVar("Each")


class Terms(NamedTuple, Generic[Each]):
    hill: Each
    linear: Each
    quadratic: Each
    rough: Each
    batch: Each
    drift: Each
    luck: Each


# A kernel's parameters end with the log amplitude of each term.
AMPLITUDES = len(Terms._fields)


class Hill(NamedTuple):
    """Where a value is expected to peak. It falls away along the columns that are `sloped`."""

    summit: Tensor  # (columns,), encoded
    doubt: float  # the standard deviation of each of its columns
    sloped: Tensor


@dataclass(frozen=True)
class Shape:
    """What is believed of a value before any part is made. The observation's noise is one."""

    amplitudes: Terms[float]  # their medians, each uncertain by a factor of e
    lengthscale: float  # its median, as a share of a range, over √inputs. Also within e
    ridges: int = 0  # directions across the settings, along which the value may change faster


@dataclass(frozen=True)
class Kernel:
    """A family of priors over encoded settings.

    Its `parameters` are (..., any): the log lengthscales, the ridges' directions, the summit, and
    the log amplitudes. `low` and `span` frame the data as well as the bounds, which may have been
    narrowed since, but no outlier.
    """

    family: str
    inputs: int
    low: Tensor
    span: Tensor
    shape: Shape
    hill: Hill | None = None
    earlier: Trend | None = None  # what earlier studies expect: on average, then in detail

    @classmethod
    def around(
        cls, points: Tensor, shape: Shape, *, family: str, inputs: int, hill: Hill | None = None
    ) -> "Kernel":
        corners = points.new_tensor([[0.0], [1.0]]).expand(2, points.shape[1])
        usual = points.masked_fill(torch.from_numpy(far_out(points.numpy())), 0.5)
        low, high = torch.cat([usual, corners]).aminmax(dim=0)
        return cls(family, inputs, low, high - low, shape, hill)

    @cached_property
    def prior(self) -> torch.distributions.Normal:
        columns, lengthscale = len(self.low), self.shape.lengthscale * math.sqrt(self.inputs)
        rows = [(math.log(lengthscale), 1.0)] * columns
        rows += [(0.0, 1.0 / lengthscale)] * (self.shape.ridges * columns)
        if self.hill:
            rows += [(x, self.hill.doubt) for x in self._framed(self.hill.summit).tolist()]
        rows += [(math.log(amplitude), 1.0) for amplitude in self.shape.amplitudes]
        mean, deviation = torch.tensor(rows, dtype=torch.float64).T
        return torch.distributions.Normal(mean, deviation, validate_args=False)

    def log_prior(self, parameters: Tensor) -> Tensor:
        """Zero at the mode, so that fits with different numbers of utilities compare."""
        return -0.5 * ((parameters - self.prior.mean) / self.prior.stddev).square().sum(-1)

    @staticmethod
    def amplitudes(parameters: Tensor) -> Terms[Tensor]:
        """Each is (..., 1, 1)."""
        return Terms(*parameters[..., -AMPLITUDES:, None, None].exp().unbind(-3))

    def mean(self, parameters: Tensor, points: Tensor) -> Tensor:
        """(..., len(points)). A hill's flanks flatten, since one bad part is much like another."""
        amplitudes = self.amplitudes(parameters)
        mean = 0 * amplitudes.hill[..., 0] * points.new_zeros(points.shape[:-1])
        if self.hill:
            summit = parameters[..., None, -AMPLITUDES - len(self.low) : -AMPLITUDES]
            offsets = self._stretched(
                parameters, (self._framed(points) - summit) * self.hill.sloped
            )
            mean = amplitudes.hill[..., 0] * (1 - offsets.square().sum(-1).log1p())
        if self.earlier:
            weight = EARLIER_WEIGHT[0] * amplitudes.linear[..., 0]
            mean = mean + weight * self.earlier(points)[..., 0]
        return mean

    def covariance(self, parameters: Tensor, a: Tensor, b: Tensor) -> Tensor:
        """(..., len(a), len(b)), between recipes."""
        at_a = self._features(parameters, a)
        at_b = at_a if a is b else self._features(parameters, b)
        rough = _correlation(self.family, at_a.stretched, at_b.stretched)
        return rough * (at_a.roughness * at_b.roughness.mT) + at_a.trends @ at_b.trends.mT

    def variance(self, parameters: Tensor, points: Tensor) -> Tensor:
        _, roughness, trends = self._features(parameters, points)
        return roughness[..., 0].square() + trends.square().sum(-1)

    def trends(self, points: Tensor) -> Tensor:
        """(..., 2 × columns + 1): each column, its square, and a constant."""
        centred = 2 * self._framed(points)
        return pad(torch.cat([centred, centred.square() - 1 / 3], -1), (0, 1), value=1.0)

    def _framed(self, points: Tensor) -> Tensor:
        return ((points - self.low) / self.span - 0.5).clamp(-_REACH, _REACH)

    def _stretched(self, parameters: Tensor, framed: Tensor) -> Tensor:
        """In lengthscales: along each column, and then across each ridge."""
        columns, ridges = len(self.low), self.shape.ridges
        along = framed * (-parameters[..., None, :columns]).exp()
        if not ridges:
            return along
        directions = parameters[..., columns : columns * (1 + ridges)].unflatten(-1, (ridges, -1))
        return torch.cat([along, framed @ directions.mT], -1)

    def _features(self, parameters: Tensor, points: Tensor) -> "_Features":
        amplitudes, framed = self.amplitudes(parameters), self._framed(points)
        centred = 2 * framed
        linear = pad(centred, (0, 1), value=1.0)
        if self.earlier:
            linear = torch.cat([linear, EARLIER_WEIGHT[1] * self.earlier(points)[..., 1:]], -1)
        trends = [linear * amplitudes.linear, (centred.square() - 1 / 3) * amplitudes.quadratic]
        # Beyond the frame the rough term grows as fast as the trends do. So a forecast there has a
        # wide range, and a mistyped part has no leverage on them.
        beyond = (centred.abs() - 1).relu().square().sum(-1, keepdim=True)
        roughness = amplitudes.rough * (1 + beyond)
        return _Features(self._stretched(parameters, framed), roughness, torch.cat(trends, -1))


class _Features(NamedTuple):
    stretched: Tensor
    roughness: Tensor
    trends: Tensor


def _correlation(family: str, a: Tensor, b: Tensor) -> Tensor:
    squares = a.square().sum(-1)[..., None] + b.square().sum(-1)[..., None, :] - 2 * a @ b.mT
    if family == "rbf":
        return (-0.5 * squares).exp()
    r = ({"matern32": 3, "matern52": 5}[family] * squares).clamp(min=1e-30).sqrt()
    return (1 + r if family == "matern32" else 1 + r + r.square() / 3) * (-r).exp()
