"""Testing a node against many others at once, by generalised covariance measures.

After Shah and Peters (2020): both sides are regressed on the conditioning set, and the sum of the
residuals' products is normalised by itself. Its bias is the *product* of the two fits' errors.
"""

import numpy as np
from scipy.special import ndtr, stdtr

from headwater.arrays import Floats, Ints
from headwater.checking.claims import Claim
from headwater.checking.features import Features, curves_of

FEWEST_ROWS = 20
#: A partial correlation this small may be the regressions' error, for 0, 1, 2 or more given.
ALLOWANCES = (0.0, 0.01, 0.02)

_MODIFIERS = 2
_NOTHING_LEFT = 1e-7


def evidence(features: Features, claim: Claim) -> tuple[Floats, Floats]:
    """A p-value and a strength for each of the claim's others; NaN where it cannot be tested."""
    rows = np.flatnonzero(features.natural[claim.node] & features.present[claim.given].all(axis=0))
    design = features.design(claim.given, rows) if len(rows) >= FEWEST_ROWS else None
    if design is None:
        return np.full(len(claim.others), np.nan), np.full(len(claim.others), np.nan)
    basis, own = _own_residuals(features, claim, rows, orthonormal(design))
    others = features.factors[claim.others]
    present = features.present[claim.others][:, None, rows]
    if len(rows) < others.shape[2]:
        others = others.take(rows, axis=2)
    if not present.all():
        for _ in range(2):  # Fitted values in the gaps bring the fit close to the complete cases'.
            others = np.where(present, others, others - _residuals(others, basis))
    others = _residuals(others, basis)
    others *= present
    counts = present.sum(axis=2)[..., None]

    flat = others.reshape(-1, len(rows))
    sums = np.abs(flat @ own.T).reshape(*others.shape[:2], len(own))
    flat *= flat
    sizes = others.sum(axis=2)[..., None], present @ (own**2).T
    usable = (np.minimum(*sizes) > _NOTHING_LEFT * len(rows)) & (counts >= FEWEST_ROWS)
    scales = np.sqrt(np.where(usable, sizes[0] * sizes[1], 1.0))
    strengths = np.minimum(np.where(usable, sums / scales, 0.0), 1.0)
    if features.linear:
        freedom = len(rows) - len(basis) - 1
        odds = strengths / np.sqrt(np.maximum(1 - strengths**2, 1e-300))
        chances = 2 * stdtr(freedom, -odds * np.sqrt(freedom))
    else:
        allowance = ALLOWANCES[min(len(claim.given), len(ALLOWANCES) - 1)]
        spreads = np.sqrt(np.where(usable, _variances(flat, own, basis).reshape(sums.shape), 1.0))
        chances = 2 * ndtr(-(sums - allowance * scales) / spreads)
    tried = usable.sum(axis=(1, 2))
    least = np.where(usable, chances, 1.0).min(axis=(1, 2))
    return np.where(tried, np.minimum(least * tried, 1.0), np.nan), strengths.max(axis=(1, 2))


def _own_residuals(
    features: Features, claim: Claim, rows: Ints, basis: Floats
) -> tuple[Floats, Floats]:
    """What the conditioning set leaves of the node, with the basis that was used in the end."""
    outcome = features.outcomes[claim.node][:, rows]
    residuals = _residuals(outcome, basis)
    if features.linear:
        return basis, residuals
    if len(claim.given) > 1:
        # Curves in the fitted value follow a link function, which few products could.
        bends = [curves_of(fitted.round(9)) for fitted in outcome - residuals]
        extra = _residuals(np.vstack(bends)[: len(rows) // 8], basis)
        basis = np.vstack([basis, orthonormal(extra)])
        residuals = _residuals(residuals, basis)
    # These reveal a cause that only changes the spread, or only another cause's effect.
    spread = [] if features.is_category[claim.node] else [np.abs(residuals[0])]
    modified = residuals[0] * features.factors[claim.given[:_MODIFIERS], 0][:, rows]
    return basis, _residuals(np.vstack([residuals, *spread, modified]), basis)


def _variances(other_squares: Floats, own: Floats, basis: Floats) -> Floats:
    """The variance of each sum of products, whatever the spread in each row."""
    squares = own**2
    # Where two rare events never meet, the products are all small by luck; smoothing sees that.
    smoothed = np.maximum(squares - _residuals(squares, basis), 0.0)
    # A fit shrinks each residual by its row's leverage.
    kept = np.maximum(1 - np.einsum("ij,ij->j", basis, basis), 0.05)
    both = other_squares @ (np.vstack([squares, smoothed]) / kept).T
    return np.asarray(both.reshape(len(both), 2, -1).max(axis=1, initial=1e-300))


def orthonormal(functions: Floats) -> Floats:
    """Orthonormal rows with the same span, given rows of about unit mean square."""
    sizes, directions = np.linalg.eigh(functions @ functions.T)
    kept = sizes > 1e-8 * functions.shape[1]
    return np.asarray((directions[:, kept] / np.sqrt(sizes[kept])).T @ functions)


def _residuals(values: Floats, basis: Floats) -> Floats:
    flat = values.reshape(-1, basis.shape[1])
    fitted = (flat @ basis.T) @ basis
    return np.subtract(flat, fitted, out=fitted).reshape(values.shape)


def holm(p_values: Floats, family: int) -> Floats:
    """Holm's adjustment of ascending p-values, the smallest of a family of this size."""
    return np.minimum(np.maximum.accumulate(p_values * (family - np.arange(len(p_values)))), 1.0)
