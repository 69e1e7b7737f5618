"""`supported_arrows` against every DAG of the equivalence class."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.search.directions import supported_arrows
from headwater.search.order import Found
from tests import twins

SIZE, MARGIN = 5, 5.0


def families(dag):
    return [sorted(a for a, b in dag if b == node) for node in range(SIZE)]


def supported(dag, cost):
    order = sorted(range(SIZE), key=lambda node: depth(dag, node))
    found = Found(np.array(order, np.int32), families(dag))
    score = SimpleNamespace(costing=lambda: lambda node, parents: (cost(node, parents), 0))
    return set(supported_arrows(score, found, Constraints.none(SIZE), Control(), lambda *_: MARGIN))


def depth(dag, node):
    return max((1 + depth(dag, a) for a, b in dag if b == node), default=0)


def random_classes(count):
    """Each a DAG, its equivalents, and its arrows that some equivalent reverses."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        pairs, density = combinations(rng.permutation(SIZE).tolist(), 2), rng.uniform(0.3, 0.9)
        dag = frozenset(pair for pair in pairs if rng.random() < density)
        members = twins.equivalent_dags(dag)
        yield rng, dag, members, dag - frozenset.intersection(*members)


def test_a_score_that_ties_supports_no_arrow():
    for _, dag, _, _ in random_classes(60):
        assert supported(dag, lambda node, parents: -50.0 * len(parents)) == set()


def test_a_score_that_fits_one_dag_supports_every_open_arrow():
    for _, dag, _, reversible in random_classes(150):
        own = families(dag)
        assert supported(dag, lambda v, s, own=own: 50.0 * (sorted(s) != own[v])) == reversible


def test_an_arrow_is_supported_when_every_equivalent_that_reverses_it_costs_more():
    drawn, left_open, wrong = 0, 0, []
    for number, (rng, dag, members, reversible) in enumerate(random_classes(200)):
        # As with non-Gaussian noise: some variables fit only their true parents, the rest tie.
        own, telling = families(dag), rng.random(SIZE) < 0.3

        def cost(node, parents, own=own, telling=telling):
            return 50.0 * (telling[node] and sorted(parents) != own[node])

        close = [m for m in members if sum(map(cost, range(SIZE), families(m))) <= MARGIN]
        expected = reversible.intersection(*close)
        drawn, left_open = drawn + len(expected), left_open + len(reversible - expected)
        if supported(dag, cost) != expected:
            wrong.append((number, sorted(dag), telling, supported(dag, cost), expected))
    assert min(drawn, left_open) > 100
    assert not wrong
