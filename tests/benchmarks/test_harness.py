import importlib

import pytest
from click.testing import CliRunner

from benchmarks import figures, harness
from benchmarks.cells import Cell, Results
from tests.support.docs import ROOT

MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("benchmarks/*/*.py"))
    if "\nBENCHMARK = " in path.read_text("utf-8")
]


class Toy:
    def __init__(self, runs):
        self.runs = runs
        self.measured = []
        self.stop_at = None

    def measure(self, cell):
        if cell == self.stop_at:
            raise KeyboardInterrupt
        self.measured.append(cell)
        return {"score": cell.seed + 1}

    def __call__(self, *args):
        self.measured.clear()
        benchmark = harness.Benchmark(
            name="toy",
            problems=["tuning", "unseen"],
            methods=["m"],
            seeds=3,
            held_out=["unseen"],
            measure=self.measure,
            tables=lambda results: [f"total {sum(results.pooled('m', 'score'))}"],
            plot=lambda results: figures.panels(["m"])[0],
        )
        return CliRunner().invoke(benchmark.command(), ["--runs", str(self.runs), *args])


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def test_an_interrupted_run_goes_on_where_it_stopped(toy):
    toy.stop_at = Cell("unseen", "m", 1)
    assert toy().exit_code != 0
    toy.stop_at = None
    assert toy().stdout == "total 6\n"
    assert [cell.seed for cell in toy.measured] == [1, 2]


def test_redo_measures_the_selected_cells_again_and_keeps_the_others(toy):
    toy()
    toy("--redo", "--seeds", "0,2")
    assert [cell.seed for cell in toy.measured] == [0, 2]
    assert (toy().stdout, toy.measured) == ("total 6\n", [])


def test_a_tuning_run_and_the_held_out_figures_never_mix(toy):
    assert toy("--problems", "tuning", "--seeds", "100").stdout == "total 101\n"
    assert toy().stdout == "total 6\n"
    assert {cell.problem for cell in toy.measured} == {"unseen"}


def test_an_unknown_method_is_refused_by_name(toy):
    result = toy("--methods", "m,other")
    assert (result.exit_code, toy.measured) == (2, [])
    assert "'other'" in result.stderr


def test_a_cell_that_follows_another_gets_its_result_which_is_measured_once(tmp_path):
    measured = []

    def measure(cell, earlier=None):
        measured.append(cell.method)
        return {"depth": earlier["depth"] + 1 if earlier else 0}

    benchmark = harness.Benchmark(
        name="toy",
        problems=["p"],
        methods=["second", "first"],
        seeds=1,
        measure=measure,
        tables=list,
        plot=list,
        follows=lambda cell: cell._replace(method="first") if cell.method == "second" else None,
    )
    results = Results(tmp_path, benchmark.cells())
    benchmark.run(results)
    assert measured == ["first", "second"]
    assert results.values("p", "second", "depth") == [1]


def test_publishing_rewrites_only_its_own_section(toy, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- begin toy -->\nstale\n<!-- end toy -->\nafter\n")
    monkeypatch.setattr(harness.Benchmark, "page", page)
    for partial in (["--no-run"], ["--seeds", "0"]):
        assert toy("--publish", *partial).exit_code == 2
    assert "stale" in page.read_text()
    toy("--publish")
    text = page.read_text()
    assert text.startswith("before\n<!-- begin toy -->\n\ntotal 6\n")
    assert text.endswith("<!-- end toy -->\nafter\n")
    assert "stale" not in text
    assert (tmp_path / "toy.png").exists()


@pytest.mark.parametrize("module", MODULES)
def test_each_benchmark_has_its_place_on_its_page_and_reports_before_any_cell_is_done(
    module, tmp_path
):
    benchmark = importlib.import_module(module).BENCHMARK
    tables = "\n\n".join(benchmark.tables(Results(tmp_path, benchmark.cells())))
    assert tables in harness.with_section(benchmark.page.read_text("utf-8"), benchmark.name, tables)
