"""The operators and searches over equivalence classes, against enumeration of their DAGs."""

from copy import copy
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np
import pytest

import headwater as hw
from headwater.constraints import Constraints
from headwater.control import Control
from headwater.graph.pattern import Pattern
from headwater.graph.traversal import find_cycle
from headwater.scores.gaussian import GaussianScore
from headwater.scores.penalty import Penalty
from headwater.search.equivalence import search_extremely, search_greedily
from headwater.search.equivalence.agenda import Agenda, plan
from headwater.search.equivalence.costs import Costs
from headwater.search.equivalence.operators import Delete, Insert, Turn
from headwater.search.equivalence.state import EquivalenceClass
from tests import twins

SIZE = 6
FREE = Constraints.none(SIZE)


def gaussian(seed, size=SIZE, density=0.6):
    values = twins.linear_table(seed, size, 300, density).to_numpy()
    return GaussianScore(np.corrcoef(values.T), 300, Penalty.choose(1, 300, size)), values


def random_dag(rng, size, density):
    order = rng.permutation(size).tolist()
    return frozenset(arrow for arrow in combinations(order, 2) if rng.random() < density)


def families_of(dag, size=SIZE):
    return {node: frozenset(a for a, b in dag if b == node) for node in range(size)}


def drawn(pattern):
    return frozenset(pattern.arrows()), frozenset(pattern.lines())


def class_of(dag, size=SIZE):
    return drawn(Pattern(size, dag).completed())


def members(dag):
    """Reversing covered edges reaches every equivalent DAG (Chickering 1995)."""
    found = [frozenset(dag)]
    for member in found:
        parents = families_of(member)
        turned = {member - {(a, b)} | {(b, a)} for a, b in member if parents[b] == parents[a] | {a}}
        found += turned.difference(found)
    return found


def insertions(dag):
    pairs = permutations(range(SIZE), 2)
    return [dag | {(a, b)} for a, b in pairs if (a, b) not in dag and (b, a) not in dag]


def deletions(dag):
    return [dag - {arrow} for arrow in dag]


def turns(dag):
    return [dag - {(a, b)} | {(b, a)} for a, b in dag]


def reversals(dag):
    return [dag - {(a, b)} | {(b, a)} for a, b in class_of(dag)[0]]


class Twin:
    """Steps that try one change in every allowed DAG of the class."""

    def __init__(self, values, constraints=FREE, most=SIZE):
        costs = twins.all_gaussian_costs(values, 1)
        self.cost = cache(lambda dag: sum(costs[family] for family in families_of(dag).items()))
        self.constraints, self.most = constraints, most

    def allowed(self, dag):
        return (
            all(self.constraints.allows(*arrow) for arrow in dag)
            and dag >= set(self.constraints.required)
            and max(map(len, families_of(dag).values())) <= self.most
            and not find_cycle(dag)
        )

    def neighbours(self, dag, change):
        near = (other for m in members(dag) if self.allowed(m) for other in change(m))
        return [other for other in near if self.allowed(other)]

    def descend(self, dag, *changes):
        for change in changes:
            best = min(self.neighbours(dag, change), key=self.cost, default=dag)
            if self.cost(best) < self.cost(dag) - 1e-6:
                return self.descend(best, *changes)
        return dag

    def starts(self, turning):
        """The required edges, added to a DAG of the class that is found without them."""
        required, free = frozenset(self.constraints.required), copy(self)
        if not required:
            return [required]
        free.constraints = replace(self.constraints, required=())
        dags = [
            dag | required for dag in members(free.ges(turning, frozenset())) if free.allowed(dag)
        ]
        return [dag if self.allowed(dag) else required for dag in dags]

    def ges(self, turning, dag):
        while True:
            start, dag = dag, self.descend(self.descend(dag, insertions), deletions)
            dag = self.descend(dag, turns) if turning else dag
            if not turning or dag == start:
                return dag


def test_local_updates_keep_the_cpdag_and_report_what_changed():
    rng, state = np.random.default_rng(0), EquivalenceClass(Constraints.none(9))
    dag = frozenset()
    for _ in range(1500):
        a, b = rng.choice(9, 2, replace=False).tolist()
        other = dag - {(a, b), (b, a)} | ({(a, b)} if rng.random() < 0.3 else set())
        if find_cycle(other):
            continue
        was, now, dag = class_of(dag, 9), class_of(other, 9), other
        changed = state.edit({node: families_of(dag, 9)[node] for node in (a, b)})
        assert drawn(state.pattern) == now
        assert changed == {tuple(sorted(e)) for e in (was[0] ^ now[0]) | (was[1] ^ now[1])}


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (Insert, insertions),
        (Delete, deletions),
        (lambda *given: Turn(*given, lines=True), turns),
        (lambda *given: Turn(*given, lines=False), reversals),
    ],
    ids=["insert", "delete", "turn", "reverse"],
)
def test_an_operator_reaches_the_classes_that_one_change_to_a_member_does(make, change):
    rng, moves_checked = np.random.default_rng(1), 0
    for seed in range(40):
        (score, values), dag = gaussian(seed), random_dag(rng, SIZE, rng.uniform(0.2, 0.7))
        twin, state = Twin(values), EquivalenceClass(FREE)
        state.edit(families_of(dag))
        near = twin.neighbours(dag, change)
        expected = {class_of(other): twin.cost(other) - twin.cost(dag) for other in near}
        expected.pop(class_of(dag), None)
        if change is insertions:
            expected = {key: value for key, value in expected.items() if value < 0}
        operator, reached = make(state, Costs(score, FREE, Control())), set()
        sites = [site for node in range(SIZE) for site in operator.sites(node)]
        for move in (move for moves in operator.moves(sites) for move in moves):
            if not operator.obstacle(move) and (edit := plan(state, move)):
                after = families_of(dag) | edit
                key = class_of([(a, b) for b in after for a in after[b]])
                assert move.change == pytest.approx(expected[key], abs=1e-3)
                reached.add(key)
        assert reached == set(expected)
        moves_checked += len(reached)
    assert moves_checked > 60


@pytest.mark.parametrize("turning", [False, True])
@pytest.mark.parametrize("limited", [False, True])
def test_ges_takes_the_steps_of_its_plain_twin(turning, limited):
    for seed in range(20):
        (score, values), constraints = gaussian(seed), FREE
        if limited:
            known = hw.Knowledge(required=[("0", "1")], forbidden=[("2", "3"), ("4", "1")])
            constraints, score.max_parents = known.constraints(list("012345")), 3
        twin = Twin(values, constraints, score.max_parents)
        found = frozenset(search_greedily(score, constraints, Control(), turning=turning).arrows())
        assert twin.allowed(found)
        assert class_of(found) in {class_of(twin.ges(turning, s)) for s in twin.starts(turning)}


def test_xges_ends_where_no_step_and_no_forced_deletion_helps():
    steps, gains = (deletions, reversals, insertions), 0
    for seed in range(12):
        score, values = gaussian(seed)
        twin, found = Twin(values), frozenset(search_extremely(score, FREE, Control()).arrows())
        first = twin.cost(twin.descend(frozenset(), *steps))
        assert twin.cost(found) <= first + 1e-6
        gains += twin.cost(found) < first - 1e-6
        assert twin.descend(found, *steps) == found
        for without in {class_of(d): d for d in twin.neighbours(found, deletions)}.values():
            [gone] = set(map(frozenset, found)) - set(map(frozenset, without))

            def others(dag, gone=gone):
                return [more for more in insertions(dag) if gone not in map(frozenset, more)]

            assert twin.cost(twin.descend(without, *steps[:2], others)) > twin.cost(found) - 1e-6
    assert gains


@pytest.mark.parametrize("seed", range(12, 18))
def test_xges_lets_a_deleted_edge_come_back_the_other_way(seed):
    score, values = gaussian(seed)
    twin, found = Twin(values), frozenset(search_extremely(score, FREE, Control()).arrows())
    trials = {
        (class_of(dag - {gone}), gone): dag - {gone} for dag in members(found) for gone in dag
    }
    for (_, gone), without in trials.items():

        def others(dag, gone=gone):
            return [more for more in insertions(dag) if gone not in more - dag]

        reached = twin.descend(without, deletions, reversals, others)
        assert twin.cost(reached) > twin.cost(found) - 1e-6


def test_an_agenda_that_is_put_back_finds_the_moves_of_a_new_one():
    for seed in range(10):
        (score, _), state = gaussian(seed, 9, 0.4), EquivalenceClass(Constraints.none(9))
        insert = Insert(state, Costs(score, state.constraints, Control()))
        agenda = Agenda(insert, Control())
        while edit := agenda.best():
            agenda.notice(state.edit(edit))
        full = dict(enumerate(state.families))
        for node in range(9):
            restore = agenda.bookmark()
            agenda.notice(state.edit({node: frozenset()}))
            while edit := agenda.best():
                anew = Agenda(insert, Control()).best()
                gain = partial(insert.costs.of_edit, state.families)
                assert gain(edit) == pytest.approx(gain(anew))
                agenda.notice(state.edit(edit))
            assert Agenda(insert, Control()).best() is None
            state.edit(full)
            restore()
