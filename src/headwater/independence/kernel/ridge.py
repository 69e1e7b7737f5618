"""Kernel ridge regression on a conditioning set."""

import math

import numpy as np
from scipy.linalg import lapack

from headwater.arrays import Floats
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points, spectrum

RIDGE = 1e-3


def regressors(points: Points) -> Floats:
    # What the regression misses passes for dependence, and more rows would show more.
    return factor_of(points, min(int(4.5 * math.sqrt(len(points))), 400), 1e-3 / len(points))


class Ridge:
    """The residual maker R = ε (K + ε I)⁻¹ of a centred Gram matrix, in single precision."""

    def __init__(self, factor: Floats) -> None:
        rows, means = factor.shape[1], factor.mean(axis=1, keepdims=True)
        moments = factor @ factor.T
        #: The share of the kernel's trace that the factor leaves out.
        self.missed = max(1 - float(moments.trace()) / rows, 0.0)
        moments += RIDGE * np.eye(len(factor)) - rows * means * means.T
        whitening = lapack.dtrtri(lapack.dpotrf(moments, lower=True)[0], lower=True)[0]
        features = np.subtract(factor, means, out=np.empty(factor.shape, np.float32))
        #: R is I less the Gram matrix of these rows.
        self._basis = whitening.astype(np.float32) @ features
        kept = 1 - 1 / rows - np.einsum("ij,ij->j", self._basis, self._basis)
        #: Residuals are correlated, so a sum of products of two varies more than its terms
        #: suggest: by about this much in each row, and by just this much if R is a projection.
        self.inflation: Floats = 1 / np.maximum(kept, 1 / rows)

    @property
    def nbytes(self) -> int:
        return int(self._basis.nbytes)

    def residuals(self, rows: Floats) -> Floats:
        """What the regression leaves of each row, which must be centred."""
        left: Floats = rows.astype(self._basis.dtype)
        left -= left @ self._basis.T @ self._basis
        return left


class SpectralRidge(Ridge):
    """The same in double precision, by the eigenvectors, which give the powers of R exactly."""

    def __init__(self, factor: Floats) -> None:
        values, vectors = spectrum(factor)
        kept = RIDGE / (values + RIDGE)
        self._basis = vectors * np.sqrt(1 - kept)[:, None]
        squares, rest = vectors**2, 1 - 1 / factor.shape[1]
        second, fourth = (np.maximum(rest - (1 - kept**k) @ squares, 1e-12) for k in (2, 4))
        #: The share of each row's noise variance that stays in its residual: R² on the diagonal.
        self.variance_left: Floats = second
        self.inflation = np.clip(fourth / second**2, 1.0, factor.shape[1])
