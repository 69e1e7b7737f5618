"""The independences that a DAG implies among its observed nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headwater.arrays import Ints
from headwater.graph import DAG
from headwater.graph.traversal import d_connected, reachable


class Claim(NamedTuple):
    """`node` is independent of each of `others`, given `given`. All are columns' positions."""

    node: int
    given: Ints
    others: Ints


def local_claims(dag: DAG, observed: Sequence[str], both_ways: bool = False) -> list[Claim]:
    """The local Markov statements: given its parents, a node is independent of non-descendants.

    A hidden parent gives way to its nearest observed ancestors, and only what these d-separate
    is claimed. Two nodes with the same parents make one claim, unless `both_ways`.
    """
    names = [*observed, *sorted(set(dag.nodes).difference(observed))]
    place = {name: position for position, name in enumerate(names)}
    parents = [{place[parent] for parent in dag.parents(name)} for name in names]
    children = [{place[child] for child in dag.children(name)} for name in names]
    seen = set(range(len(observed)))
    through_hidden = [set() if node in seen else own for node, own in enumerate(parents)]
    earlier: dict[frozenset[int], set[int]] = {}
    claims = []
    for node in range(len(observed)):
        given = reachable(through_hidden, parents[node]) & seen
        others = seen - given - d_connected(parents, children, {node}, given)
        siblings = earlier.setdefault(frozenset(given), set())
        if not both_ways:
            others -= siblings
        siblings.add(node)
        if others:
            claims.append(Claim(node, _sorted(given), _sorted(others)))
    return claims


def _sorted(nodes: set[int]) -> Ints:
    return np.array(sorted(nodes), dtype=np.int64)
