"""Seeing plain dependence cheaply, in the covariances of a few residuals on some of the rows."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import entry
from headwater.independence.kernel.ridge import Ridge
from headwater.scores.gram import centred

#: The share of alpha that false alarms of the screen may add.
_SHARE_OF_ALPHA = 0.01
_STEPS, _FEWEST_ROWS = (16, 4), 200
#: Both tails of four covariances, at each step.
_CHANCES = 2 * 4 * (len(_STEPS) + 1)
#: In median distances.
_REACH, _FREQUENCY = 3.0, 1.5


class Probe(NamedTuple):
    """What a regression leaves of one variable's curves."""

    residuals: Floats
    inflation: Floats
    #: The share of a curve's variance that the regression may miss.
    missed: float

    @property
    def nbytes(self) -> int:
        return self.residuals.nbytes


def threshold(alpha: float) -> float:
    return -NormalDist().inv_cdf(max(alpha * _SHARE_OF_ALPHA / _CHANCES, 1e-300))


def steps(rows: int) -> list[int]:
    """Each look takes every so-manyth row, and the last takes all."""
    return [step for step in _STEPS if rows >= step * _FEWEST_ROWS] + [1]


def curves(values: Floats) -> Floats:
    """A rising and an even function of a variable, bounded, centred and of length 1."""
    tamed = np.clip(values, -_REACH, _REACH)
    rows = centred(np.array([tamed, np.cos(_FREQUENCY * tamed)]))
    scaled: Floats = rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
    return scaled


def probe(own: Floats, ridge: Ridge) -> Probe:
    return Probe(ridge.residuals(own), ridge.inflation, ridge.missed)


def score(x: Probe, y: Probe) -> float:
    return _largest_score(x.residuals, y.residuals, x.inflation, x.missed)


@entry
def _largest_score(x: Floats, y: Floats, inflation: Floats, missed: float) -> float:
    """The largest covariance of a row of x with one of y, in standard errors.

    Both regressions may miss the same signal, so only what exceeds `missed` counts.
    """
    largest = 0.0
    for i in range(len(x)):
        for j in range(len(y)):
            a, b, total, variance = x[i], y[j], 0.0, 1e-12
            for row in range(len(a)):
                product = a[row] * b[row]
                total += product
                variance += product * product * inflation[row]
            largest = max(largest, (abs(total) - missed) / math.sqrt(variance))
    return largest
