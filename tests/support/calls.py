"""Random writes for the model test: as the reference takes them, and as requests."""

import io
import math

from PIL import Image

from choicebo.v1 import service_pb2 as api

MIX = {
    "tell": 40,
    "ask": 12,
    "retract": 9,
    "add": 4,
    "import_history": 4,
    "attach": 5,
    "update": 5,
    "create": 2,
    "delete": 1,
}
MISTAKES = 0.05


def random_write(rng, study):
    """A verb and its arguments, which mostly make sense for `study`, a reference or None."""

    def mistake():
        return rng.random() < MISTAKES

    def one_of(items):
        """Mostly a recent position, so that calls meet; by mistake, one far past the end."""
        if mistake() or not items:
            return 10_000 + rng.randrange(1000)
        return rng.randrange(max(len(items) - 6, 0), len(items))

    def choice():
        comparison = one_of(study.comparisons) if rng.random() < 0.75 else None
        if comparison is not None and comparison < len(study.comparisons):
            shown = study.comparisons[comparison].parts
        else:
            shown = [one_of(study.parts) for _ in range(2)]
        skip = comparison is not None and rng.random() < 0.2
        chosen = sorted(set(rng.sample(shown, rng.randint(1, 2))))
        if mistake():
            chosen = rng.choice([[], [one_of(study.parts)]])
        return {
            "comparison": comparison,
            "shown": shown if comparison is None else [],
            "chosen": [] if skip else chosen,
            "judge": rng.choice(["", "day shift", "night shift"]),
            "skip": skip,
        }

    def report():
        status = rng.choice([None, "MADE", "MADE", "FAILED", "ABANDONED", "DISCARDED"])
        weight = rng.random() if status is None or rng.random() < 0.2 else None
        return {"part": one_of(study.parts), "status": status, "weight": weight}

    if study is None:
        return rng.choice(
            [("create", {"judges": rng.randint(1, 2)})] * 3
            + [("add", {"xs": [0.5]}), ("delete", {"stale": False})]
        )
    match verb := rng.choices(list(MIX), list(MIX.values()))[0]:
        case "tell":
            choices = [choice() for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))]
            reports = [report() for _ in range(rng.choice([0, 0, 0, 1, 2]))]
            return verb, {"choices": choices, "reports": reports}
        case "ask":
            return verb, {"count": rng.randint(1, 3)}
        case "retract":
            return verb, {"choice": one_of(study.choices)}
        case "add":
            return verb, {"xs": [math.nan if mistake() else rng.random() for _ in range(2)]}
        case "import_history":
            parts = {f"run-{n}": n / 4 + mistake() for n in rng.sample(range(4), 3)}
            shown = [f"run-{n}" for n in rng.sample(range(4), 2)]
            return verb, {"parts": parts, "choices": {f"old-{min(shown)}": shown}}
        case "attach":
            image = io.BytesIO()
            Image.new("L", (2, 2), rng.randrange(256)).save(image, "BMP" if mistake() else "PNG")
            return verb, {"part": one_of(study.parts), "image": image.getvalue()}
        case "update":
            changes = {
                "note": f"note {rng.random()}",
                "paused": rng.random() < 0.3,
                "judges": rng.randint(1, 2),
            }
            return verb, {"changes": changes, "stale": rng.random() < 0.2}
        case "create":
            return verb, {"judges": 1}
    return "delete", {"stale": rng.random() < 0.3}


class Requests:
    """Builds requests for one study, from the ids and the etag that it was last seen with."""

    def __init__(self, name, etag="", parts=(), comparisons=(), choices=()):
        self.name, self.etag = name, etag
        self.parts, self.comparisons, self.choices = parts, comparisons, choices

    def create(self, judges):
        study = {
            "name": self.name,
            "parameters": [{"name": "x", "float_range": {"low": 0, "high": 1}}],
            "objectives": [{"name": "weight", "goal": "GOAL_MINIMIZE"}],
            # The initial design never ends, so no Ask needs a fit.
            "options": {"seed": 7, "initial_candidates": 1000, "judges_per_comparison": judges},
        }
        return "create_study", api.CreateStudyRequest(study=study)

    def update(self, changes, stale):
        study = {
            "name": self.name,
            "note": changes["note"],
            "paused": changes["paused"],
            "options": {"judges_per_comparison": changes["judges"]},
            "etag": "stale" if stale else self.etag,
        }
        mask = {"paths": ["note", "paused", "options.judges_per_comparison"]}
        return "update_study", api.UpdateStudyRequest(study=study, update_mask=mask)

    def delete(self, stale):
        etag = "stale" if stale else self.etag
        return "delete_study", api.DeleteStudyRequest(study=self.name, etag=etag)

    def ask(self, count):
        return "ask", api.AskRequest(study=self.name, count=count)

    def add(self, xs):
        parts = [{"settings": {"x": x}} for x in xs]
        return "add_candidates", api.AddCandidatesRequest(study=self.name, candidates=parts)

    def import_history(self, parts, choices):
        return "import_history", api.ImportHistoryRequest(
            study=self.name,
            candidates=[{"source_id": name, "settings": {"x": x}} for name, x in parts.items()],
            choices=[
                {"source_id": name, "shown": shown, "chosen": shown[:1]}
                for name, shown in choices.items()
            ],
        )

    def tell(self, choices, reports):
        request = api.TellRequest(study=self.name)
        for choice in choices:
            asked = choice["comparison"]
            request.choices.add(
                comparison_id="" if asked is None else _id(self.comparisons, asked),
                shown_ids=[_id(self.parts, part) for part in choice["shown"]],
                chosen_ids=[_id(self.parts, part) for part in choice["chosen"]],
                judge=choice["judge"],
                skip=choice["skip"],
            )
        for report in reports:
            request.reports.add(
                candidate_id=_id(self.parts, report["part"]),
                status=f"CANDIDATE_STATUS_{report['status'] or 'UNSPECIFIED'}",
                measurements={} if report["weight"] is None else {"weight": report["weight"]},
            )
        return "tell", request

    def retract(self, choice):
        request = api.RetractChoiceRequest(study=self.name, choice_id=_id(self.choices, choice))
        return "retract_choice", request

    def attach(self, part, image):
        return "attach_photo", api.AttachPhotoRequest(
            study=self.name, candidate_id=_id(self.parts, part), image=image
        )


def _id(ids, position):
    return ids[position] if position < len(ids) else f"unknown-{position}"
