"""The best DAG of all, by dynamic programming over subsets (Silander and Myllymäki 2006).

A set of variables is the bits of a number.
"""

import math
from collections.abc import Iterator

import numpy as np

from headwater.compiled import call, entry, load_acquire, unpack
from headwater.compiled.records import F64, I32, I64, F64Matrix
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
    # For each variable and set of predecessors: the cheapest parents among them, and their cost.
    costs, choices = np.empty((size, 1 << size)), np.empty((size, 1 << size), np.int32)
    links, tiers = constraints.links.tolist(), constraints.tiers.tolist()

    def solve(nodes: Iterator[int]) -> None:
        scorer = score.scorer()
        asking = (scorer.function, scorer.data, scorer.query.address)
        for node in nodes:
            own = links[node % len(links)]
            required = _bits(link == REQUIRED for link in own)
            banned = _bits(link == FORBIDDEN for link in own) | 1 << node
            later = _bits(0 <= tiers[node] < tier for tier in tiers)
            limits = (required, banned, later, score.max_parents)
            if not _best_parents(*asking, node, *limits, costs[node], choices[node], control.stop):
                if not control.stopped:
                    score.raise_failure()
                return
            control.advance()

    # The threads share one iterator.
    control.map(solve, [iter(range(size))] * min(control.threads if score.threadsafe else 1, size))
    if control.stopped:
        return None
    lasts = np.zeros(1 << size, np.int32)
    control.map(lambda totals: _best_orders(costs, totals, lasts), [np.zeros(1 << size)])
    order, families, rest = [], [[0]] * size, len(lasts) - 1
    while rest:
        node = int(lasts[rest])
        rest ^= 1 << node
        order.append(node)
        families[node] = _members(int(choices[node, rest]))
    return Found(np.array(order[::-1], np.int32), families)


@entry
def _best_orders(costs: F64Matrix, totals: F64, lasts: I32) -> None:
    """The cheapest order of each set, built up by its last variable."""
    for members in range(1, len(totals)):
        totals[members] = math.inf
        for node in range(len(costs)):
            rest = members ^ 1 << node
            if rest < members and totals[rest] + costs[node, rest] < totals[members] - TOLERANCE:
                totals[members], lasts[members] = totals[rest] + costs[node, rest], node


@entry
def _best_parents(
    function: int,
    data: int,
    address: int,
    node: int,
    required: int,
    banned: int,
    later: int,
    most: int,
    costs: F64,
    choices: I32,
    stop: I64,
) -> bool:
    """Whether every set got its cost, before a stop or a failure of the score."""
    query = unpack(address, Query)
    for parents in range(len(costs)):
        costs[parents], choices[parents], count = math.inf, parents, 0
        if parents & required != required or parents & banned:
            continue
        for other in range(len(query.open)):
            query.variables[count] = other
            count += parents >> other & 1
        if count <= most:
            query.head[NODE], query.head[PARENTS], query.head[TASK] = node, count, COST
            costs[parents] = call(function, data, address)
        if costs[parents] != costs[parents] or load_acquire(stop, 0):
            return False
    for other in range(len(query.open)):
        for parents in range(len(costs)):
            fewer = parents ^ 1 << other
            if fewer < parents and costs[fewer] <= costs[parents] + TOLERANCE:
                costs[parents], choices[parents] = costs[fewer], choices[fewer]
    for parents in range(len(costs)):
        if parents & later:
            costs[parents] = math.inf
    return True


def _bits(marks: Iterator[bool]) -> int:
    return sum(mark << place for place, mark in enumerate(marks))


def _members(bits: int) -> list[int]:
    return [place for place in range(bits.bit_length()) if bits >> place & 1]
