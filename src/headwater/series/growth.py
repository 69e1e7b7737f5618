"""Series whose movements grow or shrink with time.

Their few largest rows would outweigh the rest, and chance among those would pass for causes.
"""

from dataclasses import replace

import numpy as np

from headwater.arrays import Floats, Ints
from headwater.errors import listed
from headwater.series.groups import centred, group_means
from headwater.table import Column, ColumnType, Table
from headwater.table.outliers import without_wild_cells
from headwater.table.timeline import Timeline

_PERIODS, _FEWEST_STEPS = 10, 5
# The shares of a variance over time that logarithms must remove, and that a line must explain.
_MOST, _NEARLY_ALL = 0.5, 0.8
_LEAST_FACTOR = 2.0


def in_logarithms(table: Table, timeline: Timeline) -> tuple[Table, list[str]]:
    """Take logarithms of the positive series whose level drifts, with steps in proportion to it."""
    positive = np.flatnonzero(np.fmin.reduce(timeline.in_order(table.values), axis=1) > 0)
    if not len(positive):
        return table, []
    values, periods = _measurements(table, timeline)
    logs = centred(np.log(values[positive]), timeline.units)
    plain, logged = (_spreads(one, timeline, periods).var(axis=1) for one in (np.exp(logs), logs))
    # A skewed series that is steady also takes larger steps when high, but soon comes back.
    drifts = _by_period(logs, periods).var(axis=1) > _MOST * np.nan_to_num(logs**2).mean(axis=1)
    chosen = positive[drifts & (logged < _MOST * plain)]
    note = "Logarithms were taken of {}, whose movements are in proportion to a drifting level."
    return _changed(table, chosen, np.log(timeline.in_order(table.values[chosen])), timeline, note)


def on_even_spread(table: Table, timeline: Timeline) -> tuple[Table, list[str]]:
    """Divide out a steady rise or fall in the size of the steps, once the trends are out."""
    values, periods = _measurements(table, timeline)
    spreads, share = _spreads(values, timeline, periods), timeline.ticks / timeline.ticks.max()
    line = _by_period(share, periods) - share.mean()
    slopes = (spreads - spreads.mean(axis=1, keepdims=True)) @ line / max(line @ line, 1e-9)
    is_steady = slopes**2 * line.var() > _NEARLY_ALL * spreads.var(axis=1)
    chosen = np.flatnonzero(is_steady & (np.abs(slopes) > np.log(_LEAST_FACTOR)))
    left = centred(timeline.in_order(table.values[chosen]))
    note = "The size of the noise in {} changes steadily, and was evened out."
    return _changed(table, chosen, left / np.exp(np.outer(slopes[chosen], share)), timeline, note)


def step_sizes(values: Floats, timeline: Timeline) -> Floats:
    """The square root of the size of each step, which is less skewed than the size."""
    sizes = np.empty_like(values)
    sizes[:, 0] = np.nan
    np.subtract(values[:, 1:], values[:, :-1], out=sizes[:, 1:])
    sizes[:, np.flatnonzero(~timeline.follows)] = np.nan
    return np.sqrt(np.abs(sizes, out=sizes), out=sizes)


def _measurements(table: Table, timeline: Timeline) -> tuple[Floats, Ints]:
    """The cells in time order, NaN in a category, and the tenth of the time of each row."""
    values = without_wild_cells(table)[0].values.take(timeline.order, axis=1)
    values[[column.type.has_levels for column in table.columns]] = np.nan
    ticks = timeline.ticks[timeline.follows]
    count = _PERIODS if len(ticks) >= _PERIODS * _FEWEST_STEPS else 1
    starts = np.unique(np.sort(ticks)[:: len(ticks) // count + 1])
    return values, np.searchsorted(starts[1:], timeline.ticks, side="right")


def _by_period(values: Floats, periods: Ints) -> Floats:
    if (periods[1:] >= periods[:-1]).all():
        return group_means(values, periods)
    order = np.argsort(periods, kind="stable")
    return group_means(values[..., order], periods[order])


def _spreads(values: Floats, timeline: Timeline, periods: Ints) -> Floats:
    """By series and period, the logarithm of a step's size. All 0 if a period has no movement."""
    sizes = _by_period(step_sizes(values, timeline), periods)
    return 2 * np.log(np.where((sizes > 0).all(axis=1, keepdims=True), sizes, 1))


def _changed(
    table: Table, chosen: Ints, cells: Floats, timeline: Timeline, note: str
) -> tuple[Table, list[str]]:
    if not len(chosen):
        return table, []
    values, columns = table.values.copy(), list(table.columns)
    values[np.ix_(chosen, timeline.order)] = cells
    for at in chosen:
        columns[at] = Column(columns[at].name, ColumnType.CONTINUOUS)
    names = listed([table.names[at] for at in chosen])
    return replace(table, columns=tuple(columns), values=values), [note.format(names)]
