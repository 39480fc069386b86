"""The prior over one value of a part, as a sum of named terms.

    value = hill + tuning − traits + linear + quadratic + rough    of its recipe and context
          + batch + drift + luck                                   of this very part, in `basis.py`

The hill, the bump that tuning has left at today's recipe and the traits' mean cost are the prior's
mean. The rest are Gaussian processes.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import pad

from choicebo_engine.outliers.settings import far_out

# The weight of what earlier studies expect, as (mean, standard deviation) in amplitudes of the
# linear trend. A higher mean gains more from a related study, and loses more to any other.
EARLIER_WEIGHT = (4.0, 2.5)
# A part's luck has Student's t distribution with this many degrees of freedom. Fewer discount an
# outlying part sooner, and more often mistake a narrow peak for an outlier.
LUCK_FREEDOM = 4.0
# The prior standard deviation of the log of a trait's weight and of these terms' amplitudes. It is
# wide because each is negligible in one plant, and outweighs the recipe's effect in another.
WIDE_DOUBT = 1.2
_IN_WIDE_DOUBT = ("batch", "drift", "luck", "tuning")
# Added to the diagonal, as a share of it, so that twin recipes keep it positive definite.
JITTER = 1e-6
# Settings further than this many spans from the frame's centre count as that far, so that distances
# stay within what a double resolves.
_REACH = 10.0

Trend = Callable[[Tensor], Tensor]  # from (points, columns) to (points, any)
Each = TypeVar("Each")


class Terms(NamedTuple, Generic[Each]):
    hill: Each
    linear: Each
    quadratic: Each
    rough: Each
    batch: Each
    drift: Each
    luck: Each
    traits: Each
    tuning: Each


# A kernel's parameters end with the log amplitude of each term.
AMPLITUDES = len(Terms._fields)


class Hill(NamedTuple):
    """Where a value is expected to peak. It falls away along the columns that are `sloped`."""

    summit: Tensor  # (columns,), encoded
    doubt: float  # the standard deviation of each of its columns
    sloped: Tensor
    tuned: Tensor | None = None  # a recipe that people have tuned: (1, columns)


@dataclass(frozen=True)
class Shape:
    """What is believed of a value before any part is made. The observation's noise is one."""

    amplitudes: Mapping[str, float]  # the median of each of the `Terms` that it has
    lengthscale: float  # its median, as a share of a range, over √inputs
    doubt: float = 1.0  # the standard deviation of the logs of these, for the recipe's terms
    ridges: int = 0  # directions across the settings, along which the value may change faster
    sparse: bool = False  # whether a setting's slope shrinks as its lengthscale grows


@dataclass(frozen=True)
class Kernel:
    """A family of priors over encoded settings.

    Its `parameters` are (..., any): the log lengthscales, the ridges' directions, the summit, each
    trait's log weight, and the log amplitudes. `low` and `span` frame the data as well as the
    bounds, which may have been narrowed since, but no outlier.
    """

    family: str
    inputs: int
    low: Tensor
    span: Tensor
    shape: Shape
    hill: Hill | None = None
    earlier: Trend | None = None  # what earlier studies expect: on average, then in detail
    costs: Trend | None = None  # of each trait: (points, traits, its mean and then its features)
    traits: int = 0
    slopes: Tensor | None = None  # the prior mean of each setting's slope: (outputs, columns, 1)

    @classmethod
    def around(
        cls, points: Tensor, shape: Shape, *, family: str, inputs: int, hill: Hill | None = None
    ) -> "Kernel":
        corners = points.new_tensor([[0.0], [1.0]]).expand(2, points.shape[1])
        usual = points.masked_fill(torch.from_numpy(far_out(points.numpy())), 0.5)
        low, high = torch.cat([usual, corners]).aminmax(dim=0)
        return cls(family, inputs, low, high - low, shape, hill)

    @property
    def lengthscale(self) -> float:
        return self.shape.lengthscale * math.sqrt(self.inputs)

    @cached_property
    def prior(self) -> torch.distributions.Normal:
        columns, lengthscale = len(self.low), self.lengthscale
        medians, doubt = self.shape.amplitudes, self.shape.doubt
        rows = [(math.log(lengthscale), doubt)] * columns
        rows += [(0.0, 1 / lengthscale)] * (self.shape.ridges * columns)
        if self.hill:
            rows += [(x, self.hill.doubt) for x in self.framed(self.hill.summit).tolist()]
        rows += [(0.0, WIDE_DOUBT)] * self.traits
        rows += [
            (math.log(medians.get(name, 1)), WIDE_DOUBT if name in _IN_WIDE_DOUBT else doubt)
            for name in Terms._fields
        ]
        mean, deviation = torch.tensor(rows, dtype=torch.float64).T
        return torch.distributions.Normal(mean, deviation, validate_args=False)

    def log_prior(self, parameters: Tensor) -> Tensor:
        """Zero at the mode, so that fits with different numbers of utilities can be compared."""
        return -0.5 * ((parameters - self.prior.mean) / self.prior.stddev).square().sum(-1)

    @staticmethod
    def amplitudes(parameters: Tensor) -> Terms[Tensor]:
        """Each is (..., 1, 1)."""
        return Terms(*parameters[..., -AMPLITUDES:, None, None].exp().unbind(-3))

    def given(self, parameters: Tensor) -> "Process":
        columns, amplitudes = len(self.low), self.amplitudes(parameters)
        ends = [columns, columns * (1 + self.shape.ridges), -AMPLITUDES - self.traits, -AMPLITUDES]
        lengthscales, ridges, summit, weights, _ = parameters.tensor_split(ends, -1)
        metric = [(-lengthscales).exp().diag_embed(), ridges.unflatten(-1, (-1, columns)).mT]
        return Process(
            self,
            amplitudes,
            torch.cat(metric, -1),
            summit[..., None, :],
            amplitudes.traits * weights[..., None, :].exp(),
        )

    def trends(self, points: Tensor) -> Tensor:
        """(..., 2 × columns + 1): each column, its square, and a constant."""
        centred = 2 * self.framed(points)
        return pad(torch.cat([centred, centred.square() - 1 / 3], -1), (0, 1), value=1.0)

    def framed(self, points: Tensor) -> Tensor:
        return ((points - self.low) / self.span - 0.5).clamp(-_REACH, _REACH)


@dataclass(frozen=True)
class Process:
    """The prior over recipes, for given parameters."""

    kernel: Kernel
    amplitudes: Terms[Tensor]
    metric: Tensor  # takes offsets to lengthscales: along each column, and then across each ridge
    summit: Tensor
    weights: Tensor  # of the traits: (..., 1, traits)

    def at(self, points: Tensor) -> "Features":
        kernel, amplitudes, framed = self.kernel, self.amplitudes, self.kernel.framed(points)
        centred, mean = 2 * framed, amplitudes.hill * points.new_zeros(len(points), 1)
        linear, square = centred, centred.square() - 1 / 3
        if kernel.shape.sparse:
            relevance = self.metric.diagonal(dim1=-2, dim2=-1)[..., None, :] * kernel.lengthscale
            linear, square = linear * relevance, square * relevance
        linear = pad(linear, (0, 1), value=1.0)
        if hill := kernel.hill:  # the log flattens it far out, where all parts are equally poor
            mean = amplitudes.hill * (1 - self._squares(hill, framed - self.summit).log1p())
        if hill and hill.tuned is not None:
            squares = self._squares(hill, framed - kernel.framed(hill.tuned))
            mean = mean + amplitudes.tuning / (1 + squares)
        if kernel.earlier:
            earlier = kernel.earlier(points)
            mean = mean + EARLIER_WEIGHT[0] * amplitudes.linear * earlier[:, :1]
            linear = torch.cat([linear, EARLIER_WEIGHT[1] * earlier[:, 1:]], -1)
        if kernel.slopes is not None:
            mean = mean + amplitudes.hill * (centred @ kernel.slopes)
        trends = [linear * amplitudes.linear, square * amplitudes.quadratic]
        if kernel.costs:
            costs = kernel.costs(points)
            mean = mean - costs[..., 0] @ self.weights.mT
            trends.append((costs[..., 1:] * self.weights[..., None]).flatten(-2))
        # Beyond the frame the rough term grows as fast as the trends do. So a forecast there has a
        # wide range, and a mistyped part has no leverage on them.
        beyond = (centred.abs() - 1).relu().square().sum(-1, keepdim=True)
        roughness = amplitudes.rough * (1 + beyond)
        return Features(kernel.family, mean, framed @ self.metric, roughness, torch.cat(trends, -1))

    def _squares(self, hill: Hill, offsets: Tensor) -> Tensor:
        return (offsets * hill.sloped @ self.metric).square().sum(-1, keepdim=True)


@dataclass(frozen=True)
class Features:
    """What the prior needs to know of some recipes: (..., recipes, any)."""

    family: str
    mean: Tensor
    stretched: Tensor
    roughness: Tensor
    trends: Tensor

    @property
    def variance(self) -> Tensor:
        return self.roughness[..., 0].square() + self.trends.square().sum(-1)

    def covariance(self, other: "Features") -> Tensor:
        a, b = self.stretched, other.stretched
        squares = a.square().sum(-1)[..., None] + b.square().sum(-1)[..., None, :] - 2 * a @ b.mT
        correlation: Tensor = _Correlation.apply(squares, self.family)  # type: ignore[no-untyped-call]
        return correlation * (self.roughness * other.roughness.mT) + self.trends @ other.trends.mT

    def in_sets(self, members: int) -> "Features":
        return Features(self.family, *(t.unflatten(-2, (-1, members)) for t in self._tensors))

    def plus(self, other: "Features") -> "Features":
        pairs = zip(self._tensors, other._tensors, strict=True)
        return Features(self.family, *(torch.cat(pair, -2) for pair in pairs))

    @property
    def _tensors(self) -> tuple[Tensor, ...]:
        return self.mean, self.stretched, self.roughness, self.trends


class _Correlation(torch.autograd.Function):
    """From squared distances. Its slope has a closed form, where a square root's is unbounded."""

    @staticmethod
    def forward(context: Any, squares: Tensor, family: str) -> Tensor:
        if family == "rbf":
            context.slope = lambda: -0.5 * (-0.5 * squares).exp()
            return (-0.5 * squares).exp()
        r = squares.mul(3 if family == "matern32" else 5).clamp_(min=0).sqrt_()
        decay = r.neg().exp_()
        if family == "matern32":
            context.slope = lambda: -1.5 * decay
            return (1 + r).mul_(decay)
        context.slope = lambda: (1 + r).mul_(decay).mul_(-5 / 6)
        return (r / 3).add_(1).mul_(r).add_(1).mul_(decay)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * context.slope(), None
