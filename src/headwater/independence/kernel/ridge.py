"""Kernel ridge regression on a conditioning set."""

import numpy as np

from headwater.arrays import Floats
from headwater.scores.gram import centred, spectrum

RIDGE = 1e-3


class Ridge:
    """The residual maker R = ε (K + ε I)⁻¹ of a centred Gram matrix, from its factor."""

    def __init__(self, factor: Floats) -> None:
        values, self._vectors = spectrum(factor)
        kept = RIDGE / (values + RIDGE)
        self._fitted = 1 - kept
        squares, rest = self._vectors**2, 1 - 1 / factor.shape[1]
        second, fourth = (np.maximum(rest - (1 - kept**k) @ squares, 1e-12) for k in (2, 4))
        #: The share of each row's noise variance that stays in its residual: R² on the diagonal.
        self.variance_left: Floats = second
        #: Residuals are correlated, so a sum of products of two varies more than its terms
        #: suggest: by this much in each row.
        self.inflation: Floats = np.clip(fourth / second**2, 1.0, factor.shape[1])

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes

    def residuals(self, rows: Floats) -> Floats:
        """What the regression leaves of each row."""
        rows = centred(rows)
        rows -= (rows @ self._vectors.T * self._fitted) @ self._vectors
        return rows
