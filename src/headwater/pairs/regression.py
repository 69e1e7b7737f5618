"""Regression on one variable: a curve, and a curve with a spread that changes along it."""

from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.pairs.measures import unit_range
from headwater.pairs.sample import Variable
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points
from headwater.simulation.columns import standardised

_RATIOS = np.geomspace(1e-4, 1e8, 37)[:, None]
#: In standard deviations.
_WIDTHS = (0.25, 0.6, 1.5, 4.0)
_MOST_WAVES = 22
_TAIL_DEGREES = 5


class Fit(NamedTuple):
    residuals: Floats
    #: Each row's error when it is left out of the fit.
    errors: Floats
    #: The effective number of parameters.
    size: float
    #: Minus twice the log marginal likelihood, up to a constant.
    cost: float


class Smoother:
    """A Gaussian process given by features, with the signal's strength chosen by likelihood."""

    def __init__(self, features: Floats, weights: Floats | None = None) -> None:
        self.features = features
        self._weights = np.ones(features.shape[1]) if weights is None else weights / weights.mean()
        self._roots, rows = np.sqrt(self._weights), features.shape[1]
        scaled = (features - (features @ self._weights / rows)[:, None]) * self._roots
        values, vectors = np.linalg.eigh(scaled @ scaled.T)
        kept = values > 1e-12 * values[-1]
        self._vectors = (vectors[:, kept] / np.sqrt(values[kept])).T @ scaled
        self._squares = self._vectors**2
        signal = _RATIOS * values[kept]
        self._shares, self._prices = signal / (1 + signal), np.log1p(signal).sum(axis=1)

    def fit(self, target: Floats) -> Fit:
        rows = len(target)
        scaled = (target - target @ self._weights / rows) * self._roots
        loadings, total = self._vectors @ scaled, scaled @ scaled + 1e-30
        left = np.maximum(total - self._shares @ loadings**2, 1e-10 * total)
        costs = (rows - 1) * np.log(left) + self._prices
        shares = self._shares[costs.argmin()]
        residuals = (scaled - (shares * loadings) @ self._vectors) / self._roots
        leverage = np.minimum(shares @ self._squares + self._weights / rows, 0.8)
        return Fit(residuals, residuals / (1 - leverage), float(shares.sum()), float(costs.min()))

    def remove(self, targets: Floats, like: Floats) -> Floats:
        """The residuals of each row of `targets` under the smoothing that suits `like`."""
        shares = self._shares[np.abs(self._shares.sum(axis=1) - self.fit(like).size).argmin()]
        centred = targets - targets.mean(axis=1, keepdims=True)
        left: Floats = centred - (centred @ self._vectors.T * shares) @ self._vectors
        return left


def spline_on(cause: Variable) -> Smoother:
    """Nearly a cubic smoothing spline, on an axis halfway between the values and their ranks."""
    axis = (unit_range(cause.values) + cause.ranks) / 2
    orders = np.arange(2, min(_MOST_WAVES, len(axis) // 4) + 1)[:, None]
    waves = np.cos((np.pi * orders * axis).astype(np.float32)) / orders**2
    return Smoother(np.vstack([cause.values, 2 * axis, 3 * (axis - 0.5) ** 2, waves]))


def process_on(cause: Floats, effect: Floats) -> Smoother:
    """The Gaussian process, with a Gaussian kernel, whose width best explains the effect."""
    points = Points(cause[None], (False,))
    most = min(60, len(cause))
    smoothers = (Smoother(factor_of(points.take([0], width), most, 1e-8)) for width in _WIDTHS)
    return min(smoothers, key=lambda smoother: smoother.fit(effect).cost)


class LocationScale(NamedTuple):
    mean: Fit
    log_scale: Floats

    @property
    def noise(self) -> Floats:
        return standardised(self.mean.errors * np.exp(-self.log_scale))


def location_scale(smoother: Smoother, effect: Floats, robust: bool) -> LocationScale:
    """Alternate a weighted curve with a curve for the log of the spread.

    The noise is taken to follow Student's t if `robust`, and else the normal law.
    """
    mean = smoother.fit(effect)
    sizes = np.abs(mean.errors)
    logs = np.log(sizes + 0.05 * np.median(sizes) + 1e-9)
    log_scale = logs - smoother.fit(logs).residuals + 0.5
    for _ in range(2):
        squares = (mean.errors * np.exp(-log_scale)) ** 2
        trust = (_TAIL_DEGREES + 1) / (_TAIL_DEGREES + squares) if robust else np.ones(len(effect))
        mean = Smoother(smoother.features, trust * np.exp(-2 * log_scale)).fit(effect)
        squares = (mean.errors * np.exp(-log_scale)) ** 2
        # A step of Fisher scoring, cut short where one row would throw it far.
        working = log_scale + np.minimum(trust * squares - 1, 8) * (0.8 if robust else 0.5)
        log_scale = working - smoother.fit(working).errors
    return LocationScale(mean, log_scale)
