"""The few columns that bear on one target's causes and effects."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from headwater.errors import HeadwaterError, unknown
from headwater.scores.flexible.variables import describe
from headwater.table import Table

# Lines and the smoothest curves are enough to tell that two columns are related.
_DEPTH = 5
_MOST_PER_VARIABLE = 30
_MOST_ROWS = 20_000


def neighbourhood(table: Table, target: str, required: Iterable[tuple[str, str]]) -> Table:
    """The target, its Markov blanket and the blanket of each member, generously estimated.

    The second ring holds the other parents of the target's neighbours, which orient its edges.
    """
    if target in table.set_aside:
        raise HeadwaterError(f"The target {target!r} is {table.set_aside[target]}. Choose another.")
    if target not in table.names:
        raise unknown("target", target, table.names)
    tied = {target, *(name for pair in required if target in pair for name in pair)}
    stride = -(-table.n_rows // _MOST_ROWS)
    blocks = np.zeros((len(table.columns), _DEPTH, len(table.values[0, ::stride])), np.float32)
    for block, column, values in zip(blocks, table.columns, table.values[:, ::stride], strict=True):
        seen = ~np.isnan(values)
        if seen.any():
            variable = describe(column.type, values[seen], curves=_DEPTH - 1)
            columns = variable.block[min(len(variable.warp_costs) - 1, 1) :][:_DEPTH]
            block[: len(columns), seen] = columns
    centre = table.names.index(target)
    first_ring = {at for at, name in enumerate(table.names) if name in tied}
    first_ring.update(_blanket(blocks, centre))
    chosen = first_ring.union(*(_blanket(blocks, node) for node in first_ring - {centre}))
    # A search needs two columns, even to find that the target stands alone.
    return table.select(sorted(chosen if len(chosen) > 1 else {centre, int(centre == 0)}))


def _blanket(blocks: NDArray[np.float32], node: int) -> list[int]:
    """Add, one at a time, the column that best explains what is left of the node's own curves."""
    size, _, rows = blocks.shape
    columns = blocks.reshape(-1, rows)
    residuals, own = blocks[node].T.copy(), np.ones(len(columns), np.float32)
    chosen, span = [node], np.empty((rows, 0), np.float32)
    # Each product of a curve of the node and one of a candidate has its price; the lines, none.
    prices = 4.0 * (np.add.outer(np.arange(_DEPTH), np.arange(_DEPTH)) > 0)
    bar = 2 * math.log(size) + 4
    products = columns @ residuals
    while len(chosen) <= min(_MOST_PER_VARIABLE, rows // (3 * _DEPTH)):
        variances = (residuals**2).sum(axis=0) + 1e-4 * rows
        gains = (products**2 / np.outer(np.maximum(own, 0.02), variances)).reshape(size, _DEPTH, -1)
        best = (gains - prices).cumsum(axis=1).cumsum(axis=2).max(axis=(1, 2))
        best[chosen] = 0
        if best.max() < bar:
            break
        chosen.append(int(best.argmax()))
        fresh = blocks[chosen[-1]].T - span @ (span.T @ blocks[chosen[-1]].T)
        squares, axes = np.linalg.eigh(fresh.T @ fresh)
        fresh = fresh @ (axes[:, squares > 1e-3 * rows] / np.sqrt(squares[squares > 1e-3 * rows]))
        overlaps, slopes = columns @ fresh, fresh.T @ residuals
        residuals -= fresh @ slopes
        products -= overlaps @ slopes
        own -= (overlaps**2).sum(axis=1) / rows
        span = np.hstack([span, fresh])
    return chosen[1:]
