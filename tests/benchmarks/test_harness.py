import importlib

import pytest
from click.testing import CliRunner

from benchmarks import figures, harness
from benchmarks.cells import Cell, Results

NAMES = ("floor", "pairs", "regret", "scale", "service", "sets", "sincos", "speed", "tasks")
NAMES += (
    "proof.report",
    "recipe.regret",
    "plant.honesty",
    "remarks.saving",
    "calibration.cocktails",
)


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
            problems=["open", "secret"],
            methods=["m"],
            seeds=3,
            held_out=["secret"],
            measure=self.measure,
            tables=lambda results: [f"total {sum(results.values('open', 'm', 'score'))}"],
            plot=lambda results: figures.dot_plot(results, ["open"], {"m": "m"}, "score", ""),
        )
        return CliRunner().invoke(benchmark.command(), ["--runs", str(self.runs), *args])


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def test_an_interrupted_run_goes_on_where_it_stopped(toy):
    toy.stop_at = Cell("open", "m", 1)
    assert toy().exit_code != 0
    toy.stop_at = None
    assert toy().stdout == "total 6\n"
    assert [cell.seed for cell in toy.measured] == [1, 2]


def test_redo_measures_the_selected_cells_again_and_keeps_the_others(toy):
    toy()
    assert toy("--redo", "--seeds", "0,2").stdout == "total 6\n"
    assert [cell.seed for cell in toy.measured] == [0, 2]


def test_a_held_out_problem_runs_only_when_it_is_named(toy):
    toy("--full")
    assert {cell.problem for cell in toy.measured} == {"open"}
    toy("--problems", "secret")
    assert {cell.problem for cell in toy.measured} == {"secret"}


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
    benchmark.run(benchmark.cells(), Results(tmp_path))
    assert measured == ["first", "second"]
    assert Results(tmp_path).values("p", "second", "depth") == [1]


def test_publishing_rewrites_only_its_own_section(toy, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- begin toy -->\nstale\n<!-- end toy -->\nafter\n")
    monkeypatch.setattr(harness, "PAGE", page)
    toy("--publish")
    text = page.read_text()
    assert text.startswith("before\n<!-- begin toy -->\n\ntotal 6\n")
    assert text.endswith("<!-- end toy -->\nafter\n")
    assert "stale" not in text
    assert (tmp_path / "plots" / "toy.png").exists()


@pytest.mark.parametrize("name", NAMES)
def test_each_benchmark_has_its_place_on_the_page_and_reports_before_any_cell_is_done(
    name, tmp_path
):
    benchmark = importlib.import_module(f"benchmarks.{name}").BENCHMARK
    tables = "\n\n".join(benchmark.tables(Results(tmp_path)))
    page = (benchmark.page or harness.PAGE).read_text("utf-8")
    assert tables in harness.with_section(page, benchmark.name, tables)
    benchmark.plot(Results(tmp_path)).draw_without_rendering()
