"""Hyvärinen's (1998) approximation to entropy, and the direction that it gives a linear link."""

import math

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import entry, kernel
from headwater.compiled.elementary import exp
from headwater.compiled.records import F64
from headwater.table.statistics import standardised

_EVEN_WEIGHT, _ODD_WEIGHT, _GAUSSIAN_LOG_COSH = 79.047, 7.4129, 0.37457
# So many factors below 2 cannot overflow, and one logarithm serves them all.
_BLOCK = 1000
_LEAST_VARIANCE = 1e-12


@kernel
def mixed_negentropy(x: F64, a: float, y: F64, b: float) -> float:
    """How far the entropy of a x + b y, which has mean 0 and variance 1, is below a Gaussian's."""
    even = odd = 0.0
    for start in range(0, len(x), _BLOCK):
        xs, ys, product = x[start : start + _BLOCK], y[start : start + _BLOCK], 1.0
        for i in range(len(xs)):
            u = a * xs[i] + b * ys[i]
            even += abs(u)
            product *= 1 + exp(-2 * abs(u))
            odd += u * exp(-0.5 * u * u)
        even += math.log(product)
    log_cosh = even / len(x) - math.log(2)
    return _EVEN_WEIGHT * (log_cosh - _GAUSSIAN_LOG_COSH) ** 2 + _ODD_WEIGHT * (odd / len(x)) ** 2


@kernel
def residual_contrast(x: F64, y: F64) -> float:
    """For standardised columns: the negentropy of y given x, less that of x given y."""
    r = 0.0
    for i in range(len(x)):
        r += x[i] * y[i]
    r /= len(x)
    scale = 1 / math.sqrt(max(1 - r * r, _LEAST_VARIANCE))
    return mixed_negentropy(y, scale, x, -r * scale) - mixed_negentropy(x, scale, y, -r * scale)


@entry
def noise_shape(noise: F64) -> tuple[float, float]:
    """The variance and the negentropy of values whose mean is 0."""
    variance = 0.0
    for value in noise:
        variance += value * value
    variance /= len(noise)
    scale = 1 / math.sqrt(variance) if variance else 0.0
    return variance, mixed_negentropy(noise, scale, noise, 0.0)


def negentropies(rows: Floats) -> Floats:
    """For each row, once standardised, the nats by which its entropy is below a Gaussian's.

    For n Gaussian values, 2 n times this is roughly chi-squared with two degrees of freedom.
    """
    return np.array([noise_shape(row)[1] for row in np.ascontiguousarray(standardised(rows))])


def likelihood_ratio(x: Floats, y: Floats) -> float:
    """The log-likelihood per row of a linear x -> y, less that of y -> x.

    This is the pairwise measure of Hyvärinen and Smith (2013). It is positive if x causes y.
    """
    x, y = standardised(np.array([x, y], np.float64))
    r = x @ y / len(x)
    cause, noise, rival, rival_noise = negentropies(np.array([x, y - r * x, y, x - r * y]))
    return float(cause + noise - rival - rival_noise)
