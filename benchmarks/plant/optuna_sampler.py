"""optuna-dashboard's `PreferentialGPSampler`, which needs the `benchmarks` extra.

The sampler takes no constraints and concludes nothing, so its private model is used, with its own
priors, fit and acquisition.
"""

from functools import cached_property

import torch
from botorch.acquisition.analytic import LogExpectedImprovement
from botorch.models.model import Model
from gpytorch.constraints import GreaterThan
from gpytorch.kernels import MaternKernel
from gpytorch.priors import GammaPrior
from optuna_dashboard.preferential.samplers import gp

from benchmarks.plant.peers import Pairwise, Score

GIBBS_SWEEPS = 100  # behind the posterior mean


class Optuna(Pairwise):
    """Expected improvement, given one Gibbs sample of the duels' margins."""

    @cached_property
    def _process_model(self) -> gp._PreferentialGP:
        columns = self.points.shape[1]
        kernel = MaternKernel(
            nu=1.5,
            ard_num_dims=columns,
            lengthscale_prior=GammaPrior(5.0, 10.0),
            lengthscale_constraint=GreaterThan(0.0, transform=torch.exp, inv_transform=torch.log),
        )
        return gp._PreferentialGP(kernel, gp.PreferentialGPSampler().noise_prior, columns)

    def _fit(self) -> Model:
        duels = torch.tensor(self.duels, dtype=torch.int32)
        return self._process_model.sample_gp(torch.tensor(self.points), duels)

    def _final_fit(self) -> Model:
        """The mean is linear in the margins, so their mean gives the posterior's."""
        model = self._fit()
        with torch.no_grad():
            model.diff = gp._orthants_MVN_Gibbs_sampling_jit(
                model._cov_diff_diff_inv, GIBBS_SWEEPS, model.diff.clone()
            ).mean(0)
        return model

    def _acquisition(self, model: Model) -> Score:
        leader = torch.tensor(self.points[self._leaders[:1]])
        return LogExpectedImprovement(model, model.posterior(leader).mean.max().detach())
