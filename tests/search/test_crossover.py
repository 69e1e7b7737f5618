"""Merging two DAGs."""

import pytest

import headwater as hw
from headwater.control import Control
from headwater.scores.choice import Recipe
from headwater.search.crossover import cross
from headwater.search.order import search_orders
from headwater.table import load_table


@pytest.mark.parametrize("with_knowledge", [False, True])
def test_a_cross_fits_its_order_and_the_knowledge_and_often_beats_both(with_knowledge):
    wins = 0
    for seed in range(12):
        table = load_table(hw.simulate(60, 600, degree=4, mechanism="categorical", seed=seed).data)
        names, score = table.names, Recipe("bdeu").build(table)
        known = hw.Knowledge(tiers=[names[:6], names[6:12]], required=[names[20:22]])
        constraints = (known if with_knowledge else hw.Knowledge()).constraints(names)
        pair = [search_orders(score, constraints, Control(), restarts=0, seed=s) for s in (0, 1)]
        child = cross(score, constraints, *pair)
        place = child.order.argsort()
        assert all(place[a] < place[b] and constraints.allows(a, b) for a, b in child.arrows())
        if with_knowledge:
            assert place[:6].max() < place[6:12].min()
            assert 20 in child.families[21]
        ours, theirs, cost = (
            score.costs(list(enumerate(f.families))).sum() for f in (*pair, child)
        )
        assert cost <= ours + 1e-6
        wins += cost < min(ours, theirs) - 1e-6
    assert wins >= 4
