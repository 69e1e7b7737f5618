"""The options that make a table a time series, and the reading of such a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headwater.errors import HeadwaterError
from headwater.methods.base import Method, Option
from headwater.table import Table
from headwater.table.timeline import Timeline, read_timeline
from headwater.table.times import read_times

_MOST_BACKWARD_SHARE = 0.25
_LAGS = Option(int, "The most steps by which a cause may precede its effect.", 0, 1000)
_DETREND = Option(bool, "Remove trends, cycles and the levels of units.")


@dataclass(frozen=True)
class Request:
    time: str | None
    unit: str | None
    lags: int | None
    detrend: bool

    @classmethod
    def of(
        cls, method: Method, stream: bool | None, time: Any, unit: Any, lags: Any, detrend: Any
    ) -> "Request | None":
        """The checked options, or None if the rows are separate cases."""
        if time is None and unit is None and lags is None and not method.needs_time:
            if detrend is not None:
                raise HeadwaterError("The option detrend is for time series. Give time or lags.")
            return None
        if stream:
            raise HeadwaterError("A stream's sample of the rows has no lags. Leave stream out.")
        if method.name == "cd-nod":
            raise HeadwaterError(
                "The method cd-nod takes time as context, and has no lags. Give the time column "
                "as context, or use the default method."
            )
        for name, value in (("time", time), ("unit", unit)):
            if isinstance(value, bool) or pd.api.types.is_list_like(value):
                raise HeadwaterError(f"The option {name} takes the name of one column. Give one.")
        if lags is not None:
            _LAGS.checked("lags", lags)
        return cls(
            None if time is None else str(time),
            None if unit is None else str(unit),
            None if lags is None else int(lags),
            detrend is None or bool(_DETREND.checked("detrend", detrend)),
        )

    def split(
        self, frame: pd.DataFrame, choices: dict[str, Any]
    ) -> tuple[Timeline, dict[str, Any]]:
        """The timeline, and the choices of columns without its own."""
        timeline = read_timeline(frame, self.time, self.unit)
        given = choices["exclude"]
        exclude = [] if given is None else [given] if isinstance(given, str) else list(given)
        exclude += [name for name in (self.time, self.unit) if name is not None and name in frame]
        return timeline, {**choices, "exclude": exclude or None}

    def notes(self, frame: pd.DataFrame, table: Table, timeline: Timeline) -> list[str]:
        """What to say of a table that has no time column."""
        if table.from_covariance:
            raise HeadwaterError("A covariance matrix has no rows to lag. Give the series.")
        if self.time is not None:
            return []
        clocks = [name for name, why in table.set_aside.items() if why == "a date or time"]
        for name in clocks:
            if _runs_backwards(frame[name], timeline):
                raise HeadwaterError(
                    f"The rows are not in the order of the dates in column {name!r}. Give "
                    f"time={name!r} to sort them, or exclude the column if they are in order."
                )
        if frame.index.dtype.kind == "M" and _runs_backwards(frame.index.to_series(), timeline):
            raise HeadwaterError(
                "The rows are not in the order of the dates in the index. Sort them with "
                "sort_index(), or drop the index if they are in order."
            )
        advice = f" To sort them and find gaps, give time={clocks[0]!r}." if clocks else ""
        return [f"The rows were taken to be in time order, one step apart.{advice}"]


def _runs_backwards(dates: pd.Series, timeline: Timeline) -> bool:
    """Whether many rows go back in time, however the dates are read."""
    try:
        readings, _ = read_times(str(dates.name), dates)
    except HeadwaterError:
        return False  # nobody asked for these dates to be read
    steps = np.diff(np.array(readings)[:, timeline.order])[:, timeline.follows[1:]]
    return bool(((steps < 0).mean(axis=1) > _MOST_BACKWARD_SHARE).all())
