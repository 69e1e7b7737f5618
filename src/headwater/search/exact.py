"""The best DAG of all, by dynamic programming over subsets (Silander and Myllymäki 2006)."""

import numpy as np

from headwater.arrays import Floats, Ints
from headwater.constraints import FORBIDDEN, REQUIRED, Constraints
from headwater.control import Control
from headwater.scores.interface import Score
from headwater.search.order import Found
from headwater.search.order.memo import TOLERANCE


def search_exactly(score: Score, constraints: Constraints, control: Control) -> Found | None:
    """Time and memory double with each variable. None if the control stops it first."""
    size = score.size
    sets = np.arange(1 << size)  # A set of variables is the bits of a number.
    tables = [_best_parents(score, constraints, v) for v in range(size) if not control.stopped]
    if len(tables) < size:
        return None
    costs, choices = zip(*tables, strict=True)
    # The cheapest order of each set, built up by its last variable.
    totals, lasts = np.where(sets == 0, 0.0, np.inf), np.zeros_like(sets)
    for count in range(1, size + 1):
        layer = sets[np.bitwise_count(sets) == count]
        for node in range(size):
            holding = layer[layer >> node & 1 == 1]
            rest = holding ^ (1 << node)
            offered = totals[rest] + costs[node][rest]
            wins = offered < totals[holding] - TOLERANCE
            totals[holding[wins]], lasts[holding[wins]] = offered[wins], node

    order, families, rest = [], [[0]] * size, len(sets) - 1
    while rest:
        node = int(lasts[rest])
        rest ^= 1 << node
        order.append(node)
        families[node] = _members(int(choices[node][rest]))
    return Found(np.array(order[::-1], np.int32), families)


def _best_parents(score: Score, constraints: Constraints, node: int) -> tuple[Floats, Ints]:
    """For each set of predecessors, the cheapest parents among them and their cost."""
    sets, bits = np.arange(1 << score.size), 1 << np.arange(score.size)
    links, tiers = constraints.links[node % len(constraints.links)], constraints.tiers
    required, banned = bits[links == REQUIRED].sum(), bits[links == FORBIDDEN].sum() | bits[node]
    possible = (sets & required == required) & (sets & banned == 0)
    possible &= np.bitwise_count(sets) <= score.max_parents
    costs, choices = np.full(len(sets), np.inf), sets.copy()
    costs[possible] = score.costs([(node, _members(s)) for s in sets[possible].tolist()])
    for bit in bits.tolist():
        larger = sets[sets & bit > 0]
        larger = larger[costs[larger ^ bit] <= costs[larger] + TOLERANCE]
        costs[larger], choices[larger] = costs[larger ^ bit], choices[larger ^ bit]
    costs[sets & bits[(tiers[node] >= 0) & (tiers > tiers[node])].sum() > 0] = np.inf
    return costs, choices


def _members(bits: int) -> list[int]:
    return [place for place in range(bits.bit_length()) if bits >> place & 1]
