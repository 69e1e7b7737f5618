"""The post-nonlinear model: a rising map g such that g(effect) = f(cause) + noise."""

import numpy as np

from headwater.arrays import Floats
from headwater.pairs.regression import Smoother
from headwater.pairs.warp_noise import likeliest_weights
from headwater.simulation.columns import standardised

_KNOTS = np.array([0.0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1.0])
_BARRIER = 1e-3


class Warp:
    """g is a positive mixture of the identity and of arcsinh steps at the effect's quantiles."""

    def __init__(self, smoother: Smoother, effect: Floats) -> None:
        knots = np.quantile(effect, _KNOTS)
        widths = np.gradient(knots)[:, None] / 2 + 1e-6
        offsets = (effect - knots[:, None]) / widths
        curves = np.vstack([effect, np.arcsinh(offsets)])
        slopes = np.vstack([np.ones(len(effect)), 1 / (widths * np.sqrt(1 + offsets**2))])
        spreads = curves.std(axis=1, keepdims=True)
        self._curves, self._slopes = curves / spreads, slopes / spreads
        self._residuals = smoother.remove(self._curves, like=self._curves.mean(axis=0))

    def for_normal_noise(self) -> Floats:
        """g(effect), standardised, of greatest likelihood if the noise is normal."""
        return standardised(self._normal_weights() @ self._curves)

    def for_any_noise(self) -> Floats:
        """The same with a mixture of normals for the noise: the least mutual information."""
        weights = likeliest_weights(self._residuals, self._slopes, self._normal_weights())
        return standardised(weights @ self._curves)

    def _normal_weights(self) -> Floats:
        """Newton's method on a convex problem, with a barrier that keeps the weights positive."""
        size, rows = self._curves.shape
        gram = self._residuals @ self._residuals.T / rows + 1e-9 * np.eye(size)
        weights: Floats = np.ones(size) / np.sqrt(gram.sum())
        for _ in range(15):
            ratios = self._slopes / (weights @ self._slopes)
            gradient = gram @ weights - ratios.mean(axis=1) - _BARRIER / weights
            hessian = gram + ratios @ ratios.T / rows + np.diag(_BARRIER / weights**2)
            step = np.linalg.solve(hessian, gradient)
            weights = weights - step / max(1.0, (step / weights).max() / 0.8)
            if step @ gradient < 1e-5:
                break
        return weights
