import re
import tomllib

import httpx
import pytest

import choicebo
from choicebo.v1.insight_pb2 import Diagnosis
from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import issue
from choicebo_server.web.dashboard.pages import FRAGMENTS
from tests.support.dashboard import altered, ranked_study, views_of
from tests.support.server import PATIENCE, start_server


@pytest.fixture
def study(client, name):
    """Every kind of setting and limit."""
    recipes = [
        {"power": power, "nozzle": nozzle, **gas}
        for power in (10, 20, 40)
        for nozzle in (0.4, 1.0)
        for gas in ({"gas": "air"}, {"gas": "argon", "flow": 5})
    ]
    study = client.create_study(
        name,
        [
            choicebo.Int("power", 10, 40, log=True),
            choicebo.Levels("nozzle", [0.25, 0.4, 1.0], withdrawn=[0.25]),
            choicebo.Category("gas", ["air", "argon"]),
            choicebo.Float("flow", 1, 9, only_if={"gas": ["argon"]}),
            choicebo.Category("lot", ["A", "B"], context=True),
        ],
        constraints=[
            choicebo.Formula("power / nozzle", at_most=90),
            choicebo.Linear({"power": 1, "nozzle": 1}, at_least=5),
        ],
        objectives=[choicebo.Objective("cost", "minimize", at_most=15, formula="power / 2")],
        catalogue=recipes,
        utilities=1,
    )
    parts = study.add(recipe | {"lot": "A"} for recipe in recipes[::4] + recipes[3::4])
    study.update(reference=parts[0])
    study.tell(parts, ranked=parts[::-1])
    return study


def test_every_view_and_file_takes_every_kind_of_setting_and_limit(http, study):
    query = {"id": study.candidates()[0].id, "across": "flow", "up": "lot"}
    paths = (*FRAGMENTS, "verdict", "run-sheet", "report.html", "study.toml", "catalogue.csv")
    replies = {path: http.get(f"/studies/{study.name}/{path}", params=query) for path in paths}
    assert [path for path, reply in replies.items() if reply.status_code != 200] == []
    assert replies["views/parts"].text.count("too high") == 2
    assert "at most 15" in replies["views/learnt"].text
    assert "A map of flow and lot" in replies["views/map"].text
    assert f'"{study.name}-catalogue.csv"' in replies["study.toml"].text
    assert len(replies["catalogue.csv"].text.splitlines()) == 1 + 12

    bad = ("dialogs/part?id=absent", "views/parts?page=-1", "views/verdict?context.lot=C")
    assert [http.get(f"/studies/{study.name}/{each}").status_code for each in bad] == [
        404,
        400,
        400,
    ]


def test_a_view_is_worked_out_once_for_each_revision_and_role(tmp_path, name):
    tokens = {role: issue(tmp_path / "tokens", role, role) for role in (Role.ADMIN, Role.VIEWER)}
    arguments = ("--http", "127.0.0.1:0", "--tokens", tmp_path / "tokens", "--log-level", "debug")
    with (
        start_server(*arguments) as server,
        choicebo.connect(server.address, token=tokens[Role.ADMIN]) as client,
        httpx.Client(base_url=server.http_url, timeout=PATIENCE, trust_env=False) as http,
    ):
        study = ranked_study(client, name)

        def view(path, role=Role.ADMIN):
            headers = {"Authorization": f"Bearer {tokens[role]}"}
            return http.get(f"/studies/{name}/views/{path}", headers=headers).text

        def maps_drawn():
            return sum(call["method"] == "Predict" for call in server.records("call"))

        assert view("map") == view("map")
        assert maps_drawn() == 1
        study.add([{"x": 0.3, "y": 0.9}])
        assert "Part 7" in view("map")
        assert ["<button" in view("heading", role) for role in tokens] == [True, False]


def learnt_from(client, name, diagnosis):
    call = altered(client, Diagnose=lambda reply: reply.diagnosis.CopyFrom(diagnosis))
    return views_of(call, name).learnt()


def test_nothing_invites_dropping_a_blind_pair_that_was_judged(http, client, name):
    study = ranked_study(client, name)
    judged, waiting = study.ask(confirm=True, count=2).comparisons
    study.tell(judged, ranked=judged.candidate_ids)
    *ordinary, _ = answers = [choice.id for choice in study.choices()]
    doubted = Diagnosis(doubts=[{"choice_id": each, "probability": 0.9} for each in answers])
    learnt = learnt_from(client, name, doubted)
    assert re.findall(r'data-retract="(\w+)"', learnt) == ordinary

    def offers(pair):
        dialog = http.get(f"/studies/{name}/dialogs/part?id={pair.candidate_ids[0]}").text
        return [each in dialog for each in ("_FAILED", "_ABANDONED", 'name="settings.')]

    assert (offers(judged), offers(waiting)) == ([False] * 3, [True] * 3)


def test_noise_is_given_beside_the_spread_of_the_parts(client, name):
    parts = ranked_study(client, name).candidates()
    standings = [{"candidate_id": parts[at].id, "utilities": [4 * at]} for at in (0, 1)]
    found = Diagnosis(standings=standings, part_noise=0.2, batch_noise=1, drift=0.5)
    panel = learnt_from(client, name, found).partition('id="spreads"')[2]
    assert re.findall(r"</progress> (\d+)%", panel) == ["10", "50", "25"]


def test_the_study_file_leaves_out_an_earlier_study_that_is_gone(http, client, name):
    earlier = [ranked_study(client, f"{name}-{each}") for each in ("kept", "gone")]
    ranked_study(client, name, learn_from=[each.name for each in earlier])
    earlier[1].delete()
    stated = tomllib.loads(http.get(f"/studies/{name}/study.toml").text)
    assert stated["learn_from"] == [earlier[0].name]
