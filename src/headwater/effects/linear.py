"""Least squares with robust errors, and a check of whether it fits."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc

from headwater.arrays import Floats

_CHUNK = 20_000
_NEGLIGIBLE = 1e-10


def _inverse(gram: Floats) -> tuple[Floats, int]:
    """The pseudo-inverse and the rank."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > _NEGLIGIBLE * values.max(initial=0)
    return vectors[:, kept] / values[kept] @ vectors[:, kept].T, int(kept.sum())


class Regression:
    """A least-squares fit in which the first coefficient is the one of interest."""

    def __init__(self, design: Floats, y: Floats) -> None:
        self._design = design
        gram = design.T @ design
        self._inverse, rank = _inverse(gram)
        self.freedom = len(y) - rank
        #: False if the other regressors determine the first.
        self.is_estimable = bool(abs(self._inverse[0] @ gram[0] - 1) < 1e-4)
        self.coefficients: Floats = self._inverse @ (design.T @ y)
        self._residuals = y - design @ self.coefficients
        self._is_exact = self._residuals.var() <= 1e-20 * y.var()
        self._weights = design @ self._inverse[0]
        self._slack = np.maximum(1 - np.einsum("ij,ij->i", design @ self._inverse, design), 1e-6)

    def robust_variance(self) -> float:
        """HC3 (MacKinnon and White 1985)."""
        return float(np.square(self._weights * self._residuals / self._slack).sum())

    def classical_variance(self) -> float:
        return float(self._residuals @ self._residuals / self.freedom * self._inverse[0, 0])

    def chance_of_fit(self, omitted: Callable[[slice], Floats]) -> float:
        """A p-value against these omitted regressors, from two score tests robust to the spread.

        One is of them all. The other, far sharper, is of the one blend that shifts the first
        coefficient.
        """
        width = self._design.shape[1]
        size = width + omitted(slice(1)).shape[1]
        if size == width or self._is_exact:
            return 1.0
        gram, spread, score = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
        for start in range(0, len(self._design), _CHUNK):
            rows = slice(start, start + _CHUNK)
            both = np.hstack([self._design[rows], omitted(rows)])
            gram += both.T @ both
            score += self._residuals[rows] @ both
            both *= (self._residuals[rows] / np.sqrt(self._slack[rows]))[:, None]
            spread += both.T @ both
        overlap = self._inverse @ gram[:width, width:]
        beyond = np.vstack([-overlap, np.eye(size - width)])
        gram, spread, score = beyond.T @ gram @ beyond, beyond.T @ spread @ beyond, score @ beyond
        precision, rank = _inverse(spread)
        blend = _inverse(gram)[0] @ overlap[0]
        variance = blend @ spread @ blend
        pointed = chdtrc(1, (blend @ score) ** 2 / variance) if variance > 0 else 1.0
        overall = chdtrc(rank, score @ precision @ score) if rank else 1.0
        return min(1.0, 2 * float(min(pointed, overall)))
