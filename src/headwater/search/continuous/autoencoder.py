"""DAG-GNN's variational autoencoder (Yu et al. 2019), trained in turns with its weights A.

The encoder draws H from a Gaussian whose mean and log-spread are MLP(X), and Z = H(I − A). The
decoder gives the mean and log-spread of X as MLP(Z(I − A)⁻¹), which is MLP(H). So the ELBO sees
A only through the second moments of H, and the step in A is one of least squares.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from headwater.arrays import Floats
from headwater.search.continuous.lagrangian import Fit
from headwater.search.continuous.least_squares import LeastSquares

_UNITS, _RATE = 16, 0.01
# All columns share the networks, so a wide table gives them as many cells in fewer rows.
_BATCH_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2560, 16, 128
_FIRST_TURNS, _FIRST_SPREAD = 20, 0.2
#: Keeps the likelihood bounded where a column has ties.
_LEAST_SPREAD = 0.05
_CHUNK_CELLS = 2**16
_lock = threading.Lock()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Sums round alike only on one thread. PyTorch's count is global, hence the lock."""
    with _lock:
        theirs = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(theirs)


class Autoencoder:
    """All chance comes from NumPy, so PyTorch's generator is left alone."""

    def __init__(
        self, rows: Floats, linear: LeastSquares, steps: int, device: torch.device, seed: int
    ) -> None:
        self.linear, self._steps, self._device = linear, steps, device
        self._rng, self._has_started = np.random.default_rng(seed), False
        self._rows = self._tensor(rows)
        self.encoder, self.decoder = self._perceptron(rows), self._perceptron(rows)
        self.intercepts = self._tensor(np.zeros(rows.shape[1])).requires_grad_()
        parameters = [*self.encoder, *self.decoder, self.intercepts]
        self._optimiser = torch.optim.Adam(parameters, _RATE, fused=True)

    def minimise(self, weights: Floats, multiplier: float, penalty: float) -> Fit:
        """Adam on the networks, then the best A for them. The loss is minus the ELBO of a row."""
        turns = 1
        if not self._has_started:
            # The networks must find their curve before the constraint fixes the directions.
            weights = self.linear.minimise(weights, multiplier, penalty).weights
            turns, self._has_started = _FIRST_TURNS, True
        for _ in range(turns):
            with _one_thread():
                self._train(self._tensor(np.eye(len(weights)) - weights))
                gram, rest = self._moments()
            self.linear = replace(self.linear, gram=gram)
            fit = self.linear.minimise(weights, multiplier, penalty)
            weights = fit.weights
            if self.linear.control.stopped:
                break
        return fit._replace(loss=fit.loss + rest)

    def _train(self, residual: Tensor) -> None:
        rows = min(max(_BATCH_CELLS // len(residual), _FEWEST_ROWS), _MOST_ROWS)
        for step in range(self._steps):
            if self.linear.control.stopped:
                return
            self._optimiser.param_groups[0]["lr"] = _RATE * (1 - step / self._steps)
            batch = self._rows[self._rng.integers(len(self._rows), size=rows)]
            self._optimiser.zero_grad()
            torch.autograd.backward(self.negative_elbo(batch, residual, self._noise(batch)))
            self._optimiser.step()

    def negative_elbo(self, rows: Tensor, residual: Tensor, noise: Tensor) -> Tensor:
        """Per row, for `residual` = I − A. The entropy's ln det(I − A) is zero for a DAG."""
        moments, rest = self._terms(rows, noise)
        return (residual * (moments @ residual)).sum() / 2 + rest

    def _terms(self, rows: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The second moments of H, and the part of the loss that does not depend on A."""
        mean, log_spread = _apply(self.encoder, rows)
        spread = log_spread.exp()
        expected, log_error = _apply(self.decoder, mean + spread * noise)
        error = log_error.exp() + _LEAST_SPREAD
        misfit = ((rows - expected) / error).square() / 2 + error.log() - log_spread
        centred = mean - self.intercepts
        moments = centred.T @ centred + spread.square().sum(0).diag()
        constant = rows.shape[1] * (math.log(2 * math.pi) - 1) / 2
        return moments / len(rows), misfit.sum() / len(rows) + constant

    def _moments(self) -> tuple[Floats, float]:
        """`_terms` over all rows."""
        size = self._rows.shape[1]
        gram, rest, seen = np.zeros((size, size)), 0.0, 0
        with torch.no_grad():
            for rows in torch.split(self._rows, max(_CHUNK_CELLS // size, 1)):
                moments, own = self._terms(rows, self._noise(rows))
                gram += len(rows) * moments.cpu().numpy()
                rest, seen = rest + len(rows) * own.item(), seen + len(rows)
                if self.linear.control.stopped:
                    break
        return gram / seen, rest / seen

    def _perceptron(self, rows: Floats) -> list[Tensor]:
        """One hidden layer that starts as the identity, since relu(x) − relu(−x) = x."""
        # The other units bend gently outwards, at places that reach far into both tails.
        bends = np.quantile(rows, ndtr(np.linspace(-2.5, 2.5, _UNITS - 2)))
        inner = np.r_[1, -1, np.copysign(0.25, bends)]
        knots, outer = -inner * np.r_[0, 0, bends], np.zeros((2, _UNITS))
        outer[0, :2] = inner[:2]
        parts = inner[:, None], knots[:, None], outer, np.array([[0], [math.log(_FIRST_SPREAD)]])
        return [self._tensor(part).requires_grad_() for part in parts]

    def _noise(self, like: Tensor) -> Tensor:
        return self._tensor(self._rng.standard_normal(tuple(like.shape)))

    def _tensor(self, values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)


def _apply(perceptron: list[Tensor], cells: Tensor) -> tuple[Tensor, Tensor]:
    """A mean and a log-spread for each cell, by the same network whatever its column."""
    inner, knots, outer, offsets = perceptron
    hidden = torch.addmm(knots, inner, cells.reshape(1, -1)).relu_()
    mean, log_spread = torch.addmm(offsets, outer, hidden).view(2, *cells.shape)
    return mean, log_spread.clamp(-8, 3)
