"""How carefully each judge answers, beside how far their taste is their own."""

from collections import Counter

from choicebo_engine.diagnostics.tastes import Taste, tastes
from choicebo_engine.model import ChoiceGP
from choicebo_engine.results import Judge
from choicebo_engine.study import Study

# A judge is unreliable below this share of considered answers.
UNRELIABLE = 0.6
# With fewer answers, a taste of one's own cannot be told from a slip.
FEWEST_ANSWERS = 5


def judges(study: Study, model: ChoiceGP, *, seed: int) -> tuple[Judge, ...]:
    roster, own, found = model.roster, tastes(study, model, seed=seed), []
    reliabilities = (1 - model.habits.slip_rates.mean(0)).tolist()
    counts = Counter(each.judge for each in (*study.training_choices(), *study.training_marks()))
    for name, said, reliability in zip(roster.names, roster.said, reliabilities, strict=True):
        unreliable = reliability < UNRELIABLE
        taste = Taste(0.0, ()) if unreliable or said < FEWEST_ANSWERS else own[name]
        found.append(Judge(name, counts[name], reliability, unreliable, *taste))
    return tuple(found)
