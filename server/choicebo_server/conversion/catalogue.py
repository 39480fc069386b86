"""A stored catalogue as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from choicebo.v1.study_pb2 import Parameter
from choicebo_server.log.v1.log_pb2 import RecipeColumn, Recipes

NUMBER, POSITION = np.dtype("<f8"), np.dtype("<u2")


def values(column: RecipeColumn) -> NDArray[Any]:
    """Numbers, or positions in the column's own list of categories.

    A setting that a recipe lacks is NaN, or the category "".
    """
    return np.frombuffer(column.values, POSITION if column.categories else NUMBER)


def table(recipes: Recipes, parameters: Sequence[Parameter]) -> NDArray[np.float64]:
    """As the engine takes it. An update may reorder the parameters and their categories."""
    by_name = {column.parameter: column for column in recipes.columns}
    tuned = [parameter for parameter in parameters if not parameter.context]
    return np.array([_engine_values(by_name[p.name], p) for p in tuned], dtype=float).T


def _engine_values(column: RecipeColumn, parameter: Parameter) -> NDArray[Any]:
    if not column.categories:
        return values(column)
    positions = {name: at for at, name in enumerate(parameter.categories.values)}
    return np.take([positions.get(name, np.nan) for name in column.categories], values(column))
