"""DirectLiNGAM's causal order (Shimizu et al. 2011), on arrays."""

import math

import numpy as np

from headwater.arrays import Bools, Floats
from headwater.compiled import entry, load_acquire
from headwater.compiled.records import F64, I64, U8, F64Matrix, U8Matrix
from headwater.control import Control
from headwater.scores.entropy import mixed_negentropy, residual_contrast
from headwater.table.statistics import standardised


def direct_order(values: Floats, control: Control, precedes: Bools | None = None) -> list[int]:
    """The rows of `values`, a variable each, with causes first.

    Take the variable that looks least like an effect of any other, regress it out, and repeat.
    `precedes[a, b]` puts a before b. Once stopped, the rest follow in any order that allows.
    """
    size = len(values)
    precedes = np.zeros((size, size), bool) if precedes is None else precedes
    left, order = np.ones(size, bool), []
    rest = standardised(np.ascontiguousarray(values))
    # Until a pair is measured, its correlation says how much it may matter.
    ratios = -1e-3 * np.abs(rest @ rest.T) / rest.shape[1]
    waiting, own, measured = precedes.sum(axis=0), np.empty(size), np.empty((size, size), np.uint8)
    control.stage("Ordering the variables", size)
    for _ in range(size):
        may_lead = left & (waiting == 0)
        root = int(may_lead.argmax())
        if not control.stopped and np.count_nonzero(may_lead) > 1:
            against = np.where(may_lead, 0.0, math.inf)
            root = _least_opposed(rest, left, own, against, measured, ratios, control.stop)
        left[root] = False
        if not control.stopped:
            _regress_out(rest, left, root)
        order.append(root)
        waiting -= precedes[root]
        control.advance()
    return order


@entry
def _regress_out(rows: F64Matrix, left: Bools, root: int) -> None:
    """Replace each row that is left by its standardised residuals."""
    cause = rows[root]
    for other in range(len(rows)):
        if left[other]:
            row, slope, squares = rows[other], 0.0, 0.0
            for i in range(len(row)):
                slope += row[i] * cause[i]
            slope /= len(row)
            for i in range(len(row)):
                row[i] -= slope * cause[i]
                squares += row[i] * row[i]
            scale = math.sqrt(len(row) / squares) if squares else 0.0
            for i in range(len(row)):
                row[i] *= scale


@entry
def _least_opposed(
    rows: F64Matrix,
    left: Bools,
    own: F64,
    against: F64,
    measured: U8Matrix,
    ratios: F64Matrix,
    stop: I64,
) -> int:
    """The variable with the least sum of squared negative likelihood ratios to the others.

    Sums only grow, so measuring one more pair of the leader until it has none left is exact.
    The pair is its worst of the last round, which `ratios` holds: most rivals fall at once.
    """
    for node in range(len(rows)):
        if left[node]:
            own[node] = mixed_negentropy(rows[node], 1.0, rows[node], 0.0)
            for other in range(len(rows)):
                measured[node, other] = (other == node) | (not left[other])
    while True:
        leader, rival = 0, -1
        for other in range(len(rows)):
            if against[other] < against[leader]:
                leader = other
        done: U8 = measured[leader]
        for other in range(len(rows)):
            if not done[other] and (rival < 0 or ratios[leader, other] < ratios[leader, rival]):
                rival = other
        if rival < 0 or load_acquire(stop, 0):
            return leader
        ratio = own[leader] - own[rival] + residual_contrast(rows[leader], rows[rival])
        ratios[leader, rival], ratios[rival, leader] = ratio, -ratio
        measured[leader, rival] = measured[rival, leader] = 1
        against[leader if ratio < 0 else rival] += ratio * ratio
