"""A table with each column beside its own earlier values."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from headwater.arrays import Floats, Ints
from headwater.errors import HeadwaterError
from headwater.table.load import FEWEST_ROWS
from headwater.table.model import Column, Table
from headwater.table.reading import counted
from headwater.table.scaling import Arranged, Scaling, scales_for
from headwater.table.timeline import Timeline

_FEWEST_SHARED_ROWS = 5000


class _Stretches(Arranged):
    """Every stretch of the series as a row. They overlap: index `cells`, and never copy it."""

    def __reduce__(self) -> tuple[type[Arranged], tuple[Floats]]:
        return Arranged, (self.cells[self.order],)


def lagged_name(name: str, lag: int) -> str:
    """The name of a variable so many steps ago, such as rain[t-2]. At lag 0 it is its own."""
    return f"{name}[t-{lag}]" if lag else name


def lagged_table(table: Table, timeline: Timeline, lags: int, places: Ints) -> Table:
    """The columns, then all of them at lag 1, and so on: `lag * width + column`.

    The rows of `table` are the frame's. Those of the answer are `places`: some or all of
    `timeline.with_history(lags)`, so no lag crosses a unit or a gap.
    """
    if len(places) < FEWEST_ROWS:
        raise HeadwaterError(
            f"Only {counted(len(places), 'row')} can look back {counted(lags, 'step')} without "
            "crossing a unit or a gap. Give fewer lags, or longer series."
        )
    shifts, width = range(lags + 1), len(table.columns)
    columns = tuple(
        Column(lagged_name(one.name, lag), one.type, one.levels)
        for lag in shifts
        for one in table.columns
    )
    if clash := set(table.names).intersection(one.name for one in columns[width:]):
        raise HeadwaterError(f"Column {min(clash)!r} has the name of another's lag. Rename it.")
    intervened = table.intervened
    if intervened is not None:
        now = intervened[:, timeline.order[places]]
        intervened = np.concatenate([now, *[np.zeros_like(now)] * lags])
    series, span = timeline.in_order(table.values), len(timeline.order) - lags
    is_unbroken, has_levels = len(places) == span, any(one.levels for one in table.columns)
    if is_unbroken and span > _FEWEST_SHARED_ROWS and not (has_levels or table.has_gaps):
        # Each lagged column is a stretch of a series, so their correlations need no copy of them.
        starts = [at * series.shape[1] + lags - lag for lag in shifts for at in range(width)]
        shared = _Stretches(sliding_window_view(series.ravel(), span), starts)
        window = replace(table, columns=columns, values=shared, intervened=intervened)
        vars(window)["scaling"] = _scaling(series, lags)
        return window
    values = np.empty((len(columns), len(places)))
    for lag, block in enumerate(values.reshape(lags + 1, width, -1)):
        if is_unbroken:
            block[:] = series[:, lags - lag :][:, :span]
        else:
            series.take(places - lag, axis=1, out=block, mode="clip")  # the default mode copies
    window = replace(table, columns=columns, values=values, intervened=intervened)
    # Taking the rows drops the levels that no longer occur.
    return window.take_rows(np.arange(len(places))) if has_levels else window


def _scaling(series: Floats, lags: int) -> Scaling:
    """That of the lagged columns of complete series, from one look at the cells that they share."""
    span = series.shape[1] - lags
    middle = Scaling.of(series[:, lags:span]).select([*range(len(series))] * (lags + 1))
    ends = np.hstack([series[:, :lags], series[:, span:]])
    own = np.concatenate([ends[:, lags - lag :][:, :lags] for lag in range(lags + 1)])
    reach = np.maximum(middle.reach, np.abs(own).max(axis=1, initial=0))
    scales = scales_for(reach)
    centres = middle.centres / middle.scales * scales
    centres += (own * scales[:, None] - centres[:, None]).sum(axis=1) / span
    return Scaling(reach, scales, centres, middle.has_gaps)
