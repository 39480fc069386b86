# Generated from StudyOptions in results.py by `make stubs`. Do not edit.
from typing import TypedDict


class Options(TypedDict, total=False):
    utilities: int | None
    set_size: int | None
    seed: int | None
    initial_candidates: int | None
    max_questions: int | None
    acquisition: str | None
    kernel: str | None
    bench_size: int | None
    judges_per_comparison: int | None
    aim: str | None
    budget: int | None
    same_batch: bool | None
    questions_per_ask: int | None
    max_scrap: float | None
    margin: float | None
    live: bool | None
