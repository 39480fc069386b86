"""The small parameters of the last fits, from which the next ones start. Always disposable."""

import hashlib
import io
import json
import zipfile
from dataclasses import dataclass, field, fields

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.inference.interface import Likelihood
from choicebo_engine.inference.posterior import State
from choicebo_engine.inference.variational import Problem
from choicebo_engine.options import MODEL_OPTIONS
from choicebo_engine.study import Study

# Raise it when a stored number changes its meaning. Older checkpoints are then ignored.
VERSION = 4
_ARRAYS = 2 + len(fields(State))  # of each fit


@dataclass(frozen=True)
class WarmStart:
    """One fit. `reviewed` is how many observations it had at its last review, and `evidence` is
    the `digest` of all that it has seen.
    """

    state: State
    edge_keys: Tensor
    parts: Tensor
    nuisance_names: tuple[str, ...]
    reviewed: int
    evidence: str

    @classmethod
    def of(
        cls, state: State, likelihood: Likelihood, reviewed: int = 0, evidence: str = ""
    ) -> "WarmStart":
        edges = likelihood.edges
        return cls(state, edges.keys, edges.parts, likelihood.nuisance_names, reviewed, evidence)

    def resume(self, problem: Problem) -> State:
        """New edges start with empty sites, and new judges at the prior."""
        state, edges = self.state, problem.likelihood.edges
        precision = _carried(state.precision, self.edge_keys, edges.keys, 0)
        shift = _carried(state.shift, self.edge_keys, edges.keys, 0)
        tails = _carried(state.tails, self.parts, edges.parts, 1)
        nuisance = problem.likelihood.initial_nuisance().repeat(state.restarts, 1)
        learnt = dict(zip(self.nuisance_names, state.nuisance.T, strict=True))
        for column, name in enumerate(problem.likelihood.nuisance_names):
            if name in learnt:
                nuisance[:, column] = learnt[name]
        departures = problem.cold_departures(state.restarts, state.outputs)
        if departures.shape == state.departures.shape:
            departures = state.departures
        return State(state.parameters, precision, shift, nuisance, departures, tails)


def _carried(values: Tensor, old: Tensor, new: Tensor, otherwise: float) -> Tensor:
    """From one value for each of the `old` keys, along the last axis, to one for each `new` key."""
    if not len(old):
        return torch.full((*values.shape[:-1], len(new)), otherwise, dtype=torch.float64)
    known, order = old.sort()
    at = torch.searchsorted(known, new).clamp(max=len(known) - 1)
    return values[..., order[at]].double().where(known[at] == new, otherwise)


def digest(problem: Problem, *observed: object) -> str:
    """Of the parts that a fit involves, and of whatever else tells its observations apart."""
    basis = problem.basis
    inputs = (
        tensor.numpy().tobytes() for tensor in (basis.parts, *basis.runs, basis.kernel.prior.mean)
    )
    return hashlib.sha256(b"".join(inputs) + repr(observed).encode()).hexdigest()


@dataclass(frozen=True)
class Checkpoint:
    fits: dict[str, WarmStart] = field(default_factory=dict)

    @classmethod
    def read(cls, data: bytes, study: Study) -> "Checkpoint":
        """Empty unless `data` was written by this version for a prefix of what the judges said."""
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["fingerprint"] != _fingerprint(study, *header["said"]):
                    return cls()
                fits = {}
                for i, (name, names, *progress) in enumerate(header["fits"]):
                    stored = (arrays[f"arr_{_ARRAYS * i + j}"] for j in range(_ARRAYS))
                    keys, parts, *state = map(torch.from_numpy, stored)
                    fits[name] = WarmStart(State(*state), keys, parts, tuple(names), *progress)
                return cls(fits)
        except (EOFError, KeyError, OSError, RuntimeError, ValueError, zipfile.BadZipFile):
            return cls()

    def of_earlier(self, position: int) -> "Checkpoint":
        prefix = f"{position}/"
        own = (name for name in self.fits if name.startswith(prefix))
        return Checkpoint({name.removeprefix(prefix): self.fits[name] for name in own})

    def with_earlier(self, earlier: list["Checkpoint"]) -> "Checkpoint":
        theirs = {f"{k}/{name}": fit for k, c in enumerate(earlier) for name, fit in c.fits.items()}
        return Checkpoint(self.fits | theirs)

    def write(self, study: Study) -> bytes:
        said = len(study.training_choices()), len(study.training_marks())
        header = {
            "said": said,
            "fingerprint": _fingerprint(study, *said),
            "fits": [
                (name, s.nuisance_names, s.reviewed, s.evidence) for name, s in self.fits.items()
            ],
        }
        arrays = [
            tensor.numpy()
            for saved in self.fits.values()
            for tensor in (
                saved.edge_keys,
                saved.parts,
                saved.state.parameters,
                saved.state.precision.float(),
                saved.state.shift.float(),
                saved.state.nuisance,
                saved.state.departures,
                saved.state.tails,
            )
        ]
        file = io.BytesIO()
        np.savez(file, *arrays, header=np.frombuffer(json.dumps(header).encode(), np.uint8))
        return file.getvalue()


def _fingerprint(study: Study, answers: int | None, marks: int | None) -> str:
    options = [getattr(study.options, name) for name in MODEL_OPTIONS]
    earlier = [(_fingerprint(each, None, None), each.options.utilities) for each in study.earlier]
    model = (VERSION, repr(study.space.parameters), options, study.scale, earlier)
    said = (*study.training_choices()[:answers], *study.training_marks()[:marks])
    text = json.dumps([model, [list(vars(each).values()) for each in said]], default=float)
    return hashlib.sha256(text.encode()).hexdigest()
