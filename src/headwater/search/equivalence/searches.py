"""GES, fGES and XGES: the orders in which they take the operators."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.graph.pattern import Pair
from headwater.graph.traversal import find_cycle
from headwater.scores.interface import Score
from headwater.search.equivalence.agenda import Agenda, plan
from headwater.search.equivalence.costs import Costs, Parents
from headwater.search.equivalence.operators import Delete, Insert, Move, Operator, Turn
from headwater.search.equivalence.state import Edit, EquivalenceClass, pair
from headwater.search.order import Found
from headwater.search.order.memo import TOLERANCE


def search_greedily(
    score: Score,
    constraints: Constraints,
    control: Control,
    *,
    turning: bool = False,
    threaded: bool = False,
) -> Found:
    """A DAG of the class that GES (Chickering 2002) reaches, the same on any number of threads.

    With `turning`, a third phase follows, and all three repeat while they lower the cost.
    """

    def run(pool: ThreadPoolExecutor | None) -> Found:
        state, costs = EquivalenceClass(constraints), Costs(score, constraints, control, pool)
        if constraints.required:
            # A false collider goes when one of its edges does, so none may be fixed at first.
            free = descend(EquivalenceClass(replace(constraints, required=())), costs)
            _adopt(state, free.families, score.max_parents)
        return descend(state, costs)

    def descend(state: EquivalenceClass, costs: Costs) -> Found:
        phases: dict[str, Operator[Any]] = {
            "Inserting edges": Insert(state, costs),
            "Deleting edges": Delete(state, costs),
        }
        if turning:
            phases["Turning edges"] = Turn(state, costs, lines=True)
        while True:
            before = state.families.copy()
            for description, operator in phases.items():
                control.stage(description)
                _Descent(state, [operator], control).run()
            if not turning or control.stopped or not _is_cheaper(state, costs, before):
                return _found(state)

    shared = threaded and score.threadsafe and control.threads > 1
    with ThreadPoolExecutor(control.threads, "headwater") as pool:
        return control.map(run, [pool if shared else None])[0]


def search_extremely(score: Score, constraints: Constraints, control: Control) -> Found:
    """A DAG of the class that XGES (Nazaret and Blei 2024) reaches.

    It deletes if it can, else reverses, else inserts. At an optimum it forces each deletion in
    turn, descends without that edge, and keeps the outcome if it is cheaper.
    """

    def run(_: None) -> Found:
        state, costs = EquivalenceClass(constraints), Costs(score, constraints, control)
        insert, delete = Insert(state, costs), Delete(state, costs)
        descent = _Descent(state, [delete, Turn(state, costs, lines=False), insert], control)
        control.stage("Deleting, reversing and inserting edges")
        descent.run()
        # A deletion that failed would fail again, until the graph changes where it had an effect.
        improved, failed = True, dict[Move, set[int]]()
        while improved and not control.stopped:
            improved = False
            nodes = range(score.size)
            sites = [site for node in nodes for site in delete.sites(node)]
            moves = sorted(m for at in delete.moves(sites) if not control.stopped for m in at)
            control.stage("Doing without each edge", len(moves))
            for move in moves:
                control.advance()
                if control.stopped or move in failed:
                    continue
                if move.parents in state.possible_parents(move.y):
                    paid, touched = _do_without(move, descent, insert)
                    if paid:
                        improved = True
                        failed = {m: at for m, at in failed.items() if at.isdisjoint(touched)}
                    else:
                        failed[move] = touched
        return _found(state)

    return control.map(run, [None])[0]


def _adopt(state: EquivalenceClass, families: list[list[int]], max_parents: int) -> None:
    """Add these families to the state's own, if together they still make an allowed DAG."""
    edit = {node: own.union(families[node]) for node, own in enumerate(state.families)}
    arrows = [(parent, node) for node, parents in edit.items() for parent in parents]
    fits = max(map(len, edit.values())) <= max_parents
    if fits and find_cycle(arrows) is None and not state.leads_back(edit):
        state.edit(edit)


class _Descent:
    """Takes the best move of the first operator that has one, until none has."""

    def __init__(
        self, state: EquivalenceClass, operators: Sequence[Operator[Any]], control: Control
    ) -> None:
        self._state = state
        self.agendas = [Agenda(operator, control) for operator in operators]

        #: The edges that have changed since this was last emptied.
        self.changed: set[Pair] = set()

    def run(self, until: Callable[[], bool] = bool) -> None:
        while edit := next(filter(None, (agenda.best() for agenda in self.agendas)), None):
            self.make(edit)
            if until():
                break

    def make(self, edit: Edit) -> None:
        changed = self._state.edit(edit)
        self.changed |= changed
        for agenda in self.agendas:
            agenda.notice(changed)


def _do_without(deletion: Move, descent: _Descent, insert: Insert) -> tuple[bool, set[int]]:
    """Descend from a forced deletion, and go back unless that pays.

    Says whether it did, and gives the variables whose edges changed on the way.
    """
    state, costs, ends = insert.state, insert.costs, pair(deletion.x, deletion.y)
    before, edit = state.families.copy(), plan(state, deletion)
    if edit is None:
        return False, state.component(ends)
    bookmarks, descent.changed = [agenda.bookmark() for agenda in descent.agendas], set()
    is_back = state.watch(descent.changed)
    descent.make(edit)
    # The edge may come back the other way round, which is how a wrong arrow gets turned.
    insert.banned = deletion.x, deletion.y
    descent.run(until=is_back)
    insert.banned = None
    if paid := _is_cheaper(state, costs, before):
        descent.agendas[-1].notice([ends])
        descent.run()
    else:
        state.edit(_changes(state, before))
        for restore in bookmarks:
            restore()
    return paid, set().union(*descent.changed)


def _changes(state: EquivalenceClass, families: list[Parents]) -> Edit:
    """The edit that leads to these families."""
    now = state.families
    return {node: parents for node, parents in enumerate(families) if parents is not now[node]}


def _is_cheaper(state: EquivalenceClass, costs: Costs, than: list[Parents]) -> bool:
    return costs.of_edit(state.families, _changes(state, than)) > TOLERANCE


def _found(state: EquivalenceClass) -> Found:
    return Found(np.array(state.order(), np.int32), [sorted(each) for each in state.families])
