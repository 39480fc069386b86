import pytest
from click.testing import CliRunner

from examples import sincos


@pytest.mark.slow
def test_the_example_finds_two_utilities_and_draws_them(tmp_path):
    result = CliRunner().invoke(sincos.main, ["--plot", str(tmp_path / "sincos.png")])
    assert result.exit_code == 0, result.output
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()[2:]]
    for set_size in ("3", "5"):
        tried = [row for row in rows if row[0] == set_size]
        assert max(tried, key=lambda row: float(row[2]))[1] == "2"
        checked = {row[1]: [*map(float, row[3].split(" ± "))] for row in tried}
        assert sum(checked["2"]) > max(score for score, _ in checked.values())  # within its error
    assert (tmp_path / "sincos.png").stat().st_size > 10_000
