"""Cells so far from the rest of their column that they are taken for recording errors."""

from dataclasses import replace

import numpy as np

from headwater.arrays import Bools, Floats
from headwater.errors import listed
from headwater.table.model import ColumnType, Table
from headwater.table.statistics import standardised

# A cell is extreme past either of two fences. One lies this many times as far from the median as
# the column's 5% tail does, which a few per cent of errors cannot move: 6.6 standard deviations
# out for a normal column. The other extends the step from the 10% to the 1% tail: 5.3.
_FAR_FENCE = 4.0
_TAIL_FENCE = 2.8
_FEWEST_ROWS = 50
_FEWEST_ROWS_FOR_TAIL = 500
_FEWEST_SHARED_ROWS = 3
_RELATED = 0.25


def without_wild_cells(table: Table) -> tuple[Table, list[str]]:
    """The table with its wild cells marked missing, and a note on them.

    A wild cell is extreme, and nothing else in its row bears it out.
    """
    measured = [at for at, c in enumerate(table.columns) if c.type is ColumnType.CONTINUOUS]
    if table.n_rows < _FEWEST_ROWS or not measured:
        return table, []
    values = table.values[measured]
    extreme, deviations = _extremes(values)
    if not extreme.any() or not (wild := extreme & ~_borne_out(extreme, deviations)).any():
        return table, []
    cleaned = table.values.copy()
    cleaned[measured] = np.where(wild, np.nan, values)
    names = [table.names[measured[at]] for at in np.flatnonzero(wild.any(axis=1))]
    note = (
        f"Cells far outside their column's range were treated as missing: {int(wild.sum())} in "
        f"{listed(names)}. Their rows were kept."
    )
    return replace(table, values=cleaned), [note]


def _extremes(values: Floats) -> tuple[Bools, Floats]:
    """Which cells are past a fence, and each cell's deviation in units of its side's 5% tail."""
    ordered, seen = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1, keepdims=True)

    def quantile(share: float) -> Floats:
        return np.take_along_axis(ordered, np.rint((seen - 1) * share).astype(np.int64), axis=1)

    middle = quantile(0.5)
    above, below = quantile(0.95) - middle, middle - quantile(0.05)
    high = middle + _FAR_FENCE * np.maximum(above, below)
    low = 2 * middle - high
    if values.shape[1] >= _FEWEST_ROWS_FOR_TAIL:
        high = np.minimum(high, quantile(0.99) + _TAIL_FENCE * (quantile(0.99) - quantile(0.9)))
        low = np.maximum(low, quantile(0.01) + _TAIL_FENCE * (quantile(0.01) - quantile(0.1)))
    # Beside a point mass, the quantiles say nothing of how far the other values spread.
    spread_out = (quantile(0.25) < middle) & (middle < quantile(0.75))
    units = np.where(spread_out, np.where(values > middle, above, below), np.inf)
    deviations = np.nan_to_num((values - middle) / units, copy=False)
    return ((values > high) | (values < low)) & (np.abs(deviations) > 2), deviations


def _borne_out(extreme: Bools, deviations: Floats) -> Bools:
    """The extremes that a related column follows, or that often come with another column's."""
    clipped = np.clip(deviations, -1, 1)
    lines, sizes = standardised(clipped), standardised(np.abs(clipped))
    size, rows = extreme.shape
    shares, confirmed = extreme.mean(axis=1), np.zeros_like(extreme)
    for column in np.flatnonzero(shares).tolist():
        cells = np.flatnonzero(extreme[column])
        others, nearby = np.arange(size) != column, deviations[:, cells]
        links = lines @ lines[column] / rows * others
        slopes = np.sign(links) * (np.abs(links) > _RELATED)
        # A link that bends back, as a square does, shows in the deviations' sizes alone.
        bends = (np.abs(sizes @ lines[column]) / rows * others > _RELATED) & (slopes == 0)
        pulls = np.outer(slopes, np.sign(nearby[column])) * nearby + bends[:, None] * np.abs(nearby)
        together = extreme[:, cells].sum(axis=1) >= _FEWEST_SHARED_ROWS + 4 * len(cells) * shares
        companions = extreme[:, cells] & (together & others)[:, None]
        confirmed[column, cells] = ((pulls > 1.4) | companions).any(axis=0)
    # Where most of a row is extreme and some of it unexplained, the whole row has gone wrong.
    crowded = extreme.sum(axis=0) > max(2, size / 2)
    confirmed[:, crowded & (extreme & ~confirmed).any(axis=0)] = False
    return confirmed
