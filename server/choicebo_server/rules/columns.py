"""A catalogue's columns as fields of a request. They are packed, since they may hold millions."""

from collections.abc import Sequence, Sized
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from choicebo_engine.space.catalogue import MAX_RECIPES
from choicebo_server import limits
from choicebo_server.conversion.catalogue import NUMBER, POSITION
from choicebo_server.rules.fields import PastLimit


def _check_length(values: Sized) -> None:
    if len(values) > MAX_RECIPES:
        raise PastLimit(f"holds {len(values):,} recipes, and the limit is {MAX_RECIPES:,}")


def _numbers(values: Sequence[float]) -> bytes:
    """NaN stands for an absent setting. The engine refuses it in a recipe that has the setting."""
    _check_length(values)
    numbers = np.fromiter(values, NUMBER, len(values))
    if len(wild := np.flatnonzero(np.abs(numbers) > limits.MAX_MAGNITUDE)):
        raise ValueError(
            f"must hold finite numbers within ±{limits.MAX_MAGNITUDE:g}, "
            f"and [{wild[0]}] is {numbers[wild[0]]}"
        )
    return numbers.tobytes()


def _categories(values: Sequence[str]) -> tuple[tuple[str, ...], bytes]:
    """The different names, and each recipe's position among them."""
    _check_length(values)
    positions = {name: position for position, name in enumerate(dict.fromkeys(values))}
    if len(positions.keys() - {""}) > limits.MAX_CATEGORIES:
        limit = limits.MAX_CATEGORIES
        raise PastLimit(f"holds {len(positions):,} different names, and the limit is {limit:,}")
    packed = np.fromiter(map(positions.__getitem__, values), POSITION, len(values))
    return tuple(positions), packed.tobytes()


NumberColumn = Annotated[bytes, BeforeValidator(_numbers)]
CategoryColumn = Annotated[tuple[tuple[str, ...], bytes], BeforeValidator(_categories)]
