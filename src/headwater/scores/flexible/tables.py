"""A discrete variable's full table of frequencies, where its parents are discrete too."""

import math

import numpy as np

from headwater.compiled import kernel, unpack
from headwater.compiled.records import I32
from headwater.scores.flexible.columns import Columns


@kernel
def table_parameters(address: int, node: int, parents: I32) -> float:
    """How many parameters the table has beyond the margin's; infinite if there is no table."""
    levels, combinations = unpack(address, Columns).levels, 1.0
    for parent in parents:
        combinations *= levels[parent]
    return (combinations - 1) * (levels[node] - 1) if combinations * levels[node] else math.inf


@kernel
def table_cost(address: int, node: int, parents: I32, cells: I32, counts: I32) -> float:
    """Minus twice the log-likelihood that the table gains. Its cells must fit in `counts`."""
    shared, combinations = unpack(address, Columns), 1
    for row in range(len(cells)):
        cells[row] = shared.pieces[node, row]
    levels = shared.levels[node]
    for parent in parents:
        codes, stride = shared.pieces[parent], np.int32(combinations * levels)
        for row in range(len(cells)):
            cells[row] += stride * codes[row]
        combinations *= shared.levels[parent]
    for cell in range(combinations * levels):
        counts[cell] = 0
    for cell in cells:
        counts[np.uint32(cell)] += 1
    likelihood = 0.0
    for combination in range(combinations):
        total = 0
        for count in counts[combination * levels : (combination + 1) * levels]:
            total += count
            likelihood += count * math.log(max(count, 1))
        likelihood -= total * math.log(max(total, 1))
    return -2 * likelihood - shared.marginal_costs[node]  # type: ignore[no-any-return]
