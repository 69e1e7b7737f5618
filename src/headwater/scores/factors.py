"""Low-rank factors of Gram matrices, by a Cholesky decomposition with sampled pivots."""

import math

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import entry, kernel
from headwater.compiled.records import F64, I64, U8, F64Matrix
from headwater.scores.gram import Points

_PIVOTS_AT_ONCE = 24
#: What is left of a diagonal entry below this is rounding.
_ROUNDING = 1e-10
# Values near underflow are slow to compute with, and change no sum.
_LEAST_EXPONENT = -100.0
_GOLDEN = (math.sqrt(5) - 1) / 2


def factor_of(points: Points, most: int = 48, tolerance: float = 2e-3) -> Floats:
    """F, with at most so many rows, such that F.T @ F is nearly the Gram matrix.

    It leaves out a share `tolerance` of the trace if it can. Pivots are drawn in proportion to
    what is left of the diagonal (Chen et al. 2022): the largest entries would spend the rank on
    outliers, and rounding would break their ties.
    """
    values, labels = np.ascontiguousarray(points.values), np.array(points.is_label, np.uint8)
    factor, left, rank = np.empty((most, len(points))), np.ones(len(points)), 0
    pivots, weights = np.empty(_PIVOTS_AT_ONCE, np.int64), np.empty((_PIVOTS_AT_ONCE, most))
    room = np.empty((_PIVOTS_AT_ONCE, most + 1))
    while kept := _next_block(values, labels, factor, rank, left, tolerance, pivots, weights, room):
        block, rank = factor[rank : rank + kept], rank + kept
        np.exp(block, out=block)
        block[:] = weights[:kept, :rank] @ factor[:rank]
        left -= np.einsum("ij,ij->j", block, block)
    return factor[:rank]


@kernel
def _square(step: float, is_label: int) -> float:
    return -2 * _LEAST_EXPONENT * (step != 0) if is_label else step * step


@kernel
def _draw(left: F64, total: float, offset: float, pivots: I64, count: int) -> None:
    """Rows at even steps through the running sum of `left`."""
    row, reach = 0, left[0]
    for at in range(count):
        while reach < (at + offset) * total / count and row + 1 < len(left):
            row += 1
            reach += left[row]
        pivots[at] = row


@kernel
def _write_exponents(values: F64Matrix, labels: U8, pivot: int, out: F64) -> None:
    for row in range(len(out)):
        out[row] = 0.0
    for variable in range(len(values)):
        own, centre, is_label = values[variable], values[variable, pivot], labels[variable]
        for row in range(len(out)):
            out[row] = max(out[row] - _square(own[row] - centre, is_label) / 2, _LEAST_EXPONENT)


@entry
def _next_block(
    values: F64Matrix,
    labels: U8,
    factor: F64Matrix,
    rank: int,
    left: F64,
    tolerance: float,
    pivots: I64,
    weights: F64Matrix,
    room: F64Matrix,
) -> int:
    """Choose more pivots, and write the logarithms of their Gram rows past the factor's `rank`.

    The factor's new rows are then `weights` times its old rows and those Gram rows. Returns how
    many there are.
    """
    total, count, kept = 0.0, min(len(pivots), len(factor) - rank), 0
    for row in range(len(left)):
        total += left[row]
    if total <= tolerance * len(left):
        return 0
    _draw(left, total, (rank + 1) * _GOLDEN % 1, pivots, count)
    # For each row drawn: its column of the factor, and what is left of its diagonal entry.
    columns, rest = room, room[:, -1]
    for at in range(count):
        rest[at] = left[pivots[at]]
        for feature in range(rank):
            columns[at, feature] = factor[feature, pivots[at]]
    while kept < count:
        best, known = 0, rank + kept
        for at in range(count):
            # The margin settles ties in the order of drawing.
            best = at if rest[at] > rest[best] * (1 + 1e-5) else best
        if rest[best] <= max(tolerance / 10, _ROUNDING):
            break
        scale, own, mix = 1 / math.sqrt(rest[best]), columns[best], weights[kept]
        for at in range(count):
            squares, explained = 0.0, 0.0
            for variable in range(len(values)):
                step = values[variable, pivots[at]] - values[variable, pivots[best]]
                squares += _square(step, labels[variable])
            for feature in range(known):
                explained += columns[at, feature] * own[feature]
            columns[at, known] = (math.exp(max(-squares / 2, _LEAST_EXPONENT)) - explained) * scale
            rest[at] -= columns[at, known] ** 2
        for feature in range(rank + count):
            mix[feature] = -own[feature] * scale if feature < rank else scale * (feature == known)
        for earlier in range(kept):
            share = own[rank + earlier] * scale
            for feature in range(known):
                mix[feature] -= share * weights[earlier, feature]
        _write_exponents(values, labels, pivots[best], factor[known])
        kept += 1
    return kept
