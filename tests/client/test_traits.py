import pytest

import choicebo

OVEN = choicebo.Float("oven", 150, 250)
COLOUR = choicebo.Trait("colour", too_little="pale", too_much="dark", rises_with=["oven"])
FLASH = choicebo.Trait("flash")


def test_traits_are_named_added_and_remarked_on(client, name):
    study = client.create_study(name, [OVEN], traits=[COLOUR], reference={"oven": 200})
    assert study.update(traits=[*study.info().traits, FLASH]).traits == (COLOUR, FLASH)
    [part] = study.candidates()
    mark = study.mark(part, remarks={"colour": -1, "flash": 0})
    assert (mark.remarks, mark.score) == ({"colour": -1, "flash": 0}, None)
    assert set(study.marks()) == {mark}
    study.import_history(marks=[choicebo.PastMark("row-1", part, remarks={"flash": 2})])
    assert study.marks()[-1].remarks == {"flash": 2}
    for level in (0.5, "pale", True, 3):
        with pytest.raises(choicebo.Error) as caught:
            study.mark(part, remarks={"colour": level})
        assert caught.value.field == "marks[0].remarks.colour"


def test_the_results_say_what_moves_a_trait_and_what_it_costs(client, name):
    study = client.create_study(name, [OVEN], traits=[COLOUR], reference={"oven": 250}, aim="one")
    parts = [*study.add({"oven": oven} for oven in (150, 175, 200, 225)), *study.candidates()[:1]]
    for level, part in enumerate(parts, -2):
        study.mark(part, remarks={"colour": level})
    study.tell(parts, ranked=[parts[2], parts[1:4:2]])
    [change], [report] = study.conclude().traits, study.diagnose().traits
    assert abs(change.level.mean) < 1 < change.reference_level.mean
    assert (change.causes, report.remarks, report.overruled) == (("oven",), 5, ())
    assert report.slopes["oven"].low > 0
    assert list(report.penalties) == [-2, -1, 1, 2]
    assert study.predict([[{"oven": 150}]])[0].forecasts[0].traits["colour"].mean < -1
