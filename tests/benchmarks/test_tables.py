import click
import pytest

from benchmarks.pairs import Table

TABLE = Table(("speed", "material"), {"roughness": -1})


def read(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return TABLE.read(tmp_path / "table.csv")


def test_inputs_are_scaled_and_outputs_turned_so_that_higher_is_better(tmp_path):
    inputs, outputs = read(tmp_path, "roughness,speed,material\n5,40,abs\n,,\n7,60,PLA\n")
    assert (inputs.tolist(), outputs.tolist()) == ([[0, 0], [1, 1]], [[-5], [-7]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("roughness;speed;material\n5;40;abs\n", "lacks speed"),
        ("roughness,speed,material\n", "too few rows"),
        ("roughness,speed,material\nnan,40,abs\n", "line 2, roughness: 'nan'"),
        ("roughness,speed,material\n5,40,abs\n7,60,wood\n", "line 3, material: 'wood'"),
    ],
)
def test_a_table_that_is_not_as_published_is_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(click.ClickException, match=message):
        read(tmp_path, text)
