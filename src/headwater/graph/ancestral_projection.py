"""From a DAG with hidden nodes to the PAG over the others."""

from collections.abc import Sequence
from itertools import combinations

from headwater.graph.ancestral import Marks
from headwater.graph.ancestral_rules import apply_rules
from headwater.graph.pattern import Pair, Pattern
from headwater.graph.traversal import d_connected, reachable


def project(dag: Pattern, hidden: set[int]) -> Marks:
    """The marks that every DAG with the same independences among the observed nodes shares."""
    above = [reachable(dag.parents, [node]) for node in range(len(dag))]
    marks = Marks(len(dag), _inseparable(dag, hidden, above))

    def is_collider(path: Sequence[int]) -> bool:
        before, node, after = path[-3:]
        return node not in above[before] and node not in above[after]

    for triple in filter(is_collider, marks.unshielded()):
        marks.put_collider(*triple)
    apply_rules(marks, is_collider)
    return marks


def _inseparable(dag: Pattern, hidden: set[int], above: list[set[int]]) -> set[Pair]:
    """If any set separates two nodes, their observed ancestors do (Richardson and Spirtes 2002)."""
    unseen_parents = [parents & hidden for parents in dag.parents]
    # A node's sources are itself and the hidden nodes that reach it through hidden nodes alone.
    sources = [reachable(unseen_parents, [node]) for node in range(len(dag))]
    observed = [node for node in range(len(dag)) if node not in hidden]
    siblings: list[set[int]] = [set() for _ in sources]
    for a, b in combinations(observed, 2):
        if not sources[a].isdisjoint(sources[b]):
            siblings[a].add(b)
            siblings[b].add(a)
    # An inducing path to a node runs within its district, after at most one step from a parent.
    candidates = set()
    for node in observed:
        district = reachable(siblings, [node])
        near = district.union(*(dag.parents[s] for member in district for s in sources[member]))
        candidates |= {(min(node, other), max(node, other)) for other in near - hidden - {node}}
    return {
        (a, b)
        for a, b in candidates
        if dag.joined(a, b)
        or b in d_connected(dag.parents, dag.children, {a}, (above[a] | above[b]) - hidden - {a, b})
    }
