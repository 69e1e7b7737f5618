"""What a parameter and an edge cost."""

import math
from dataclasses import dataclass

import numpy as np

from headwater.arrays import Floats


@dataclass(frozen=True)
class Penalty:
    """The price of complexity, in units of minus twice the log-likelihood."""

    rows: int
    per_parameter: float
    per_edge: float
    #: What the whole was scaled by.
    discount: float = 1.0

    @classmethod
    def choose(cls, multiple: float | None, rows: int, variables: int) -> "Penalty":
        """`multiple` × ln(rows) per parameter; by default the BIC plus 2 ln(variables) per edge.

        The default is the extended BIC (Chen and Chen 2008): a wider table offers more false
        parents, so each must clear a higher bar.
        """
        if multiple is not None:
            return cls(rows, multiple * math.log(rows), 0.0)
        return cls(rows, math.log(rows), 2 * math.log(variables))

    def times(self, factor: float) -> "Penalty":
        return Penalty(self.rows, factor * self.per_parameter, factor * self.per_edge, factor)

    def of_linear_families(self, most: int) -> Floats:
        """The penalty of 0, 1, ... `most` parents with one coefficient each."""
        each = np.full(most, self.per_parameter + self.per_edge)
        if self.per_edge:
            # With few rows, chance gains outgrow their chi-squared law by Bartlett's factor.
            each *= self.rows / np.maximum(self.rows - 2.5 - np.arange(most), 0.5)
        return np.concatenate([[0.0], np.cumsum(each)])
