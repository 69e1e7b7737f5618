"""All variables' columns and their Gram matrix, laid out for the kernels."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from headwater import blas
from headwater.arrays import Floats, Ints
from headwater.compiled.records import F64, I32, F32Matrix, F64Matrix, U8Matrix
from headwater.memory import require_memory
from headwater.scores.flexible.labels import with_scaled_labels
from headwater.scores.flexible.variables import (
    FACTORS,
    MOST_LEVELS,
    SCALES,
    Room,
    curve_count,
    describe,
)
from headwater.scores.flexible.workspace import RIDGE, SHORT_SUM
from headwater.table import ColumnType, Table

MOST_PIECES = 128


class Columns(NamedTuple):
    """What all threads share. Every column has mean 0 and mean square 1."""

    #: A block of columns per variable: its values, its other scales if they differ much, then
    #: ever wigglier curves. A category's block is its contrasts.
    basis: F32Matrix
    gram: F32Matrix
    #: Where each block starts, and where the last ends.
    starts: I32
    kinds: I32
    #: How many of the block's columns after the first are other scales of the same values.
    warped: I32
    #: What modelling each scale adds to the cost: the warp's Jacobian and its penalty.
    warp_costs: F64Matrix
    #: The step between neighbouring values, on each scale.
    steps: F64Matrix
    #: `FACTORS` bounded polynomials per variable; those that its values cannot carry are zero.
    factors: F32Matrix
    #: For an ordered variable, each threshold shape at a row's bounds; for a category, its code.
    outcomes: F32Matrix
    outcome_rows: I32
    #: The cost of a discrete variable with no parents.
    marginal_costs: F64
    #: The short piece of each variable's range that each row is in, and its place along it.
    pieces: U8Matrix
    tilts: F32Matrix
    #: For a variable whose pieces are its single values, how many it has; otherwise 0.
    levels: I32
    #: 0 for a category, which has no up or down even where its labels lie on a scale.
    signed: I32


def build_columns(table: Table, checkpoint: Callable[[], None]) -> Columns:
    """`checkpoint` is called between steps, and may raise to end the work."""
    size, rows = len(table.columns), table.n_rows
    signed = [c.type is not ColumnType.CATEGORICAL or len(c.levels) < 3 for c in table.columns]
    curved = curve_count(rows) + SCALES
    widths = [min(len(c.levels), MOST_LEVELS) or curved for c in table.columns]
    width = sum(widths)
    require_memory(
        4.0 * (2 * width * width + (width + 2 * FACTORS * size) * rows),
        f"The default method on {size} columns and {rows} rows",
        "Choose fewer columns, ask for one target, or use the linear method 'order'.",
    )
    # The blocks may prove narrower. What they leave unwritten takes up no memory.
    basis = np.empty((np.maximum(widths, curved).sum(), rows), np.float32)
    table, starts, variables, levels = with_scaled_labels(table), [0], [], []
    factors = np.zeros((FACTORS * size, rows), np.float32)
    pieces, tilts = np.zeros((size, rows), np.uint8), np.zeros((size, rows), np.float32)
    for at, (column, values) in enumerate(zip(table.columns, table.values, strict=True)):
        checkpoint()
        room = Room(basis[starts[-1] :], factors[FACTORS * at :][:FACTORS])
        variable = describe(column.type, values, room=room)
        starts.append(starts[-1] + len(variable.block))
        levels.append(0 if variable.codes is None else variable.codes.max() + 1)
        if variable.codes is not None:
            pieces[at] = variable.codes
        elif variable.position is not None:
            pieces[at], tilts[at] = _cut(variable.position, variable.block[0])
        variables.append(replace(variable, position=None, codes=None))
    basis = basis[: starts[-1]]
    outcomes = [basis[:0] if v.outcomes is None else v.outcomes for v in variables]
    return Columns(
        basis,
        _gram(basis, checkpoint),
        starts=np.array(starts, np.int32),
        kinds=np.array([v.kind for v in variables], np.int32),
        warped=np.array([len(v.warp_costs) - 1 for v in variables], np.int32),
        warp_costs=np.array([(*v.warp_costs, 0.0, 0.0)[:SCALES] for v in variables]),
        steps=np.array([(*v.steps, 0.0, 0.0)[:SCALES] for v in variables]),
        factors=factors,
        outcomes=np.concatenate(outcomes, dtype=np.float32),
        outcome_rows=np.cumsum([0, *map(len, outcomes)], dtype=np.int32),
        marginal_costs=np.array([v.marginal_cost for v in variables]),
        pieces=pieces,
        tilts=tilts,
        levels=np.array(levels, np.int32),
        signed=np.array(signed, np.int32),
    )


def _cut(position: Floats, values: Floats) -> tuple[Ints, Floats]:
    """Each row's piece, and its value less the piece's mean, scaled to a unit sum of squares."""
    count = min(MOST_PIECES, max(2, round(2 * len(values) ** 0.4)))
    pieces = ((position - position.min()) * ((count - 1e-6) / np.ptp(position))).astype(np.int64)
    tilts = values - (np.bincount(pieces, values) / np.maximum(np.bincount(pieces), 1))[pieces]
    return pieces, tilts / np.sqrt(np.bincount(pieces, tilts**2) + 1e-12)[pieces]


def _gram(basis: F32Matrix, checkpoint: Callable[[], None]) -> F32Matrix:
    rows, first = basis.shape[1], blas.gram(basis[:, :SHORT_SUM])
    gram = first.astype(np.float64) if rows > SHORT_SUM else first
    for start in range(SHORT_SUM, rows, SHORT_SUM):
        checkpoint()
        gram += blas.gram(basis[:, start : start + SHORT_SUM])
    gram /= rows
    np.fill_diagonal(gram, 1 + RIDGE)
    return np.asarray(gram, np.float32)
