"""Equivalence classes, extensions and d-separation against brute force and NetworkX."""

import random
from itertools import combinations, pairwise, product

import networkx as nx
import pytest

from headwater.errors import HeadwaterError
from headwater.graph import CPDAG, DAG, PDAG, find_cycle


def random_dag(rng, size, edges):
    nodes = [f"n{number}" for number in range(size)]
    return DAG(nodes, rng.sample(list(combinations(rng.sample(nodes, size), 2)), edges))


def colliders(arrows, skeleton):
    return {
        (frozenset((a, b)), head)
        for (a, head), (b, other) in combinations(arrows, 2)
        if head == other and frozenset((a, b)) not in skeleton
    }


def members(arrows, lines, own):
    """Every acyclic way to direct the lines that has just the colliders of the arrows `own`."""
    skeleton = {frozenset(pair) for pair in [*arrows, *lines]}
    wanted = colliders(own, skeleton)
    ways = ({*arrows, *way} for way in product(*[(pair, pair[::-1]) for pair in lines]))
    return [way for way in ways if colliders(way, skeleton) == wanted and not find_cycle(way)]


def shared(nodes, dags):
    common = set.intersection(*dags)
    return PDAG(
        nodes, [(*pair, "directed" if pair in common else "undirected") for pair in dags[0]]
    )


@pytest.mark.parametrize("seed", range(6))
def test_classes_match_enumeration(seed):
    rng = random.Random(seed)
    for _ in range(25):
        dag = random_dag(rng, 5, rng.randint(2, 9))
        arrows = [edge[:2] for edge in dag.edges]
        everyone = members([], arrows, arrows)
        assert dag.cpdag() == shared(dag.nodes, everyone)
        assert {edge[:2] for edge in dag.cpdag().extension().edges} in everyone
        for _ in range(4):
            fixed = rng.sample(arrows, rng.randint(1, 2))
            expected = shared(dag.nodes, [one for one in everyone if one >= set(fixed)])
            narrowed = dag.equivalence_class(fixed=fixed)
            assert narrowed == expected == dag.cpdag().orient(fixed)
            assert isinstance(narrowed, CPDAG) == (expected == dag.cpdag())


def test_the_fourth_rule_orients_an_edge():
    dag = DAG(list("abcd"), [("a", "b"), ("a", "c"), ("a", "d"), ("d", "c"), ("c", "b")])
    assert dag.equivalence_class(fixed=[("d", "c"), ("c", "b")]).parents("b") == ("a", "c")


def test_an_extension_exists_exactly_when_enumeration_finds_one():
    rng = random.Random(0)
    refused = 0
    for _ in range(200):
        dag = random_dag(rng, 5, rng.randint(3, 8))
        pairs = [edge[:2] for edge in dag.edges]
        arrows = rng.sample(pairs, rng.randint(0, 3))
        lines = [pair for pair in pairs if pair not in arrows]
        pdag = PDAG(dag.nodes, [*arrows, *((*pair, "undirected") for pair in lines)])
        if expected := members(arrows, lines, arrows):
            assert {edge[:2] for edge in pdag.extension().edges} in expected
        else:
            refused += 1
            with pytest.raises(HeadwaterError, match="No DAG fits"):
                pdag.extension()
    assert refused > 10


@pytest.mark.parametrize(
    ("arrows", "message"),
    [([("a", "b"), ("c", "b")], "new collider"), ([("a", "c")], "absent")],
)
def test_impossible_orientations_are_refused(arrows, message):
    with pytest.raises(HeadwaterError, match=message):
        DAG(list("abc"), [("a", "b"), ("b", "c")]).cpdag().orient(arrows)


def test_d_separation_matches_networkx():
    rng = random.Random(0)
    for _ in range(60):
        dag = random_dag(rng, 8, rng.randint(4, 14))
        oracle = nx.DiGraph([edge[:2] for edge in dag.edges])
        oracle.add_nodes_from(dag.nodes)
        cpdag = dag.cpdag()
        for _ in range(20):
            x, y, *given = rng.sample(dag.nodes, rng.randint(2, 6))
            expected = nx.is_d_separator(oracle, x, y, set(given))
            assert dag.d_separated(x, y, given) == cpdag.d_separated(x, y, given) == expected
        assert set(dag.ancestors(x)) == nx.ancestors(oracle, x)
        assert set(dag.descendants(x)) == nx.descendants(oracle, x)


def test_a_long_chain_needs_no_recursion():
    nodes = [str(number) for number in range(5000)]
    chain = DAG(nodes, pairwise(nodes))
    assert chain.equivalence_class(fixed=[("0", "1")]) == chain
    assert not chain.cpdag().d_separated("0", "4999")
