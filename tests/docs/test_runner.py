"""The runner must notice a broken example, or the pages' tests prove nothing."""

import pytest

from tests.support.docs import examples, run_page


@pytest.fixture
def run(tmp_path):
    def run(*lines):
        page = tmp_path / "page.md"
        page.write_text("\n".join(lines))
        run_page(page, tmp_path, {"localhost:50051": "127.0.0.1:7"})

    return run


def test_blocks_share_their_files_names_and_variables(run, tmp_path):
    run(
        *("<!-- file: in/address.toml -->", "```toml", "localhost:50051", "```"),
        *("```sh", "address=$(cat in/address.toml)", "cat", "```"),
        *("```python", "count = 2", "```"),
        *("- In a list:", "  ```sh", '  echo "$address" > seen', "  ```"),
        *("```python", "from pathlib import Path", "Path('count').write_text(str(count))", "```"),
    )
    assert (tmp_path / "seen").read_text() == "127.0.0.1:7\n"
    assert (tmp_path / "count").read_text() == "2"


@pytest.mark.parametrize("command", ["false", "false | cat", "echo $UNSET", "sleep 900 & false"])
def test_a_failing_command_names_its_block(run, command):
    with pytest.raises(AssertionError, match=r"page\.md:3 failed"):
        run("Text.", "```sh", command, "true", "```")


def test_a_python_error_points_at_the_line_of_the_page(run):
    with pytest.raises(ZeroDivisionError) as error:
        run("Text.", "```python", "pass", "1 / 0", "```")
    assert (error.traceback[-1].path.name, error.traceback[-1].lineno + 1) == ("page.md", 4)


def test_output_and_blocks_marked_as_not_run_are_left_out(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- not run: why -->\n\n```sh\na\n```\n```text\nb\n```\n```sh\nc\n```\n")
    assert [example.code for example in examples(page)] == ["c\n"]


def test_a_directive_without_a_block_is_a_mistake(run):
    with pytest.raises(AssertionError, match="right before a code block"):
        run("<!-- file: study.toml -->", "", "Text.", "```toml", "```")
