import pytest

from choicebo.v1.insight_pb2 import Diagnosis
from choicebo.v1.study_pb2 import Study
from choicebo.v1.study_pb2 import Trait as TraitMessage
from choicebo_engine import Mark, Trait
from choicebo_server.access.blinding import blind
from choicebo_server.rules import levels
from tests.support.replica import ABANDONED, FAILED, RETRACTED, WEIGHT, X

COLOUR = {"name": "colour", "too_little": "pale", "too_much": "dark", "rises_with": ["x"]}
FLASH = {"name": "flash"}
LOT = {"name": "lot", "categories": {"values": ["A", "B"]}}


@pytest.fixture
def parts(replica):
    replica.create(traits=[COLOUR, FLASH])
    return replica.add(1, 2)


@pytest.fixture
def pair(replica, parts):
    sides = [
        {"settings": {"x": x}, "role": f"CANDIDATE_ROLE_{side}"}
        for x, side in [(7, "CHALLENGER"), (1, "CONTROL")]
    ]
    return [part.id for part in replica.add_candidates(candidates=sides).candidates]


def test_remarks_alone_are_a_mark_and_reach_the_engine(replica, parts):
    replica.mark(parts[0], remarks={"flash": 0})
    replica.mark(parts[1], remarks={"colour": -2, "flash": 2}, score=3)
    study = replica.engine_study()
    assert study.traits == (Trait("colour", "pale", "dark", ("x",)), Trait("flash"))
    assert study.marks == (
        Mark(0, remarks={"flash": 0}),
        Mark(1, score=3, remarks={"colour": -2, "flash": 2}),
    )


@pytest.mark.parametrize(
    ("trait", "field"),
    [
        *[({"name": name}, "name") for name in ("", "x", "weight", "flash")],
        ({"too_much": ""}, "too_much"),
        ({"too_much": "Too Pale"}, "too_much"),
        ({"too_little": "right"}, "too_little"),
        ({"too_much": "2"}, "too_much"),
        *[({"rises_with": [name]}, "rises_with[0]") for name in ("lot", "weight", "y")],
        ({"falls_with": ["x"]}, "falls_with[0]"),
    ],
)
def test_a_bad_trait_names_its_field(replica, trait, field):
    with replica.refuses("INVALID_FIELD", f"study.traits[1].{field}"):
        replica.create(parameters=[X, LOT], objectives=[WEIGHT], traits=[FLASH, COLOUR | trait])


def test_a_study_has_up_to_eight_traits(replica):
    many = [{"name": f"fault {k}"} for k in range(9)]
    replica.create(traits=many[:8])
    with replica.refuses("LIMIT_EXCEEDED", "study.traits"):
        replica.update(traits=many)


@pytest.mark.parametrize(("name", "level"), [("flash", -1), ("colour", 3), ("gloss", 0)])
def test_a_bad_remark_names_its_trait(replica, parts, name, level):
    with replica.refuses("INVALID_FIELD", f"marks[0].remarks.{name}"):
        replica.mark(parts[0], remarks={name: level})


def test_a_trait_keeps_its_meaning_while_it_has_remarks(replica, parts):
    mark = replica.mark(parts[0], remarks={"colour": 1})
    for traits, field in [
        ([FLASH], "study.traits"),
        ([{"name": "colour"}], "study.traits[0].too_little"),
        ([COLOUR | {"too_little": "dark", "too_much": "pale"}], "study.traits[0].too_little"),
    ]:
        with replica.refuses("INVALID_FIELD", field):
            replica.update(traits=traits)
    replica.update(traits=[{"name": "sink"}, COLOUR | {"too_much": "brown", "rises_with": []}])
    replica.mark(parts[0], remarks={"sink": 1})
    replica.retract_mark(mark_id=mark.id)
    replica.update(traits=[{"name": "sink"}])
    assert replica.engine_study().marks == (Mark(0, remarks={"sink": 1}),)


def test_a_failed_run_takes_remarks_alone_and_stays_failed(replica, parts):
    replica.report(parts[0], FAILED)
    replica.report(parts[1], ABANDONED)
    replica.mark(parts[0], remarks={"flash": 2})
    assert replica.statuses("candidates")[parts[0]] == FAILED
    for part, more in [(0, {"score": 1}), (0, {"acceptable": False}), (1, {})]:
        with replica.refuses("CANDIDATE_STATUS", "marks[0].candidate_id"):
            replica.mark(parts[part], remarks={"flash": 2}, **more)


def test_a_blind_part_takes_remarks_only_from_a_judge_who_has_answered(replica, pair):
    remark = {"candidate_id": pair[0], "remarks": {"flash": 1}}
    answer = {"shown_ids": pair, "chosen_ids": pair[:1], "judge": "day"}
    with replica.refuses("CANDIDATE_STATUS", "marks[0].remarks"):
        replica.tell(marks=[remark | {"judge": "day"}])
    replica.tell(choices=[answer], marks=[remark | {"judge": "Day"}])
    replica.mark(pair[1], remarks={"flash": 0}, judge="day")
    with replica.refuses("CANDIDATE_STATUS", "marks[0].remarks"):
        replica.tell(marks=[remark | {"judge": "night"}])
    past = {"source_id": "m", "candidate": pair[0], "remarks": {"flash": 1}, "judge": "night"}
    with replica.refuses("CANDIDATE_STATUS", "marks[0].remarks"):
        replica.import_history(marks=[past])


def test_a_blind_run_that_failed_takes_remarks(replica, pair):
    told = replica.tell(
        marks=[{"candidate_id": pair[0], "remarks": {"flash": 2}}],
        reports=[{"candidate_id": pair[0], "status": FAILED}],
    )
    assert (told.marks[0].remarks, told.candidates[0].status) == ({"flash": 2}, FAILED)


def test_past_remarks_are_imported_once(replica, parts):
    past = {"source_id": "row-1", "candidate": parts[0], "remarks": {"colour": 0}}
    assert [replica.import_history(marks=[past]).added_marks for _ in range(2)] == [1, 0]
    with replica.refuses("INVALID_FIELD", "marks[0].source_id"):
        replica.import_history(marks=[past | {"remarks": {"colour": 1}}])
    gone = past | {"source_id": "row-2", "remarks": {"gloss": 1}, "status": RETRACTED}
    assert replica.import_history(marks=[gone]).added_marks == 1


def test_an_earlier_study_keeps_its_own_traits(replica, parts):
    replica.mark(parts[0], remarks={"colour": 2})
    replica.create("next", learn_from=["s"], traits=[{"name": "colour"}])
    [earlier] = replica.engine_study("next").earlier
    assert earlier.remarked_traits() == (Trait("colour", "pale", "dark", ("x",)),)


def test_a_judge_is_told_the_words_but_not_what_moves_a_trait():
    study, diagnosis = Study(traits=[COLOUR]), Diagnosis(traits=[{"name": "colour"}])
    blind(study)
    blind(diagnosis)
    assert (study, diagnosis) == (Study(traits=[COLOUR | {"rises_with": []}]), Diagnosis())


@pytest.mark.parametrize(
    ("trait", "texts"),
    [
        (COLOUR, ["Very  pale", "pale", "just right", "+1", "2,0"]),
        (COLOUR | {"too_little": "too pale"}, ["much too pale", "-1.0", "OK", "too dark", "2"]),
        (FLASH, ["no flash", "Slight", "bad"]),
    ],
)
def test_a_level_is_read_from_words_or_a_number(trait, texts):
    trait = TraitMessage(**trait)
    assert [levels.level_of(trait, text) for text in texts] == [*levels.words(trait)]
    for text in ("3", "0.5", "", "yes"):
        with pytest.raises(ValueError, match="no level"):
            levels.level_of(trait, text)
