"""The best DAG of all, by dynamic programming over subsets (Silander and Myllymäki 2006)."""

from functools import partial

import numpy as np

from headwater.arrays import Floats
from headwater.compiled import call, entry, load_acquire, unpack
from headwater.compiled.records import F64, I32, I64
from headwater.constraints import FORBIDDEN, REQUIRED, Constraints
from headwater.control import Control
from headwater.memory import require_memory
from headwater.scores.interface import COST, NODE, PARENTS, TASK, Query, Score
from headwater.search.order import Found
from headwater.search.order.memo import TOLERANCE


def search_exactly(score: Score, constraints: Constraints, control: Control) -> Found | None:
    """Time and memory double with each variable. None if the control stops it first."""
    size = score.size
    require_memory((12 * size + 64) << size, "The exact search", "Use the method order.")
    control.stage("Scoring every family", size)
    solve = partial(_best_parents, score, constraints, control)
    batches = [range(size)] if score.threadsafe else [range(v, v + 1) for v in range(size)]
    tables = [table for batch in batches for table in control.map(solve, batch) if table]
    return control.map(_best_order, [tables])[0] if len(tables) == size else None


def _best_order(tables: list[tuple[Floats, I32]]) -> Found:
    size, (costs, choices) = len(tables), zip(*tables, strict=True)
    sets = np.arange(1 << size)  # A set of variables is the bits of a number.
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


def _best_parents(
    score: Score, constraints: Constraints, control: Control, node: int
) -> tuple[Floats, I32] | None:
    """For each set of predecessors, the cheapest parents among them and their cost."""
    if control.stopped:
        return None
    sets, bits = np.arange(1 << score.size, dtype=np.int32), 1 << np.arange(score.size)
    links, tiers = constraints.links[node % len(constraints.links)], constraints.tiers
    required, banned = bits[links == REQUIRED].sum(), bits[links == FORBIDDEN].sum() | bits[node]
    possible = (sets & required == required) & (sets & banned == 0)
    possible &= np.bitwise_count(sets) <= score.max_parents
    costs, choices = np.full(len(sets), np.inf), sets.copy()
    scorer = score.scorer()
    asking = (scorer.function, scorer.data, scorer.query.address)
    if not _cost_families(*asking, node, sets[possible], costs, control.stop):
        if not control.stopped:
            score.raise_failure()
        return None
    for bit in bits.tolist():
        # Along the middle axis: a set without this variable, then the same set with it.
        cost, choice = costs.reshape(-1, 2, bit), choices.reshape(-1, 2, bit)
        needless = cost[:, 0] <= cost[:, 1] + TOLERANCE
        np.copyto(cost[:, 1], cost[:, 0], where=needless)
        np.copyto(choice[:, 1], choice[:, 0], where=needless)
    costs[sets & bits[(tiers[node] >= 0) & (tiers > tiers[node])].sum() > 0] = np.inf
    control.advance()
    return costs, choices


@entry
def _cost_families(
    function: int, data: int, address: int, node: int, sets: I32, costs: F64, stop: I64
) -> bool:
    """Whether every set got its cost, before a stop or a failure of the score."""
    query = unpack(address, Query)
    for parents in sets:
        count = 0
        for other in range(len(query.open)):
            query.variables[count] = other
            count += parents >> other & 1
        query.head[NODE], query.head[PARENTS], query.head[TASK] = node, count, COST
        costs[parents] = call(function, data, address)
        if costs[parents] != costs[parents] or load_acquire(stop, 0):
            return False
    return True


def _members(bits: int) -> list[int]:
    return [place for place in range(bits.bit_length()) if bits >> place & 1]
