"""The scenario for both Python clients: `scenario.py blocking` or `scenario.py asyncio`."""

import asyncio
import inspect
import sys
from os import environ as env
from pathlib import Path

import choicebo

ASYNCIO = {"blocking": False, "asyncio": True}[sys.argv[1]]


def connect(address, token, **options):
    tls = choicebo.Tls(ca=env["CA"], cert=env["CERT"], key=env["KEY"])
    library = choicebo.aio if ASYNCIO else choicebo
    return library.connect(env[address], token=token, tls=tls, **options)


async def run(method, *args, **kwargs):
    assert inspect.iscoroutinefunction(method) == ASYNCIO
    return await method(*args, **kwargs) if ASYNCIO else method(*args, **kwargs)


async def refused(step, method, *args, **kwargs):
    try:
        await run(method, *args, **kwargs)
        print(step, "accepted")
    except choicebo.Error as error:
        reason = "" if error.reason == error.code.name else error.reason
        print(step, error.code.value[0], reason, error.field)


def recipe(temp, resin="abs"):
    return {"temp": temp, "speed": 50.5, "cooling": 10, "résine": resin}


async def rank_by_sugar(study, asked):
    sugar = {part.id: part.settings["sugar"] for part in await run(study.candidates)}
    for part in asked.candidates:
        test = part.pairing.test if part.pairing else "none"
        print("part", part.label, *part.settings.values(), part.role or "unspecified", test)
    for comparison in asked.comparisons:
        print("question", comparison.question, *comparison.labels)
        ranked = sorted(comparison.candidate_ids, key=sugar.get, reverse=True)
        await run(study.tell, comparison, ranked=ranked, judge="panel")


async def conclude(study):
    end = await run(study.conclude)
    shares = (s.mean if s else 0 for s in (end.beats_reference, end.by_judge.get("panel")))
    window = end.window.get("sugar", (0, 0))  # there is none unless the data support one
    print("concluded", end.status, int(end.is_reference), end.settings["sugar"], *window, *shares)
    print("advised", end.advice.step, end.advice.notice.code)
    if tally := end.confirmation:
        print("tally", tally.status, tally.wins, tally.losses, tally.share, tally.margin)


async def one_recipe(client):
    study = await run(
        client.create_study,
        env["STUDY"],
        [choicebo.Int("sugar", 10, 40), choicebo.Float("bake", 8, 20)],
        objectives=[choicebo.Objective("cost", "minimize")],
        reference={"sugar": 10, "bake": 12.5},
        scale=(0, 10),
        aim="one",
        budget=5,
        seed=7,
    )
    await refused("too-early", study.conclude)
    await rank_by_sugar(study, await run(study.ask, 4))

    today, b, c, *_ = await run(study.candidates)
    tied = await run(study.tell, [today, b, c], ranked=[[b, c], today])
    print("tied", *map(len, tied.ranked))
    await refused("not-ranked", study.tell, [today, b], ranked=[c])

    await run(study.mark, today, acceptable=False, score=0, judge="panel")
    slip = await run(study.retract_mark, await run(study.mark, b, score=1))
    [kept] = await run(study.marks, "active")
    verdict = int(kept.acceptable is False), int(kept.score == 0), kept.judge
    print("marked", len(await run(study.marks)), slip.status, *verdict)
    await refused("off-scale", study.mark, b, score=11)

    await for_one_judge(study)
    await conclude(study)
    await rank_by_sugar(study, await run(study.ask, 8, confirm=True))
    await conclude(study)
    print("ended", len((await run(study.ask, confirm=True)).candidates))

    info = await run(study.update, reference=b, favour="cost")
    terms = info.options.aim, info.options.budget, info.favour, *info.scale
    print("terms", *terms, int(info.reference_id == b.id))


async def for_one_judge(study):
    own = await run(study.conclude, judge="panel")
    fairest = await run(study.conclude, least_pleased=True)
    best = await run(study.recommend, judge="panel")
    print("tastes", own.settings["sugar"], fairest.settings["sugar"], len(best))
    print("cautions", len(best.warnings), len(best.notices))
    await refused("no-such-judge", study.recommend, judge="nobody")


def biscuit(row):
    return {"sugar": 10 + row % 5, "bake": 8 + row / 16384, "tin": 20, "flour": "wholegrain"}


async def within_limits(client):
    bake = choicebo.Float("bake", 8, 20)
    study = await run(
        client.create_study,
        f"{env['STUDY']}-tins",
        [choicebo.Int("sugar", 10, 40, max_move=5), bake, choicebo.Levels("tin", [18, 20, 26])],
        constraints=[choicebo.Formula("sugar * bake / tin", at_most=15)],
        objectives=[
            choicebo.Objective("cost", "minimize", formula="sugar / 4"),
            choicebo.Objective("moisture", at_most=5),
        ],
        reference={"sugar": 10, "bake": 12.5, "tin": 20},
        learn_from=[env["STUDY"]],
        same_batch=True,
        questions_per_ask=1,
        seed=7,
    )
    await refused("bad-formula", study.update, constraints=[choicebo.Formula("salt", at_least=1)])
    asked = await run(study.ask, 3)
    for part in asked.candidates:
        print("move", *part.settings.values())
    print("capped", len(asked.comparisons))

    part = asked.candidates[0]
    await run(study.report, part, settings={"bake": 13.25}, measurements={"moisture": 3})
    await run(study.report, part, removed_measurements=["moisture"])
    await run(study.attach_photo, part, Path(env["PHOTO"]).read_bytes())
    part = await run(study.remove_photo, part)
    left = int("moisture" in part.measurements), len(part.photo_id)
    print("overridden", part.settings["bake"], part.proposed_settings["bake"], *left)

    sets = [[{"sugar": sugar, "bake": 20, "tin": 20} for sugar in (12, 40)]]
    [prediction] = await run(study.predict, sets)
    for forecast in prediction.forecasts:
        print("forecast", int(forecast.allowed), forecast.readings["cost"].mean)
        for notice in forecast.notices:
            print("notice", notice.code, notice.subject, int("breaches" in notice.arguments))

    parameters = [
        choicebo.Int("sugar", 10, 40),
        bake,
        choicebo.Levels("tin", [18, 20, 26], withdrawn=[26]),
        choicebo.Category("flour", ["wheat", "wholegrain"], withdrawn=["wheat"]),
    ]
    recipes = [biscuit(row) for row in range(100_000)]
    earlier = {"flour": "wheat"}
    await run(study.update, parameters=parameters, earlier_settings=earlier, catalogue=recipes)
    info, listed = await run(study.info), await run(study.catalogue)
    withdrawn = *info.parameters[2].withdrawn, *info.parameters[3].withdrawn
    print("widened", (await run(study.candidates))[0].settings["flour"], *withdrawn)
    print("catalogue", info.counts.catalogue, len(listed), listed[-1]["bake"], listed[-1]["flour"])
    [part] = (await run(study.ask, 1)).candidates
    print("picked", *part.settings.values())
    await run(study.update, catalogue=None)
    kept = len(info.learn_from), int(info.options.same_batch)
    print("uncatalogued", len(await run(study.catalogue) or []), *kept)


async def in_a_plant(client):
    colour = choicebo.Trait("colour", too_little="pale", too_much="dark", rises_with=["oven"])
    study = await run(
        client.create_study,
        f"{env['STUDY']}-lids",
        [choicebo.Float("oven", 160, 220)],
        objectives=[choicebo.Objective("bore", target=12, at_least=11.9, at_most=12.1)],
        traits=[colour],
        reference={"oven": 200},
        aim="one",
        max_scrap=0.05,
        margin=0.3,
        seed=7,
    )
    info = await run(study.update, traits=[colour, choicebo.Trait("flash")])
    terms = info.options.max_scrap, info.options.margin, info.objectives[0].target
    print("plant", *terms, info.traits[0].too_much, info.traits[1].name)

    asked = await run(study.ask, 4, batch="tuesday early")
    await run(study.report, asked.candidates[3], batch="tuesday late")
    for part in await run(study.candidates):
        heat = part.settings["oven"] - 190
        await run(study.report, part, measurements={"bore": 12 + heat / 400})
        remarks = {"colour": 1 if heat > 0 else -1, "flash": 0}
        mark = await run(study.mark, part, remarks=remarks)
        print("remarked", heat, mark.remarks["colour"], mark.remarks["flash"], part.batch)
    await refused("bad-remark", study.mark, asked.candidates[0], remarks={"c+d": 1})

    comparison, judge = asked.comparisons[0], "Zoë & Al=1+1%"
    a, b, *_ = comparison.candidate_ids
    choice = await run(study.tell, comparison, [a], judge=judge)
    try:
        await run(study.tell, comparison, [b], judge=judge)
    except choicebo.Error as error:
        said = error.arguments
        print("arguments", said["code"], int(said["choice"] == choice.id), said["judge"])

    end = await run(study.conclude)
    print("scrap", end.scrap.mean, end.reference_scrap.mean, end.cpk["bore"].mean)
    for trait in end.traits:
        print("trait", trait.name, trait.level.mean, trait.reference_level.mean)
    diagnosis = await run(study.diagnose)
    for trait in diagnosis.traits:
        print("slope", trait.name, trait.remarks, trait.slopes["oven"].mean)
    print("cost", diagnosis.trial_cost.trials, diagnosis.trial_cost.worse.mean)
    await in_production(study)


def bore(row):
    return (12015 + row * 7 % 5 * 5 + (100 if row >= 32 else 0)) / 1000


async def in_production(study):
    for first in (0, 20):
        recipe = (await run(study.watch)).settings
        readings = ({"bore": bore(row)} for row in range(first, first + 20))
        await run(study.add, [choicebo.NewCandidate(recipe, measurements=r) for r in readings])
        seen = await run(study.watch)
        since = seen.since.label if seen.since else 0
        print("watched", int(seen.drifted), since, seen.settings["oven"], *seen.names)
    print("charted", seen.charts[0].name, seen.charts[0].points[-1].value, seen.advice.code)
    end = await run(study.conclude)
    print("drift", end.drift.since.label, end.advice.step)


async def on_a_live_line(client):
    today = {"oven": 200, "cure": "air", "wax": 1, "talc": 0}
    study = await run(
        client.create_study,
        f"{env['STUDY']}-line",
        [
            choicebo.Float("oven", 160, 220, per_batch=True),
            choicebo.Category("cure", ["air", "uv"]),
            choicebo.Float("dose", 1, 9, only_if={"cure": ["uv"]}),
            choicebo.Float("wax", 0, 2),
            choicebo.Float("talc", 0, 2),
        ],
        constraints=[choicebo.AtMost(1, ["wax", "talc"])],
        reference=today,
        live=True,
        seed=7,
    )
    info = await run(study.info)
    [limit], (oven, _, dose, *_) = info.constraints, info.parameters
    print("rules", int(info.options.live), int(oven.per_batch), *dose.only_if["cure"], limit.count)
    asked = await run(study.ask, 3)
    for part in asked.candidates:
        values = map(part.settings.get, ["oven", "cure", "wax", "talc"])
        print("trial", *values, int("dose" in part.settings))
    print("held", asked.held)
    await run(study.update, catalogue=[today, today | {"cure": "uv", "dose": 3}])
    print("gaps", *map(len, await run(study.catalogue)))


async def main():
    client = connect("ADDRESS", env["TOKEN"])
    study = await run(
        client.create_study,
        env["STUDY"],
        [
            choicebo.Float("temp", 200, 260, step=1),
            choicebo.Float("speed", 5, 500, log=True),
            choicebo.Int("cooling", 4, 30),
            choicebo.Category("résine", ["abs", "pla"]),
        ],
        constraints=[choicebo.Linear({"temp": 1, "cooling": 2}, at_most=290)],
        utilities=1,
        seed=7,
        initial_candidates=4,
    )

    speeds = {}
    for _ in range(4):
        asked = await run(study.ask)
        for part in asked.candidates:
            speeds[part.id] = part.settings["speed"]
            print("candidate", part.label, *part.settings.values())
        for comparison in asked.comparisons:
            print("comparison", *comparison.labels)
            fastest = max(comparison.candidate_ids, key=speeds.get)
            await run(study.tell, comparison, [fastest], judge="day shift")
    for best in await run(study.recommend):
        print("recommended", best.candidate.label, best.probability)
    [prediction] = await run(study.predict, [[recipe(210), recipe(250)]])
    print("predicted", *prediction.probabilities)
    diagnosis = await run(study.diagnose)
    print("diagnosed", diagnosis.utilities, diagnosis.judges[0].name)

    a, b, c, *_ = await run(study.candidates)
    await refused("not-shown", study.tell, [a, b], [c])
    await refused("unknown-category", study.add, [recipe(210, "wood")])

    first = await run(study.ask, 1, request_id="once")
    again = await run(study.ask, 1, request_id="once")
    print("repeated", first.candidates[0].label, again.candidates[0].label)
    await refused("reused", study.ask, 2, request_id="once")

    work = await run(study.open_work)
    print("open", work.candidates[0].label, len(work.comparisons) - len(first.comparisons))
    await run(study.retract, await run(study.skip, work.comparisons[0]))
    print("retracted", len(await run(study.choices, "retracted")))
    await run(study.report, work.candidates[0], "failed")
    print("failed", (await run(study.candidates, "failed"))[0].label)
    await run(study.attach_photo, a, Path(env["PHOTO"]).read_bytes())
    photo = await run(study.photo, a)
    print("photo", photo.media_type, len(photo.image))

    input("lose-next-reply\n")
    [added] = await run(study.add, [recipe(220)])
    print("lost-reply", added.label, (await run(study.info)).counts.candidates)

    await run(study.add, [recipe(230)] * 1100)
    paged = await run(study.candidates)
    print("paged", len(paged), paged[0].label, paged[-1].label)

    print("updated", (await run(study.update, paused=True, set_size=2)).options.set_size)
    await refused("paused", study.ask)

    await refused("bad-token", connect("ADDRESS", "wrong").studies)
    await refused("viewer", connect("ADDRESS", env["VIEWER"]).delete_study, study.name)
    await refused("silent", connect("SILENT", env["TOKEN"], timeout=0.3).studies)
    await refused("nobody", connect("NOBODY", env["TOKEN"], retry_for=0.3).studies)

    print("listed", [info.name for info in await run(client.studies)].count(study.name))
    await run(study.delete)
    await refused("deleted", study.info)

    await one_recipe(client)
    await within_limits(client)
    await in_a_plant(client)
    await on_a_live_line(client)
    await run(client.close)


asyncio.run(main())
