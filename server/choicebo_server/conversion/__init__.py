"""Protobuf messages to the engine's values, and back."""

from choicebo_server.conversion.faults import definition_refusal, settings_faults
from choicebo_server.conversion.from_engine import (
    RUN,
    conclusion,
    diagnosis,
    prediction,
    recommendations,
    warnings,
    watch,
)
from choicebo_server.conversion.pairs import is_off_recipe, pairing
from choicebo_server.conversion.to_engine import (
    ROLES,
    empty_study,
    scale,
    seed,
    space,
    study,
)
from choicebo_server.conversion.values import settings, struct

__all__ = [
    "ROLES",
    "RUN",
    "conclusion",
    "definition_refusal",
    "diagnosis",
    "empty_study",
    "is_off_recipe",
    "pairing",
    "prediction",
    "recommendations",
    "scale",
    "seed",
    "settings",
    "settings_faults",
    "space",
    "struct",
    "study",
    "warnings",
    "watch",
]
