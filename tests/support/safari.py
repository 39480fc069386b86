"""What the oldest supported Safari lacks, by MDN's compatibility data."""

import json
from functools import cache
from pathlib import Path

OLDEST = (15, 4)
DATA = Path(__file__).parents[2] / "server/node_modules/@mdn/browser-compat-data/data.json"


@cache
def _data():
    assert DATA.exists(), "MDN's data are missing; `make test-browser` installs them"
    return json.loads(DATA.read_bytes())


def _reached(version):
    numbers = str(version).lstrip("≤")
    return numbers[0].isdigit() and tuple(map(int, numbers.split("."))) <= OLDEST


def _works(feature):
    """On a Mac or on an iPad, and under its own name."""
    support = [feature["__compat"]["support"][each] for each in ("safari", "safari_ios")]
    return any(
        _reached(each["version_added"])
        and not _reached(each.get("version_removed"))
        and not each.keys() & {"prefix", "alternative_name", "flags"}
        for statements in support
        for each in (statements if isinstance(statements, list) else [statements])
    )


def features(*branch):
    """For each feature under a branch of the data: its path from there, and whether it works."""

    def walk(node, path):
        if "__compat" in node and path:
            yield path, _works(node)
        for key in node.keys() - {"__compat"}:
            yield from walk(node[key], (*path, key))

    node = _data()
    for key in branch:
        node = node[key]
    return dict(walk(node, ()))


def members():
    """The same for the classes that scripts can use, and for their members."""
    found = features("api") | features("javascript", "builtins")
    return {
        tuple(name.removesuffix("_static") for name in path): works
        for path, works in found.items()
        if len(path) <= 2
    }


def disguise():
    """A script that takes from Chromium every class and member that this Safari lacks."""
    lacking = [path for path, works in members().items() if not works]
    return f"""{{
        for (const [owner, name] of {json.dumps(lacking)}) {{
            const held = owner === "Window" ? window : window[owner];
            if (!name) delete window[owner];
            else if (held) for (const each of [held, held.prototype ?? {{}}]) delete each[name];
        }}
    }}"""
