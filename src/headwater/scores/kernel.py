"""The generalised score of Huang et al. (2018), by marginal likelihood on low-rank kernels."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.errors import HeadwaterError
from headwater.scores.custom import CustomScore
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points, spectrum
from headwater.scores.memo import Memo
from headwater.scores.penalty import Penalty
from headwater.table import Table

MOST_ROWS, MOST_COLUMNS = 20_000, 50
#: In median distances. A parent's is also multiplied by the root of the number of parents.
CHILD_WIDTH, PARENT_WIDTHS = 2.0, (0.7, 2.0)
#: The ratios of signal to noise that are tried.
RATIOS = np.geomspace(1e-4, 1e3, 57)
_RANK, _TOLERANCE = 100, 1e-5


class _Spectrum(NamedTuple):
    values: Floats
    vectors: Floats

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes


class KernelScore(CustomScore):
    """Each column of the child's Gram matrix is a Gaussian process in the parents, plus noise."""

    def __init__(self, table: Table, penalty: Penalty) -> None:
        if table.n_rows > MOST_ROWS or len(table.columns) > MOST_COLUMNS:
            raise HeadwaterError(
                f"The kernel score takes at most {MOST_ROWS:,} rows and {MOST_COLUMNS} columns, "
                f"not {table.n_rows:,} and {len(table.columns)}. Use the flexible score."
            )
        super().__init__(self._value, table.names, table.n_rows)
        self._points, self._memo = Points.of(table), Memo()
        self._place = {name: at for at, name in enumerate(table.names)}
        self._price = penalty.per_parameter + penalty.per_edge

    def _spectrum(self, variables: tuple[int, ...], width: float) -> _Spectrum:
        def compute() -> _Spectrum:
            points = self._points.take(variables, width * math.sqrt(len(variables)))
            return _Spectrum(*spectrum(factor_of(points, _RANK, _TOLERANCE)))

        return self._memo.get((variables, width), compute)

    def _value(self, name: str, parent_names: tuple[str, ...]) -> float:
        child = self._spectrum((self._place[name],), CHILD_WIDTH)
        parents = tuple(sorted(self._place[parent] for parent in parent_names))
        spectra = map(partial(self._spectrum, parents), PARENT_WIDTHS)
        # A child that is constant in these rows has no spectrum, and nothing to explain.
        costs = [self._best_fit(child, own) for own in spectra] if parents and child.nbytes else []
        return -(min([0.0, *costs]) + self._price * len(parents)) / 2

    def _best_fit(self, child: _Spectrum, parents: _Spectrum) -> float:
        """Minus twice the log-likelihood per column, less that without parents."""
        energy = child.values**2
        shares = (parents.vectors @ child.vectors.T) ** 2 @ (energy / energy.sum())
        signal = RATIOS[:, None] * parents.values
        unexplained = np.maximum(1 - (signal / (1 + signal)) @ shares, 1e-12)
        return float((self._rows * np.log(unexplained) + np.log1p(signal).sum(axis=1)).min())
