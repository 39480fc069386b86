"""A program written against release 0.2.0, which wrote `studies.sqlite`. Never change it.

It makes every kind of write under a request id of its own, so a second run stores nothing.
"""

from base64 import b64decode

from choicebo import (
    Category,
    Float,
    Formula,
    Int,
    Levels,
    Linear,
    NewCandidate,
    NewChoice,
    NewMark,
    Objective,
    PastChoice,
    PastMark,
    Report,
)

PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PARAMETERS = [
    Float("melt", 200, 260, step=0.5, unit="°C"),
    Float("speed", 5, 500, log=True),
    Int("cooling", 4, 30, step=2, unit="s"),
    Int("shots", 1, 64, log=True),
    Category("resin", ["abs", "pla"], unit="grade"),
    Category("lot", ["A", "B"], context=True),
]
CONSTRAINTS = [Linear({"melt": 1, "cooling": 2}, at_least=210, at_most=300)]
OBJECTIVES = [
    Objective("cycle", "minimize", at_most=40, unit="s"),
    Objective("weight", at_least=1, at_most=9),
]


def recipe(melt):
    return {"melt": melt, "speed": 50.5, "cooling": 10, "shots": 8, "resin": "abs", "lot": "A"}


def run(client):
    _with_defaults(client)
    _with_every_option(client)
    _for_one_recipe(client)
    _with_machine_limits(client)
    client.delete_study("scrap", request_id="delete")


def _with_defaults(client):
    study = client.create_study(
        "plain",
        [Float("a", 0, 1), Float("b", 0, 1)],
        constraints=[Linear({"a": 1, "b": 1}, equals=1)],
        objectives=[Objective("gloss", "maximize")],
        request_id="create",
    )
    study.ask(request_id="ask")
    study.pause(request_id="pause")


def _with_every_option(client):
    study = client.create_study(
        "moulding",
        PARAMETERS,
        constraints=CONSTRAINTS,
        objectives=OBJECTIVES,
        note="Größe 2",
        utilities=1,
        set_size=4,
        seed=7,
        initial_candidates=4,
        max_questions=2,
        acquisition="ucb",
        kernel="matern32",
        bench_size=8,
        judges_per_comparison=2,
        request_id="create",
    )
    asked = study.ask(4, context={"lot": "A"}, request_id="ask")
    a, b, c, d = asked.candidates
    study.skip(asked.comparisons[0], judge="night", note="bad light", request_id="skip")
    study.tell(asked.comparisons[0], [b, a], judge="day", note="close", request_id="tell")
    study.retract(study.tell([d, c], [d], request_id="slip"), request_id="retract")

    new = NewCandidate(recipe(215), measurements={"cycle": 31}, note="old", source_id="own")
    e, f, g = study.add([new, recipe(225), recipe(255)], request_id="add")
    study.tell_all(
        [NewChoice([e, a, c], [e], judge="day"), ([c, b], [b])],
        reports=[
            Report(a, measurements={"weight": 4.5, "cycle": 28.25}, note="glossy"),
            Report(d, "discarded"),
            Report(f, "abandoned"),
            Report(g, "failed", note="short shot"),
        ],
        request_id="tell-all",
    )
    study.import_history(
        [
            NewCandidate(recipe(190), measurements={"cycle": 35}, note="cold", source_id="run-1"),
            NewCandidate(recipe(240), status="discarded", source_id="run-2"),
        ],
        [
            PastChoice("row-1", ["run-1", "run-2"], ["run-2"], judge="day", note="sink marks"),
            PastChoice("row-2", ["run-2", "run-1"], ["run-1"], status="retracted"),
        ],
        request_id="import",
    )
    study.attach_photo(a, PNG, request_id="photo")
    study.update(
        parameters=[Float("melt", 195, 265, step=0.5, unit="°C"), *PARAMETERS[1:]],
        constraints=CONSTRAINTS,
        objectives=OBJECTIVES,
        note="Größe 3",
        paused=False,
        utilities=1,
        set_size=3,
        seed=8,
        initial_candidates=5,
        max_questions=1,
        acquisition="thompson",
        kernel="rbf",
        bench_size=None,
        judges_per_comparison=1,
        request_id="update",
    )
    study.ask(context={"lot": "B"}, request_id="ask-with-a-fit")


def _for_one_recipe(client):
    """It ends with a blind test of eight wins, one failed control and one pair that waits."""
    study = client.create_study(
        "lids",
        [Int("oven", 160, 220)],
        objectives=[Objective("cost", "minimize")],
        reference={"oven": 165},
        scale=(0, 10),
        aim="one",
        budget=20,
        same_batch=True,
        questions_per_ask=3,
        seed=3,
        request_id="create",
    )
    today = study.info().reference_id
    best, hot, cool = study.add([{"oven": 195}, {"oven": 218}, {"oven": 178}], request_id="add")
    for judge in ("day", "night", "late"):
        order = [best, [hot, cool], today]
        study.tell([today, cool, hot, best], ranked=order, judge=judge, request_id=f"rank-{judge}")
    study.retract(study.mark(hot, score=9, request_id="slip"), request_id="retract")
    study.tell_all(marks=[NewMark(today, acceptable=False, score=2)], request_id="marks")
    study.import_history(
        marks=[PastMark("row-1", best, acceptable=True, score=9, judge="day")], request_id="import"
    )
    asked = study.ask(10, confirm=True, request_id="confirm")
    ours, theirs = (
        [part for part in asked.candidates if part.role == role]
        for role in ("challenger", "control")
    )
    study.report(theirs[0], "failed", request_id="fail")
    wins = [NewChoice(asked.comparisons[k], ranked=[ours[k]]) for k in range(1, 9)]
    study.tell_all(wins, request_id="pairs")
    study.update(favour="cost", request_id="favour")


def _with_machine_limits(client):
    parameters = [Int("oven", 160, 220, max_move=30), Levels("nozzle", [0.4, 0.6], withdrawn=[0.6])]
    study = client.create_study(
        "limits",
        parameters,
        constraints=[Formula("oven * nozzle", at_most=130)],
        objectives=[
            Objective("energy", "minimize", formula="oven / 10"),
            Objective("warp", at_most=1),
        ],
        catalogue=[{"oven": oven, "nozzle": 0.4} for oven in (170, 190, 210)],
        learn_from=["lids"],
        request_id="create",
    )
    [part] = study.add([{"oven": 180, "nozzle": 0.4}], request_id="add")
    study.report(part, settings={"oven": 182}, measurements={"warp": 0.3}, request_id="override")
    study.report(part, removed_measurements=["warp"], request_id="unmeasure")
    study.attach_photo(part, PNG, request_id="photo")
    study.remove_photo(part, request_id="no-photo")
    study.update(
        parameters=[*parameters, Category("cure", ["air", "uv"])],
        earlier_settings={"cure": "air"},
        reference=part,
        request_id="update",
    )
