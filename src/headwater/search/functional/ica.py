"""ICA-LiNGAM's causal order (Shimizu et al. 2006), on arrays."""

import numpy as np

from headwater.arrays import Bools, Floats
from headwater.control import Control
from headwater.scores.linear_algebra import RIDGE
from headwater.scores.residuals import LeastSquares
from headwater.table.scaling import Arranged

_MOST_STEPS = 100
# In units of 1 / √rows: a turn of the components that no longer matters, and a share of another
# variable's noise that is no sampling error.
_SETTLED, _MOST_STRAY = 0.45, 8


def ica_order(data: LeastSquares, control: Control, precedes: Bools) -> tuple[list[int], bool]:
    """The variables with causes first, and whether the components bear that order out."""
    mixing, converged = independent_components(data, control)
    order, stray = nearest_triangular(mixing, precedes)
    return order, bool(converged and stray * data.scaled.shape[1] ** 0.5 < _MOST_STRAY)


def independent_components(data: LeastSquares, control: Control) -> tuple[Floats, bool]:
    """Each variable's correlation with each component, and whether those settled.

    This is the symmetric FastICA (Hyvärinen 1999) with log cosh. It starts from the uncorrelated
    components nearest the variables, which are nearer their noises than random ones are.
    """
    size, rows = data.scaled.shape
    whitening, rotation = _inverse_root(data.correlation), np.eye(size)
    unmixing = whitening

    def sums(cells: Floats) -> Floats:
        bent = unmixing @ cells
        np.tanh(bent, out=bent)
        return np.vstack([cells @ bent.T, np.vecdot(bent, bent)])

    control.stage("Finding independent components")
    converged = False
    for _ in range(_MOST_STEPS):
        if converged or control.stopped:
            break
        means = Arranged(data.scaled).total(sums) / rows
        turned = means[:-1].T @ whitening - (1 - means[-1, :, None]) * rotation
        turned = np.matmul(*np.linalg.svd(turned)[::2])
        converged = 2 * rows * (1 - np.abs(np.vecdot(turned, rotation)).min()) < _SETTLED**2
        rotation, unmixing = turned, turned @ whitening
    return data.correlation @ unmixing.T, converged


def _inverse_root(matrix: Floats) -> Floats:
    """The symmetric one, as an eigenvector's sign is left to rounding."""
    variances, axes = np.linalg.eigh(matrix)
    return np.asarray(axes / np.sqrt(np.maximum(variances, RIDGE)) @ axes.T)


def nearest_triangular(mixing: Floats, precedes: Bools) -> tuple[list[int], float]:
    """An order, and the most that a variable correlates there with a component not its own.

    A variable with no cause left is one component alone. Take the one whose second component is
    least, regress it out, drop its component, and repeat.
    """
    left, order, stray, waiting = np.arange(len(mixing)), [], 0.0, precedes.sum(axis=0)
    while len(left) > 1:
        mixing = mixing / np.sqrt(np.vecdot(mixing, mixing) + RIDGE**2)[:, None]
        sizes = np.abs(mixing)
        seconds = np.where(waiting[left], np.inf, np.partition(sizes, -2)[:, -2])
        root, places = seconds.argmin(), np.arange(len(left))
        order.append(int(left[root]))
        stray, waiting = max(stray, seconds[root]), waiting - precedes[left[root]]
        others, left = mixing[places != root], left[places != root]
        others -= np.outer(others @ mixing[root], mixing[root])
        mixing = others[:, places != sizes[root].argmax()]
    return [*order, *left.tolist()], stray
