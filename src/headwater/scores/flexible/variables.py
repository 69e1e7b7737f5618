"""One variable as the flexible likelihood sees it: its scales, curves and kind of outcome."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Floats, Ints
from headwater.table import ColumnType
from headwater.table.statistics import standardised

#: How a variable is modelled as an effect.
CONTINUOUS, ORDERED, UNORDERED = range(3)
#: Products and spreads are built from this many polynomials of each variable.
FACTORS = 3
#: Rarer levels of a category are pooled.
MOST_LEVELS = 100
#: A variable has up to three scales: as it is, normal scores and logarithms.
SCALES = 3
THRESHOLD_SHAPES = 6

# With this chance that two rows tie, a density no longer describes a column.
_TIE_CHANCE = 0.04
_MOST_CURVES = 13
# Curves are made so many rows at a time, which stay in the processor's cache.
_CHUNK = 8192
# In units of ln(rows): what another scale must gain to be offered, and what using it costs.
_SCALE_GAIN, _SCORES_PRICE, _LOG_PRICE = 4.5, 2.0, 1.0


@dataclass(frozen=True)
class Variable:
    kind: int
    block: Floats
    factors: Floats
    outcomes: Floats | None = None
    marginal_cost: float = 0.0
    warp_costs: tuple[float, ...] = (0.0,)
    steps: tuple[float, ...] = (0.0,)
    #: Each row's place in the variable's range, from -1 to 1.
    position: Floats | None = None
    #: For a variable with few values, each row's.
    codes: Ints | None = None


class Room(NamedTuple):
    """Where to write a variable's block and its factors: on a long table, a copy is slow."""

    block: NDArray[Any]
    factors: NDArray[Any]


def curve_count(rows: int) -> int:
    """How many curves a block gets: the usual rate for a regression spline."""
    return min(_MOST_CURVES, round(2 * rows**0.2))


def describe(
    column_type: ColumnType,
    values: Floats,
    curves: int | None = None,
    room: Room | None = None,
) -> Variable:
    """One complete column's block, and how it is modelled as an effect."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    rows, curves = len(values), curves or curve_count(len(values))
    is_category = column_type is ColumnType.CATEGORICAL or len(distinct) <= 2
    width = min(len(distinct), MOST_LEVELS) if is_category else curves + SCALES
    room = room or Room(np.empty((width, rows)), np.empty((FACTORS, rows)))
    if is_category:
        return _category(codes, counts, room)
    ends = np.cumsum(counts)
    scaled = standardised(values[None])[0]
    levels = np.empty(len(distinct))
    levels[codes] = scaled
    heights = _normal_bounds(rows)[1]
    # Tied rows share the mean of the normal scores that they span.
    scores = (heights[ends - counts] - heights[ends]) * (rows / counts)
    scores /= math.sqrt(counts @ scores**2 / rows)
    shares = counts / rows

    is_ordered = shares @ shares - 1 / rows > _TIE_CHANCE or column_type is ColumnType.ORDINAL
    if is_ordered:
        lines, warp_costs = np.array([levels, scores]), [0.0, 0.0]
    else:
        lines, warp_costs = _scales(distinct, levels, scores, counts)
    position = _squashed(scores)
    if len(lines) > 1:
        # Ranks alone would crowd a long tail, in which a curve may do most of its work.
        position = (position + _squashed(levels)) / 2
    middle = (len(distinct) - 1) // 2
    steps = np.partition(np.diff(lines), middle)[:, middle]
    lines, position = lines.take(codes, axis=1), position[codes]
    variable = Variable(
        CONTINUOUS,
        _with_curves(lines, np.sin(np.pi / 2 * position), curves, room.block),
        _with_curves(lines[:0], position, FACTORS, room.factors),
        warp_costs=tuple(warp_costs),
        steps=tuple(steps.tolist()),
        position=position,
    )
    if not is_ordered:
        return variable
    thresholds = _threshold_shapes(np.append(0, ends), rows).astype(room.block.dtype)
    bounds = np.stack([thresholds[:, :-1], thresholds[:, 1:]], axis=1).reshape(-1, len(counts))
    return replace(
        variable,
        kind=ORDERED,
        outcomes=bounds.take(codes, axis=1),
        marginal_cost=_entropy_cost(counts),
        codes=codes if len(counts) <= MOST_LEVELS else None,
    )


def _scales(
    distinct: Floats, levels: Floats, scores: Floats, counts: Ints
) -> tuple[Floats, list[float]]:
    """The scales worth trying for a continuous column, with what each adds to the cost."""
    rows = int(counts.sum())
    price, worthwhile = _SCORES_PRICE * math.log(rows), -_SCALE_GAIN * math.log(rows)
    jacobian = _warp_jacobian(levels, np.cumsum(counts) - (counts + 1) / 2, rows)
    if jacobian > worthwhile:
        return levels[None], [0.0]
    if distinct[0] > 0:
        logs = np.log(distinct)
        logs -= counts @ logs / rows
        spread = math.sqrt(counts @ logs**2 / rows)
        # The slope of the standardised logarithm, against the standardised value.
        unit = (distinct[-1] - distinct[0]) / (levels[-1] - levels[0])
        log_jacobian = float(2 * counts @ np.log(distinct / unit) + 2 * rows * math.log(spread))
        if log_jacobian < worthwhile:
            return np.array([levels, scores, logs / spread]), [
                0.0,
                jacobian + price,
                log_jacobian + _LOG_PRICE * math.log(rows),
            ]
    return np.array([levels, scores]), [0.0, jacobian + price]


def _threshold_shapes(ends: Ints, rows: int) -> Floats:
    """The normal quantiles between levels, then waves that let a fit bend them."""
    waves = np.arange(2, THRESHOLD_SHAPES + 1)[:, None]
    bends = np.cos(np.pi * waves * ends / rows) * 0.6 / waves
    return np.vstack([_normal_bounds(rows)[0][ends], bends])


def _category(codes: Ints, counts: Ints, room: Room) -> Variable:
    """Contrast k sets the k-th commonest level against all rarer ones (Helmert's coding)."""
    ranks = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), MOST_LEVELS - 1)
    codes, counts = ranks[codes], np.bincount(ranks, counts).astype(np.int64)
    level = np.arange(len(counts))
    rarer = len(codes) - np.cumsum(counts)
    contrasts = np.where(level == level[:-1, None], rarer[:-1, None], 0.0)
    contrasts -= np.where(level > level[:-1, None], counts[:-1, None], 0)
    contrasts /= np.sqrt(contrasts**2 @ counts / len(codes))[:, None]
    if len(counts) == 2 and ranks[0] == 0:
        contrasts = -contrasts  # So that a coefficient's sign is that of the higher value.
    contrasts = (contrasts if len(contrasts) else np.zeros((1, 1))).astype(room.block.dtype)
    # Unless told to clip, `take` works on a copy of its output.
    block = contrasts.take(codes, axis=1, out=room.block[: len(contrasts)], mode="clip")
    factors, outcomes = room.factors[: len(block)], codes[None].astype(block.dtype)
    factors[:] = block[:FACTORS]
    return Variable(UNORDERED, block, factors, outcomes, _entropy_cost(counts), codes=codes)


def _entropy_cost(counts: Ints) -> float:
    return float(-2 * counts @ np.log(counts / counts.sum()))


@cache
def _normal_grid() -> tuple[Floats, Floats]:
    grid = np.linspace(-6, 6, 4001)
    return grid, np.array([NormalDist().cdf(z) for z in grid.tolist()])


@lru_cache(4)
def _normal_bounds(rows: int) -> tuple[Floats, Floats]:
    """The normal quantiles of 0/rows, 1/rows, ... 1, and the normal density there."""
    grid, below = _normal_grid()
    bounds = np.interp(np.arange(rows + 1) / rows, below, grid)
    return bounds, np.exp(-(bounds**2) / 2) / math.sqrt(2 * math.pi)


def _squashed(scores: Floats) -> Floats:
    """Standard scores brought to (-1, 1), leaving the tails more room than ranks would."""
    return np.tanh(0.39 * scores)


def _with_curves(lines: Floats, x: Floats, degree: int, room: Floats) -> Floats:
    """The lines, then Chebyshev polynomials of `x` made orthonormal to them and to one another."""

    @lru_cache(1)
    def functions(start: int) -> Floats:
        rows = slice(start, start + _CHUNK)
        polynomials = np.polynomial.chebyshev.chebvander(x[rows], degree).T
        return np.concatenate([polynomials[:1], lines[:, rows], polynomials[1:]])

    starts = range(0, len(x), _CHUNK)
    products = sum((part @ part.T for part in map(functions, starts)), np.zeros(())) / len(x)
    weights = _orthonormal(products, known=1 + len(lines))
    block = room[: len(lines) + len(weights)]
    block[: len(lines)] = lines
    for start in starts:
        block[len(lines) :, start : start + _CHUNK] = weights @ functions(start)
    return block


def _orthonormal(products: Floats, known: int) -> Floats:
    """Gram-Schmidt weights for the functions after the known ones, but those that add nothing."""
    weights, kept = np.eye(len(products)), []
    for i in range(len(products)):
        square = weights[i] @ products @ weights[i]
        if square > 1e-7 * products[i, i]:
            weights[i] /= math.sqrt(square)
            weights[i + 1 :] -= np.outer(weights[i + 1 :] @ (products @ weights[i]), weights[i])
            kept += [i] * (i >= known)
    return weights[kept]


def _warp_jacobian(levels: Floats, middle_ranks: Floats, rows: int) -> float:
    """Minus twice the log-Jacobian of the map from standardised values to normal scores.

    That is twice the rows times the values' entropy less the normal's. The entropy comes from
    the spacings between order statistics (Vasicek 1976), which follow any tail or edge.
    """
    bounds = _normal_bounds(rows)[0]
    marks = np.linspace(bounds[1], bounds[-2], round(1.5 * rows**0.4))
    inner = np.clip(
        np.searchsorted(middle_ranks, np.searchsorted(bounds, marks)), 0, len(levels) - 1
    )
    knots = np.unique(np.concatenate([[0, len(levels) - 1], inner]))
    spans, gaps = np.diff(middle_ranks[knots]), np.maximum(np.diff(levels[knots]), 1e-300)
    digamma = np.log(spans + 0.5) + 1 / (24 * (spans + 0.5) ** 2) - 1 / spans
    entropy = spans @ (np.log(gaps) - digamma) / spans.sum() + math.log(rows + 0.5)
    return float(rows * (2 * entropy - math.log(2 * math.pi * math.e)))
