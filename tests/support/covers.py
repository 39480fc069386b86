"""A simulated judge of the web demo's drawn parts."""

from choicebo_server.demo.drawn_parts import flaws_of
from choicebo_server.demo.web import keep_ready

NOTICEABLE = 0.15


def faults(settings):
    """What is wrong with a part's shape, and with its surface."""
    flaws = flaws_of(settings)
    return abs(flaws.warp) + flaws.flash + flaws.short_fill, flaws.sink_marks + flaws.streaks


def clearly_beats(one, other):
    leads = [theirs - own for own, theirs in zip(faults(one), faults(other), strict=True)]
    return min(leads) > -NOTICEABLE and sum(leads) > NOTICEABLE / 2


def unbeaten(parts):
    """The positions of the parts to pick."""
    return [
        position
        for position, part in enumerate(parts)
        if not any(clearly_beats(other.settings, part.settings) for other in parts)
    ]


def judge_covers(study, answers, judge="simulated judge"):
    for _ in range(answers):
        keep_ready(study)
        comparison = study.comparisons("open")[0]
        parts = study.candidates(ids=comparison.candidate_ids)
        study.tell(comparison, [parts[position] for position in unbeaten(parts)], judge=judge)
