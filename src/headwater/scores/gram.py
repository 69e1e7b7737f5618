"""Gram matrices of sets of variables, whole or as low-rank factors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headwater.arrays import Floats, Ints
from headwater.table import ColumnType, Table

Rows = Ints | slice

_ALL = slice(None)
_QUANTILES = 200
#: What is left of a diagonal entry below this is rounding.
_ROUNDING = 1e-10
# Distinct labels lie so far apart that their kernel is exactly 0.
_APART = 1e4


def in_median_distances(values: Floats) -> Floats:
    """A column in units of the median distance between its distinct cells; gaps stay."""
    seen = np.sort(values[~np.isnan(values)])
    few = seen[np.linspace(0, len(seen) - 1, min(len(seen), _QUANTILES)).astype(int)]
    distances = (few[:, None] - few).ravel()
    distances = distances[distances > 0]
    if not len(distances):
        return values * 0.0
    scaled: Floats = (values - np.median(few)) / np.median(distances)
    return scaled


@dataclass(frozen=True, eq=False)
class Points:
    """Observations under a Gaussian kernel of width 1, and a delta kernel for labels."""

    #: A row per variable.
    values: Floats
    is_label: tuple[bool, ...]

    @classmethod
    def of(cls, table: Table) -> "Points":
        labelled = (ColumnType.CATEGORICAL, ColumnType.BINARY)
        is_label = tuple(column.type in labelled for column in table.columns)
        rows = [
            values if label else in_median_distances(values)
            for values, label in zip(table.values, is_label, strict=True)
        ]
        return cls(np.array(rows), is_label)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def complete(self, variables: Sequence[int]) -> Ints:
        """The rows in which these variables have no gap."""
        return np.flatnonzero(~np.isnan(self.values[list(variables)]).any(axis=0))

    def take(
        self, variables: Sequence[int], widths: Floats | float = 1.0, rows: Rows = _ALL
    ) -> "Points":
        """These variables at these rows, with the kernel widened by `widths`."""
        values = self.values[list(variables)][:, rows] / np.reshape(widths, (-1, 1))
        return Points(values, tuple(self.is_label[at] for at in variables))

    def gram(self, rows: Rows = _ALL) -> Floats:
        """These rows of the Gram matrix."""
        squares = np.zeros((self.values[:, rows].shape[1], len(self)))
        for values, is_label in zip(self.values, self.is_label, strict=True):
            steps = values[rows, None] - values
            squares += _APART * (steps != 0) if is_label else np.square(steps, out=steps)
        squares *= -0.5
        # Values near underflow are slow to compute with, and change no sum.
        return np.exp(np.maximum(squares, -100.0, out=squares), out=squares)

    def exact_factor(self) -> Floats:
        """F, with a row per feature, such that F.T @ F is the Gram matrix to rounding."""
        from scipy.linalg import lapack

        upper, order, rank, _ = lapack.dpstrf(self.gram(), tol=_ROUNDING)
        factor: Floats = np.triu(upper[:rank])[:, np.argsort(order)]
        return factor


def centred(factor: Floats) -> Floats:
    result: Floats = factor - factor.mean(axis=1, keepdims=True)
    return result


def spectrum(factor: Floats) -> tuple[Floats, Floats]:
    """The centred Gram matrix's eigenvalues above rounding, and its eigenvectors as rows."""
    factor = centred(factor)
    values, vectors = np.linalg.eigh(factor @ factor.T)
    kept = values > _ROUNDING * factor.shape[1]
    return values[kept], (vectors[:, kept] / np.sqrt(values[kept])).T @ factor
