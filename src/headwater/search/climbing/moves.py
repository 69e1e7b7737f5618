"""The best single change to a DAG. The score hears only of the families that changed."""

import math
from typing import NamedTuple

import numpy as np

from headwater.compiled import call, entry, kernel, load_acquire, unpack
from headwater.compiled.records import F64, I32, I64, U8, F64Matrix, I32Matrix, U8Matrix
from headwater.constraints import FORBIDDEN, REQUIRED
from headwater.scores.interface import COST, MOVES, NODE, PARENTS, SURVEY, TASK, Query, copy_toggled
from headwater.search.climbing.dag import Dag, has_detour, leads_to
from headwater.search.order.memo import TOLERANCE

NO_MOVE, TOGGLE, REVERSE = range(3)
# Stand-ins for a gain that has not been asked for: the score proposed the move, or it did not.
_PROPOSED, _UNPROPOSED = math.inf, -math.inf


class Slope(NamedTuple):
    dag: int
    function: int
    data: int
    query: int
    links: U8Matrix
    stop: I64
    failed: U8
    #: Whether a family has changed since its survey.
    changed: U8
    costs: F64
    #: `gains[child, parent]`: how far the child's cost falls if that parent is toggled.
    gains: F64Matrix
    #: The additions that the score proposes for each variable, the most promising first.
    proposals: I32Matrix
    counts: I32
    #: No addition gains more, as far as is known; it spares most look-ups in `gains`.
    ceilings: F64
    #: A random key for each variable as a parent, then for each as a child.
    keys: I64
    #: Hashes of the graphs that no move may lead to.
    recent: I64


@kernel
def _ask(address: int, task: int, node: int, toggled: int) -> float:
    """The cost of a variable's family, with one parent toggled unless that is -1."""
    slope = unpack(address, Slope)
    dag, query = unpack(slope.dag, Dag), unpack(slope.query, Query)
    count = dag.counts[node]
    if toggled >= 0:
        count = copy_toggled(dag.parents[node, :count], toggled, query.variables)
    else:
        for at in range(count):
            query.variables[at] = dag.parents[node, at]
    query.head[NODE], query.head[PARENTS], query.head[TASK] = node, count, task
    if slope.failed[0] or load_acquire(slope.stop, 0):
        return math.nan
    cost = call(slope.function, slope.data, slope.query)
    slope.failed[0] = cost != cost
    return cost


@kernel
def _sort_by_promise(variables: I32, promise: F64) -> None:
    """Shell's sort, since a kernel cannot allocate."""
    gap = len(variables)
    while gap > 1:
        gap = (gap + 1) // 3
        for start in range(gap, len(variables)):
            at = start
            while at >= gap and promise[at - gap] < promise[at]:
                promise[at], promise[at - gap] = promise[at - gap], promise[at]
                variables[at], variables[at - gap] = variables[at - gap], variables[at]
                at -= gap


@entry
def survey(address: int) -> float:
    """Bring the changed families up to date, and return the DAG's cost; NaN if cut short."""
    slope = unpack(address, Slope)
    dag, query, total = unpack(slope.dag, Dag), unpack(slope.query, Query), 0.0
    for node in range(len(slope.costs)):
        if slope.changed[node]:
            count, links = dag.counts[node], slope.links[node % len(slope.links)]
            gains, has_room = slope.gains[node], count < dag.parents.shape[1]
            for other in range(len(gains)):
                query.open[other] = has_room & (links[other] != FORBIDDEN)
                gains[other] = _UNPROPOSED
            query.open[node] = 0
            for parent in dag.parents[node, :count]:
                query.open[parent] = 0
            slope.costs[node] = _ask(address, SURVEY, node, -1)
            if slope.costs[node] != slope.costs[node]:
                return math.nan
            proposed = query.variables[count : query.head[MOVES]]
            _sort_by_promise(proposed, query.promise[count:])
            for at in range(len(proposed)):
                slope.proposals[node, at], gains[proposed[at]] = proposed[at], _PROPOSED
            slope.counts[node], slope.changed[node] = len(proposed), 0
            slope.ceilings[node] = math.inf
        total += slope.costs[node]
    return total


@kernel
def _cost_toggle(address: int, parent: int, child: int) -> None:
    slope = unpack(address, Slope)
    slope.gains[child, parent] = slope.costs[child] - _ask(address, COST, child, parent)


@entry
def edge_key(keys: I64, parent: int, child: int) -> int:
    """A graph's hash is the XOR of these."""
    key: int = keys[parent] * keys[len(keys) // 2 + child]
    return key


@kernel
def _is_recent(recent: I64, graph: int) -> bool:
    found = False
    for other in recent:
        found |= other == graph
    return found


@entry
def can_reverse(address: int, parent: int, child: int) -> bool:
    slope = unpack(address, Slope)
    dag = unpack(slope.dag, Dag)
    return bool(
        slope.links[parent % len(slope.links), child] != FORBIDDEN
        and dag.counts[parent] < dag.parents.shape[1]
        and not has_detour(slope.dag, parent, child)
    )


@entry
def best_move(address: int, graph: int, uphill_only: bool) -> tuple[int, int, int]:
    """The kind, parent and child of the move that gains most. Of tied moves, the first wins.

    A gain is asked for only when its move could win, and is kept until the family changes.
    """
    slope = unpack(address, Slope)
    dag, gains, keys = unpack(slope.dag, Dag), slope.gains, slope.keys
    bar, move = TOLERANCE if uphill_only else -math.inf, (NO_MOVE, 0, 0)
    for child in range(len(gains)):
        for at in range(slope.counts[child] if slope.ceilings[child] > bar else 0):
            parent = np.int64(slope.proposals[child, at]).item()
            if leads_to(dag.ancestors, child, parent):
                continue
            if gains[child, parent] == _PROPOSED:
                _cost_toggle(address, parent, child)
            gain = gains[child, parent]
            if at == 0 and gain > 0:
                slope.ceilings[child] = gain
            if gain > bar:
                if _is_recent(slope.recent, graph ^ edge_key(keys, parent, child)):
                    continue
                bar, move = gain + TOLERANCE, (TOGGLE, parent, child)
            if gain > 0:
                break  # The later proposals promise less.

        links = slope.links[child % len(slope.links)]
        for at in range(dag.counts[child]):
            parent = np.int64(dag.parents[child, at]).item()
            if links[parent] == REQUIRED:
                continue
            if gains[child, parent] == _UNPROPOSED:
                _cost_toggle(address, parent, child)
            gain, without = gains[child, parent], graph ^ edge_key(keys, parent, child)
            if gain > bar and not _is_recent(slope.recent, without):
                bar, move = gain + TOLERANCE, (TOGGLE, parent, child)
            # Adding what the score did not propose gains nothing.
            most = gain + (0.0 if gains[parent, child] == _UNPROPOSED else gains[parent, child])
            if most > bar and can_reverse(address, parent, child):
                if math.isinf(gains[parent, child]):
                    _cost_toggle(address, child, parent)
                gain += gains[parent, child]
                turned = without ^ edge_key(keys, child, parent)
                if gain > bar and not _is_recent(slope.recent, turned):
                    bar, move = gain + TOLERANCE, (REVERSE, parent, child)
    return move
