import re

from choicebo_server.access.roles import LEAST_ROLE, REPORTS, Caller, Role
from choicebo_server.gateway import METHODS


def test_the_table_has_every_call_of_the_contract_and_no_other():
    assert set(LEAST_ROLE) == {*METHODS, REPORTS}


def test_a_viewer_may_make_no_call_that_writes():
    for method, (request, _) in METHODS.items():
        writes = "request_id" in request.DESCRIPTOR.fields_by_name
        assert Caller("wall display", Role.VIEWER).may(method) != writes


def test_nobody_may_make_a_call_that_the_table_lacks():
    assert not Caller("operator", Role.ADMIN).may("DropEverything")


def test_the_docs_give_the_same_table(pytestconfig):
    page = (pytestconfig.rootpath / "docs/server.md").read_text()
    for role in Role:
        [row] = re.findall(rf"^\| `{role}` \|(.*)$", page, re.MULTILINE)
        calls = {call for call, least in LEAST_ROLE.items() if least is role}
        assert set(re.findall(r"`([\w.]+)`", row)) == calls
