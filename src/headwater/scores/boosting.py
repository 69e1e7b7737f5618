"""Boosted regression trees on binned columns, light enough to fit for every family of a search."""

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import entry, kernel
from headwater.compiled.records import F64, I32, F64Matrix, I32Matrix, U8Matrix

BINS, ROUNDS, DEPTH, SHRINKAGE, FEWEST_IN_LEAF = 64, 30, 3, 0.7, 5
_NODES = 2 << DEPTH


def binned(values: Floats) -> U8Matrix:
    """Each row as the numbers of bins that hold equally many distinct values."""
    bins = np.empty(values.shape, np.uint8)
    for row, own in zip(values, bins, strict=True):
        distinct = np.unique(row)
        lasts = (np.arange(1, BINS + 1) * len(distinct) - 1) // BINS
        own[:] = distinct[lasts].searchsorted(row)
    return bins


def boost(bins: U8Matrix, residuals: Floats, price: float) -> int:
    """Take from `residuals` what trees on `bins` explain, and return the number of splits.

    A split must lower the sum of squares by `price` times the variance left.
    """
    sums, counts = np.empty((2, _NODES, BINS))
    leaves, rules = np.empty(len(residuals), np.int32), np.empty((_NODES, 2), np.int32)
    return _boost(bins, residuals, price, leaves, sums, counts, rules, np.empty(_NODES))


@kernel
def _tally(
    bins: U8Matrix, column: int, y: F64, at: I32, sums: F64Matrix, counts: F64Matrix
) -> None:
    for node in range(_NODES):
        for place in range(BINS):
            sums[node, place] = counts[node, place] = 0.0
    for row in range(len(y)):
        sums[at[row], bins[column, row]] += y[row]
        counts[at[row], bins[column, row]] += 1


@kernel
def _best_cut(sums: F64, counts: F64) -> tuple[float, int]:
    total, rows, left, left_rows, best, cut = sums.sum(), counts.sum(), 0.0, 0.0, 0.0, 0
    for place in range(BINS - 1):
        left, left_rows = left + sums[place], left_rows + counts[place]
        if counts[place] and FEWEST_IN_LEAF <= left_rows <= rows - FEWEST_IN_LEAF:
            gain = (left - total * left_rows / rows) ** 2 * rows / (left_rows * (rows - left_rows))
            if gain > best:
                best, cut = gain, place
    return best, cut


@entry
def _boost(
    bins: U8Matrix,
    y: F64,
    price: float,
    at: I32,
    sums: F64Matrix,
    counts: F64Matrix,
    rules: I32Matrix,
    gains: F64,
) -> int:
    """Node k has the children 2k and 2k + 1, and `at` holds each row's node."""
    splits = 0
    for _ in range(ROUNDS):
        before, least = splits, 0.0
        for row in range(len(y)):
            at[row] = 1
            least += y[row] ** 2 * price / len(y)
        for node in range(_NODES):
            gains[node] = least
        for level in range(DEPTH):
            grown = splits
            for column in range(len(bins)):
                _tally(bins, column, y, at, sums, counts)
                for node in range(1 << level, 2 << level):
                    gain, cut = _best_cut(sums[node], counts[node])
                    # Two columns may cut the rows alike, and rounding must not choose.
                    if gain > gains[node] * (1 + 1e-9):
                        splits += gains[node] == least
                        gains[node], rules[node, 0], rules[node, 1] = gain, column, cut
            if splits == grown:
                break
            for row in range(len(y)):
                node = at[row]
                if gains[node] > least:
                    at[row] = 2 * node + (bins[rules[node, 0], row] > rules[node, 1])
        if splits == before:
            break
        _tally(bins, 0, y, at, sums, counts)
        for node in range(_NODES):
            gains[node] = SHRINKAGE * sums[node].sum() / max(counts[node].sum(), 1.0)
        for row in range(len(y)):
            y[row] -= gains[at[row]]
    return splits
