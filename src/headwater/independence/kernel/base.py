"""What the kernel tests share: their rows, their limits and their cached factors."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from headwater.arrays import Floats, Ints
from headwater.errors import HeadwaterError
from headwater.independence.interface import PythonTest
from headwater.independence.kernel.ridge import SpectralRidge
from headwater.independence.kernel.statistics import Embedding, embedding
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points, centred, in_median_distances
from headwater.scores.memo import Memo
from headwater.table import Table

Variables = tuple[int, ...]

FEWEST_ROWS = 10
#: In median distances. The second is multiplied by the root of the number of variables given.
WIDTH, GIVEN_WIDTH = 1.0, 1.0
CONTEXT_WIDTH = 0.3
# The permutations are part of the test: one table gives one p-value.
SEED = 0


def noise_of(variable: Points, ridge: SpectralRidge) -> Points:
    """What the regression leaves of one variable."""
    # An isolated row is fitted closely, which would look like dependence.
    residuals = ridge.residuals(centred(variable.values))[0] / np.sqrt(ridge.variance_left)
    return Points(in_median_distances(residuals)[None], (False,))


class KernelTest(PythonTest):
    """`gappy` names a test's variables that have missing cells, and so stands for its rows."""

    name: ClassVar[str]
    most_rows: ClassVar[int] = 100_000
    instead: ClassVar[str] = "Give a sample of the rows, or use the test 'mixed'."
    threadsafe = True

    def __init__(self, table: Table) -> None:
        if not FEWEST_ROWS <= table.n_rows <= self.most_rows:
            raise HeadwaterError(
                f"The test {self.name!r} takes {FEWEST_ROWS} to {self.most_rows:,} rows, not "
                f"{table.n_rows:,}. "
                + (self.instead if table.n_rows > FEWEST_ROWS else "Give more rows.")
            )
        self.size, self._columns = len(table.columns), table.columns
        self._points, self._memo = Points.of(table), Memo()
        self._missing = np.isnan(table.values)
        self._has_gaps = [bool(gaps.any()) for gaps in self._missing]
        # Blocks and halves of the rows must be alike, however the table is sorted.
        self._shuffled = np.random.default_rng(SEED).permutation(table.n_rows)

    def treat_as_context(self, variables: Sequence[int]) -> None:
        """Narrow these variables' kernels: a drift turns more often than a mechanism bends."""
        widths = np.where(np.isin(range(self.size), variables), CONTEXT_WIDTH, 1.0)
        self._points, self._memo = self._points.take(range(self.size), widths), Memo()

    def compute(self, x: int, y: int, given: Variables) -> tuple[float, float]:
        gappy = self._gappy(x, y, *given)
        if len(self._rows(gappy)) < FEWEST_ROWS:
            return 0.0, 1.0
        return self._test(x, y, given, gappy)

    @abstractmethod
    def _test(self, x: int, y: int, given: Variables, gappy: Variables) -> tuple[float, float]:
        """The statistic and the p-value, on enough complete rows."""

    def _gappy(self, *variables: int) -> Variables:
        return tuple(sorted(at for at in variables if self._has_gaps[at]))

    def _rows(self, gappy: Variables) -> Ints:
        if not gappy:
            return self._shuffled
        rows: Ints = self._shuffled[~np.any(self._missing[list(gappy)][:, self._shuffled], axis=0)]
        return rows

    def _features(self, variable: int, gappy: Variables) -> Embedding:
        def compute() -> Embedding:
            return embedding(self._factor(self._points.take([variable], WIDTH, self._rows(gappy))))

        return self._memo.get(("features", variable, gappy), compute)

    def _factor(self, points: Points) -> Floats:
        return factor_of(points)

    def _given(self, given: Variables, rows: Ints) -> Points:
        return self._points.take(given, GIVEN_WIDTH * math.sqrt(len(given)), rows)
