"""Rankings, marks, the reference and the conclusion."""

import pytest

import choicebo

PARAMETERS = [choicebo.Int("sugar", 10, 40), choicebo.Category("fat", ["butter", "oil"])]
COST = choicebo.Objective("cost", "minimize")


@pytest.fixture
def study(client, name):
    return client.create_study(name, PARAMETERS, objectives=[COST], aim="one", seed=1)


@pytest.fixture
def parts(study):
    return study.add({"sugar": sugar, "fat": "oil"} for sugar in (12, 28, 38))


def test_the_aim_and_its_terms_are_set_changed_and_cleared(client, name):
    study = client.create_study(
        name, PARAMETERS, objectives=[COST], aim="one", favour="cost", budget=25, scale=(0, 10)
    )
    [today] = study.add([{"sugar": 20, "fat": "oil"}])
    info = study.update(reference=today)
    assert (info.options.aim, info.options.budget) == ("one", 25)
    assert (info.reference_id, info.favour, info.scale) == (today.id, "cost", (0, 10))
    info = study.update(reference=None, favour=None, scale=None)
    assert (info.reference_id, info.favour, info.scale) == ("", "", (1, 9))


def test_a_ranking_may_be_whole_have_ties_or_name_only_the_favourite(study, parts):
    a, b, c = parts
    assert study.tell(parts, ranked=[b, a.id, c]).ranked == ((b.id,), (a.id,), (c.id,))
    assert [{*tier} for tier in study.tell(parts, ranked=[[b, a], c]).ranked] == [
        {a.id, b.id},
        {c.id},
    ]
    assert study.tell(parts, ranked=[b]).ranked == study.tell(parts, ranked=b).ranked == ((b.id,),)
    assert study.tell(parts, chosen=[a, b]).ranked == ()


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda study, a, b, c: study.tell([a, b], ranked={a, b}), "choices[0].ranked"),
        (lambda study, a, b, c: study.tell([a, b], ranked=[a, 2]), "choices[0].ranked[1].ids"),
        (lambda study, a, b, c: study.tell([a, b], ranked=[a, c]), "choices[0].ranked"),
        (lambda study, a, b, c: study.tell([a, b], [a], ranked=[a]), "choices[0]."),
        (lambda study, a, b, c: study.mark(a, acceptable="no"), "marks[0].acceptable"),
        (lambda study, a, b, c: study.mark(a, score=10), "marks[0].score"),
        (lambda study, a, b, c: study.update(scale=(1, 5, 9)), "study.scale"),
        (lambda study, a, b, c: study.update(scale=(None, 9)), "study.scale.low"),
    ],
)
def test_a_mistake_names_its_field_and_stores_nothing(study, parts, call, field):
    with pytest.raises(choicebo.Error) as refusal:
        call(study, *parts)
    assert refusal.value.field.startswith(field)
    assert study.choices() == study.marks() == []


def test_marks_are_given_imported_and_retracted(study, parts):
    rejected = study.mark(parts[0], acceptable=False, judge="late shift")
    assert (rejected.acceptable, rejected.score, rejected.judge) == (False, None, "late shift")
    ranking = choicebo.PastChoice("row-1", parts, ranked=[parts[1]])
    imported = study.import_history([], [ranking], [choicebo.PastMark("row-2", parts[1], score=7)])
    assert imported == choicebo.Imported(0, 1, 1)
    assert study.retract(rejected).status == "retracted"
    [scored] = study.marks("active")
    assert (scored.acceptable, scored.score) == (None, 7)
    assert study.retract_mark(scored.id).status == "retracted"


def test_a_study_ends_in_a_confirmed_recipe_with_its_window(study, parts):
    study.update(reference=parts[0])
    flaw = {part.id: abs(part.settings["sugar"] - 28) for part in parts}

    def work(asked):
        flaw.update({part.id: abs(part.settings["sugar"] - 28) for part in asked.candidates})
        for comparison in asked.comparisons:
            assert comparison.question == "rank"
            study.tell(
                comparison, ranked=sorted(comparison.candidate_ids, key=flaw.get), judge="day"
            )

    for _ in range(4):
        work(study.ask(2))
    assert (study.conclude().status, study.conclude().confirmation) == ("provisional", None)
    work(asked := study.ask(8, confirm=True))
    assert {part.role for part in asked.candidates} == {"challenger", "control"}

    end = study.conclude()
    assert (end.status, end.confirmation.wins) == ("confirmed", len(asked.comparisons))
    assert (end.candidate.settings, end.reference.id) == (end.settings, parts[0].id)
    assert 0.5 < end.beats_reference.mean <= end.beats_reference.high
    assert isinstance(end.by_judge["day"], choicebo.Interval)
    [(name, (low, high))] = end.window.items()
    assert (name, type(low), type(end.settings[name])) == ("sugar", int, int)
    assert low <= end.settings[name] <= high
    assert "no_worse" in end.window_claims


def test_a_study_can_start_with_todays_recipe(client, name):
    study = client.create_study(name, PARAMETERS, reference={"sugar": 20, "fat": "oil"})
    [today] = study.candidates()
    assert (study.info().reference_id, today.settings["sugar"]) == (today.id, 20)


def test_an_empty_ranking_is_refused_as_a_ranking(client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], aim="one")
    [comparison] = study.ask().comparisons
    with pytest.raises(choicebo.Error, match="at least the favourite") as caught:
        study.tell(comparison, ranked=[])
    assert (caught.value.field, study.choices()) == ("choices[0].ranked", [])


def test_batches_a_target_and_a_layout_come_back_as_they_were_sent(client, name):
    bore = choicebo.Objective("bore", target=12.0, at_least=11.9, at_most=12.1)
    layout = {"tables": [{"shape": "runs", "not_run": "-"}]}
    study = client.create_study(
        name, PARAMETERS, objectives=[bore], max_scrap=0.02, margin=0.3, layout=layout
    )
    info = study.info()
    assert (info.objectives, info.layout) == ((bore,), layout)
    assert (info.options.max_scrap, info.options.margin) == (0.02, 0.3)
    assert study.update(layout=None).layout is None
    first, _ = study.ask(2, batch="tuesday early").candidates
    study.add([choicebo.NewCandidate(first.settings, batch="monday")])
    study.report(first, batch="tuesday late")
    assert [part.batch for part in study.candidates()] == [
        "tuesday late",
        "tuesday early",
        "monday",
    ]


def test_the_terms_of_a_pair_can_be_carried_to_another_study(client, name):
    study, terms = (
        client.create_study(name, PARAMETERS),
        choicebo.Pairing("no_worse", 0.3, judge=""),
    )
    pair = [
        choicebo.NewCandidate({"sugar": 20, "fat": "oil"}, role=role, pairing=terms)
        for role in ("control", "challenger")
    ]
    assert [part.pairing for part in study.add(pair)] == [terms, terms]
