"""How coarsely numbers were rounded when they were saved, read off their digits."""

import numpy as np

from headwater.arrays import Floats

_DIGITS = 11  # with more, a number is as good as unrounded
_SINGLE_STEP = 2.0**-23


def rounding_steps(values: Floats) -> Floats:
    """Each cell's rounding step: its row's fixed decimals, significant digits or single precision.

    The step is 0 in a row of full precision.
    """
    sizes = np.abs(values)
    telling = (sizes > 1e-30) & (sizes < 1e30)
    sizes = np.where(telling, sizes, 1.0)
    last_places = 10.0 ** (np.floor(np.log10(sizes)) + 1 - _DIGITS)
    digits = sizes / last_places
    is_single = (sizes.astype(np.float32) == sizes).all(axis=1)
    is_decimal = (np.abs(digits - np.rint(digits)) < 1e-3).all(axis=1)
    steps = np.zeros(values.shape)
    if is_decimal.any():
        whole, places = np.rint(digits[is_decimal]).astype(np.int64), last_places[is_decimal]
        spare = np.ones(whole.shape)
        for power in 10 ** np.arange(1, _DIGITS):
            spare[whole % power == 0] = power
        spare[~telling[is_decimal]] = np.inf
        least_spare = spare.min(axis=1, keepdims=True)
        decimals = (spare * places).min(axis=1, keepdims=True)
        steps[is_decimal] = np.maximum(
            decimals, np.where(telling[is_decimal], least_spare * places, 0)
        )
        # Single precision prints with eight or nine digits, of which the last are noise.
        is_single[is_decimal] |= np.isin(least_spare[:, 0], (100, 1000))
    steps = np.maximum(steps, _SINGLE_STEP * sizes * (telling & is_single[:, None]))
    steps[np.isinf(steps)] = 0
    return np.asarray(steps, np.float64)
