"""Centring and scaling columns, whatever their units and gaps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headwater.arrays import Bools, Floats
from headwater.blas import spread

# A block stays in the processor's cache, and a run of blocks is one thread's task.
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS, _BLOCKS_IN_RUN = 1 << 16, 2048, 32
_LOOKED_AT_ONCE = 1 << 20


class Arranged(NamedTuple):
    """Rows of cells, and which to take in what order, if not all as they lie."""

    cells: Floats
    order: list[int] | None = None

    def total(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """The sum of a statistic over blocks of observations.

        A long table is never copied whole, and the sum is the same on any number of threads.
        """
        size, rows = len(self.cells if self.order is None else self.order), self.cells.shape[1]
        step = max(_BLOCK_CELLS // max(size, 1), _FEWEST_BLOCK_ROWS, 4 * size)
        taken = slice(None) if self.order is None else self.order
        if rows <= step:
            return statistic(self.cells[taken])

        def run(first: int) -> Floats:
            starts = range(first, min(first + _BLOCKS_IN_RUN * step, rows), step)
            found = (statistic(self.cells[taken, start : start + step]) for start in starts)
            return sum(found, next(found))

        runs = spread(run, range(0, rows, _BLOCKS_IN_RUN * step))
        return sum(runs, next(runs))


class Scaling(NamedTuple):
    """What one look at each row of cells tells."""

    #: The largest absolute value.
    reach: Floats
    #: Powers of two, which keep the squares of very large and very small units within range.
    scales: Floats
    #: The mean of the scaled cells that are present.
    centres: Floats
    has_gaps: Bools

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        step = _LOOKED_AT_ONCE // max(values.shape[1], 1) + 1

        reach, scales, centres = np.empty((3, len(values)))
        has_gaps = np.zeros(len(values), bool)

        def look(start: int) -> None:
            own = slice(start, start + step)
            rows = values[own]
            with np.errstate(all="ignore"):
                np.maximum(np.fmax.reduce(rows, 1), -np.fmin.reduce(rows, 1), out=reach[own])
                scales[own] = scales_for(reach[own])
                centres[own] = np.add.reduce(rows, 1) / rows.shape[1] * scales[own]

        list(spread(look, range(0, len(values), step)))
        if unsettled := (~np.isfinite(centres)).nonzero()[0].tolist():
            own = scales[unsettled, None]
            with np.errstate(all="ignore"):
                sums, gaps = Arranged(values, unsettled).total(lambda cells: _tally(cells * own))
                centres[unsettled] = sums / np.maximum(values.shape[1] - gaps, 1)
            has_gaps[unsettled] = gaps > 0
        return cls(reach, scales, centres, has_gaps)

    def select(self, rows: list[int]) -> "Scaling":
        return Scaling(self.reach[rows], self.scales[rows], self.centres[rows], self.has_gaps[rows])

    def centred(self, values: Floats) -> Floats:
        """These rows, or a stretch of them, scaled and centred. A missing cell becomes 0."""
        cells: Floats = values * self.scales[:, None]
        cells -= self.centres[:, None]
        return _zero_gaps(cells) if self.has_gaps.any() else cells


@np.errstate(all="ignore")
def _tally(cells: Floats) -> Floats:
    gaps = np.count_nonzero(np.isnan(cells), axis=1)
    return np.array([_zero_gaps(cells).sum(axis=1), gaps])


def _zero_gaps(cells: Floats) -> Floats:
    """Overwrite NaN with 0. A mask would branch on each cell, which takes several times as long."""
    negative = np.fmin(cells, 0.0)
    np.fmax(cells, 0.0, out=cells)
    cells += negative
    return cells


def scales_for(reach: Floats) -> Floats:
    """The powers of two that bring these sizes just below 1."""
    return np.asarray(np.ldexp(1.0, -np.maximum(np.frexp(reach)[1], -1000)))


def inverse_root(squares: Floats) -> Floats:
    """One over the square root, and 0 for 0."""
    return np.asarray(np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0))
