"""The numbers behind each edge's partial-residual plot."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from headwater.arrays import Floats, Ints
from headwater.scores.flexible.variables import describe
from headwater.table import ColumnType, Table
from headwater.table.model import as_values, rank_codes

#: Coordinates are whole numbers from 0 to this: as fine as a screen, and short to write.
GRID = 999
_MOST_POINTS, _FEWEST_POINTS = 300, 60
_POINTS_PER_PAGE = 100_000
_MOST_FITTED_ROWS, _FEWEST_ROWS = 3000, 10
_CURVE_STEPS, _BINS, _MOST_SERIES = 32, 12, 6


class Plotter:
    """Plots of one column against another, from a fixed random sample of a table's rows."""

    def __init__(self, table: Table, plots: int) -> None:
        rows = np.random.default_rng(0).permutation(table.n_rows)[:_MOST_FITTED_ROWS]
        self._table = table.take_rows(rows)
        self._place = {name: place for place, name in enumerate(table.names)}
        self._points = min(_MOST_POINTS, max(_FEWEST_POINTS, _POINTS_PER_PAGE // max(plots, 1)))
        self._basis = cache(self._find_basis)

    def plot(self, parent: str, child: str, others: Sequence[str]) -> dict[str, Any] | None:
        """The child, less the other parents' fitted part, against the parent.

        None if too few rows are complete.
        """
        table, places = self._table, [self._place[name] for name in (parent, child, *others)]
        cause, effect, *rest = places
        usable = ~np.isnan(table.values[places]).any(axis=0)
        if table.intervened is not None:
            usable &= ~table.intervened[effect]
        if usable.sum() < _FEWEST_ROWS:
            return None
        x_levels, x = table.columns[cause].levels, self._values(cause)[usable]
        y = self._values(effect)[usable]
        shares = self._common_levels(effect, y)
        outcomes = np.array([y == code for code in shares] or [y], np.float64)
        residuals, fitted = _partial_fit(
            outcomes,
            self._basis(cause)[:, usable],
            [self._basis(other)[:, usable] for other in rest],
            whole=bool(x_levels),
        )
        steps = _spread(x, len(x_levels) or _CURVE_STEPS)
        if shares:
            # Single rows of an indicator are two bands of dots; their means can be read.
            bins = rank_codes(x if x_levels else _quantile_bins(x))
            dot_x, dot_y = _means(x, bins), np.array([_means(row, bins) for row in residuals])
            # A least-squares curve of shares strays where rows are sparse.
            steps = steps[(x[steps] >= dot_x.min() - 1e-9) & (x[steps] <= dot_x.max() + 1e-9)]
            fitted = fitted.clip(0, 1)
        else:
            dot_x, dot_y = x[: self._points], residuals[:, : self._points]
        across = _Axis(x, x_levels)
        up = _Axis(np.concatenate([dot_y.ravel(), fitted[:, steps].ravel()]))
        levels = table.columns[effect].levels
        return {
            "x": across.to_dict(),
            "y": up.to_dict(),
            "rows": len(x),
            "shares": [levels[code] for code in shares],
            "ranked": bool(levels) and not shares,
            "dotX": across.place(dot_x),
            "dotY": [up.place(row) for row in dot_y],
            "fitX": across.place(x[steps]),
            "fitY": [up.place(row) for row in fitted[:, steps]],
        }

    def _values(self, place: int) -> Floats:
        table = self._table
        return as_values(table.codes(place)) if table.columns[place].levels else table.values[place]

    def _common_levels(self, place: int, codes: Floats) -> list[int]:
        """The levels whose shares stand for a column that has no scale."""
        column = self._table.columns[place]
        if column.type is ColumnType.BINARY:
            return [len(column.levels) - 1]
        if column.type is not ColumnType.CATEGORICAL:
            return []
        counts = np.bincount(codes.astype(np.int64))
        return sorted(np.argsort(-counts, kind="stable")[:_MOST_SERIES].tolist())

    def _find_basis(self, place: int) -> Floats:
        """The column's line and then ever finer curves, or its contrasts; 0 in a missing cell."""
        values = self._table.values[place]
        present = ~np.isnan(values)
        block = describe(self._table.columns[place].type, values[present]).block
        basis = np.zeros((len(block), len(values)))
        basis[:, present] = block
        return basis


def _partial_fit(
    outcomes: Floats, own: Floats, others: Sequence[Floats], whole: bool
) -> tuple[Floats, Floats]:
    """Partial residuals and the parent's fitted part, both around each outcome's mean.

    Unless `whole`, the parent keeps as many of its curves as BIC pays for.
    """
    rows = outcomes.shape[1]
    if sum(map(len, others)) > rows / 5:  # Too few rows for curves in every other parent.
        others = [block[: max(1, rows // (5 * len(others)))] for block in others]
    design = np.concatenate([*others, own])
    design = design - design.mean(axis=1, keepdims=True)
    means = outcomes.mean(axis=1, keepdims=True)
    unit = np.abs(outcomes - means).max() or 1.0
    centred, first = (outcomes - means) / unit, len(design) - len(own)
    lower = np.linalg.cholesky(design @ design.T + 1e-8 * rows * np.eye(len(design)))
    projected = np.linalg.solve(lower, design @ centred.T)
    kept = len(design)
    if not whole:
        left = (centred**2).sum() - np.cumsum((projected**2).sum(axis=1))[first:]
        costs = rows * np.log(np.maximum(left, 1e-9)) + math.log(rows) * np.arange(len(own))
        kept = first + 1 + int(np.argmin(costs[: max(1, rows // 5)]))
    weights = np.linalg.solve(lower[:kept, :kept].T, projected[:kept]).T * unit
    residuals = outcomes - weights[:, :first] @ design[:first]
    return residuals, means + weights[:, first:] @ design[first:kept]


def _spread(x: Floats, count: int) -> Ints:
    """Rows at about `count` evenly spaced values of x, and as many evenly spaced ranks."""
    distinct, first = np.unique(x, return_index=True)
    by_value = np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], count))
    by_rank = np.linspace(0, len(distinct) - 1, count).round().astype(np.int64)
    return first[np.union1d(by_value, by_rank)]


def _quantile_bins(x: Floats) -> Floats:
    return np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x).astype(np.float64)


def _means(values: Floats, bins: Ints) -> Floats:
    return np.asarray(np.bincount(bins, values) / np.bincount(bins), np.float64)


class _Axis:
    def __init__(self, values: Floats, levels: Sequence[str] = ()) -> None:
        low, high = float(values.min()), float(values.max())
        margin = 0.04 * (high - low) or 0.04 * abs(low) or 1.0
        self._levels = list(levels)
        self._low, self._high = (
            (-0.5, len(levels) - 0.5) if levels else (low - margin, high + margin)
        )

    def place(self, values: Floats) -> list[int]:
        return [
            *np.rint((values - self._low) / (self._high - self._low) * GRID).astype(int).tolist()
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"low": self._low, "high": self._high, "levels": self._levels}
