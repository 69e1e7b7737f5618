"""The upper tail of the chi-squared distribution, for compiled tests."""

import math

from headwater.compiled import kernel

_PRECISION = 1e-14


@kernel
def chi_squared_tail(statistic: float, freedom: float) -> float:
    """The regularised upper incomplete gamma function; 1 if there are no degrees of freedom."""
    if freedom <= 0 or statistic <= 0:
        return 1.0
    a, x = freedom / 2, statistic / 2
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x < a + 1:
        term = total = 1 / a
        while term > _PRECISION * total:
            a += 1
            term *= x / a
            total += term
        return max(1 - front * total, 0.0)
    # Legendre's continued fraction, by Lentz's method.
    b, c, step, change = x + 1 - a, 1e300, 0, 0.0
    d = total = 1 / b
    while abs(change - 1) > _PRECISION:
        step, b = step + 1, b + 2
        numerator = step * (a - step)
        d, c = 1 / (numerator * d + b), b + numerator / c
        change = d * c
        total *= change
    return front * total
