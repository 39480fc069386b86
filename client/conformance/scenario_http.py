"""The scenario over plain HTTP, with no client library: JSON, a header and a loop of retries."""

import base64
import json
import re
import ssl
import time
import uuid
from http.client import HTTPSConnection
from os import environ as env
from pathlib import Path

from grpc import StatusCode  # only to print the codes as the other programs do

TLS = ssl.create_default_context(cafile=env["CA"])
TLS.load_cert_chain(env["CERT"], env["KEY"])
STUDY = env["STUDY"]


class Refused(Exception):
    pass


class Server:
    def __init__(self, address, token, timeout=300, tries=30, study=STUDY):
        self.study = study
        self.tries = tries
        self.connection = HTTPSConnection(env[address], context=TLS, timeout=timeout)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def post(self, method, **request):
        for _ in range(self.tries):
            try:
                path = f"/choicebo.v1.ChoiceService/{method}"
                self.connection.request("POST", path, json.dumps(request), self.headers)
                response = self.connection.getresponse()
                reply = json.load(response)
            except TimeoutError:
                raise Refused({"code": "deadline_exceeded"}) from None
            except OSError:
                self.connection.close()
                time.sleep(0.1)
                continue
            if response.status != 200:
                raise Refused(reply)
            return reply
        raise Refused({"code": "unavailable"})

    def read(self, method, **request):
        return self.post(method, study=self.study, **request)

    def write(self, method, **request):
        return self.post(method, **{"study": self.study, "requestId": str(uuid.uuid4())} | request)

    def list(self, method, field, **request):
        items, token = [], ""
        while True:
            page = self.read(method, pageSize=1000, pageToken=token, **request)
            items += page[field]
            if not (token := page["nextPageToken"]):
                return items


def refused(step, call, method, **request):
    try:
        call(method, **request)
        print(step, "accepted")
    except Refused as refusal:
        error = refusal.args[0]
        code = StatusCode[error["code"].upper()].value[0]
        print(step, code, error.get("reason", ""), error.get("field", ""))


def recipe(temp, resin="abs"):
    return {"temp": temp, "speed": 50.5, "cooling": 10, "résine": resin}


server = Server("ADDRESS", env["TOKEN"])
definition = {
    "name": STUDY,
    "parameters": [
        {"name": "temp", "floatRange": {"low": 200, "high": 260, "step": 1}},
        {"name": "speed", "floatRange": {"low": 5, "high": 500, "log": True}},
        {"name": "cooling", "intRange": {"low": 4, "high": 30}},
        {"name": "résine", "categories": {"values": ["abs", "pla"]}},
    ],
    "constraints": [{"coefficients": {"temp": 1, "cooling": 2}, "atMost": 290}],
    "options": {"utilities": 1, "seed": 7, "initialCandidates": 4},
}
server.write("CreateStudy", study=definition)

speeds = {}
for _ in range(4):
    asked = server.write("Ask")
    for part in asked["candidates"]:
        speeds[part["id"]] = part["settings"]["speed"]
        print("candidate", part["label"], *(part["settings"][name] for name in recipe(0)))
    for comparison in asked["comparisons"]:
        print("comparison", *comparison["labels"])
        fastest = max(comparison["candidateIds"], key=speeds.get)
        choice = {"comparisonId": comparison["id"], "chosenIds": [fastest], "judge": "day shift"}
        server.write("Tell", choices=[choice])
for best in server.read("Recommend")["recommendations"]:
    print("recommended", best["candidate"]["label"], best["probability"])
[prediction] = server.read("Predict", sets=[{"settings": [recipe(210), recipe(250)]}])[
    "predictions"
]
print("predicted", *prediction["probabilities"])
diagnosis = server.read("Diagnose")["diagnosis"]
print("diagnosed", diagnosis["utilities"], diagnosis["judges"][0]["name"])

a, b, c, *_ = (part["id"] for part in server.list("ListCandidates", "candidates"))
refused("not-shown", server.write, "Tell", choices=[{"shownIds": [a, b], "chosenIds": [c]}])
wood = [{"settings": recipe(210, "wood")}]
refused("unknown-category", server.write, "AddCandidates", candidates=wood)

first = server.write("Ask", count=1, requestId="once")
again = server.write("Ask", count=1, requestId="once")
print("repeated", first["candidates"][0]["label"], again["candidates"][0]["label"])
refused("reused", server.write, "Ask", count=2, requestId="once")

[pending] = server.list("ListCandidates", "candidates", status="CANDIDATE_STATUS_PENDING")
comparisons = server.list("ListComparisons", "comparisons", status="COMPARISON_STATUS_OPEN")
print("open", pending["label"], len(comparisons) - len(first["comparisons"]))
told = server.write("Tell", choices=[{"comparisonId": comparisons[0]["id"], "skip": True}])
server.write("RetractChoice", choiceId=told["choices"][0]["id"])
print("retracted", len(server.list("ListChoices", "choices", status="CHOICE_STATUS_RETRACTED")))
server.write("Tell", reports=[{"candidateId": pending["id"], "status": "CANDIDATE_STATUS_FAILED"}])
[failed] = server.list("ListCandidates", "candidates", status="CANDIDATE_STATUS_FAILED")
print("failed", failed["label"])
image = base64.b64encode(Path(env["PHOTO"]).read_bytes()).decode()
server.write("AttachPhoto", candidateId=a, image=image)
photo = server.read("GetPhoto", candidateId=a)
print("photo", photo["mediaType"], len(base64.b64decode(photo["image"])))

input("lose-next-reply\n")
[added] = server.write("AddCandidates", candidates=[{"settings": recipe(220)}])["candidates"]
print("lost-reply", added["label"], server.read("GetStudy")["study"]["counts"]["candidates"])

server.write("AddCandidates", candidates=[{"settings": recipe(230)}] * 1100)
paged = server.list("ListCandidates", "candidates")
print("paged", len(paged), paged[0]["label"], paged[-1]["label"])

changes = {"name": STUDY, "paused": True, "options": {"setSize": 2}}
updated = server.write("UpdateStudy", study=changes, updateMask="paused,options.setSize")
print("updated", updated["study"]["options"]["setSize"])
refused("paused", server.write, "Ask")

refused("bad-token", Server("ADDRESS", "wrong").post, "ListStudies")
refused("viewer", Server("ADDRESS", env["VIEWER"]).write, "DeleteStudy")
refused("silent", Server("SILENT", env["TOKEN"], timeout=0.3).post, "ListStudies")
refused("nobody", Server("NOBODY", env["TOKEN"], tries=3).post, "ListStudies")

print("listed", [study["name"] for study in server.post("ListStudies")["studies"]].count(STUDY))
server.write("DeleteStudy")
refused("deleted", server.read, "GetStudy")


def short(constant):
    return re.sub(".*(QUESTION|ROLE|STATUS|STEP)_", "", constant).lower()


def tiers(*ranked):
    return [{"ids": ids} for ids in ranked]


def rank_by_sugar(asked):
    parts = server.list("ListCandidates", "candidates")
    sugar = {part["id"]: part["settings"]["sugar"] for part in parts}
    for part in asked["candidates"]:
        settings = part["settings"]["sugar"], part["settings"]["bake"]
        test = part["pairing"]["test"] if "pairing" in part else "none"
        print("part", part["label"], *settings, short(part["role"]), test)
    for comparison in asked["comparisons"]:
        print("question", short(comparison["question"]), *comparison["labels"])
        order = sorted(comparison["candidateIds"], key=sugar.get, reverse=True)
        ranked = tiers(*([part] for part in order))
        choice = {"comparisonId": comparison["id"], "ranked": ranked, "judge": "panel"}
        server.write("Tell", choices=[choice])


def conclude():
    end = server.read("Conclude")["conclusion"]
    window = end["window"].get("sugar", {"low": 0, "high": 0})  # none unless the data support it
    sugar = end["settings"]["sugar"], window["low"], window["high"]
    shares = end.get("beatsReference"), end["byJudge"].get("panel")
    means = (share["mean"] if share else 0 for share in shares)
    print("concluded", short(end["status"]), int(end["isReference"]), *sugar, *means)
    print("advised", short(end["advice"]["step"]), end["advice"]["notice"]["code"])
    if tally := end.get("confirmation"):
        print(
            "tally", short(tally["status"]), *map(tally.get, ["wins", "losses", "share", "margin"])
        )


definition = {
    "name": STUDY,
    "parameters": [
        {"name": "sugar", "intRange": {"low": 10, "high": 40}},
        {"name": "bake", "floatRange": {"low": 8, "high": 20}},
    ],
    "objectives": [{"name": "cost", "goal": "GOAL_MINIMIZE"}],
    "scale": {"low": 0, "high": 10},
    "options": {"aim": "one", "budget": 5, "seed": 7},
}
server.write("CreateStudy", study=definition, reference={"settings": {"sugar": 10, "bake": 12.5}})
refused("too-early", server.read, "Conclude")
rank_by_sugar(server.write("Ask", count=4))

today, b, c, *_ = (part["id"] for part in server.list("ListCandidates", "candidates"))
told = server.write("Tell", choices=[{"shownIds": [today, b, c], "ranked": tiers([b, c], [today])}])
print("tied", *(len(tier["ids"]) for tier in told["choices"][0]["ranked"]))
unshown = {"shownIds": [today, b], "ranked": tiers([c])}
refused("not-ranked", server.write, "Tell", choices=[unshown])

rejection = {"candidateId": today, "acceptable": False, "score": 0, "judge": "panel"}
server.write("Tell", marks=[rejection])
[slip] = server.write("Tell", marks=[{"candidateId": b, "score": 1}])["marks"]
slip = server.write("RetractMark", markId=slip["id"])["mark"]
[kept] = server.list("ListMarks", "marks", status="CHOICE_STATUS_ACTIVE")
verdict = int(kept["acceptable"] is False), int(kept["score"] == 0), kept["judge"]
print("marked", len(server.list("ListMarks", "marks")), short(slip["status"]), *verdict)
refused("off-scale", server.write, "Tell", marks=[{"candidateId": b, "score": 11}])

own = server.read("Conclude", judge="panel")["conclusion"]["settings"]
fairest = server.read("Conclude", leastPleased=True)["conclusion"]["settings"]
best = server.read("Recommend", judge="panel")
print("tastes", own["sugar"], fairest["sugar"], len(best["recommendations"]))
print("cautions", len(best["warnings"]), len(best["notices"]))
refused("no-such-judge", server.read, "Recommend", judge="nobody")
conclude()
rank_by_sugar(server.write("Ask", count=8, confirm=True))
conclude()
print("ended", len(server.write("Ask", confirm=True)["candidates"]))

changes = {"name": STUDY, "referenceId": b, "favour": "cost"}
info = server.write("UpdateStudy", study=changes, updateMask="referenceId,favour")["study"]
terms = info["options"]["aim"], info["options"]["budget"], info["favour"]
print("terms", *terms, info["scale"]["low"], info["scale"]["high"], int(info["referenceId"] == b))


def update(mask, changes, **request):
    study = {"name": server.study} | changes
    return server.write("UpdateStudy", study=study, updateMask=mask, **request)["study"]


def catalogue(token=""):
    """Its bakes and flours."""
    page = server.read("GetCatalogue", pageToken=token)
    if "catalogue" not in page:
        return []
    columns = page["catalogue"]["columns"]
    rows = [*zip(columns["bake"]["numbers"], columns["flour"]["categories"], strict=True)]
    return rows + (catalogue(page["nextPageToken"]) if page["nextPageToken"] else [])


server = Server("ADDRESS", env["TOKEN"], study=f"{STUDY}-tins")
sugar, bake = definition["parameters"]
tins = {"values": [18, 20, 26]}
definition = {
    "name": server.study,
    "parameters": [sugar | {"maxMove": 5}, bake, {"name": "tin", "levels": tins}],
    "formulas": [{"expression": "sugar * bake / tin", "atMost": 15}],
    "objectives": [
        {"name": "cost", "goal": "GOAL_MINIMIZE", "formula": "sugar / 4"},
        {"name": "moisture", "atMost": 5},
    ],
    "learnFrom": [STUDY],
    "options": {"sameBatch": True, "questionsPerAsk": 1, "seed": 7},
}
today = {"sugar": 10, "bake": 12.5, "tin": 20}
server.write("CreateStudy", study=definition, reference={"settings": today})
salted = {"name": server.study, "formulas": [{"expression": "salt", "atLeast": 1}]}
refused("bad-formula", server.write, "UpdateStudy", study=salted, updateMask="formulas")
asked = server.write("Ask", count=3)
for part in asked["candidates"]:
    print("move", *map(part["settings"].get, today))
print("capped", len(asked["comparisons"]))

first = {"candidateId": asked["candidates"][0]["id"]}
run = {"settings": {"bake": 13.25}, "measurements": {"moisture": 3}}
server.write("Tell", reports=[first | run])
server.write("Tell", reports=[first | {"removedMeasurements": ["moisture"]}])
image = base64.b64encode(Path(env["PHOTO"]).read_bytes()).decode()
server.write("AttachPhoto", image=image, **first)
part = server.write("AttachPhoto", remove=True, **first)["candidate"]
left = int("moisture" in part["measurements"]), len(part["photoId"])
print("overridden", part["settings"]["bake"], part["proposedSettings"]["bake"], *left)

sets = [{"settings": [{"sugar": amount, "bake": 20, "tin": 20} for amount in (12, 40)]}]
for forecast in server.read("Predict", sets=sets)["predictions"][0]["forecasts"]:
    print("forecast", int(forecast["allowed"]), forecast["readings"]["cost"]["mean"])
    for notice in forecast["notices"]:
        print(
            "notice",
            notice["code"],
            notice["subject"],
            int("breaches" in notice.get("arguments", {})),
        )

tin = {"name": "tin", "levels": tins | {"withdrawn": [26]}}
flour = {"name": "flour", "categories": {"values": ["wheat", "wholegrain"], "withdrawn": ["wheat"]}}
rows = range(100_000)
columns = {
    "sugar": {"numbers": [10 + row % 5 for row in rows]},
    "bake": {"numbers": [8 + row / 16384 for row in rows]},
    "tin": {"numbers": [20] * len(rows)},
    "flour": {"categories": ["wholegrain"] * len(rows)},
}
info = update(
    "parameters,catalogue",
    {"parameters": [sugar, bake, tin, flour]},
    earlierSettings={"flour": "wheat"},
    catalogue={"columns": columns},
)
listed = catalogue()
*_, tin, flour = info["parameters"]
withdrawn = *tin["levels"]["withdrawn"], *flour["categories"]["withdrawn"]
print("widened", server.list("ListCandidates", "candidates")[0]["settings"]["flour"], *withdrawn)
print("catalogue", info["counts"]["catalogue"], len(listed), *listed[-1])
print("picked", *map(server.write("Ask", count=1)["candidates"][0]["settings"].get, columns))
update("catalogue", {})
print("uncatalogued", len(catalogue()), len(info["learnFrom"]), int(info["options"]["sameBatch"]))

server = Server("ADDRESS", env["TOKEN"], study=f"{STUDY}-lids")
colour = {"name": "colour", "tooLittle": "pale", "tooMuch": "dark", "risesWith": ["oven"]}
definition = {
    "name": server.study,
    "parameters": [{"name": "oven", "floatRange": {"low": 160, "high": 220}}],
    "objectives": [{"name": "bore", "target": 12, "atLeast": 11.9, "atMost": 12.1}],
    "traits": [colour],
    "options": {"aim": "one", "maxScrap": 0.05, "margin": 0.3, "seed": 7},
}
server.write("CreateStudy", study=definition, reference={"settings": {"oven": 200}})
info = update("traits", {"traits": [colour, {"name": "flash"}]})
terms = info["options"]["maxScrap"], info["options"]["margin"], info["objectives"][0]["target"]
print("plant", *terms, info["traits"][0]["tooMuch"], info["traits"][1]["name"])

asked = server.write("Ask", count=4, batch="tuesday early")
server.write(
    "Tell", reports=[{"candidateId": asked["candidates"][3]["id"], "batch": "tuesday late"}]
)
for part in server.list("ListCandidates", "candidates"):
    heat, this = part["settings"]["oven"] - 190, {"candidateId": part["id"]}
    server.write("Tell", reports=[this | {"measurements": {"bore": 12 + heat / 400}}])
    remarks = {"colour": 1 if heat > 0 else -1, "flash": 0}
    [mark] = server.write("Tell", marks=[this | {"remarks": remarks}])["marks"]
    print("remarked", heat, mark["remarks"]["colour"], mark["remarks"]["flash"], part["batch"])
unknown = {"candidateId": asked["candidates"][0]["id"], "remarks": {"c+d": 1}}
refused("bad-remark", server.write, "Tell", marks=[unknown])

answer = {"comparisonId": asked["comparisons"][0]["id"], "judge": "Zoë & Al=1+1%"}
a, b, *_ = asked["comparisons"][0]["candidateIds"]
[choice] = server.write("Tell", choices=[answer | {"chosenIds": [a]}])["choices"]
try:
    server.write("Tell", choices=[answer | {"chosenIds": [b]}])
except Refused as refusal:
    said = refusal.args[0]["arguments"]
    print("arguments", said["code"], int(said["choice"] == choice["id"]), said["judge"])

end = server.read("Conclude")["conclusion"]
print("scrap", end["scrap"]["mean"], end["referenceScrap"]["mean"], end["cpk"]["bore"]["mean"])
for trait in end["traits"]:
    print("trait", trait["name"], trait["level"]["mean"], trait["referenceLevel"]["mean"])
diagnosis = server.read("Diagnose")["diagnosis"]
for trait in diagnosis["traits"]:
    print("slope", trait["name"], trait["remarks"], trait["slopes"]["oven"]["mean"])
print("cost", diagnosis["trialCost"]["trials"], diagnosis["trialCost"]["worse"]["mean"])


def bore(row):
    return (12015 + row * 7 % 5 * 5 + (100 if row >= 32 else 0)) / 1000


for first in (0, 20):
    run = {"settings": server.read("Watch")["watch"]["settings"]}
    parts = [run | {"measurements": {"bore": bore(row)}} for row in range(first, first + 20)]
    server.write("AddCandidates", candidates=parts)
    seen = server.read("Watch")["watch"]
    since = seen["since"]["label"] if "since" in seen else 0
    print("watched", int(seen["drifted"]), since, seen["settings"]["oven"], *seen["names"])
chart = seen["charts"][0]
print("charted", chart["name"], chart["points"][-1]["value"], seen["advice"]["code"])
end = server.read("Conclude")["conclusion"]
print("drift", end["drift"]["since"]["label"], short(end["advice"]["step"]))

server = Server("ADDRESS", env["TOKEN"], study=f"{STUDY}-line")
definition = {
    "name": server.study,
    "parameters": [
        {"name": "oven", "floatRange": {"low": 160, "high": 220}, "perBatch": True},
        {"name": "cure", "categories": {"values": ["air", "uv"]}},
        {
            "name": "dose",
            "floatRange": {"low": 1, "high": 9},
            "onlyIf": {"cure": {"values": ["uv"]}},
        },
        {"name": "wax", "floatRange": {"low": 0, "high": 2}},
        {"name": "talc", "floatRange": {"low": 0, "high": 2}},
    ],
    "atMost": [{"count": 1, "parameters": ["wax", "talc"]}],
    "options": {"live": True, "seed": 7},
}
today = {"oven": 200, "cure": "air", "wax": 1, "talc": 0}
info = server.write("CreateStudy", study=definition, reference={"settings": today})["study"]
oven, _, dose, *_ = info["parameters"]
flags = int(info["options"]["live"]), int(oven["perBatch"])
print("rules", *flags, *dose["onlyIf"]["cure"]["values"], info["atMost"][0]["count"])
asked = server.write("Ask", count=3)
for part in asked["candidates"]:
    print("trial", *map(part["settings"].get, today), int("dose" in part["settings"]))
print("held", asked["held"])
columns = {name: {"numbers": [today[name]] * 2} for name in ("oven", "wax", "talc")}
columns |= {"cure": {"categories": ["air", "uv"]}, "dose": {"numbers": ["NaN", 3]}}
update("catalogue", {}, catalogue={"columns": columns})
doses = server.read("GetCatalogue")["catalogue"]["columns"]["dose"]["numbers"]
print("gaps", *(len(today) + (dose != "NaN") for dose in doses))
