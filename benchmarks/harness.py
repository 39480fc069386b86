"""The command line that every benchmark shares: pick cells, run what is missing, report."""

import inspect
import os
import platform
import random
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from botorch.exceptions.warnings import BotorchWarning
from linear_operator.utils.warnings import NumericalWarning
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from benchmarks.cells import Cell, Result, Results

RUNS = Path(__file__).parent / "runs"

DATA = click.Option(
    ["--data"],
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="The folder of data sets that the benchmark's page describes.",
)


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    name: str
    problems: Collection[str]
    methods: Collection[str]
    seeds: int | Mapping[str, int]  # how many, for all methods or for each
    measure: Callable[..., Result]  # takes a cell, and by keyword the values of `options`
    tables: Callable[[Results], list[str]]
    plot: Callable[[Results], Figure] | None = None
    held_out: Collection[str] = ()  # if there are any, the page shows these problems alone
    options: Sequence[click.Option] = ()
    # A cell to measure first. `measure` then gets its result by keyword, as `earlier`.
    follows: Callable[[Cell], Cell | None] = lambda cell: None

    @property
    def page(self) -> Path:
        return Path(inspect.getfile(self.measure)).with_name("README.md")

    def cells(
        self,
        *,
        problems: Sequence[str] = (),
        methods: Sequence[str] = (),
        seeds: Sequence[int] = (),
    ) -> list[Cell]:
        """Ordered by seed, so that a run that is cut short still fills every row of a table."""
        grid = (
            Cell(problem, method, seed)
            for method in methods or self.methods
            for seed in seeds
            or range(self.seeds if isinstance(self.seeds, int) else self.seeds[method])
            for problem in problems or self.held_out or self.problems
        )
        return sorted(grid, key=lambda cell: cell.seed)

    def publish(self, results: Results) -> None:
        if results.cells != self.cells() or not all(c in results for c in results.cells):
            raise click.UsageError("--publish takes no filter, and needs every cell finished.")
        section = self.tables(results)
        if self.plot:
            self.plot(results).savefig(self.page.with_name(f"{self.name}.png"), dpi=90)
            section.append(f"![Plot of the {self.name} benchmark]({self.name}.png)")
        text = "\n\n".join([*section, _machine()])
        self.page.write_text(with_section(self.page.read_text("utf-8"), self.name, text), "utf-8")

    def run(self, results: Results, **options: Any) -> None:
        """Measure the selected cells that have no result yet."""
        missing = [cell for cell in results.cells if cell not in results]
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        # A refresh thread would be counted in the CPU times.
        with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as progress:
            bar = progress.add_task(self.name, total=len(missing))
            for cell in missing:
                progress.update(bar, description=" ".join(map(str, cell)), refresh=True)
                self._finish(cell, results, options)
                progress.advance(bar)

    def _finish(self, cell: Cell, results: Results, options: dict[str, Any]) -> None:
        if cell in results:  # another process may share the work
            return
        if first := self.follows(cell):
            self._finish(first, results, options)
            options = {**options, "earlier": results.load(first)}
        results.save(cell, self._measure(cell, options))

    def _measure(self, cell: Cell, options: dict[str, Any]) -> Result:
        random.seed(cell.seed)
        np.random.seed(cell.seed)
        torch.manual_seed(cell.seed)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BotorchWarning)
            warnings.simplefilter("ignore", NumericalWarning)
            return self.measure(cell, **options)

    def command(self, description: str | None = None) -> click.Command:
        @click.command(help=description, params=list(self.options))
        @click.option(
            "--problems",
            type=_List(click.Choice(self.problems)),
            help=f"Any of {', '.join(self.problems)}.",
        )
        @click.option(
            "--methods",
            type=_List(click.Choice(self.methods)),
            help=f"Any of {', '.join(self.methods)}.",
        )
        @click.option("--seeds", type=_List(click.IntRange(0)), help="Default: from 0.")
        @click.option("--redo", is_flag=True, help="Forget the selected cells' results first.")
        @click.option("--no-run", is_flag=True, help="Only report what is finished.")
        @click.option("--publish", is_flag=True, help="Rewrite the tables in the README.")
        @click.option(
            "--runs",
            type=click.Path(file_okay=False, path_type=Path),
            default=RUNS,
            help="Where results are kept.",
        )
        def command(*, redo: bool, no_run: bool, publish: bool, runs: Path, **given: Any) -> None:
            options = {str(option.name): given.pop(str(option.name)) for option in self.options}
            cells = self.cells(**{key: value for key, value in given.items() if value})
            results = Results(runs / self.name, cells)
            for cell in cells if redo else ():
                results.forget(cell)
            if not no_run:
                self.run(results, **options)
            click.echo("\n\n".join(self.tables(results)))
            if publish:
                self.publish(results)

        return command


def with_section(page: str, name: str, text: str) -> str:
    """The page with `text` between the markers `<!-- begin NAME -->` and `<!-- end NAME -->`."""
    before, begin, rest = page.partition(f"<!-- begin {name} -->")
    _, end, after = rest.partition(f"<!-- end {name} -->")
    if not end:
        raise click.ClickException(f"The page lacks the markers for {name}.")
    return f"{before}{begin}\n\n{text}\n\n{end}{after}"


def _machine() -> str:
    return (
        f"Measured on {platform.system()} {platform.machine()} with {os.cpu_count()} cores, "
        f"torch {version('torch')} and BoTorch {version('botorch')}."
    )


class _List(click.ParamType[list[Any]]):
    name = "a,b,…"

    def __init__(self, item: click.ParamType[Any]) -> None:
        self._item = item

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return [self._item.convert(item.strip(), param, ctx) for item in value.split(",")]
