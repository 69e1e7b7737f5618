"""Tests of a partial correlation: Fisher's z, on the values or on their ranks."""

import math

import numpy as np
import pandas as pd

from headwater.compiled import callback, kernel, unpack
from headwater.compiled.records import I32, F64Matrix
from headwater.independence.interface import COUNT, SIGN, STATISTIC, STRENGTH, Question, X, Y
from headwater.independence.moments import DETERMINED, Moments, MomentTest, usable_rows
from headwater.scores.linear_algebra import factor
from headwater.table import Table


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
        own, last = lower[count, count], lower[count + 1]
        shared, left, right = own * last[count], own * own, last[count] ** 2 + last[count + 1] ** 2
    return float(shared / math.sqrt(left * right)) if min(left, right) > DETERMINED else 0.0


@callback
def _answer(address: int, asked: int) -> float:
    data, question = unpack(address, Moments), unpack(asked, Question)
    count, columns = question.head[COUNT], data.columns
    for i in range(count):
        columns[i] = question.given[i]
    columns[count], columns[count + 1] = question.head[X], question.head[Y]
    rows = usable_rows(address, count + 2)
    gram = data.correlation if rows == data.rows else data.local
    r = _partial(gram, columns, count, data.lower) if rows else 0.0
    size = min(abs(r), 1 - 1e-15)
    z = 0.5 * math.log((1 + size) / (1 - size)) * math.sqrt(max(rows - count - 3, 0))
    question.answer[STATISTIC], question.answer[STRENGTH] = math.copysign(z, r), size
    question.answer[SIGN] = np.sign(r)
    return math.erfc(z * math.sqrt(0.5))


class FisherZ(MomentTest):
    """z = atanh(r) × √(rows − given − 3), for the partial correlation r."""

    answer = _answer

    def __init__(self, table: Table, ranked: bool = False) -> None:
        values = table.values
        super().__init__(pd.DataFrame(values.T).rank().to_numpy().T.copy() if ranked else values)
