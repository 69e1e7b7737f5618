import pytest

from headwater.constraints import Constraints
from headwater.control import Control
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
