"""The functions of each column that the tests compare and regress on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from math import isqrt

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.scores.flexible.variables import FACTORS, UNORDERED, describe
from headwater.table import ColumnType, Table
from headwater.table.statistics import standardised

_HEAVY_KURTOSIS = 12
_HIGHEST_DEGREE = 6


@dataclass(frozen=True)
class Features:
    """Functions of each column, as rows with 0 at a missing cell."""

    #: A spline basis, or a category's contrasts.
    blocks: list[Floats]
    #: (columns, FACTORS, rows): bounded polynomials, or the first contrasts; padded with zeros.
    factors: Floats
    #: The column as an effect: one line, or a category's first contrasts.
    outcomes: list[Floats]
    is_category: list[bool]
    present: Bools
    #: Present, and not set by an experimenter.
    natural: Bools
    linear: bool

    @classmethod
    def of(cls, table: Table, linear: bool = False) -> "Features":
        present = ~np.isnan(table.values)
        natural = present if table.intervened is None else present & ~table.intervened
        if linear:
            lines = standardised(table.values)[:, None]
            return cls([*lines], lines, [*lines], [False] * len(lines), present, natural, True)
        factors = np.zeros((len(present), FACTORS, table.n_rows))
        blocks, outcomes, is_category = [], [], []
        for position, (column, rows) in enumerate(zip(table.columns, present, strict=True)):
            values = table.values[position, rows] if rows.any() else np.zeros(1)
            variable = describe(column.type, values)
            block = np.zeros((len(variable.block), table.n_rows))
            block[:, rows] = variable.block
            factors[position][: len(variable.factors), rows] = variable.factors
            blocks.append(block)
            is_category.append(variable.kind == UNORDERED)
            if is_category[-1]:
                outcomes.append(block[:FACTORS])
            else:
                # Noise tends to add on the column's own scale, but long tails waste the rows.
                heavy = np.mean(variable.block[0] ** 4) > _HEAVY_KURTOSIS
                outcomes.append(factors[position, :1] if heavy else block[:1])
        return cls(blocks, factors, outcomes, is_category, present, natural, False)

    def design(self, given: Ints, rows: Ints) -> Floats | None:
        """A constant, each block, then products of factors; None if the rows are too few."""
        room = len(rows) // 3
        needed = sum(len(self.blocks[g]) if self.is_category[g] else 1 for g in given)
        if needed >= room:
            return None
        spare = (room - needed) // max(1, sum(not self.is_category[g] for g in given))
        blocks = [self.blocks[g][: None if self.is_category[g] else 1 + spare, rows] for g in given]
        count = 0 if self.linear else min(2 * isqrt(len(rows)), room - sum(map(len, blocks)))
        graded = [
            [
                (1 if self.is_category[g] else degree, factor[rows])
                for degree, factor in enumerate(self.factors[g], start=1)
                if factor.any()
            ]
            for g in given
        ]
        products = chain.from_iterable(
            _products(graded, degree, np.ones(len(rows)), 0)
            for degree in range(2, _HIGHEST_DEGREE + 1)
        )
        return np.vstack([np.ones(len(rows)), *blocks, *islice(products, count)])


def _products(
    graded: Sequence[Sequence[tuple[int, Floats]]], degree: int, so_far: Floats, used: int
) -> Iterator[Floats]:
    """Every product of two or more variables' factors whose degrees add up to `degree`."""
    for place, factors in enumerate(graded):
        for own, factor in factors:
            if own == degree and used:
                yield so_far * factor
            elif own < degree and place + 1 < len(graded):
                yield from _products(graded[place + 1 :], degree - own, so_far * factor, used + 1)


def curves_of(values: Floats) -> Floats:
    """A spline basis in a fitted value."""
    return describe(ColumnType.CONTINUOUS, values).block
