"""A quick, rough test of claims, from one matrix of covariances and without touching rows."""

import numpy as np
from scipy.special import chdtri

from headwater.arrays import Floats, Ints
from headwater.blas import gram
from headwater.checking.claims import Claim
from headwater.checking.features import Features
from headwater.memory import require_memory

_RIDGE = 1e-6


class Screen:
    """Sums of squared partial correlations between factors, with the given ones added up."""

    def __init__(self, features: Features, alpha: float) -> None:
        self.columns, self._width, self._rows = features.factors.shape
        size = self.columns * self._width
        require_memory(
            8.0 * size**2, f"Checking {self.columns} columns", "Choose fewer with columns."
        )
        self._products = gram(features.factors.reshape(size, -1)) / self._rows
        self._counts = features.factors.any(axis=2).sum(axis=1)
        self._bounds = chdtri(np.maximum(np.arange(self._width**2 + 1), 1), alpha)

    def doubts(self, claim: Claim, labels: Ints) -> Floats:
        """For each row of `labels`, a relabelling, and each other: above 1 is doubtful."""
        count, width = len(labels), self._width
        own, given = (
            (labels[:, nodes, None] * width + np.arange(width)).reshape(count, -1)
            for nodes in ([claim.node], claim.given)
        )
        inner = self._products[given[:, :, None], given[:, None]] + _RIDGE * np.eye(given.shape[1])
        explained = np.linalg.inv(np.linalg.cholesky(inner)) @ self._products[given]
        left = self._products.diagonal() - np.einsum("bki,bki->bi", explained, explained)
        left = np.maximum(left, 0.0) + 10 * _RIDGE
        own_part = np.take_along_axis(explained, own[:, None], axis=2)
        partial = self._products[own] - own_part.transpose(0, 2, 1) @ explained
        weights = 1 / np.take_along_axis(left, own, axis=1)
        squares = np.einsum("bk,bki->bi", weights, partial**2) / left
        others = labels[:, claim.others]
        sums = np.take_along_axis(squares.reshape(count, -1, width).sum(axis=2), others, axis=1)
        bounds = self._bounds[self._counts[labels[:, [claim.node]]] * self._counts[others]]
        return np.asarray(max(self._rows - given.shape[1], 1) * sums / bounds)

    def narrowed(self, claim: Claim, most: int) -> Claim:
        """The claim about only its most doubtful others."""
        if len(claim.others) <= most:
            return claim
        doubts = self.doubts(claim, np.arange(self.columns)[None])[0]
        return claim._replace(others=np.sort(claim.others[np.argsort(-doubts)[:most]]))
