"""Cells so far from the rest of their column that they are taken for recording errors."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.blas import spread
from headwater.errors import listed
from headwater.table.model import ColumnType, Table
from headwater.table.scaling import Arranged, inverse_root
from headwater.table.screening import spread_rows

# A cell is extreme past either of two fences. One lies this many times as far from the median as
# the column's 5% tail does, which a few per cent of errors cannot move: 6.6 standard deviations
# out for a normal column. The other extends the step from the 10% to the 1% tail: 5.3.
_FAR_FENCE = 4.0
_TAIL_FENCE = 2.8
_FEWEST_ROWS = 50
_FEWEST_ROWS_FOR_TAIL = 500
_FEWEST_SHARED_ROWS = 3
_RELATED = 0.25
# Enough to tell which columns are related.
_ROWS_FOR_LINKS = 100_000
_SORTED_AT_ONCE = 1 << 18


def without_wild_cells(table: Table) -> tuple[Table, list[str]]:
    """The table with its wild cells marked missing, and a note on them.

    A wild cell is extreme, and nothing else in its row bears it out.
    """
    measured = [at for at, c in enumerate(table.columns) if c.type is ColumnType.CONTINUOUS]
    if table.n_rows < _FEWEST_ROWS or not measured:
        return table, []
    cells = Arranged(table.values, measured)
    fences = _Fences.of(table.values, measured)
    outside = np.zeros(table.n_rows, bool)
    for at, low, high in zip(measured, fences.low, fences.high, strict=True):
        outside |= (table.values[at] < low) | (table.values[at] > high)
    places = np.ix_(np.array(measured), np.flatnonzero(outside))
    values = table.values[places]
    deviations = fences.deviations(values)
    extreme = ((values > fences.high) | (values < fences.low)) & (np.abs(deviations) > 2)
    if not extreme.any():
        return table, []
    wild = extreme & ~_borne_out(extreme, deviations, cells, fences)
    if not wild.any():
        return table, []
    cleaned = table.values.copy()
    cleaned[places] = np.where(wild, np.nan, values)
    names = [table.names[measured[at]] for at in np.flatnonzero(wild.any(axis=1))]
    note = (
        f"Cells far outside their column's range were treated as missing: {int(wild.sum())} in "
        f"{listed(names)}."
    )
    return replace(table, values=cleaned), [note]


class _Fences(NamedTuple):
    """Each field has a row for each column."""

    low: Floats
    middle: Floats
    high: Floats
    #: The distances from the middle to the 5% tails.
    below: Floats
    above: Floats

    @classmethod
    def of(cls, values: Floats, columns: list[int]) -> "_Fences":
        shares = np.array([0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99])
        step = _SORTED_AT_ONCE // values.shape[1] + 1

        def quantiles(start: int) -> Floats:
            ordered = values[columns[start : start + step]]
            ordered.sort(axis=1)
            last = np.count_nonzero(~np.isnan(ordered), axis=1, keepdims=True) - 1
            return np.take_along_axis(ordered, np.rint(last * shares).astype(np.int64), axis=1)

        found = np.vstack(list(spread(quantiles, range(0, len(columns), step))))
        p1, p5, p10, p25, middle, p75, p90, p95, p99 = found.T[:, :, None]
        above, below = p95 - middle, middle - p5
        high = middle + _FAR_FENCE * np.maximum(above, below)
        low = 2 * middle - high
        if values.shape[1] >= _FEWEST_ROWS_FOR_TAIL:
            high = np.minimum(high, p99 + _TAIL_FENCE * (p99 - p90))
            low = np.maximum(low, p1 + _TAIL_FENCE * (p1 - p10))
        # Beside a point mass, the quantiles say nothing of how far the other values spread.
        below, above = np.where((p25 < middle) & (middle < p75), [below, above], np.inf)
        return cls(low, middle, high, below, above)

    def deviations(self, values: Floats) -> Floats:
        """Each cell's distance from the middle in units of its side's tail; 0 if it is missing."""
        offsets = values - self.middle
        return np.asarray(np.fmax(offsets, 0) / self.above + np.fmin(offsets, 0) / self.below)


def _links(cells: Arranged, fences: _Fences, columns: Ints) -> Floats:
    """Correlations of these columns' clipped deviations with every column's, then their sizes."""

    def sums(values: Floats) -> Floats:
        lines = fences.deviations(values).clip(-1, 1)
        both = np.vstack([lines, np.abs(lines)])
        return np.vstack([both.sum(axis=1), np.vecdot(both, both), lines[columns] @ both.T])

    some = Arranged(spread_rows(cells.cells, _ROWS_FOR_LINKS), cells.order)
    moments = some.total(sums) / some.cells.shape[1]
    means, squares, products = moments[0], moments[1], moments[2:]
    weights = inverse_root(np.maximum(squares - means**2, 0))
    links = (products - np.outer(means[columns], means)) * np.outer(weights[columns], weights)
    return np.asarray(links.reshape(len(columns), 2, -1))


def _borne_out(extreme: Bools, deviations: Floats, table: Arranged, fences: _Fences) -> Bools:
    """The extremes that a related column follows, or that often come with another column's."""
    size, confirmed = len(extreme), np.zeros_like(extreme)
    shares = extreme.sum(axis=1) / table.cells.shape[1]
    columns = np.flatnonzero(shares)
    for column, related in zip(columns, _links(table, fences, columns), strict=True):
        cells = np.flatnonzero(extreme[column])
        others, nearby = np.arange(size) != column, deviations[:, cells]
        links, size_links = related * others
        slopes = np.sign(links) * (np.abs(links) > _RELATED)
        # A link that bends back, as a square does, shows in the deviations' sizes alone.
        bends = (np.abs(size_links) > _RELATED) & (slopes == 0)
        pulls = np.outer(slopes, np.sign(nearby[column])) * nearby + bends[:, None] * np.abs(nearby)
        together = extreme[:, cells].sum(axis=1) >= _FEWEST_SHARED_ROWS + 4 * len(cells) * shares
        companions = extreme[:, cells] & (together & others)[:, None]
        confirmed[column, cells] = ((pulls > 1.4) | companions).any(axis=0)
    # Where most of a row is extreme and some of it unexplained, the whole row has gone wrong.
    crowded = extreme.sum(axis=0) > max(2, size / 2)
    confirmed[:, crowded & (extreme & ~confirmed).any(axis=0)] = False
    return confirmed
