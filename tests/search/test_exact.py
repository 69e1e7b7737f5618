from itertools import permutations

import pytest

import headwater as hw
from headwater.constraints import Constraints
from headwater.control import Control
from headwater.graph.traversal import find_cycle
from headwater.scores.choice import Recipe
from headwater.search.exact import search_exactly
from headwater.search.order import search_orders
from headwater.table import load_table
from tests import twins


def total(score, found):
    place = found.order.tolist().index
    assert all(place(parent) < place(child) for parent, child in found.arrows())
    return score.costs(list(enumerate(found.families))).sum()


def test_the_exact_search_finds_the_least_cost():
    frame = twins.linear_table(0, 9, density=0.5)
    score = Recipe("gaussian", 2).build(load_table(frame))
    least = twins.least_cost(9, twins.all_gaussian_costs(frame.values, 2))
    found = search_exactly(score, Constraints.none(9), Control())
    assert total(score, found) == pytest.approx(least, abs=1e-3)


def test_the_order_search_reaches_the_optimum_of_tables_too_wide_to_be_solved_exactly():
    missed = []
    for seed in range(60):
        frame = twins.linear_table(seed, 9 + seed % 2, 5000, density=(0.2, 0.35, 0.5)[seed % 3])
        score = Recipe("gaussian").build(load_table(frame))
        free = Constraints.none(score.size)
        least = total(score, search_exactly(score, free, Control()))
        cost = total(score, search_orders(score, free, Control(), restarts=50, seed=0))
        assert cost >= least - 1e-3
        if cost > least + 1e-3:
            missed.append((seed, cost - least))
    assert len(missed) <= 1, missed


@pytest.mark.parametrize("seed", range(3))
def test_the_method_matches_a_trial_of_every_dag_that_the_knowledge_allows(seed):
    frame = twins.linear_table(seed, 4, density=0.7).set_axis(list("abcd"), axis=1)
    costs, pairs = twins.all_gaussian_costs(frame.values, 1), list(permutations(range(4), 2))

    def least(allowed):
        return min(
            sum(costs[node, frozenset(a for a, b in dag if b == node)] for node in range(4))
            for dag in twins.subsets(pairs)
            if not find_cycle(dag) and allowed(dag)
        )

    def is_known(dag):
        few = all(sum(b == node for _, b in dag) <= 2 for node in range(4))
        return few and (0, 1) in dag and (2, 1) not in dag and not find_cycle([*dag, (3, 2)])

    known = hw.Knowledge(tiers=[["d"], ["c"]], required=[("a", "b")], forbidden=[("c", "b")])
    bound = hw.discover(frame, "exact", penalty=1, knowledge=known, max_parents=2)
    assert bound.cost == pytest.approx(least(is_known), abs=1e-3)
    free = hw.discover(frame, "exact", penalty=1)
    assert free.cost == pytest.approx(least(lambda _: True), abs=1e-3)


def test_a_wide_table_is_refused_with_the_alternative():
    with pytest.raises(hw.HeadwaterError, match=r"at most 20 columns, not 21.*method order"):
        hw.discover(twins.linear_table(0, 21), "exact")
