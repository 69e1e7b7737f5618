"""From a causal order to a DAG."""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from headwater.arrays import Bools
from headwater.constraints import FORBIDDEN, Constraints
from headwater.control import Control
from headwater.graph.pattern import Pattern
from headwater.scores.interface import Score
from headwater.scores.residuals import ResidualScore
from headwater.search.climbing import climb, within
from headwater.search.functional.measured import Measured
from headwater.search.order import Found, search_orders

_RESTARTS = 20


def prune(
    data: Measured,
    order: list[int],
    score: Score,
    control: Control,
    seed: int,
    undecided: Bools | bool = False,
) -> tuple[Found, Constraints]:
    """The score's choice of parents among the earlier variables, and the edges that were open.

    Where the noise is linear and Gaussian the order is chance, and a wrong one adds edges and
    colliders that are not there. The score therefore orders those pairs anew, as it does a pair
    whose direction the knowledge forbids, and the `undecided` ones.
    """
    known, place = data.problem.constraints, np.argsort(order)
    earlier = place[:, None] < place
    found = _parents_within(data, order, score, within(known, earlier), control)
    gaussian = data.looks_gaussian(found.families)
    free = (gaussian[:, None] & gaussian) | (known.links == FORBIDDEN) | undecided
    allowed = within(known, earlier | free)
    if np.tril(free[np.ix_(order, order)], -1).any():
        found = search_orders(score, allowed, control, restarts=_RESTARTS, seed=seed, start=found)
    return found, allowed


def _parents_within(
    data: Measured, order: list[int], score: Score, forward: Constraints, control: Control
) -> Found:
    """A climb adds parents one by one, and misses those that count only together.

    Such parents show in the regression on all earlier variables, so the score tries them too.
    """
    found = Found(np.array(order, np.int32), climb(score, forward, control).families)
    rows, size = data.table.n_rows, len(order)
    if control.stopped or rows <= size:
        return found
    lower = lapack.dpotrf(data.regressions.correlation[np.ix_(order, order)], lower=True)[0]
    squares = lapack.dtrtri(lower, lower=True)[0] ** 2
    # Wald's statistic of a coefficient is the rows times its square here, over those above it.
    is_clear = rows * squares[1:] > math.log(rows * size**2) * squares.cumsum(axis=0)[:-1]
    families = [set(parents) for parents in found.families]
    for child, parent in np.argwhere(np.tril(is_clear)).tolist():
        child, parent = order[child + 1], order[parent]
        if len(families[child]) < score.max_parents and forward.allows(parent, child):
            families[child].add(parent)
    start = replace(found, families=[sorted(parents) for parents in families])
    if start.families == found.families:
        return found
    rival = search_orders(score, forward, control, restarts=0, seed=0, start=start)
    return cheapest(score, found, replace(found, families=rival.families))


def cheapest(score: Score, *dags: Found) -> Found:
    return min(dags, key=lambda dag: score.costs(list(enumerate(dag.families))).sum())


def second_opinion(
    data: Measured, found: Found, score: Score, control: Control, seed: int
) -> Measured | None:
    """Where the score finds a sparser DAG, the data bound by its class."""
    # The edges that a wrong order adds close triangles.
    families = [set(parents) for parents in found.families]
    if control.stopped or not any(families[a] & families[b] for a, b in found.arrows()):
        return None
    known = data.problem.constraints
    rival = search_orders(score, known, control, restarts=0, seed=seed, start=found).arrows()
    if len(rival) >= len(found.arrows()):
        return None
    pattern, precedes = Pattern(score.size, rival).completed(), data.precedes.copy()
    for a, b in rival:
        precedes[a, b] |= b not in pattern.neighbours[a]
    bound = replace(data, precedes=precedes)
    vars(bound)["regressions"] = data.regressions  # the same rows
    return bound


def is_better(rival: Found, found: Found, evidence: ResidualScore, rows: int) -> bool:
    """By the BIC, under the noise's own shape."""

    def merit(dag: Found) -> float:
        fit = sum(evidence.value(*family) for family in enumerate(dag.families))
        return fit - len(dag.arrows()) * math.log(rows) / 2

    return merit(rival) > merit(found)
