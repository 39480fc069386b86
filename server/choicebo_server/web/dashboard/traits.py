"""For each trait, which settings move it and what its levels cost: a penalty analysis."""

from collections import Counter
from dataclasses import dataclass

from choicebo.v1.insight_pb2 import Interval, TraitReport
from choicebo.v1.study_pb2 import Trait
from choicebo_server.rules import levels
from choicebo_server.web.dashboard.findings import Findings


@dataclass(frozen=True)
class Move:
    setting: str
    slope: Interval
    overruled: bool

    @property
    def is_clear(self) -> bool:
        return self.slope.low > 0 or self.slope.high < 0


@dataclass(frozen=True)
class Level:
    words: str
    share: float  # of the trait's remarks
    wins: Interval | None  # against level zero


@dataclass(frozen=True)
class Analysis:
    """`moves` is empty for a trait without remarks. `reach` is the end of the slopes' axis."""

    trait: Trait
    remarks: int
    moves: list[Move]
    reach: float
    levels: list[Level]
    right: str


def analyses(found: Findings) -> list[Analysis]:
    reports = {report.name: report for report in found.diagnosis.traits}
    said = Counter(
        remark for marks in found.marks.values() for m in marks for remark in m.remarks.items()
    )
    return [_analysis(t, reports.get(t.name, TraitReport()), said) for t in found.study.traits]


def _analysis(trait: Trait, report: TraitReport, said: Counter[tuple[str, int]]) -> Analysis:
    words = levels.words(trait)
    moves = [Move(name, slope, name in report.overruled) for name, slope in report.slopes.items()]
    moves.sort(key=lambda move: (not move.is_clear, -abs(move.slope.mean), move.setting))
    reach = max([1.0, *(abs(end) for move in moves for end in (move.slope.low, move.slope.high))])
    total = sum(said[trait.name, level] for level in words) or 1
    rows = [
        Level(name, said[trait.name, level] / total, report.penalties.get(level))
        for level, name in words.items()
    ]
    return Analysis(trait, report.remarks, moves, reach, rows, words[0])
