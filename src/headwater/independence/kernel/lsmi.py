"""Least-squares mutual information (Suzuki et al. 2009), with a permutation test."""

import numpy as np

from headwater.arrays import Floats, Ints
from headwater.scores.gram import Points

WIDTHS, RIDGES = (0.5, 1.0, 2.0), (1e-1, 1e-2, 1e-3)
_CENTRES = 10
_MOST_PERMUTATIONS, _AT_ONCE, _ENOUGH_LARGER = 2000, 25, 20


def basis(points: Points, width: float) -> Floats:
    """A row per kernel bump: one at each label, or at evenly spaced quantiles."""
    values = points.values[0]
    centres = np.unique(values, return_index=True)[1]
    if not points.is_label[0] and len(centres) > _CENTRES:
        centres = np.argsort(values)[
            ((np.arange(_CENTRES) + 0.5) * len(values) // _CENTRES).astype(int)
        ]
    return points.take([0], width).gram(centres)


def _rotated(points: Points, width: float) -> tuple[Floats, Floats]:
    bumps = basis(points, width)
    values, vectors = np.linalg.eigh(bumps @ bumps.T / len(points))
    return values, vectors.T @ bumps


def lsmi(x: Points, y: Points, seed: int) -> tuple[float, float]:
    """The squared-loss mutual information of two variables, and its p-value.

    The density ratio is fitted on all products of a bump in x and a bump in y. Their second
    moment is then a Kronecker product, which is diagonal after a rotation of each side and the
    same for every permutation. The rows must be in random order.
    """
    rows, half = len(x), len(x) // 2
    bases = [(*_rotated(x, width), *_rotated(y, width)) for width in WIDTHS]

    def estimates(orders: Ints) -> Floats:
        """For each pairing of the rows, the estimate at the width and ridge that validate best."""
        losses, values = [], []
        for x_moments, x_bumps, y_moments, y_bumps in bases:
            moments, paired = np.outer(x_moments, y_moments), y_bumps.T.copy()[orders]
            first = x_bumps[:, :half] @ paired[:, :half] / half
            second = x_bumps[:, half:] @ paired[:, half:] / (rows - half)
            whole = (first * half + second * (rows - half)) / rows
            for ridge in RIDGES:
                inverse = 1 / (moments + ridge)
                spread = moments * inverse**2 / 2
                loss = (first**2 + second**2) * spread - 2 * first * second * inverse
                losses.append(loss.sum(axis=(1, 2)))
                values.append((whole**2 * (inverse - spread)).sum(axis=(1, 2)) - 0.5)
        chosen: Floats = np.array(values)[np.argmin(losses, axis=0), np.arange(len(orders))]
        return chosen

    rng, identity = np.random.default_rng(seed), np.arange(rows)
    observed, larger, tried = float(estimates(identity[None])[0]), 0, 0
    # A p-value that is plainly large needs few permutations (Besag and Clifford 1991).
    while larger < _ENOUGH_LARGER and tried < _MOST_PERMUTATIONS:
        orders = rng.permuted(np.tile(identity, (_AT_ONCE, 1)), axis=1)
        larger += int((estimates(orders) >= observed - 1e-12).sum())
        tried += _AT_ONCE
    return observed, (larger + 1) / (tried + 1)
