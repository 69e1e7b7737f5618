"""Test-wise deletion: the rows that are complete for one test, and correlations over them."""

import math

from headwater.compiled import kernel
from headwater.compiled.records import F64, I32, F64Matrix


@kernel
def complete_rows(values: F64Matrix, columns: I32, count: int, kept: I32) -> int:
    """List the rows in which none of the first `count` chosen columns is missing."""
    rows = values.shape[1]
    for row in range(rows):
        kept[row] = row
    for i in range(count):
        source, found = values[columns[i]], 0
        for at in range(rows):
            row = kept[found] = kept[at]
            found += not math.isnan(source[row])
        rows = found
    return int(rows)


@kernel
def correlate(gathered: F64Matrix, count: int, rows: int, scales: F64, gram: F64Matrix) -> None:
    """Centre the first `count` columns and write their correlations; a constant's are all 0."""
    for i in range(count):
        column, total = gathered[i], 0.0
        for row in range(rows):
            total += column[row]
        mean = total / rows
        for row in range(rows):
            column[row] -= mean
        for j in range(i, -1, -1):
            other, total = gathered[j], 0.0
            for row in range(rows):
                total += column[row] * other[row]
            if j == i:
                scales[i] = 1 / math.sqrt(total) if total > 1e-20 * rows else 0.0
            gram[i, j] = gram[j, i] = total * scales[i] * scales[j]
