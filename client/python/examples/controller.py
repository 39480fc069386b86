"""A controller that keeps no state: stop it at any moment, and it resumes the open work.

python controller.py HOST:PORT STUDY
"""

import os
import sys

import choicebo


def open_study(client: choicebo.Client, name: str) -> choicebo.Study:
    parameters: list[choicebo.Parameter] = [
        choicebo.Float("melt_temp", 200, 260, step=1),
        choicebo.Int("cooling_s", 4, 30),
        choicebo.Category("resin", ["abs", "pla"]),
    ]
    try:
        return client.create_study(name, parameters)
    except choicebo.Error as error:
        if error.reason != "STUDY_EXISTS":
            raise
        return client.study(name)


def judge(study: choicebo.Study, comparison: choicebo.Comparison) -> bool:
    """Returns false when the input ends."""
    print(f"Best of {' '.join(comparison.labels)}?", flush=True)
    line = sys.stdin.readline()
    ids = dict(zip(comparison.labels, comparison.candidate_ids, strict=True))
    # After a slip of the finger the comparison stays open, so it comes up again.
    if (typed := set(line.split())) and typed <= ids.keys():
        study.tell(comparison, chosen={ids[label] for label in typed})
    return bool(line)


with choicebo.connect(sys.argv[1], token=os.environ.get("CHOICEBO_TOKEN")) as client:
    study = open_study(client, sys.argv[2])
    while True:
        work = study.open_work()
        for candidate in work.candidates:
            print(f"Make part {candidate.label}: {candidate.settings}")
            study.report(candidate, "made")
        if work.comparisons:
            if not judge(study, work.comparisons[0]):
                break
        else:
            asked = study.ask()
            if not asked.candidates and not asked.comparisons:
                break
    for best in study.recommend():
        print(f"Recommended: part {best.candidate.label} ({best.probability:.2f})")
