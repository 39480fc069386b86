"""A download changes the PLC's nodes, within a session or while no bridge runs."""

import pytest

from choicebo_server.bridge.handshake import Handshake
from choicebo_server.bridge.loop import Bridge
from choicebo_server.bridge.mapping import TagMap
from choicebo_server.bridge.plc import Disconnected, connect
from choicebo_server.formats.files import BadFile
from tests.support.press import assert_same_parts, numbered, running_bridge
from tests.support.server import eventually

pytestmark = pytest.mark.bridge

DOWNLOADS = [
    {"Swap": "MeltTemp,Speed"},
    {"Swap": "ActualSpeed,Weight"},
    {"Block": "OtherPress"},
    {"FirstId": 101},
    {"Remove": "Weight"},
]


@pytest.fixture
def check(press, study):
    """Starts a new bridge on a press whose node ids are numbers."""
    press.set(FirstId=100)

    def check(changes=None):
        tags = TagMap(press.mapping(study.name, changes or numbered(100)))
        Bridge(study, tags, None, print).check()
        return tags

    return check


@pytest.mark.parametrize("download", DOWNLOADS, ids=str)
def test_a_bridge_does_not_start_on_nodes_that_have_changed(check, press, download):
    check()
    press.set(**download)
    for _ in range(2):
        with pytest.raises(BadFile):
            check()


@pytest.mark.parametrize("download", DOWNLOADS[::2], ids=str)
def test_nothing_is_written_once_the_nodes_change_during_an_ask(
    check, press, study, monkeypatch, download
):
    tags = check()
    ask = study.ask

    def ask_during_a_download(*arguments, **options):
        press.set(**download)
        return ask(*arguments, **options)

    monkeypatch.setattr(study, "ask", ask_during_a_download)
    press.set(Request=1, Resin=1)
    with connect(tags) as plc, pytest.raises(Disconnected):
        Handshake(study, tags, plc, print).step()
    assert (press.writes(), len(study.candidates())) == ([], 1)


@pytest.mark.parametrize("download", DOWNLOADS[1::3], ids=str)
def test_nothing_is_stored_from_nodes_that_have_changed(check, press, study, download):
    tags = check()
    press.set(Request=1, Resin=1)
    with connect(tags) as plc:
        step = Handshake(study, tags, plc, print).step
        step()
        press.set(ActualSpeed=50, Weight=20, Outcome=1, Done=1, **download)
        with pytest.raises(Disconnected):
            step()
    assert (study.candidates()[0].status, press["Stored"]) == ("pending", 0)


def test_a_corrected_number_must_lead_to_the_variable_that_it_did(check, press):
    check()
    press.set(FirstId=200)
    mistyped = numbered(200) | {'s=MeltTemp"': 'i=207"', 's=Speed"': 'i=206"'}
    with pytest.raises(
        BadFile, match=r"melt_temp: ns=2;i=207 is now Press/Speed .* Press/MeltTemp"
    ):
        check(mistyped)
    check(numbered(200))


def test_another_variable_is_accepted_once_its_record_is_deleted(check, press):
    check()
    press.set(Block="Renamed")
    (press.folder / "bridge.names.toml").unlink()
    check()
    press.set(Block="Press")
    with pytest.raises(BadFile):
        check()


def test_a_record_that_was_emptied_is_not_taken_for_a_first_start(check, press):
    check()
    (press.folder / "bridge.names.toml").write_text("")
    with pytest.raises(BadFile, match="variables: is missing"):
        check()


def test_only_ids_that_are_text_can_do_without_a_record(check, press):
    in_the_way = press.folder / "bridge.names.new"
    in_the_way.mkdir()
    try:
        with pytest.raises(BadFile, match=r"bridge\.names\.toml"):
            check()
        press.set(FirstId=0)
        check({"ns=2": "ns=2"})
    finally:
        in_the_way.rmdir()


def test_a_running_bridge_shows_the_fault_and_goes_on_once_it_is_mended(press, server, study):
    press.set(FirstId=100)
    with running_bridge(press.mapping(study.name, numbered(100)), server.address) as log:
        press.set(Swap="MeltTemp,Speed", Order=1)
        eventually(lambda: press["Message"].startswith("parameters.melt_temp: ns=2;i=106 is now"))
        press.set(Swap="PartId,Message")
        eventually(lambda: "handshake.message: ns=2;i=104 is now" in log.read_text())
        press.set(Swap="", Remove="Weight")
        eventually(lambda: press["Message"].startswith("gauges.weight"))
        assert {name for name, _ in press.writes()} == {"Message"}
        assert study.candidates() == []

        press.set(Remove="")
        eventually(lambda: press["Stored"] == 1)
        press.set(SpeedType="Double", Order=1)
        eventually(lambda: press["Stored"] == 2 and press["Message"] == "")
    assert assert_same_parts(press, study) == []
