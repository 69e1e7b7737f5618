"""Fitting a warp's weights together with a mixture of three normals for its noise."""

import math
from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import Packed, entry, kernel, unpack
from headwater.compiled.elementary import exp, log
from headwater.compiled.records import F64, F64Matrix

# Where each part starts in the parameters. Scales, shares and weights are logarithms.
_MEANS, _SCALES, _SHARES, _WEIGHTS = 0, 3, 6, 9
_MOST_STEPS, _LEAST_GAIN = 40, 1e-7


class Model(NamedTuple):
    #: A row for each of the warp's curves.
    residuals: F64Matrix
    slopes: F64Matrix
    #: Room for the mixed residuals and slopes.
    mixed: F64Matrix


def model_of(residuals: Floats, slopes: Floats) -> Packed[Model]:
    return Packed(Model(residuals, slopes, np.empty((2, slopes.shape[1]))))


def likeliest_weights(residuals: Floats, slopes: Floats, weights: Floats) -> Floats:
    """The weights of greatest likelihood that a short descent finds from these."""
    point = np.concatenate([[-0.7, 0, 0.7], [-0.3] * 3, [0] * 3, np.log(weights)])
    bounds, model = np.array([point - 8, point + 8]), model_of(residuals, slopes)
    bounds[:, _SCALES:_SHARES] = [[-2.5], [3]]
    _descend(model.address, point, bounds, np.eye(len(point)), np.zeros((5, len(point))))
    found: Floats = np.exp(point[_WEIGHTS:])
    return found


@kernel
def _dot(a: F64, b: F64) -> float:
    total = 0.0
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@entry
def cost(address: int, point: F64, gradient: F64) -> float:
    """Minus the mean log-likelihood. Fills its gradient."""
    model = unpack(address, Model)
    noise, slope = model.mixed[0], model.mixed[1]
    rows = len(noise)
    for row in range(rows):
        noise[row] = slope[row] = 0.0
    for curve in range(len(model.slopes)):
        weight, own, rise = (
            exp(point[_WEIGHTS + curve]),
            model.residuals[curve],
            model.slopes[curve],
        )
        for row in range(rows):
            noise[row] += weight * own[row]
            slope[row] += weight * rise[row]
    # The components are spelt out so that the loop over the rows vectorises.
    m0, m1, m2 = point[_MEANS], point[_MEANS + 1], point[_MEANS + 2]
    t0, t1, t2 = exp(-point[_SCALES]), exp(-point[_SCALES + 1]), exp(-point[_SCALES + 2])
    s0, s1, s2 = exp(point[_SHARES]), exp(point[_SHARES + 1]), exp(point[_SHARES + 2])
    whole = s0 + s1 + s2
    total = n0 = n1 = n2 = a0 = a1 = a2 = b0 = b1 = b2 = 0.0
    for row in range(rows):
        z0, z1, z2 = (noise[row] - m0) * t0, (noise[row] - m1) * t1, (noise[row] - m2) * t2
        least = min(z0 * z0, z1 * z1, z2 * z2)
        p0 = s0 * t0 * exp(max(least - z0 * z0, -200.0) / 2)
        p1 = s1 * t1 * exp(max(least - z1 * z1, -200.0) / 2)
        p2 = s2 * t2 * exp(max(least - z2 * z2, -200.0) / 2)
        density = p0 + p1 + p2
        total += least / 2 - log(density * slope[row])
        inverse = 1 / density
        p0, p1, p2 = p0 * inverse, p1 * inverse, p2 * inverse
        n0, n1, n2 = n0 + p0, n1 + p1, n2 + p2
        a0, a1, a2 = a0 + p0 * z0, a1 + p1 * z1, a2 + p2 * z2
        b0, b1, b2 = b0 + p0 * z0 * z0, b1 + p1 * z1 * z1, b2 + p2 * z2 * z2
        # From here on, the cost's derivatives by the noise and, negated, by the slope.
        noise[row], slope[row] = p0 * z0 * t0 + p1 * z1 * t1 + p2 * z2 * t2, 1 / slope[row]
    sums = (n0, a0 * t0, b0, s0), (n1, a1 * t1, b1, s1), (n2, a2 * t2, b2, s2)
    for part in range(3):
        count, pull, squares, share = sums[part]
        gradient[_MEANS + part] = -pull / rows
        gradient[_SCALES + part] = (count - squares) / rows
        gradient[_SHARES + part] = share / whole - count / rows
    for curve in range(len(model.slopes)):
        change = _dot(model.residuals[curve], noise) - _dot(model.slopes[curve], slope)
        gradient[_WEIGHTS + curve] = exp(point[_WEIGHTS + curve]) * change / rows
    return total / rows + math.log(whole)


@entry
def _descend(
    address: int, point: F64, bounds: F64Matrix, inverse: F64Matrix, room: F64Matrix
) -> None:
    """Move the point by BFGS, with steps that are cut at the bounds and halved until they gain."""
    gradient, change, step, trial, bent = room[0], room[1], room[2], room[3], room[4]
    value, size = cost(address, point, gradient), len(point)
    for _ in range(_MOST_STEPS):
        for i in range(size):
            step[i] = -_dot(inverse[i], gradient)
        length, gain = min(1.0, 1 / math.sqrt(_dot(step, step))), 0.0
        while length > 1e-6 and not gain > 0:
            for i in range(size):
                trial[i] = min(max(point[i] + length * step[i], bounds[0, i]), bounds[1, i])
            length, gain = length / 2, value - cost(address, trial, change)
        if not gain > _LEAST_GAIN:
            return
        value -= gain
        for i in range(size):
            step[i], point[i] = trial[i] - point[i], trial[i]
            change[i], gradient[i] = change[i] - gradient[i], change[i]
        curvature = _dot(step, change)
        if curvature > 0:
            for i in range(size):
                bent[i] = _dot(inverse[i], change)
            stretch = 1 + _dot(change, bent) / curvature
            for i in range(size):
                for j in range(size):
                    both = step[i] * bent[j] + bent[i] * step[j]
                    inverse[i, j] += (stretch * step[i] * step[j] - both) / curvature
