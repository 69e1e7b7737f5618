"""The linear Gaussian BIC (Schwarz 1978), from the correlation matrix alone."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import callback, unpack
from headwater.compiled.records import F64, I32, F64Matrix
from headwater.scores.interface import EXPLAIN, MOVES, NODE, PARENTS, TASK, Query, Score, Scorer
from headwater.scores.linear_algebra import RIDGE, combine, factor, invert
from headwater.scores.penalty import Penalty

# Bounds each thread's working space; a family this large would take minutes to reach.
_MOST_PARENTS = 250


class _Data(NamedTuple):
    correlation: F64Matrix
    rows: float
    #: The penalty of a family, by its number of parents.
    penalties: F64
    columns: I32
    lower: F64Matrix
    inverse: F64Matrix
    covariance: F64
    variance: F64


class GaussianScore(Score):
    """Cost: rows × ln(residual variance of the standardised variable) + penalty.

    The score takes over `correlation`, and writes to its diagonal.
    """

    def __init__(self, correlation: Floats, rows: int, penalty: Penalty) -> None:
        self.size = len(correlation)
        self.max_parents = min(self.size - 1, rows - 3, _MOST_PARENTS)
        np.fill_diagonal(correlation, 1 + RIDGE)
        self._correlation, self._rows = correlation, rows
        self.edge_cost = penalty.per_parameter + penalty.per_edge
        self._penalties = penalty.of_linear_families(self.max_parents + 1)

    def scorer(self) -> Scorer:
        most = self.max_parents + 1
        data = _Data(
            self._correlation,
            self._rows,
            self._penalties,
            columns=np.empty(most, np.int32),
            lower=np.empty((most, most)),
            inverse=np.empty((most, most)),
            covariance=np.empty(self.size),
            variance=np.empty(self.size),
        )
        return self._compiled(_answer, data)


@callback
def _answer(address: int, question: int) -> float:
    data, query = unpack(address, _Data), unpack(question, Query)
    count, columns, inverse = query.head[PARENTS], data.columns, data.inverse
    for i in range(count):
        columns[i] = query.variables[i]
    columns[count] = query.head[NODE]
    factor(data.correlation, columns, count + 1, data.lower)
    invert(data.lower, count + 1, inverse)
    cost: float = 2 * data.rows * math.log(data.lower[count, count]) + data.penalties[count]

    # A link pays for its penalty when its squared partial correlation passes a threshold.
    keep = -math.expm1((data.penalties[count - 1] - data.penalties[count]) / data.rows)
    for i in range(count):
        precision = 0.0
        for m in range(i, count + 1):
            precision += inverse[m, i] ** 2
        squared = inverse[count, i] ** 2 / precision
        query.promise[i] = keep - squared
        query.strength[i], query.sign[i] = math.sqrt(squared), 1 if inverse[count, i] < 0 else -1
    if query.head[TASK] == EXPLAIN:
        return cost

    covariance, variance, size = data.covariance, data.variance, len(data.variance)
    for j in range(size):
        variance[j] = 1 + RIDGE
    for i in range(count):
        combine(inverse[i], data.correlation, columns, i + 1, covariance)
        for j in range(size):
            variance[j] -= covariance[j] ** 2
    combine(inverse[count], data.correlation, columns, count + 1, covariance)
    add = -math.expm1((data.penalties[count] - data.penalties[count + 1]) / data.rows)
    moves = count
    for j in range(size):
        if covariance[j] ** 2 > add * variance[j] and query.open[j]:
            query.variables[moves] = j
            query.promise[moves] = covariance[j] ** 2 / max(variance[j], RIDGE) - add
            moves += 1
    query.head[MOVES] = moves
    return cost
