"""HSIC and KCI from factors of Gram matrices, with the gamma approximation to their null laws."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc

from headwater.arrays import Floats
from headwater.scores.gram import centred

_BLOCKS_AT_ONCE = 4


def _outcome(statistic: float, mean: float, variance: float, rows: int) -> tuple[float, float]:
    # Nothing is left of a variable that is constant, or that the conditioning set determines.
    if mean < 1e-9 or variance <= 0:
        return 0.0, 1.0
    return statistic / rows, float(gammaincc(mean**2 / variance, statistic * mean / variance))


def _square(matrix: Floats) -> float:
    return float(np.vdot(matrix, matrix))


class Embedding(NamedTuple):
    """A centred factor, with the trace of its Gram matrix and of that matrix's square."""

    rows: Floats
    trace: float
    square: float

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes


def embedding(factor: Floats) -> Embedding:
    rows = centred(factor)
    return Embedding(rows, _square(rows), _square(rows @ rows.T))


def hsic(x: Floats, y: Floats) -> tuple[float, float]:
    """trace(Kx Ky) / n for centred Gram matrices, and its p-value (Gretton et al. 2008)."""
    return hsic_of(embedding(x), embedding(y))


def hsic_of(x: Embedding, y: Embedding) -> tuple[float, float]:
    rows = x.rows.shape[1]
    mean, variance = x.trace * y.trace / (rows - 1), 2 * x.square * y.square / (rows - 1) ** 2
    return _outcome(_square(x.rows @ y.rows.T), mean, variance, rows)


def kci(x: Floats, y: Floats, inflation: Floats, block: int) -> tuple[float, float]:
    """The same from residual features, under the conditional null (Zhang et al. 2011).

    The null variance is a sum over pairs of rows. It is estimated from the pairs within blocks
    of about so many rows, which must be in random order.
    """
    rows, weighted = x.shape[1], y * np.sqrt(inflation)
    diagonal = np.einsum("ij,ij->j", x, x) * np.einsum("ij,ij->j", weighted, weighted)
    count = max(1, rows // block)
    size = rows // count
    a, b = (f[:, : count * size].reshape(-1, count, size).swapaxes(0, 1) for f in (x, weighted))
    total, pairs = 0.0, count * size * (size - 1)
    for start in range(0, count, _BLOCKS_AT_ONCE):
        left, right = a[start : start + _BLOCKS_AT_ONCE], b[start : start + _BLOCKS_AT_ONCE]
        # With a copy, NumPy takes the general product, which is quicker at this size.
        products = left.mT @ left.copy()
        products *= right.mT @ right.copy()
        products.reshape(len(left), -1)[:, :: size + 1] = 0.0
        total += _square(products)
    variance = 2 * (_square(diagonal) + total * rows * (rows - 1) / pairs)
    return _outcome(_square(x @ y.T), float(diagonal.sum()), variance, rows)
