"""Gaussian processes for pairwise preferences. Each returns how far every part leads every other.

PGP is Chu and Ghahramani's (2005). GPGP and PairGP follow Chau, González and Sejdinovic (2022):
probit classifiers of ordered pairs, here with an ARD RBF kernel k between parts.
"""

import numpy as np
import torch
from torch import Tensor
from torch.special import log_ndtr

from benchmarks.pareto import Array
from benchmarks.peers.optimisers import fit_pairwise

Duels = list[tuple[int, int]]  # (winner, loser)

# The kernel is learnt from this many duels, at cubic cost. The posterior then uses them all.
KERNEL_DUELS = 400
KERNEL_STEPS = 30
NEWTON_STEPS = 2  # for each kernel step, from the mode of the step before
JITTER = 1e-6


def pgp(points: Array, duels: Duels) -> Array:
    utility = fit_pairwise(points, duels)(torch.tensor(points)).mean.detach()[:, None]
    return np.asarray((utility - utility.T).numpy())


def gpgp(points: Array, duels: Duels) -> Array:
    """The kernel between pairs (a, b) and (c, d) is k(a, c) k(b, d) − k(a, d) k(b, c)."""
    return _classify(torch.tensor(points), torch.tensor(duels), skew=True)


def pair_gp(points: Array, duels: Duels) -> Array:
    """The kernel is k(a, c) k(b, d), and each duel is also given in reverse, as lost."""
    return _classify(torch.tensor(points), torch.tensor(duels), skew=False)


def _classify(points: Tensor, duels: Tensor, *, skew: bool) -> Array:
    """The posterior mode, as L W Lᵀ with k = L Lᵀ and a standard normal prior on W."""
    root = torch.linalg.cholesky(_learn_kernel(points, duels[:KERNEL_DUELS], skew=skew))
    first, second, won = _examples(duels, skew=skew)
    weights = torch.zeros(root.shape, dtype=root.dtype, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights], max_iter=400, history_size=20, line_search_fn="strong_wolfe"
    )

    def latent() -> Tensor:
        core: Tensor = (weights - weights.T) / 2**0.5 if skew else weights
        return torch.einsum("ai,ij,bj->ab", root, core, root)

    def loss() -> Tensor:
        optimiser.zero_grad()
        value: Tensor = weights.square().sum() / 2 - log_ndtr(won * latent()[first, second]).sum()
        value.backward()
        return value

    optimiser.step(loss)
    lead = latent().detach()
    return np.asarray(((lead - lead.T) / 2).numpy())


def _examples(duels: Tensor, *, skew: bool) -> tuple[Tensor, Tensor, Tensor]:
    won = torch.ones(len(duels), dtype=torch.float64)
    if not skew:
        duels, won = torch.cat([duels, duels.flip(1)]), torch.cat([won, -won])
    return duels[:, 0], duels[:, 1], won


def _learn_kernel(points: Tensor, duels: Tensor, *, skew: bool) -> Tensor:
    """The kernel matrix of the parts, with the scales that maximise Laplace's evidence."""
    first, second, won = _examples(duels, skew=skew)
    log_lengths = torch.zeros(points.shape[1], dtype=torch.float64, requires_grad=True)
    log_amplitude = torch.ones((), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.Adam([log_lengths, log_amplitude], lr=0.15, betas=(0.7, 0.95))

    def kernel() -> Tensor:
        distances = ((points[:, None] - points) / log_lengths.exp()).square().sum(-1)
        return log_amplitude.exp() * ((-distances / 2).exp() + JITTER * torch.eye(len(points)))

    mode = torch.zeros_like(won)
    for _ in range(KERNEL_STEPS):
        k = kernel()
        covariance = k[first][:, first] * k[second][:, second]
        if skew:
            covariance = covariance - k[first][:, second] * k[second][:, first]
        for _ in range(NEWTON_STEPS):
            mode, _ = _newton_step(covariance.detach(), won, mode.detach())
        # Newton's map is flat at the mode, so one more step carries the mode's own gradient.
        mode, pull = _newton_step(covariance, won, mode)
        half_log_determinant = _curvature(covariance, won, mode)[2].diagonal().log().sum()
        optimiser.zero_grad()
        (half_log_determinant + pull @ mode / 2 - log_ndtr(won * mode).sum()).backward()
        optimiser.step()
    return kernel().detach()


def _curvature(covariance: Tensor, won: Tensor, f: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The log likelihood's slope, the root s of its curvature, and the factor of I + s K s."""
    hazard = (-f.square() / 2 - log_ndtr(won * f)).exp() / (2 * torch.pi) ** 0.5
    s = (hazard * (hazard + won * f)).clamp_min(1e-12).sqrt()
    return won * hazard, s, torch.linalg.cholesky(torch.eye(len(f)) + s[:, None] * covariance * s)


def _newton_step(covariance: Tensor, won: Tensor, f: Tensor) -> tuple[Tensor, Tensor]:
    """The next f, and K⁻¹f (Rasmussen and Williams, algorithm 3.1)."""
    slope, s, factor = _curvature(covariance, won, f)
    target = s.square() * f + slope
    pull = target - s * torch.cholesky_solve((s * (covariance @ target))[:, None], factor)[:, 0]
    return covariance @ pull, pull
