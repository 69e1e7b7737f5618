"""The linear Gaussian BIC (Schwarz 1978), from the correlation matrix alone."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import callback, kernel, unpack
from headwater.compiled.records import F32, F64, I32, I64, U8, F64Matrix, I16Matrix
from headwater.scores.interface import MOVES, NODE, PARENTS, SURVEY, TASK, Query, Score, Scorer
from headwater.scores.linear_algebra import RIDGE, combine, factor, invert
from headwater.scores.penalty import Penalty

# Bounds each thread's working space; a family this large would take minutes to reach.
_MOST_PARENTS = 250
_STEPS = 32000


class _Data(NamedTuple):
    correlation: F64Matrix
    #: The correlations again, in a quarter of the space: screening is bound by memory traffic.
    rounded: I16Matrix
    rows: float
    #: The penalty of a family, by its number of parents.
    penalties: F64
    columns: I32
    lower: F64Matrix
    inverse: F64Matrix
    rough_covariance: F32
    rough_overlap: F32
    #: A byte per variable that passed the screen; `passed_words` is the same buffer.
    passed: U8
    passed_words: I64
    #: For the variables that passed: which they are, and their correlations with the family.
    survivors: I32
    gathered: F64Matrix
    covariance: F64
    variance: F64


class GaussianScore(Score):
    """Cost: rows × ln(residual variance of the standardised variable) + penalty.

    The score takes over `correlation`, and writes to its diagonal.
    """

    def __init__(self, correlation: Floats, rows: int, penalty: Penalty) -> None:
        self.size = len(correlation)
        self.max_parents = min(self.size - 1, max(rows - 3, 0), _MOST_PARENTS)
        np.fill_diagonal(correlation, 1 + RIDGE)
        self._correlation, self._rows = correlation, rows
        self._rounded = np.empty(correlation.shape, np.int16)
        np.multiply(correlation, _STEPS, out=self._rounded, casting="unsafe")
        self.edge_cost = penalty.per_parameter + penalty.per_edge
        self._penalties = penalty.of_linear_families(self.max_parents + 1)

    def scorer(self) -> Scorer:
        most, passed = self.max_parents + 1, np.zeros(self.size // 8 + 1, np.int64)
        data = _Data(
            self._correlation,
            self._rounded,
            self._rows,
            self._penalties,
            columns=np.empty(most, np.int32),
            lower=np.empty((most, most)),
            inverse=np.empty((most, most)),
            rough_covariance=np.empty(self.size, np.float32),
            rough_overlap=np.empty(self.size, np.float32),
            passed=passed.view(np.uint8),
            passed_words=passed,
            survivors=np.empty(self.size, np.int32),
            gathered=np.empty((most, self.size)),
            covariance=np.empty(self.size),
            variance=np.empty(self.size),
        )
        return self._compiled(_answer, data)


@kernel
def _screen(address: int, allowed: U8, count: int, threshold: float) -> int:
    """List the variables whose squared partial correlation with the child may pass `threshold`.

    One pass gives each variable's covariance with the residual, and a bound on how much of it the
    parents explain. Rounding errors are allowed for, so none that would pass is lost.
    """
    data = unpack(address, _Data)
    covariance, overlap, inverse = data.rough_covariance, data.rough_overlap, data.inverse
    size, row = len(covariance), data.rounded[data.columns[count]]
    weight = np.float32(inverse[count, count] / _STEPS)
    slack, gain = abs(inverse[count, count]), 0.0
    for j in range(size):
        covariance[j], overlap[j] = weight * np.float32(row[j]), 0.0
    for i in range(count):
        row, weight = data.rounded[data.columns[i]], np.float32(inverse[count, i] / _STEPS)
        for j in range(size):
            value = np.float32(row[j])
            covariance[j] += weight * value
            overlap[j] += value * value
        slack += abs(inverse[count, i])
        for m in range(i + 1):
            gain += inverse[i, m] ** 2
    # Truncation takes less than a step off each entry: (a + 1)² <= 1.01 a² + 101.
    scale, error = threshold * gain / _STEPS**2, np.float32(1.1 * slack / _STEPS)
    level, slope = np.float32(threshold - 101 * count * scale), np.float32(1.01 * scale)
    passed = data.passed
    for j in range(size):
        most = abs(covariance[j]) + error
        passed[j] = allowed[j] & (most * most > level - slope * overlap[j])
    found = 0
    for word in range(len(data.passed_words)):
        if data.passed_words[word]:
            for j in range(8 * word, min(8 * word + 8, size)):
                data.survivors[found] = j
                found += passed[j]
    return found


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
    if query.head[TASK] != SURVEY:
        return cost

    add = -math.expm1((data.penalties[count] - data.penalties[count + 1]) / data.rows)
    found = _screen(address, query.open, count, add)
    survivors, covariance, variance = data.survivors, data.covariance, data.variance
    for j in range(found):
        variance[j] = 1 + RIDGE
    for i in range(count + 1):
        source, target = data.correlation[columns[i]], data.gathered[i]
        for j in range(found):
            target[j] = source[np.uint32(survivors[j])]
        combine(inverse[i], data.gathered, i + 1, found, covariance)
        for j in range(found if i < count else 0):
            variance[j] -= covariance[j] ** 2
    moves = count
    for j in range(found):
        if covariance[j] ** 2 > add * variance[j]:
            query.variables[moves] = survivors[j]
            query.promise[moves] = covariance[j] ** 2 / max(variance[j], RIDGE) - add
            moves += 1
    query.head[MOVES] = moves
    return cost
