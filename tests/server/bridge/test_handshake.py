import itertools
from contextlib import suppress
from dataclasses import replace

import pytest

import choicebo
from choicebo_server.bridge.handshake import Handshake
from choicebo_server.bridge.mapping import TagMap
from choicebo_server.bridge.plc import Held, connect
from choicebo_server.formats.files import BadFile
from tests.support.press import (
    PARAMETERS,
    SHARED_TEMP,
    TODAY,
    assert_same_parts,
    create_study,
    finish_order,
    make,
)
from tests.support.server import eventually

pytestmark = pytest.mark.bridge

ABS = {"resin": "abs"}


def test_made_and_failed_parts_reach_the_study_with_what_was_really_run(press, study, step):
    make(press, step, 6, Override=40)
    assert assert_same_parts(press, study) == []
    assert {part.status for part in study.candidates()} == {"made", "failed"}
    for part in study.candidates():
        assert part.settings["speed"] == pytest.approx(0.4 * part.proposed_settings["speed"])


@pytest.mark.parametrize("ppm", [0, 0.1, 100])
def test_single_precision_and_scaled_tags_cause_no_stall_and_no_override(press, study, step, ppm):
    make(press, step, 2, ScalePpm=ppm, Hopper=2)
    parts = [(part.settings["resin"], part.proposed_settings) for part in study.candidates()]
    assert parts == [("pla", None)] * 2


@pytest.mark.parametrize(("declare", "shortest"), [(1, 20), (0, 16)])
def test_a_message_is_cut_to_fit_between_characters(press, tags, declare, shortest):
    press.set(MessageBytes=21, Declare=declare)
    with connect(tags) as plc:
        plc.show("°" * 100)
    assert set(press["Message"]) == {"°"}
    assert shortest <= len(press["Message"].encode()) <= 21


def test_nothing_is_written_unasked_and_ready_is_written_last(press, study, step):
    step()
    assert press.writes() == []
    press.set(Request=7, Resin=1)
    step()
    first, *between, last = press.writes()
    assert (first, last) == (("Ready", "0"), ("Ready", "7"))
    assert {name for name, _ in between} == {
        *("Stored", "MeltTemp", "Speed", "Cooling", "Label", "PartId")
    }
    assert study.candidates()[0].note == "[At the PLC: request 7]"


def test_a_clamped_setting_is_not_ready_until_the_bounds_are_narrowed(press, study, step):
    press.set(Request=1, Resin=1, SpeedLimit=21)
    for _ in range(2):
        with pytest.raises(Held, match=r"parameters\.speed: wrote .*, but read back 21"):
            step()
    assert press["Ready"] == 0
    study.update(parameters=[replace(p, high=21) if p.name == "speed" else p for p in PARAMETERS])
    step()
    assert [part.status for part in study.candidates()] == ["abandoned", "pending"]
    assert (press["Ready"], press["Label"]) == (1, 2)


def test_pending_parts_go_first_and_in_their_order(press, study, step):
    study.ask(2, context=ABS)
    make(press, step, 3)
    assert [label for label, *_ in press.shots()] == ["1", "2", "3"]
    assert assert_same_parts(press, study) == []


def test_a_pending_part_outside_the_limits_or_for_another_resin_is_never_written(
    press, client, name, tags, plc
):
    heat = choicebo.Formula("melt_temp * cooling", at_most=5000)
    study = create_study(client, name, constraints=[heat])
    recipe = {"melt_temp": 230, "speed": 80, "cooling": 12} | ABS
    changes = [{"speed": 500}, {"cooling": 30}, {"resin": "pla"}, {}]
    study.add([choicebo.NewCandidate(recipe | each, status="pending") for each in changes])
    make(press, Handshake(study, tags, plc, print).step)
    assert [value for name, value in press.writes() if name == "Label"] == ["4"]
    assert assert_same_parts(press, study) == ["1", "2", "3"]


@pytest.mark.parametrize(("dial", "given"), [(100, ["3", "4", "5"]), (30, ["3", "6"])])
def test_a_pending_part_is_given_only_within_a_move_of_what_was_really_run(
    press, client, name, tags, plc, dial, given
):
    limited = [replace(p, max_move=10) if p.name == "speed" else p for p in PARAMETERS]
    recipe = {"melt_temp": 230, "speed": 100, "cooling": 12} | ABS
    study = create_study(client, name, limited, reference=recipe)
    study.add([recipe | {"speed": 105}])  # the last run, from which the first move starts
    study.ask(3, context=ABS)
    make(press, Handshake(study, tags, plc, print).step, len(given), Override=dial)
    assert [label for label, *_ in press.shots()] == given
    reasons = ["largest move" in part.note for part in study.candidates("abandoned")]
    assert reasons == ([True, True] if dial < 100 else [])


def test_bounds_that_outgrow_a_node_stop_the_bridge_before_it_asks(press, study, step):
    study.update(
        parameters=[replace(p, high=10**5) if p.name == "cooling" else p for p in PARAMETERS]
    )
    press.set(Request=1, Resin=1)
    with pytest.raises(BadFile, match="Int16 cannot hold 100000"):
        step()
    assert (study.candidates(), press.writes()) == ([], [])


def test_a_pause_holds_requests_and_lets_reports_through(press, study, step):
    study.ask(2, context=ABS)
    press.set(Request=1, Resin=1)
    step()
    study.pause()
    press.set(Outcome=3, Done=1, Request=2)
    step()
    with pytest.raises(Held, match="paused"):
        step()
    assert [part.status for part in study.candidates()] == ["abandoned", "pending"]


def test_a_live_line_runs_on_one_recipe_while_nobody_judges(press, client, name, tags, plc):
    study = create_study(client, name, reference=TODAY, live=True, initial_candidates=None)
    said = []
    step = Handshake(study, tags, plc, said.append).step
    for _ in range(20):
        make(press, step)
        if sum("overdue" in line for line in said) == 2:
            break
    assert [settings for _, settings, _ in press.shots()[-2:]] == [[230, 80, 12]] * 2
    assert assert_same_parts(press, study) == []


def test_an_absent_setting_is_written_as_the_mapping_says_and_never_stored(press, client, name):
    cooling = replace(PARAMETERS[2], only_if={"resin": ["abs"]})
    study = create_study(client, name, [cooling if p.name == "cooling" else p for p in PARAMETERS])
    tags = TagMap(
        press.mapping(name, {'"ns=2;s=Cooling"': '{node = "ns=2;s=Cooling", absent = 2}'})
    )
    with connect(tags) as plc:
        step = Handshake(study, tags, plc, print).step
        make(press, step)
        make(press, step, Hopper=2)
    first, second = study.candidates()
    assert [settings[2] for _, settings, _ in press.shots()] == [first.settings["cooling"], 2]
    assert ("cooling" in second.settings, second.proposed_settings) == (False, None)


def test_a_shared_setting_changes_only_with_the_plcs_batch(press, client, name, tags, plc):
    study = create_study(client, name, SHARED_TEMP)
    step = Handshake(study, tags, plc, print).step
    make(press, step, 2)
    study.ask(1, context=ABS)
    press.set(Order=2)
    eventually(lambda: press["Step"] == "asking")
    with pytest.raises(Held, match="melt_temp"):
        step()
    press.set(Batch=2)
    finish_order(press, step)
    a, b, c, d = (settings[0] for _, settings, _ in press.shots())
    assert a == b != c == d
    assert [part.batch for part in study.candidates()] == ["1", "1", "2", "2"]


@pytest.fixture
def given(press, study, step):
    """A part that is ready, with the test in place of the PLC's program."""
    press.set(Request=1, Resin=1)
    step()
    press.set(ActualSpeed=press["Speed"], Weight=20, Outcome=1)
    return study.candidates()[0]


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"Done": 2}, "done is 2"),
        ({"Outcome": 0}, "outcome is 0"),
        ({"ActualSpeed": "NaN"}, "parameters.speed.actual: nan"),
        ({"Resin": 9}, "context.resin: 9"),
        ({"PartId": "another"}, "id 'another'"),
    ],
)
def test_a_report_that_makes_no_sense_is_not_stored(press, study, step, given, values, reason):
    press.set(**{"Done": 1} | values)
    with pytest.raises(Held, match=reason):
        step()
    assert (study.candidates(), press["Stored"]) == ([given], 0)


def test_a_gauge_that_reads_nan_gives_no_reading(press, study, step, given, capsys):
    press.set(Weight="NaN", Done=1)
    step()
    assert [(part.status, part.measurements) for part in study.candidates()] == [("made", {})]
    assert "no reading of weight" in capsys.readouterr().out


def test_what_people_said_meanwhile_is_kept(press, study, step, given):
    study.report(given, "discarded", note=f"{given.note} Dropped it.")
    press.set(Done=1)
    step()
    [part] = study.candidates()
    assert (part.status, part.note) == ("discarded", "Dropped it.")
    assert part.measurements == {"weight": 20}


def test_a_repeated_report_does_not_undo_a_correction(press, study, step, given):
    press.set(Done=1)
    step()
    study.report(given, measurements={"weight": 21})
    press.set(Stored=0)
    step()
    assert (study.candidates()[0].measurements, press["Stored"]) == ({"weight": 21}, 1)


@pytest.mark.parametrize("then", [{"Request": 2}, {"Forget": 1, "Request": 1, "Resin": 1}])
def test_a_part_that_the_plc_drops_is_abandoned_and_not_given_again(
    press, study, step, given, then
):
    press.set(**then)
    step()
    assert [part.status for part in study.candidates()] == ["abandoned", "pending"]
    assert press["Label"] == 2


class Cut(Exception):
    pass


class Interrupted:
    """Calls `event` at one moment, counting those after each call to either side."""

    def __init__(self, target, moments, event):
        self._target, self._moments, self._event = target, moments, event

    def __getattr__(self, name):
        method = getattr(self._target, name)
        if name in ("types", "rounded", "verify"):
            return method

        def call(*arguments, **options):
            result = method(*arguments, **options)
            if next(self._moments) == 0:
                self._event()
            return result

        return call


def cut(_):
    raise Cut


def forget(press):
    press.set(Forget=1, Order=1)
    eventually(lambda: press["Step"] != "idle")


@pytest.mark.parametrize(
    ("phase", "event", "mode"),
    [*itertools.product(["asking", "reporting"], [cut, forget], [1]), ("asking", cut, 2)],
)
def test_at_every_moment_of_a_step_no_part_is_lost_doubled_or_mixed_up(
    press, client, name, tags, plc, phase, event, mode
):
    """A cut is the loss of the bridge, of the PLC or of the server, or of a reply of theirs."""
    for moment in itertools.count():
        press.reset()
        study = create_study(client, f"{name}-{moment}", reference=TODAY if mode > 1 else None)
        step = Handshake(study, tags, plc, print).step
        press.set(Order=1, Override=90, Mode=mode)
        eventually(lambda: press["Step"] == "asking")
        if phase == "reporting":
            step()
            eventually(lambda: press["Step"] == "reporting")

        moments = itertools.count(-moment)
        sides = [Interrupted(side, moments, lambda: event(press)) for side in (study, plc)]
        with suppress(Cut, Held):
            Handshake(sides[0], tags, sides[1], print).step()
        if next(moments) <= 0:
            break
        finish_order(press, step)
        make(press, step)

        abandoned = assert_same_parts(press, study)
        assert not study.candidates("pending")
        assert (len(press.shots()), abandoned) == (2, []) if event is cut else len(abandoned) <= 1
    assert moment >= 9
