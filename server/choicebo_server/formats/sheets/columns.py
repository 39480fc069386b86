"""What a column can be, and the shapes of table. Readers, writer, commands and pages share it."""

from typing import Any, NamedTuple

from choicebo.v1.candidate_pb2 import CandidateRole, CandidateStatus
from choicebo.v1.choice_pb2 import ChoiceStatus
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.sheets.names import fold

IGNORE = "ignore"
# Between the names in `shown` and `chosen`, beside white space, and between those in `ranked`.
LIST_SEPARATORS, BETTER, EQUAL = ",;|", ">", "="
# The `role` column marks the reference too, which the API holds in the study and not in the part.
REFERENCE = "reference"

# What a row is. A table of the first two shapes holds recipes, and the others hold answers.
SHAPES = {
    "runs": "a row for each run",
    "tastings": "a row for each tasting",
    "marks": "a row of marks for a part",
    "people": "a row for each person, with a column for each sample",
    "best-worst": "a row for each set of three, with its best and its worst",
    "choices": "a row for each comparison",
}
RECIPES = ("runs", "tastings")
# The roles that make a mark of the row's own part.
MARKING = ("score", "acceptable", "trait")


class Role(NamedTuple):
    words: str
    tables: str  # those that may have it: of recipes, of answers or both
    headings: str = ""  # a pattern of what else people call it, folded
    ways: tuple[str, ...] = ()  # two readings that its cells may have
    many: bool = False  # whether a table may have several


_NUMBERED = r"( ?(id|no|nr|#|number|name|code))?"
_PARTS = "trial|run|sample|batch|experiment|part|blend|recipe|formulation|product"
JUDGES = "judge|taster|panell?ist|assessor|inspector|consumer|person|respondent|participant|farmer"
_PERCENT, _DIRECTION = ("percent", "fraction"), ("highest-best", "lowest-best")
_ENDS = ("names", "places")
PLACES = ("abc", "123")
# A reader takes a role's cells from `Table.value`, and `cells.py` says how they are read.
ROLES = {
    "setting": Role("A setting", "", ways=_PERCENT, many=True),
    "gauge": Role("A gauge", "", ways=_PERCENT, many=True),
    "trait": Role("Remarks on a trait", "", many=True),
    "proposed": Role("What was proposed", "", many=True),
    "id": Role("The row’s name", "recipes answers"),
    "label": Role("The part’s number", "recipes"),
    "part": Role("The part", "answers", f"({_PARTS}){_NUMBERED}|name|code|no|nr|#"),
    "date": Role("The date of its batch", "recipes", r"(\w+ )?(date|day|datum)|time ?stamp|created",
                 ("day-first", "month-first")),
    "batch": Role("Its batch", "recipes", rf"(batch|day|date|session){_NUMBERED}"),
    "score": Role("A judge’s scores", "recipes answers", ways=_DIRECTION, many=True),
    "sample": Role("The scores of one sample", "answers", ways=_DIRECTION, many=True),
    "acceptable": Role("Pass or fail", "recipes answers",
                       "pass( ?/ ?fail)?|verdict|accepted|ok(/nok)?|result"),
    "judge": Role("Who judged it", "recipes answers", f"({JUDGES}){_NUMBERED}"),
    "shown": Role("The parts shown, or one of them", "answers", many=True),
    "chosen": Role("The parts chosen", "answers"),
    "ranked": Role("Their order, the best first", "answers"),
    "best": Role("The best of them", "answers", r"(overall.*)?(best|pos)( overall)?", _ENDS),
    "worst": Role("The worst of them", "answers", r"(overall.*)?(worst|neg)( overall)?", _ENDS),
    "status": Role("Its status", "recipes answers"),
    "note": Role("A note", "recipes answers", "notes|comments?|remarks?"),
    "role": Role("Whether it is today’s recipe, or in a blind test", "recipes"),
    "blind_test": Role("Its blind test, as an export has it", "recipes"),
    "by_marks": Role("Whether marks gave it, as an export has it", "answers"),
    IGNORE: Role("Left out", "recipes answers", many=True),
}  # fmt: skip
# Without a study, these say what a column is and so declare a setting, a gauge or a trait.
DECLARED = {
    "setting": ("setting", "A setting"),
    "levels": ("setting", "A setting: only these numbers"),
    "category": ("setting", "A setting: names in no order"),
    "context": ("setting", "Context: the plant sets it"),
    "minimize": ("gauge", "A gauge: lower is better"),
    "maximize": ("gauge", "A gauge: higher is better"),
    "gauge": ("gauge", "A gauge: on a target, or within limits"),
    "trait": ("trait", "A trait: a fault, or too little or too much"),
}
WAYS = {
    "percent": "25% is 25",
    "fraction": "25% is 0.25",
    "highest-best": "Highest is best",
    "lowest-best": "Lowest is best",
    "day-first": "Day first",
    "month-first": "Month first",
    "names": "By its name",
    "places": "By its column: A, B or C, or 1, 2 or 3",
}
_PREFIXES = {"gauge": "measured", "trait": "trait"}
_YES = "yes, y, pass, passed, true, 1, ok, good, accept, accepted, acceptable"
_NO = "no, n, fail, failed, false, 0, not ok, nok, ng, bad, reject, rejected, unacceptable"
VERDICTS = {fold(word): words is _YES for words in (_YES, _NO) for word in words.split(",")}


def _words(names: list[tuple[str, Any]], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix).lower(): value for name, value in names if value}


CANDIDATE_STATUSES = _words([*CandidateStatus.items()], "CANDIDATE_STATUS_")
CHOICE_STATUSES = _words([*ChoiceStatus.items()], "CHOICE_STATUS_")
PART_ROLES = _words([*CandidateRole.items()], "CANDIDATE_ROLE_")
CANDIDATE_WORDS = {value: word for word, value in CANDIDATE_STATUSES.items()}
CHOICE_WORDS = {value: word for word, value in CHOICE_STATUSES.items()}


def roles_in(tables: str) -> list[str]:
    """Those that a table of recipes or of answers may have, beside a study's own names."""
    return [role for role, each in ROLES.items() if tables in each.tables]


def vocabulary(study: Study, tables: str = "recipes") -> dict[str, tuple[str, str]]:
    """The role and the name that each of a table's own headings stands for.

    A parameter may be called score or note, and the other column then gets a prefix. The columns
    that an export has only for people to read are to be ignored.
    """
    meanings = [(role, "") for role in roles_in(tables) if role != IGNORE] + [(IGNORE, "created")]
    if tables == "recipes":
        gauges = [("gauge", o.name) for o in study.objectives]
        proposed = [("proposed", p.name) for p in study.parameters]
        words, meanings = {n: ("setting", n) for _, n in proposed}, gauges + meanings + proposed
    else:
        labels = ("shown_labels", "chosen_labels", "ranked_labels", "part_label")
        words = {heading: (IGNORE, heading) for heading in labels}
    taken = {*map(fold, words)}
    for role, name in meanings + [("trait", trait.name) for trait in study.traits]:
        heading = f"proposed_{name}" if role == "proposed" else name or role
        while fold(heading) in taken:
            heading = f"{_PREFIXES.get(role, 'candidate')}_{heading}"
        taken.add(fold(heading))
        words[heading] = role, name
    return words


def words_for(study: Study | None, tables: str) -> dict[str, tuple[str, str]]:
    """The same for each word with which a user can say what a column is."""
    declared = () if study else DECLARED if tables == "recipes" else ("trait",)
    words = {word: (word, "") for word in declared}
    own = vocabulary(study or Study(), tables)
    return words | {w: m for w, m in own.items() if m[0] != IGNORE} | {IGNORE: (IGNORE, "")}


def units_of(study: Study) -> dict[tuple[str, str], str]:
    """The unit of each column that holds a setting or a gauge, by its role and its name."""
    units = {(role, p.name): p.unit for p in study.parameters for role in ("setting", "proposed")}
    return units | {("gauge", o.name): o.unit for o in study.objectives}
