"""Whether a variable is a function of its causes plus independent noise."""

import math
from collections.abc import Sequence

import numpy as np

from headwater.independence.kernel.base import SEED, noise_of
from headwater.independence.kernel.ridge import SpectralRidge, regressors
from headwater.independence.kernel.statistics import hsic
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points

FEWEST_ROWS, MOST_ROWS = 50, 5000


def additive_noise(points: Points, causes: Sequence[int], effect: int) -> float:
    """The p-value of HSIC between the causes and what a kernel regression leaves of the effect.

    NaN if too few rows are complete to tell.
    """
    rows = points.complete([*causes, effect])
    if len(rows) < FEWEST_ROWS:
        return math.nan
    rows = np.random.default_rng(SEED).permutation(rows)[:MOST_ROWS]
    given = points.take(causes, math.sqrt(len(causes)), rows)
    noise = noise_of(points.take([effect], rows=rows), SpectralRidge(regressors(given)))
    return hsic(factor_of(given), factor_of(noise))[1]
