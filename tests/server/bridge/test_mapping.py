import pytest

from choicebo_server.bridge.mapping import TagMap
from choicebo_server.formats.files import BadFile
from tests.support.press import MAPPING


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "bridge.toml").write_bytes(text.encode())
        return TagMap(tmp_path / "bridge.toml")

    return read


@pytest.mark.parametrize("text", [MAPPING, "\ufeff" + MAPPING.replace("\n", "\r\n")])
def test_only_the_settings_and_the_bridges_own_signals_are_written(read, text):
    written = {tag.node.removeprefix("ns=2;s=") for tag in read(text).tags if tag.written}
    signals = {"Ready", "Label", "PartId", "Stored", "Message", "Alarm"}
    assert written == signals | {"MeltTemp", "Speed", "Cooling"}


def test_a_setting_without_an_actual_is_read_from_its_own_node(read):
    actuals = read(MAPPING).actuals
    assert (actuals["speed"].node, actuals["cooling"].node) == (
        "ns=2;s=ActualSpeed",
        "ns=2;s=Cooling",
    )


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('done = "ns=2;s=Done"', "", "handshake.done: is missing"),
        ('alarm = "ns=2;s=Alarm"', "", "handshake: production needs both"),
        ("actual =", "absent = true, actual =", "parameters.speed.absent: must be"),
        ("actual =", "actaul =", "parameters.speed.actaul: unknown key; did you mean actual?"),
        ("[gauges]", "[gauge]", "gauge: unknown key; did you mean gauges?"),
        ("ns=2;s=Cooling", "Cooling", "parameters.cooling.node: 'Cooling' is no node id"),
        ("ns=2;s=Done", "ns=70000;s=Done", "handshake.done: 'ns=70000;s=Done' is no node id"),
        ("ns=2;s=Done", "ns=2;i=-1", "handshake.done: 'ns=2;i=-1' is no node id"),
        ("pla = 2", "pla = 1", "context.resin: two categories"),
        ("opc.tcp://127.0.0.1:4840", "127.0.0.1", "plc.url: must be like opc.tcp://HOST:4840"),
        (":4840", ":99999", "plc.url: Port out of range"),
        ("//127", "//me:secret@127", "plc.url: must hold no user"),
        ('plc_certificate = "press.pem"', "", 'plc: security = "encrypt" needs the key plc_cert'),
        ("[plc]", '[plc]\nsecurity = "none"', 'plc: security = "none" takes no plc_certificate'),
        ("[plc]", '[plc]\nsecurity = "none"\nuser = "me"', "plc: a password needs security"),
        ("[plc]", '[plc]\npolicy = "Basic128Rsa15"', "plc.policy: must be 'Basic256Sha256'"),
        ("[plc]", "[plc", "is not valid TOML"),
    ],
)
def test_a_mistake_is_named_by_its_key(read, old, new, complaint):
    with pytest.raises(BadFile) as refusal:
        read(MAPPING.replace(old, new))
    [problem] = refusal.value.problems
    assert problem.message.startswith(complaint)
