"""A study's options, each with its default and the values that it allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

MAX_UTILITIES = 8
MAX_SET_SIZE = 10
AIMS = ("front", "one")
ACQUISITIONS = ("ehvi", "thompson", "ucb")  # each is a module in `proposals.acquisitions`


@dataclass(frozen=True)
class AtLeast:
    least: int


@dataclass(frozen=True)
class Between:
    """Any number strictly between the two."""

    low: float
    high: float


Allowed = AtLeast | Between | range | tuple[str, ...] | tuple[bool, bool]


def _option(default: object, allowed: Allowed, *, shapes_model: bool = False) -> Any:
    return field(default=default, metadata={"allowed": allowed, "shapes_model": shapes_model})


@dataclass(frozen=True, kw_only=True)
class Options:
    """`None` leaves the matter to the engine, or sets no limit."""

    utilities: int | None = _option(None, range(1, MAX_UTILITIES + 1), shapes_model=True)
    set_size: int = _option(3, range(2, MAX_SET_SIZE + 1))
    initial_candidates: int | None = _option(None, AtLeast(2))
    max_questions: int = _option(5, AtLeast(1))
    acquisition: str = _option("ehvi", ACQUISITIONS)
    kernel: str = _option("matern52", ("matern52", "matern32", "rbf"), shapes_model=True)
    bench_size: int | None = _option(None, AtLeast(2))
    aim: str = _option("front", AIMS, shapes_model=True)
    budget: int | None = _option(None, AtLeast(2))
    same_batch: bool = _option(False, (False, True))
    questions_per_ask: int | None = _option(None, AtLeast(1))
    max_scrap: float = _option(0.01, Between(0, 1))
    margin: float = _option(0.4, Between(0, 0.5))
    live: bool = _option(False, (False, True))

    def __post_init__(self) -> None:
        for option in fields(self):
            value, allowed = getattr(self, option.name), ALLOWED[option.name]
            if isinstance(allowed, AtLeast):
                if value is not None and value < allowed.least:
                    raise ValueError(f"{option.name} must be at least {allowed.least}")
            elif isinstance(allowed, Between):
                if not allowed.low < value < allowed.high:
                    raise ValueError(
                        f"{option.name} must be above {allowed.low:g} and below {allowed.high:g}"
                    )
            else:
                values = (None, *allowed) if option.default is None else tuple(allowed)
                if value not in values:
                    raise ValueError(f"{option.name} must be one of {values}")
        if self.live and self.aim != "one":
            raise ValueError("live needs the aim 'one'")


# The server builds its checks of a request from this.
ALLOWED: Mapping[str, Allowed] = {
    option.name: option.metadata["allowed"] for option in fields(Options)
}
# A checkpoint is valid only while these keep their values.
MODEL_OPTIONS = tuple(option.name for option in fields(Options) if option.metadata["shapes_model"])
