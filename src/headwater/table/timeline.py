"""The order of a table's rows in time, and the runs of rows that follow one another by one step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from headwater.arrays import Bools, Floats, Ints
from headwater.errors import HeadwaterError, unknown
from headwater.table.reading import counted
from headwater.table.times import DAY, read_times

_MOST_REPEATED_SHARE = 0.2
_LEAST_REGULAR_SHARE = 0.5
_FEWEST_DAYS_TO_TELL_WEEKS = 10
_SPANS = (
    ("year", 365.25 * DAY, 0.01),
    ("month", 30.44 * DAY, 0.03),
    ("week", 7 * DAY, 1e-3),
    ("day", DAY, 1e-3),
    ("hour", 3600, 1e-3),
    ("minute", 60, 1e-3),
)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in time order, unit by unit. Every array has an entry for each row of `order`."""

    #: Positions in the frame. Rows with no time or no unit, and copies of a row, are left out.
    order: Ints
    #: The unit's number, from 0.
    units: Ints
    #: The time, in steps since the earliest row.
    ticks: Floats
    #: Whether the row comes one step after the one before it, in the same unit.
    follows: Bools
    #: The usual step in words, such as "15 minutes".
    step: str = "1 row"
    #: The usual step in seconds, if the times are dates.
    seconds: float | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_rows(cls, rows: int) -> "Timeline":
        """One unbroken series, in the order of the rows."""
        order = np.arange(rows)
        timeline = cls(order, np.zeros(rows, np.int64), order.astype(np.float64), order > 0)
        vars(timeline).update(history=order, _is_sorted=True)
        return timeline

    @cached_property
    def _is_sorted(self) -> bool:
        return bool((self.order[1:] > self.order[:-1]).all())

    def in_order(self, values: Floats) -> Floats:
        """The cells, a row for each column of the frame, in time order. To be read only."""
        is_all = self._is_sorted and len(self.order) == values.shape[1]
        return values if is_all else values.take(self.order, axis=1)

    @cached_property
    def history(self) -> Ints:
        """How many rows lead up to each without a break: the longest lag that it can have."""
        places = np.arange(len(self.order))
        return np.asarray(places - np.maximum.accumulate(np.where(self.follows, 0, places)))

    def with_history(self, lags: int) -> Ints:
        """The places in `order` of the rows that have all their lags."""
        return np.flatnonzero(self.history >= lags)


def read_timeline(
    frame: pd.DataFrame, time: str | None = None, unit: str | None = None
) -> Timeline:
    """The timeline of a frame from `read_frame`. Without `time`, a unit's rows are in order.

    `time` and `unit` each name a column, or a level of the frame's index.

    Examples
    --------
    >>> days = ["2024-03-02", "2024-03-01", "2024-03-03", "2024-03-07", "2024-03-08"]
    >>> timeline = read_timeline(pd.DataFrame({"day": days}), "day")
    >>> timeline.order.tolist(), timeline.history.tolist(), timeline.step
    ([1, 0, 2, 3, 4], [0, 1, 2, 0, 1], '1 day')
    """
    if time is None and unit is None and len(frame) > 1:
        return Timeline.of_rows(len(frame))
    if time is not None and time == unit:
        raise HeadwaterError(f"Column {time!r} is both the time and the unit. Name two columns.")
    units = np.zeros(len(frame), np.int64) if unit is None else _unit_codes(frame, unit)
    if time is None:
        counts: Floats = pd.Series(units).groupby(units).cumcount().to_numpy().astype(np.float64)
        readings, is_clock = [counts], False
    else:
        readings, is_clock = read_times(time, _cells(frame, "time", time))
    rivals = [_Steps(frame, times, units, is_clock) for times in readings]
    steps = max(rivals, key=lambda rival: (rival.follows.sum(), not rival.was_sorted))
    steps.refuse_uneven(frame, time, unit)
    words = "1 row" if time is None else steps.in_words()
    notes = steps.notes(words, time, unit)
    seconds = steps.size if is_clock else None
    ticks = (steps.times - steps.times.min()) / steps.size
    return Timeline(steps.order, steps.units, ticks, steps.follows, words, seconds, tuple(notes))


def _cells(frame: pd.DataFrame, role: str, name: str) -> pd.Series:
    if name in frame.columns:
        return frame[name]
    if name in frame.index.names:
        return frame.index.get_level_values(name).to_series()
    raise unknown(f"column for the {role}:", name, frame.columns)


def _unit_codes(frame: pd.DataFrame, unit: str) -> Ints:
    cells = _cells(frame, "unit", unit)
    if isinstance(cells.dtype, pd.StringDtype):
        cells = cells.str.strip().replace("", None)
    return np.asarray(pd.factorize(cells, sort=True)[0], np.int64)


class _Steps:
    """One reading of the times: the rows sorted by it, and the steps between them."""

    def __init__(self, frame: pd.DataFrame, times: Floats, units: Ints, is_clock: bool) -> None:
        placed = np.flatnonzero(~np.isnan(times) & (units >= 0))
        if len(placed) < 2:
            raise HeadwaterError(
                f"Only {len(placed)} of {counted(len(frame), 'row')} have a time and a unit. "
                "Give more rows, or name other columns."
            )
        order = placed[np.argsort(units[placed], kind="stable")]
        if is_clock and 0 <= np.nanmin(times) <= np.nanmax(times) < DAY:
            times = _past_midnight(times, order)
        self.was_sorted = bool(((np.diff(times[order]) < 0) & (np.diff(units[order]) == 0)).any())
        by_time = order[np.lexsort((times[order], units[order]))] if self.was_sorted else order
        self.unplaced, self.is_clock = len(frame) - len(placed), is_clock
        shared = by_time[_repeats(times[by_time], units[by_time])]
        if len(shared):
            rows = frame.iloc[shared].assign(_t=times[shared], _u=units[shared])
            by_time = by_time[~np.isin(by_time, shared[rows.duplicated()])]
        self.copies, self.order = len(placed) - len(by_time), by_time
        self.times = times[self.order]
        self.continues = np.diff(units[self.order], prepend=-1) == 0
        self.units = np.cumsum(~self.continues) - 1
        self.repeated = _repeats(self.times, self.units)
        spans = np.diff(self.times, prepend=0)
        forward = spans[self.continues & (spans > 0)]
        self.size = float(np.quantile(forward, 0.5, method="lower")) if len(forward) else 1.0
        self.weekdays = is_clock and abs(self.size - DAY) < 1 and _skips_weekends(self.times)
        if self.weekdays:
            spans = np.diff(np.busday_count("1970-01-01", _days(self.times)), prepend=0) * DAY
        # The tolerance takes in months of any length, and a logger's jitter.
        self.is_step = self.continues & (np.abs(spans / self.size - 1) < 0.5)
        # Nothing says which of two rows with one time came first, so neither is used as a lag.
        self.clear = self.continues & ~self.repeated & ~np.roll(self.repeated, 1)
        self.follows = self.is_step & self.clear

    def refuse_uneven(self, frame: pd.DataFrame, time: str | None, unit: str | None) -> None:
        if self.repeated.mean() > _MOST_REPEATED_SHARE:
            first, second = sorted(self.order[self.repeated][:2] + 1)
            key = None if unit else self._telling_column(frame)
            advice = f"give unit={key!r}" if key else "name the column of each series as the unit"
            raise HeadwaterError(
                f"Column {time!r} repeats its times, as in data rows {first} and {second}. If the "
                f"table holds several series, {advice}. If the rows are in order and evenly "
                "spaced, leave time out and give lags."
            )
        if not self.continues.any():
            raise HeadwaterError(
                f"Each unit in column {unit!r} has one row, so there are no lags. Name the column "
                "that tells the series apart, or leave unit out."
            )
        if self.follows.sum() < _LEAST_REGULAR_SHARE * self.clear.sum():
            raise HeadwaterError(
                f"The times in column {time!r} are not evenly spaced: few are the usual "
                f"{self.in_words()} apart. Resample the table to one step, or leave time out and "
                "give lags to take the rows in order."
            )

    def _telling_column(self, frame: pd.DataFrame) -> str | None:
        """The column with the fewest values that tells the rows of one time apart."""
        rows = frame.iloc[self.order]
        for name, count in rows.nunique().sort_values(kind="stable").items():
            pairs = pd.DataFrame({"unit": rows[name].to_numpy(), "time": self.times})
            if 2 * count <= len(rows) and pairs.duplicated().mean() < _MOST_REPEATED_SHARE / 2:
                return str(name)
        return None

    def in_words(self) -> str:
        if self.weekdays:
            return "1 business day"
        if not self.is_clock:
            return f"{self.size:g}"
        for word, length, slack in _SPANS:
            count = round(self.size / length)
            if count and abs(self.size / length / count - 1) <= slack:
                return counted(count, word)
        return f"{self.size:.3g} second" + "s" * (self.size != 1)

    def notes(self, step: str, time: str | None, unit: str | None) -> list[str]:
        notes = []
        if time is not None:
            order = "were sorted by" if self.was_sorted else "follow"
            notes.append(f"The rows {order} column {time!r}; one step is {step}.")
        if unit is not None:
            units = counted(int(self.units.max()) + 1, "unit")
            notes.append(f"Column {unit!r} holds {units}; no lag crosses from one to another.")
        if self.unplaced:
            notes.append(f"Left out for want of a time or a unit: {counted(self.unplaced, 'row')}.")
        if self.copies:
            notes.append(f"Left out as a copy of another row: {counted(self.copies, 'row')}.")
        if len(repeats := self.order[self.repeated]):
            notes.append(
                f"{len(repeats)} rows share a time with another, first data row "
                f"{repeats.min() + 1}, as at a clock change. No lag leads to or from them."
            )
        if len(gaps := self.order[self.clear & ~self.is_step]):
            notes.append(
                f"The times have {counted(len(gaps), 'gap')}, the first before data row "
                f"{gaps[0] + 1}. No lag crosses a gap."
            )
        return notes


def _repeats(times: Floats, units: Ints) -> Bools:
    """Mark the sorted rows that share their time and unit with another."""
    same = (np.diff(times) == 0) & (np.diff(units) == 0)
    return np.asarray(np.append(same, False) | np.append(False, same))


def _past_midnight(times: Floats, order: Ints) -> Floats:
    """Times of day, with a day added wherever the rows pass midnight. Order stays within units."""
    drops = np.diff(times[order], prepend=0) < -DAY / 2
    if (np.diff(times[order]) < 0).mean() > 0.25:
        return times  # the rows are in no order
    moved = times.copy()
    moved[order] += DAY * np.cumsum(drops)
    return moved


def _days(times: Floats) -> "np.ndarray[tuple[int, ...], np.dtype[np.datetime64]]":
    return (times // DAY).astype(np.int64).astype("datetime64[D]")


def _skips_weekends(times: Floats) -> bool:
    return bool(
        np.ptp(times) >= _FEWEST_DAYS_TO_TELL_WEEKS * DAY and np.is_busday(_days(times)).all()
    )
