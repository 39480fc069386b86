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
    await refused("nobody", connect("NOBODY", env["TOKEN"]).studies)

    print("listed", [info.name for info in await run(client.studies)].count(study.name))
    await run(study.delete)
    await refused("deleted", study.info)
    await run(client.close)


asyncio.run(main())
