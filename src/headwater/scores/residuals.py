"""Scores that judge a family by the shape of what a regression leaves of the child."""

import math
from abc import abstractmethod

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import entry
from headwater.compiled.records import F64, I32, F64Matrix
from headwater.scores.boosting import binned, boost
from headwater.scores.custom import CustomScore
from headwater.scores.entropy import noise_shape
from headwater.scores.linear_algebra import RIDGE, factor
from headwater.scores.penalty import Penalty
from headwater.table import Table
from headwater.table.scaling import inverse_root

_STEPS_PER_BANDWIDTH, _MOST_STEPS = 4, 20_000
_BELL = np.exp(-0.5 * np.linspace(-5, 5, 10 * _STEPS_PER_BANDWIDTH + 1) ** 2)
_BELL /= _BELL.sum()


class LeastSquares:
    """Linear regressions among the columns of a table. A missing cell counts as the mean."""

    def __init__(self, table: Table) -> None:
        # Not `standardised(table.values)`, which would copy a long table twice.
        (cells, order), scaling = table.arranged, table.scaling
        # `take` would first copy all of `cells`, whose rows overlap in a long lagged table.
        self.scaled = np.ascontiguousarray(cells[order or np.arange(len(cells))])
        self.names = table.names
        self.scaled *= scaling.scales[:, None]
        self.scaled -= scaling.centres[:, None]
        if table.has_gaps:
            np.nan_to_num(self.scaled, copy=False)
        variances = np.vecdot(self.scaled, self.scaled) / table.n_rows
        self.scaled *= inverse_root(variances)[:, None]
        self._spreads = np.sqrt(variances) / scaling.scales
        self.correlation = self.scaled @ self.scaled.T / table.n_rows
        np.fill_diagonal(self.correlation, 1 + RIDGE)
        self._shapes: dict[tuple[int, ...], tuple[float, float]] = {}

    def _fit(self, node: int, parents: list[int], rows: int) -> tuple[Floats, Floats]:
        """The slopes, and the residuals of the first so many rows."""
        family, left = np.array([*parents, node], np.int32), np.empty(rows)
        lower = np.empty((len(family), len(family)))
        _regress(self.correlation, self.scaled, family, lower, left)
        return lower[-1, :-1], left

    def residuals(self, node: int, parents: list[int]) -> Floats:
        """In standard deviations of the child."""
        return self._fit(node, parents, self.scaled.shape[1])[1]

    def shape(self, node: int, parents: list[int]) -> tuple[float, float]:
        """The variance and the negentropy of the residuals."""
        if (family := (node, *parents)) not in self._shapes:
            self._shapes[family] = noise_shape(self.residuals(node, parents))
        return self._shapes[family]

    def weights(self, node: int, parents: list[int]) -> Floats:
        """The coefficients in the data's units."""
        ratios: Floats = self._spreads[node] / self._spreads[parents]
        return self._fit(node, parents, 0)[0] * ratios


@entry
def _regress(
    correlation: F64Matrix, scaled: F64Matrix, family: I32, lower: F64Matrix, left: F64
) -> None:
    """The child is the last of the family, and the last row of `lower` gets its slopes."""
    count = len(family) - 1
    factor(correlation, family, count + 1, lower)
    slopes, child = lower[count], scaled[family[count]]
    for row in range(len(left)):
        left[row] = child[row]
    for at in range(count - 1, -1, -1):
        slope, parent = slopes[at] / lower[at, at], scaled[family[at]]
        slopes[at] = slope
        for earlier in range(at):
            slopes[earlier] -= slope * lower[at, earlier]
        for row in range(len(left)):
            left[row] -= slope * parent[row]


class ResidualScore(CustomScore):
    def __init__(self, table: Table) -> None:
        super().__init__(self._by_name, table.names, table.n_rows)
        self._place = {name: at for at, name in enumerate(table.names)}

    def _by_name(self, name: str, parents: tuple[str, ...]) -> float:
        return self.value(self._place[name], sorted(self._place[other] for other in parents))

    @abstractmethod
    def value(self, node: int, parents: list[int]) -> float:
        """Higher is better, on the scale of a log-likelihood."""


class EntropyScore(ResidualScore):
    """The log-likelihood of a linear family, from the approximate entropy of its noise."""

    def __init__(self, table: Table, regressions: LeastSquares) -> None:
        super().__init__(table)
        self._regressions = regressions

    def value(self, node: int, parents: list[int]) -> float:
        variance, negentropy = self._regressions.shape(node, parents)
        return self._rows * (negentropy - math.log(variance + RIDGE) / 2)


class SelfScore(ResidualScore):
    """SELF (Cai et al. 2018): the residuals' log-likelihood under their own kernel density."""

    def __init__(
        self, table: Table, regressions: LeastSquares, penalty: Penalty, trees: bool
    ) -> None:
        super().__init__(table)
        self._regressions = regressions
        self.max_parents = min(self.max_parents, max(table.n_rows - 3, 0) // 2)
        self._penalties = penalty.of_linear_families(self.max_parents + 1)
        self._per_split = penalty.per_parameter
        self._bins = binned(table.values) if trees else None

    def value(self, node: int, parents: list[int]) -> float:
        noise, splits = self._regressions.residuals(node, parents), 0
        if self._bins is not None and parents:
            splits = boost(self._bins.take(parents, 0), noise, 2 * math.log(self._rows))
        price = self._penalties[len(parents)] + self._per_split * splits
        # A kernel density flatters Gaussian noise by chance amounts, which would choose arrows.
        variance = noise.dot(noise) / self._rows - (noise.sum() / self._rows) ** 2
        gaussian = -self._rows * math.log(2 * math.pi * math.e * (variance + RIDGE)) / 2
        return max(kernel_log_likelihood(noise) - math.log(self._rows), gaussian) - float(price) / 2


def kernel_log_likelihood(values: Floats) -> float:
    """Under a Gaussian kernel estimate with Silverman's bandwidth, computed on a grid."""
    ordered = values.copy()
    ordered.sort()
    return _on_grid(ordered, np.empty(2 * _MOST_STEPS + len(_BELL) + 3))


@entry
def _on_grid(ordered: F64, counts: F64) -> float:
    rows, mean, squares = len(ordered), ordered.sum() / len(ordered), 0.0
    for value in ordered:
        squares += (value - mean) ** 2
    spread, quartiles = math.sqrt(squares / rows), ordered[rows * 3 // 4] - ordered[rows // 4]
    # Ties can close the quartiles, and a bandwidth near 0 would reward them without bound.
    spread = max(min(spread, quartiles / 1.34), spread / 4, math.sqrt(RIDGE))
    step, middle = 0.9 * spread * rows**-0.2 / _STEPS_PER_BANDWIDTH, ordered[rows // 2]
    places, half = ordered, len(_BELL) // 2
    for row in range(rows):
        places[row] = min(max((ordered[row] - middle) / step, -_MOST_STEPS), _MOST_STEPS)
    first = np.floor(places[0])
    for cell in range(int(places[-1] - first) + len(_BELL) + 1):
        counts[cell] = 0.0
    for place in places:
        cell = int(place - first)
        counts[half + cell] += 1 - (place - first - cell)
        counts[half + cell + 1] += place - first - cell
    total, product, smoothed, below, above = 0.0, 1.0, -1, 0.0, 0.0
    for place in places:
        cell = int(place - first)
        if cell != smoothed:
            smoothed, below, above, near = cell, 0.0, 0.0, counts[cell:]
            for at in range(len(_BELL)):
                below += _BELL[at] * near[at]
                above += _BELL[at] * near[at + 1]
        # One logarithm serves many rows.
        product *= below + (above - below) * (place - first - cell)
        if not 1e-200 < product < 1e200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product) - rows * math.log(rows * step)
