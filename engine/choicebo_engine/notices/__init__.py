"""Warnings, advice and the reasons for having no conclusion, as codes with arguments."""

from choicebo_engine.notices.notice import Notice

__all__ = ["Notice"]
