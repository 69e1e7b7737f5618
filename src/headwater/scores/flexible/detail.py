"""What a spline misses of a sharp or nearly exact link, fitted by short straight pieces."""

import math

import numpy as np

from headwater.compiled import kernel, unpack
from headwater.compiled.records import F32, I32
from headwater.scores.flexible.columns import Columns
from headwater.scores.flexible.variables import UNORDERED
from headwater.scores.flexible.workspace import (
    FLOOR,
    PENALTY,
    RIDGE,
    VARIANCE,
    Fit,
    copy_scaled,
    dot,
)

_ROUNDS = 2
# A parameter that only fits noise gains 1 on average.
_PARAMETER_PRICE = 2.5
# The share of their gain that the pieces are taken to have missed in turn.
_PIECE_ERROR = 0.02
_FLOOR_KEPT = 0.1
# Pieces are tried once the misfit that curves are allowed is worth this much cost.
_WORTH_TRYING = 5.0


@kernel
def _fit_pieces(address: int, parent: int, residual: F32, always: bool) -> int:
    """Take a line out of each piece of the parent, if that pays; return the number of pieces."""
    fit = unpack(address, Fit)
    shared, rows = unpack(fit.shared, Columns), len(residual)
    pieces, tilts, sums = shared.pieces[parent], shared.tilts[parent], fit.piece_sums
    for piece in range(sums.shape[1]):
        sums[0, piece] = sums[1, piece] = sums[2, piece] = 0.0
    for i in range(rows):
        sums[0, pieces[i]] += 1
        sums[1, pieces[i]] += residual[i]
        sums[2, pieces[i]] += residual[i] * tilts[i]
    explained, count = 0.0, 0
    for piece in range(sums.shape[1]):
        if sums[0, piece]:
            explained += sums[1, piece] ** 2 / sums[0, piece] + sums[2, piece] ** 2
            sums[1, piece], count = sums[1, piece] / sums[0, piece], count + 1
    if not always and explained * rows < 2 * count * _PARAMETER_PRICE * dot(residual, residual):
        return 0
    for i in range(rows):
        residual[i] -= np.float32(sums[1, pieces[i]] + sums[2, pieces[i]] * tilts[i])
    return count


@kernel
def add_detail(address: int, parents: I32) -> None:
    """Backfit the residuals on pieces of the curved parents, where the curves may fall short."""
    fit = unpack(address, Fit)
    rows = len(fit.residual)
    if rows * fit.sums[FLOOR] < _WORTH_TRYING * fit.sums[VARIANCE]:
        return
    residual, pieces, detailed = fit.design[len(fit.design) - 1], 0, 0
    kinds = unpack(fit.shared, Columns).kinds
    copy_scaled(residual, 1.0, fit.residual)
    for _ in range(_ROUNDS):
        for place in range(len(parents)):
            known = detailed >> place & 1
            width = 0
            for column in range(fit.bounds[place], fit.bounds[place + 1]):
                width += fit.used[column]
            if width > 2 and kinds[parents[place]] != UNORDERED and 8 * pieces < rows:
                count = _fit_pieces(address, parents[place], residual, known == 1)
                pieces += 0 if known else count
                detailed |= min(count, 1) << place
    if not pieces:
        return
    variance = max(dot(residual, residual) / rows, RIDGE)
    floor = _FLOOR_KEPT * fit.sums[FLOOR] + _PIECE_ERROR * max(fit.sums[VARIANCE] - variance, 0.0)
    price = 2 * pieces * _PARAMETER_PRICE
    if rows * math.log((fit.sums[VARIANCE] + fit.sums[FLOOR]) / (variance + floor)) > price:
        copy_scaled(fit.residual, 1.0, residual)
        fit.sums[VARIANCE], fit.sums[FLOOR] = variance, floor
        fit.sums[PENALTY] += price
