"""The pairs of parts that a likelihood looks at, as a signed incidence matrix B."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

# Up to this many parts a dense Bᵀ diag(w) B is quicker than a sparse one.
_DENSE_PRODUCT_PARTS = 160
# A tensor over the edges is built in pieces of at most this many numbers, which bounds its memory.
MOST_NUMBERS = 2_000_000
_KEY_BITS = 24  # for each end of an edge


@dataclass(frozen=True)
class Edges:
    """Edge e sees u(heads[e]) − u(tails[e]), where heads and tails are positions in `parts`.

    `parts` are candidates' positions in the study. The position just past its end is the ground,
    where u is zero: an edge to the ground sees a plain value. If the observations fall into
    groups that may each see the function differently, `groups` holds each edge's.
    """

    parts: Tensor
    heads: Tensor
    tails: Tensor
    groups: Tensor | None = None
    group_names: tuple[str, ...] = ("",)

    @classmethod
    def to_ground(cls, parts: Tensor) -> "Edges":
        return cls(parts, torch.arange(len(parts)), torch.full_like(parts, len(parts)))

    def __len__(self) -> int:
        return len(self.heads)

    @property
    def group_count(self) -> int:
        return len(self.group_names)

    @cached_property
    def keys(self) -> Tensor:
        """A name for each edge that stays the same as the study grows."""
        named = torch.cat([self.parts + 1, self.parts.new_zeros(1)])
        keys = named[self.heads] << _KEY_BITS | named[self.tails]
        owners = torch.tensor([crc32(name.encode()) & 0x7FFF for name in self.group_names])
        return keys | (owners if self.groups is None else owners[self.groups]) << 2 * _KEY_BITS

    @cached_property
    def by_group(self) -> "Edges":
        """The same edges, among a copy of the parts for each group in turn."""
        assert self.groups is not None
        count, copies = len(self.parts), self.parts.repeat(self.group_count)
        tails = torch.where(self.tails == count, len(copies), self.groups * count + self.tails)
        return Edges(copies, self.groups * count + self.heads, tails)

    def differences(self, values: Tensor) -> Tensor:
        """B u, from (parts, ...) to (edges, ...)."""
        grounded = torch.cat([values, torch.zeros_like(values[:1])])
        return grounded.index_select(0, self.heads).sub_(grounded.index_select(0, self.tails))

    def net(self, shifts: Tensor) -> Tensor:
        """Bᵀ h, from (..., edges) to (..., parts)."""
        total = shifts.new_zeros(*shifts.shape[:-1], len(self.parts) + 1)
        total.index_add_(-1, self.heads, shifts).index_add_(-1, self.tails, shifts, alpha=-1)
        return total[..., :-1]

    def laplacian_times(self, weights: Tensor, matrix: Tensor) -> Tensor:
        """Bᵀ diag(w) B F, for w of shape (..., edges) and F of shape (..., parts, columns)."""
        size = len(self.parts) + 1
        rows, columns = self._entries
        entries = torch.cat([weights, weights, -weights, -weights], -1)
        if size <= _DENSE_PRODUCT_PARTS:
            flat = entries.new_zeros(*weights.shape[:-1], size * size)
            flat.index_add_(-1, rows * size + columns, entries)
            return flat.view(*flat.shape[:-1], size, size)[..., :-1, :-1] @ matrix
        at = (rows.numpy(), columns.numpy())
        products = [
            scipy.sparse.csr_array((values.numpy(), at), (size, size))[:-1, :-1] @ block.numpy()
            for values, block in zip(entries.flatten(0, -2), matrix.flatten(0, -3), strict=True)
        ]
        return torch.from_numpy(np.stack(products)).view(matrix.shape)

    @cached_property
    def _entries(self) -> tuple[Tensor, Tensor]:
        a, b = self.heads, self.tails
        return torch.cat([a, b, a, b]), torch.cat([a, b, b, a])


class EdgeIndex:
    """Numbers the edges among some parts as they are asked for. The older part is the head.

    `groups` gives the group of each observer. Without it, all are one.
    """

    def __init__(self, parts: Iterable[int], groups: Mapping[str, int] | None = None) -> None:
        self._rows = {part: row for row, part in enumerate(sorted(set(parts)))}
        self._groups = groups or {}
        self._numbers: dict[tuple[int, int, int], int] = {}

    def between(self, a: int, b: int, observer: str) -> int:
        return self._number(self._rows[min(a, b)], self._rows[max(a, b)], observer)

    def to_ground(self, part: int, observer: str) -> int:
        return self._number(self._rows[part], len(self._rows), observer)

    def edges(self) -> Edges:
        heads, tails, groups = columns(list(self._numbers), 3)
        firsts = {group: name for name, group in reversed(list(self._groups.items()))}
        names = tuple(firsts[group] for group in sorted(firsts)) or ("",)
        parts = torch.tensor(list(self._rows))
        return Edges(parts, heads, tails, groups if len(names) > 1 else None, names)

    def _number(self, head: int, tail: int, observer: str) -> int:
        key = head, tail, self._groups.get(observer, 0)
        return self._numbers.setdefault(key, len(self._numbers))


def columns(rows: Sequence[tuple[int, ...]], width: int) -> tuple[Tensor, ...]:
    """Rows of indices as one tensor for each column."""
    table = np.array(rows, dtype=np.int64).reshape(-1, width)  # several times quicker than torch
    return tuple(torch.from_numpy(table.T.copy()))
