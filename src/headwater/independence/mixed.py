"""A likelihood-ratio test for numbers and categories together.

A category enters as its indicator columns, and all columns are treated as jointly Gaussian (the
degenerate Gaussian model of Andrews, Ramsey and Cooper 2019). The ratio is then Wilks's lambda.
"""

import math

import numpy as np

from headwater.compiled import callback, kernel, unpack
from headwater.independence.interface import COUNT, SIGN, STATISTIC, STRENGTH, Question, X, Y
from headwater.independence.moments import DETERMINED, Moments, MomentTest, usable_rows
from headwater.independence.tails import chi_squared_tail
from headwater.scores.linear_algebra import factor
from headwater.table import ColumnType, Table


@kernel
def _append(address: int, variable: int, count: int) -> int:
    data = unpack(address, Moments)
    for column in range(data.starts[variable], data.starts[variable + 1]):
        data.columns[count] = column
        count += 1
    return count


@callback
def _answer(address: int, asked: int) -> float:
    data, question = unpack(address, Moments), unpack(asked, Question)
    columns, lower, given = data.columns, data.lower, 0
    for i in range(question.head[COUNT]):
        given = _append(address, question.given[i], given)
    with_x = _append(address, question.head[X], given)
    count = _append(address, question.head[Y], with_x)
    for i in range(3):
        question.answer[i] = 0.0
    rows = usable_rows(address, count)
    if not rows:
        return 1.0
    gram = data.correlation if rows == data.rows else data.local
    factor(gram, columns, count, lower)
    if count == given + 2:
        question.answer[SIGN] = np.sign(lower[with_x, given])
    # Columns that others determine, such as a level that no row has, count for nothing.
    rank_given, rank_x, rank_y, loss = 0, 0, 0, 0.0
    for i in range(with_x):
        rank_given += i < given and lower[i, i] ** 2 > DETERMINED
        rank_x += i >= given and lower[i, i] ** 2 > DETERMINED
    for i in range(count - with_x):
        loss -= 2 * math.log(lower[with_x + i, with_x + i])
        columns[given + i] = columns[with_x + i]
    factor(gram, columns, given + count - with_x, lower)
    for i in range(given, given + count - with_x):
        loss += 2 * math.log(lower[i, i])
        rank_y += lower[i, i] ** 2 > DETERMINED
    loss = max(loss, 0.0) if rank_x * rank_y else 0.0
    # Bartlett's factor in place of the rows keeps the level in small samples.
    statistic = loss * (rows - 1 - rank_given - (rank_x + rank_y + 1) / 2)
    question.answer[STATISTIC] = statistic
    question.answer[STRENGTH] = math.sqrt(-math.expm1(-loss))
    return chi_squared_tail(statistic, float(rank_x * rank_y))


class MixedTest(MomentTest):
    answer = _answer

    def __init__(self, table: Table) -> None:
        blocks = []
        for position, column in enumerate(table.columns):
            block = table.values[position][None]
            if column.type is ColumnType.CATEGORICAL:
                codes = table.codes(position)
                levels = np.arange(1, max(codes.max(), 1) + 1)[:, None]
                block = np.where(codes < 0, np.nan, codes == levels)
            blocks.append(block)
        super().__init__(np.concatenate(blocks), [len(block) for block in blocks])
