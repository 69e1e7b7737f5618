"""The graph side against brute force: whole classes, every subset, exact linear effects."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from headwater.effects.adjustment import CONFOUNDED, NO_PATH, possible_plans
from headwater.graph import DAG, PDAG, find_cycle

NAMES = list("abcdef")


def random_dag(rng, density):
    order = rng.permutation(NAMES).tolist()
    return DAG(NAMES, [pair for pair in combinations(order, 2) if rng.random() < density])


def members(graph):
    arrows = [edge[:2] for edge in graph.edges if edge.kind == "directed"]
    lines = [edge[:2] for edge in graph.edges if edge.kind == "undirected"]
    for choice in product(*([(a, b), (b, a)] for a, b in lines)):
        if not find_cycle([*arrows, *choice]):
            dag = DAG(NAMES, [*arrows, *choice])
            if dag.cpdag() == graph.cpdag():
                yield dag


def covariance_of(dag, rng):
    mixing = np.linalg.inv(np.eye(6) - dag.to_matrix() * rng.uniform(0.4, 1.2, (6, 6)))
    return mixing.T @ mixing


def regress(covariance, target, given):
    y, xs = NAMES.index(target), [NAMES.index(name) for name in given]
    inverse = np.linalg.inv(covariance[np.ix_(xs, xs)])
    slopes = inverse @ covariance[xs, y]
    return slopes, (covariance[y, y] - covariance[xs, y] @ slopes) * np.diag(inverse)


def total_effects(dag, covariance):
    weights = np.zeros((6, 6))
    for node in NAMES:
        if parents := dag.parents(node):
            places = [NAMES.index(parent) for parent in parents]
            weights[places, NAMES.index(node)] = regress(covariance, node, parents)[0]
    return np.linalg.inv(np.eye(6) - weights)


def valid_sets(dag, x, y, observed):
    mediating = set(dag.descendants(x)) & {y, *dag.ancestors(y)}
    forbidden = {x}.union(mediating, *map(dag.descendants, mediating))
    cut = DAG(NAMES, [e for e in dag.edges if e.source != x or e.target not in mediating])
    free = sorted(observed - forbidden)
    subsets = (set(s) for size in range(len(free) + 1) for s in combinations(free, size))
    return [subset for subset in subsets if cut.d_separated(x, y, subset)]


@pytest.mark.parametrize("seed", range(60))
def test_the_possible_effects_are_those_of_the_class(seed):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng, rng.uniform(0.3, 0.75))
    graph = dag.equivalence_class(e[:2] for e in dag.edges if rng.random() < 0.25 * (seed % 2))
    covariance = covariance_of(dag, rng)
    truths = [total_effects(member, covariance) for member in members(graph)]
    for x, y in permutations(NAMES, 2):
        plans, complete = possible_plans(graph, x, y)
        found = [
            0.0 if plan == NO_PATH else regress(covariance, y, [x, *plan.adjustment])[0][0]
            for plan in plans
        ]
        expected = {round(truth[NAMES.index(x), NAMES.index(y)], 6) for truth in truths}
        assert complete
        assert sorted(found) == pytest.approx(sorted(expected), abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_the_set_is_valid_and_optimal_and_is_found_past_hidden_nodes(seed):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng, 0.55)
    graph, covariance = PDAG(NAMES, dag.edges), covariance_of(dag, rng)
    for x in NAMES:
        for y in dag.descendants(x):
            [plan], _ = possible_plans(graph, x, y)
            valid = valid_sets(dag, x, y, set(NAMES))
            variances = [regress(covariance, y, [x, *names])[1][0] for names in valid]
            assert variances[valid.index(plan.adjustment)] == pytest.approx(min(variances))
            hidden = {name for name in NAMES if rng.random() < 0.4} - {x, y}
            [plan], _ = possible_plans(graph, x, y, hidden)
            valid = valid_sets(dag, x, y, set(NAMES) - hidden)
            assert plan.adjustment in valid if valid else plan == CONFOUNDED


def test_the_work_is_bounded_in_a_large_clique():
    names = [f"v{number}" for number in range(14)]
    clique = PDAG(names, [(a, b, "undirected") for a, b in combinations(names, 2)])
    assert not possible_plans(clique, "v0", "v1")[1]
