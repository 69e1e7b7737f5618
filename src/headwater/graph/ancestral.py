"""The mutable graph of edge marks that the searches for hidden causes work on."""

from collections.abc import Iterable, Sequence
from enum import Enum

from headwater.graph.edge import Edge, Kind
from headwater.graph.pattern import Pair
from headwater.graph.traversal import reachable


class Mark(Enum):
    """What one end of an edge says: its node causes the other, does not, or may."""

    TAIL = "-"
    HEAD = ">"
    CIRCLE = "o"


TAIL, HEAD, CIRCLE = Mark.TAIL, Mark.HEAD, Mark.CIRCLE

_KINDS = {
    (TAIL, HEAD): Kind.DIRECTED,
    (TAIL, TAIL): Kind.UNDIRECTED,
    (HEAD, HEAD): Kind.BIDIRECTED,
    (CIRCLE, HEAD): Kind.PARTIAL,
    (CIRCLE, CIRCLE): Kind.NONDIRECTED,
    # No kind has a tail and a circle. A second circle says less, and nothing false.
    (TAIL, CIRCLE): Kind.NONDIRECTED,
}


class Marks:
    """Edges over the nodes 0..size-1, where ``at[a][b]`` is the mark at a on its edge with b.

    Only a circle is ever changed, and no arrow closes a cycle or leads to an earlier tier, so
    the edges make a `PAG` however wrong the tests behind them were.

    Examples
    --------
    >>> marks = Marks(2, [(0, 1)])
    >>> marks.put(HEAD, 1, 0)
    True
    >>> print(*marks.edges("ab"))
    a o-> b
    """

    def __init__(self, size: int, pairs: Iterable[Pair], tiers: Sequence[int] = ()) -> None:
        self.at: list[dict[int, Mark]] = [{} for _ in range(size)]
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.children: list[set[int]] = [set() for _ in range(size)]
        #: Pairs, lower number first, that have no edge though nothing is known to separate them.
        self.unexplained: set[Pair] = set()
        self._tiers = {node: tier for node, tier in enumerate(tiers) if tier >= 0}
        for a, b in sorted(pairs):
            self.at[a][b] = self.at[b][a] = CIRCLE

    def pairs(self) -> list[Pair]:
        """Each edge once, with the lower number first."""
        return [(a, b) for a, others in enumerate(self.at) for b in others if a < b]

    def having(self, mark: Mark, node: int) -> list[int]:
        """The nodes whose edge with `node` has this mark at `node`."""
        return [other for other, own in self.at[node].items() if own is mark]

    def apart(self, a: int, b: int) -> bool:
        """Whether two different nodes are known to be separable, which is what the rules need."""
        return a != b and b not in self.at[a] and (min(a, b), max(a, b)) not in self.unexplained

    def unshielded(self) -> list[tuple[int, int, int]]:
        """Each path a, middle, b whose ends are not joined, with a < b."""
        return [
            (a, middle, b)
            for middle, others in enumerate(self.at)
            for a in others
            for b in others
            if a < b and b not in self.at[a]
        ]

    def put(self, mark: Mark, node: int, other: int) -> bool:
        """Replace the circle at `node` on its edge with `other`; whether that was done."""
        if self.at[node][other] is not CIRCLE:
            return False
        if {mark, self.at[other][node]} == {TAIL, HEAD}:
            tail, head = (node, other) if mark is TAIL else (other, node)
            if self._leads_back(tail, head):
                return False
            self.children[tail].add(head)
            self.parents[head].add(tail)
        self.at[node][other] = mark
        return True

    def put_collider(self, a: int, middle: int, b: int) -> bool:
        return self.put(HEAD, middle, a) | self.put(HEAD, middle, b)

    def direct(self, tail: int, head: int) -> bool:
        """Make the edge tail -> head as far as its marks allow; whether anything changed."""
        changed = self.put(HEAD, head, tail)
        return (self.at[head][tail] is HEAD and self.put(TAIL, tail, head)) or changed

    def _leads_back(self, tail: int, head: int) -> bool:
        below, tiers = reachable(self.children, [head]), self._tiers
        if tail in below:
            return True
        later = [tiers[node] for node in below if node in tiers]
        return bool(later) and any(
            tiers.get(node, 0) > min(later) for node in reachable(self.parents, [tail])
        )

    def contradictions(self) -> list[Pair]:
        """The edges with an arrowhead at a node from which arrows lead to their other end."""
        return [
            (node, other)
            for node in range(len(self.at))
            for other in sorted(reachable(self.children, [node]) & {*self.having(HEAD, node)})
        ]

    def edges(self, names: Sequence[str]) -> list[Edge]:
        edges = []
        for pair in self.pairs():
            a, b = pair
            if (self.at[a][b], self.at[b][a]) not in _KINDS:
                b, a = pair
            edges.append(Edge(names[a], names[b], _KINDS[self.at[a][b], self.at[b][a]]))
        return edges
