"""Edges and their kinds."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What an edge says about its two ends. Each member is equal to its lower-case name.

    Examples
    --------
    >>> Kind.PARTIAL == "partial", Kind.PARTIAL.symbol
    (True, 'o->')
    """

    DIRECTED = "directed"
    UNDIRECTED = "undirected"
    BIDIRECTED = "bidirected"
    PARTIAL = "partial"
    NONDIRECTED = "nondirected"

    @property
    def symbol(self) -> str:
        """The edge drawn in three characters, with the source on the left."""
        return _SYMBOLS[self]


_SYMBOLS = {
    Kind.DIRECTED: "-->",
    Kind.UNDIRECTED: "---",
    Kind.BIDIRECTED: "<->",
    Kind.PARTIAL: "o->",
    Kind.NONDIRECTED: "o-o",
}
SYMMETRIC_KINDS = frozenset({Kind.UNDIRECTED, Kind.BIDIRECTED, Kind.NONDIRECTED})


class Edge(NamedTuple):
    """An edge between two named nodes. In a directed edge the source causes the target.

    Examples
    --------
    >>> print(Edge("rain", "mud"))
    rain --> mud
    """

    source: str
    target: str
    kind: Kind = Kind.DIRECTED

    def __str__(self) -> str:
        return f"{self.source} {Kind(self.kind).symbol} {self.target}"

    def normalised(self) -> "Edge":
        """The same edge, spelt so that it does not depend on any graph's node order."""
        if self.kind in SYMMETRIC_KINDS and self.target < self.source:
            return Edge(self.target, self.source, self.kind)
        return self
