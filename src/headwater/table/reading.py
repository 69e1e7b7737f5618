"""What was learnt while reading, carried in a frame's `attrs` until it becomes a table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from headwater.table.model import ColumnType

_KEY = "headwater"


@dataclass(frozen=True)
class Reading:
    source: Path | None = None
    notes: tuple[str, ...] = ()
    decimal_marks: frozenset[str] = frozenset()  # those that some cell proves to be in use
    semicolons: bool = False  # in such a file 1.234 may well mean 1234
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    set_aside: Mapping[str, str] = field(default_factory=dict)
    rows: int | None = None  # the sample size that a covariance file states
    from_covariance: bool = False

    def __deepcopy__(self, memo: object) -> "Reading":
        return self  # pandas deep-copies attrs in nearly every operation


def reading_of(frame: pd.DataFrame) -> Reading:
    reading = frame.attrs.get(_KEY)
    return reading if isinstance(reading, Reading) else Reading()


def record(frame: pd.DataFrame, *notes: str, **facts: Any) -> pd.DataFrame:
    """Add notes and facts to a frame that this package made."""
    reading = reading_of(frame)
    frame.attrs[_KEY] = replace(reading, notes=reading.notes + notes, **facts)
    return frame


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
