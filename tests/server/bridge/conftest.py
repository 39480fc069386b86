import pytest

from choicebo_server.bridge.handshake import Handshake
from choicebo_server.bridge.mapping import TagMap
from choicebo_server.bridge.plc import connect
from tests.support.press import Press, create_study


@pytest.fixture(scope="session")
def _running_press(tmp_path_factory):
    with Press(tmp_path_factory.mktemp("press")) as press:
        yield press


@pytest.fixture
def press(_running_press):
    _running_press.reset()
    return _running_press


@pytest.fixture
def study(client, name):
    return create_study(client, name)


@pytest.fixture
def tags(press, name):
    return TagMap(press.mapping(name))


@pytest.fixture
def plc(tags):
    with connect(tags) as plc:
        yield plc


@pytest.fixture
def step(study, tags, plc):
    return Handshake(study, tags, plc, print).step
