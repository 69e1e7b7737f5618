"""Quick looks at a few rows, which name the sets of columns that may obey an exact relation.

A relation that holds in every row holds in those few, so a clean table costs next to nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.table.model import ColumnType, Table
from headwater.table.relations import COARSEST, NEAR_COPY
from headwater.table.rounding import rounding_steps
from headwater.table.statistics import standardised

Members = tuple[int, ...]
#: Gives `allowances`, which a table with no suspect columns never needs.
Allowed = Callable[[], Floats]

_ROWS_FOR_COPIES = 24
_ROWS_FOR_LABELS = 256
_ROWS_FOR_SUMS = 10_000
# NumPy's slower factoring clears so few columns, which spares most runs the import of SciPy's.
_NARROW = 100
_SPARE_ROWS = 20
_TILE = 128
_NEIGHBOURS = 100
_ALWAYS_AT_ONCE, _MOST_AT_ONCE = 500, 2000
_FLOOR = 1e-12  # of a variance: what arithmetic on correlations cannot resolve
_WIDEST_SHARE = 1.5 * COARSEST


def spread_rows(values: Floats, count: int) -> Floats:
    """A view of at most so many observations, from all over the table."""
    return values[:, :: max(1, values.shape[1] // count)][:, :count]


def allowances(table: Table) -> Floats:
    """Generously, the share of each column's variance that rounding may account for."""
    cells = np.ascontiguousarray(spread_rows(table.values, _ROWS_FOR_COPIES))
    reach = np.fmax.reduce(cells, axis=1) - np.fmin.reduce(cells, axis=1)
    # A step adds a twelfth of its square, and these cells span about four standard deviations.
    steps = rounding_steps(cells).max(axis=1)
    shares = np.divide(2 * steps, reach, out=np.zeros_like(steps), where=reach > 0)
    shares *= [column.type is ColumnType.CONTINUOUS for column in table.columns]
    allowed: Floats = np.minimum(shares, _WIDEST_SHARE) ** 2 + _FLOOR
    return allowed


def possible_relabellings(table: Table) -> Iterator[Members]:
    """Pairs of columns that agree on which rows are alike."""
    labelled = [at for at, column in enumerate(table.columns) if column.levels]
    if not labelled:
        return
    rows = np.random.default_rng(0).choice(table.n_rows, min(table.n_rows, _ROWS_FOR_LABELS), False)
    cells = table.values[:, rows]
    is_whole = (cells > np.floor(cells)).sum(axis=1) == 0
    is_whole[labelled] = False
    pool = [*labelled, *np.flatnonzero(is_whole).tolist()]
    changes = np.diff(cells[pool])
    alike, unlike = (changes == 0).astype(np.float32), (np.abs(changes) > 0).astype(np.float32)
    varies = unlike.sum(axis=1) > 0
    for start in range(0, len(labelled), _TILE):
        tile = slice(start, min(start + _TILE, len(labelled)))
        for a, b in np.argwhere(np.triu(unlike[tile] @ alike[start:].T == 0, 1)) + start:
            if varies[a] and varies[b] and not alike[a] @ unlike[b]:
                yield pool[a], pool[b]


def possible_copies(table: Table, allowed: Allowed) -> Iterator[Members]:
    """Pairs of measurements or counts that are perfectly correlated."""
    pool = np.array([at for at, column in enumerate(table.columns) if not column.levels], np.int64)
    cells = spread_rows(table.values, _ROWS_FOR_COPIES)[pool]
    if has_gaps := table.has_gaps and np.isnan(cells).any():
        cells = spread_rows(table.values, 3 * _ROWS_FOR_COPIES)[pool]
        seen = 1.0 - np.isnan(cells)
    scaled = standardised(cells) / cells.shape[1] ** 0.5
    for start in range(0, len(pool), _TILE):
        tile, rest = slice(start, start + _TILE), slice(start, None)
        fits = scaled[tile] @ scaled[rest].T
        if has_gaps:
            fits = _over_shared_rows(fits, scaled[tile], seen[tile], scaled[rest], seen[rest])
        fits.flat[:: fits.shape[1] + 1] = 0  # each column with itself
        [close] = (np.abs(fits, out=fits) > 1 - 8 * COARSEST**2).ravel().nonzero()
        if not len(close):
            continue
        down, across = np.divmod(close, fits.shape[1])
        first, second = pool[down + start], pool[across + start]
        slack = allowed()[first] + allowed()[second] + 4 * NEAR_COPY**2
        fitting = 1 - fits.flat[close] < 2 * slack
        chosen = fitting & (first < second)
        yield from zip(first[chosen].tolist(), second[chosen].tolist(), strict=True)


def _over_shared_rows(
    products: Floats, left: Floats, left_seen: Floats, right: Floats, right_seen: Floats
) -> Floats:
    """Correlations over the rows that each pair shares, from cells that are 0 where missing."""
    shared = left_seen @ right_seen.T
    left_sums, right_sums = left @ right_seen.T, left_seen @ right.T
    scales = shared * (left**2 @ right_seen.T) - left_sums**2
    scales *= shared * (left_seen @ right.T**2) - right_sums**2
    usable = (scales > _FLOOR) & (shared > 3)
    fits: Floats = (shared * products - left_sums * right_sums) * usable
    return fits / np.sqrt(np.maximum(scales, _FLOOR))


def possible_sums(table: Table, allowed: Allowed, kept: Bools) -> Iterator[Members]:
    """Sets of numeric columns that are linearly dependent."""
    [pool] = (kept & [c.type is not ColumnType.CATEGORICAL for c in table.columns]).nonzero()
    values = spread_rows(table.values, _ROWS_FOR_SUMS)
    rows = values.shape[1]
    # Any columns are dependent once they outnumber the rows, and the work grows with their cube.
    room = rows - min(_SPARE_ROWS, rows // 3)
    at_once = len(pool) <= min(room, max(_ALWAYS_AT_ONCE, rows // 2), _MOST_AT_ONCE)
    width = max(2, len(pool) if at_once else min(_NEIGHBOURS, room))
    for start in range(0, len(pool) - (width + 1) // 2, (width + 1) // 2 + at_once):
        group = pool[start : start + width]
        few = _complete(spread_rows(values, 2 * len(group) + _SPARE_ROWS)[group])
        if few.shape[1] > len(group):
            gram, widest = _gram(few), _WIDEST_SHARE**2 + _FLOOR
            if not (_first_dependent(gram, widest) and _first_dependent(gram, allowed()[group])):
                continue
        cells = values[group]
        for part in _parts_with_complete_rows(cells):
            for found in _dependent_sets(_complete(cells[part]), allowed()[group[part]]):
                yield tuple(sorted(group[part[found]].tolist()))


def _complete(cells: Floats) -> Floats:
    gaps = np.isnan(cells).any(axis=0)
    return cells[:, ~gaps] if gaps.any() else cells


def _gram(cells: Floats) -> Floats:
    scaled = standardised(cells)
    products: Floats = scaled @ scaled.T / cells.shape[1]
    return products


def _first_dependent(gram: Floats, allowed: Floats | float) -> int:
    """The place, from 1, of the first column that those before it determine; 0 if none does."""
    lowered = gram.copy()
    lowered.flat[:: len(gram) + 1] -= allowed
    if len(gram) <= _NARROW:
        with suppress(np.linalg.LinAlgError):
            np.linalg.cholesky(lowered)
            return 0
    from scipy.linalg import lapack

    return int(lapack.dpotrf(lowered.T, overwrite_a=True, clean=False)[1])


def _parts_with_complete_rows(cells: Floats) -> Iterator[Ints]:
    """All the columns; or, if gaps leave too few full rows, each with those closest to it."""
    size, rows = cells.shape
    seen, spare = ~np.isnan(cells), min(_SPARE_ROWS, rows // 3)
    if seen.all(axis=0).sum() >= min(2 * size + spare, rows):
        yield np.arange(size)
        return
    precision = np.linalg.inv(_gram(cells) + 0.01 * np.eye(size))
    closeness = np.abs(precision) / np.sqrt(precision.diagonal())
    packed = np.packbits(seen, axis=1)
    for column in np.flatnonzero(precision.diagonal() > 1.3):
        closest = np.argsort(-closeness[column], kind="stable")[:_NEIGHBOURS]
        full_rows = np.bitwise_count(np.bitwise_and.accumulate(packed[closest])).sum(axis=1)
        if len(part := closest[full_rows > np.arange(len(closest)) + spare]) > 1:
            yield part


def _dependent_sets(cells: Floats, allowed: Floats) -> Iterator[Ints]:
    """Each column that earlier ones determine, with those of them that it needs."""
    gram = _gram(cells)
    left = np.flatnonzero(gram.diagonal() > 0.5)
    while len(left) and (place := _first_dependent(gram[np.ix_(left, left)], allowed[left])):
        column, earlier = left[place - 1], left[: place - 1]
        inverse = np.linalg.inv(gram[np.ix_(earlier, earlier)])
        slopes = inverse @ gram[earlier, column]
        error = max(1 - slopes @ gram[earlier, column], _FLOOR) / max(cells.shape[1] - place, 1)
        yield np.append(earlier[slopes**2 > 16 * error * inverse.diagonal()], column)
        left = np.delete(left, place - 1)
