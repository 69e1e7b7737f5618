"""Tests of a partial correlation: Fisher's z, on the values or on their ranks."""

import math
from typing import NamedTuple

import numpy as np

from headwater.compiled import callback, kernel, unpack
from headwater.compiled.records import F64, I32, F64Matrix
from headwater.independence.interface import (
    COUNT,
    SIGN,
    STATISTIC,
    STRENGTH,
    Question,
    Test,
    Tester,
    X,
    Y,
)
from headwater.independence.moments import complete_rows, correlate
from headwater.scores.linear_algebra import RIDGE, factor
from headwater.table import Table
from headwater.table.statistics import correlation, standardised

#: A variable with less of its variance left than this is a function of those given.
DETERMINED = 100 * RIDGE


class _Data(NamedTuple):
    correlation: F64Matrix
    #: Empty unless some cell is missing; then standardised, with NaN for those.
    values: F64Matrix
    #: Per variable, how many cells are missing.
    gaps: I32
    rows: int
    #: The variance of z, times the degrees of freedom.
    variance: float
    columns: I32
    kept: I32
    gathered: F64Matrix
    gram: F64Matrix
    lower: F64Matrix
    scales: F64


class FisherZ(Test):
    """z = atanh(r) × √((rows − given − 3) / variance), on the rows that are complete for it."""

    def __init__(self, table: Table, variance: float = 1.0) -> None:
        self.size, self._rows, self._variance = len(table.columns), table.n_rows, variance
        self._correlation = correlation(table)
        self._values, self._gaps = np.empty((0, 0)), np.zeros(self.size, np.int32)
        if table.has_gaps:
            missing = np.isnan(table.values)
            self._values = np.where(missing, np.nan, standardised(table.values))
            self._gaps = missing.sum(axis=1, dtype=np.int32)

    def tester(self) -> Tester:
        most, rows = min(self.size, self._rows), self._values.shape[1]
        data = _Data(
            self._correlation,
            self._values,
            self._gaps,
            self._rows,
            self._variance,
            columns=np.empty(self.size, np.int32),
            kept=np.empty(rows, np.int32),
            gathered=np.empty((most, rows)),
            gram=np.empty((most, most)),
            lower=np.empty((most, most)),
            scales=np.empty(most),
        )
        return self._compiled(_answer, data)


@kernel
def _partial(gram: F64Matrix, columns: I32, count: int, lower: F64Matrix) -> float:
    """The correlation of the two columns after the first `count`, given those."""
    x, y = columns[count], columns[count + 1]
    if count == 0:
        return float(gram[x, y])
    if count == 1:
        a, b = gram[x, columns[0]], gram[y, columns[0]]
        shared, left, right = gram[x, y] - a * b, 1 - a * a, 1 - b * b
    else:
        factor(gram, columns, count + 2, lower)
        own, along, across = (
            lower[count, count],
            lower[count + 1, count],
            lower[count + 1, count + 1],
        )
        shared, left, right = own * along, own * own, along * along + across * across
    return float(shared / math.sqrt(left * right)) if min(left, right) > DETERMINED else 0.0


@callback
def _answer(address: int, asked: int) -> float:
    data, question = unpack(address, _Data), unpack(asked, Question)
    count, columns, rows = question.head[COUNT], data.columns, data.rows
    for i in range(count):
        columns[i] = question.given[i]
    columns[count], columns[count + 1] = question.head[X], question.head[Y]
    gaps = 0
    for i in range(count + 2):
        gaps += data.gaps[columns[i]]
    if gaps:
        rows = complete_rows(data.values, columns, count + 2, data.kept)
    r = 0.0
    if rows > count + 3:
        gram = data.correlation
        if gaps:
            gram = data.gram
            for i in range(count + 2):
                source, target = data.values[columns[i]], data.gathered[i]
                for row in range(rows):
                    target[row] = source[np.uint32(data.kept[row])]
                columns[i] = i
            correlate(data.gathered, count + 2, rows, data.scales, gram)
        r = _partial(gram, columns, count, data.lower)
    size = min(abs(r), 1 - 1e-15)
    z = (
        0.5
        * math.log((1 + size) / (1 - size))
        * math.sqrt(max(rows - count - 3, 0) / data.variance)
    )
    question.answer[STATISTIC], question.answer[STRENGTH] = math.copysign(z, r), size
    question.answer[SIGN] = np.sign(r)
    return math.erfc(z * math.sqrt(0.5))
