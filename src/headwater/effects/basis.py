"""Adjusted columns as regressors: their lines, and the curves and products beyond them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from headwater.arrays import Floats
from headwater.scores.flexible.variables import UNORDERED, curve_count, describe
from headwater.table import Table

Singles = NDArray[np.float32]

_MOST_CURVES = 12
_MOST_MULTIPLIED = 10
# Squares and products stop growing this many deviations out, so that no row rules a fit.
_REACH = 4.0


@dataclass(frozen=True, eq=False)
class Basis:
    """Both have a row per observation."""

    #: Centred and of unit variance: a number's line, or a category's contrasts.
    lines: Floats
    #: Scaled so that a ridge penalty bears hardest on the roughest.
    bends: Singles


def basis_of(table: Table, treatment: Floats) -> Basis:
    rows = table.n_rows
    lines: list[Floats] = []
    bends: list[Singles] = []
    owners: list[int] = []
    for position, (column, values) in enumerate(zip(table.columns, table.values, strict=True)):
        if values.min() == values.max():
            continue
        variable = describe(column.type, values, min(curve_count(rows), _MOST_CURVES))
        straight = len(variable.block) if variable.kind == UNORDERED else 1
        lines += list(variable.block[:straight].copy())
        owners += [position] * straight
        if variable.kind != UNORDERED:
            bends.append(np.square(_clipped(lines[-1])))
            curves = variable.block[1:].astype(np.float32)
            bends += [curve * (2 / (2 + rank)) for rank, curve in enumerate(curves)]
    # A product biases the estimate only if it bears on the treatment.
    nearest = np.argsort([-abs(line @ treatment) for line in lines], kind="stable")
    bends += [
        _clipped(lines[a]) * _clipped(lines[b])
        for a, b in combinations(nearest[:_MOST_MULTIPLIED], 2)
        if owners[a] != owners[b]
    ]
    return Basis(
        np.array(lines).reshape(-1, rows).T, np.array(bends, np.float32).reshape(-1, rows).T
    )


def _clipped(line: Floats) -> Singles:
    return np.clip(line, -_REACH, _REACH).astype(np.float32)
