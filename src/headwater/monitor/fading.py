"""Sums that forget. SciPy's `lfilter` gives the same, but importing it takes half a second."""

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import entry
from headwater.compiled.records import F64, F64Matrix


def fading_sums(values: Floats, fading: float, weight: float, state: Floats) -> Floats:
    """Along each row, `fading` times the last sum plus `weight` times the value.

    `state` holds each row's last sum, and is moved on.
    """
    sums = np.multiply(values, weight, order="C")
    _accumulate(sums, fading, state)
    return sums


@entry
def _accumulate(sums: F64Matrix, fading: float, state: F64) -> None:
    for row in range(len(sums)):
        last = state[row]
        for step in range(sums.shape[1]):
            last = fading * last + sums[row, step]
            sums[row, step] = last
        state[row] = last
