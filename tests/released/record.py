"""Records what a release promises, from the code on the import path.

`scripts/record-release` runs this with the release's own source.
"""

import ast
import inspect
import json
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from typing import ParamSpec, TypeVar
from unittest.mock import Mock

from starlette.routing import Route

import choicebo
from choicebo.v1 import service_pb2
from choicebo_server.cli import main
from choicebo_server.web.app import create_app
from tests.released.interface import commands, describe, members
from tests.released.releases import as_json, run_program
from tests.support.server import start_server

# A release promises what its user docs show. Of the engine, that is how to call these.
CLIENT_MODULES = ["choicebo", "choicebo.aio"]
ENGINE_NAMES = [
    *(f"choicebo_engine:{name}" for name in ("Study", "Space", "Float", "Candidate", "Choice")),
    *(f"choicebo_engine:{name}" for name in ("Options", "ask", "recommend", "predict")),
    "choicebo_engine.learning:learn",
    "choicebo_engine.likelihood:probability",
    "choicebo_engine.dominance:unexplained",
]
# Beside the calls, the addresses that people are told to open or to bookmark.
PAGES = {"/", "/new", *("/studies/{study}" + page for page in ("", "/edit", "/import", "/judge"))}


def python():
    # `buf breaking` guards what is inside the generated classes.
    found = {f"{m}:{name}": {} for m in _public_modules("choicebo.v1") for name in _exports(m)}
    classes = set()
    for name in (f"{module}:{name}" for module in CLIENT_MODULES for name in _exports(module)):
        value = resolve_name(name)
        found[name] = describe(value)
        if inspect.isclass(value) and value not in classes:
            classes.add(value)
            for member in members(value):
                if method := describe(getattr(value, member, None)):
                    found[f"{name}.{member}"] = method
    for name in ENGINE_NAMES:
        found[name] = describe(resolve_name(name))
        found[name]["offers"] = [each for each in found[name]["offers"] if each[0] != "."]
    return found


def routes():
    app = create_app(Mock())._app
    calls = service_pb2.DESCRIPTOR.services_by_name["ChoiceService"].methods_by_name
    return sorted(
        {
            f"{verb} {route.path.replace('{method}', call)}"
            for route in app.routes
            if isinstance(route, Route) and (route.path in PAGES or "{method}" in route.path)
            for verb in route.methods - {"HEAD"}
            for call in calls
        }
    )


def store(release):
    """Has the release's program write a store. Returns its calls, and reads of all it holds."""
    with (
        start_server("--store", f"sqlite:///{release}/studies.sqlite") as server,
        choicebo.connect(server.address) as client,
    ):
        client.create_study("scrap", [choicebo.Float("x", 0, 1)])  # for the program to delete
        calls = {"writes": run_program(release, client), "reads": list(_reads(client))}
        assert server.stop() == 0
    return calls


def _reads(client):
    def read(method, **fields):
        request = getattr(service_pb2, f"{method}Request")(**fields)
        reply = client.call(method, request)
        return {"method": method, "request": as_json(request), "reply": as_json(reply)}

    yield read("ListStudies")
    for info in client.studies():
        for method in "GetStudy", "ListCandidates", "ListComparisons", "ListChoices", "ListMarks":
            yield read(method, study=info.name)
        for part in client.study(info.name).candidates():
            if part.photo_id:
                yield read("GetPhoto", study=info.name, candidate_id=part.id)


def _public_modules(package):
    found = iter_modules(import_module(package).__path__)
    return [f"{package}.{module.name}" for module in found if not module.name.startswith("_")]


def _exports(name):
    module = import_module(name)
    if hasattr(module, "__all__"):
        return module.__all__
    imported = {
        alias.asname or alias.name
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    return [
        name
        for name, value in vars(module).items()
        if not (name.startswith("_") or name in imported)
        if not (inspect.ismodule(value) or isinstance(value, ParamSpec | TypeVar))
    ]


def _one_to_a_line(descriptions):
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in descriptions.items())
    return "{\n" + ",\n".join(lines) + "\n}"


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    for name, text in {
        "python": _one_to_a_line(python()),
        "commands": _one_to_a_line(commands(main)),
        "routes": json.dumps(routes(), indent=1),
        "calls": json.dumps(store(release), indent=1, sort_keys=True),
    }.items():
        (release / f"{name}.json").write_text(text + "\n")
