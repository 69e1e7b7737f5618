"""One minimisation of the Lagrangian of least squares, by proximal Newton steps.

With h taken as linear in the squared weights, the constraint is a ridge on each weight, and the
problem falls apart into an elastic net per variable. A line search makes up for the rest of h.
"""

from dataclasses import dataclass

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.compiled import entry, kernel, load_acquire
from headwater.control import Control
from headwater.search.continuous.acyclicity import Measure
from headwater.search.continuous.lagrangian import Fit

_MOST_STEPS, _MOST_SWEEPS = 100, 10
_SETTLED, _SHORTEST_STEP = 1e-3, 1e-9
# For a whole step and each variable. The next round moves the minimum by far more.
_LEAST_GAIN = 1e-5


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """Half the mean squared residual, plus `l1` times the sizes of the weights."""

    #: The second moments of the columns.
    gram: Floats
    measure: Measure
    l1: float
    allowed: Bools
    required: Bools
    control: Control

    @property
    def linear(self) -> "LeastSquares":
        return self

    def evaluate(self, weights: Floats) -> tuple[Fit, Floats]:
        """The fit, and the gradient of h in the squared weights."""
        residual = np.eye(len(weights)) - weights
        loss = np.vdot(residual, self.gram @ residual) / 2 + self.l1 * np.abs(weights).sum()
        # A required edge closes cycles however small its weight.
        cycles, paths = self.measure(weights * weights + self.required)
        return Fit(weights, float(loss), cycles), paths

    # A step that is too long may overflow h, and is then halved like any other.
    @np.errstate(over="ignore", invalid="ignore")
    def minimise(self, weights: Floats, multiplier: float, penalty: float) -> Fit:
        def lagrangian(fit: Fit) -> float:
            return fit.loss + fit.cycles * (multiplier + penalty * fit.cycles / 2)

        (fit, paths), length = self.evaluate(weights), 1.0
        for _ in range(_MOST_STEPS):
            ridges = 2 * np.maximum((multiplier + penalty * fit.cycles) * paths, 0)
            direction = self._target(fit.weights, ridges) - fit.weights
            while length > _SHORTEST_STEP and not self.control.stopped:
                trial, trial_paths = self.evaluate(fit.weights + length * direction)
                if trial.cycles > -1 and lagrangian(trial) < lagrangian(fit):
                    break
                length /= 2
            else:
                break
            gain = (lagrangian(fit) - lagrangian(trial)) / length
            fit, paths, length = trial, trial_paths, min(1.5 * length, 1.0)
            if np.abs(direction).max() < _SETTLED or gain < _LEAST_GAIN * len(weights):
                break
        return fit

    def _target(self, weights: Floats, ridges: Floats) -> Floats:
        by_child, slopes = weights.T.copy(), np.empty(len(weights))
        problem = self.gram, ridges.T.copy(), self.allowed.T.copy(), self.l1
        _elastic_nets(*problem, by_child, slopes, self.control.stop)
        return by_child.T


@kernel
def _subtract(slopes: Floats, weight: float, covariances: Floats) -> None:
    for other in range(len(slopes)):
        slopes[other] -= weight * covariances[other]


@entry
def _elastic_nets(
    gram: Floats,
    ridges: Floats,
    allowed: Bools,
    l1: float,
    by_child: Floats,
    slopes: Floats,
    stop: Ints,
) -> None:
    """Coordinate descent on each row of weights. `slopes` holds the residual's covariances."""
    size = len(gram)
    for child in range(size):
        if load_acquire(stop, 0):
            return
        weights = by_child[child]
        for other in range(size):
            slopes[other] = gram[child, other]
        for parent in range(size):
            if weights[parent]:
                _subtract(slopes, weights[parent], gram[parent])
        for _ in range(_MOST_SWEEPS):
            largest = 0.0
            for parent in range(size):
                old = weights[parent]
                if ((old != 0) | (abs(slopes[parent]) > l1)) & allowed[child, parent]:
                    variance = gram[parent, parent]
                    pull = slopes[parent] + variance * old
                    shrunk = max(pull - l1, 0.0) + min(pull + l1, 0.0)
                    new = weights[parent] = shrunk / (variance + ridges[child, parent])
                    _subtract(slopes, new - old, gram[parent])
                    largest = max(largest, abs(new - old))
            if largest < _SETTLED / 100:
                break
