"""Sorting the edges of two graphs into those that agree and the ways in which the rest differ."""

from collections import defaultdict
from dataclasses import dataclass, field

from headwater.graph import Edge, Graph, Kind

_TAIL, _OPEN, _HEAD = -1, 0, 1
_MARKS = {
    Kind.DIRECTED: (_TAIL, _HEAD),
    Kind.UNDIRECTED: (_OPEN, _OPEN),
    Kind.BIDIRECTED: (_HEAD, _HEAD),
    Kind.PARTIAL: (_OPEN, _HEAD),
    Kind.NONDIRECTED: (_OPEN, _OPEN),
}


@dataclass
class Differences:
    """Missing edges are spelt as in the truth, all others as in the graph."""

    correct: list[Edge] = field(default_factory=list)
    missing: list[Edge] = field(default_factory=list)
    extra: list[Edge] = field(default_factory=list)
    reversed: list[Edge] = field(default_factory=list)
    undecided: list[Edge] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.missing) + len(self.extra) + len(self.reversed) + len(self.undecided)


def pair_of(edge: Edge) -> tuple[str, str]:
    """The ends of an edge, in alphabetical order."""
    return min(edge.source, edge.target), max(edge.source, edge.target)


def arrowheads(graph: Graph) -> set[tuple[str, str]]:
    """A pair (a, b) for each edge between a and b that has an arrowhead at b."""
    return {
        ends
        for source, target, kind in graph.edges
        for ends, mark in zip([(target, source), (source, target)], _MARKS[kind], strict=True)
        if mark == _HEAD
    }


def _marks(edge: Edge) -> tuple[int, int]:
    at_source, at_target = _MARKS[edge.kind]
    return (at_source, at_target) if edge.source < edge.target else (at_target, at_source)


def differences(graph: Graph, truth: Graph) -> Differences:
    """Match the edges pair by pair. Only a graph with feedback has two edges on a pair."""
    unmatched: dict[tuple[str, str], dict[tuple[int, int], Edge]] = defaultdict(dict)
    for edge in truth.edges:
        unmatched[pair_of(edge)][_marks(edge)] = edge
    found, inexact = Differences(), []
    for edge in graph.edges:
        if unmatched[pair_of(edge)].pop(_marks(edge), None):
            found.correct.append(edge)
        else:
            inexact.append(edge)
    for edge in inexact:
        if not (candidates := unmatched[pair_of(edge)]):
            found.extra.append(edge)
            continue
        true_marks, _ = candidates.popitem()
        clash = any({a, b} == {_TAIL, _HEAD} for a, b in zip(_marks(edge), true_marks, strict=True))
        (found.reversed if clash else found.undecided).append(edge)
    found.missing = [edge for left in unmatched.values() for edge in left.values()]
    return found
