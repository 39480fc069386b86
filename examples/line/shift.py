"""A simulated operator and inspector for the press of docs/controller.md: shift.py PARTS

The operator orders the parts in batches of four. During trials, the inspector then remarks on each
new part and ranks the open comparisons.
"""

import json
import os
import random
import sys
import time
from pathlib import Path
from typing import Any

import choicebo

BATCH_SIZE = 4
TRIALS = 1
PATIENCE_SECONDS = 600


def press() -> Any:
    return json.loads(Path("memory.json").read_text())


def make_batch(size: int) -> str:
    """Returns the batch's name once the study holds its parts."""
    before = press()
    batch = before["Batch"] + 1
    Path("panel").write_text(f"Batch={batch} Order={size}\n")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (now := press())["Stored"] < before["Stored"] + size:
        if time.monotonic() > deadline:
            sys.exit(f"The press is waiting: {now['Message'] or 'is the bridge running?'}")
        time.sleep(0.05)
    return str(batch)


def flaws(part: choicebo.Candidate) -> dict[str, float]:
    """What the part is really like, with its own luck. The study sees none of these numbers."""
    luck = random.Random(part.label)
    temp, speed, cooling = map(float, part.settings.values())
    return {
        "gloss": (temp - 236) / 12 + luck.gauss(0, 0.15),
        "warp": max(0, (18 - cooling) / 6 + luck.gauss(0, 0.15)),
        "streaks": max(0, (speed - 65) / 40 + luck.gauss(0, 0.15)),
    }


def inspect(study: choicebo.Study, batch: str) -> None:
    eye = random.Random(batch)
    parts = {part.id: part for part in study.candidates("made")}

    def dislike(part_id: str) -> float:
        return sum(flaw**2 for flaw in flaws(parts[part_id]).values()) + eye.gauss(0, 0.2)

    for comparison in study.comparisons("open"):
        if parts.keys() >= set(comparison.candidate_ids):
            study.tell(comparison, ranked=sorted(comparison.candidate_ids, key=dislike))
    for part in parts.values():
        if part.batch == batch and not part.role:
            seen = {name: flaws(part)[name] + eye.gauss(0, 0.2) for name in ("gloss", "warp")}
            gloss, warp = (max(-2, min(2, round(level))) for level in seen.values())
            study.mark(part, remarks={"gloss": gloss, "warp": max(0, warp)})


def main(count: int) -> None:
    with choicebo.connect(os.environ["CHOICEBO_SERVER"]) as client:
        study = client.study("housings")
        for made in range(0, count, BATCH_SIZE):
            batch = make_batch(min(BATCH_SIZE, count - made))
            if press()["Mode"] == TRIALS:
                inspect(study, batch)


if __name__ == "__main__":
    main(int(sys.argv[1]))
