"""The score as the operators ask it: a family's cost, and what each helpful addition saves."""

import math
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from headwater.compiled import Packed, call, entry, kernel, load_acquire, unpack
from headwater.compiled.records import F64, I32, I64, U8Matrix
from headwater.constraints import FORBIDDEN, Constraints
from headwater.control import Control
from headwater.scores.interface import COST, MOVES, NODE, PARENTS, SURVEY, TASK, Query, Score

Parents = frozenset[int]
Family = tuple[int, Parents]
#: The changes in cost, ascending and all negative, and the variables whose addition makes them.
Additions = tuple[list[float], list[int]]

_REMEMBERED = 1 << 18
# Waking a thread costs more than a survey that is quicker than this.
_SLOW_SECONDS = 3e-4


class _Desk(NamedTuple):
    """One thread's way to the score."""

    function: int
    data: int
    query: int
    links: U8Matrix
    stop: I64
    parents: I32
    proposed: I32
    additions: I32
    changes: F64


class Costs:
    """Remembers the score's answers. With a pool, slow surveys are shared among its threads."""

    def __init__(
        self, score: Score, constraints: Constraints, control: Control, pool: Executor | None = None
    ) -> None:
        self.max_parents, self._score, self._pool = score.max_parents, score, pool
        self._scorers = [score.scorer() for _ in range(control.threads if pool else 1)]
        self._desks = [
            Packed(
                _Desk(
                    scorer.function,
                    scorer.data,
                    scorer.query.address,
                    constraints.links,
                    control.stop,
                    parents=np.empty(score.size, np.int32),
                    proposed=np.empty(score.size, np.int32),
                    additions=np.empty(score.size, np.int32),
                    changes=np.empty(score.size),
                )
            )
            for scorer in self._scorers
        ]
        self._costs: dict[Family, float] = {}
        self._additions: dict[Family, Additions] = {}
        self._is_slow = True

    def of(self, node: int, parents: Parents) -> float:
        cost = self._costs.get((node, parents))
        if cost is None:
            if len(self._costs) > _REMEMBERED:
                self._costs.clear()
            desk = self._desks[0]
            desk.record.parents[: len(parents)] = sorted(parents)
            cost = self._costs[node, parents] = _cost(desk.address, node, len(parents))
            if math.isnan(cost):
                self._score.raise_failure()
        return cost

    def of_edit(self, families: Sequence[Parents], edit: Mapping[int, Parents]) -> float:
        """How much dearer the edit makes the DAG that has these families."""
        return sum(self.of(node, new) - self.of(node, families[node]) for node, new in edit.items())

    def additions(self, families: Sequence[Family]) -> list[Additions]:
        if len(self._additions) > _REMEMBERED:
            self._additions.clear()
        new = [family for family in families if family not in self._additions]
        if self._pool is None or len(new) < 2:
            self._survey(self._desks[0], new)
        else:
            started, count = time.perf_counter(), min(len(new), len(self._desks))
            if self._is_slow:
                shares = [new[first::count] for first in range(count)]
                list(self._pool.map(self._survey, self._desks, shares))
            else:
                self._survey(self._desks[0], new)
            self._is_slow = time.perf_counter() - started > _SLOW_SECONDS * len(new)
        return [self._additions[family] for family in families]

    def _survey(self, desk: Packed[_Desk], families: Sequence[Family]) -> None:
        record = desk.record
        for family in families:
            node, parents = family
            record.parents[: len(parents)] = sorted(parents)
            found = _survey(desk.address, node, len(parents))
            if found < 0:
                self._score.raise_failure()
            changes, additions = record.changes[:found], record.additions[:found]
            self._additions[family] = changes.tolist(), additions.tolist()


@kernel
def _ask(address: int, node: int, count: int, extra: int, task: int) -> float:
    """The cost of the desk's parents and, unless it is negative, `extra`."""
    desk = unpack(address, _Desk)
    query, place = unpack(desk.query, Query), 0
    for i in range(count):
        parent = desk.parents[i]
        query.variables[i + (0 <= extra < parent)] = parent
        place += parent < extra
    if extra >= 0:
        query.variables[place] = extra
    query.head[NODE], query.head[PARENTS], query.head[TASK] = node, count + (extra >= 0), task
    return call(desk.function, desk.data, desk.query)


@entry
def _cost(address: int, node: int, count: int) -> float:
    return _ask(address, node, count, -1, COST)


@entry
def _survey(address: int, node: int, count: int) -> int:
    """List the additions that lower the cost, best first. Gives their number, or -1 for NaN."""
    desk = unpack(address, _Desk)
    if load_acquire(desk.stop, 0):
        return 0
    query, links = unpack(desk.query, Query), desk.links[node % len(desk.links)]
    for j in range(len(links)):
        query.open[j] = links[j] != FORBIDDEN
    query.open[node] = 0
    for i in range(count):
        query.open[desk.parents[i]] = 0
    cost = _ask(address, node, count, -1, SURVEY)
    if cost != cost:
        return -1
    proposals, found = query.head[MOVES] - count, 0
    for i in range(proposals):
        desk.proposed[i] = query.variables[count + i]
    # A promise ranks the additions to one family only, so each is valued.
    for extra in desk.proposed[:proposals]:
        if load_acquire(desk.stop, 0):
            break
        change = _ask(address, node, count, extra, COST) - cost
        if change != change:
            return -1
        if change < 0:
            at = found
            while at and desk.changes[at - 1] > change:
                desk.changes[at], desk.additions[at] = desk.changes[at - 1], desk.additions[at - 1]
                at -= 1
            desk.changes[at], desk.additions[at] = change, extra
            found += 1
    return found
