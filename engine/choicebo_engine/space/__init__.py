"""What can be set, within which limits, and how settings map to points that a model can use.

This package needs only NumPy. SciPy is imported when a constraint or a sample calls for it.
"""

from choicebo_engine.space.catalogue import Catalogue
from choicebo_engine.space.constraints import AtMost, Constraint, Formula, Linear
from choicebo_engine.space.errors import EmptySpaceError, SpaceError
from choicebo_engine.space.formulas.expression import Expression
from choicebo_engine.space.parameters import Category, Float, Int, Levels, Parameter, Settings
from choicebo_engine.space.regions.region import Region
from choicebo_engine.space.space import Space

__all__ = [
    "AtMost",
    "Catalogue",
    "Category",
    "Constraint",
    "EmptySpaceError",
    "Expression",
    "Float",
    "Formula",
    "Int",
    "Levels",
    "Linear",
    "Parameter",
    "Region",
    "Settings",
    "Space",
    "SpaceError",
]
