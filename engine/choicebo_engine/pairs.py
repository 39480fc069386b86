"""What a blind test is made of: pairs of fresh parts, the terms of each, and the responses."""

from dataclasses import dataclass, field
from typing import Literal

from choicebo_engine.space import Settings

Kind = Literal["better", "no_worse"]
Fate = Literal["spoilt", "forfeited"]


@dataclass(frozen=True)
class Terms:
    """Fixed when a test starts. `judge` and `least_pleased` say whose conclusion it tests."""

    test: Kind
    margin: float
    context: Settings = field(default_factory=dict)
    judge: str | None = None
    least_pleased: bool = False

    @property
    def bar(self) -> float:
        """The share of pairs that the recipe must be shown to exceed."""
        return 0.5 if self.test == "better" else self.margin

    @property
    def goal(self) -> float:
        """The share that is worth finding. The test fails once that is ruled out."""
        return 1 - self.margin if self.test == "better" else 0.5


@dataclass(frozen=True)
class Response:
    """`share` is 1 for the challenger, 0 for the control, a half for a tie and None for a skip."""

    time: int  # orders the responses of all pairs
    judge: str
    share: float | None
    retracted: bool = False


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One trial. `recipe` and `reference` are the settings as they were asked for."""

    parts: tuple[int, int]  # the challenger and the control
    recipe: Settings
    reference: Settings
    terms: Terms
    judges: int = 1  # how many responses it waits for
    responses: tuple[Response, ...] = ()
    is_open: bool = True
    fate: Fate | None = None  # what a report made of it before anyone had judged it
    disputed: bool = False  # a part is reported as failed, as abandoned or with other settings

    @property
    def is_judged(self) -> bool:
        return any(response.share is not None for response in self.responses)
