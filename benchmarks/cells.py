"""Finished measurements, kept as one JSON file each so that a run can stop and go on."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

Result = Mapping[str, Any]


class Cell(NamedTuple):
    problem: str
    method: str
    seed: int


class Results:
    """Tables read only the selected `cells`, so a tuning run never enters a published figure."""

    def __init__(self, folder: Path, cells: Iterable[Cell]) -> None:
        self.folder = folder
        self.cells = list(cells)

    def __contains__(self, cell: Cell) -> bool:
        return self._path(cell).exists()

    def save(self, cell: Cell, result: Result) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self._path(cell).with_suffix(".draft")
        draft.write_text(json.dumps(result))
        draft.replace(self._path(cell))

    def load(self, cell: Cell) -> Result:
        result: Result = json.loads(self._path(cell).read_text())
        return result

    def forget(self, cell: Cell) -> None:
        self._path(cell).unlink(missing_ok=True)

    def finished(self, *methods: str) -> dict[Cell, Result]:
        return {c: self.load(c) for c in self.cells if c.method in methods and c in self}

    def by_seed(self, problem: str, method: str) -> dict[int, Result]:
        return {c.seed: found for c, found in self.finished(method).items() if c.problem == problem}

    def values(self, problem: str, method: str, key: str) -> list[Any]:
        """One figure from each finished seed that has it."""
        return [result[key] for result in self.by_seed(problem, method).values() if key in result]

    def pooled(self, method: str, key: str) -> list[Any]:
        """The same over all selected problems."""
        return [result[key] for result in self.finished(method).values() if key in result]

    def _path(self, cell: Cell) -> Path:
        return self.folder / f"{cell.problem}.{cell.method}.{cell.seed}.json"
