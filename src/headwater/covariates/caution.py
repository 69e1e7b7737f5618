"""Wider chances where the fit itself shows that the score is too sure.

Where many edges barely pass, others like them have barely failed. Where most pairs are linked, the
sparse prior is wrong. And a column cut off at a floor no longer separates its neighbours, so weak
false edges join them, with evidence that grows with the rows.
"""

import math
from dataclasses import replace

import numpy as np

from headwater.arrays import Bools, Floats
from headwater.covariates.pools import Pool
from headwater.table import ColumnType, Table

# All were chosen for the log loss of the roles on simulated tables.
_CLEAR_MARGIN = 30.0
_USUAL_WEAK, _USUAL_PARENTS, _USUAL_DENSITY = 0.05, 1.5, 0.43
_FEW_ROWS = 20
# A pile is this share of a column with so many values or more; it misleads past so many rows.
_PILE, _SCALE, _PILE_ROWS = 0.25, 5, 200
_HEAT_FOR_FEW, _HEAT_FOR_DENSE, _HEAT_FOR_PILES = 1.5, 24.0, 0.11
_REBATE_FOR_WEAK, _REBATE_FOR_DENSE = 5.5, 10.0


def cautious(pools: list[Pool], places: Floats, table: Table) -> list[Pool]:
    """The pools with their evidence discounted, and edges made cheaper, as far as need be.

    `places[draw, variable]` holds some orders that fit well.
    """
    near = [node for node, pool in enumerate(pools) if pool.is_near]
    counted = [_edges(pools[node], row < row[node]) for row in places for node in near]
    all_weak, parents = np.mean(counted, axis=0)
    weak = max(all_weak - _USUAL_WEAK, 0.0)
    usual = max(_USUAL_PARENTS, _USUAL_DENSITY * (len(pools) - 1) / 2)
    dense = math.log(max(parents / usual, 1.0))
    piled, few = np.mean([_is_piled(table, node) for node in near]), _FEW_ROWS / table.total_rows
    heat = _HEAT_FOR_FEW * few + _HEAT_FOR_DENSE * dense
    heat += _HEAT_FOR_PILES * piled * max(table.n_rows - _PILE_ROWS, 0)
    # The false edges that piles bring are no sign of more true ones.
    rebate = (_REBATE_FOR_WEAK * weak * few**0.5 + _REBATE_FOR_DENSE * dense) * (1 - piled) ** 4
    prior = 2 * math.log(len(pools))  # This part of an edge's price is no evidence.

    def softened(pool: Pool) -> Pool:
        sizes = np.bitwise_count(np.arange(len(pool.costs))).astype(np.float64)
        evidence = (pool.costs - prior * sizes) / (1 + weak * heat)
        return replace(pool, costs=evidence + max(prior - rebate, 0.0) * sizes)

    return [*map(softened, pools)]


def _edges(pool: Pool, earlier: Bools) -> tuple[float, int]:
    """Of the best parents among the earlier variables: how many are weak, by degrees, and all."""
    bits, sets = 1 << np.arange(len(pool.optional)), np.arange(len(pool.costs))
    within = sets[sets & ~(earlier[pool.optional] @ bits) == 0]
    best = within[pool.costs[within].argmin()]
    margins = pool.costs[best ^ bits[best & bits > 0]] - pool.costs[best]
    return np.exp(-margins / _CLEAR_MARGIN).sum(), len(margins) + len(pool.fixed)


def _is_piled(table: Table, node: int) -> bool:
    """Whether a column of numbers has many of its rows at its lowest or highest value."""
    cells = table.values[node]
    counts = np.unique(cells[~np.isnan(cells)], return_counts=True)[1]
    is_scale = table.columns[node].type is not ColumnType.CATEGORICAL and len(counts) >= _SCALE
    return is_scale and bool(counts[[0, -1]].max() > _PILE * counts.sum())
